/* Takes saves one at a time, in the order of their keys, so that each builds on what is committed.
 *
 * A save is queued by the first host to capture it, opened with WRITE to every host, and committed
 * when all have WRITTEN their parts. One failure fails it for all. Either way SAVED tells them. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "ckptd/owner/internal.h"
#include "libckpt/data/clock.h"

/* A spoiled round claims no save, unless it was already committing: a rank that has lost its ckptd
 * may reach the target by a rule alone, and not wait there. */
static bool is_rounds(const owner *o, const save *s)
{
    return s->commits_round ||
           (round_owns(&o->rounds, s->key.steps) && !(s->flags & CKPT__BY_CALL));
}

bool saves_has_round(const owner *o)
{
    const save *s = TAILQ_FIRST(&o->saving.queue);
    while (s && !is_rounds(o, s))
        s = TAILQ_NEXT(s, link);
    return s != nullptr;
}

bool saves_open(const owner *o)
{
    const save *s = TAILQ_FIRST(&o->saving.queue);
    return s && s->opened;
}

bool saves_at_rest(const owner *o)
{
    return TAILQ_EMPTY(&o->saving.queue);
}

static void remove_save(owner *o, save *s)
{
    TAILQ_REMOVE(&o->saving.queue, s, link);
    for (size_t i = 0; s->parts && i < s->part_count; i++)
        ckpt_buffer_free(s->parts[i]);
    free(s->parts);
    if (s->opened)
        agreement_forget(&o->saving.shared, s->key);
    o->upkeep.prune_due |= s->opened;
    o->upkeep.prune_at = ckptd_now(o->daemon) + 0.001;
    free(s);
}

void saves_clear(owner *o)
{
    for (save *s = TAILQ_FIRST(&o->saving.queue), *next; s; s = next) {
        next = TAILQ_NEXT(s, link);
        remove_save(o, s);
    }
    agreement_forget(&o->saving.shared, (ckpt__key){UINT64_MAX, UINT64_MAX});
}

/* For the reason in ckpt_error(). A cancelled round's wish lives on, in requests.c. */
static void fail_save(owner *o, save *s, int rc, bool cancelled)
{
    ckpt__failure failure = {};
    ckpt__failure_set(&failure, rc, ckpt_error());
    if (s->opened && !cancelled)
        o->saving.failure = failure;
    ckpt__saved saved = {.key = s->key, .code = rc, .text = failure.text, .cancelled = cancelled};
    owner_broadcast(o, CKPT__MESSAGE(SAVED, .saved = saved));
    if (is_rounds(o, s) && cancelled)
        o->rounds.spoiled = true;
    else if (is_rounds(o, s))
        requests_round_over(o, rc, 0);
    if (cancelled && s->flags != CKPT__BY_ROUND)
        round_wish(&o->rounds,
                   &(ckpt__request){.stop = s->flags & CKPT__THEN_STOP, .reason = "retry"});
    o->record.failed_saves += !cancelled;
    owner_emit(o, "failed", 0, s->step, failure.text);
    remove_save(o, s);
}

/* Answers a capture that comes after its save was decided. False if it is in time. */
static bool turn_away(peer *p, const ckpt__capture *capture)
{
    const owner *o = p->owner;
    const ckpt__failure *failure = &o->saving.failure;
    int order = ckpt__key_compare(capture->key, o->saving.latest);
    ckpt__saved saved = {.key = capture->key, .code = CKPT_ERANK, .cancelled = true};
    if (order == 0 && failure->code != CKPT_OK)
        saved = (ckpt__saved){.key = capture->key, .code = failure->code, .text = failure->text};
    else if (!(capture->flags & (CKPT__BY_CALL | CKPT__BY_RULE)) &&
             !round_owns(&o->rounds, capture->key.steps))
        saved.text = "a rank has ended, or a ckptd was lost";
    else if (order <= 0 || !o->resumed)
        saved.text = "the other ranks have given it up, or never made it";
    else
        return false;
    channel_send(p->channel, CKPT__MESSAGE(SAVED, .saved = saved));
    return true;
}

/* A vote that cannot be counted only leaves that rank unchecked, which is no cause to lose a save.
 */
void saves_on_vote(peer *p, ckpt__message *message)
{
    agreement_add(&p->owner->saving.shared, &message->vote);
}

void saves_on_capture(peer *p, ckpt__message *message)
{
    owner *o = p->owner;
    const ckpt__capture *capture = &message->capture;
    save *later = TAILQ_FIRST(&o->saving.queue);
    while (later && ckpt__key_compare(later->key, capture->key) < 0)
        later = TAILQ_NEXT(later, link);
    if ((later && ckpt__key_compare(later->key, capture->key) == 0) || turn_away(p, capture))
        return;
    save *s = malloc(sizeof *s);
    if (!s) {
        owner_drop_peer(p, "ckptd is out of memory");
        return;
    }
    *s = (save){.key = capture->key,
                .step = capture->step,
                .flags = capture->flags,
                .started = ckptd_now(o->daemon),
                .time = ckpt__unix_time()};
    if (later)
        TAILQ_INSERT_BEFORE(later, s, link);
    else
        TAILQ_INSERT_TAIL(&o->saving.queue, s, link);
    owner_emit(o, "captured", 0, s->step, nullptr);
    if (is_rounds(o, s))
        requests_report_progress(o);
}

static void open_save(owner *o, save *s)
{
    if (!(s->parts = calloc(o->member_count, sizeof(ckpt_buffer *)))) {
        fail_save(o, s, ckpt__no_memory(), false);
        return;
    }
    saving *all = &o->saving;
    s->opened = true;
    all->latest = s->key;
    all->failure.code = CKPT_OK;
    ckpt__write order = {
        .key = s->key,
        .step = s->step,
        .epoch = store_owner_epoch(o->tenure.store),
        .base = store_choose_base(o->tenure.store, retention_keeps_two(o->retention)),
        .newest = all->carried_from,
    };
    peer *p;
    TAILQ_FOREACH(p, &o->peers, link) {
        if (!(p->part_due = p->member))
            continue;
        s->parts_due++;
        order.embedded = p == o->seats[0].member;
        p->pulse.written = 0;
        channel_send(p->channel, CKPT__MESSAGE(WRITE, .write = order));
    }
}

void saves_on_written(peer *p, ckpt__message *message)
{
    owner *o = p->owner;
    ckpt__written *written = &message->written;
    save *s = TAILQ_FIRST(&o->saving.queue);
    if (!s || !s->opened || !p->part_due || ckpt__key_compare(s->key, written->key) != 0)
        return;
    p->part_due = false;
    if (written->code < 0) {
        ckpt__set_error(0, "%s", written->text);
        if (o->member_count > 1)
            ckpt__add_context("host %s", p->host);
        if (written->code == CKPT_EDAMAGED && o->saving.carried_from)
            ckpt__failure_set(&o->upkeep.carrying, written->code, ckpt_error());
        /* A rank that ends below a round's target has done nothing wrong. */
        bool fell_short = s->flags == CKPT__BY_ROUND && o->ending && written->code == CKPT_ERANK;
        fail_save(o, s, written->code, fell_short);
        return;
    }
    s->parts[s->part_count++] = written->part;
    written->part = nullptr;
    s->parts_due--;
    s->stall = fmax(s->stall, written->stall);
    if (p == o->seats[0].member) {
        snprintf(s->label, sizeof s->label, "%s", written->label);
        s->pinned = written->pinned;
    }
}

/* Returning ranks are told that whatever is not committed was lost, so it must not commit later. */
void saves_host_lost(owner *o)
{
    for (save *s = TAILQ_FIRST(&o->saving.queue), *next; s; s = next) {
        next = TAILQ_NEXT(s, link);
        if (s != o->saving.committing && (s->opened || s->flags == CKPT__BY_ROUND))
            fail_save(o, s, ckpt__fail(CKPT_ERANK, "%s", o->lost), true);
    }
}

static int commit(void *context)
{
    owner *o = context;
    save *s = o->saving.committing;
    return store_commit(o->tenure.store, &s->info, s->pinned ? STORE_PINNED : 0, s->parts,
                        s->part_count, &s->seq);
}

static void announce(owner *o, save *s)
{
    const store_info *info = &s->info;
    bool by_round = is_rounds(o, s);
    o->saving.committed = (ckpt__joined){.seq = s->seq, .committed = s->key, .stop = info->stop};
    o->saving.carried_from = s->seq;
    ckpt__saved saved = {.key = s->key, .seq = s->seq, .stop = info->stop};
    saved.suspend = by_round && o->rounds.current.suspend && !info->stop;
    owner_broadcast(o, CKPT__MESSAGE(SAVED, .saved = saved));
    triggers_saved(o->triggers, owner_clock(o), s->step, s->stall,
                   ckptd_now(o->daemon) - s->started);
    requests_keep_triggers(o);
    o->record.saves++;
    o->record.stalled += s->stall;
    const store_snapshot *made = store_catalog_find(store_owner_catalog(o->tenure.store), s->seq);
    events_emit(o->events, &(event){"committed", s->seq, s->step, info->reason, &made->info});
    if (info->stop || info->final) {
        o->ending = o->concluded = true;
        owner_emit(o, info->final ? "finished" : "stopped", s->seq, s->step, nullptr);
    }
    if (by_round)
        requests_round_over(o, CKPT_OK, s->seq);
    remove_save(o, s);
}

static void on_committed(void *context, int rc)
{
    owner *o = context;
    save *s = o->saving.committing;
    if (rc == CKPT_EBUSY)
        owner_fail(o, rc);
    if (rc == CKPT_OK)
        announce(o, s);
    else
        fail_save(o, s, rc, false);
    o->saving.committing = nullptr;
    owner_advance(o);
}

static const char *reason_for(const owner *o, const save *s)
{
    if (s->flags & CKPT__BY_CALL)
        return s->flags & CKPT__FINAL ? "finish" : "save";
    return is_rounds(o, s) ? o->rounds.current.reason : "step rule";
}

static void start_commit(owner *o, save *s)
{
    const ckpt__join *join = o->join;
    const wish *wished = is_rounds(o, s) ? &o->rounds.current : nullptr;
    s->info = (store_info){
        .step = s->step,
        .ranks = join->size,
        .session = o->session,
        .step_calls = s->key.steps,
        .save_calls = s->key.saves,
        .final = s->flags & CKPT__FINAL,
        .stop = (s->flags & CKPT__THEN_STOP) || (wished && wished->stop),
        .time = s->time,
        .stall = s->stall,
        .duration = ckptd_now(o->daemon) - s->started,
        .reason = (char *)reason_for(o, s),
        .label = (char *)(wished ? wished->label : s->label),
        .host = o->daemon->host,
        .folder = (char *)join->folder,
        .command = join->command,
        .launcher = join->launcher,
        .variables = join->variables,
    };
    s->commits_round = wished != nullptr;
    o->saving.committing = s;
    task_start(o->daemon, &o->disk, commit, on_committed, o);
    if (wished)
        requests_report_progress(o);
}

/* Returns whether it has dealt with the save for good. */
static bool advance(owner *o, save *s)
{
    if (s->opened) {
        if (s->parts_due > 0)
            return false;
        int rc = agreement_check(&o->saving.shared, s->key);
        if (rc == CKPT_OK)
            start_commit(o, s);
        else
            fail_save(o, s, rc, false);
        return rc != CKPT_OK;
    }
    bool hopeless = o->host_gone || (o->seated[SEAT_ABSENT] > 0 && o->ending);
    if (hopeless || ckpt__key_compare(s->key, o->saving.lost_through) <= 0) {
        fail_save(o, s, ckpt__fail(CKPT_ERANK, "%s", o->lost), true);
        return true;
    }
    if (members_complete(o))
        open_save(o, s);
    return false;
}

void saves_advance(owner *o)
{
    save *s;
    while (!o->disk.running && !o->upkeep.prune_due && (s = TAILQ_FIRST(&o->saving.queue)) &&
           advance(o, s)) {
    }
}
