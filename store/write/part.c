/* A part from its beginning to its description. */
#include "store/write/part.h"

#include "store/write/summary.h"

/* A state up to this size is saved whole in one file: a pack would cost two more syncs. */
enum { INLINE_MAX = 256 << 10 };

int store_writer_new(const store_job *job, const store_save *save, store_writer **writer)
{
    if (!(*writer = calloc(1, sizeof **writer)))
        return ckpt__no_memory();
    (*writer)->job = job;
    (*writer)->save = *save;
    pthread_mutex_init(&(*writer)->lock, nullptr);
    store_base_init(&(*writer)->base, job, save->base);
    store_packs_init(&(*writer)->packs, job);
    return CKPT_OK;
}

int store_writer_lock(store_writer *writer)
{
    pthread_mutex_lock(&writer->lock);
    if (writer->finished)
        return ckpt__fail(CKPT_EORDER, "the part is already finished");
    return writer->status < 0 ? ckpt__fail(writer->status, "%s", writer->problem) : CKPT_OK;
}

int store_writer_unlock(store_writer *writer, int rc)
{
    if (rc < 0 && writer->status >= 0) {
        writer->status = rc;
        snprintf(writer->problem, sizeof writer->problem, "%s", ckpt_error());
    }
    pthread_mutex_unlock(&writer->lock);
    return rc;
}

bool store_writer_inlines(const store_writer *writer)
{
    return writer->save.embedded &&
           (writer->save.self_contained || writer->packs.expected <= INLINE_MAX);
}

static int name_draft(store_writer *writer)
{
    snprintf(writer->name, sizeof writer->name, STORE_EPOCH_NAME, writer->save.epoch);
    int rc = store_folder_open(&writer->job->folder, writer->name, &writer->work);
    if (rc < 0)
        return rc == CKPT_ENOENT ? store_superseded(writer->job) : rc;
    snprintf(writer->name, sizeof writer->name, STORE_DRAFT_NAME, writer->identity);
    writer->folder = &writer->work;
    return CKPT_OK;
}

static int begin_file(store_writer *writer)
{
    if (writer->db)
        return CKPT_OK;
    int rc = store_new_id(&writer->identity);
    if (rc < 0 || (writer->save.embedded && (rc = name_draft(writer)) < 0))
        return rc;
    if (!writer->save.embedded) {
        store_file_name(&(store_file){STORE_PART_FILE, writer->identity, 0}, writer->name);
        writer->folder = &writer->job->folder;
    }
    rc = store_db_write_metadata(writer->job->spares, writer->folder, writer->name, true,
                                 &writer->db);
    if (rc >= 0)
        writer->db->identity = writer->identity;
    return rc;
}

/* ---- Ranks ---- */

static void free_stream(store_stream *stream)
{
    for (uint64_t i = 0; stream->open_slabs && i < howmany(stream->layout->end, CKPT__SLAB); i++)
        free(stream->open_slabs[i]);
    ckpt__layout_release(stream->layout);
    store_map_clear(&stream->base.chunks);
    free(stream->type_ids);
    free(stream->tallies);
    free(stream->seams);
    free(stream->open_slabs);
    free(stream->slab_done);
    free(stream);
}

static int fill_stream(store_stream *stream)
{
    const ckpt__layout *layout = stream->layout;
    int rc = store_listing_of(stream->layout, &stream->listing);
    if (rc < 0)
        return rc;
    stream->slabs_left = howmany(layout->end, CKPT__SLAB);
    stream->type_ids = calloc(stream->listing->pattern_count + 1, sizeof *stream->type_ids);
    stream->tallies = reallocarray(nullptr, layout->count + 1, sizeof *stream->tallies);
    stream->open_slabs = calloc(stream->slabs_left + 1, sizeof(store_open_slab *));
    stream->slab_done = calloc(stream->slabs_left + 1, sizeof *stream->slab_done);
    if (!stream->type_ids || !stream->tallies || !stream->open_slabs || !stream->slab_done ||
        (stream->listing->has_seams &&
         !(stream->seams = calloc(layout->end / CKPT__CHUNK + 2, sizeof(store_seam)))))
        return ckpt__no_memory();
    for (size_t i = 0; i < layout->count; i++)
        stream->tallies[i] = STORE_EMPTY_TALLY;
    return CKPT_OK;
}

static int add_stream(store_writer *writer, uint32_t rank, ckpt__layout *layout,
                      store_stream **stream)
{
    if (rank > INT32_MAX || store_map_get(&writer->streams_by_rank, rank))
        return ckpt__fail(CKPT_EINVAL, "rank %" PRIu32 " is out of range, or came twice", rank);
    int rc = ckpt__grow(&writer->streams, writer->stream_count, sizeof(store_stream *));
    if (rc < 0)
        return rc;
    if (!(*stream = calloc(1, sizeof **stream)))
        return ckpt__no_memory();
    writer->streams[writer->stream_count++] = *stream;
    **stream = (store_stream){.rank = rank, .layout = ckpt__layout_retain(layout)};
    writer->packs.expected += layout->bytes;
    if ((rc = fill_stream(*stream)) < 0 || (rc = begin_file(writer)) < 0 ||
        (rc = store_write_patterns(writer, *stream)) < 0)
        return rc;
    return store_map_set(&writer->streams_by_rank, rank, (uintptr_t)*stream);
}

int store_writer_add_rank(store_writer *writer, uint32_t rank, ckpt__layout *layout)
{
    store_stream *stream = nullptr;
    int rc = store_writer_lock(writer);
    if (rc >= 0)
        rc = add_stream(writer, rank, layout, &stream);
    store_writer_unlock(writer, rc);
    if (rc >= 0 && !store_writer_inlines(writer))
        store_base_index_rank(&writer->base, rank, &stream->base);
    return rc;
}

/* ---- The end ---- */

static int compare_streams(const void *a, const void *b)
{
    return store_compare_keys(*(store_stream *const *)a, *(store_stream *const *)b);
}

static int list_ranks(store_writer *writer, store_summary *summary)
{
    if (writer->stream_count)
        qsort(writer->streams, writer->stream_count, sizeof(store_stream *), compare_streams);
    summary->rank_bytes = writer->stream_count * STORE_RANK_RECORD;
    if (!(summary->ranks = malloc(summary->rank_bytes + 1)))
        return ckpt__no_memory();
    for (size_t i = 0; i < writer->stream_count; i++) {
        const store_stream *stream = writer->streams[i];
        if (stream->slabs_left)
            return ckpt__fail(CKPT_EORDER, "rank %" PRIu64 " lacks %" PRIu64 " of its slabs",
                              stream->rank, stream->slabs_left);
        store_put(summary->ranks + i * STORE_RANK_RECORD, STORE_RANK_RECORD, stream->rank);
        summary->bytes += stream->layout->bytes;
    }
    return CKPT_OK;
}

static void list_pack(store_summary *summary, const store_pack *pack)
{
    if (!pack->used)
        return;
    store_pack_encode(pack, summary->packs + summary->pack_bytes);
    summary->pack_bytes += STORE_PACK_RECORD;
}

/* A record starts with its id, big-endian. */
static int compare_pack_records(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(uint64_t));
}

static int list_packs(const store_writer *writer, store_summary *summary)
{
    if (!(summary->packs = calloc(writer->base.pack_count + STORE_LANES, STORE_PACK_RECORD)))
        return ckpt__no_memory();
    for (size_t i = 0; i < writer->base.pack_count; i++)
        list_pack(summary, &writer->base.packs[i].pack);
    for (size_t i = 0; i < STORE_LANES; i++) {
        list_pack(summary, &writer->packs.lanes[i].pack);
        summary->stored_bytes += writer->packs.lanes[i].pack.bytes;
    }
    qsort(summary->packs, summary->pack_bytes / STORE_PACK_RECORD, STORE_PACK_RECORD,
          compare_pack_records);
    return CKPT_OK;
}

static int finish_files(store_writer *writer, const ckpt_buffer *statistics, store_summary *summary)
{
    store_part_row row = {.statistics = store_bytes_of(statistics)};
    int rc = list_ranks(writer, summary);
    if (rc < 0 || (rc = store_packs_complete(&writer->packs)) < 0 ||
        (rc = begin_file(writer)) < 0 ||
        (rc = store_write_entries(writer, &row.buckets, &summary->nans)) < 0 ||
        (rc = store_packs_finish(&writer->packs)) < 0 || (rc = list_packs(writer, summary)) < 0)
        return rc;
    row.packs = (store_bytes){summary->packs, summary->pack_bytes};
    if ((rc = store_db_insert(writer->db, STORE_PART, 0, &row)) < 0 ||
        (rc = store_db_finish(writer->db, !summary->embedded, &summary->file_bytes)) < 0)
        return rc;
    summary->identity = writer->identity;
    summary->stored_bytes += summary->embedded ? 0 : summary->file_bytes;
    /* The names of new files must be durable before a snapshot that needs them is. */
    return summary->stored_bytes ? store_folder_sync(&writer->job->folder) : CKPT_OK;
}

int store_writer_finish(store_writer *writer, const ckpt_buffer *statistics, ckpt_buffer *part)
{
    store_summary summary = {.embedded = writer->save.embedded};
    int rc = store_writer_lock(writer);
    if (rc >= 0 && (rc = finish_files(writer, statistics, &summary)) >= 0 &&
        (rc = store_summary_pack(&summary, part)) >= 0)
        writer->finished = true;
    store_summary_clear(&summary);
    return store_writer_unlock(writer, rc);
}

void store_writer_free(store_writer *writer)
{
    if (!writer)
        return;
    store_packs_destroy(&writer->packs, writer->finished);
    store_db_free(writer->db);
    if (writer->folder && !writer->finished)
        store_disk_unlink(writer->folder->fd, writer->name, 0);
    for (size_t i = 0; i < writer->stream_count; i++)
        free_stream(writer->streams[i]);
    free(writer->streams);
    store_map_clear(&writer->streams_by_rank);
    store_map_clear(&writer->type_ids);
    store_map_clear(&writer->written_types);
    store_free_workspaces(writer->workspaces);
    store_reader_close(writer->newest);
    store_base_destroy(&writer->base);
    store_folder_close(&writer->work);
    free(writer);
}
