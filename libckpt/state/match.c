/* Finds the stored value of one region, and checks that it fits. */
#include <inttypes.h>

#include "libckpt/state/block.h"

static bool same_shape(const ckpt__region *region, const ckpt__entry *stored)
{
    const ckpt__entry *mine = &region->entry;
    if (!mine->ndims || !stored->ndims)
        return true;
    if (mine->ndims != stored->ndims)
        return false;
    for (uint32_t i = 0; i < mine->ndims; i++) {
        uint32_t axis = ckpt__axis(mine, i);
        if (axis + 1 != region->auto_extent &&
            mine->shape[axis] != stored->shape[ckpt__axis(stored, i)])
            return false;
    }
    return true;
}

/* A fixed parameter's count is compared with its value, so that the refusal shows both values. */
static int match_elements(ckpt__region *region, const ckpt__entry *stored)
{
    ckpt__origin *origin = &region->origin;
    const ckpt__entry *mine = &region->entry;
    int rc = ckpt__type_adapt(stored->type, mine->type, &origin->view);
    if (rc == CKPT_OK)
        rc = ckpt__type_recount(stored->type, stored->count, mine->type, &origin->count);
    if (rc == CKPT_EMISMATCH)
        return ckpt__mismatch(region, stored,
                              ckpt__type_members(mine->type) ? ckpt_error() : nullptr);
    if (rc < 0 || region->kind == CKPT_REGION_FIXED)
        return rc;
    if (origin->count != mine->count && !(region->flags & CKPT_RESIZE))
        return ckpt__mismatch(region, stored, "ckpt_stored_find or CKPT_RESIZE gives the count");
    return same_shape(region, stored) ? CKPT_OK : ckpt__mismatch(region, stored, nullptr);
}

int ckpt__match_entry(ckpt__region *region, uint32_t rank, const ckpt__entry *stored)
{
    region->origin = (ckpt__origin){.found = true,
                                    .rank = rank,
                                    .offset = stored->offset,
                                    .bytes = stored->bytes,
                                    .count = stored->count};
    if (ckpt__entry_kind(stored) != region->kind || stored->spread == CKPT__BLOCK)
        return ckpt__mismatch(region, stored, nullptr);
    bool typed = region->kind == CKPT_REGION_MEMORY || region->kind == CKPT_REGION_FIXED;
    return typed ? match_elements(region, stored) : CKPT_OK;
}

int ckpt__refuse_rank_count(const ckpt__state *state, const ckpt__source *source)
{
    return ckpt__fail(CKPT_EMISMATCH,
                      "it is private to each rank, and the snapshot has %" PRIu32
                      " rank%s but this run has %" PRIu32 ". Resume on %" PRIu32
                      "; or mark it CKPT_SHARED if all ranks hold the same; or call ckpt_ignore "
                      "and share it out with ckpt_read; or describe it with ckpt_block "
                      "and " CKPT__START_ANEW,
                      source->ranks, source->ranks == 1 ? "" : "s", state->hooks.size,
                      source->ranks);
}

static int refuse_absent(const ckpt__region *region)
{
    char mine[CKPT__ENTRY_TEXT];
    if (region->flags & CKPT_OPTIONAL)
        return CKPT_OK;
    return ckpt__fail(CKPT_EMISMATCH,
                      "the program has %s, but the snapshot has no such region. Mark it "
                      "CKPT_OPTIONAL, protect it after the resume, or " CKPT__START_ANEW,
                      ckpt__entry_text(&region->entry, mine));
}

/* On another number of ranks, a rank may take over a file whose only holder has no successor. A
 * file that others hold for themselves is simply not this rank's. */
static int match_foreign_file(const ckpt__state *state, ckpt__source *source, ckpt__region *region)
{
    ckpt__holders holders = {};
    int rc = source->holders(source, region->entry.name, &holders);
    if (rc == CKPT_OK && holders.count == 0)
        rc = refuse_absent(region);
    else if (rc == CKPT_OK && (holders.entries[0].spread == CKPT__SHARED ||
                               (holders.count == 1 && holders.ranks[0] >= state->hooks.size)))
        rc = ckpt__match_entry(region, holders.ranks[0], &holders.entries[0]);
    ckpt__holders_clear(&holders);
    return rc;
}

static int match_whole(ckpt__state *state, ckpt__source *source, ckpt__region *region)
{
    bool resized = source->ranks != state->hooks.size;
    bool shared = (region->flags & CKPT_SHARED) || (resized && region->kind == CKPT_REGION_FIXED);
    bool newcomer = state->hooks.rank >= source->ranks;
    uint32_t rank = resized && shared ? 0 : ckpt__own_rank(state, source);
    const ckpt__entry *stored;
    int rc = ckpt__catalog_find(state, source, &rank, region->entry.name, &stored);
    if (rc == CKPT_OK && !stored && shared) {
        rank = 0;
        rc = ckpt__catalog_find(state, source, &rank, region->entry.name, &stored);
    }
    if (rc < 0)
        return rc;
    if (region->file && resized && !shared && (!stored || newcomer))
        return match_foreign_file(state, source, region);
    if (!stored)
        return refuse_absent(region);
    if (resized && !shared && !region->file && stored->spread == CKPT__PRIVATE)
        return ckpt__refuse_rank_count(state, source);
    return ckpt__match_entry(region, rank, stored);
}

int ckpt__match(ckpt__state *state, ckpt__source *source, ckpt__region *region)
{
    ckpt__origin_clear(&region->origin);
    /* What is about to be reallocated need not exist yet. */
    bool measure = region->kind == CKPT_REGION_MEMORY && !(region->flags & CKPT_RESIZE);
    int rc = measure ? ckpt__region_measure(region) : CKPT_OK;
    if (rc < 0)
        return rc;
    if (region->entry.spread != CKPT__BLOCK)
        return match_whole(state, source, region);
    rc = ckpt__block_match(state, source, region);
    return rc == CKPT_OK && !region->origin.found ? refuse_absent(region) : rc;
}
