#include "ckptd/owner/internal.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "ckptd/registry/dump.h"
#include "libckpt/data/clock.h"

owner *owner_find(ckptd *daemon, const char *job)
{
    owner *o = LIST_FIRST(&daemon->owners);
    while (o && strcmp(o->name, job) != 0)
        o = LIST_NEXT(o, link);
    return o;
}

bool owner_takes_calls(const owner *o, bool directed)
{
    return o->tenure.state == OWNING || (directed && o->tenure.state == CLAIMING);
}

void owner_wake_at(owner *o, double time)
{
    alarm_within(o->alarm, time - ckptd_now(o->daemon));
}

trigger_clock owner_clock(owner *o)
{
    return (trigger_clock){ckptd_now(o->daemon), ckpt__unix_time()};
}

void owner_broadcast(owner *o, const ckpt__message *message)
{
    peer *p;
    TAILQ_FOREACH(p, &o->peers, link)
        if (p->member)
            channel_send(p->channel, message);
}

void owner_emit(owner *o, const char *kind, uint64_t seq, int64_t step, const char *text)
{
    events_emit(o->events, &(event){.kind = kind, .seq = seq, .step = step, .text = text});
}

void owner_log(owner *o, ckpt_log_level level, const char *format, ...)
{
    char line[CKPT__ERROR_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    if (o->seats && o->seats[0].member)
        channel_send(o->seats[0].member->channel,
                     CKPT__MESSAGE(LOG, .result = {(int32_t)level, 0, line}));
}

void owner_fail(owner *o, int rc)
{
    if (o->failure.code != CKPT_OK)
        return;
    ckpt__failure_set(&o->failure, rc, ckpt_error());
    o->ending = true;
    o->deadline = INFINITY;
    owner_broadcast(o, CKPT__MESSAGE(FAILED, .result = {rc, 0, o->failure.text}));
}

static void free_peer(peer *p)
{
    TAILQ_REMOVE(&p->owner->peers, p, link);
    channel_close(p->channel);
    ckpt__message_clear(&p->order);
    free(p);
}

void owner_drop_peer(peer *p, const char *why)
{
    if (p->member)
        members_lost(p, why);
    else if (p->founder)
        owner_fail(p->owner, ckpt__fail(CKPT_ERANK, "%s: rank 0 was lost before it had joined: %s",
                                        p->owner->name, why));
    if (p->owner->upkeep.asker == p)
        p->owner->upkeep.asker = nullptr;
    free_peer(p);
}

static void on_attach(peer *p, ckpt__message *message)
{
    owner *o = p->owner;
    if (strcmp(message->attach.job, o->name) != 0 || (!o->seats && !message->attach.take))
        channel_reply(p->channel, ckpt__fail(CKPT_ENOENT, "%s is not running", message->attach.job),
                      0);
    else
        p->attach_owed = o->attachments_owed = true;
}

static void answer_attachments(owner *o)
{
    if (!o->attachments_owed || o->tenure.state == CLAIMING || o->tenure.state == RELEASING)
        return;
    o->attachments_owed = false;
    peer *p;
    TAILQ_FOREACH(p, &o->peers, link) {
        if (p->attach_owed && o->tenure.state == OWNING)
            channel_reply(p->channel, CKPT_OK, 0);
        else if (p->attach_owed && o->failure.code != CKPT_OK)
            channel_reply(p->channel, ckpt__fail(o->failure.code, "%s", o->failure.text), 0);
        p->attach_owed = false;
    }
}

static void on_vote(peer *p, ckpt__message *message)
{
    (message->vote.stage == CKPT__STAGE_SAVE ? saves_on_vote : resume_on_vote)(p, message);
}

static const struct {
    void (*handle)(peer *, ckpt__message *);
    bool members_only;
} handlers[CKPT__COMMAND_COUNT] = {
    [CKPT_CMD_ATTACH] = {on_attach},
    [CKPT_CMD_REQUEST] = {requests_on_request},
    [CKPT_CMD_MANAGE] = {upkeep_on_manage},
    [CKPT_CMD_JOIN] = {members_on_join},
    [CKPT_CMD_LEAVE] = {members_on_leave, true},
    [CKPT_CMD_VOTE] = {on_vote, true},
    [CKPT_CMD_PULSE] = {requests_on_pulse, true},
    [CKPT_CMD_COUNT] = {requests_on_count, true},
    [CKPT_CMD_CAPTURE] = {saves_on_capture, true},
    [CKPT_CMD_WRITTEN] = {saves_on_written, true},
    [CKPT_CMD_USAGE] = {status_on_usage, true},
    [CKPT_CMD_STATUS] = {status_on_question},
    [CKPT_CMD_ADD_TRIGGER] = {view_on_trigger_change},
    [CKPT_CMD_REMOVE_TRIGGER] = {view_on_trigger_change},
    ON_EACH_DUMP({view_on_dump}),
};

static void on_message(void *context, ckpt__message *message)
{
    peer *p = context;
    owner *o = p->owner;
    if (handlers[message->command].handle &&
        (p->member || !handlers[message->command].members_only))
        handlers[message->command].handle(p, message);
    else
        owner_drop_peer(p, "it spoke out of turn");
    owner_advance(o);
}

static void on_closed(void *context, const char *why)
{
    peer *p = context;
    owner *o = p->owner;
    owner_drop_peer(p, why);
    owner_advance(o);
}

static peer *add_peer(owner *o, channel *c)
{
    static const channel_handlers listening = {on_message, on_closed};
    peer *p = calloc(1, sizeof *p);
    if (!p) {
        channel_close(c);
        return nullptr;
    }
    p->owner = o;
    p->channel = c;
    TAILQ_INSERT_TAIL(&o->peers, p, link);
    channel_listen(c, &listening, p);
    channel_set_patience(c, ckptd_patience(o->join->timeout));
    return p;
}

void owner_add_peer(owner *o, channel *c, ckpt__message *first)
{
    peer *p = add_peer(o, c);
    if (p)
        on_message(p, first);
}

static void destroy(owner *o)
{
    for (peer *p = TAILQ_FIRST(&o->peers), *next; p; p = next) {
        next = TAILQ_NEXT(p, link);
        free_peer(p);
    }
    coverage_clear(&o->resumption.coverage);
    saves_clear(o);
    tenure_clear(o);
    events_free(o->events);
    free(o->record.snapshots);
    triggers_free(o->triggers);
    retention_free(o->retention);
    ckpt__message_clear(&o->first_join);
    alarm_free(o->alarm);
    LIST_REMOVE(o, link);
    o->daemon->jobs--;
    free(o->kept_triggers);
    free(o->seats);
    free(o->name);
    free(o);
}

static bool has_no_more_use(const owner *o)
{
    if (!o->seats)
        return TAILQ_EMPTY(&o->peers) || o->failure.code != CKPT_OK;
    return o->ending && o->seated[SEAT_PRESENT] == 0 && o->rounds.state == ROUND_IDLE;
}

void owner_advance(owner *o)
{
    answer_attachments(o);
    status_advance(o);
    if (o->tenure.state == OWNING) {
        resume_advance(o);
        upkeep_advance(o);
        saves_advance(o);
        requests_advance(o);
        upkeep_advance(o);
        members_advance(o);
    }
    if (has_no_more_use(o) && saves_at_rest(o) && upkeep_at_rest(o) && !tenure_busy(o))
        tenure_release(o);
    tenure_advance(o);
    if (o->tenure.state != RELEASED)
        return;
    answer_attachments(o);
    members_say_farewell(o);
    destroy(o);
}

static void on_alarm(void *context)
{
    owner_advance(context);
}

static owner *create(ckptd *daemon, const char *name)
{
    owner *o = calloc(1, sizeof *o);
    if (!o)
        return nullptr;
    o->daemon = daemon;
    o->join = &o->first_join.join;
    o->deadline = INFINITY;
    o->tenure.started = ckptd_now(daemon);
    TAILQ_INIT(&o->peers);
    TAILQ_INIT(&o->saving.queue);
    LIST_INSERT_HEAD(&daemon->owners, o, link);
    daemon->jobs++;
    if (!(o->name = strdup(name)) || !(o->alarm = alarm_new(daemon, on_alarm, o)) ||
        !(o->events = events_new(daemon, name, on_alarm, o))) {
        destroy(o);
        return nullptr;
    }
    alarm_within(o->alarm, 0);
    return o;
}

int owner_start_idle(ckptd *daemon, const char *job, owner **started)
{
    if (!(*started = create(daemon, job)))
        return ckpt__no_memory();
    (*started)->first_join = (ckpt__message){CKPT_CMD_JOIN, .join = {.timeout = 60}};
    return CKPT_OK;
}

static int set_up_launch(owner *o, const ckpt__join *join)
{
    int rc = ckpt__message_copy(CKPT__MESSAGE(JOIN, .join = *join), &o->first_join);
    if (rc == CKPT_OK)
        rc = triggers_new(join->every, join->triggers, &o->triggers);
    if (rc == CKPT_OK)
        rc = retention_new(join->keep, &o->retention);
    if (rc == CKPT_OK && !(o->seats = calloc(join->size, sizeof *o->seats)))
        rc = ckpt__no_memory();
    o->seated[SEAT_ABSENT] = join->size;
    o->session = join->session;
    o->loaded = join->session != 0;
    o->kept_wishes = (uint32_t)join->wishes;
    if (join->wishes & CKPT__WANT_SAVE)
        round_wish(&o->rounds,
                   &(ckpt__request){.stop = join->wishes & CKPT__WANT_STOP, .reason = "retry"});
    while (rc == CKPT_OK && o->session == 0)
        if (uv_random(nullptr, nullptr, &o->session, sizeof o->session, 0, nullptr) != 0)
            rc = ckpt__fail(CKPT_EIO, "ckptd cannot get a random number");
    return rc;
}

int owner_start(ckptd *daemon, const ckpt__join *join, channel **to_owner)
{
    owner *o = create(daemon, join->job);
    if (!o)
        return ckpt__no_memory();
    channel *ends[2];
    int rc = set_up_launch(o, join);
    if (rc == CKPT_OK && (rc = channel_pair(daemon, ends)) == CKPT_OK && !add_peer(o, ends[0])) {
        channel_close(ends[1]);
        rc = ckpt__no_memory();
    }
    if (rc != CKPT_OK) {
        destroy(o);
        return rc;
    }
    TAILQ_FIRST(&o->peers)->founder = true;
    *to_owner = ends[1];
    return CKPT_OK;
}
