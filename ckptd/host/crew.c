/* Hands chores to worker threads: to each job in turn, and on the cores that its ranks leave. */
#include "ckptd/host/group.h"

/* While ranks keep every core busy, a save costs them least when it is over soon. But a rank that
 * is still copying is the stall itself, and nothing should slow that. */
static unsigned workers_wanted(const host *h)
{
    unsigned cores = h->daemon->cores, busy = 0;
    bool copying = false;
    const group *g;
    const rank *r;
    TAILQ_FOREACH(g, &h->groups, link) {
        TAILQ_FOREACH(r, &g->ranks, link) {
            uint32_t activity = r->gone ? CKPT__WAITING : atomic_load(&r->staging.page->activity);
            busy += activity != CKPT__WAITING;
            copying |= activity == CKPT__COPYING;
        }
    }
    return busy < cores ? cores - busy : copying ? 1 : cores;
}

static int run_chore(void *context)
{
    chore *c = context;
    return c->run(c);
}

static void dispatch(host *h);

static void end_chore(void *context, int rc)
{
    chore *c = context;
    group *g = c->group;
    host *h = g->host;
    h->working--;
    g->chores_out--;
    c->done(c, rc);
    group_advance(g);
    dispatch(h);
}

static chore *next_chore(host *h)
{
    group *g = TAILQ_FIRST(&h->groups);
    while (g && STAILQ_EMPTY(&g->chores))
        g = TAILQ_NEXT(g, link);
    if (!g)
        return nullptr;
    TAILQ_REMOVE(&h->groups, g, link);
    TAILQ_INSERT_TAIL(&h->groups, g, link);
    chore *c = STAILQ_FIRST(&g->chores);
    STAILQ_REMOVE_HEAD(&g->chores, link);
    return c;
}

static void dispatch(host *h)
{
    unsigned wanted = h->working < h->daemon->cores ? workers_wanted(h) : 0;
    for (chore *c; h->working < wanted && (c = next_chore(h)); h->working++)
        task_start(h->daemon, &c->task, run_chore, end_chore, c);
}

void crew_add(group *g, chore *c)
{
    c->group = g;
    g->chores_out++;
    STAILQ_INSERT_TAIL(&g->chores, c, link);
    dispatch(g->host);
}
