/* A chunk's way into a part: hash it, look for it in the base, tally it, encode it, write it. */
#include "store/codec/codec.h"
#include "store/write/part.h"

/* So many chunks are written at once, while they are still in the processor's cache. */
enum { BATCH = 4 };

struct store_workspace {
    store_workspace *next;
    size_t lane;
    store_base_cursor cursor;
    store_piece pieces[BATCH];
    size_t piece_count, encoded_bytes;
    store_codec codec;
    unsigned char encoded[BATCH * CKPT__CHUNK];
};

/* One call's work on one slab. */
typedef struct {
    store_writer *writer;
    store_stream *stream;
    store_workspace *space;
    uint64_t number;
    store_open_slab done;
    size_t hinted_entry;
    store_hint hint; /* for that entry, unless its count is 0 */
} task;

/* The entries that share a chunk. */
typedef struct {
    uint64_t offset;
    size_t first, end, largest;
    uint32_t bytes;
} span;

static span span_at(const ckpt__layout *layout, uint64_t offset)
{
    size_t first = ckpt__layout_seek(layout, offset);
    span s = {offset, first, first, first, 0};
    for (; s.end < layout->count && layout->entries[s.end].offset < offset + CKPT__CHUNK; s.end++) {
        const ckpt__entry *entry = &layout->entries[s.end];
        if (entry->bytes)
            s.bytes = (uint32_t)MIN(entry->offset + entry->bytes - offset, CKPT__CHUNK);
        if (entry->bytes > layout->entries[s.largest].bytes)
            s.largest = s.end;
    }
    return s;
}

static const ckpt__entry *largest_entry(const task *t, const span *s)
{
    return &t->stream->layout->entries[s->largest];
}

/* ---- Statistics ---- */

/* Equal bytes have equal tallies only under the same type, begun at the same place within it. */
static uint32_t form_key(const task *t, const span *s)
{
    const ckpt__entry *entry = largest_entry(t, s);
    if (entry->bytes < CKPT__CHUNK)
        return 0;
    unsigned char form[16];
    store_put(form, 8, t->stream->type_ids[store_pattern_number(t->stream->listing, s->largest)]);
    store_put(form + 8, 8, (s->offset - entry->offset) % store_form_of(entry).width);
    return (uint32_t)store_key_of(form, sizeof form) | 1;
}

static void keep_seams(store_stream *stream, const span *s, const unsigned char *data)
{
    store_seam *before = &stream->seams[s->offset / CKPT__CHUNK];
    memcpy(before->bytes + STORE_SEAM_SIDE, data, MIN(s->bytes, STORE_SEAM_SIDE));
    if (s->bytes == CKPT__CHUNK)
        memcpy(before[1].bytes, data + CKPT__CHUNK - STORE_SEAM_SIDE, STORE_SEAM_SIDE);
}

/* Small regions lie in one chunk each, so no other thread has their tallies. */
static void tally_small_regions(store_stream *stream, const span *s, const unsigned char *data)
{
    for (size_t i = s->first; i < s->end; i++) {
        const ckpt__entry *entry = &stream->layout->entries[i];
        if (entry->bytes)
            stream->tallies[i] =
                store_tally_whole(&store_pattern_of(stream->listing, i)->elements,
                                  data + (entry->offset - s->offset), entry->bytes);
    }
}

static void tally_chunk(task *t, const span *s, const unsigned char *data, const store_chunk *found,
                        store_chunk *chunk)
{
    if (!chunk->form) {
        tally_small_regions(t->stream, s, data);
        return;
    }
    const ckpt__entry *entry = largest_entry(t, s);
    ckpt__form form = store_form_of(entry);
    /* One value of a chunk of zeroes speaks for all. */
    size_t bytes = chunk->stored_bytes ? s->bytes : MIN(s->bytes, STORE_WIDTH_MAX);
    chunk->tally = found && found->form == chunk->form
                       ? found->tally
                       : store_tally_of(&form, s->offset - entry->offset, data, bytes);
    if (form.kind == CKPT__CLASS_STRUCT && t->stream->seams)
        keep_seams(t->stream, s, data);
}

/* ---- Storing ---- */

static int flush_pieces(task *t)
{
    store_workspace *space = t->space;
    size_t count = space->piece_count;
    space->piece_count = space->encoded_bytes = 0;
    if (!count)
        return CKPT_OK;
    if (!store_writer_inlines(t->writer))
        return store_packs_write(&t->writer->packs, &space->lane, space->pieces, count);
    int rc = store_writer_lock(t->writer);
    if (rc >= 0)
        rc = store_append_pieces(t->writer->db, 0, space->pieces, count);
    return store_writer_unlock(t->writer, rc);
}

static int write_chunk(task *t, const span *s, const unsigned char *data, store_chunk *chunk)
{
    store_workspace *space = t->space;
    if (!t->hint.count || t->hinted_entry != s->largest) {
        t->hint = store_hint_for(largest_entry(t, s));
        t->hinted_entry = s->largest;
    }
    store_plan plan;
    bool thorough = store_packs_spend_slack(&t->writer->packs, s->bytes);
    unsigned char *out = space->encoded + space->encoded_bytes;
    size_t size = store_plan_chunk(data, s->bytes, &t->hint, thorough, &plan)
                      ? store_encode(&space->codec, &plan, data, s->bytes, out)
                      : 0;
    space->encoded_bytes += size;
    chunk->stored_bytes = size ? (uint32_t)size : s->bytes;
    space->pieces[space->piece_count++] = (store_piece){size ? out : data, chunk};
    return space->piece_count == BATCH ? flush_pieces(t) : CKPT_OK;
}

static store_chunk *begin_chunk(task *t, const span *s)
{
    size_t index = s->offset % CKPT__SLAB / CKPT__CHUNK;
    t->done.present |= (uint32_t)1 << index;
    t->done.slab.chunks[index] = (store_chunk){.bytes = s->bytes, .form = form_key(t, s)};
    return &t->done.slab.chunks[index];
}

static const store_chunk *find_in_base(task *t, const store_chunk *chunk)
{
    return store_base_find(&t->writer->base, &t->stream->base, &t->space->cursor, chunk);
}

static bool refer(task *t, const store_chunk *found, store_chunk *chunk)
{
    if (!found || !store_base_refer(&t->writer->base, found))
        return false;
    chunk->pack = found->pack;
    chunk->offset = found->offset;
    chunk->stored_bytes = found->stored_bytes;
    return true;
}

static bool all_zero(const unsigned char *data, size_t bytes)
{
    return !bytes || (!data[0] && !memcmp(data, data + 1, bytes - 1));
}

static int store_one(task *t, const span *s, const unsigned char *data)
{
    store_chunk *chunk = begin_chunk(t, s);
    if (all_zero(data, s->bytes)) {
        tally_chunk(t, s, data, nullptr, chunk);
        return CKPT_OK;
    }
    chunk->hash = store_hash_of(data, s->bytes);
    chunk->stored_bytes = s->bytes;
    const store_chunk *found = find_in_base(t, chunk);
    tally_chunk(t, s, data, found, chunk);
    return refer(t, found, chunk) ? CKPT_OK : write_chunk(t, s, data, chunk);
}

/* ---- Slabs ---- */

static int write_slab_row(store_writer *writer, store_stream *stream, uint64_t number,
                          const store_slab *slab)
{
    unsigned char list[STORE_SLAB_CHUNKS * STORE_CHUNK_RECORD];
    for (size_t i = 0; i < slab->count; i++) {
        store_chunk_encode(&slab->chunks[i], list + i * STORE_CHUNK_RECORD);
        if (slab->chunks[i].form) {
            size_t entry = ckpt__layout_seek(stream->layout, number * CKPT__SLAB + i * CKPT__CHUNK);
            store_tally_add(&stream->tallies[entry], &slab->chunks[i].tally);
        }
    }
    stream->slab_done[number] = true;
    stream->slabs_left--;
    return store_db_insert(writer->db, STORE_SLABS, store_rank_key((uint32_t)stream->rank, number),
                           &(store_list_row){{list, slab->count * STORE_CHUNK_RECORD}});
}

/* A slab with carried chunks is completed by several calls, in any order. */
static int record_slab(task *t)
{
    store_open_slab **open = &t->stream->open_slabs[t->number], *done = &t->done;
    if (t->stream->slab_done[t->number] || (*open && (*open)->present & done->present))
        return ckpt__fail(CKPT_EORDER, "a slab of rank %" PRIu64 " came twice", t->stream->rank);
    for (size_t i = 0; *open && i < done->slab.count; i++)
        if ((*open)->present >> i & 1)
            done->slab.chunks[i] = (*open)->slab.chunks[i];
    done->present |= *open ? (*open)->present : 0;
    free(*open);
    *open = nullptr;
    if ((size_t)__builtin_popcount(done->present) == done->slab.count)
        return write_slab_row(t->writer, t->stream, t->number, &done->slab);
    if (!(*open = malloc(sizeof **open)))
        return ckpt__no_memory();
    **open = *done;
    return CKPT_OK;
}

static int take_workspace(store_writer *writer, store_workspace **space)
{
    if ((*space = writer->workspaces)) {
        writer->workspaces = (*space)->next;
    } else if ((*space = malloc(sizeof **space))) {
        (*space)->lane = 0;
        (*space)->cursor.index = nullptr;
        store_codec_init(&(*space)->codec);
    } else {
        return ckpt__no_memory();
    }
    (*space)->piece_count = (*space)->encoded_bytes = 0;
    return CKPT_OK;
}

void store_free_workspaces(store_workspace *first)
{
    for (store_workspace *next; first; first = next) {
        next = first->next;
        store_codec_destroy(&first->codec);
        free(first);
    }
}

static int begin_task(store_writer *writer, store_stream *stream, uint64_t number, task *t)
{
    *t = (task){.writer = writer, .stream = stream, .number = number};
    t->done.slab.count = store_slab_chunks(stream->layout->end, number);
    int rc = store_writer_lock(writer);
    if (rc >= 0)
        rc = take_workspace(writer, &t->space);
    store_writer_unlock(writer, rc);
    return rc;
}

static int end_task(task *t, int rc)
{
    if (rc >= 0)
        rc = flush_pieces(t);
    int status = store_writer_lock(t->writer);
    t->space->next = t->writer->workspaces;
    t->writer->workspaces = t->space;
    if (rc >= 0 && status >= 0 && t->done.present)
        rc = record_slab(t);
    return store_writer_unlock(t->writer, status < 0 ? status : rc);
}

int store_put_slab(store_writer *writer, store_stream *stream, uint64_t number,
                   const unsigned char *slab, uint32_t chunks)
{
    task t;
    int rc = begin_task(writer, stream, number, &t);
    if (rc < 0)
        return rc;
    for (size_t i = 0; i < t.done.slab.count && rc >= 0; i++) {
        span s = span_at(stream->layout, number * CKPT__SLAB + i * CKPT__CHUNK);
        if (chunks >> i & 1)
            rc = store_one(&t, &s, slab + i * CKPT__CHUNK);
    }
    return end_task(&t, rc);
}

/* The tallies of structs need bytes at the seams, so those are always read. */
static bool refer_unread(task *t, const span *s, const store_chunk *known)
{
    if (known->bytes != s->bytes || known->form != form_key(t, s) ||
        store_form_of(largest_entry(t, s)).kind == CKPT__CLASS_STRUCT)
        return false;
    store_chunk chunk = *known;
    if (known->stored_bytes && !refer(t, find_in_base(t, known), &chunk))
        return false;
    *begin_chunk(t, s) = chunk;
    return true;
}

int store_refer_slab(store_writer *writer, store_stream *stream, uint64_t number,
                     const store_slab *known, uint32_t *chunks)
{
    task t;
    int rc = begin_task(writer, stream, number, &t);
    if (rc < 0)
        return rc;
    for (size_t i = 0; i < t.done.slab.count; i++) {
        span s = span_at(stream->layout, number * CKPT__SLAB + i * CKPT__CHUNK);
        if ((*chunks >> i & 1) && refer_unread(&t, &s, &known->chunks[i]))
            *chunks &= ~((uint32_t)1 << i);
    }
    return end_task(&t, CKPT_OK);
}
