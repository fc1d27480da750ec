#include "ckptd/host/group.h"

#include <stdlib.h>
#include <string.h>

#define TICK_SECONDS 0.2

static void tell_ranks(group *g, ckpt__message *message)
{
    rank *r;
    TAILQ_FOREACH(r, &g->ranks, link)
        channel_send(r->channel, message);
}

static void tell_rank(group *g, uint32_t number, const ckpt__message *message)
{
    rank *r;
    TAILQ_FOREACH(r, &g->ranks, link)
        if (r->number == number)
            channel_send(r->channel, message);
}

static void drop_ranks(group *g)
{
    rank *r;
    TAILQ_FOREACH(r, &g->ranks, link)
        rank_drop(r);
}

static void end(group *g)
{
    dial_cancel(g->dial);
    channel_close(g->owner);
    g->dial = nullptr;
    g->owner = nullptr;
    g->over = g->closed = true;
    parts_abandon(g);
    drop_ranks(g);
}

void group_fail(group *g, int code, const char *text)
{
    tell_ranks(g, CKPT__MESSAGE(FAILED, .result = {code, 0, text}));
    end(g);
}

static void on_joined(group *g, ckpt__message *message)
{
    g->joined = true;
    tell_rank(g, message->joined.rank, message);
}

static void on_left(group *g, ckpt__message *message)
{
    tell_rank(g, message->leave.rank, message);
}

/* Saves that the ranks have handed over whole may still commit. */
static void on_failed(group *g, ckpt__message *message)
{
    tell_ranks(g, message);
    g->joined = true;
    drop_ranks(g);
}

static void tell_rank_0(group *g, ckpt__message *message)
{
    tell_rank(g, 0, message);
}

static void on_close_gate(group *g, ckpt__message *)
{
    uint64_t highest = 0;
    rank *r;
    TAILQ_FOREACH(r, &g->ranks, link) {
        if (r->gone)
            continue;
        atomic_store(&r->staging.page->gate, CKPT__GATE_CLOSED);
        uint64_t steps = atomic_load(&r->staging.page->steps);
        highest = steps > highest ? steps : highest;
    }
    channel_send(g->owner, CKPT__MESSAGE(COUNT, .number = highest));
}

static void on_publish(group *g, ckpt__message *message)
{
    const ckpt__publish *publish = &message->publish;
    ckpt__rules rules;
    bool has_rules = ckpt__rules_unpack(publish->rules, &rules) == CKPT_OK;
    rank *r;
    TAILQ_FOREACH(r, &g->ranks, link) {
        if (r->gone)
            continue;
        if (has_rules)
            r->staging.page->rules = rules;
        atomic_store(&r->staging.page->gate, ckpt__gate(publish->target, publish->hold));
    }
    tell_ranks(g, CKPT__MESSAGE(PUBLISH));
}

static void (*const handlers[CKPT__COMMAND_COUNT])(group *, ckpt__message *) = {
    [CKPT_CMD_JOINED] = on_joined,          [CKPT_CMD_LEFT] = on_left,
    [CKPT_CMD_FAILED] = on_failed,          [CKPT_CMD_LOG] = tell_rank_0,
    [CKPT_CMD_KEEP_TRIGGERS] = tell_rank_0, [CKPT_CMD_KEEP_WISHES] = tell_rank_0,
    [CKPT_CMD_VERDICT] = tell_ranks,        [CKPT_CMD_CLOSE_GATE] = on_close_gate,
    [CKPT_CMD_PUBLISH] = on_publish,        [CKPT_CMD_WRITE] = parts_on_write,
    [CKPT_CMD_SAVED] = parts_on_saved,      [CKPT_CMD_ASK_USAGE] = usage_on_question,
};

static void on_owner_message(void *context, ckpt__message *message)
{
    group *g = context;
    if (handlers[message->command])
        handlers[message->command](g, message);
    group_advance(g);
}

/* An owner that closes without a word was another launch's, or not ready: the search goes on. */
static void on_owner_closed(void *context, const char *)
{
    group *g = context;
    channel_close(g->owner);
    g->owner = nullptr;
    if (g->joined)
        end(g);
    group_advance(g);
}

static void pass_on_join(const group *g, const rank *r)
{
    ckpt__message message = r->join;
    message.join.command = message.join.launcher = message.join.variables = nullptr;
    channel_send(g->owner, &message);
}

void group_link(group *g, channel *owner)
{
    static const channel_handlers listening = {on_owner_message, on_owner_closed};
    g->owner = owner;
    channel_listen(owner, &listening, g);
    channel_set_patience(owner, ckptd_patience(g->join->timeout));
    const rank *r;
    TAILQ_FOREACH(r, &g->ranks, link) {
        pass_on_join(g, r);
        if (r->gone)
            channel_send(owner, CKPT__MESSAGE(LEAVE, .leave = {r->number, true}));
    }
}

static void destroy(group *g)
{
    for (rank *r = TAILQ_FIRST(&g->ranks), *next; r; r = next) {
        next = TAILQ_NEXT(r, link);
        rank_free(r);
    }
    reading_rest(g);
    store_job_close(g->job);
    alarm_free(g->alarm);
    TAILQ_REMOVE(&g->host->groups, g, link);
    g->daemon->jobs--;
    free(g);
}

void group_advance(group *g)
{
    parts_advance(g);
    if (!g->over && g->ranks_gone == g->rank_count && g->part_count == 0)
        end(g);
    if (!g->over && !g->concluded && !g->opening.running && !g->owner && !g->dial &&
        ckptd_now(g->daemon) >= g->seek_at)
        group_seek(g);
    if (g->ranks_gone == 0)
        return;
    bool done = g->over && g->part_count == 0 && g->chores_out == 0 && !g->opening.running;
    rank *r;
    TAILQ_FOREACH(r, &g->ranks, link)
        done &= rank_wind_down(r);
    if (done)
        destroy(g);
}

static void on_tick(void *context)
{
    group *g = context;
    ckpt__pulse pulse = {.steps = UINT64_MAX, .written = parts_written(g)};
    rank *r;
    TAILQ_FOREACH(r, &g->ranks, link) {
        if (r->gone)
            continue;
        if (ckpt__staging_orphaned(&r->staging))
            channel_drain(r->channel);
        pulse.bytes += r->need;
        uint64_t steps = atomic_load(&r->staging.page->steps);
        if (steps < pulse.steps) {
            pulse.steps = steps;
            pulse.step = atomic_load(&r->staging.page->step);
        }
    }
    if (g->joined && pulse.steps != UINT64_MAX)
        channel_send(g->owner, CKPT__MESSAGE(PULSE, .pulse = pulse));
    reading_rest(g);
    double until_seek = g->seek_at - ckptd_now(g->daemon);
    alarm_within(g->alarm, until_seek > 0 && until_seek < TICK_SECONDS ? until_seek : TICK_SECONDS);
    group_advance(g);
}

static int open_folder(void *context)
{
    group *g = context;
    return store_job_open(g->daemon->store, g->name, true, &g->job);
}

static void on_folder_opened(void *context, int rc)
{
    group *g = context;
    if (rc != CKPT_OK)
        group_fail(g, rc, ckpt_error());
    group_advance(g);
}

static group *create(host *h, const ckpt__join *join)
{
    group *g = calloc(1, sizeof *g);
    if (!g || !(g->alarm = alarm_new(h->daemon, on_tick, g))) {
        free(g);
        return nullptr;
    }
    g->host = h;
    g->daemon = h->daemon;
    g->join = join;
    g->name = join->job;
    g->started = ckptd_now(h->daemon);
    TAILQ_INIT(&g->ranks);
    TAILQ_INIT(&g->parts);
    STAILQ_INIT(&g->chores);
    TAILQ_INSERT_TAIL(&h->groups, g, link);
    h->daemon->jobs++;
    task_start(h->daemon, &g->opening, open_folder, on_folder_opened, g);
    alarm_within(g->alarm, TICK_SECONDS);
    return g;
}

static bool has_room_for(const group *g, const ckpt__join *join)
{
    if (g->closed || g->join->session != join->session || g->join->size != join->size ||
        strcmp(g->name, join->job) != 0 || strcmp(g->join->launch, join->launch) != 0)
        return false;
    const rank *r;
    TAILQ_FOREACH(r, &g->ranks, link)
        if (r->number == join->rank)
            return false;
    /* An owner found without rank 0 is an earlier launch's, with the same id. */
    return join->rank != 0 || !g->joined;
}

int group_admit(host *h, rank *r)
{
    group *g = TAILQ_FIRST(&h->groups);
    while (g && !has_room_for(g, &r->join.join))
        g = TAILQ_NEXT(g, link);
    if (!g && !(g = create(h, &r->join.join)))
        return ckpt__no_memory();
    r->group = g;
    TAILQ_INSERT_TAIL(&g->ranks, r, link);
    g->rank_count++;
    if (r->number == 0) {
        dial_cancel(g->dial);
        channel_close(g->owner);
        g->dial = nullptr;
        g->owner = nullptr;
        g->join = &r->join.join;
        g->started = g->seek_at = ckptd_now(g->daemon);
    }
    pass_on_join(g, r);
    group_advance(g);
    return CKPT_OK;
}
