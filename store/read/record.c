#include "store/read/record.h"

#include "libckpt/data/buffer.h"

const char *const store_record_names[STORE_RECORD_COPIES] = {"record-a", "record-b"};

enum {
    MARKS = STORE_PINNED | STORE_DAMAGED | STORE_SUSPECT,
    TAINTED = 0x80,
    SNAPSHOT_RECORD = 9, /* a SEQ, and a byte of marks */
};

static const store_field fields[] = {
    {offsetof(store_catalog, generation), CKPT_UINT64},
    {offsetof(store_catalog, next_seq), CKPT_UINT64},
    {offsetof(store_catalog, run), CKPT_UINT64},
    {offsetof(store_catalog, run_start), CKPT_UINT64},
    {offsetof(store_catalog, origin), CKPT_UINT64},
    {offsetof(store_catalog, once), CKPT_STRING},
};

static const store_field problem_field = {offsetof(store_snapshot, problem), CKPT_STRING};

int store_record_pack(const store_catalog *catalog, const store_map *omitted, ckpt_buffer *content)
{
    unsigned char *list = malloc(catalog->count * SNAPSHOT_RECORD + 1);
    if (!list)
        return ckpt__no_memory();
    size_t size = 0;
    ckpt_buffer problems = {};
    int rc = store_pack_fields(content, catalog, fields, CKPT__COUNT(fields));
    for (size_t i = 0; i < catalog->count && rc >= 0; i++) {
        const store_snapshot *snapshot = &catalog->snapshots[i];
        if (store_map_get(omitted, snapshot->info.seq))
            continue;
        store_put(list + size, 8, snapshot->info.seq);
        list[size + 8] = (snapshot->marks & MARKS) | (snapshot->tainted ? TAINTED : 0);
        size += SNAPSHOT_RECORD;
        if (snapshot->marks & STORE_DAMAGED)
            rc = store_pack_fields(&problems, snapshot, &problem_field, 1);
    }
    if (rc >= 0 && (rc = ckpt_pack(content, list, size, CKPT_BYTE)) >= 0)
        rc = ckpt_buffer_append(content, &problems);
    ckpt__buffer_destroy(&problems);
    free(list);
    return rc;
}

static int unpack_snapshot(ckpt_buffer *content, const unsigned char *item, store_catalog *record)
{
    uint64_t seq = store_get(item, 8);
    if (seq == 0 || seq >= record->next_seq ||
        (record->count && seq <= record->snapshots[record->count - 1].info.seq))
        return CKPT_EDAMAGED;
    store_snapshot *snapshot;
    int rc = store_catalog_place(record, seq, &snapshot);
    if (rc < 0)
        return rc;
    snapshot->marks = item[8] & MARKS;
    snapshot->tainted = item[8] & TAINTED;
    return item[8] & STORE_DAMAGED ? store_unpack_fields(content, snapshot, &problem_field, 1) : rc;
}

static int unpack_record(ckpt_buffer *content, store_catalog *record)
{
    const void *list;
    size_t size;
    int rc = store_unpack_fields(content, record, fields, CKPT__COUNT(fields));
    if (rc < 0)
        return rc;
    if (!record->generation || !record->next_seq || record->next_seq > INT64_MAX ||
        ckpt__unpack_view(content, &list, &size, CKPT_BYTE) < 0)
        return CKPT_EDAMAGED;
    for (size_t at = 0; at + SNAPSHOT_RECORD <= size && rc >= 0; at += SNAPSHOT_RECORD)
        rc = unpack_snapshot(content, (const unsigned char *)list + at, record);
    return rc;
}

static int read_copy(const store_job *job, const char *name, store_catalog *record)
{
    ckpt_buffer content = {};
    *record = (store_catalog){};
    int rc = store_sealed_read(&job->folder, name, &content);
    if (rc >= 0 && (rc = unpack_record(&content, record)) == CKPT_EDAMAGED)
        rc = store_damaged(&job->folder, name, "it makes no sense");
    ckpt__buffer_destroy(&content);
    if (rc < 0)
        store_catalog_clear(record);
    return rc;
}

/* The greater, the more an error says about the record as a whole. */
static int gravity(int rc)
{
    return rc >= 0 ? 0 : rc == CKPT_ENOENT ? 1 : rc == CKPT_EDAMAGED ? 2 : rc == CKPT_EIO ? 3 : 4;
}

int store_record_read(const store_job *job, store_catalog *record)
{
    char problem[CKPT__ERROR_MAX] = "";
    int worst = CKPT_OK;
    *record = (store_catalog){};
    for (size_t i = 0; i < STORE_RECORD_COPIES; i++) {
        store_catalog copy;
        int rc = read_copy(job, store_record_names[i], &copy);
        if (gravity(rc) > gravity(worst)) {
            worst = rc;
            snprintf(problem, sizeof problem, "%s", ckpt_error());
        }
        bool newer = copy.generation > record->generation;
        store_catalog_clear(newer ? record : &copy);
        if (newer)
            *record = copy;
    }
    /* A copy that cannot be read now may be the only sound one. */
    if (gravity(worst) > gravity(record->generation ? CKPT_EIO : CKPT_EDAMAGED)) {
        store_catalog_clear(record);
        return ckpt__fail(worst, "%s", problem);
    }
    /* The first record of all arrives a copy at a time. */
    if (worst >= 0 || (worst == CKPT_ENOENT && record->generation <= 1))
        return CKPT_OK;
    return store_copy_text(problem, &record->problem);
}
