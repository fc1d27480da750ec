/* Finds a group's owner. The group that has rank 0 starts one in this daemon, once any earlier one
 * is gone. The others dial until rank 0's has appeared. */
#include <math.h>
#include <string.h>

#include "ckptd/host/group.h"
#include "ckptd/owner/owner.h"
#include "libckpt/data/units.h"
#include "store/owner.h"

static double waited(group *g)
{
    return ckptd_now(g->daemon) - g->started;
}

static void try_later(group *g)
{
    double pause = fmin(0.005 + waited(g) / 8, 1);
    g->seek_at = ckptd_now(g->daemon) + pause;
    alarm_within(g->alarm, pause);
}

static int time_out(const group *g, double limit)
{
    char time[CKPT__UNIT_TEXT];
    ckpt__format_duration(limit, time);
    if (g->join->session != 0)
        return ckpt__context(CKPT_ERANK, "%s has been without its owner for %s", g->join->job,
                             time);
    return ckpt__fail(
        CKPT_ETIMEOUT,
        "%s: rank 0 of %u has not opened the job within %s (%s). " ADVICE_ON_ABSENT_RANKS,
        g->join->job, g->join->size, time, ckpt_error());
}

static bool ended_in_order(const group *g)
{
    store_holder last = {};
    bool in_order = store_holder_read(g->job, &last) == CKPT_OK && !last.held && !last.abandoned &&
                    !last.broken && last.session == g->conclusion.session &&
                    strcmp(last.launch, g->join->launch) == 0;
    store_holder_clear(&last);
    return in_order;
}

static int read_conclusion(void *context)
{
    group *g = context;
    store_catalog catalog = {};
    bool ended = ended_in_order(g);
    bool concluded = store_catalog_read(g->job, &catalog) == CKPT_OK &&
                     (owner_recall(&catalog, g->conclusion.session, &g->conclusion) || ended);
    store_catalog_clear(&catalog);
    return concluded;
}

/* Rank 0 may have heard of the last commit and left, with the owner, before these ranks were back.
 */
static void on_conclusion_read(void *context, int concluded)
{
    group *g = context;
    if (concluded && !g->over) {
        g->concluded = g->joined = g->closed = true;
        const rank *r;
        TAILQ_FOREACH(r, &g->ranks, link)
            channel_send(r->channel, CKPT__MESSAGE(JOINED, .joined = g->conclusion));
    }
    group_advance(g);
}

static void on_dialled(void *context, channel *to_owner, int rc)
{
    group *g = context;
    g->dial = nullptr;
    double limit = g->join->session ? ckptd_patience(g->join->timeout) : g->join->timeout;
    if (waited(g) > limit) {
        channel_close(to_owner);
        if (rc == CKPT_OK)
            ckpt__set_error(0, "its owner does not accept these ranks");
        rc = time_out(g, limit);
        group_fail(g, rc, ckpt_error());
    } else if (to_owner) {
        group_link(g, to_owner);
    } else if (rc == CKPT_ENOENT && g->join->session != 0) {
        g->conclusion.session = g->join->session;
        task_start(g->daemon, &g->opening, read_conclusion, on_conclusion_read, g);
    }
    try_later(g);
    group_advance(g);
}

static int start_owner(group *g)
{
    owner *earlier = owner_find(g->daemon, g->join->job);
    if (earlier)
        return owner_worth_waiting_for(earlier, waited(g), g->join->timeout);
    channel *to_owner = nullptr;
    int rc = owner_start(g->daemon, g->join, &to_owner);
    if (rc == CKPT_OK)
        group_link(g, to_owner);
    return rc;
}

void group_seek(group *g)
{
    int rc = CKPT_OK;
    if (g->join->rank == 0)
        rc = start_owner(g);
    else if (!(g->dial = dial_start(g->daemon, &(ckpt__attach){.job = g->join->job},
                                    g->join->launch, on_dialled, g)))
        rc = ckpt__no_memory();
    if (rc != CKPT_OK)
        group_fail(g, rc, ckpt_error());
    try_later(g);
}
