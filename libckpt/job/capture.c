/* Copies the state into slabs for ckptd, and follows each capture until it is durable or lost. */
#include <inttypes.h>

#include "libckpt/data/clock.h"
#include "libckpt/job/job.h"

/* A cancelled save is an error only if the program itself asked for it. */
static void settle(ckpt_job *job, ckpt__pending *capture, const ckpt__saved *saved)
{
    capture->settled = true;
    job->unsettled--;
    capture->durable = saved->code == CKPT_OK;
    if (capture->durable) {
        job->durable_seq = saved->seq;
        job->durable_step = capture->step;
        job->stopped |= saved->stop;
        return;
    }
    bool error = !saved->cancelled || (capture->flags & CKPT__BY_CALL);
    ckpt__set_error(0, "%s: the save of step %" PRId64 " %s: %s", job->settings.job, capture->step,
                    error ? "failed" : "was cancelled", saved->text);
    if (job->settings.rank == 0 || job->log)
        ckpt__job_log(job, error ? CKPT_LOG_ERROR : CKPT_LOG_WARNING, "%s", ckpt_error());
    if (error)
        ckpt__failure_set(&job->failed, saved->code, ckpt_error());
}

void ckpt__captures_saved(ckpt_job *job, const ckpt__saved *saved)
{
    for (ckpt__pending *capture = job->pending; capture; capture = capture->next)
        if (!capture->settled && ckpt__key_compare(capture->key, saved->key) == 0)
            settle(job, capture, saved);
}

void ckpt__captures_rejoined(ckpt_job *job, const ckpt__joined *joined)
{
    const ckpt__saved durable = {.seq = joined->seq, .stop = joined->stop};
    const ckpt__saved lost = {.code = CKPT_EDAEMON,
                              .text = "ckptd, or the way to the job's owner, was lost meanwhile",
                              .cancelled = true};
    for (ckpt__pending *capture = job->pending; capture; capture = capture->next) {
        /* One that is still being copied starts over. */
        if (capture->settled || ckpt__key_compare(capture->key, job->captured) > 0)
            continue;
        bool committed = ckpt__key_compare(capture->key, joined->committed) <= 0;
        settle(job, capture, committed ? &durable : &lost);
        /* The owner makes up for a lost save, but only the ranks know of a rule's stop. */
        job->stop_asked |= (capture->flags & CKPT__THEN_STOP) != 0;
    }
}

void ckpt__captures_await(ckpt_job *job)
{
    while (job->unsettled > 0 && job->fatal.code == CKPT_OK)
        ckpt__job_wait(job);
}

/* Also holds back a program that saves faster than the disk commits, however small its state. */
static void forget_settled(ckpt_job *job)
{
    while (job->pending && job->fatal.code == CKPT_OK) {
        ckpt__pending *capture = job->pending;
        if (!capture->settled && job->captures - capture->number < CKPT__OPEN_CAPTURES_MAX)
            break;
        while (!capture->settled && job->fatal.code == CKPT_OK)
            ckpt__job_wait(job);
        ckpt__state_settled(job->head.state, capture->number, capture->durable);
        job->pending = capture->next;
    }
    if (!job->pending)
        job->pending_end = &job->pending;
}

static int send_layout(ckpt_job *job, uint64_t connection, ckpt__layout *layout)
{
    if (layout == job->sent_layout && connection == job->sent_connection)
        return CKPT_OK;
    ckpt_buffer *packed = ckpt_buffer_new();
    int rc = packed ? ckpt__layout_pack(layout, packed) : ckpt__no_memory();
    if (rc == CKPT_OK)
        rc = ckpt__job_send(job, connection, CKPT__MESSAGE(LAYOUT, .answer = {.data = packed}));
    ckpt_buffer_free(packed);
    if (rc != CKPT_OK)
        return rc;
    ckpt__layout_retain(layout);
    ckpt__layout_release(job->sent_layout);
    job->sent_layout = layout;
    job->sent_connection = connection;
    ckpt__job_set_need(job, layout->end);
    return CKPT_OK;
}

/* The first slab from `offset` on that has bytes to carry, or the stream's end. */
static uint64_t next_slab(const ckpt__layout *layout, uint64_t offset)
{
    for (size_t i = ckpt__layout_seek(layout, offset); i < layout->count; i++) {
        const ckpt__entry *entry = &layout->entries[i];
        if (entry->bytes > 0 && !entry->carried)
            return entry->offset > offset ? entry->offset / CKPT__SLAB * CKPT__SLAB : offset;
    }
    return layout->end;
}

static int send_slab(ckpt_job *job, uint64_t connection, uint64_t offset)
{
    ckpt__held_slab slab;
    int rc = ckpt__job_take_slab(job, connection, &slab);
    if (rc != CKPT_OK)
        return rc;
    pthread_mutex_unlock(&job->lock);
    ckpt__pool_warm(&slab);
    rc = ckpt__state_fill(job->head.state, offset, slab.bytes);
    pthread_mutex_lock(&job->lock);
    if (rc == CKPT_OK)
        rc = ckpt__job_send(job, connection, CKPT__MESSAGE(SLAB, .slab = {slab.index, offset}));
    ckpt__pool_move(&job->pool, slab.index, CKPT__SLAB_HELD,
                    rc == CKPT_OK ? CKPT__SLAB_WRITING : CKPT__SLAB_FREE);
    return rc;
}

/* A rank that cannot capture still says so, or the others would wait for it. `failure` holds why,
 * already if the state could not even be described. The result is the connection's. */
static int send_capture(ckpt_job *job, const ckpt__capture *capture, ckpt__layout *layout,
                        double start, ckpt__failure *failure)
{
    uint64_t connection = 0;
    int rc = ckpt__job_connect(job, &connection);
    if (rc == CKPT_OK && layout)
        rc = send_layout(job, connection, layout);
    if (rc != CKPT_OK && ckpt__job_standing(job, connection) == CKPT_OK)
        ckpt__failure_set(failure, rc, ckpt_error());
    bool sound = layout && failure->code == CKPT_OK;
    rc = ckpt__job_send(job, connection, CKPT__MESSAGE(CAPTURE, .capture = *capture));
    if (rc != CKPT_OK)
        return rc;
    for (uint64_t at = 0; sound && (at = next_slab(layout, at)) < layout->end; at += CKPT__SLAB) {
        rc = send_slab(job, connection, at);
        sound = rc == CKPT_OK;
    }
    if (rc != CKPT_OK && ckpt__job_standing(job, connection) == CKPT_OK)
        ckpt__failure_set(failure, rc, ckpt_error());
    ckpt__written done = {.key = capture->key,
                          .code = failure->code,
                          .text = failure->text,
                          .stall = ckpt__now() - start};
    return ckpt__job_send(job, connection, CKPT__MESSAGE(CAPTURED, .written = done));
}

static int copy_out(ckpt_job *job, const ckpt__capture *capture, ckpt__failure *failure)
{
    double start = ckpt__now();
    ckpt__layout *layout = nullptr;
    atomic_store(&job->guard->calm, false);
    pthread_mutex_unlock(&job->lock);
    job->in_callback = true;
    int rc = ckpt__state_begin(job->head.state, job->captures, &layout);
    job->in_callback = false;
    pthread_mutex_lock(&job->lock);
    if (rc != CKPT_OK) {
        ckpt__failure_set(failure, rc, ckpt_error());
        layout = nullptr;
    }
    atomic_store(&job->page->activity, CKPT__COPYING);
    do
        rc = send_capture(job, capture, layout, start, failure);
    while (ckpt__job_may_retry(job, rc));
    atomic_store(&job->page->activity, CKPT__COMPUTING);
    job->captured = capture->key;
    if (layout)
        ckpt__state_end(job->head.state);
    return rc;
}

void ckpt__capture_state(ckpt_job *job, int64_t step, uint32_t flags, const char *label)
{
    ckpt__key key = flags & CKPT__BY_CALL ? job->last_call : (ckpt__key){job->steps, 0};
    ckpt__capture capture = {key, step, flags, label};
    ckpt__pending *pending = &job->pending_room[job->captures % CKPT__COUNT(job->pending_room)];
    *pending = (ckpt__pending){
        .number = ++job->captures, .key = capture.key, .step = step, .flags = flags};
    forget_settled(job);
    *job->pending_end = pending;
    job->pending_end = &pending->next;
    job->unsettled++;

    ckpt__failure failure = {};
    int rc = copy_out(job, &capture, &failure);
    if (failure.code == CKPT_OK)
        ckpt__failure_set(&failure, rc, ckpt_error());
    if (failure.code != CKPT_OK && !pending->settled)
        settle(job, pending, &(ckpt__saved){.code = failure.code, .text = failure.text});
}
