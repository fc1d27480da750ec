/* A rank's bytes: each chunk is read, decoded and checked against its hash. */
#include "store/codec/codec.h"

#include <stdckdint.h>

#include "store/read/snapshot.h"

enum {
    SLABS_AHEAD = 3,
    /* Reading ahead pays for large requests, from packs that hold a fair share of their part. */
    LARGE_REQUEST = 1 << 20,
    LARGE_PACK = 4 << 20,
    FAIR_SHARE = 16,
};

typedef struct {
    store_codec codec;
    unsigned char stored[CKPT__CHUNK], whole[CKPT__CHUNK];
} workspace;

typedef struct {
    store_reader *reader;
    store_rank rank;
    uint64_t start, end;
    unsigned char *out;
    store_db *db; /* the latest file, kept while chunks come from it */
    uint64_t pack;
    workspace *space; /* made when a chunk cannot go straight to `out` */
} request;

static bool worth_reading_ahead(const store_part *part, uint64_t id)
{
    const store_pack *pack = store_find_pack(part, id);
    return pack && pack->bytes >= LARGE_PACK && pack->used >= part->used / FAIR_SHARE;
}

static void read_ahead(const request *r, const store_slab *slab, bool now)
{
    for (size_t i = 0; i < slab->count;) {
        const store_chunk *first = &slab->chunks[i];
        uint64_t start = first->offset, end = start + first->stored_bytes;
        for (i++; i < slab->count && slab->chunks[i].pack == first->pack &&
                  slab->chunks[i].offset == end;
             i++)
            end += slab->chunks[i].stored_bytes;
        if (!worth_reading_ahead(r->rank.part, first->pack))
            continue;
        store_locate_in_pack(&start, &end);
        store_ahead_request(r->reader->ahead, first->pack, start, end, now);
    }
}

/* What fails here fails again, and is reported, when it is really needed. */
static void read_slabs_ahead(const request *r, uint64_t index)
{
    uint64_t end = MIN(index + 1 + SLABS_AHEAD, howmany(r->rank.row.end, CKPT__SLAB));
    store_slab slab;
    while (++index < end && store_read_slab(r->reader, &r->rank, index, &slab) >= 0)
        read_ahead(r, &slab, false);
}

static int use_file(request *r, uint64_t pack)
{
    if (r->db && r->pack == pack)
        return CKPT_OK;
    store_give_back(r->reader, r->db, CKPT_OK);
    r->pack = pack;
    return store_borrow(r->reader, store_file_of(r->reader, r->rank.part, pack), &r->db);
}

static int need_workspace(request *r)
{
    if (r->space)
        return CKPT_OK;
    if (!(r->space = malloc(sizeof *r->space)))
        return ckpt__no_memory();
    store_codec_init(&r->space->codec);
    return CKPT_OK;
}

static int decode_chunk(request *r, const store_chunk *chunk, unsigned char *data)
{
    int rc = need_workspace(r);
    if (rc < 0 ||
        (rc = store_db_read(r->db, chunk->offset, chunk->stored_bytes, r->space->stored)) < 0)
        return rc;
    rc = store_decode(&r->space->codec, r->space->stored, chunk->stored_bytes, data, chunk->bytes);
    return rc == CKPT_EDAMAGED ? store_db_damaged(r->db, "a chunk cannot be decoded") : rc;
}

static int read_chunk(request *r, const store_chunk *chunk, unsigned char *data)
{
    int rc = use_file(r, chunk->pack);
    if (rc >= 0)
        rc = chunk->stored_bytes == chunk->bytes
                 ? store_db_read(r->db, chunk->offset, chunk->bytes, data)
                 : decode_chunk(r, chunk, data);
    if (rc < 0)
        return rc;
    store_hash hash = store_hash_of(data, chunk->bytes);
    return store_hash_equal(&hash, &chunk->hash)
               ? CKPT_OK
               : store_db_damaged(r->db, "a chunk does not match its hash");
}

/* Delivers what the request wants of the chunk at `offset` of the stream. */
static int deliver_chunk(request *r, const store_chunk *chunk, uint64_t offset)
{
    uint64_t start = MAX(offset, r->start), end = MIN(offset + chunk->bytes, r->end);
    if (start >= end)
        return CKPT_OK;
    unsigned char *out = r->out + (start - r->start);
    if (!chunk->stored_bytes) {
        memset(out, 0, end - start);
        return CKPT_OK;
    }
    /* `out` may be shared with a process that scribbles on it, so damage is confirmed elsewhere. */
    int rc;
    if (end - start == chunk->bytes && (rc = read_chunk(r, chunk, out)) != CKPT_EDAMAGED)
        return rc;
    if ((rc = need_workspace(r)) >= 0 && (rc = read_chunk(r, chunk, r->space->whole)) >= 0)
        memcpy(out, r->space->whole + (start - offset), end - start);
    return rc;
}

static int deliver_slab(request *r, uint64_t index)
{
    store_slab slab;
    int rc = store_read_slab(r->reader, &r->rank, index, &slab);
    if (rc < 0)
        return rc;
    if (r->end - r->start >= LARGE_REQUEST && r->rank.part->used >= LARGE_PACK) {
        read_ahead(r, &slab, true);
        read_slabs_ahead(r, index);
    }
    for (size_t i = 0; i < slab.count && rc >= 0; i++)
        rc = deliver_chunk(r, &slab.chunks[i], index * CKPT__SLAB + i * CKPT__CHUNK);
    return rc;
}

int store_reader_read(store_reader *reader, uint32_t rank, uint64_t offset, size_t bytes, void *out)
{
    request r = {.reader = reader, .start = offset, .out = out};
    if (ckd_add(&r.end, offset, bytes))
        return ckpt__fail(CKPT_EINVAL, "the range to read has no end");
    int rc = store_find_rank(reader, rank, &r.rank);
    for (uint64_t index = offset / CKPT__SLAB; rc >= 0 && bytes && index * CKPT__SLAB < r.end;)
        rc = deliver_slab(&r, index++);
    if (r.space)
        store_codec_destroy(&r.space->codec);
    free(r.space);
    return store_give_back(reader, r.db, rc);
}

static store_chunk_info describe(const store_reader *reader, const store_part *part,
                                 const store_chunk *chunk)
{
    store_chunk_info info = {.bytes = chunk->bytes,
                             .stored_bytes = chunk->stored_bytes,
                             .file = store_file_of(reader, part, chunk->pack)};
    memcpy(info.hash, &chunk->hash, sizeof info.hash);
    return info;
}

int store_reader_chunks(store_reader *reader, uint32_t rank, uint64_t first, size_t count,
                        store_chunk_info *chunks)
{
    store_rank found;
    store_slab slab;
    int rc = store_find_rank(reader, rank, &found);
    for (size_t i = 0; rc >= 0 && i < count; i++) {
        size_t within = (first + i) % STORE_SLAB_CHUNKS;
        if ((i == 0 || within == 0) &&
            (rc = store_read_slab(reader, &found, (first + i) / STORE_SLAB_CHUNKS, &slab)) < 0)
            return rc;
        if (within >= slab.count)
            return ckpt__fail(CKPT_EINVAL, "rank %" PRIu32 " has no such chunk", rank);
        chunks[i] = describe(reader, found.part, &slab.chunks[within]);
    }
    return rc;
}
