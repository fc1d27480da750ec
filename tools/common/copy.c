#include "tools/common/copy.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "libckpt/data/buffer.h"
#include "libckpt/data/clock.h"
#include "reader/snapshot.h"
#include "store/writer.h"
#include "tools/common/cli.h"

typedef struct {
    const copy_order *order;
    store_reader *reader;
    store_owner *owner;
    store_writer *writer;
    double next_beat;
    _Atomic uint64_t done;
} copying;

/* One rank's slabs, which two threads take in turn. */
typedef struct {
    copying *copy;
    uint32_t rank;
    uint64_t end;
    _Atomic uint64_t next;
    ckpt__failure helper_failure;
} stream;

static int tick(copying *self)
{
    if (ckpt__now() >= self->next_beat) {
        self->next_beat = ckpt__now() + 1;
        int rc = store_owner_beat(self->owner, nullptr);
        if (rc < 0)
            return rc;
    }
    return self->order->tick(self->order->context, self->done,
                             store_reader_info(self->reader)->bytes);
}

static int copy_slabs(stream *slabs, bool ticks)
{
    copying *self = slabs->copy;
    void *slab = aligned_alloc(CKPT__CHUNK, CKPT__SLAB);
    int rc = slab ? CKPT_OK : ckpt__no_memory();
    for (uint64_t at;
         rc == CKPT_OK && (at = atomic_fetch_add(&slabs->next, CKPT__SLAB)) < slabs->end;) {
        size_t bytes = slabs->end - at < CKPT__SLAB ? slabs->end - at : CKPT__SLAB;
        if ((rc = store_reader_read(self->reader, slabs->rank, at, bytes, slab)) == CKPT_OK &&
            (rc = store_writer_put(self->writer, slabs->rank, at, slab)) == CKPT_OK && ticks)
            rc = tick(self);
        self->done += bytes;
    }
    if (rc < 0)
        slabs->next = slabs->end;
    free(slab);
    return rc;
}

static void *help(void *context)
{
    stream *slabs = context;
    int rc = copy_slabs(slabs, false);
    ckpt__failure_set(&slabs->helper_failure, rc, ckpt_error());
    return nullptr;
}

static int copy_stream(copying *self, uint32_t rank, uint64_t end)
{
    stream slabs = {.copy = self, .rank = rank, .end = end};
    pthread_t helper;
    bool helped = end > CKPT__SLAB && pthread_create(&helper, nullptr, help, &slabs) == 0;
    int rc = copy_slabs(&slabs, true);
    if (helped)
        pthread_join(helper, nullptr);
    const ckpt__failure *failure = &slabs.helper_failure;
    return rc == CKPT_OK && failure->code < 0 ? ckpt__fail(failure->code, "%s", failure->text) : rc;
}

/* The copy has no earlier snapshot to carry anything from. */
static int copy_rank(copying *self, uint32_t rank)
{
    ckpt__layout *stored, *whole;
    int rc = store_reader_layout(self->reader, rank, &stored);
    if (rc < 0)
        return rc;
    rc = (whole = ckpt__layout_new()) ? CKPT_OK : ckpt__no_memory();
    for (size_t i = 0; rc == CKPT_OK && i < stored->count; i++) {
        ckpt__entry entry = stored->entries[i];
        entry.carried = false;
        rc = ckpt__layout_add(whole, &entry);
    }
    if (rc == CKPT_OK && (rc = store_writer_add_rank(self->writer, rank, whole)) == CKPT_OK)
        rc = copy_stream(self, rank, whole->end);
    ckpt__layout_release(whole);
    ckpt__layout_release(stored);
    return rc;
}

/* One part has room for one host's statistics, so those of several hosts are left behind. */
static int commit(copying *self, uint64_t *seq)
{
    store_info info = *store_reader_info(self->reader);
    ckpt_buffer statistics = {}, part = {};
    info.reason = self->order->reason ? (char *)self->order->reason : info.reason;
    int rc = store_reader_parts(self->reader) == 1
                 ? store_reader_statistics(self->reader, 0, &statistics)
                 : CKPT_OK;
    if (rc == CKPT_OK && (rc = store_writer_finish(self->writer, &statistics, &part)) == CKPT_OK &&
        (rc = tick(self)) == CKPT_OK)
        rc = store_commit(self->owner, &info, 0, (ckpt_buffer *[]){&part}, 1, seq);
    ckpt__buffer_destroy(&statistics);
    ckpt__buffer_destroy(&part);
    return rc;
}

static int copy_as_owner(copying *self, const store_job *job, uint64_t *seq)
{
    /* Mixed with another run's snapshots, a damaged copy would fall back to unrelated state. */
    if (store_owner_catalog(self->owner)->count)
        return ckpt__fail(
            CKPT_EINVAL,
            "the job %s has snapshots already; give another name, or run 'ckpt rm --all %s' first",
            self->order->job, self->order->job);
    store_save save = {.epoch = store_owner_epoch(self->owner),
                       .embedded = true,
                       .self_contained = self->order->self_contained};
    int rc = store_begin_run(self->owner, 0, "");
    if (rc < 0 || (rc = store_writer_new(job, &save, &self->writer)) < 0)
        return rc;
    for (uint32_t rank = 0; rc == CKPT_OK && rank < store_reader_info(self->reader)->ranks; rank++)
        rc = copy_rank(self, rank);
    if (rc == CKPT_OK)
        rc = commit(self, seq);
    store_writer_free(self->writer);
    return rc;
}

static int take(const store_job *job, const char *name, store_owner **owner)
{
    store_holder holder = {};
    store_holder words = {
        .launch = "", .description = "ckpt import", .socket = "", .addresses = ""};
    int rc = store_holder_read(job, &holder);
    if (rc == CKPT_OK)
        rc = holder.held ? ckpt__fail(CKPT_EBUSY, "the job %s is in use on %s; give another name",
                                      name, holder.host)
                         : store_owner_take(job, holder.epoch, &words, owner);
    store_holder_clear(&holder);
    return rc;
}

int copy_snapshot(const ckpt_snapshot *snapshot, const copy_order *order, uint64_t *seq)
{
    copying self = {.order = order, .reader = snapshot->reader};
    store_job *job;
    int rc = store_job_open(order->store, order->job, true, &job);
    if (rc < 0)
        return rc;
    if ((rc = take(job, order->job, &self.owner)) == CKPT_OK) {
        rc = copy_as_owner(&self, job, seq);
        store_owner_release(self.owner);
    }
    store_job_close(job);
    return rc;
}
