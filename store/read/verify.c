/* Reads all of a snapshot, and goes on past damage to name everything that it affects. */
#include "store/read/snapshot.h"

typedef struct {
    store_reader *reader;
    store_damage_fn *report;
    void *context;
    int status;
    char first_problem[CKPT__ERROR_MAX];
    store_map reported;
    unsigned char *slab;
} inspection;

/* Reports the thread's latest error, unless this file has been reported for this region. */
static void report_once(inspection *in, int rc, store_file file, int64_t rank,
                        const ckpt__entry *entry)
{
    char name[STORE_FILE_NAME], problem[CKPT__ERROR_MAX];
    snprintf(problem, sizeof problem, "%s", ckpt_error());
    if (in->status >= 0) {
        in->status = rc;
        memcpy(in->first_problem, problem, sizeof problem);
    }
    uint64_t what[] = {file.id, (uint64_t)rank, entry ? entry->offset : UINT64_MAX};
    uint64_t key = store_key_of(what, sizeof what);
    if (store_map_get(&in->reported, key))
        return;
    store_map_set(&in->reported, key, 1); /* if this fails, a report only comes twice */
    bool own = file.kind == STORE_SNAPSHOT_FILE;
    in->report(in->context, &(store_damage){own ? in->reader->name : store_file_name(&file, name),
                                            problem, rc, rank, entry ? entry->name : nullptr});
}

static void verify_chunk(inspection *in, const store_rank *rank, const ckpt__layout *layout,
                         uint64_t offset)
{
    uint64_t end = MIN(offset + CKPT__CHUNK, layout->end);
    store_chunk_info chunk = {.file = store_file_of(in->reader, rank->part, 0)};
    int rc = store_reader_chunks(in->reader, rank->rank, offset / CKPT__CHUNK, 1, &chunk);
    if (rc >= 0)
        rc = store_reader_read(in->reader, rank->rank, offset, end - offset, in->slab);
    for (size_t i = ckpt__layout_seek(layout, offset);
         rc < 0 && i < layout->count && layout->entries[i].offset < end; i++)
        if (layout->entries[i].bytes)
            report_once(in, rc, chunk.file, rank->rank, &layout->entries[i]);
}

static void verify_rank(inspection *in, uint32_t number)
{
    store_reader *reader = in->reader;
    store_rank rank;
    ckpt__layout *layout;
    int rc = store_find_rank(reader, number, &rank);
    if (rc < 0 || (rc = store_reader_layout(reader, number, &layout)) < 0) {
        const store_part *part = &reader->parts[reader->part_of_rank[number] - 1];
        report_once(in, rc, store_file_of(reader, part, 0), -1, nullptr);
        return;
    }
    for (uint64_t at = 0; at < layout->end; at += CKPT__SLAB) {
        if (store_reader_read(reader, number, at, CKPT__SLAB, in->slab) >= 0)
            continue;
        store_slab slab;
        bool listed = store_read_slab(reader, &rank, at / CKPT__SLAB, &slab) >= 0;
        for (size_t i = 0; i < store_slab_chunks(layout->end, at / CKPT__SLAB); i++)
            verify_chunk(in, &rank, layout, at + i * CKPT__CHUNK);
        /* A file cannot claim endless slabs that it does not hold, and so keep us here. */
        if (!listed) {
            report_once(in, CKPT_EDAMAGED, store_file_of(reader, rank.part, 0), -1, nullptr);
            break;
        }
    }
    ckpt__layout_release(layout);
}

static int verify_names(store_reader *reader, store_part *part)
{
    store_db *db = nullptr;
    int rc = store_load_part(reader, part);
    if (rc >= 0)
        rc = store_borrow(reader, store_file_of(reader, part, 0), &db);
    store_list_row row;
    for (uint64_t bucket = 0; rc >= 0 && bucket < part->buckets; bucket++)
        rc = store_db_fetch(db, STORE_NAMES, bucket, &row);
    return store_give_back(reader, db, rc);
}

static void verify_metadata(inspection *in)
{
    store_reader *reader = in->reader;
    store_file *files = nullptr;
    size_t count;
    int rc = store_reader_files(reader, &files, &count);
    if (rc < 0)
        report_once(in, rc, (store_file){STORE_SNAPSHOT_FILE, reader->header.info.seq, 0}, -1,
                    nullptr);
    free(files);
    for (store_part *part = reader->parts; part < reader->parts + reader->part_count; part++)
        if ((rc = verify_names(reader, part)) < 0)
            report_once(in, rc, store_file_of(reader, part, 0), -1, nullptr);
}

int store_reader_verify(store_reader *reader, store_damage_fn *report, void *context)
{
    inspection in = {.reader = reader, .report = report, .context = context};
    if (!(in.slab = malloc(CKPT__SLAB)))
        return ckpt__no_memory();
    verify_metadata(&in);
    for (uint32_t rank = 0; rank < reader->header.info.ranks; rank++)
        verify_rank(&in, rank);
    free(in.slab);
    store_map_clear(&in.reported);
    return in.status < 0 ? ckpt__fail(in.status, "%s", in.first_problem) : CKPT_OK;
}
