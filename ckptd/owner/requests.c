/* Requests, signals and triggers all become wishes, and wishes become rounds. Tools wait for the
 * round that their wish went into. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "ckptd/owner/internal.h"
#include "libckpt/data/buffer.h"
#include "libckpt/data/clock.h"

static void answer_waiting(owner *o, peer_wait waits, int rc, uint64_t seq)
{
    peer *p;
    TAILQ_FOREACH(p, &o->peers, link) {
        if (p->waits == waits) {
            channel_reply(p->channel, rc, seq);
            p->waits = WAITS_FOR_NOTHING;
        }
    }
}

static void move_waiting(owner *o, peer_wait from, peer_wait to)
{
    peer *p;
    TAILQ_FOREACH(p, &o->peers, link)
        if (p->waits == from)
            p->waits = to;
}

ckpt__pulse requests_pulse(const owner *o)
{
    ckpt__pulse all = {.steps = UINT64_MAX};
    const peer *p;
    TAILQ_FOREACH(p, &o->peers, link) {
        if (p->member && p->pulse.steps < all.steps) {
            all.steps = p->pulse.steps;
            all.step = p->pulse.step;
        }
        all.bytes += p->pulse.bytes;
        all.written += p->pulse.written < p->pulse.bytes ? p->pulse.written : p->pulse.bytes;
    }
    return all;
}

void requests_report_progress(owner *o)
{
    ckpt__pulse pulse = requests_pulse(o);
    ckpt__progress progress = {.stage = "requested"};
    if (saves_has_round(o) && o->saving.committing)
        progress.stage = "committing";
    else if (saves_has_round(o))
        progress = (ckpt__progress){"writing", pulse.written, pulse.bytes};
    peer *p;
    TAILQ_FOREACH(p, &o->peers, link)
        if (p->waits == WAITS_FOR_CURRENT)
            channel_send(p->channel, CKPT__MESSAGE(PROGRESS, .progress = progress));
}

static void report_suspension(owner *o)
{
    peer *p;
    TAILQ_FOREACH(p, &o->peers, link)
        if (p->waits != WAITS_FOR_NOTHING && status_is_suspended(o))
            channel_send(p->channel, CKPT__MESSAGE(PROGRESS, .progress = {.stage = "suspended"}));
}

void requests_on_pulse(peer *p, ckpt__message *message)
{
    owner *o = p->owner;
    p->pulse = message->pulse;
    if (p != o->seats[0].member)
        return;
    report_suspension(o);
    if (!o->resumed)
        return;
    ckpt__pulse pulse = requests_pulse(o);
    triggers_observe(o->triggers, owner_clock(o), pulse.steps, pulse.bytes);
    record_steps(&o->record, ckptd_now(o->daemon), ckpt__unix_time(), pulse.steps);
    if (saves_has_round(o))
        requests_report_progress(o);
}

static void wish_for(owner *o, const ckpt__request *request)
{
    if (!o->rounds.next.wanted && !o->ending)
        owner_emit(o, "requested", 0, requests_pulse(o).step, request->reason);
    round_wish(&o->rounds, request);
}

static void on_rank_request(owner *o, ckpt__request request)
{
    trigger_firing firing = {};
    if (request.signal && triggers_signal(o->triggers, request.signal, &firing)) {
        request.reason = firing.name;
        request.stop |= firing.stop;
    } else if (request.signal && !request.stop) {
        return;
    }
    wish_for(o, &request);
}

void requests_on_request(peer *p, ckpt__message *message)
{
    owner *o = p->owner;
    const ckpt__request *request = &message->request;
    if (p->member) {
        on_rank_request(o, *request);
    } else if (!o->seats) {
        channel_reply(p->channel, ckpt__fail(CKPT_ENOENT, "%s is not running", o->name), 0);
    } else if (strlen(request->label) > CKPT__LABEL_MAX) {
        channel_reply(p->channel,
                      ckpt__fail(CKPT_ELIMIT, "a label has %d bytes at most", CKPT__LABEL_MAX), 0);
    } else if (request->nowait && !o->ending) {
        wish_for(o, request);
        channel_reply(p->channel, CKPT_OK, 0);
    } else {
        wish_for(o, request);
        p->waits = WAITS_FOR_NEXT;
        channel_send(p->channel, CKPT__MESSAGE(PROGRESS, .progress = {.stage = "queued"}));
    }
}

int requests_keep_triggers(owner *o)
{
    char *text = nullptr;
    int rc = triggers_text(o->triggers, &text);
    if (rc != CKPT_OK)
        return rc;
    if (o->seats[0].member && (!o->kept_triggers || strcmp(text, o->kept_triggers) != 0))
        channel_send(o->seats[0].member->channel, CKPT__MESSAGE(KEEP_TRIGGERS, .text = text));
    free(o->kept_triggers);
    o->kept_triggers = text;
    return CKPT_OK;
}

int requests_triggers_changed(owner *o)
{
    int rc = requests_keep_triggers(o);
    ckpt__rules rules;
    triggers_rank_rules(o->triggers, &rules);
    if (o->resumed && !ckpt__rules_equal(&rules, &o->published_rules))
        wish_for(o, &(ckpt__request){.reason = "triggers changed"});
    return rc;
}

void requests_replace_newest(owner *o)
{
    o->saving.distrusted = o->saving.carried_from;
    wish_for(o, &(ckpt__request){.reason = "damage"});
}

void requests_publish(owner *o, uint64_t target)
{
    const wish *current = &o->rounds.current;
    ckpt_buffer rules = {};
    triggers_rank_rules(o->triggers, &o->published_rules);
    o->published_rules.recopy =
        o->saving.distrusted && o->saving.distrusted == o->saving.carried_from;
    if (ckpt__rules_pack(&o->published_rules, &rules) != CKPT_OK)
        ckpt_buffer_clear(&rules);
    bool hold = target > 0 && (current->stop || current->suspend);
    owner_broadcast(o, CKPT__MESSAGE(PUBLISH, .publish = {target, hold, &rules}));
    ckpt__buffer_destroy(&rules);
}

static void count(peer *p, uint64_t highest)
{
    owner *o = p->owner;
    if (!p->count_due)
        return;
    p->count_due = false;
    if (round_count(&o->rounds, highest) && !o->rounds.spoiled)
        requests_publish(o, o->rounds.target);
}

void requests_on_count(peer *p, ckpt__message *message)
{
    count(p, message->number);
}

void requests_host_lost(peer *p)
{
    p->owner->rounds.spoiled = true;
    count(p, 0);
}

void requests_round_over(owner *o, int rc, uint64_t seq)
{
    answer_waiting(o, WAITS_FOR_CURRENT, rc, seq);
    round_close(&o->rounds, false);
}

static void open_round(owner *o)
{
    round_open(&o->rounds, o->member_count);
    peer *p;
    TAILQ_FOREACH(p, &o->peers, link)
        p->count_due = p->member;
    owner_broadcast(o, CKPT__MESSAGE(CLOSE_GATE));
    move_waiting(o, WAITS_FOR_NEXT, WAITS_FOR_CURRENT);
    requests_report_progress(o);
}

static void cancel_round(owner *o)
{
    requests_publish(o, 0);
    move_waiting(o, WAITS_FOR_CURRENT, WAITS_FOR_NEXT);
    round_close(&o->rounds, true);
}

/* A save already under way serves a trigger as well as a new one would, unless that stops. */
static void fire_triggers(owner *o)
{
    trigger_firing firing;
    while (triggers_fire(o->triggers, owner_clock(o), &firing))
        if (firing.stop || o->rounds.state == ROUND_IDLE)
            wish_for(o, &(ckpt__request){.stop = firing.stop, .reason = firing.name});
    alarm_within(o->alarm, triggers_wait(o->triggers, owner_clock(o)));
}

static void make_up_for_losses(owner *o)
{
    saving *s = &o->saving;
    if (ckpt__key_compare(s->lost_through, s->made_up_through) <= 0)
        return;
    s->made_up_through = s->lost_through;
    if (ckpt__key_compare(s->lost_through, s->committed.committed) > 0)
        wish_for(o, &(ckpt__request){.reason = "retry"});
}

/* No round will follow, so a last snapshot is the answer, if there was one. */
static void answer_the_rest(owner *o)
{
    int rc = CKPT_OK;
    if (!o->concluded)
        rc = ckpt__fail(CKPT_ERANK, "%s ended before it could save%s%s", o->name,
                        o->failure.code ? ": " : "", o->failure.text);
    answer_waiting(o, WAITS_FOR_NEXT, rc, o->saving.committed.seq);
}

/* Whoever asked may have been told that the request stands, so it must outlive this ckptd. */
static void keep_wishes(owner *o)
{
    const rounds *r = &o->rounds;
    bool open = r->state != ROUND_IDLE;
    uint32_t wishes = (open || r->next.wanted ? CKPT__WANT_SAVE : 0) |
                      ((open && r->current.stop) || r->next.stop ? CKPT__WANT_STOP : 0);
    if (o->ending)
        wishes = CKPT__ENDING;
    if (wishes == o->kept_wishes || !o->seats || !o->seats[0].member)
        return;
    o->kept_wishes = wishes;
    channel_send(o->seats[0].member->channel, CKPT__MESSAGE(KEEP_WISHES, .number = wishes));
}

static void advance_rounds(owner *o)
{
    rounds *r = &o->rounds;
    if (r->state == ROUND_PUBLISHED && (r->spoiled || o->ending) && !saves_has_round(o))
        cancel_round(o);
    if (o->ending && r->state == ROUND_IDLE && saves_at_rest(o))
        answer_the_rest(o);
    if (!o->resumed || o->ending)
        return;
    fire_triggers(o);
    if (r->state != ROUND_IDLE || !members_complete(o) || o->joins_owed)
        return;
    make_up_for_losses(o);
    if (r->next.wanted)
        open_round(o);
}

void requests_advance(owner *o)
{
    advance_rounds(o);
    keep_wishes(o);
}
