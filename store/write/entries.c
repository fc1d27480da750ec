/* The rows that describe a part's ranks, regions and types. */
#include "store/write/part.h"

enum {
    BUCKET_NAMES = 128,
    SHAPE_TEXT = 3 * CKPT__DIMS_MAX * 24 + 16,
};

static int write_type(store_writer *writer, const ckpt_type *type, uint64_t *id)
{
    ckpt_buffer description = {0};
    int rc = ckpt_pack(&description, &type, 1, CKPT_TYPE);
    if (rc < 0)
        return rc;
    /* Each rank has its own copy of a type, and its hash brings them together. */
    *id = store_key_of(description.bytes, description.size) >> 1 | 1;
    char text[CKPT__TYPE_TEXT];
    if (!store_map_get(&writer->written_types, *id) &&
        (rc = store_map_set(&writer->written_types, *id, 1)) >= 0)
        rc = store_db_insert(
            writer->db, STORE_TYPES, *id,
            &(store_types_row){ckpt__type_text(type, text), store_bytes_of(&description)});
    ckpt__buffer_destroy(&description);
    return rc < 0 ? rc : store_map_set(&writer->type_ids, (uintptr_t)type, *id);
}

int store_write_types(store_writer *writer, store_stream *stream)
{
    int rc = CKPT_OK;
    for (size_t i = 0; i < stream->layout->count && rc >= 0; i++) {
        const ckpt_type *type = stream->layout->entries[i].type;
        if (!(stream->type_ids[i] = store_map_get(&writer->type_ids, (uintptr_t)type)))
            rc = write_type(writer, type, &stream->type_ids[i]);
    }
    return rc;
}

/* As numbers, and for people: "4 x 8", or for a block "4 x 8 of 16 x 8 at 12, 0". */
static size_t describe_shape(const ckpt__entry *entry, unsigned char *extents, char *text)
{
    static const char *const leads[] = {"", " of ", " at "}, *const joints[] = {" x ", " x ", ", "};
    const uint64_t *lists[] = {entry->shape, entry->global, entry->start};
    size_t size = 0, length = 0;
    *text = '\0';
    for (size_t list = 0; list < (entry->spread == CKPT__BLOCK ? 3 : 1); list++)
        for (size_t i = 0; i < entry->ndims; i++, size += 8) {
            store_put(extents + size, 8, lists[list][i]);
            length += (size_t)snprintf(text + length, SHAPE_TEXT - length, "%s%" PRIu64,
                                       i ? joints[list] : leads[list], lists[list][i]);
        }
    return size;
}

static store_stats final_stats(const store_stream *stream, size_t index)
{
    const ckpt__entry *entry = &stream->layout->entries[index];
    ckpt__form form = store_form_of(entry);
    store_tally tally = stream->tallies[index];
    for (uint64_t at = CKPT__CHUNK; form.kind == CKPT__CLASS_STRUCT && at < entry->bytes;
         at += CKPT__CHUNK)
        tally.nans += store_seam_nans(&form, at, entry->bytes,
                                      &stream->seams[(entry->offset + at) / CKPT__CHUNK]);
    return store_stats_of(&form, &tally);
}

static int write_entry(store_db *db, const store_stream *stream, size_t index, uint64_t id,
                       uint64_t *nans)
{
    const ckpt__entry *entry = &stream->layout->entries[index];
    unsigned char extents[3 * CKPT__DIMS_MAX * 8];
    char shape[SHAPE_TEXT];
    store_stats stats = final_stats(stream, index);
    store_entries_row row = {.rank = (uint32_t)stream->rank,
                             .name = entry->name,
                             .kind = entry->kind,
                             .spread = entry->spread,
                             .type = stream->type_ids[index],
                             .count = entry->count,
                             .offset = entry->offset,
                             .bytes = entry->bytes,
                             .order = entry->order,
                             .extents = {extents, describe_shape(entry, extents, shape)},
                             .shape = shape,
                             .range = stats.kind,
                             .min = {stats.kind == STORE_REAL, stats.min},
                             .max = {stats.kind == STORE_REAL, stats.max},
                             .nans = stats.nans};
    *nans += stats.nans;
    return store_db_insert(db, STORE_ENTRIES, id, &row);
}

/* Unlike an index of SQLite's, buckets with digests can prove that a name is absent. */
typedef struct {
    unsigned char *records;
    size_t count;
} bucket;

static int index_name(bucket *buckets, uint64_t bucket_count, const char *name, uint64_t id)
{
    uint32_t key = store_name_key(name);
    bucket *own = &buckets[key % bucket_count];
    int rc = store_grow(&own->records, own->count, STORE_NAME_RECORD);
    if (rc < 0)
        return rc;
    unsigned char *record = own->records + own->count++ * STORE_NAME_RECORD;
    store_put(record, 4, key);
    store_put(record + 4, 8, id);
    return CKPT_OK;
}

static int write_ranks(store_writer *writer, bucket *buckets, uint64_t bucket_count, uint64_t *nans)
{
    int rc = CKPT_OK;
    uint64_t id = 0;
    for (size_t i = 0; i < writer->stream_count && rc >= 0; i++) {
        const store_stream *stream = writer->streams[i];
        const ckpt__layout *layout = stream->layout;
        rc = store_db_insert(writer->db, STORE_RANKS, stream->rank,
                             &(store_ranks_row){id, layout->count, layout->end});
        for (size_t index = 0; index < layout->count && rc >= 0; index++, id++)
            if ((rc = write_entry(writer->db, stream, index, id, nans)) >= 0)
                rc = index_name(buckets, bucket_count, layout->entries[index].name, id);
    }
    return rc;
}

int store_write_entries(store_writer *writer, uint64_t *bucket_count, uint64_t *nans)
{
    size_t entries = 0;
    for (size_t i = 0; i < writer->stream_count; i++)
        entries += writer->streams[i]->layout->count;
    *bucket_count = 1 + entries / BUCKET_NAMES;
    bucket *buckets = calloc(*bucket_count, sizeof *buckets);
    if (!buckets)
        return ckpt__no_memory();
    int rc = write_ranks(writer, buckets, *bucket_count, nans);
    for (uint64_t i = 0; i < *bucket_count; i++) {
        store_list_row row = {{buckets[i].records, buckets[i].count * STORE_NAME_RECORD}};
        if (rc >= 0)
            rc = store_db_insert(writer->db, STORE_NAMES, i, &row);
        free(buckets[i].records);
    }
    free(buckets);
    return rc;
}
