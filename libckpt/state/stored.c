/* The public calls that list and read what a snapshot holds. */
#include <inttypes.h>

#include "libckpt/data/sized.h"
#include "libckpt/state/transfer.h"

/* One saved rank. `catalog` is nullptr on a fresh start, and `source` once the job has moved on. */
typedef struct {
    ckpt__state *state;
    ckpt__source *source;
    ckpt__catalog *catalog;
} saved_rank;

static int open_rank(ckpt_job *job, int rank, saved_rank *saved)
{
    *saved = (saved_rank){};
    int rc = ckpt__state_of(job, &saved->state);
    if (rc < 0 || (rc = saved->state->hooks.source(saved->state->hooks.job, &saved->source)) < 0 ||
        !saved->source)
        return rc;
    if (rank < CKPT_MY_RANK || rank >= (int64_t)saved->source->ranks)
        return ckpt__fail(CKPT_ENOENT,
                          "the snapshot has the ranks 0 to %" PRIu32 ", and no rank %d",
                          saved->source->ranks - 1, rank);
    uint32_t number = rank < 0 ? ckpt__own_rank(saved->state, saved->source) : (uint32_t)rank;
    return ckpt__catalog_get(saved->state, saved->source, number, &saved->catalog);
}

/* The resume leaves this rank's own list behind, so that needs the snapshot no longer. */
static int open_list(ckpt_job *job, int rank, saved_rank *saved)
{
    ckpt__state *state;
    int rc = ckpt__state_of(job, &state);
    if (rc < 0)
        return rc;
    if (rank != CKPT_MY_RANK || !state->resumed)
        return open_rank(job, rank, saved);
    ckpt__catalog *own = &state->catalogs.own;
    if (!own->layout || own->seq != state->restored_seq)
        own = &state->catalogs.first;
    *saved = (saved_rank){.state = state, .catalog = state->restored_seq ? own : nullptr};
    return CKPT_OK;
}

static int find_listed(const saved_rank *saved, const char *name, const ckpt__entry **entry)
{
    int rc = ckpt__check_region_name(name);
    if (rc < 0)
        return rc;
    if (!saved->catalog || !saved->catalog->layout)
        return ckpt__fail(CKPT_ENOENT, "region \"%s\" is not stored: the run has no snapshot yet",
                          name);
    if ((rc = ckpt__catalog_entry(saved->catalog, name, entry)) == CKPT_OK && !*entry)
        return ckpt__fail(CKPT_ENOENT, "rank %" PRIu32 " saved no region \"%s\"",
                          saved->catalog->rank, name);
    return rc;
}

/* Only rank 0 knows the size of a shared file or buffer. */
static int with_bytes(const saved_rank *saved, uint32_t *rank, const ckpt__entry **entry)
{
    const ckpt__entry *whole = nullptr;
    ckpt__catalog *first = &saved->state->catalogs.first;
    *rank = saved->catalog->rank;
    if ((*entry)->spread != CKPT__SHARED || *rank == 0)
        return CKPT_OK;
    int rc = saved->source ? ckpt__catalog_get(saved->state, saved->source, 0, &first) : CKPT_OK;
    if (rc == CKPT_OK && first->layout && first->seq == saved->catalog->seq)
        rc = ckpt__catalog_entry(first, (*entry)->name, &whole);
    if (whole) {
        *entry = whole;
        *rank = 0;
    }
    return rc;
}

static int describe(const saved_rank *saved, const ckpt__entry *entry, ckpt_region_info *info)
{
    uint32_t rank;
    int rc = with_bytes(saved, &rank, &entry);
    ckpt_region_info filled = {.name = entry->name,
                               .type = entry->type,
                               .count = entry->count,
                               .kind = ckpt__entry_kind(entry),
                               .order = entry->order,
                               .shared = entry->spread == CKPT__SHARED,
                               .block = entry->spread == CKPT__BLOCK,
                               .ndims = entry->ndims};
    for (uint32_t i = 0; i < entry->ndims; i++) {
        filled.extents[i] = entry->shape[i];
        filled.global[i] = filled.block ? entry->global[i] : 0;
        filled.start[i] = filled.block ? entry->start[i] : 0;
    }
    return rc < 0 ? rc : ckpt__hand_over(info, &filled, sizeof filled);
}

int ckpt_stored_ranks(ckpt_job *job)
{
    ckpt__state *state;
    ckpt__source *source;
    int rc = ckpt__state_of(job, &state);
    if (rc < 0 || (rc = state->hooks.source(state->hooks.job, &source)) < 0)
        return rc;
    return source ? (int)source->ranks : 0;
}

int ckpt_stored_count(ckpt_job *job, int rank)
{
    saved_rank saved;
    int rc = open_list(job, rank, &saved);
    return rc < 0 || !saved.catalog ? rc : (int)saved.catalog->layout->count;
}

int ckpt_stored_at(ckpt_job *job, int rank, size_t index, ckpt_region_info *info)
{
    saved_rank saved;
    int rc = open_list(job, rank, &saved);
    if (rc < 0)
        return rc;
    size_t count = saved.catalog ? saved.catalog->layout->count : 0;
    if (index >= count)
        return ckpt__fail(CKPT_ENOENT, "%zu regions are stored, so none has the index %zu", count,
                          index);
    return describe(&saved, &saved.catalog->layout->entries[index], info);
}

int ckpt_stored_find(ckpt_job *job, int rank, const char *name, ckpt_region_info *info)
{
    saved_rank saved;
    const ckpt__entry *entry;
    int rc = open_list(job, rank, &saved);
    if (rc < 0 || (rc = find_listed(&saved, name, &entry)) < 0)
        return rc;
    return describe(&saved, entry, info);
}

/* Sets up `reader`, a region that belongs to no state, to receive a stored one. */
static int open_reader(ckpt_job *job, int rank, const char *name, saved_rank *saved,
                       const ckpt__entry **stored, ckpt__region *reader)
{
    uint32_t holder;
    int rc = open_rank(job, rank, saved);
    if (rc < 0 || (rc = find_listed(saved, name, stored)) < 0 ||
        (rc = with_bytes(saved, &holder, stored)) < 0)
        return rc;
    if ((*stored)->spread == CKPT__SHARED && holder != 0)
        return ckpt__fail(CKPT_ENOENT, "region \"%s\" is shared, but rank 0 did not save it", name);
    reader->origin =
        (ckpt__origin){.rank = holder, .offset = (*stored)->offset, .bytes = (*stored)->bytes};
    return CKPT_OK;
}

static int fetch(const saved_rank *saved, ckpt__region *reader, bool as_array)
{
    ckpt__transfer transfer = {.source = saved->source};
    int rc = ckpt__transfer_end(&transfer, as_array ? ckpt__transfer_array(&transfer, reader)
                                                    : ckpt__transfer_buffer(&transfer, reader));
    if (rc == CKPT_EDAMAGED)
        return ckpt__context(rc, "damage needs an older snapshot, with `ckpt-restart --seq`");
    if (rc == CKPT_OK && !saved->state->resumed)
        saved->state->read_seq = saved->source->seq;
    return rc;
}

static int refuse_kind(const ckpt__entry *stored, const char *call)
{
    char text[CKPT__ENTRY_TEXT];
    return ckpt__fail(CKPT_EMISMATCH, "the snapshot has %s, which %s cannot read",
                      ckpt__entry_text(stored, text), call);
}

static int read_elements(const saved_rank *saved, const ckpt__entry *stored, ckpt__region *reader,
                         size_t *count, const ckpt_type *type)
{
    uint64_t needed, room = *count;
    ckpt_region_kind kind = ckpt__entry_kind(stored);
    if (kind == CKPT_REGION_CALLBACKS || kind == CKPT_REGION_LOG)
        return refuse_kind(stored, "ckpt_read");
    int rc = ckpt__type_adapt(stored->type, type, &reader->origin.view);
    if (rc < 0 || (rc = ckpt__type_recount(stored->type, stored->count, type, &needed)) < 0)
        return rc;
    *count = needed;
    if (needed > room)
        return ckpt__fail(CKPT_ESPACE, "%" PRIu64 " elements are stored, with room for %" PRIu64,
                          needed, room);
    bool as_array = stored->kind == CKPT__ARRAY || stored->kind == CKPT__FILE;
    if ((rc = fetch(saved, reader, as_array)) < 0 || as_array)
        return rc;
    return ckpt_unpack_exact(&reader->origin.loaded, reader->data, needed, type);
}

int ckpt_read(ckpt_job *job, int rank, const char *name, void *data, size_t *count,
              const ckpt_type *type)
{
    saved_rank saved;
    const ckpt__entry *stored;
    ckpt__region reader = {.data = data};
    if (!count || (*count && !data))
        return ckpt__fail(CKPT_EINVAL, "ckpt_read needs a destination, and its room in *count");
    int rc = ckpt__type_check(type);
    if (rc < 0 || (rc = open_reader(job, rank, name, &saved, &stored, &reader)) < 0)
        return rc;
    rc = read_elements(&saved, stored, &reader, count, type);
    ckpt__origin_clear(&reader.origin);
    return ckpt__about(rc, name);
}

int ckpt_read_with(ckpt_job *job, int rank, const char *name, ckpt_load_fn *load, void *context)
{
    saved_rank saved;
    const ckpt__entry *stored;
    ckpt__region reader = {};
    if (!load)
        return ckpt__fail(CKPT_EINVAL, "ckpt_read_with needs a load callback");
    int rc = open_reader(job, rank, name, &saved, &stored, &reader);
    if (rc < 0)
        return rc;
    if (ckpt__entry_kind(stored) != CKPT_REGION_CALLBACKS)
        rc = refuse_kind(stored, "ckpt_read_with");
    else if ((rc = fetch(&saved, &reader, false)) == CKPT_OK)
        rc = ckpt__run_load(saved.state, load, context, &reader.origin.loaded);
    ckpt__origin_clear(&reader.origin);
    return ckpt__about(rc, name);
}
