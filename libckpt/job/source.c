/* Reads the snapshot on offer. ckptd verifies and decodes spans of it into slabs, several ahead of
 * the one that the program's thread is emptying. */
#include "libckpt/job/job.h"

enum { READS_AHEAD = CKPT__STREAMING_SLABS };

/* A place in a list of extents. */
typedef struct {
    size_t index;
    uint64_t at;
} cursor;

typedef struct {
    ckpt__held_slab slab;
    uint64_t offset, end;
    cursor from, to;
} span;

typedef struct {
    ckpt_job *job;
    uint64_t connection;
    const ckpt__extent *extents;
    size_t count;
    ckpt__sink *sink;
    void *context;
    cursor next;
    span spans[READS_AHEAD];
    size_t asked, emptied;
} fetching;

static ckpt_job *job_of(ckpt__source *source)
{
    return (ckpt_job *)(void *)((char *)source - offsetof(ckpt_job, source));
}

/* During a resume, all that is read belongs to the connection that made the offer. */
static int reading_connection(ckpt_job *job, uint64_t *connection)
{
    *connection = job->offer_connection;
    return job->phase == CKPT__OPENED ? CKPT_OK : ckpt__job_connect(job, connection);
}

static int ask(ckpt__source *source, const ckpt__message *question, ckpt__message *reply)
{
    ckpt_job *job = job_of(source);
    uint64_t connection = 0;
    pthread_mutex_lock(&job->lock);
    int rc = reading_connection(job, &connection);
    if (rc == CKPT_OK)
        rc = ckpt__job_ask(job, connection, question, reply);
    pthread_mutex_unlock(&job->lock);
    if (rc == CKPT_OK && reply->command != CKPT_CMD_ANSWER)
        return ckpt__fail(CKPT_EINVAL, "ckptd answered with command %u", reply->command);
    if (rc == CKPT_OK && reply->answer.code < 0)
        return ckpt__fail(reply->answer.code, "%s", reply->answer.text);
    return rc;
}

static int read_layout(ckpt__source *source, uint32_t rank, ckpt__layout **layout)
{
    ckpt__message reply = {};
    int rc = ask(source, CKPT__MESSAGE(ASK_LAYOUT, .ask = {source->seq, rank}), &reply);
    if (rc == CKPT_OK)
        rc = ckpt__layout_unpack(reply.answer.data, layout);
    ckpt__message_clear(&reply);
    return rc;
}

static int read_holders(ckpt__source *source, const char *name, ckpt__holders *holders)
{
    ckpt__message reply = {};
    int rc = ask(source, CKPT__MESSAGE(ASK_HOLDERS, .ask = {source->seq, 0, name}), &reply);
    if (rc == CKPT_OK)
        rc = ckpt__holders_unpack(reply.answer.data, holders);
    ckpt__message_clear(&reply);
    return rc;
}

static bool has_more(fetching *f)
{
    while (f->next.index < f->count && f->next.at == f->extents[f->next.index].bytes)
        f->next = (cursor){f->next.index + 1, 0};
    return f->next.index < f->count;
}

/* Joins extents of one rank within one slab of its stream, across gaps that save no chunk. */
static void plan_span(fetching *f, span *s)
{
    const ckpt__extent *first = &f->extents[f->next.index];
    s->from = f->next;
    s->offset = s->end = first->offset + f->next.at;
    uint64_t limit = (s->offset / CKPT__SLAB + 1) * CKPT__SLAB;
    while (s->end < limit && has_more(f)) {
        const ckpt__extent *extent = &f->extents[f->next.index];
        uint64_t start = extent->offset + f->next.at, end = extent->offset + extent->bytes;
        if (extent->rank != first->rank || start < s->end || start >= limit ||
            start / CKPT__CHUNK > s->end / CKPT__CHUNK + 1)
            break;
        s->end = end < limit ? end : limit;
        f->next.at = s->end - extent->offset;
    }
    s->to = f->next;
}

static int ask_for_span(fetching *f, const ckpt__held_slab *slab)
{
    ckpt_job *job = f->job;
    span *s = &f->spans[f->asked++ % READS_AHEAD];
    s->slab = *slab;
    plan_span(f, s);
    ckpt__read read = {job->source.seq, s->offset, f->extents[s->from.index].rank,
                       (uint32_t)(s->end - s->offset), slab->index};
    int rc = ckpt__job_send(job, f->connection, CKPT__MESSAGE(READ, .read = read));
    if (rc == CKPT_OK)
        ckpt__pool_move(&job->pool, slab->index, CKPT__SLAB_HELD, CKPT__SLAB_READING);
    return rc;
}

/* Waits for a slab only when none is on its way. */
static int read_ahead(fetching *f)
{
    ckpt__pool *pool = &f->job->pool;
    int rc = CKPT_OK;
    while (rc == CKPT_OK && f->asked - f->emptied < READS_AHEAD && has_more(f)) {
        ckpt__held_slab slab;
        if (f->asked == f->emptied)
            rc = ckpt__job_take_slab(f->job, f->connection, &slab);
        else if (!ckpt__pool_take_free(pool, &slab) && !ckpt__pool_take_cold(pool, &slab))
            break;
        if (rc == CKPT_OK) {
            ckpt__pool_warm(&slab);
            rc = ask_for_span(f, &slab);
        }
    }
    return rc;
}

static int deliver(const fetching *f, const span *s)
{
    int rc = CKPT_OK;
    for (size_t i = s->from.index; rc == CKPT_OK && i <= s->to.index && i < f->count; i++) {
        const ckpt__extent *extent = &f->extents[i];
        uint64_t from = i == s->from.index ? s->from.at : 0;
        uint64_t to = i == s->to.index ? s->to.at : extent->bytes;
        if (to > from)
            rc = f->sink(f->context, i, from, s->slab.bytes + (extent->offset + from - s->offset),
                         to - from);
    }
    return rc;
}

/* After an error it only waits for the slab to come back. */
static int empty_oldest(fetching *f, int rc)
{
    ckpt_job *job = f->job;
    const span *s = &f->spans[f->emptied++ % READS_AHEAD];
    while (job->pool.uses[s->slab.index] == CKPT__SLAB_READING && job->fatal.code == CKPT_OK)
        ckpt__job_wait(job);
    if (rc == CKPT_OK)
        rc = ckpt__job_standing(job, f->connection);
    if (rc == CKPT_OK && job->unread.code != CKPT_OK)
        rc = ckpt__fail(job->unread.code, "%s", job->unread.text);
    if (rc == CKPT_OK) {
        pthread_mutex_unlock(&job->lock);
        rc = deliver(f, s);
        pthread_mutex_lock(&job->lock);
    }
    ckpt__pool_move(&job->pool, s->slab.index, CKPT__SLAB_HELD, CKPT__SLAB_FREE);
    return rc;
}

static int fetch(ckpt__source *source, const ckpt__extent *extents, size_t count, ckpt__sink *sink,
                 void *context)
{
    ckpt_job *job = job_of(source);
    fetching f = {.job = job, .extents = extents, .count = count, .sink = sink, .context = context};
    pthread_mutex_lock(&job->lock);
    job->unread.code = CKPT_OK;
    /* It only copies what the workers give it, so they must not make way for it. */
    atomic_store(&job->page->activity, CKPT__WAITING);
    int rc = reading_connection(job, &f.connection);
    for (;;) {
        if (rc == CKPT_OK)
            rc = read_ahead(&f);
        if (f.emptied == f.asked)
            break;
        rc = empty_oldest(&f, rc);
    }
    atomic_store(&job->page->activity, CKPT__COMPUTING);
    pthread_mutex_unlock(&job->lock);
    return rc;
}

void ckpt__source_init(ckpt_job *job, const ckpt__verdict *offer)
{
    job->source =
        (ckpt__source){offer->seq, offer->step, offer->ranks, read_layout, read_holders, fetch};
}
