/* Pruning has three steps, each durable before the next: the record forgets the snapshots, their
 * files leave the folder, and then so do the files that only they needed. */
#include "store/own/work.h"
#include "store/read/record.h"

#include <errno.h>

#define TRASH_PREFIX "trash-"

/* Listing the folder may wait for one prune for each so many snapshots, which keeps its cost per
 * save level. It waits no longer once so many bytes may be lying about. */
static constexpr size_t SNAPSHOTS_PER_WAIT = 32;
static constexpr uint64_t UNSWEPT_BYTES_MAX = 64 << 20;

typedef struct {
    store_owner *owner;
    store_map doomed; /* by SEQ */
    store_file *files;
    size_t file_count;
    uint64_t latest_epoch;
} pruning;

/* ---- The trash ---- */

typedef struct {
    int folder;
    const char *prefix;
} deletion;

static int delete_if_prefixed(void *context, const char *name)
{
    const deletion *d = context;
    if (!strncmp(name, d->prefix, strlen(d->prefix)))
        store_disk_unlink(d->folder, name, 0);
    return 0;
}

/* What stays is tried again the next time, and by the next owner. */
static void delete_all(const store_owner *owner, const char *prefix)
{
    store_disk_list(owner->work.fd, delete_if_prefixed, &(deletion){owner->work.fd, prefix});
}

void store_clear_work_folder(const store_owner *owner)
{
    delete_all(owner, STORE_DRAFT_PREFIX);
    delete_all(owner, TRASH_PREFIX);
}

void store_empty_trash(store_owner *owner)
{
    delete_all(owner, TRASH_PREFIX);
    store_keep_reserve(owner->job);
}

static int move_to_trash(const store_owner *owner, const char *name)
{
    const store_folder *folder = &owner->job->folder;
    char trash[sizeof TRASH_PREFIX + STORE_FILE_NAME];
    snprintf(trash, sizeof trash, TRASH_PREFIX "%s", name);
    int error = store_disk_rename(folder->fd, name, owner->work.fd, trash);
    /* The file may be gone already, or the work folder, which is another matter. */
    struct stat status;
    if (!error || store_disk_stat(folder->fd, name, &status) == -ENOENT)
        return CKPT_OK;
    return store_io_error(folder, name, "remove", error);
}

static int discard(const store_owner *owner, const store_file *file)
{
    char name[STORE_FILE_NAME];
    int rc = move_to_trash(owner, store_file_name(file, name));
    if (!store_disk_was_full(rc))
        return rc;
    /* The work folder had to grow. */
    store_spend_reserve(owner->job, rc);
    delete_all(owner, TRASH_PREFIX);
    return move_to_trash(owner, name);
}

/* ---- Looking ---- */

static int note_name(void *context, const char *name)
{
    pruning *p = context;
    uint64_t epoch;
    store_file file;
    if (store_parse_epoch_name(name, &epoch))
        p->latest_epoch = MAX(p->latest_epoch, epoch);
    if (!store_parse_file_name(name, &file))
        return CKPT_OK;
    int rc = ckpt__grow(&p->files, p->file_count, sizeof *p->files);
    if (rc >= 0)
        p->files[p->file_count++] = file;
    return rc;
}

/* Every snapshot in the folder counts, also one that the owner did not know or could not read. */
static int survey(pruning *p)
{
    store_owner *owner = p->owner;
    int rc = store_folder_list(&owner->job->folder, note_name, p);
    if (rc >= 0 && p->latest_epoch != owner->epoch)
        return store_superseded(owner->job);
    for (size_t i = 0; i < p->file_count && rc >= 0; i++) {
        if (p->files[i].kind != STORE_SNAPSHOT_FILE)
            continue;
        const store_snapshot *known = store_catalog_find(&owner->catalog, p->files[i].id);
        owner->record_is_behind |= !known;
        if (!known || known->status == CKPT_EIO)
            rc = store_catalog_refresh(owner->job, &owner->catalog, p->files[i].id);
    }
    return rc;
}

static int doom(pruning *p, uint64_t seq)
{
    const store_snapshot *snapshot = store_catalog_find(&p->owner->catalog, seq);
    if (!snapshot)
        return store_no_snapshot(p->owner, seq);
    if (snapshot->status == CKPT_EVERSION)
        return ckpt__fail(CKPT_EVERSION, "%s", snapshot->problem);
    return store_map_set(&p->doomed, seq, 1);
}

/* ---- Removing ---- */

static int forget(pruning *p)
{
    store_owner *owner = p->owner;
    if (!p->doomed.count && !owner->record_is_behind)
        return CKPT_OK;
    int rc = store_write_record(owner, &p->doomed);
    /* Removing is the only way to get room. The record can wait, if no SEQ is forgotten by that. */
    uint64_t newest = owner->catalog.next_seq - 1;
    bool remembered =
        newest < owner->catalog.recorded_next_seq ||
        (store_catalog_find(&owner->catalog, newest) && !store_map_get(&p->doomed, newest));
    return store_disk_was_full(rc) && remembered ? CKPT_OK : rc;
}

static int remove_snapshots(pruning *p)
{
    store_catalog *catalog = &p->owner->catalog;
    size_t kept = 0;
    int rc = CKPT_OK;
    for (size_t i = 0; i < catalog->count; i++) {
        store_snapshot *snapshot = &catalog->snapshots[i];
        store_file file = {STORE_SNAPSHOT_FILE, snapshot->info.seq, 0};
        if (rc >= 0 && store_map_get(&p->doomed, file.id) && (rc = discard(p->owner, &file)) >= 0)
            store_snapshot_clear(snapshot);
        else
            catalog->snapshots[kept++] = *snapshot;
    }
    catalog->count = kept;
    p->owner->record_is_behind |= rc < 0;
    return rc;
}

/* Leaves in `files` only the parts and packs that no snapshot needs. */
static int find_unneeded(pruning *p)
{
    const store_catalog *catalog = &p->owner->catalog;
    store_map needed = {};
    bool all_known = true;
    int rc = CKPT_OK;
    for (size_t i = 0; i < catalog->count && rc >= 0; i++) {
        const store_snapshot *snapshot = &catalog->snapshots[i];
        all_known &= snapshot->status >= 0;
        for (size_t k = 1; k < snapshot->file_count && rc >= 0; k++)
            rc = store_map_set(&needed, snapshot->files[k].id, 1);
    }
    size_t kept = 0;
    for (size_t i = 0; i < p->file_count && all_known; i++)
        if (p->files[i].kind != STORE_SNAPSHOT_FILE && !store_map_get(&needed, p->files[i].id))
            p->files[kept++] = p->files[i];
    p->file_count = kept;
    store_map_clear(&needed);
    return rc;
}

static int prune(pruning *p)
{
    store_owner *owner = p->owner;
    delete_all(owner, STORE_DRAFT_PREFIX);
    int rc = forget(p);
    if (rc < 0 || (rc = remove_snapshots(p)) < 0 ||
        (p->file_count && (rc = find_unneeded(p)) < 0) ||
        ((p->doomed.count || p->file_count) && (rc = store_folder_sync(&owner->job->folder)) < 0))
        return rc;
    for (size_t i = 0; i < p->file_count && rc >= 0; i++)
        rc = discard(owner, &p->files[i]);
    if (rc < 0 || !owner->record_is_behind)
        return rc;
    delete_all(owner, TRASH_PREFIX);
    return store_write_record(owner, nullptr);
}

/* Without a survey no part or pack is known, and so none is discarded. */
static int prune_these(store_owner *owner, const uint64_t *seqs, size_t count, bool sweep)
{
    pruning p = {.owner = owner};
    int rc = sweep ? survey(&p) : CKPT_OK;
    for (size_t i = 0; i < count && rc >= 0; i++)
        rc = doom(&p, seqs[i]);
    if (rc >= 0)
        rc = prune(&p);
    if (rc < 0)
        owner->sweep.may_wait = 0;
    else if (sweep)
        owner->sweep = (store_sweep){.may_wait = owner->catalog.count / SNAPSHOTS_PER_WAIT};
    store_map_clear(&p.doomed);
    free(p.files);
    return store_blame_successor(owner, rc);
}

int store_prune(store_owner *owner, const uint64_t *seqs, size_t count)
{
    return prune_these(owner, seqs, count, true);
}

int store_prune_lazily(store_owner *owner, const uint64_t *seqs, size_t count)
{
    store_sweep *sweep = &owner->sweep;
    sweep->bytes += store_footprint(owner, seqs, count);
    if (sweep->may_wait <= 1 || sweep->bytes > UNSWEPT_BYTES_MAX)
        return store_prune(owner, seqs, count);
    sweep->may_wait--;
    sweep->owed = true;
    return prune_these(owner, seqs, count, false);
}
