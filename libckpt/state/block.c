/* Lists of extents in this file run from the slowest dimension to the fastest, so that C and
 * Fortran order need no separate code. */
#include "libckpt/state/block.h"
#include "libckpt/data/array.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* The global cells from `low` up to, but without, `high`. */
typedef struct {
    uint64_t low[CKPT_DIMS_MAX], high[CKPT_DIMS_MAX];
} box;

/* A box that one saved block supplies. In the stream it is runs of `run` bytes, in nested loops. */
typedef struct ckpt__piece {
    uint32_t rank, nloops;
    uint64_t offset, run;
    struct {
        uint64_t count, stride;
    } loops[CKPT_DIMS_MAX];
    const ckpt_type *type; /* puts the runs, side by side, in their place in memory */
} piece;

/* A search for the cells of a region: `missing` holds those that no piece supplies yet. */
typedef struct {
    ckpt__region *region;
    uint32_t ndims;
    box *missing;
    size_t count;
} search;

static box box_of(const ckpt__entry *entry)
{
    box cells = {};
    for (uint32_t i = 0; i < entry->ndims; i++) {
        uint32_t axis = ckpt__axis(entry, i);
        cells.low[i] = entry->start[axis];
        cells.high[i] = entry->start[axis] + entry->shape[axis];
    }
    return cells;
}

/* False if they share no cell. */
static bool intersect(const box *a, const box *b, uint32_t ndims, box *both)
{
    for (uint32_t i = 0; i < ndims; i++) {
        both->low[i] = MAX(a->low[i], b->low[i]);
        both->high[i] = MIN(a->high[i], b->high[i]);
        if (both->low[i] >= both->high[i])
            return false;
    }
    return true;
}

static int add_missing(search *s, const box *cells)
{
    if (ckpt__grow(&s->missing, s->count, sizeof *s->missing) < 0)
        return CKPT_ENOMEM;
    s->missing[s->count++] = *cells;
    return CKPT_OK;
}

/* Adds what lies in `rest` around `taken`: at most two boxes for each dimension. */
static int add_remainder(search *s, box rest, const box *taken)
{
    int rc = CKPT_OK;
    for (uint32_t i = 0; rc == CKPT_OK && i < s->ndims; i++) {
        box below = rest, above = rest;
        below.high[i] = rest.low[i] = taken->low[i];
        above.low[i] = rest.high[i] = taken->high[i];
        if (below.low[i] < below.high[i])
            rc = add_missing(s, &below);
        if (rc == CKPT_OK && above.low[i] < above.high[i])
            rc = add_missing(s, &above);
    }
    return rc;
}

/* Fast dimensions that the box spans whole merge into one run. */
static void find_runs(piece *part, const ckpt__entry *stored, const box *cells)
{
    box held = box_of(stored);
    uint64_t stride = part->run = ckpt_type_size(stored->type);
    part->offset = stored->offset;
    for (uint32_t i = stored->ndims; i-- > 0;) {
        uint64_t count = cells->high[i] - cells->low[i];
        part->offset += (cells->low[i] - held.low[i]) * stride;
        if (part->run == stride) {
            part->run *= count;
        } else {
            part->loops[part->nloops].count = count;
            part->loops[part->nloops++].stride = stride;
        }
        stride *= held.high[i] - held.low[i];
    }
}

static int place_in_memory(piece *part, const search *s, const ckpt__entry *stored,
                           const box *cells)
{
    box mine = box_of(&s->region->entry);
    uint64_t corner[CKPT_DIMS_MAX], extents[CKPT_DIMS_MAX];
    for (uint32_t i = 0; i < s->ndims; i++) {
        corner[i] = cells->low[i] - mine.low[i];
        extents[i] = cells->high[i] - cells->low[i];
    }
    const ckpt_type *view;
    int rc = ckpt__type_adapt(stored->type, s->region->entry.type, &view);
    if (rc < 0)
        return rc;
    rc = ckpt__block_box_type(s->region, corner, extents, view, &part->type);
    if (rc == CKPT_OK && !part->type)
        part->type = ckpt_type_retain(view);
    ckpt_type_release(view);
    return rc;
}

static int add_piece(search *s, uint32_t rank, const ckpt__entry *stored, const box *cells)
{
    ckpt__origin *origin = &s->region->origin;
    if (ckpt__grow(&origin->pieces, origin->npieces, sizeof(piece)) < 0)
        return CKPT_ENOMEM;
    piece *part = &origin->pieces[origin->npieces++];
    *part = (piece){.rank = rank};
    find_runs(part, stored, cells);
    return place_in_memory(part, s, stored, cells);
}

static int check_array(const ckpt__region *region, const ckpt__entry *stored)
{
    const ckpt__entry *mine = &region->entry;
    bool same = stored->spread == CKPT__BLOCK && stored->ndims == mine->ndims;
    for (uint32_t i = 0; same && i < mine->ndims; i++)
        same = stored->global[ckpt__axis(stored, i)] == mine->global[ckpt__axis(mine, i)];
    if (!same)
        return ckpt__mismatch(region, stored, nullptr);
    int rc = ckpt__type_adapt(stored->type, mine->type, nullptr);
    if (rc == CKPT_EMISMATCH)
        return ckpt__mismatch(region, stored, ckpt_error());
    if (rc == CKPT_OK && ckpt_type_size(stored->type) != ckpt_type_size(mine->type))
        return ckpt__mismatch(region, stored, nullptr);
    return rc;
}

static int take_from(search *s, uint32_t rank, const ckpt__entry *stored)
{
    int rc = check_array(s->region, stored);
    if (rc < 0)
        return rc;
    s->region->origin.found = true;
    box held = box_of(stored), both = {};
    /* Downwards, so that the boxes that this adds, or moves from the end, are not met again. */
    for (size_t i = s->count; rc == CKPT_OK && i-- > 0;) {
        if (!intersect(&s->missing[i], &held, s->ndims, &both))
            continue;
        box whole = s->missing[i];
        s->missing[i] = s->missing[--s->count];
        if ((rc = add_piece(s, rank, stored, &both)) == CKPT_OK)
            rc = add_remainder(s, whole, &both);
    }
    return rc;
}

static int take_from_others(search *s, ckpt__source *source)
{
    ckpt__holders holders = {};
    int rc = source->holders(source, s->region->entry.name, &holders);
    for (size_t i = 0; rc == CKPT_OK && i < holders.count; i++)
        rc = take_from(s, holders.ranks[i], &holders.entries[i]);
    ckpt__holders_clear(&holders);
    return rc;
}

static int refuse_gap(const search *s)
{
    char cell[CKPT_DIMS_MAX * 24] = "";
    for (uint32_t i = 0; i < s->ndims; i++)
        snprintf(cell + strlen(cell), sizeof cell - strlen(cell), "%s%" PRIu64, i ? ", " : "",
                 s->missing[0].low[ckpt__axis(&s->region->entry, i)]);
    return ckpt__fail(CKPT_EMISMATCH,
                      "the stored blocks leave a gap: no rank saved the cell (%s) of the global "
                      "array. Resume with the blocks that were saved, or " CKPT__START_ANEW,
                      cell);
}

/* With an unchanged decomposition a rank's own block is enough, and it asks for no other. */
int ckpt__block_match(ckpt__state *state, ckpt__source *source, ckpt__region *region)
{
    search s = {.region = region, .ndims = region->entry.ndims};
    box mine = box_of(&region->entry);
    const ckpt__entry *own = nullptr;
    uint32_t rank = state->hooks.rank;
    int rc = region->entry.count ? add_missing(&s, &mine) : CKPT_OK;
    if (rc == CKPT_OK && rank < source->ranks)
        rc = ckpt__catalog_find(state, source, &rank, region->entry.name, &own);
    if (rc == CKPT_OK && own)
        rc = take_from(&s, rank, own);
    if (rc == CKPT_OK && (s.count || !own))
        rc = take_from_others(&s, source);
    if (rc == CKPT_OK && s.count && region->origin.found)
        rc = refuse_gap(&s);
    free(s.missing);
    return rc;
}

static int request_runs(ckpt__transfer *transfer, const piece *part, uint32_t nloops,
                        uint64_t offset, ckpt__request *request)
{
    int rc = CKPT_OK;
    if (nloops == 0) {
        request->from = (ckpt__extent){part->rank, offset, part->run};
        rc = ckpt__transfer_add(transfer, request);
        request->at += part->run;
        return rc;
    }
    for (uint64_t i = 0; rc == CKPT_OK && i < part->loops[nloops - 1].count; i++)
        rc = request_runs(transfer, part, nloops - 1, offset + i * part->loops[nloops - 1].stride,
                          request);
    return rc;
}

int ckpt__block_request(ckpt__transfer *transfer, const ckpt__region *region)
{
    int rc = CKPT_OK;
    for (size_t i = 0; rc == CKPT_OK && i < region->origin.npieces; i++) {
        const piece *part = &region->origin.pieces[i];
        ckpt__request request = {
            .type = part->type, .memory = region->data, .name = region->entry.name};
        rc = request_runs(transfer, part, part->nloops, part->offset, &request);
    }
    return rc;
}

void ckpt__pieces_free(piece *pieces, size_t count)
{
    for (size_t i = 0; i < count; i++)
        ckpt_type_release(pieces[i].type);
    free(pieces);
}

int ckpt__state_pack_blocks(const ckpt__state *state, ckpt_buffer *buffer)
{
    int rc = CKPT_OK;
    for (const ckpt__region *region = state->first; rc == CKPT_OK && region;
         region = region->next) {
        const ckpt__entry *entry = &region->entry;
        if (entry->spread != CKPT__BLOCK)
            continue;
        uint64_t cells[] = {1, 1};
        for (uint32_t i = 0; i < entry->ndims; i++) {
            cells[0] *= entry->shape[i];
            cells[1] *= entry->global[i];
        }
        if ((rc = ckpt_pack(buffer, &entry->name, 1, CKPT_STRING)) == CKPT_OK)
            rc = ckpt_pack(buffer, cells, CKPT__COUNT(cells), CKPT_UINT64);
    }
    return rc;
}
