#include "libckpt/job/job.h"

#include <errno.h>
#include <stdarg.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/uio.h>
#include <unistd.h>

#include "libckpt/data/sigpipe.h"

enum { SLAB_PATIENCE_NS = 3000000 };

void ckpt__job_log(ckpt_job *job, ckpt_log_level level, const char *format, ...)
{
    char line[CKPT__ERROR_MAX + 512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    if (job->log) {
        job->log(job->log_context, level, line);
        return;
    }
    /* Not dprintf: glibc's leaks its buffer if the descriptor is closed. */
    struct iovec parts[] = {{"ckpt: ", strlen("ckpt: ")}, {line, strlen(line)}, {"\n", 1}};
    sigset_t mask = ckpt__hold_sigpipe();
    (void)TEMP_FAILURE_RETRY(writev(STDERR_FILENO, parts, 3));
    ckpt__drop_sigpipe(&mask);
}

void ckpt__job_wake_helper(ckpt_job *job)
{
    eventfd_write(job->wake_descriptor, 1);
}

static bool has_news(const ckpt_job *job)
{
    return job->fatal.code != CKPT_OK || job->failed.code != CKPT_OK || job->stopped;
}

void ckpt__job_update_poll(ckpt_job *job)
{
    uint64_t target = ckpt__gate_target(atomic_load(&job->page->gate));
    bool wanted = has_news(job) || (target > atomic_load(&job->page->steps));
    if (wanted == job->polled)
        return;
    eventfd_t count = 1;
    if (wanted)
        eventfd_write(job->poll_descriptor, count);
    else
        eventfd_read(job->poll_descriptor, &count);
    job->polled = wanted;
}

void ckpt__job_notify(ckpt_job *job)
{
    ckpt__job_update_poll(job);
    /* While the descriptor is readable, each step must see whether it still should be. */
    if (job->polled)
        atomic_store(&job->guard->calm, false);
    pthread_cond_broadcast(&job->changed);
}

static struct timespec from_now(long nanoseconds)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    nanoseconds += time.tv_nsec;
    return (struct timespec){time.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000};
}

/* False once the time, if one is given, has come. */
static bool wait_until(ckpt_job *job, const struct timespec *time)
{
    uint32_t activity = atomic_exchange(&job->page->activity, CKPT__WAITING);
    int error = time ? pthread_cond_timedwait(&job->changed, &job->lock, time)
                     : pthread_cond_wait(&job->changed, &job->lock);
    atomic_store(&job->page->activity, activity);
    return error == 0;
}

void ckpt__job_wait(ckpt_job *job)
{
    wait_until(job, nullptr);
}

static int report_fatal(ckpt_job *job)
{
    job->fatal_reported = true;
    return ckpt__fail(job->fatal.code, "%s", job->fatal.text);
}

int ckpt__job_report(ckpt_job *job)
{
    int rc = job->failed.code;
    if (job->fatal.code != CKPT_OK)
        return report_fatal(job);
    if (rc == CKPT_OK)
        return rc;
    job->failed.code = CKPT_OK;
    ckpt__job_update_poll(job);
    return ckpt__fail(rc, "%s", job->failed.text);
}

int ckpt__job_standing(ckpt_job *job, uint64_t connection)
{
    if (job->fatal.code != CKPT_OK)
        return report_fatal(job);
    if (connection != job->connection)
        return ckpt__fail(CKPT_EDAEMON, "the connection to ckptd was lost");
    return CKPT_OK;
}

bool ckpt__job_may_retry(const ckpt_job *job, int rc)
{
    return rc == CKPT_EDAEMON && job->fatal.code == CKPT_OK;
}

int ckpt__job_connect(ckpt_job *job, uint64_t *connection)
{
    while (!job->joined && job->fatal.code == CKPT_OK)
        ckpt__job_wait(job);
    *connection = job->connection;
    return ckpt__job_standing(job, *connection);
}

int ckpt__job_send(ckpt_job *job, uint64_t connection, const ckpt__message *message)
{
    int rc = ckpt__job_standing(job, connection);
    if (rc != CKPT_OK)
        return rc;
    rc = ckpt__link_send(job->link, message);
    if (rc != CKPT_EDAEMON)
        return rc;
    /* The helper first reads what ckptd said last, then notices too. */
    while ((rc = ckpt__job_standing(job, connection)) == CKPT_OK)
        ckpt__job_wait(job);
    return rc;
}

int ckpt__job_ask(ckpt_job *job, uint64_t connection, const ckpt__message *question,
                  ckpt__message *reply)
{
    memset(reply, 0, sizeof *reply);
    job->has_reply = false;
    int rc = ckpt__job_send(job, connection, question);
    while (rc == CKPT_OK && !job->has_reply && (rc = ckpt__job_standing(job, connection)) == 0)
        ckpt__job_wait(job);
    if (rc != CKPT_OK)
        return rc;
    *reply = job->reply;
    memset(&job->reply, 0, sizeof job->reply);
    return CKPT_OK;
}

/* A quick disk hands slabs back sooner than fresh pages can be had. */
int ckpt__job_take_slab(ckpt_job *job, uint64_t connection, ckpt__held_slab *slab)
{
    ckpt__pool *pool = &job->pool;
    struct timespec patience = from_now(SLAB_PATIENCE_NS);
    bool waited = pool->warm_count < CKPT__STREAMING_SLABS;
    int rc;
    while ((rc = ckpt__job_standing(job, connection)) == CKPT_OK &&
           !ckpt__pool_take_free(pool, slab) && !(waited && ckpt__pool_take_cold(pool, slab)))
        waited |= !wait_until(job, waited ? nullptr : &patience);
    return rc;
}

void ckpt__job_set_need(ckpt_job *job, uint64_t bytes)
{
    uint64_t chunks = (bytes + CKPT__CHUNK - 1) / CKPT__CHUNK;
    if (chunks * CKPT__CHUNK == job->pool.need)
        return;
    job->pool.need = chunks * CKPT__CHUNK;
    ckpt__job_wake_helper(job);
}
