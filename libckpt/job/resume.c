/* All ranks go through a resume's stages together: each votes, and the owner's verdict is the
 * worst of the votes. Damage sends them all back for another offer. */
#include <inttypes.h>

#include "libckpt/data/buffer.h"
#include "libckpt/job/job.h"

/* `rc` and this thread's error text are the vote. */
static int vote(ckpt_job *job, uint64_t connection, ckpt__stage stage, int rc, ckpt__message *reply)
{
    ckpt_buffer blocks = {};
    if (rc == CKPT_OK && stage == CKPT__STAGE_CHECK)
        rc = ckpt__state_pack_blocks(job->head.state, &blocks);
    ckpt__vote mine = {job->settings.rank, stage, rc < 0 ? rc : 0, rc < 0 ? ckpt_error() : nullptr,
                       &blocks};
    pthread_mutex_lock(&job->lock);
    rc = ckpt__job_ask(job, connection, CKPT__MESSAGE(VOTE, .vote = mine), reply);
    pthread_mutex_unlock(&job->lock);
    ckpt__buffer_destroy(&blocks);
    if (rc == CKPT_OK && reply->command != CKPT_CMD_VERDICT)
        return ckpt__fail(CKPT_EINVAL, "ckptd answered a vote with command %u", reply->command);
    if (rc == CKPT_OK && reply->verdict.code < 0)
        return ckpt__fail(reply->verdict.code, "%s", reply->verdict.text);
    return rc;
}

static int agree(ckpt_job *job, ckpt__stage stage, int rc)
{
    ckpt__message reply;
    rc = vote(job, job->offer_connection, stage, rc, &reply);
    ckpt__message_clear(&reply);
    return rc;
}

static bool may_retry(ckpt_job *job, int rc)
{
    pthread_mutex_lock(&job->lock);
    bool may = ckpt__job_may_retry(job, rc);
    pthread_mutex_unlock(&job->lock);
    return may;
}

static int get_offer(ckpt_job *job)
{
    uint64_t connection = 0;
    int rc;
    do {
        pthread_mutex_lock(&job->lock);
        rc = ckpt__job_connect(job, &connection);
        pthread_mutex_unlock(&job->lock);
        if (rc != CKPT_OK || connection == job->offer_connection)
            return rc;
        ckpt__message_clear(&job->offer);
        rc = vote(job, connection, CKPT__STAGE_OFFER, CKPT_OK, &job->offer);
    } while (may_retry(job, rc));
    job->offer_connection = rc == CKPT_OK ? connection : 0;
    if (rc == CKPT_OK)
        ckpt__source_init(job, &job->offer.verdict);
    return rc;
}

int ckpt__job_source(void *context, ckpt__source **source)
{
    ckpt_job *job = context;
    *source = nullptr;
    int rc = ckpt__job_check(job);
    if (rc == CKPT_OK && (job->stepped || job->captures > 0))
        rc = ckpt__fail(CKPT_EORDER, "the restored snapshot can be read only until the first "
                                     "ckpt_step or ckpt_save, after which it may be pruned");
    if (rc == CKPT_OK && job->phase == CKPT__OPENED)
        rc = get_offer(job);
    if (rc == CKPT_OK && job->source.seq != 0)
        *source = &job->source;
    return rc;
}

static int check(ckpt_job *job)
{
    ckpt__state *state = job->head.state;
    bool compare =
        job->settings.rank == 0 && !job->settings.any_arguments && !ckpt__state_has_fixed(state);
    int rc = ckpt__state_check(state, &job->source);
    if (rc != CKPT_OK && rc != CKPT_EMISMATCH)
        return rc;
    /* Other arguments explain other regions, so that refusal comes first. */
    int arguments = compare ? ckpt__origin_compare(job, &job->offer.verdict, rc) : CKPT_OK;
    return arguments != CKPT_OK ? arguments : rc;
}

static int load_offer(ckpt_job *job)
{
    bool fresh = job->source.seq == 0;
    int rc = agree(job, CKPT__STAGE_CHECK, fresh ? CKPT_OK : check(job));
    if (rc != CKPT_OK)
        return rc;
    return agree(job, CKPT__STAGE_LOAD,
                 fresh ? CKPT_OK : ckpt__state_load(job->head.state, &job->source));
}

static int load_newest_sound(ckpt_job *job)
{
    for (;;) {
        int rc = get_offer(job);
        if (rc != CKPT_OK || (rc = load_offer(job)) == CKPT_OK)
            return rc;
        job->offer_connection = 0;
        if (rc != CKPT_EDAMAGED && !may_retry(job, rc))
            return rc;
    }
}

static void set_restoring(ckpt_job *job, bool restoring)
{
    pthread_mutex_lock(&job->lock);
    job->restoring = restoring;
    pthread_mutex_unlock(&job->lock);
    ckpt__job_wake_helper(job);
}

/* Callbacks have run and files have moved, so there is no second try. */
static int apply(ckpt_job *job)
{
    ckpt__source *source = job->source.seq ? &job->source : nullptr;
    atomic_store(&job->page->step, job->source.step);
    job->in_callback = true;
    int rc = ckpt__state_apply(job->head.state, source);
    job->in_callback = false;
    rc = agree(job, CKPT__STAGE_APPLY, rc);
    if (rc == CKPT_OK)
        rc = ckpt__adopt_rules(job, job->source.step);
    pthread_mutex_lock(&job->lock);
    if (rc == CKPT_OK)
        rc = ckpt__job_standing(job, job->offer_connection);
    ckpt__failure_set(&job->fatal, rc, ckpt_error());
    job->fatal_reported = rc != CKPT_OK;
    job->session = job->offered_session;
    pthread_mutex_unlock(&job->lock);
    return rc;
}

int ckpt_resume(ckpt_job *job)
{
    int rc = ckpt__job_check_caller(job, "ckpt_resume");
    if (rc != CKPT_OK)
        return rc;
    if (job->phase != CKPT__OPENED)
        return ckpt__fail(CKPT_EORDER, "%s has resumed already", job->settings.job);
    set_restoring(job, true);
    rc = load_newest_sound(job);
    if (rc == CKPT_OK)
        rc = apply(job);
    set_restoring(job, false);
    if (rc != CKPT_OK)
        return rc;
    job->phase = CKPT__RUNNING;
    return job->source.seq ? CKPT_RESTORED : CKPT_FRESH;
}
