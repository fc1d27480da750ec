#include "tests/state/rig.h"

#include <sys/param.h>

#include "libckpt/data/error.h"

static int give_layout(ckpt__source *source, uint32_t rank, ckpt__layout **layout)
{
    assert_true(rank < source->ranks);
    *layout = ckpt__layout_retain(((snapshot *)source)->layouts[rank]);
    return CKPT_OK;
}

static int give_holders(ckpt__source *source, const char *name, ckpt__holders *holders)
{
    snapshot *saved = (snapshot *)source;
    saved->holders_asked++;
    for (uint32_t rank = 0; rank < source->ranks; rank++)
        for (size_t i = 0; i < saved->layouts[rank]->count; i++)
            if (strcmp(saved->layouts[rank]->entries[i].name, name) == 0)
                OK(ckpt__holders_add(holders, rank, &saved->layouts[rank]->entries[i]));
    return CKPT_OK;
}

/* Pieces have random lengths, so they end inside elements. */
static int fetch(ckpt__source *source, const ckpt__extent *extents, size_t count, ckpt__sink *sink,
                 void *context)
{
    snapshot *saved = (snapshot *)source;
    for (size_t i = 0; i < count; i++) {
        const ckpt__extent *extent = &extents[i];
        assert_true(extent->offset + extent->bytes <= saved->layouts[extent->rank]->end);
        assert_true(i == 0 || extent[-1].rank < extent->rank || extent[-1].offset < extent->offset);
        for (uint64_t at = 0, bytes; at < extent->bytes; at += bytes) {
            bytes = 1 + random_below(extent->bytes - at);
            if ((saved->fetched += bytes) > saved->damaged_after)
                return ckpt__fail(CKPT_EDAMAGED, "a chunk is damaged");
            OK(sink(context, i, at, saved->streams[extent->rank] + extent->offset + at, bytes));
        }
    }
    return CKPT_OK;
}

static void free_snapshot(void *thing)
{
    snapshot *saved = thing;
    for (int rank = 0; rank < RANKS_MAX; rank++) {
        ckpt__layout_release(saved->layouts[rank]);
        free(saved->streams[rank]);
    }
    free(saved);
}

snapshot *new_snapshot(uint32_t ranks)
{
    static uint64_t seq;
    snapshot *saved = at_test_end(calloc(1, sizeof *saved), free_snapshot);
    saved->source = (ckpt__source){++seq, 0, ranks, give_layout, give_holders, fetch};
    saved->damaged_after = UINT64_MAX;
    return saved;
}

static int give_source(void *job, ckpt__source **source)
{
    *source = (ckpt__source *)RIG(job)->offer;
    return CKPT_OK;
}

static void note_size(void *job, uint64_t bytes)
{
    RIG(job)->announced = bytes;
}

static void note_line(void *job, ckpt_log_level, const char *line)
{
    RIG(job)->log = text("%s%s\n", RIG(job)->log, line);
}

static void free_job(void *job)
{
    ckpt__state_free(STATE(job));
    free(job);
}

ckpt_job *new_rank(uint32_t rank, uint32_t size)
{
    rig *job = at_test_end(calloc(1, sizeof *job), free_job);
    *job = (rig){.rank = rank, .log = ""};
    OK(ckpt__state_new(&(ckpt__state_hooks){rank, size, job, give_source, note_size, note_line},
                       &job->head.state));
    return (ckpt_job *)job;
}

ckpt_job *new_job(void)
{
    return new_rank(0, 1);
}

/* Through a buffer, as on the way to ckptd. */
static ckpt__layout *sent(const ckpt__layout *layout)
{
    ckpt__layout *copy;
    ckpt_buffer *buffer = ckpt_buffer_new();
    OK(ckpt__layout_pack(layout, buffer));
    OK(ckpt__layout_unpack(buffer, &copy));
    ckpt_buffer_free(buffer);
    return copy;
}

static void carry(const rig *job, const ckpt__entry *entry, unsigned char *stream)
{
    const ckpt__layout *earlier = job->newest->layouts[job->rank];
    for (size_t i = 0; i < earlier->count; i++) {
        const ckpt__entry *from = &earlier->entries[i];
        if (strcmp(from->name, entry->name) == 0 && from->bytes == entry->bytes) {
            memcpy(stream + entry->offset, job->newest->streams[job->rank] + from->offset,
                   from->bytes);
            return;
        }
    }
    fail_with("%s is carried, but the newest snapshot lacks it", entry->name);
}

int capture(ckpt_job *handle, snapshot *into)
{
    rig *job = RIG(handle);
    int rc = ckpt__state_begin(job->head.state, ++job->captures, &job->layout);
    if (rc < 0)
        return rc;
    const ckpt__layout *layout = into->layouts[job->rank] = sent(job->layout);
    unsigned char *stream = into->streams[job->rank] = calloc(layout->end + 1, 1);
    for (uint64_t offset = 0; rc == CKPT_OK && offset < layout->end; offset += CKPT__SLAB)
        rc = ckpt__state_fill(job->head.state, offset, stream + offset);
    ckpt__state_end(job->head.state);
    for (size_t i = 0; i < layout->count; i++)
        if (layout->entries[i].carried)
            carry(job, &layout->entries[i], stream);
    return rc;
}

snapshot *save(ckpt_job *job)
{
    snapshot *saved = new_snapshot(1);
    OK(capture(job, saved));
    ckpt__state_settled(STATE(job), RIG(job)->captures, true);
    return RIG(job)->newest = saved;
}

int resume(ckpt_job *job, snapshot *from)
{
    int rc;
    ckpt__source *source = (ckpt__source *)from;
    RIG(job)->offer = from;
    if (from && ((rc = ckpt__state_check(STATE(job), source)) < 0 ||
                 (rc = ckpt__state_load(STATE(job), source)) < 0))
        return rc;
    return ckpt__state_apply(STATE(job), source);
}

const char *changed_region(ckpt_job *job, snapshot *since)
{
    const char *name;
    OK(ckpt__state_find_change(STATE(job), &since->source, &name));
    return name ? name : "";
}

void *random_bytes(size_t count)
{
    unsigned char *bytes = at_test_end(malloc(count + 1), free);
    for (size_t i = 0; i < count; i += sizeof(uint64_t))
        memcpy(bytes + i, &(uint64_t){random_below(UINT64_MAX)}, MIN(count - i, sizeof(uint64_t)));
    return bytes;
}

void assert_error_has(const char *const *parts)
{
    for (; *parts; parts++)
        assert_contains(ckpt_error(), *parts);
}

int save_int(void *context, ckpt_buffer *buffer)
{
    return ckpt_pack(buffer, context, 1, CKPT_INT);
}

int load_int(void *context, ckpt_buffer *buffer)
{
    return ckpt_unpack_exact(buffer, context, 1, CKPT_INT);
}
