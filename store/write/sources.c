/* The two sources of a part's chunks: captured slabs, and regions carried over from the newest
 * snapshot. A carried region has its chunks to itself. */
#include "store/write/part.h"

static int fail_part(store_writer *writer, int rc)
{
    if (rc >= 0)
        return rc;
    pthread_mutex_lock(&writer->lock);
    return store_writer_unlock(writer, rc);
}

static int find_stream(store_writer *writer, uint32_t rank, store_stream **stream)
{
    int rc = store_writer_lock(writer);
    *stream = (store_stream *)(uintptr_t)store_map_get(&writer->streams_by_rank, rank);
    if (rc >= 0 && !*stream)
        rc = ckpt__fail(CKPT_EORDER, "rank %" PRIu32 " has not given its regions", rank);
    store_writer_unlock(writer, rc);
    return rc;
}

static uint32_t captured_chunks(const ckpt__layout *layout, uint64_t offset)
{
    uint32_t chunks = 0;
    for (size_t i = 0; i < store_slab_chunks(layout->end, offset / CKPT__SLAB); i++) {
        size_t entry = ckpt__layout_seek(layout, offset + i * CKPT__CHUNK);
        chunks |= (uint32_t)!layout->entries[entry].carried << i;
    }
    return chunks;
}

int store_writer_put(store_writer *writer, uint32_t rank, uint64_t offset, const void *slab)
{
    store_stream *stream;
    int rc = find_stream(writer, rank, &stream);
    if (rc < 0)
        return rc;
    if (offset % CKPT__SLAB || offset >= stream->layout->end)
        return fail_part(writer, ckpt__fail(CKPT_EINVAL, "rank %" PRIu32 " has no slab at %" PRIu64,
                                            rank, offset));
    return store_put_slab(writer, stream, offset / CKPT__SLAB, slab,
                          captured_chunks(stream->layout, offset));
}

/* ---- Carried regions ---- */

typedef struct {
    store_writer *writer;
    store_stream *stream;
    store_rank source;
    unsigned char *slab;
} carrier;

/* The records of `count` chunks of the source, from the one at `from`. */
static int list_source(const carrier *c, uint64_t from, size_t count, store_chunk *chunks)
{
    store_slab slab = {};
    for (size_t i = 0; i < count; i++, from += CKPT__CHUNK) {
        size_t within = from % CKPT__SLAB / CKPT__CHUNK;
        int rc = i && within
                     ? CKPT_OK
                     : store_read_slab(c->writer->newest, &c->source, from / CKPT__SLAB, &slab);
        if (rc < 0)
            return rc;
        chunks[i] = slab.chunks[within];
    }
    return CKPT_OK;
}

/* Carries `bytes` from the source's offset `from` to `to`, within one slab. */
static int carry_piece(const carrier *c, uint64_t from, uint64_t to, size_t bytes)
{
    size_t first = to % CKPT__SLAB / CKPT__CHUNK, count = howmany(bytes, CKPT__CHUNK);
    uint32_t chunks = (uint32_t)((((uint64_t)1 << count) - 1) << first);
    store_slab known = {};
    int rc = list_source(c, from, count, known.chunks + first);
    if (rc < 0 ||
        (rc = store_refer_slab(c->writer, c->stream, to / CKPT__SLAB, &known, &chunks)) < 0 ||
        !chunks)
        return rc;
    size_t skipped = ((size_t)__builtin_ctz(chunks) - first) * CKPT__CHUNK;
    size_t end = MIN(bytes, (32 - (size_t)__builtin_clz(chunks) - first) * CKPT__CHUNK);
    rc = store_reader_read(c->writer->newest, c->source.rank, from + skipped, end - skipped,
                           c->slab + to % CKPT__SLAB + skipped);
    return rc < 0 ? rc : store_put_slab(c->writer, c->stream, to / CKPT__SLAB, c->slab, chunks);
}

static int open_source(carrier *c)
{
    store_writer *writer = c->writer;
    int rc = store_writer_lock(writer);
    if (rc >= 0 && !writer->newest)
        rc = store_reader_open(writer->job, writer->save.newest, &writer->newest);
    pthread_mutex_unlock(&writer->lock);
    if (rc < 0 || (rc = store_find_rank(writer->newest, (uint32_t)c->stream->rank, &c->source)) < 0)
        return rc;
    c->slab = calloc(1, CKPT__SLAB);
    return c->slab ? CKPT_OK : ckpt__no_memory();
}

static int carry_entry(carrier *c, size_t index)
{
    const ckpt__entry *entry = &c->stream->layout->entries[index];
    store_region old;
    int rc = c->slab ? CKPT_OK : open_source(c);
    if (rc < 0 || (rc = store_find_entry(c->writer->newest, &c->source, entry->name, &old)) < 0)
        return rc;
    if (old.bytes != entry->bytes || old.offset % CKPT__CHUNK)
        return ckpt__fail(CKPT_EMISMATCH, "it had %" PRIu64 " bytes there, not %" PRIu64, old.bytes,
                          entry->bytes);
    for (uint64_t done = 0, bytes; done < entry->bytes && rc >= 0; done += bytes) {
        bytes = MIN(entry->bytes - done, CKPT__SLAB - (entry->offset + done) % CKPT__SLAB);
        rc = carry_piece(c, old.offset + done, entry->offset + done, bytes);
    }
    return rc;
}

int store_writer_carry(store_writer *writer, uint32_t rank)
{
    carrier c = {.writer = writer};
    int rc = find_stream(writer, rank, &c.stream);
    for (size_t i = 0; rc >= 0 && c.stream->listing->carries && i < c.stream->layout->count; i++) {
        const ckpt__entry *entry = &c.stream->layout->entries[i];
        if (entry->carried && entry->bytes && (rc = carry_entry(&c, i)) < 0)
            ckpt__add_context("cannot carry \"%s\" over from snapshot %" PRIu64, entry->name,
                              writer->save.newest);
    }
    free(c.slab);
    return fail_part(writer, rc);
}
