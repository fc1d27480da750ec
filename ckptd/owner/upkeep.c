/* What an owner does to the store between saves: pruning, and what tools ask for. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "ckptd/owner/internal.h"

/* After a failed save, only its files go: retention acts on the strength of a new snapshot. */
static int prune(void *context)
{
    owner *o = context;
    upkeep *u = &o->upkeep;
    /* So that no later save refers to the damaged chunks. */
    if (u->carrying.code != CKPT_OK)
        store_mark(o->tenure.store, o->saving.carried_from, STORE_DAMAGED, 0, u->carrying.text);
    u->carrying.code = CKPT_OK;
    if (!u->after_commit)
        return store_prune(o->tenure.store, nullptr, 0);
    int rc = retention_choose(o->retention, o->tenure.store, &u->pruned, &u->pruned_count);
    return rc == CKPT_OK ? store_prune_lazily(o->tenure.store, u->pruned, u->pruned_count) : rc;
}

static void on_pruned(void *context, int rc)
{
    owner *o = context;
    upkeep *u = &o->upkeep;
    if (rc != CKPT_OK && rc != u->prune_error)
        owner_log(o, CKPT_LOG_WARNING, "%s: cannot prune: %s", o->name, ckpt_error());
    u->prune_error = rc;
    for (size_t i = 0; rc == CKPT_OK && i < u->pruned_count; i++)
        owner_emit(o, "pruned", u->pruned[i], 0, nullptr);
    free(u->pruned);
    u->pruned = nullptr;
    u->pruned_count = 0;
    u->trash_due = true;
    owner_advance(o);
}

static int empty_trash(void *context)
{
    store_empty_trash(((owner *)context)->tenure.store);
    return CKPT_OK;
}

static void on_trash_emptied(void *context, int)
{
    owner_advance(context);
}

static int remove_snapshot(owner *o, const store_snapshot *snapshot)
{
    uint64_t seq = snapshot->info.seq;
    if (snapshot->marks & STORE_PINNED)
        return ckpt__fail(CKPT_EINVAL, "%s@%" PRIu64 " is pinned; `ckpt unpin` it first", o->name,
                          seq);
    int rc = store_prune(o->tenure.store, &seq, 1);
    store_empty_trash(o->tenure.store);
    return rc;
}

static int manage(void *context)
{
    static const struct {
        unsigned set, clear;
    } marks[] = {
        [CKPT__MANAGE_PIN] = {STORE_PINNED, 0},
        [CKPT__MANAGE_UNPIN] = {0, STORE_PINNED},
        [CKPT__MANAGE_SUSPECT] = {STORE_SUSPECT, 0},
        [CKPT__MANAGE_TRUST] = {0, STORE_SUSPECT | STORE_DAMAGED},
        [CKPT__MANAGE_DAMAGED] = {STORE_DAMAGED, 0},
    };
    owner *o = context;
    ckpt__manage order = o->upkeep.order.manage;
    const store_snapshot *snapshot =
        store_catalog_find(store_owner_catalog(o->tenure.store), order.seq);
    /* Nobody knows any longer which of the others share its files. */
    if (!snapshot && order.action == CKPT__MANAGE_DAMAGED)
        return store_taint_all(o->tenure.store);
    if (!snapshot)
        return ckpt__fail(CKPT_ENOENT, "there is no snapshot %s@%" PRIu64 "; see `ckpt ls %s`",
                          o->name, order.seq, o->name);
    if (order.action == CKPT__MANAGE_REMOVE)
        return remove_snapshot(o, snapshot);
    if (order.action >= CKPT__COUNT(marks))
        return ckpt__fail(CKPT_EINVAL, "unknown action %u", order.action);
    return store_mark(o->tenure.store, order.seq, marks[order.action].set,
                      marks[order.action].clear, order.problem);
}

/* A running job can mend the damage, for as long as it has the state in memory. */
static void answer_damage(owner *o, const ckpt__manage *order)
{
    owner_emit(o, "damaged", order->seq, 0, order->problem);
    const store_snapshot *newest =
        store_catalog_next(store_owner_catalog(o->tenure.store), nullptr);
    if (o->resumed && newest && (newest->tainted || newest->marks & STORE_DAMAGED))
        requests_replace_newest(o);
}

static void on_managed(void *context, int rc)
{
    owner *o = context;
    upkeep *u = &o->upkeep;
    const ckpt__manage *order = &u->order.manage;
    if (u->asker)
        channel_reply(u->asker->channel, rc, order->seq);
    if (rc == CKPT_OK && order->action == CKPT__MANAGE_REMOVE)
        owner_emit(o, "pruned", order->seq, 0, "removed by hand");
    if (rc == CKPT_OK && order->action == CKPT__MANAGE_DAMAGED)
        answer_damage(o, order);
    ckpt__message_clear(&u->order);
    u->asker = nullptr;
    owner_advance(o);
}

static void move_order(ckpt__message *to, ckpt__message *from)
{
    ckpt__message_clear(to);
    *to = *from;
    memset(from, 0, sizeof *from);
}

void upkeep_on_manage(peer *p, ckpt__message *message)
{
    p->owner->upkeep.orders_wait = true;
    move_order(&p->order, message);
}

static peer *next_asker(owner *o)
{
    peer *p = o->upkeep.orders_wait ? TAILQ_FIRST(&o->peers) : nullptr;
    while (p && p->order.command != CKPT_CMD_MANAGE)
        p = TAILQ_NEXT(p, link);
    o->upkeep.orders_wait = p != nullptr;
    return p;
}

void upkeep_advance(owner *o)
{
    upkeep *u = &o->upkeep;
    if (u->trash_due && !u->emptying.running) {
        u->trash_due = false;
        task_start(o->daemon, &u->emptying, empty_trash, on_trash_emptied, o);
    }
    if (o->disk.running || saves_open(o))
        return;
    /* Those who wait for the save hear of it first. */
    if (u->prune_due && saves_at_rest(o) && !o->ending && ckptd_now(o->daemon) < u->prune_at) {
        owner_wake_at(o, u->prune_at);
    } else if (u->prune_due) {
        u->prune_due = false;
        u->after_commit = o->saving.committed.seq > u->pruned_after;
        u->pruned_after = o->saving.committed.seq;
        task_start(o->daemon, &o->disk, prune, on_pruned, o);
    } else if ((u->asker = next_asker(o))) {
        move_order(&u->order, &u->asker->order);
        task_start(o->daemon, &o->disk, manage, on_managed, o);
    }
}

bool upkeep_at_rest(const owner *o)
{
    const upkeep *u = &o->upkeep;
    return !u->prune_due && !u->trash_due && !u->emptying.running && !o->disk.running &&
           events_at_rest(o->events);
}
