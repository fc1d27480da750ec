/* Divides a share of the free memory among the ranks' staging, and takes it back as memory runs
 * short. A rank whose budget is below its state streams its saves. */
#include <math.h>
#include <sys/stat.h>

#include "ckptd/host/group.h"
#include "ckptd/host/memory.h"

/* The rest is for what the program allocates faster than we can give staging back. */
#define SHARE (1.0 / 3)
#define RECHECK_SECONDS 0.2

enum { LEAST_BUDGET = 4 * CKPT__SLAB };

uint64_t budget_in_use(const rank *r)
{
    struct stat file;
    return fstat(r->staging.descriptor, &file) == 0 ? (uint64_t)file.st_blocks * 512 : 0;
}

static bool needs_budget(const rank *r)
{
    return !r->gone && r->need > LEAST_BUDGET;
}

/* Its staging is memory that we could give back. State that it has allocated but not yet touched
 * looks free, and is not. */
static double adjustment(const rank *r)
{
    double staged = (double)budget_in_use(r);
    return staged - fmax(0, (double)r->need - (double)memory_private(r->pid));
}

static void grant(rank *r, double fraction)
{
    uint64_t whole = r->need + CKPT__SLAB;
    uint64_t budget =
        fraction >= 1 ? whole : (uint64_t)fmax(LEAST_BUDGET, fraction * (double)whole);
    /* Small swings would only make the rank free and fault in the same pages. */
    bool worth_telling =
        budget == whole || fabs((double)budget - (double)r->budget) > (double)r->budget / 16;
    if (budget == r->budget || !worth_telling)
        return;
    r->budget = budget;
    channel_send(r->channel, CKPT__MESSAGE(BUDGET, .number = budget));
}

void budget_divide(void *context)
{
    host *h = context;
    double need = 0, adjust = 0;
    group *g;
    rank *r;
    TAILQ_FOREACH(g, &h->groups, link) {
        TAILQ_FOREACH(r, &g->ranks, link) {
            need += needs_budget(r) ? (double)r->need : 0;
            adjust += needs_budget(r) ? adjustment(r) : 0;
        }
    }
    TAILQ_FOREACH(g, &h->groups, link) {
        double headroom = -1;
        TAILQ_FOREACH(r, &g->ranks, link) {
            if (!needs_budget(r))
                continue;
            if (headroom < 0)
                headroom = (double)memory_headroom(r->pid);
            grant(r, (headroom + adjust) * SHARE / need);
        }
    }
    if (need > 0)
        alarm_within(h->budgeting, RECHECK_SECONDS);
}
