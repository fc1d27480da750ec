/* A job's snapshots: those in its folder, and those that its record says should be. */
#include "store/event_log.h"
#include "store/read/header.h"
#include "store/read/record.h"

/* An owner may prune while the catalog is read; each pass then settles what the last one missed. */
enum { PASSES = 16 };

void store_snapshot_clear(store_snapshot *snapshot)
{
    store_info_clear(&snapshot->info);
    free(snapshot->problem);
    free(snapshot->files);
    *snapshot = (store_snapshot){};
}

void store_catalog_clear(store_catalog *catalog)
{
    for (size_t i = 0; i < catalog->count; i++)
        store_snapshot_clear(&catalog->snapshots[i]);
    free(catalog->snapshots);
    free(catalog->once);
    free(catalog->problem);
    *catalog = (store_catalog){};
}

const store_snapshot *store_catalog_find(const store_catalog *catalog, uint64_t seq)
{
    static_assert(offsetof(store_snapshot, info.seq) == 0, "a snapshot starts with its key");
    return catalog->count ? bsearch(&seq, catalog->snapshots, catalog->count,
                                    sizeof *catalog->snapshots, store_compare_keys)
                          : nullptr;
}

int store_catalog_place(store_catalog *catalog, uint64_t seq, store_snapshot **snapshot)
{
    if ((*snapshot = (store_snapshot *)store_catalog_find(catalog, seq)))
        return CKPT_OK;
    int rc = ckpt__grow(&catalog->snapshots, catalog->count, sizeof *catalog->snapshots);
    if (rc < 0)
        return rc;
    size_t at = catalog->count++;
    for (; at && catalog->snapshots[at - 1].info.seq > seq; at--)
        catalog->snapshots[at] = catalog->snapshots[at - 1];
    *snapshot = &catalog->snapshots[at];
    **snapshot = (store_snapshot){.info.seq = seq};
    catalog->next_seq = MAX(catalog->next_seq, seq + 1);
    return CKPT_OK;
}

const store_snapshot *store_catalog_next(const store_catalog *catalog, const store_snapshot *after)
{
    if (after && after->info.seq < catalog->run_start)
        return nullptr;
    size_t below = after ? (size_t)(after - catalog->snapshots) : catalog->count;
    if (below && catalog->snapshots[below - 1].info.seq >= catalog->run_start)
        return &catalog->snapshots[below - 1];
    return catalog->origin < catalog->run_start ? store_catalog_find(catalog, catalog->origin)
                                                : nullptr;
}

const store_info *store_catalog_last_of(const store_catalog *catalog, uint64_t session)
{
    for (size_t i = catalog->count; i-- > 0;)
        if (catalog->snapshots[i].status == CKPT_OK &&
            catalog->snapshots[i].info.session == session)
            return &catalog->snapshots[i].info;
    return nullptr;
}

bool store_catalog_finished(const store_catalog *catalog)
{
    const store_snapshot *newest = store_catalog_next(catalog, nullptr);
    return newest && newest->info.seq >= catalog->run_start && newest->info.final;
}

/* ---- Reading ---- */

static int replace_text(char **text, const char *with)
{
    free(*text);
    return store_copy_text(with, text);
}

/* Until a record says otherwise, the run is that of the newest snapshot. */
static int assume_run(store_catalog *catalog, const store_header *header)
{
    catalog->run = header->info.run;
    catalog->run_start = header->run_start;
    catalog->origin = header->origin;
    return replace_text(&catalog->once, header->once);
}

/* A failure to read it becomes the snapshot's status. */
static int read_snapshot(const store_job *job, bool files, store_snapshot *snapshot,
                         store_header *header)
{
    store_db *db;
    int rc = store_header_open_seq(job, snapshot->info.seq, &db, header);
    if (rc >= 0 && files)
        rc = store_header_files(db, header, &snapshot->files, &snapshot->file_count);
    store_db_free(db);
    snapshot->status = rc;
    if (rc < 0) {
        store_header_clear(header);
        return rc == CKPT_ENOMEM ? rc : replace_text(&snapshot->problem, ckpt_error());
    }
    snapshot->info = header->info;
    return CKPT_OK;
}

static int add_snapshot(const store_job *job, bool files, uint64_t seq, store_catalog *catalog)
{
    store_snapshot *snapshot;
    store_header header = {};
    int rc = store_catalog_place(catalog, seq, &snapshot);
    if (rc >= 0 && (rc = read_snapshot(job, files, snapshot, &header)) >= 0 &&
        snapshot->status >= 0) {
        snapshot->marks = header.marks;
        if (!catalog->generation)
            rc = assume_run(catalog, &header);
    }
    free(header.once);
    return rc;
}

int store_catalog_refresh(const store_job *job, store_catalog *catalog, uint64_t seq)
{
    store_snapshot *known = (store_snapshot *)store_catalog_find(catalog, seq);
    if (!known)
        return add_snapshot(job, true, seq, catalog);
    store_header header = {};
    int rc = read_snapshot(job, true, known, &header);
    free(header.once);
    if (known->status == CKPT_ENOENT)
        known->status = CKPT_EDAMAGED;
    if (known->status < 0)
        return rc;
    if (seq >= catalog->recorded_next_seq)
        known->marks |= header.marks;
    if (!(known->marks & STORE_DAMAGED)) {
        free(known->problem);
        known->problem = nullptr;
    }
    return rc;
}

typedef struct {
    uint64_t *seqs;
    size_t count;
} seq_list;

static int note_snapshot(void *context, const char *name)
{
    seq_list *list = context;
    store_file file;
    if (!store_parse_file_name(name, &file) || file.kind != STORE_SNAPSHOT_FILE)
        return CKPT_OK;
    int rc = ckpt__grow(&list->seqs, list->count, sizeof *list->seqs);
    if (rc >= 0)
        list->seqs[list->count++] = file.id;
    return rc;
}

static int read_folder(const store_job *job, bool files, store_catalog *catalog)
{
    seq_list list = {};
    int rc = store_folder_list(&job->folder, note_snapshot, &list);
    if (list.count)
        qsort(list.seqs, list.count, sizeof *list.seqs, store_compare_keys);
    for (size_t i = 0; i < list.count && rc >= 0; i++)
        if (!store_catalog_find(catalog, list.seqs[i]))
            rc = add_snapshot(job, files, list.seqs[i], catalog);
    free(list.seqs);
    return rc;
}

/* A file leaves the record before it leaves the folder. So one that was absent before the record
 * was read is lost if the record names it, and otherwise was pruned. */
static void drop_pruned(store_catalog *catalog, const store_catalog *record)
{
    size_t kept = 0;
    for (size_t i = 0; i < catalog->count; i++) {
        store_snapshot *snapshot = &catalog->snapshots[i];
        if (snapshot->status == CKPT_ENOENT && !store_catalog_find(record, snapshot->info.seq))
            store_snapshot_clear(snapshot);
        else
            catalog->snapshots[kept++] = *snapshot;
    }
    catalog->count = kept;
}

static int read_recorded(const store_job *job, bool files, const store_catalog *record,
                         store_catalog *catalog, bool *settled)
{
    int rc = CKPT_OK;
    *settled = true;
    for (size_t i = 0; i < record->count && rc >= 0; i++) {
        uint64_t seq = record->snapshots[i].info.seq;
        if (!store_catalog_find(catalog, seq) && (rc = add_snapshot(job, files, seq, catalog)) >= 0)
            *settled &= store_catalog_find(catalog, seq)->status != CKPT_ENOENT;
    }
    return rc;
}

static void swap_texts(char **a, char **b)
{
    char *text = *a;
    *a = *b;
    *b = text;
}

static void apply_marks(store_snapshot *snapshot, store_catalog *record)
{
    store_snapshot *recorded = (store_snapshot *)store_catalog_find(record, snapshot->info.seq);
    if (snapshot->status == CKPT_ENOENT)
        snapshot->status = CKPT_EDAMAGED;
    /* With both copies damaged, or a header unread that alone has the marks, nobody knows whether
     * it was pinned, so it may not be pruned. */
    if ((!record->generation && record->problem) || (!recorded && snapshot->status == CKPT_EIO))
        snapshot->marks |= STORE_PINNED;
    if (!recorded)
        return;
    snapshot->marks = recorded->marks;
    snapshot->tainted = recorded->tainted;
    if (!snapshot->problem)
        swap_texts(&snapshot->problem, &recorded->problem);
}

static void apply_record(store_catalog *catalog, store_catalog *record)
{
    for (size_t i = 0; i < catalog->count; i++)
        apply_marks(&catalog->snapshots[i], record);
    swap_texts(&catalog->problem, &record->problem);
    if (!record->generation)
        return;
    catalog->generation = record->generation;
    catalog->recorded_next_seq = record->next_seq;
    catalog->next_seq = MAX(catalog->next_seq, record->next_seq);
    catalog->run = record->run;
    catalog->run_start = record->run_start;
    catalog->origin = record->origin;
    swap_texts(&catalog->once, &record->once);
}

static int note_commit(void *found, const char *line)
{
    *(bool *)found |= strstr(line, "\"event\":\"committed\"") != nullptr;
    return CKPT_OK;
}

/* The record outlasts `ckpt rm`. A copy that was cut short may lack it, and yet have the log. */
static int check_emptied(const store_job *job, store_catalog *catalog)
{
    if (!catalog->count && !catalog->generation)
        store_log_read(job->folder.path, ".", &(store_log_cursor){}, note_commit,
                       &catalog->emptied);
    return catalog->emptied
               ? replace_text(&catalog->problem, "it has made snapshots, but their files are gone; "
                                                 "if its folder is a copy, complete it")
               : CKPT_OK;
}

int store_catalog_load(const store_job *job, bool files, store_catalog *catalog)
{
    store_catalog record = {};
    *catalog = (store_catalog){.run = 1, .run_start = 1, .next_seq = 1, .recorded_next_seq = 1};
    int rc = store_copy_text(nullptr, &catalog->once);
    if (rc >= 0)
        rc = read_folder(job, files, catalog);
    bool settled = false;
    for (int pass = 0; pass < PASSES && !settled && rc >= 0; pass++) {
        store_catalog_clear(&record);
        if ((rc = store_record_read(job, &record)) >= 0) {
            drop_pruned(catalog, &record);
            rc = read_recorded(job, files, &record, catalog, &settled);
        }
    }
    if (rc >= 0) {
        apply_record(catalog, &record);
        rc = check_emptied(job, catalog);
    }
    if (rc < 0)
        store_catalog_clear(catalog);
    store_catalog_clear(&record);
    return rc;
}

int store_catalog_read(const store_job *job, store_catalog *catalog)
{
    return store_catalog_load(job, false, catalog);
}
