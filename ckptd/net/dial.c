#include "ckptd/net/dial.h"

#include <stdlib.h>
#include <string.h>

#include "ckptd/net/port.h"
#include "store/owner.h"

enum { LINES_MAX = 16, ANSWER_SECONDS = 3 };

typedef struct {
    dial *dial;
    channel *channel;
    int results_due;
} line;

struct dial {
    ckptd *daemon;
    char *job, *launch;
    bool take;
    dial_fn *done; /* nullptr once cancelled */
    void *context;
    task lookup;
    store_holder holder;
    uint8_t key[STORE_KEY_BYTES];
    line lines[LINES_MAX];
    size_t ringing;
    alarm_clock *alarm;
};

static void finish(dial *d, channel *owner, int rc)
{
    dial_fn *done = d->done;
    void *context = d->context;
    for (size_t i = 0; i < LINES_MAX; i++)
        if (d->lines[i].channel != owner)
            channel_close(d->lines[i].channel);
    alarm_free(d->alarm);
    store_holder_clear(&d->holder);
    free(d->job);
    free(d->launch);
    free(d);
    if (done)
        done(context, owner, rc);
}

static void give_up(dial *d, const char *why)
{
    finish(d, nullptr,
           ckpt__fail(CKPT_EDAEMON, "the owner of %s, on host %s, cannot be reached: %s", d->job,
                      d->holder.host, why));
}

static void on_alarm(void *context)
{
    give_up(context, "it does not answer");
}

static void on_line_closed(void *context, const char *why)
{
    line *l = context;
    channel_close(l->channel);
    l->channel = nullptr;
    if (--l->dial->ringing == 0)
        give_up(l->dial, why);
}

static void on_line_message(void *context, ckpt__message *message)
{
    line *l = context;
    if (message->command != CKPT_CMD_RESULT)
        on_line_closed(l, "it speaks out of turn");
    else if (message->result.code < 0)
        finish(l->dial, nullptr, ckpt__fail(message->result.code, "%s", message->result.text));
    else if (--l->results_due == 0)
        finish(l->dial, l->channel, CKPT_OK);
}

static void ring(dial *d, channel *c)
{
    static const channel_handlers handlers = {on_line_message, on_line_closed};
    if (!c)
        return;
    line *l = &d->lines[d->ringing++];
    *l = (line){d, c, channel_is_tcp(c) ? 1 : 2};
    channel_listen(c, &handlers, l);
    if (!channel_is_tcp(c))
        channel_send(c, CKPT__MESSAGE(HELLO, .hello = {CKPT__PROTOCOL, d->daemon->store}));
    channel_send(c, CKPT__MESSAGE(ATTACH, .attach = {d->job, d->take, true}));
}

static int look_up(void *context)
{
    dial *d = context;
    store_job *job = nullptr;
    int rc = store_job_open(d->daemon->store, d->job, false, &job);
    if (rc == CKPT_OK)
        rc = store_holder_read(job, &d->holder);
    if (rc == CKPT_OK && !d->holder.held)
        rc = ckpt__fail(CKPT_ENOENT, "%s is not running%s%s", d->job,
                        *d->holder.host ? "; it last ran on host " : "", d->holder.host);
    if (rc == CKPT_OK && d->launch && strcmp(d->launch, d->holder.launch) != 0)
        rc = ckpt__fail(CKPT_ENOENT, "%s is held by another launch: %s", d->job,
                        d->holder.description);
    if (rc == CKPT_OK && *d->holder.addresses)
        rc = store_job_key(job, d->key);
    store_job_close(job);
    return rc;
}

static void on_looked_up(void *context, int rc)
{
    dial *d = context;
    if (rc != CKPT_OK || !d->done) {
        finish(d, nullptr, rc);
        return;
    }
    bool near = d->holder.local && strcmp(d->holder.host, d->daemon->host) == 0;
    if (near)
        ring(d, channel_connect_unix(d->daemon, d->holder.socket));
    /* Near too: a scheduler may give each allocation a /tmp of its own. */
    struct sockaddr_storage address;
    const char *list =
        near && !strcmp(d->holder.socket, d->daemon->socket) ? "" : d->holder.addresses;
    while (d->ringing < LINES_MAX && port_next_address(&list, &address))
        ring(d, channel_connect_tcp(d->daemon, (struct sockaddr *)&address, d->key));
    if (d->ringing > 0)
        alarm_within(d->alarm, ANSWER_SECONDS);
    else if (*d->holder.addresses)
        give_up(d, "there is no route to it");
    else
        give_up(d, "a job on one host, outside a scheduler, opens no port; try on that host");
}

dial *dial_start(ckptd *daemon, const ckpt__attach *attach, const char *launch, dial_fn *done,
                 void *context)
{
    dial *d = calloc(1, sizeof *d);
    if (!d)
        return nullptr;
    d->daemon = daemon;
    d->job = strdup(attach->job);
    d->take = attach->take;
    d->launch = launch ? strdup(launch) : nullptr;
    d->alarm = alarm_new(daemon, on_alarm, d);
    if (!d->job || (launch && !d->launch) || !d->alarm) {
        finish(d, nullptr, CKPT_ENOMEM);
        return nullptr;
    }
    d->done = done;
    d->context = context;
    task_start(daemon, &d->lookup, look_up, on_looked_up, d);
    return d;
}

void dial_cancel(dial *d)
{
    if (!d)
        return;
    d->done = nullptr;
    if (!d->lookup.running)
        finish(d, nullptr, CKPT_OK);
}
