/* A job as its two threads see it. The program's thread captures and restores. The helper receives
 * all that ckptd says, tends the staging, and starts a new ckptd when one dies. */
#ifndef CKPT_JOB_JOB_H
#define CKPT_JOB_JOB_H

#include <pthread.h>

#include "libckpt/data/error.h"
#include "libckpt/job/pool.h"
#include "libckpt/job/settings.h"
#include "libckpt/state/state.h"
#include "libckpt/wire/link.h"

/* In a page that a forked child finds zeroed. */
typedef struct {
    _Atomic bool calm; /* ckpt_step has nothing to check or report */
    bool mine;
} ckpt__guard;

/* A capture, from its start until the state has heard its fate. */
typedef struct ckpt__pending {
    struct ckpt__pending *next;
    uint64_t number;
    ckpt__key key;
    int64_t step;
    uint32_t flags;
    bool settled, durable;
} ckpt__pending;

typedef enum { CKPT__OPENED, CKPT__RUNNING, CKPT__FINISHED } ckpt__phase;

struct ckpt_job {
    ckpt__job_head head;

    /* Fixed once open. */
    ckpt__guard *guard;
    ckpt__page *page;
    ckpt__settings settings;
    ckpt_log_fn *log;
    void *log_context;
    ckpt_buffer *command, *launcher, *variables;
    int wake_descriptor, poll_descriptor; /* eventfds: for the helper, and for the program */
    pthread_t helper;
    bool has_helper;

    /* The program's thread alone. */
    uint64_t steps, captures;
    ckpt__key last_call; /* of ckpt_save or ckpt_finish */
    int64_t due_step;    /* by the rules */
    int64_t stop_step;
    ckpt__rules rules;
    ckpt__phase phase;
    bool stepped, in_callback;
    ckpt__source source; /* seq 0: a fresh start */
    ckpt__message offer;
    uint64_t offer_connection; /* 0: nothing is on offer */
    ckpt__layout *sent_layout;
    uint64_t sent_connection;

    /* Signal handlers too. */
    _Atomic uint64_t signals_handled, signals_caught;
    _Atomic unsigned requests; /* CKPT__WANT_ bits */
    ckpt_job *_Atomic next_listener;

    /* Under the lock. */
    pthread_mutex_t lock;
    pthread_cond_t changed;
    ckpt__link *link;
    uint64_t connection; /* counts from 1, and rises when a link is lost */
    bool joined, leaving, closing;
    bool restoring; /* so staging waits */
    uint64_t offered_session, session, kept_wishes;
    ckpt__pool pool;
    uint64_t told_need;
    ckpt__message reply; /* to the one question that may be open */
    bool has_reply;
    ckpt__pending *pending, **pending_end;
    /* Set aside, since a rank that could not even begin a capture would leave the others waiting.
     */
    ckpt__pending pending_room[CKPT__OPEN_CAPTURES_MAX + 1];
    size_t unsettled;
    ckpt__key captured;
    ckpt__failure fatal;  /* the job can do nothing more */
    ckpt__failure failed; /* a save, not yet reported */
    ckpt__failure unread; /* a READ */
    bool fatal_reported, stop_asked, stopped, polled;
    uint64_t durable_seq;
    int64_t durable_step;
};

/* Inline, so that the static analyser sees that nullptr is refused. */
static inline int ckpt__job_check(const ckpt_job *job)
{
    if (!job)
        return ckpt__fail(CKPT_EINVAL, "the job is NULL");
    if (!job->guard->mine)
        return ckpt__fail(CKPT_EORDER,
                          "the job %s belongs to the process that opened it, not to "
                          "its forked child",
                          job->settings.job);
    return CKPT_OK;
}

static inline int ckpt__job_check_caller(const ckpt_job *job, const char *call)
{
    int rc = ckpt__job_check(job);
    if (rc == CKPT_OK && job->in_callback)
        return ckpt__fail(CKPT_EORDER, "a save or load callback may not call %s", call);
    return rc;
}

/* ---- job.c: what the threads share. From ckpt__job_notify on, they need the lock. ---- */

CKPT__PRINTF(3) void ckpt__job_log(ckpt_job *job, ckpt_log_level level, const char *format, ...);
void ckpt__job_wake_helper(ckpt_job *job);

/* Tells the program's thread, wherever it waits, that something has changed. */
void ckpt__job_notify(ckpt_job *job);
void ckpt__job_update_poll(ckpt_job *job);
void ckpt__job_wait(ckpt_job *job);

/* Returns the fatal error, or a failed save's once, or CKPT_OK. */
int ckpt__job_report(ckpt_job *job);

/* CKPT_OK while `connection` is the current one; CKPT_EDAEMON, which is worth a new try, once it is
 * lost; or the fatal error. */
int ckpt__job_standing(ckpt_job *job, uint64_t connection);
bool ckpt__job_may_retry(const ckpt_job *job, int rc);

/* Waits until the job has joined, and tells the connection. */
int ckpt__job_connect(ckpt_job *job, uint64_t *connection);
int ckpt__job_send(ckpt_job *job, uint64_t connection, const ckpt__message *message);

/* Sends and waits for the reply, which the caller clears. */
int ckpt__job_ask(ckpt_job *job, uint64_t connection, const ckpt__message *question,
                  ckpt__message *reply);

/* Waits for a slab, which may be cold. */
int ckpt__job_take_slab(ckpt_job *job, uint64_t connection, ckpt__held_slab *slab);

/* Sizes the staging for a stream of this many bytes. */
void ckpt__job_set_need(ckpt_job *job, uint64_t bytes);

/* ---- helper.c ---- */

int ckpt__helper_start(ckpt_job *job);
void ckpt__helper_stop(ckpt_job *job);

/* ---- capture.c ---- */

/* With the lock: copies the state out under the present counts of steps and saves. A failure is
 * left for ckpt__job_report. */
void ckpt__capture_state(ckpt_job *job, int64_t step, uint32_t flags, const char *label);

/* With the lock: what ckptd says of one capture, and what a new one says of them all. */
void ckpt__captures_saved(ckpt_job *job, const ckpt__saved *saved);
void ckpt__captures_rejoined(ckpt_job *job, const ckpt__joined *joined);

/* With the lock: until every capture is settled, or the job has failed. */
void ckpt__captures_await(ckpt_job *job);

/* ---- step.c ---- */

/* Takes over the rules in the page, from `step` on. */
int ckpt__adopt_rules(ckpt_job *job, int64_t step);

/* ---- shared.c ---- */

/* The state's hook compare_shared. */
int ckpt__job_compare_shared(void *job);

/* ---- resume.c, source.c ---- */

int ckpt__job_source(void *job, ckpt__source **source);
void ckpt__source_init(ckpt_job *job, const ckpt__verdict *offer);

/* ---- origin.c ---- */

/* Notes the command and variables that snapshots record. */
int ckpt__origin_read(ckpt_job *job);

/* Refuses other arguments than those of the offer. If the regions differ too, `regions` is that
 * error, whose text is kept. */
int ckpt__origin_compare(const ckpt_job *job, const ckpt__verdict *offer, int regions);

/* ---- signals.c ---- */

static inline uint64_t ckpt__signal_bit(int number)
{
    return UINT64_C(1) << (number - 1);
}

/* Handles those of the settings and these more. */
int ckpt__signals_listen(ckpt_job *job, uint64_t more);
void ckpt__signals_forget(ckpt_job *job);

#endif
