/* Each rule raises the standing of the snapshots that it wants. What no rule wants goes, and the
 * cap on size then takes the oldest of those that are wanted but not promised. */
#include "ckptd/rules/retention_policy.h"

#include <math.h>
#include <stdlib.h>

#include "libckpt/data/error.h"

enum { EARLIER_RUNS = 3 }; /* so that a launch by mistake, or two, cannot erase a result */

typedef enum { UNWANTED, WANTED, PROMISED } standing;

typedef struct {
    const retention *policy;
    const store_catalog *catalog;
    standing *standings; /* one for each snapshot */
    uint64_t *seqs;      /* likewise */
} review;

static void raise_to(review *r, const store_snapshot *snapshot, standing level)
{
    standing *current = &r->standings[snapshot - r->catalog->snapshots];
    if (*current < level)
        *current = level;
}

static bool is_sound(const store_snapshot *snapshot)
{
    return snapshot->status == CKPT_OK && !(snapshot->marks & (STORE_DAMAGED | STORE_SUSPECT));
}

static bool is_untouchable(const store_snapshot *snapshot)
{
    int status = snapshot->status;
    bool unreadable = status != CKPT_OK && status != CKPT_EDAMAGED && status != CKPT_ENOENT;
    return unreadable || (snapshot->marks & (STORE_PINNED | STORE_SUSPECT));
}

/* A damaged snapshot may still hold something worth rescuing, so it leaves no sooner. */
static void keep_newest(review *r)
{
    uint64_t sound_after = 0;
    for (size_t i = r->catalog->count; i--;) {
        const store_snapshot *snapshot = &r->catalog->snapshots[i];
        if (sound_after == 0 || is_untouchable(snapshot))
            raise_to(r, snapshot, PROMISED);
        if (sound_after < r->policy->newest)
            raise_to(r, snapshot, WANTED);
        sound_after += is_sound(snapshot);
    }
}

/* Follows one run from its newest snapshot back. */
typedef struct {
    const store_snapshot *newest, *cleanest;
    uint64_t count;
} run_walk;

/* "Before NaNs appeared" is the newest with the fewest, since some programs use NaN as a mask. */
static void walk_to(run_walk *walk, const store_snapshot *snapshot)
{
    if (!walk->count++)
        walk->newest = walk->cleanest = snapshot;
    if (snapshot->info.nans < walk->cleanest->info.nans)
        walk->cleanest = snapshot;
}

static void keep_ends(review *r, const run_walk *walk)
{
    if (!walk->count)
        return;
    raise_to(r, walk->newest, PROMISED);
    raise_to(r, walk->cleanest, PROMISED);
}

/* The origin counts as the current run's oldest snapshot. */
static void keep_current_run(review *r)
{
    run_walk walk = {};
    for (size_t i = r->catalog->count; i--;) {
        const store_snapshot *snapshot = &r->catalog->snapshots[i];
        uint64_t seq = snapshot->info.seq;
        if (!is_sound(snapshot) || (seq < r->catalog->run_start && seq != r->catalog->origin))
            continue;
        if (walk.count < r->policy->newest)
            raise_to(r, snapshot, WANTED);
        walk_to(&walk, snapshot);
    }
    keep_ends(r, &walk);
}

static void keep_earlier_runs(review *r)
{
    run_walk walk = {};
    unsigned runs = 0;
    for (size_t i = r->catalog->count; i--;) {
        const store_snapshot *snapshot = &r->catalog->snapshots[i];
        if (!is_sound(snapshot) || snapshot->info.seq >= r->catalog->run_start)
            continue;
        if (walk.count && snapshot->info.run != walk.newest->info.run) {
            if (++runs == EARLIER_RUNS)
                break;
            keep_ends(r, &walk);
            walk = (run_walk){};
        }
        walk_to(&walk, snapshot);
    }
    keep_ends(r, &walk);
}

static int64_t step_interval(int64_t step, uint64_t length)
{
    return step / (int64_t)length - (step % (int64_t)length < 0);
}

static bool opens_interval(const retention *policy, const store_info *info, const store_info *last)
{
    uint64_t steps = policy->every_steps;
    double seconds = policy->every_seconds;
    bool first = !last || last->run != info->run;
    if (steps && (first || step_interval(info->step, steps) != step_interval(last->step, steps)))
        return true;
    return seconds > 0 && (first || floor(info->time / seconds) != floor(last->time / seconds));
}

/* The first of each interval, since that choice never changes as more snapshots come. */
static void keep_intervals(review *r)
{
    const store_info *last = nullptr;
    for (size_t i = 0; i < r->catalog->count; i++) {
        const store_snapshot *snapshot = &r->catalog->snapshots[i];
        if (!is_sound(snapshot))
            continue;
        if (opens_interval(r->policy, &snapshot->info, last))
            raise_to(r, snapshot, WANTED);
        last = &snapshot->info;
    }
}

/* Lists those that stay, or those that go, if the wanted ones before index `from` go too. */
static size_t list(review *r, size_t from, bool staying)
{
    size_t count = 0;
    for (size_t i = 0; i < r->catalog->count; i++)
        if ((r->standings[i] >= (i < from ? PROMISED : WANTED)) == staying)
            r->seqs[count++] = r->catalog->snapshots[i].info.seq;
    return count;
}

/* Snapshots share files, so sizes do not add up; but fewer snapshots never need more. */
static size_t first_within_cap(review *r, retention_footprint *footprint, const void *context)
{
    size_t low = 0, high = r->policy->cap ? r->catalog->count : 0;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (footprint(context, r->seqs, list(r, middle, true)) <= r->policy->cap)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

int retention_select(const retention *policy, const store_catalog *catalog,
                     retention_footprint *footprint, const void *context, uint64_t **seqs,
                     size_t *count)
{
    review r = {policy, catalog, calloc(catalog->count + 1, sizeof *r.standings),
                calloc(catalog->count + 1, sizeof *r.seqs)};
    *seqs = nullptr;
    *count = 0;
    if (r.standings && r.seqs) {
        keep_newest(&r);
        keep_current_run(&r);
        keep_earlier_runs(&r);
        keep_intervals(&r);
        *count = list(&r, first_within_cap(&r, footprint, context), false);
        *seqs = r.seqs;
    } else {
        free(r.seqs);
    }
    free(r.standings);
    return *seqs ? CKPT_OK : ckpt__no_memory();
}

static uint64_t owned_footprint(const void *owner, const uint64_t *seqs, size_t count)
{
    return store_footprint(owner, seqs, count);
}

int retention_choose(const retention *policy, const store_owner *owner, uint64_t **seqs,
                     size_t *count)
{
    return retention_select(policy, store_owner_catalog(owner), owned_footprint, owner, seqs,
                            count);
}
