/* Opt-in signal handlers. They only set a flag and wake the helper, then call the handler that the
 * program had. Handlers belong to the process, so this is the library's only global state. */
#include <errno.h>
#include <sched.h>
#include <string.h>

#include "libckpt/job/job.h"

enum { SIGNALS = 64 };

static pthread_mutex_t changing = PTHREAD_MUTEX_INITIALIZER;
static ckpt_job *_Atomic listeners;
static _Atomic int handlers_running;
static uint64_t installed;
static struct sigaction previous[SIGNALS + 1];

static bool tell_jobs(int number)
{
    bool heard = false;
    atomic_fetch_add(&handlers_running, 1);
    for (ckpt_job *job = listeners; job; job = job->next_listener) {
        if (!job->guard->mine || !(job->signals_handled & ckpt__signal_bit(number)))
            continue;
        atomic_fetch_or(&job->signals_caught, ckpt__signal_bit(number));
        ckpt__job_wake_helper(job);
        heard = true;
    }
    atomic_fetch_sub(&handlers_running, 1);
    return heard;
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    int saved_errno = errno;
    bool heard = tell_jobs(number);
    const struct sigaction *before = &previous[number];
    if (before->sa_handler == SIG_DFL) {
        /* A forked child has no job to save, and must die of SIGTERM as it always did. */
        if (!heard && sigaction(number, before, nullptr) == 0)
            raise(number);
    } else if (before->sa_handler != SIG_IGN) {
        if (before->sa_flags & SA_SIGINFO)
            before->sa_sigaction(number, info, context);
        else
            before->sa_handler(number);
    }
    errno = saved_errno;
}

static int install(int number)
{
    struct sigaction ours = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
    if (sigaction(number, nullptr, &previous[number]) != 0 ||
        sigaction(number, &ours, nullptr) != 0)
        return ckpt__fail_errno(CKPT_EINVAL, errno, "cannot handle signal %d", number);
    installed |= ckpt__signal_bit(number);
    return CKPT_OK;
}

/* A handler that the program has put over ours may call ours, which then has to stay as it is. */
static void uninstall(int number)
{
    struct sigaction current;
    if (sigaction(number, nullptr, &current) == 0 && current.sa_sigaction == on_signal &&
        sigaction(number, &previous[number], nullptr) == 0)
        installed &= ~ckpt__signal_bit(number);
}

static int match_listeners(void)
{
    uint64_t wanted = 0;
    for (const ckpt_job *job = listeners; job; job = job->next_listener)
        wanted |= job->signals_handled;
    int rc = CKPT_OK;
    for (int number = 1; rc == CKPT_OK && number <= SIGNALS; number++) {
        if (wanted & ~installed & ckpt__signal_bit(number))
            rc = install(number);
        else if (installed & ~wanted & ckpt__signal_bit(number))
            uninstall(number);
    }
    return rc;
}

static int listen_for(ckpt_job *job, uint64_t signals)
{
    if (signals == job->signals_handled)
        return CKPT_OK;
    pthread_mutex_lock(&changing);
    ckpt_job *_Atomic *place = &listeners;
    while (*place && *place != job)
        place = &(*place)->next_listener;
    job->signals_handled = signals;
    if (!signals) {
        *place = job->next_listener;
    } else if (!*place) {
        job->next_listener = nullptr;
        *place = job;
    }
    int rc = match_listeners();
    pthread_mutex_unlock(&changing);
    return rc;
}

int ckpt__signals_listen(ckpt_job *job, uint64_t more)
{
    for (int number = 1; number <= SIGNALS; number++)
        if (sigismember(&job->settings.signals, number) == 1)
            more |= ckpt__signal_bit(number);
    return listen_for(job, more);
}

void ckpt__signals_forget(ckpt_job *job)
{
    listen_for(job, 0);
    while (job->guard->mine && handlers_running > 0)
        sched_yield();
}
