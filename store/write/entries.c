/* The rows that describe a part's ranks, regions and types. */
#include "store/write/part.h"

enum {
    BUCKET_NAMES = 512,
    SHAPE_TEXT = 3 * CKPT__DIMS_MAX * 24 + 16,
};

static int write_type(store_writer *writer, const ckpt_type *type, uint64_t *id)
{
    if ((*id = store_map_get(&writer->type_ids, (uintptr_t)type)))
        return CKPT_OK;
    ckpt_buffer description = {};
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

static int write_pattern(store_writer *writer, store_stream *stream, size_t number)
{
    const store_pattern *pattern = &stream->listing->patterns[number];
    const ckpt__entry *entry = pattern->example;
    int rc = write_type(writer, entry->type, &stream->type_ids[number]);
    if (rc < 0)
        return rc;
    unsigned char extents[3 * CKPT__DIMS_MAX * 8];
    char shape[SHAPE_TEXT];
    store_patterns_row row = {.kind = entry->kind,
                              .spread = entry->spread,
                              .type = stream->type_ids[number],
                              .count = entry->count,
                              .bytes = entry->bytes,
                              .order = entry->order,
                              .extents = {extents, describe_shape(entry, extents, shape)},
                              .shape = shape,
                              .range = pattern->elements.range};
    return store_db_insert(writer->db, STORE_PATTERNS,
                           store_rank_key((uint32_t)stream->rank, number), &row);
}

int store_write_patterns(store_writer *writer, store_stream *stream)
{
    int rc = CKPT_OK;
    for (size_t i = 0; i < stream->listing->pattern_count && rc >= 0; i++)
        rc = write_pattern(writer, stream, i);
    return rc;
}

/* ---- Groups of regions ---- */

static uint64_t nans_at_seams(const store_stream *stream, size_t index, const ckpt__form *form)
{
    const ckpt__entry *entry = &stream->layout->entries[index];
    uint64_t nans = 0;
    for (uint64_t at = CKPT__CHUNK; at < entry->bytes; at += CKPT__CHUNK)
        nans += store_seam_nans(form, at, entry->bytes,
                                &stream->seams[(entry->offset + at) / CKPT__CHUNK]);
    return nans;
}

static store_stats final_stats(const store_stream *stream, size_t index)
{
    const store_elements *elements = &store_pattern_of(stream->listing, index)->elements;
    const store_tally *tally = &stream->tallies[index];
    store_stats stats = {.nans = tally->nans};
    if (elements->form.kind == CKPT__CLASS_STRUCT) {
        stats.nans += nans_at_seams(stream, index, &elements->form);
    } else if (elements->range != STORE_NO_RANGE && tally->min > tally->max) {
        stats.min.u = 1; /* from 1 to 0: the empty range */
    } else if (elements->range != STORE_NO_RANGE) {
        stats.min = store_number_of(elements, tally->min);
        stats.max = store_number_of(elements, tally->max);
    }
    return stats;
}

/* A number for each region of a group. It is stored empty if all are 0. */
typedef struct {
    unsigned char numbers[STORE_GROUP_MAX * 8];
    uint64_t any_bits;
} column;

static void put_number(column *c, size_t i, uint64_t number)
{
    store_put(c->numbers + 8 * i, 8, number);
    c->any_bits |= number;
}

static store_bytes bytes_of(const column *c, size_t count)
{
    return (store_bytes){c->numbers, c->any_bits ? 8 * count : 0};
}

static int write_group(store_db *db, const store_stream *stream, const store_group *group,
                       uint64_t id, uint64_t *all_nans)
{
    const store_listing *listing = stream->listing;
    column min, max, nans;
    min.any_bits = max.any_bits = nans.any_bits = 0;
    for (size_t i = 0; i < group->count; i++) {
        store_stats stats = final_stats(stream, group->first + i);
        put_number(&min, i, stats.min.u);
        put_number(&max, i, stats.max.u);
        put_number(&nans, i, stats.nans);
        *all_nans += stats.nans;
    }
    store_entries_row row = {.rank = (uint32_t)stream->rank,
                             .offset = stream->layout->entries[group->first].offset,
                             .names = (char *)listing->names.bytes + group->names,
                             .list = {listing->records + group->first * STORE_REGION_RECORD,
                                      group->count * STORE_REGION_RECORD},
                             .min = bytes_of(&min, group->count),
                             .max = bytes_of(&max, group->count),
                             .nans = bytes_of(&nans, group->count)};
    return store_db_insert(db, STORE_ENTRIES, id, &row);
}

/* ---- The index of names ----
 * Unlike an index of SQLite's, buckets with digests can prove that a name is absent. */

typedef struct {
    unsigned char *records; /* of all buckets, end to end */
    size_t *ends;           /* of what each bucket has so far, in records */
    uint64_t buckets;
} name_index;

/* Leaves room in each bucket for just the names that it will get. */
static int begin_index(const store_writer *writer, name_index *index)
{
    size_t names = 0;
    for (size_t i = 0; i < writer->stream_count; i++)
        names += writer->streams[i]->layout->count;
    if (names > UINT32_MAX)
        return ckpt__fail(CKPT_ELIMIT, "a host's ranks may have at most 2^32 - 1 regions in all");
    index->buckets = 1 + names / BUCKET_NAMES;
    index->records = malloc(names * STORE_NAME_RECORD + 1);
    index->ends = calloc(index->buckets + 1, sizeof *index->ends);
    if (!index->records || !index->ends)
        return ckpt__no_memory();
    for (size_t i = 0; i < writer->stream_count; i++) {
        const store_stream *stream = writer->streams[i];
        for (size_t k = 0, count = stream->layout->count; k < count; k++)
            index->ends[store_bucket_of(stream->listing->keys[k], index->buckets) + 1]++;
    }
    for (size_t i = 1; i < index->buckets; i++)
        index->ends[i] += index->ends[i - 1];
    return CKPT_OK;
}

static void index_names(name_index index, const uint32_t *keys, size_t count, uint64_t id)
{
    for (size_t i = 0; i < count; i++) {
        size_t place = index.ends[store_bucket_of(keys[i], index.buckets)]++;
        store_put(index.records + place * STORE_NAME_RECORD, STORE_NAME_RECORD,
                  (uint64_t)keys[i] << 32 | id);
    }
}

static int write_index(store_db *db, const name_index *index)
{
    int rc = CKPT_OK;
    for (size_t i = 0, start = 0; i < index->buckets && rc >= 0; start = index->ends[i++])
        rc = store_db_insert(db, STORE_NAMES, i,
                             &(store_list_row){{index->records + start * STORE_NAME_RECORD,
                                                (index->ends[i] - start) * STORE_NAME_RECORD}});
    return rc;
}

static int write_ranks(store_writer *writer, const name_index *index, uint64_t *nans)
{
    int rc = CKPT_OK;
    uint64_t id = 0;
    for (size_t i = 0; i < writer->stream_count && rc >= 0; i++) {
        const store_stream *stream = writer->streams[i];
        const store_listing *listing = stream->listing;
        store_ranks_row row = {id, listing->group_count, listing->pattern_count,
                               stream->layout->end};
        rc = store_db_insert(writer->db, STORE_RANKS, stream->rank, &row);
        for (size_t k = 0; k < listing->group_count && rc >= 0; k++, id++) {
            const store_group *group = &listing->groups[k];
            index_names(*index, listing->keys + group->first, group->count, id);
            rc = write_group(writer->db, stream, group, id, nans);
        }
    }
    return rc;
}

int store_write_entries(store_writer *writer, uint64_t *buckets, uint64_t *nans)
{
    name_index index = {};
    int rc = begin_index(writer, &index);
    if (rc >= 0 && (rc = write_ranks(writer, &index, nans)) >= 0)
        rc = write_index(writer->db, &index);
    *buckets = index.buckets;
    free(index.records);
    free(index.ends);
    return rc;
}
