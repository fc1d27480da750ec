/* A commit completes the embedded part's draft, syncs it, links it to its final name and syncs the
 * folder. The job's record learns of it only at the next prune, when nobody waits. */
#include "store/own/work.h"
#include "store/read/header.h"
#include "store/read/record.h"
#include "store/write/summary.h"

typedef struct {
    store_owner *owner;
    store_summary *parts;
    size_t part_count;
    store_header_row row;
    store_file *files; /* its own, then those that it needs */
    size_t file_count;
    char draft[STORE_FILE_NAME];
} commit;

static int add_file(commit *c, store_file file)
{
    int rc = ckpt__grow(&c->files, c->file_count, sizeof *c->files);
    if (rc >= 0)
        c->files[c->file_count++] = file;
    return rc;
}

static int add_part(commit *c, const store_summary *part)
{
    c->row.info.bytes += part->bytes;
    c->row.info.stored_bytes += part->stored_bytes;
    c->row.info.nans += part->nans;
    int rc = CKPT_OK;
    if (!part->embedded)
        rc = add_file(c, (store_file){STORE_PART_FILE, part->identity, part->file_bytes});
    for (size_t at = 0; at + STORE_PACK_RECORD <= part->pack_bytes && rc >= 0;
         at += STORE_PACK_RECORD) {
        store_pack pack = store_pack_decode(part->packs + at);
        rc = add_file(c, (store_file){STORE_PACK_FILE, pack.id, pack.bytes});
    }
    return rc;
}

static int compare_files(const void *a, const void *b)
{
    return store_compare_keys(&((const store_file *)a)->id, &((const store_file *)b)->id);
}

/* Two parts share a pack when ranks have moved between hosts. */
static void sort_files(commit *c)
{
    qsort(c->files + 1, c->file_count - 1, sizeof *c->files, compare_files);
    size_t kept = 1;
    for (size_t i = 1; i < c->file_count; i++)
        if (kept == 1 || c->files[i].id != c->files[kept - 1].id)
            c->files[kept++] = c->files[i];
    c->file_count = kept;
    c->row.needs = kept - 1;
}

static int check_parts(commit *c)
{
    uint32_t ranks = c->row.info.ranks;
    bool *seen = calloc((size_t)ranks + 1, sizeof *seen);
    if (!seen)
        return ckpt__no_memory();
    size_t embedded = 0, listed = 0, distinct = 0;
    for (const store_summary *part = c->parts; part < c->parts + c->part_count; part++) {
        embedded += part->embedded;
        c->row.identity = part->embedded ? part->identity : c->row.identity;
        for (size_t at = 0; at + STORE_RANK_RECORD <= part->rank_bytes; at += STORE_RANK_RECORD) {
            uint64_t rank = MIN(store_get(part->ranks + at, STORE_RANK_RECORD), ranks);
            distinct += rank < ranks && !seen[rank];
            seen[rank] = true;
            listed++;
        }
    }
    free(seen);
    if (embedded != 1)
        return ckpt__fail(CKPT_EINVAL, "a snapshot needs one embedded part, not %zu", embedded);
    if (listed != ranks || distinct != ranks)
        return ckpt__fail(CKPT_ERANK, "the parts do not hold each of %" PRIu32 " ranks once",
                          ranks);
    return CKPT_OK;
}

static int gather_parts(commit *c, ckpt_buffer *const *parts, size_t count)
{
    if (!(c->parts = calloc(count + 1, sizeof *c->parts)))
        return ckpt__no_memory();
    int rc = add_file(c, (store_file){STORE_SNAPSHOT_FILE, c->row.info.seq, 0});
    for (; c->part_count < count && rc >= 0; c->part_count++)
        if ((rc = store_summary_unpack(parts[c->part_count], &c->parts[c->part_count])) >= 0)
            rc = add_part(c, &c->parts[c->part_count]);
    if (rc < 0)
        return rc;
    sort_files(c);
    c->row.parts = count;
    return check_parts(c);
}

/* The arguments on one line, for the sqlite3 shell. nullptr if they cannot be had. */
static char *command_line(store_bytes command)
{
    ckpt_buffer packed = ckpt__buffer_view(command.data, command.size);
    void *words;
    size_t count, size;
    char *line = nullptr;
    if (ckpt__unpack_new(&packed, &words, &count, CKPT_STRING) < 0)
        return nullptr;
    FILE *stream = open_memstream(&line, &size);
    for (size_t i = 0; stream && i < count; i++)
        fprintf(stream, "%s%s", i ? " " : "", ((char **)words)[i] ? ((char **)words)[i] : "");
    if (stream)
        fclose(stream);
    ckpt_release(words, count, CKPT_STRING);
    free(words);
    return line;
}

static int insert_rows(commit *c, store_db *db)
{
    int rc = CKPT_OK;
    for (size_t i = 0; i < c->part_count && rc >= 0; i++) {
        const store_summary *part = &c->parts[i];
        rc = store_db_insert(db, STORE_PARTS, i,
                             &(store_parts_row){part->identity, {part->ranks, part->rank_bytes}});
    }
    for (size_t i = 1; i < c->file_count && rc >= 0; i++) {
        const store_file *file = &c->files[i];
        rc = store_db_insert(db, STORE_NEEDS, i - 1,
                             &(store_needs_row){file->id, file->bytes, file->kind});
    }
    uint64_t size;
    if (rc < 0 || (rc = store_db_size(db, &size)) < 0)
        return rc;
    c->row.info.stored_bytes += size;
    return store_db_insert(db, STORE_HEADER, 0, &c->row);
}

static int complete_draft(commit *c)
{
    store_db *db;
    snprintf(c->draft, sizeof c->draft, STORE_DRAFT_NAME, c->row.identity);
    int rc = store_db_write_metadata(c->owner->job->spares, &c->owner->work, c->draft, false, &db);
    if (rc < 0)
        return rc;
    db->identity = c->row.identity;
    if ((rc = insert_rows(c, db)) >= 0)
        rc = store_db_finish(db, true, &c->files[0].bytes);
    store_db_free(db);
    return rc;
}

/* Over NFS a link can succeed and still report a failure. */
static bool is_linked(const commit *c, const char *name)
{
    struct stat draft, final;
    return !store_disk_stat(c->owner->work.fd, c->draft, &draft) &&
           !store_disk_stat(c->owner->job->folder.fd, name, &final) && draft.st_ino == final.st_ino;
}

/* If a failed snapshot stays in the folder after all, the next prune finds it there. */
static int link_draft(const commit *c)
{
    store_owner *owner = c->owner;
    const store_folder *folder = &owner->job->folder;
    char name[STORE_FILE_NAME];
    store_file_name(&c->files[0], name);
    owner->catalog.next_seq++;
    owner->record_is_behind = true;
    int error = store_disk_link(owner->work.fd, c->draft, folder->fd, name);
    if (error && !is_linked(c, name))
        return store_io_error(folder, name, "create", error);
    int rc = store_folder_sync(folder);
    if (rc < 0)
        store_disk_rename(folder->fd, name, owner->work.fd, STORE_DRAFT_PREFIX "failed");
    return rc;
}

/* All that can fail for lack of memory comes before the link. */
static int publish(commit *c)
{
    store_catalog *catalog = &c->owner->catalog;
    store_header header;
    int rc = ckpt__grow(&catalog->snapshots, catalog->count, sizeof *catalog->snapshots);
    if (rc < 0 || (rc = store_header_from_row(&c->row, &header)) < 0)
        return rc;
    if ((rc = link_draft(c)) >= 0) {
        catalog->snapshots[catalog->count++] = (store_snapshot){.info = header.info,
                                                                .marks = header.marks,
                                                                .files = c->files,
                                                                .file_count = c->file_count};
        header.info = (store_info){};
        c->files = nullptr;
    }
    store_header_clear(&header);
    return rc;
}

static store_header_row begin_header(const store_catalog *catalog, const store_info *info,
                                     unsigned marks)
{
    store_header_row row = {.info = *info,
                            .command = store_bytes_of(info->command),
                            .launcher = store_bytes_of(info->launcher),
                            .variables = store_bytes_of(info->variables),
                            .command_line = command_line(store_bytes_of(info->command)),
                            .once = catalog->once,
                            .run_start = catalog->run_start,
                            .origin = catalog->origin,
                            .marks = marks};
    row.info.seq = catalog->next_seq;
    row.info.run = catalog->run;
    row.info.bytes = row.info.stored_bytes = row.info.nans = 0;
    return row;
}

int store_commit(store_owner *owner, const store_info *info, unsigned marks,
                 ckpt_buffer *const *parts, size_t count, uint64_t *seq)
{
    commit c = {.owner = owner, .row = begin_header(&owner->catalog, info, marks)};
    int rc = gather_parts(&c, parts, count);
    if (rc >= 0 && (rc = complete_draft(&c)) >= 0 && (rc = publish(&c)) >= 0)
        *seq = c.row.info.seq;
    for (size_t i = 0; i < c.part_count; i++)
        store_summary_clear(&c.parts[i]);
    free(c.parts);
    free(c.files);
    free(c.row.command_line);
    return store_blame_successor(owner, rc);
}
