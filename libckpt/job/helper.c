/* The library's one thread. It runs with every signal blocked, and holds the job's lock except
 * while it sleeps, receives, starts ckptd or faults pages in. */
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "libckpt/job/job.h"
#include "libckpt/wire/address.h"

enum { REVIVALS_MAX = 20 }; /* in a row without joining: ckptd dies of something that stays */

/* An error shows again when the helper next receives. */
static void tell(ckpt_job *job, const ckpt__message *message)
{
    ckpt__link_send(job->link, message);
}

static int join(ckpt_job *job)
{
    const ckpt__settings *settings = &job->settings;
    char host[CKPT__HOST_MAX];
    ckpt__message message = {.command = CKPT_CMD_JOIN};
    message.join = (ckpt__join){
        .job = settings->job,
        .launch = settings->launch,
        .host = ckpt__host_name(host),
        .listen = settings->listen,
        .rank = settings->rank,
        .size = settings->size,
        .pid = getpid(),
        .timeout = settings->timeout,
        .session = job->session,
        .captured = job->captured,
        .durable = job->durable_seq,
        .every = settings->every,
        .keep = settings->keep,
        .triggers = settings->triggers,
        .from_once = settings->from_once,
        .folder = settings->folder,
        .fresh = settings->fresh,
        .one_host = ckpt__all_ranks_local(settings->size),
        .from_seq = settings->from_seq,
        .wishes = job->kept_wishes,
        .command = job->command,
        .launcher = job->launcher,
        .variables = job->variables,
    };
    job->told_need = 0;
    int rc = ckpt__link_send_with(job->link, &message, job->pool.staging.descriptor);
    return rc == CKPT_EDAEMON ? CKPT_OK : rc;
}

static void on_joined(ckpt_job *job, ckpt__message *message)
{
    job->joined = true;
    job->offered_session = message->joined.session;
    ckpt__captures_rejoined(job, &message->joined);
    if (job->stop_asked && !job->stopped)
        atomic_fetch_or(&job->requests, CKPT__WANT_STOP);
}

static void on_failed(ckpt_job *job, ckpt__message *message)
{
    int code = message->result.code;
    ckpt__failure_set(&job->fatal, code < 0 ? code : CKPT_EDAEMON, message->result.text);
}

static void on_log(ckpt_job *job, ckpt__message *message)
{
    ckpt__job_log(job, (ckpt_log_level)message->result.code, "%s", message->result.text);
}

static void on_budget(ckpt_job *job, ckpt__message *message)
{
    if (job->settings.staging == 0)
        job->pool.budget = message->number;
}

static void on_keep_triggers(ckpt_job *job, ckpt__message *message)
{
    char *every = strdup("off");
    if (!every)
        return;
    free(job->settings.every);
    free(job->settings.triggers);
    job->settings.every = every;
    job->settings.triggers = (char *)message->text;
    message->text = nullptr;
}

static void on_keep_wishes(ckpt_job *job, ckpt__message *message)
{
    job->kept_wishes = message->number;
}

static void on_reply(ckpt_job *job, ckpt__message *message)
{
    ckpt__message_clear(&job->reply);
    job->reply = *message;
    job->has_reply = true;
    memset(message, 0, sizeof *message);
}

static void on_slab_free(ckpt_job *job, ckpt__message *message)
{
    ckpt__pool_move(&job->pool, message->slab.index, CKPT__SLAB_WRITING, CKPT__SLAB_FREE);
}

static void on_read_done(ckpt_job *job, ckpt__message *message)
{
    ckpt__failure_set(&job->unread, message->slab.code, message->slab.text);
    ckpt__pool_move(&job->pool, message->slab.index, CKPT__SLAB_READING, CKPT__SLAB_HELD);
}

static void on_saved(ckpt_job *job, ckpt__message *message)
{
    ckpt__captures_saved(job, &message->saved);
}

/* PUBLISH needs none: the gate is in the page, and every message wakes the program's thread. */
static void (*const handlers[CKPT__COMMAND_COUNT])(ckpt_job *, ckpt__message *) = {
    [CKPT_CMD_JOINED] = on_joined,
    [CKPT_CMD_FAILED] = on_failed,
    [CKPT_CMD_LOG] = on_log,
    [CKPT_CMD_BUDGET] = on_budget,
    [CKPT_CMD_KEEP_TRIGGERS] = on_keep_triggers,
    [CKPT_CMD_KEEP_WISHES] = on_keep_wishes,
    [CKPT_CMD_VERDICT] = on_reply,
    [CKPT_CMD_ANSWER] = on_reply,
    [CKPT_CMD_LEFT] = on_reply,
    [CKPT_CMD_SLAB_FREE] = on_slab_free,
    [CKPT_CMD_READ_DONE] = on_read_done,
    [CKPT_CMD_SAVED] = on_saved,
};

static int connect_and_join(ckpt_job *job)
{
    ckpt__link *link = nullptr;
    pthread_mutex_unlock(&job->lock);
    int rc = ckpt__link_open(job->settings.store, &link);
    pthread_mutex_lock(&job->lock);
    job->link = link;
    return rc == CKPT_OK ? join(job) : rc;
}

static void disconnect(ckpt_job *job)
{
    ckpt__link_close(job->link);
    job->link = nullptr;
    job->joined = false;
    job->connection++;
    ckpt__pool_reclaim(&job->pool);
    atomic_store(&job->page->gate, ckpt__gate(0, false));
    ckpt__job_notify(job);
}

/* ckptd closes a connection only when it has let go of the slabs. If the fault was ours, it may
 * still be using them, so the job cannot go on. */
static void recover(ckpt_job *job, int rc, int *revivals)
{
    *revivals = job->joined ? 1 : *revivals + 1;
    if (rc != CKPT_EDAEMON || *revivals > REVIVALS_MAX)
        ckpt__failure_set(&job->fatal, rc, ckpt_error());
    disconnect(job);
    if (job->fatal.code != CKPT_OK || job->leaving)
        return;
    if (job->session != 0 && job->settings.rank == 0)
        ckpt__job_log(job, CKPT_LOG_WARNING, "%s: lost ckptd; reconnecting", job->settings.job);
    rc = connect_and_join(job);
    ckpt__failure_set(&job->fatal, rc, ckpt_error());
}

static void receive(ckpt_job *job, int *revivals)
{
    ckpt__message message;
    pthread_mutex_unlock(&job->lock);
    int rc = ckpt__link_receive(job->link, &message);
    pthread_mutex_lock(&job->lock);
    if (rc != CKPT_OK)
        recover(job, rc, revivals);
    else if (handlers[message.command])
        handlers[message.command](job, &message);
    ckpt__message_clear(&message);
    ckpt__job_notify(job);
}

static void request(ckpt_job *job, bool stop, int signal)
{
    job->stop_asked |= stop;
    const char *reason = signal ? "signal" : "program";
    tell(job,
         CKPT__MESSAGE(REQUEST, .request = {.stop = stop, .reason = reason, .signal = signal}));
}

static void pass_on_wishes(ckpt_job *job)
{
    if (job->link && job->told_need != job->pool.need) {
        job->told_need = job->pool.need;
        tell(job, CKPT__MESSAGE(NEED, .number = job->told_need));
    }
    if (!job->joined)
        return;
    unsigned requests = atomic_exchange(&job->requests, 0);
    if (requests)
        request(job, requests & CKPT__WANT_STOP, 0);
    for (uint64_t caught = atomic_exchange(&job->signals_caught, 0); caught; caught &= caught - 1) {
        int signal = __builtin_ctzll(caught) + 1;
        request(job, sigismember(&job->settings.signals, signal) == 1, signal);
    }
}

/* One slab at a time, so that messages do not wait. Returns whether there was work. */
static bool tend_staging(ckpt_job *job)
{
    ckpt__held_slab slab;
    bool surplus = ckpt__pool_take_surplus(&job->pool, &slab);
    bool cores_free = !job->restoring && job->unsettled == 0;
    if (!surplus &&
        (!cores_free || job->pool.need == 0 || !ckpt__pool_take_cold(&job->pool, &slab)))
        return false;
    pthread_mutex_unlock(&job->lock);
    if (surplus)
        ckpt__pool_chill(&slab);
    else
        ckpt__pool_warm(&slab);
    pthread_mutex_lock(&job->lock);
    ckpt__pool_move(&job->pool, slab.index, CKPT__SLAB_HELD,
                    surplus ? CKPT__SLAB_COLD : CKPT__SLAB_FREE);
    pthread_cond_broadcast(&job->changed);
    return true;
}

static bool await_message(ckpt_job *job, bool sleep)
{
    struct pollfd watched[] = {{job->wake_descriptor, POLLIN, 0},
                               {job->link ? ckpt__link_descriptor(job->link) : -1, POLLIN, 0}};
    pthread_mutex_unlock(&job->lock);
    poll(watched, CKPT__COUNT(watched), sleep ? -1 : 0);
    if (watched[0].revents)
        eventfd_read(job->wake_descriptor, &(eventfd_t){});
    pthread_mutex_lock(&job->lock);
    return watched[1].revents != 0;
}

static void *run(void *context)
{
    ckpt_job *job = context;
    int revivals = 0;
    bool idle = false;
    pthread_mutex_lock(&job->lock);
    while (!job->closing) {
        bool heard = await_message(job, idle);
        if (heard)
            receive(job, &revivals);
        pass_on_wishes(job);
        idle = !heard && !tend_staging(job);
    }
    pthread_mutex_unlock(&job->lock);
    return nullptr;
}

int ckpt__helper_start(ckpt_job *job)
{
    pthread_mutex_lock(&job->lock);
    int rc = connect_and_join(job);
    pthread_mutex_unlock(&job->lock);
    if (rc != CKPT_OK)
        return rc;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(&job->helper, nullptr, run, job);
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    if (error)
        return ckpt__fail_errno(CKPT_ENOMEM, error, "cannot start libckpt's thread");
    pthread_setname_np(job->helper, "ckpt");
    job->has_helper = true;
    return CKPT_OK;
}

void ckpt__helper_stop(ckpt_job *job)
{
    if (!job->has_helper)
        return;
    pthread_mutex_lock(&job->lock);
    job->closing = true;
    pthread_mutex_unlock(&job->lock);
    ckpt__job_wake_helper(job);
    pthread_join(job->helper, nullptr);
}
