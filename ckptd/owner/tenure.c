/* Takes a job from whoever held it, keeps a heartbeat and a port, and gives the job up.
 *
 * A holder whose process is provably gone is replaced at once. Any other is watched: if its
 * heartbeat moves while it says that a run is live, the new run is refused; if it stalls for the
 * patience, by our own clock, the job is taken. The store fences the old owner out. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "ckptd/owner/internal.h"
#include "libckpt/wire/launcher.h"

static constexpr double BEAT_SECONDS = 1.0;
static constexpr double LOOK_SECONDS = 0.05;
static constexpr double GRACE_SECONDS =
    1.0; /* a run that was killed just now may not yet have been missed */

/* How long ranks may be absent before they are thought to be on other hosts. */
static constexpr double PORT_DELAY = 0.25;
static constexpr double PORT_DELAY_ON_ONE_HOST = 20.0;

bool owner_is_live(const owner *o)
{
    return o->seats && !o->ending;
}

static const char *describe(const owner *o, char *text, size_t size)
{
    *text = '\0';
    if (owner_is_live(o))
        snprintf(text, size, "process %" PRId64 " on host %s", o->join->pid, o->daemon->host);
    return text;
}

static int refuse_second_run(const owner *o, const char *description)
{
    if (!*description)
        return ckpt__fail(CKPT_EBUSY, "%s is still held by a run that is ending, or by a command",
                          o->name);
    return ckpt__fail(
        CKPT_EBUSY,
        "%s is already running, as %s. Wait for it, stop it with ckpt-request --term, "
        "or give this run another name with CKPT_JOB",
        o->name, description);
}

int owner_worth_waiting_for(const owner *o, double waited, double timeout)
{
    char text[sizeof o->tenure.description];
    bool only_saving = o->seats && o->seated[SEAT_PRESENT] == 0;
    if (only_saving || waited < (owner_is_live(o) ? GRACE_SECONDS : timeout))
        return CKPT_OK;
    return refuse_second_run(o, describe(o, text, sizeof text));
}

/* The session shows once the launch has loaded its state, which tells ckpt-restart a crash from a
 * refusal. An idle owner keeps it, so that a launch that has only lost its ckptd can return. */
static void choose_words(owner *o)
{
    tenure *t = &o->tenure;
    describe(o, t->description, sizeof t->description);
    snprintf(t->addresses, sizeof t->addresses, "%s", t->port ? port_addresses(t->port) : "");
    t->words = (store_holder){.session = !o->seats   ? t->holder.session
                                         : o->loaded ? o->session
                                                     : 0,
                              .broken = o->failure.code != CKPT_OK && o->join->size > 1,
                              .launch = o->seats ? (char *)o->join->launch : "",
                              .description = t->description,
                              .socket = (char *)o->daemon->socket,
                              .addresses = t->addresses};
}

static int take(owner *o)
{
    tenure *t = &o->tenure;
    if (!o->seats)
        t->words.session = t->holder.session;
    int rc = store_owner_take(t->job, t->holder.epoch, &t->words, &t->store);
    return rc == CKPT_EBUSY ? CKPT_OK : rc; /* another was quicker: look again */
}

/* Leaves `store` nullptr if the holder has to be watched. */
static int look_and_take(void *context)
{
    owner *o = context;
    tenure *t = &o->tenure;
    uint64_t epoch = t->holder.epoch, beat = t->holder.beat;
    store_holder_clear(&t->holder);
    int rc = t->job ? CKPT_OK : store_job_open(o->daemon->store, o->name, false, &t->job);
    if (rc != CKPT_OK || (rc = store_holder_read(t->job, &t->holder)) != CKPT_OK)
        return rc;
    if (o->join->session != 0 && t->holder.session != o->session)
        return ckpt__fail(CKPT_EBUSY,
                          "%s was removed, or taken over by another run, while its "
                          "ckptd was away",
                          o->name);
    t->moved = t->holder.epoch != epoch || t->holder.beat != beat;
    return !t->holder.held || (t->may_take && !t->moved) ? take(o) : CKPT_OK;
}

static int judge_holder(owner *o, double now)
{
    tenure *t = &o->tenure;
    double waited = now - t->started;
    bool alive = t->watching && t->moved;
    if (t->moved || !t->watching)
        t->moved_at = now;
    t->watching = true;
    t->may_take = now - t->moved_at > ckptd_patience(o->join->timeout);
    t->due = now + LOOK_SECONDS;
    if (alive && waited > (*t->holder.description ? GRACE_SECONDS : o->join->timeout))
        return refuse_second_run(o, t->holder.description);
    return CKPT_OK;
}

static void on_looked(void *context, int rc)
{
    owner *o = context;
    tenure *t = &o->tenure;
    double now = ckptd_now(o->daemon);
    if (t->store) {
        t->state = OWNING;
        t->due = now + BEAT_SECONDS;
        if (o->join->session != 0)
            resume_after_takeover(o);
    } else if (rc != CKPT_OK || (rc = judge_holder(o, now)) != CKPT_OK) {
        owner_fail(o, rc);
    }
    owner_advance(o);
}

static int beat(void *context)
{
    tenure *t = &((owner *)context)->tenure;
    return store_owner_beat(t->store, &t->words);
}

/* A heartbeat that a full disk refuses harms nobody: whoever takes over fences us out. */
static void on_beaten(void *context, int rc)
{
    owner *o = context;
    if (rc == CKPT_EBUSY)
        owner_fail(o, rc);
    o->tenure.said_session = o->tenure.words.session;
    owner_advance(o);
}

static void on_caller(void *context, channel *caller, ckpt__message *message)
{
    owner_add_peer(context, caller, message);
}

static int read_key(void *context)
{
    tenure *t = &((owner *)context)->tenure;
    return store_job_key(t->job, t->key);
}

static void open_port(void *context, int rc)
{
    owner *o = context;
    tenure *t = &o->tenure;
    if (rc == CKPT_OK)
        rc = port_open(o->daemon, o->join->listen, t->key, on_caller, o, &t->port);
    if (rc != CKPT_OK)
        owner_fail(o, rc);
    t->due = 0;
    owner_advance(o);
}

static bool spans_hosts(const owner *o)
{
    const peer *p;
    TAILQ_FOREACH(p, &o->peers, link)
        if (p->member && channel_is_tcp(p->channel))
            return true;
    return false;
}

/* Under a scheduler the port also serves tools on a login node. */
static void tend_port(owner *o, double now)
{
    tenure *t = &o->tenure;
    bool scheduled = *ckpt__allocation() != '\0', absent = o->seated[SEAT_ABSENT] > 0;
    double from = t->started + (o->join->one_host ? PORT_DELAY_ON_ONE_HOST : PORT_DELAY);
    if (!t->port && (scheduled || (absent && now >= from))) {
        task_start(o->daemon, &t->beating, read_key, open_port, o);
    } else if (!t->port && absent) {
        owner_wake_at(o, from);
    } else if (t->port && !scheduled && !absent && !spans_hosts(o)) {
        port_close(t->port);
        t->port = nullptr;
        t->due = 0;
    }
}

void tenure_advance(owner *o)
{
    tenure *t = &o->tenure;
    double now = ckptd_now(o->daemon);
    bool claiming = t->state == CLAIMING && !o->ending;
    if (t->state == OWNING && o->seats && o->failure.code == CKPT_OK && !t->beating.running)
        tend_port(o, now);
    if ((!claiming && t->state != OWNING) || t->beating.running)
        return;
    if (now < t->due && (claiming || !o->loaded || t->said_session != 0)) {
        owner_wake_at(o, t->due);
        return;
    }
    choose_words(o);
    t->due = now + BEAT_SECONDS;
    task_start(o->daemon, &t->beating, claiming ? look_and_take : beat,
               claiming ? on_looked : on_beaten, o);
}

bool tenure_busy(const owner *o)
{
    return o->tenure.beating.running || o->disk.running;
}

static int release(void *context)
{
    tenure *t = &((owner *)context)->tenure;
    if (t->words.broken)
        store_owner_beat(t->store, &t->words);
    store_owner_release(t->store);
    t->store = nullptr;
    return CKPT_OK;
}

static void on_released(void *context, int)
{
    owner *o = context;
    o->tenure.state = RELEASED;
    owner_advance(o);
}

void tenure_release(owner *o)
{
    tenure *t = &o->tenure;
    port_close(t->port);
    t->port = nullptr;
    choose_words(o);
    t->state = t->store ? RELEASING : RELEASED;
    if (t->store)
        task_start(o->daemon, &o->disk, release, on_released, o);
}

void tenure_clear(owner *o)
{
    store_holder_clear(&o->tenure.holder);
    store_job_close(o->tenure.job);
}
