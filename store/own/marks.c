/* Runs and marks, and what follows from them for the next save. */
#include "store/own/work.h"

int store_begin_run(store_owner *owner, uint64_t origin, const char *once)
{
    store_catalog *catalog = &owner->catalog, before = *catalog;
    if (origin && !store_catalog_find(catalog, origin))
        return store_no_snapshot(owner, origin);
    int rc = store_copy_text(once, &catalog->once);
    /* A run that never saved gives its number to the next. */
    catalog->run += catalog->run_start < catalog->next_seq;
    catalog->run_start = catalog->next_seq;
    catalog->origin = origin;
    if (rc >= 0 && (rc = store_write_record(owner, nullptr)) >= 0) {
        free(before.once);
        return CKPT_OK;
    }
    free(catalog->once);
    before.generation = catalog->generation;
    *catalog = before;
    return store_blame_successor(owner, rc);
}

static bool share_a_file(const store_snapshot *a, const store_snapshot *b)
{
    for (size_t i = 1, k = 1; i < a->file_count && k < b->file_count;) {
        if (a->files[i].id == b->files[k].id)
            return true;
        if (a->files[i].id < b->files[k].id)
            i++;
        else
            k++;
    }
    return false;
}

/* The damage may lie in any of its packs, and this is remembered after it is pruned. */
static void taint_sharers(store_catalog *catalog, const store_snapshot *damaged)
{
    for (size_t i = 0; i < catalog->count; i++)
        catalog->snapshots[i].tainted |= share_a_file(&catalog->snapshots[i], damaged);
}

int store_mark(store_owner *owner, uint64_t seq, unsigned set, unsigned clear, const char *problem)
{
    store_snapshot *snapshot = (store_snapshot *)store_catalog_find(&owner->catalog, seq);
    if (!snapshot)
        return store_no_snapshot(owner, seq);
    store_snapshot before = *snapshot;
    int rc = CKPT_OK;
    snapshot->marks = (snapshot->marks & ~clear) | set;
    if (set & STORE_DAMAGED) {
        taint_sharers(&owner->catalog, snapshot);
        rc = store_copy_text(problem, &snapshot->problem);
    } else if (clear & STORE_DAMAGED && snapshot->status >= 0) {
        snapshot->problem = nullptr;
    }
    if (rc >= 0)
        rc = store_write_record(owner, nullptr);
    if (snapshot->problem != before.problem)
        free(rc < 0 ? snapshot->problem : before.problem);
    if (rc < 0) {
        snapshot->marks = before.marks;
        snapshot->problem = before.problem;
    }
    return store_blame_successor(owner, rc);
}

int store_taint_all(store_owner *owner)
{
    for (size_t i = 0; i < owner->catalog.count; i++)
        owner->catalog.snapshots[i].tainted = true;
    return store_blame_successor(owner, store_write_record(owner, nullptr));
}

static bool is_sound(const store_snapshot *snapshot)
{
    return snapshot->status >= 0 && !(snapshot->marks & STORE_DAMAGED);
}

/* The next snapshot will stand beside the newest of all, and beside whichever a resume would use.
 */
static bool is_independent(const store_catalog *catalog, const store_snapshot *candidate)
{
    const store_snapshot *newest = &catalog->snapshots[catalog->count - 1];
    if (candidate == newest || share_a_file(candidate, newest))
        return false;
    for (const store_snapshot *s = nullptr; (s = store_catalog_next(catalog, s));) {
        if (candidate == s || share_a_file(candidate, s))
            return false;
        if (is_sound(s) && !(s->marks & STORE_SUSPECT))
            break;
    }
    return true;
}

uint64_t store_choose_base(const store_owner *owner, bool independent)
{
    const store_catalog *catalog = &owner->catalog;
    for (size_t i = catalog->count; i-- > 0;) {
        const store_snapshot *candidate = &catalog->snapshots[i];
        if (is_sound(candidate) && !candidate->tainted &&
            (!independent || is_independent(catalog, candidate)))
            return candidate->info.seq;
    }
    return 0;
}

uint64_t store_footprint(const store_owner *owner, const uint64_t *seqs, size_t count)
{
    store_map seen = {};
    uint64_t bytes = 0;
    for (size_t i = 0; i < count; i++) {
        const store_snapshot *snapshot = store_catalog_find(&owner->catalog, seqs[i]);
        for (size_t k = 0; snapshot && k < snapshot->file_count; k++) {
            bytes += store_map_get(&seen, snapshot->files[k].id) ? 0 : snapshot->files[k].bytes;
            store_map_set(&seen, snapshot->files[k].id, 1); /* if this fails, the sum errs high */
        }
    }
    store_map_clear(&seen);
    return bytes;
}
