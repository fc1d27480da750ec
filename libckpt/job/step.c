/* The calls in a program's loop. Each does its own work before it reports an earlier failure, so
 * that ranks, which hear of that at different calls, stay in step. */
#include <inttypes.h>
#include <string.h>

#include "libckpt/job/job.h"

#define MEND_THE_LOOP                                                                      \
    "Protect the counter, set it before ckpt_resume and not after, and advance it before " \
    "ckpt_step: while (step < last) { work(); step++; ckpt_step(job, step); }"

static int check_running(const ckpt_job *job, const char *call)
{
    int rc = ckpt__job_check_caller(job, call);
    if (rc != CKPT_OK || job->phase == CKPT__RUNNING)
        return rc;
    if (job->phase == CKPT__FINISHED)
        return ckpt__fail(CKPT_EORDER, "%s after ckpt_finish: the run is complete", call);
    return ckpt__fail(CKPT_EORDER,
                      "%s before ckpt_resume has succeeded: call that first, so that "
                      "no save replaces a state that was never restored",
                      call);
}

static void schedule_rules(ckpt_job *job, int64_t step)
{
    job->due_step = ckpt__rules_next(&job->rules, step, false);
    job->stop_step = ckpt__rules_next(&job->rules, step, true);
}

int ckpt__adopt_rules(ckpt_job *job, int64_t step)
{
    job->rules = job->page->rules;
    schedule_rules(job, step);
    if (job->rules.recopy)
        ckpt__state_recopy(job->head.state);
    return ckpt__signals_listen(job, job->rules.signals);
}

/* A loop that forgets where it was would go on to save a wrong state over the right one. */
static int check_first_step(ckpt_job *job, int64_t step)
{
    ckpt__source *source = &job->source;
    if (source->seq == 0 || step > source->step)
        return CKPT_OK;
    if (step < source->step)
        return ckpt__fail(CKPT_EORDER,
                          "%s was restored at step %" PRId64 ", but its loop went back to step "
                          "%" PRId64 ". " MEND_THE_LOOP,
                          job->settings.job, source->step, step);
    const char *region = nullptr;
    int rc =
        job->captures > 0 ? CKPT_OK : ckpt__state_find_change(job->head.state, source, &region);
    if (rc != CKPT_OK || !region)
        return rc;
    return ckpt__fail(CKPT_EORDER,
                      "%s was restored at step %" PRId64 ", and its loop repeated that step: "
                      "\"%s\" has changed since. " MEND_THE_LOOP,
                      job->settings.job, step, region);
}

static inline uint64_t count_step(ckpt_job *job, int64_t step)
{
    ckpt__page *page = job->page;
    atomic_store_explicit(&page->step, step, memory_order_relaxed);
    atomic_store(&page->steps, ++job->steps);
    return atomic_load(&page->gate);
}

static void save_if_due(ckpt_job *job, int64_t step, uint64_t gate)
{
    while (gate == CKPT__GATE_CLOSED && job->fatal.code == CKPT_OK) {
        if ((gate = atomic_load(&job->page->gate)) == CKPT__GATE_CLOSED)
            ckpt__job_wait(job);
    }
    bool by_round = ckpt__gate_target(gate) == job->steps;
    uint32_t flags = (by_round ? CKPT__BY_ROUND : 0) | (step >= job->due_step ? CKPT__BY_RULE : 0) |
                     (step >= job->stop_step ? CKPT__THEN_STOP : 0);
    if (flags == 0 || job->fatal.code != CKPT_OK || job->stopped)
        return;
    schedule_rules(job, step);
    if (by_round && ckpt__adopt_rules(job, step) != CKPT_OK)
        ckpt__job_log(job, CKPT_LOG_WARNING, "%s", ckpt_error());
    ckpt__capture_state(job, step, flags, nullptr);
    if ((flags & CKPT__THEN_STOP) || (by_round && ckpt__gate_holds(gate)))
        ckpt__captures_await(job);
}

[[gnu::noinline]] static int pass_gate(ckpt_job *job, int64_t step, uint64_t gate)
{
    pthread_mutex_lock(&job->lock);
    save_if_due(job, step, gate);
    int rc = job->stopped ? CKPT_STOP : ckpt__job_report(job);
    ckpt__job_update_poll(job);
    atomic_store(&job->guard->calm, !job->polled);
    pthread_mutex_unlock(&job->lock);
    return rc;
}

[[gnu::noinline]] static int step_with_care(ckpt_job *job, int64_t step)
{
    int rc = check_running(job, "ckpt_step");
    if (rc != CKPT_OK)
        return rc;
    if (!job->stepped && (rc = check_first_step(job, step)) != CKPT_OK) {
        pthread_mutex_lock(&job->lock);
        ckpt__failure_set(&job->fatal, rc, ckpt_error());
        pthread_mutex_unlock(&job->lock);
    }
    job->stepped = true;
    return pass_gate(job, step, count_step(job, step));
}

int ckpt_step(ckpt_job *job, int64_t step)
{
    if (!job || !atomic_load_explicit(&job->guard->calm, memory_order_relaxed))
        return step_with_care(job, step);
    uint64_t gate = count_step(job, step);
    if (gate == CKPT__GATE_CLOSED || ckpt__gate_target(gate) == job->steps || step >= job->due_step)
        return pass_gate(job, step, gate);
    return CKPT_OK;
}

static int save(ckpt_job *job, int64_t step, uint32_t flags, const char *label)
{
    job->last_call =
        (ckpt__key){job->steps, job->last_call.steps == job->steps ? job->last_call.saves + 1 : 1};
    atomic_store_explicit(&job->page->step, step, memory_order_relaxed);
    pthread_mutex_lock(&job->lock);
    if (job->fatal.code == CKPT_OK)
        ckpt__capture_state(job, step, CKPT__BY_CALL | flags, label);
    if (flags & CKPT__FINAL) {
        ckpt__captures_await(job);
        for (const ckpt__pending *capture = job->pending; capture; capture = capture->next)
            if (capture->durable && (capture->flags & CKPT__FINAL))
                job->phase = CKPT__FINISHED;
        atomic_store(&job->guard->calm, false);
    }
    int rc = ckpt__job_report(job);
    pthread_mutex_unlock(&job->lock);
    return rc;
}

int ckpt_save_as(ckpt_job *job, int64_t step, const char *label, unsigned flags)
{
    int rc = check_running(job, "ckpt_save");
    if (rc != CKPT_OK)
        return rc;
    if (flags & ~(unsigned)CKPT_PIN)
        return ckpt__fail(CKPT_EINVAL, "ckpt_save_as: unknown flags %#x", flags);
    if (label && strlen(label) > CKPT__LABEL_MAX)
        return ckpt__fail(CKPT_ELIMIT, "a label has %d bytes at most", CKPT__LABEL_MAX);
    return save(job, step, flags & CKPT_PIN ? CKPT__PINNED : 0, label);
}

int ckpt_save(ckpt_job *job, int64_t step)
{
    return ckpt_save_as(job, step, nullptr, 0);
}

int ckpt_finish(ckpt_job *job)
{
    int rc = check_running(job, "ckpt_finish");
    return rc == CKPT_OK ? save(job, atomic_load(&job->page->step), CKPT__FINAL, nullptr) : rc;
}

int ckpt_wait(ckpt_job *job)
{
    int rc = ckpt__job_check_caller(job, "ckpt_wait");
    if (rc != CKPT_OK)
        return rc;
    pthread_mutex_lock(&job->lock);
    ckpt__captures_await(job);
    rc = ckpt__job_report(job);
    pthread_mutex_unlock(&job->lock);
    return rc;
}

int ckpt_request(ckpt_job *job, bool stop)
{
    int rc = ckpt__job_check(job);
    if (rc != CKPT_OK)
        return rc;
    atomic_fetch_or(&job->requests, stop ? CKPT__WANT_STOP : CKPT__WANT_SAVE);
    ckpt__job_wake_helper(job);
    return CKPT_OK;
}

int ckpt_poll_fd(ckpt_job *job)
{
    int rc = ckpt__job_check(job);
    return rc == CKPT_OK ? job->poll_descriptor : rc;
}
