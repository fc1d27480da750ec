#include "ckptd/registry/subscriptions.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "libckpt/data/job_name.h"

enum {
    QUEUE_MAX = 256, /* about sixty saves; past it the oldest go, which the job's log still has */
    NAME_MAX_BYTES = 63, /* it fits a column of a table */
};

typedef struct subscription {
    SLIST_ENTRY(subscription) link;
    ckptd *daemon;
    channel *channel;
    ckpt__message wish;
    uint64_t id, delivered, dropped;
    json_t *queue;
    bool awaited; /* the first in the queue has been sent */
} subscription;

static void end(subscription *s)
{
    SLIST_REMOVE(&s->daemon->subscriptions, s, subscription, link);
    channel_close(s->channel);
    ckpt__message_clear(&s->wish);
    json_decref(s->queue);
    free(s);
}

static void send_next(subscription *s)
{
    if (s->awaited || json_array_size(s->queue) == 0)
        return;
    char *line = describe_line(json_array_get(s->queue, 0));
    if (line)
        channel_send(s->channel, CKPT__MESSAGE(EVENT, .text = line));
    s->awaited = line;
    free(line);
}

static void on_message(void *context, ckpt__message *message)
{
    subscription *s = context;
    if (message->command != CKPT_CMD_EVENT_DONE || !s->awaited) {
        end(s);
        return;
    }
    json_array_remove(s->queue, 0);
    s->awaited = false;
    s->delivered++;
    send_next(s);
}

static void on_closed(void *context, const char *)
{
    end(context);
}

static int check_wish(const ckpt__subscribe *wish)
{
    if (*wish->name &&
        (!isalpha((unsigned char)*wish->name) || strlen(wish->name) > NAME_MAX_BYTES))
        return ckpt__fail(CKPT_EINVAL,
                          "a subscription's name starts with a letter and has at most %d bytes",
                          NAME_MAX_BYTES);
    return *wish->job ? ckpt__check_job_name(wish->job) : CKPT_OK;
}

void subscriptions_add(ckptd *daemon, channel *c, ckpt__message *subscribe)
{
    static const channel_handlers listening = {on_message, on_closed};
    int rc = check_wish(&subscribe->subscribe);
    subscription *s = calloc(1, sizeof *s);
    if (rc == CKPT_OK && (!s || !(s->queue = json_array())))
        rc = ckpt__no_memory();
    channel_reply(c, rc, 0);
    if (rc != CKPT_OK) {
        free(s);
        channel_close(c);
        return;
    }
    s->daemon = daemon;
    s->channel = c;
    s->id = ++daemon->last_subscription;
    s->wish = *subscribe;
    memset(subscribe, 0, sizeof *subscribe);
    subscription **last = &SLIST_FIRST(&daemon->subscriptions);
    while (*last)
        last = &SLIST_NEXT(*last, link);
    *last = s;
    channel_listen(c, &listening, s);
}

static bool concerns(const subscription *s, const char *job)
{
    return !job || !*s->wish.subscribe.job || strcmp(s->wish.subscribe.job, job) == 0;
}

void subscriptions_notify(ckptd *daemon, const char *job, json_t *event)
{
    subscription *s;
    SLIST_FOREACH(s, &daemon->subscriptions, link) {
        if (!concerns(s, job))
            continue;
        if (json_array_size(s->queue) == QUEUE_MAX) {
            json_array_remove(s->queue, s->awaited);
            s->dropped++;
        }
        s->dropped += json_array_append(s->queue, event) != 0;
        send_next(s);
    }
}

static json_t *describe_given(const char *text)
{
    return *text ? describe_text(text) : json_null();
}

json_t *subscriptions_describe(const ckptd *daemon, const char *job)
{
    json_t *all = json_array();
    const subscription *s;
    SLIST_FOREACH(s, &daemon->subscriptions, link)
        if (concerns(s, job))
            describe_append(&all, DESCRIBE({"id", describe_count(s->id)},
                                           {"name", describe_given(s->wish.subscribe.name)},
                                           {"job", describe_given(s->wish.subscribe.job)},
                                           {"pid", json_integer(channel_peer_pid(s->channel))},
                                           {"delivered", describe_count(s->delivered)},
                                           {"queued", describe_count(json_array_size(s->queue))},
                                           {"dropped", describe_count(s->dropped)}));
    return all;
}

json_t *subscriptions_describe_queued(const ckptd *daemon, const char *job)
{
    json_t *all = json_array(), *name = job ? describe_text(job) : nullptr;
    const subscription *s;
    SLIST_FOREACH(s, &daemon->subscriptions, link)
        for (size_t i = 0; i < json_array_size(s->queue); i++) {
            json_t *event = json_array_get(s->queue, i);
            if (!job || json_equal(name, json_object_get(event, "job")))
                describe_append(
                    &all, json_pack("{sI sO}", "subscription", (json_int_t)s->id, "event", event));
        }
    json_decref(name);
    return all;
}
