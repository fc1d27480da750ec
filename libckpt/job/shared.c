/* Sends the owner digests of the shared regions, ahead of the capture that they belong to. */
#include "libckpt/data/buffer.h"
#include "libckpt/job/job.h"

static ckpt__key key_of_open_capture(const ckpt_job *job)
{
    const ckpt__pending *capture = job->pending;
    while (capture->next)
        capture = capture->next;
    return capture->key;
}

/* The capture deals with a connection that is lost. */
int ckpt__job_compare_shared(void *context)
{
    ckpt_job *job = context;
    ckpt_buffer digests = {};
    uint64_t connection;
    pthread_mutex_lock(&job->lock);
    ckpt__vote vote = {
        .stage = CKPT__STAGE_SAVE, .key = key_of_open_capture(job), .shared = &digests};
    int rc = ckpt__state_pack_shared(job->head.state, vote.key.steps + vote.key.saves, &digests);
    if (rc == CKPT_OK && ckpt__job_connect(job, &connection) == CKPT_OK)
        ckpt__job_send(job, connection, CKPT__MESSAGE(VOTE, .vote = vote));
    pthread_mutex_unlock(&job->lock);
    ckpt__buffer_destroy(&digests);
    return rc;
}
