/* A job's beginning and end. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <unistd.h>

#include "libckpt/data/sized.h"
#include "libckpt/job/folders.h"
#include "libckpt/job/job.h"
#include "libckpt/job/variables.h"
#include "libckpt/wire/standard.h"

enum { FIRST_BUDGET = 8 << 20 }; /* until ckptd has looked at the host's memory */

static void on_resized(void *context, uint64_t bytes)
{
    ckpt_job *job = context;
    if (!job->guard->mine)
        return;
    pthread_mutex_lock(&job->lock);
    ckpt__job_set_need(job, bytes);
    pthread_mutex_unlock(&job->lock);
}

static void on_state_log(void *job, ckpt_log_level level, const char *line)
{
    ckpt__job_log(job, level, "%s", line);
}

static void on_misspelling(void *job, const char *line)
{
    on_state_log(job, CKPT_LOG_WARNING, line);
}

static int create(ckpt_job **made)
{
    ckpt__guard *guard =
        mmap(nullptr, sizeof *guard, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (guard == MAP_FAILED)
        return ckpt__no_memory();
    ckpt_job *job = *made = calloc(1, sizeof *job);
    if (!job) {
        munmap(guard, sizeof *guard);
        return ckpt__no_memory();
    }
    guard->mine = true;
    job->guard = guard;
    job->connection = 1;
    job->pending_end = &job->pending;
    pthread_mutex_init(&job->lock, nullptr);
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&job->changed, &monotonic);
    pthread_condattr_destroy(&monotonic);
    job->wake_descriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    job->poll_descriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (job->wake_descriptor < 0 || job->poll_descriptor < 0)
        return ckpt__fail_errno(CKPT_ELIMIT, errno, "cannot create a descriptor");
    if (madvise(guard, sizeof *guard, MADV_WIPEONFORK) != 0)
        return ckpt__fail_errno(CKPT_EINVAL, errno, "ckpt needs Linux 4.14 or later");
    return CKPT_OK;
}

static int prepare(ckpt_job *job)
{
    ckpt__settings *settings = &job->settings;
    ckpt__state_hooks hooks = {settings->rank,          settings->size, job,
                               ckpt__job_source,        on_resized,     on_state_log,
                               ckpt__job_compare_shared};
    if (settings->rank == 0)
        ckpt__warn_of_misspellings(on_misspelling, job);
    int rc = ckpt__make_store(settings->store);
    if (rc == CKPT_OK)
        rc = ckpt__state_new(&hooks, &job->head.state);
    if (rc == CKPT_OK)
        rc = ckpt__origin_read(job);
    if (rc == CKPT_OK)
        rc = ckpt__pool_open(&job->pool, settings->staging ? settings->staging : FIRST_BUDGET);
    job->page = job->pool.staging.page;
    return rc;
}

/* Only rank 0 waits to learn whether the job is free: the others may have opened long before it. */
static int start(ckpt_job *job)
{
    int rc = ckpt__signals_listen(job, 0);
    if (rc == CKPT_OK)
        rc = ckpt__helper_start(job);
    if (rc != CKPT_OK || job->settings.rank != 0)
        return rc;
    pthread_mutex_lock(&job->lock);
    rc = ckpt__job_connect(job, &(uint64_t){});
    pthread_mutex_unlock(&job->lock);
    return rc;
}

static void destroy(ckpt_job *job)
{
    if (!job)
        return;
    ckpt__signals_forget(job);
    if (job->guard->mine) {
        ckpt__helper_stop(job);
        pthread_cond_destroy(&job->changed);
        pthread_mutex_destroy(&job->lock);
    }
    ckpt__link_close(job->link);
    ckpt__pool_close(&job->pool);
    ckpt__message_clear(&job->reply);
    ckpt__message_clear(&job->offer);
    ckpt__layout_release(job->sent_layout);
    ckpt__state_free(job->head.state);
    ckpt_buffer_free(job->command);
    ckpt_buffer_free(job->launcher);
    ckpt_buffer_free(job->variables);
    ckpt__settings_clear(&job->settings);
    if (job->wake_descriptor >= 0)
        close(job->wake_descriptor);
    if (job->poll_descriptor >= 0)
        close(job->poll_descriptor);
    munmap(job->guard, sizeof *job->guard);
    free(job);
}

int ckpt_open(const char *name, const ckpt_options *options, ckpt_job **opened)
{
    if (!opened)
        return ckpt__fail(CKPT_EINVAL, "ckpt_open needs a place for the job");
    *opened = nullptr;
    ckpt__reserve_standard_streams();
    ckpt_job *job = nullptr;
    int rc = create(&job);
    if (rc == CKPT_OK)
        rc = ckpt__settings_resolve(name, options, &job->settings);
    if (rc == CKPT_OK && options) {
        job->log = options->log;
        job->log_context = options->log_context;
    }
    if (rc == CKPT_OK)
        rc = prepare(job);
    if (rc == CKPT_OK)
        rc = start(job);
    if (rc == CKPT_OK)
        *opened = job;
    else
        destroy(job);
    return rc;
}

/* The answer comes when the owner has no more use for this rank, and for the last rank when the
 * store is at rest. Every save is settled by now, so losing ckptd meanwhile costs nothing. */
static void leave(ckpt_job *job)
{
    ckpt__message left;
    ckpt__leave goodbye = {job->settings.rank, false};
    ckpt__job_ask(job, job->connection, CKPT__MESSAGE(LEAVE, .leave = goodbye), &left);
    ckpt__message_clear(&left);
}

int ckpt_close(ckpt_job *job)
{
    ckpt__failure failure = {};
    if (job && job->guard->mine) {
        pthread_mutex_lock(&job->lock);
        ckpt__captures_await(job);
        if (!job->fatal_reported) {
            int rc = ckpt__job_report(job);
            ckpt__failure_set(&failure, rc, ckpt_error());
        }
        /* Without a goodbye, the other ranks would be told that this one was lost. */
        if (job->session != 0 && job->settings.size > 1)
            ckpt__job_connect(job, &(uint64_t){});
        job->leaving = true;
        if (job->joined && job->fatal.code == CKPT_OK)
            leave(job);
        pthread_mutex_unlock(&job->lock);
    }
    destroy(job);
    return failure.code == CKPT_OK ? CKPT_OK : ckpt__fail(failure.code, "%s", failure.text);
}

int ckpt_get_status(ckpt_job *job, ckpt_status *status)
{
    int rc = ckpt__job_check(job);
    if (rc != CKPT_OK)
        return rc;
    bool resumed = job->phase != CKPT__OPENED;
    pthread_mutex_lock(&job->lock);
    ckpt_status filled = {
        .name = job->settings.job,
        .store = job->settings.store,
        .rank = (int)job->settings.rank,
        .size = (int)job->settings.size,
        .restored_seq = resumed ? job->source.seq : 0,
        .restored_step = resumed ? job->source.step : 0,
        .durable_seq = job->durable_seq,
        .durable_step = job->durable_step,
    };
    pthread_mutex_unlock(&job->lock);
    return ckpt__hand_over(status, &filled, sizeof filled);
}
