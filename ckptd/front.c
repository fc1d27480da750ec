#include "ckptd/front.h"

#include <stdlib.h>
#include <string.h>

#include "ckptd/host/host.h"
#include "ckptd/net/dial.h"
#include "ckptd/owner/owner.h"
#include "ckptd/registry/dump.h"
#include "ckptd/registry/subscriptions.h"
#include "libckpt/data/job_name.h"

enum {
    CHANNELS_MAX = 65536,     /* far more ranks than a host can run */
    DESCRIPTORS_TO_JOIN = 16, /* so that the ranks that are here can still save */
};

typedef struct {
    ckptd *daemon;
    channel *channel;
    bool greeted;
    ckpt__message attach; /* while the owner is sought */
    dial *dial;
    alarm_clock *retry;
    channel *owner; /* in another daemon: messages are passed on both ways */
} visitor;

/* With `channel` nullptr, someone else has taken it. */
static void dismiss(visitor *v)
{
    dial_cancel(v->dial);
    alarm_free(v->retry);
    channel_close(v->channel);
    channel_close(v->owner);
    ckpt__message_clear(&v->attach);
    free(v);
}

static void on_closed(void *context, const char *)
{
    dismiss(context);
}

static void refuse(visitor *v, int rc)
{
    channel_reply(v->channel, rc, 0);
    ckpt__message_clear(&v->attach);
}

static void hand_to_owner(visitor *v, owner *o)
{
    owner_add_peer(o, v->channel, &v->attach);
    v->channel = nullptr;
    dismiss(v);
}

static void on_owner_message(void *context, ckpt__message *message)
{
    channel_send(((visitor *)context)->channel, message);
}

static void take_job(visitor *v)
{
    owner *o = nullptr;
    if (owner_find(v->daemon, v->attach.attach.job)) {
        alarm_within(v->retry, 0.02); /* it is still taking the job, or giving it up */
        return;
    }
    int rc = owner_start_idle(v->daemon, v->attach.attach.job, &o);
    if (rc == CKPT_OK)
        hand_to_owner(v, o);
    else
        refuse(v, rc);
}

static void on_dialled(void *context, channel *to_owner, int rc)
{
    static const channel_handlers handlers = {on_owner_message, on_closed};
    visitor *v = context;
    v->dial = nullptr;
    if (to_owner) {
        v->owner = to_owner;
        channel_listen(to_owner, &handlers, v);
        channel_reply(v->channel, CKPT_OK, 0);
    } else if (v->attach.attach.take) {
        take_job(v);
    } else {
        refuse(v, rc);
    }
}

static void seek_owner(void *context)
{
    visitor *v = context;
    const ckpt__attach *attach = &v->attach.attach;
    owner *o = owner_find(v->daemon, attach->job);
    if (o && owner_takes_calls(o, attach->relayed))
        hand_to_owner(v, o);
    else if (attach->relayed)
        refuse(v, ckpt__fail(CKPT_ENOENT, "%s is not running", attach->job));
    else if (!(v->dial = dial_start(v->daemon, attach, nullptr, on_dialled, v)))
        refuse(v, ckpt__no_memory());
}

static void on_attach(visitor *v, ckpt__message *message)
{
    v->attach = *message;
    memset(message, 0, sizeof *message);
    int rc = ckpt__check_job_name(v->attach.attach.job);
    if (rc == CKPT_OK)
        seek_owner(v);
    else
        refuse(v, rc);
}

static void on_join(visitor *v, ckpt__message *message)
{
    int rc = ckptd_check_descriptors(DESCRIPTORS_TO_JOIN);
    if (rc == CKPT_OK) {
        host_add_rank(v->daemon->ranks, v->channel, message);
        v->channel = nullptr;
    } else {
        channel_send(v->channel, CKPT__MESSAGE(FAILED, .result = {rc, 0, ckpt_error()}));
    }
    dismiss(v);
}

static void on_subscribe(visitor *v, ckpt__message *message)
{
    subscriptions_add(v->daemon, v->channel, message);
    v->channel = nullptr;
    dismiss(v);
}

static void on_dump(visitor *v, ckpt__message *message)
{
    dump_answer(v->daemon, nullptr, message, v->channel);
}

static void greet(visitor *v, const ckpt__hello *hello)
{
    int rc = CKPT_OK;
    if (hello->protocol != CKPT__PROTOCOL)
        rc = ckpt__fail(CKPT_EVERSION,
                        "ckptd " CKPT_VERSION " speaks protocol %d, not %u; use the "
                        "ckptd that came with the program's libckpt",
                        CKPT__PROTOCOL, hello->protocol);
    else if (strcmp(hello->store, v->daemon->store) != 0)
        rc = ckpt__fail(CKPT_EINVAL,
                        "this ckptd serves %s, not %s; if the store was moved under a running job, "
                        "move it back until the job has stopped",
                        v->daemon->store, hello->store);
    else if (v->daemon->channels > CHANNELS_MAX)
        rc = ckpt__fail(CKPT_ELIMIT, "ckptd takes %d connections at most", CHANNELS_MAX);
    v->greeted = rc == CKPT_OK;
    channel_reply(v->channel, rc, 0);
}

static void (*const handlers[CKPT__COMMAND_COUNT])(visitor *, ckpt__message *) = {
    [CKPT_CMD_JOIN] = on_join,
    [CKPT_CMD_ATTACH] = on_attach,
    [CKPT_CMD_SUBSCRIBE] = on_subscribe,
    ON_EACH_DUMP(on_dump),
};

static void on_message(void *context, ckpt__message *message)
{
    visitor *v = context;
    bool seeking = v->attach.command == CKPT_CMD_ATTACH;
    if (v->owner)
        channel_send(v->owner, message);
    else if (!v->greeted && message->command == CKPT_CMD_HELLO)
        greet(v, &message->hello);
    else if (v->greeted && !seeking && handlers[message->command])
        handlers[message->command](v, message);
    else
        dismiss(v);
}

void front_accept(ckptd *daemon, uv_stream_t *server)
{
    static const channel_handlers visiting = {on_message, on_closed};
    channel *c = channel_accept_unix(daemon, server);
    visitor *v = c ? calloc(1, sizeof *v) : nullptr;
    if (!v || !(v->retry = alarm_new(daemon, seek_owner, v))) {
        channel_close(c);
        free(v);
        return;
    }
    v->daemon = daemon;
    v->channel = c;
    channel_listen(c, &visiting, v);
}
