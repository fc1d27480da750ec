/* One rank's connection. A rank that breaks the protocol is told why and dropped. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "ckptd/host/group.h"
#include "libckpt/data/job_name.h"

void rank_drop(rank *r)
{
    if (r->gone)
        return;
    group *g = r->group;
    if (!r->left)
        channel_send(g->owner, CKPT__MESSAGE(LEAVE, .leave = {r->number, true}));
    channel_mute(r->channel);
    r->gone = g->closed = true;
    g->ranks_gone++;
    parts_rank_gone(r);
}

/* Freeing gigabytes of pages takes a while. */
static int unmap(void *context)
{
    ckpt__staging_close(&((rank *)context)->staging);
    return CKPT_OK;
}

static void on_unmapped(void *context, int)
{
    group_advance(((rank *)context)->group);
}

bool rank_wind_down(rank *r)
{
    if (r->gone && r->slabs_out == 0 && r->channel) {
        channel_close(r->channel);
        r->channel = nullptr;
        task_start(r->group->daemon, &r->unmapping, unmap, on_unmapped, r);
    }
    return !r->channel && !r->unmapping.running;
}

void rank_free(rank *r)
{
    channel_close(r->channel);
    ckpt__staging_close(&r->staging);
    ckpt__layout_release(r->layout);
    ckpt__message_clear(&r->join);
    free(r);
}

int rank_lend_slab(rank *r, uint32_t index, uint8_t **slab)
{
    int rc = ckpt__staging_slab(&r->staging, index, slab);
    if (rc == CKPT_OK && r->slabs_out > r->staging.count)
        rc = ckpt__fail(CKPT_EINVAL, "it hands over more slabs than it has");
    r->slabs_out += rc == CKPT_OK;
    return rc;
}

static int on_need(rank *r, const ckpt__message *message)
{
    r->need = message->number < INT64_MAX ? message->number : INT64_MAX;
    alarm_within(r->group->host->budgeting, 0);
    return CKPT_OK;
}

static int on_layout(rank *r, const ckpt__message *message)
{
    ckpt__layout_release(r->layout);
    r->layout = nullptr;
    return ckpt__layout_unpack(message->answer.data, &r->layout);
}

static int on_vote(rank *r, const ckpt__message *message)
{
    ckpt__message vote = *message;
    vote.vote.rank = r->number;
    channel_send(r->group->owner, &vote);
    return CKPT_OK;
}

static int on_request(rank *r, const ckpt__message *message)
{
    channel_send(r->group->owner, message);
    return CKPT_OK;
}

static int on_leave(rank *r, const ckpt__message *)
{
    channel_send(r->group->owner, CKPT__MESSAGE(LEAVE, .leave = {r->number, false}));
    if (r->group->concluded)
        channel_send(r->channel, CKPT__MESSAGE(LEFT, .leave = {r->number, false}));
    r->left = r->group->closed = true;
    parts_rank_gone(r);
    return CKPT_OK;
}

static int (*const handlers[CKPT__COMMAND_COUNT])(rank *, const ckpt__message *) = {
    [CKPT_CMD_NEED] = on_need,
    [CKPT_CMD_VOTE] = on_vote,
    [CKPT_CMD_ASK_LAYOUT] = reading_on_question,
    [CKPT_CMD_ASK_HOLDERS] = reading_on_question,
    [CKPT_CMD_READ] = reading_on_question,
    [CKPT_CMD_REQUEST] = on_request,
    [CKPT_CMD_LAYOUT] = on_layout,
    [CKPT_CMD_CAPTURE] = parts_on_capture,
    [CKPT_CMD_SLAB] = parts_on_slab,
    [CKPT_CMD_CAPTURED] = parts_on_captured,
    [CKPT_CMD_LEAVE] = on_leave,
};

static void refuse(channel *c, int rc)
{
    channel_send(c, CKPT__MESSAGE(FAILED, .result = {rc, 0, ckpt_error()}));
}

static void on_message(void *context, ckpt__message *message)
{
    rank *r = context;
    uint32_t command = message->command;
    bool in_turn = handlers[command] && (r->group->joined || command == CKPT_CMD_NEED);
    int rc = in_turn ? handlers[command](r, message)
                     : ckpt__fail(CKPT_EINVAL, "command %u is out of turn", command);
    if (rc != CKPT_OK) {
        refuse(r->channel, ckpt__context(rc, "ckptd dropped rank %u", r->number));
        rank_drop(r);
    }
    group_advance(r->group);
}

static void on_closed(void *context, const char *)
{
    rank *r = context;
    rank_drop(r);
    group_advance(r->group);
}

static int check_join(const ckpt__join *join)
{
    if (join->size > CKPT__RANKS_MAX)
        return ckpt__fail(CKPT_ELIMIT, "a job has %d ranks at most", CKPT__RANKS_MAX);
    if (join->rank >= join->size)
        return ckpt__fail(CKPT_EINVAL, "there is no rank %u among %u", join->rank, join->size);
    return ckpt__check_job_name(join->job);
}

void host_add_rank(host *h, channel *c, ckpt__message *join)
{
    static const channel_handlers listening = {on_message, on_closed};
    rank *r = calloc(1, sizeof *r);
    if (!r) {
        refuse(c, ckpt__no_memory());
        channel_close(c);
        return;
    }
    r->channel = c;
    r->join = *join;
    memset(join, 0, sizeof *join);
    r->number = r->join.join.rank;
    r->last = r->join.join.captured;
    r->pid = channel_peer_pid(c);
    channel_listen(c, &listening, r);
    int rc = ckpt__staging_adopt(&r->staging, channel_take_descriptor(c));
    if (rc == CKPT_OK && (rc = check_join(&r->join.join)) == CKPT_OK)
        rc = group_admit(h, r);
    if (rc == CKPT_OK)
        return;
    refuse(c, rc);
    rank_free(r);
}

host *host_new(ckptd *daemon)
{
    host *h = calloc(1, sizeof *h);
    if (!h || !(h->budgeting = alarm_new(daemon, budget_divide, h))) {
        free(h);
        return nullptr;
    }
    h->daemon = daemon;
    TAILQ_INIT(&h->groups);
    return h;
}
