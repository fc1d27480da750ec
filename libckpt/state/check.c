/* The first stage of a restore: do the snapshot and the program agree? It changes nothing of the
 * program's. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "libckpt/state/log.h"
#include "libckpt/state/transfer.h"

/* ---- Each of the program's regions has a value ---- */

static int refuse_mixture(const ckpt__source *source, const char *cause)
{
    return ckpt__fail(CKPT_EMISMATCH,
                      "%s a damaged snapshot, which would mix with the older snapshot %" PRIu64
                      ". Start from that one directly, with `ckpt-restart --seq %" PRIu64 "`",
                      cause, source->seq, source->seq);
}

static int match(ckpt__state *state, ckpt__source *source, ckpt__region *region)
{
    if (ckpt__names_find(&state->ignored, region->entry.name))
        return CKPT_OK;
    int rc = ckpt__match(state, source, region);
    if (rc == CKPT_OK && region->overwritten && !region->origin.found)
        rc = refuse_mixture(source, "it is optional, and already holds part of");
    return ckpt__about(rc, region->entry.name);
}

static int match_fixed(ckpt__state *state, ckpt__source *source)
{
    ckpt__region *region;
    int rc = CKPT_OK;
    TAILQ_FOREACH(region, &state->kinds[CKPT_REGION_FIXED], of_kind)
        if (rc == CKPT_OK)
            rc = match(state, source, region);
    return rc;
}

static int match_the_rest(ckpt__state *state, ckpt__source *source)
{
    int rc = CKPT_OK;
    for (ckpt__region *region = state->first; rc == CKPT_OK && region; region = region->next)
        if (region->kind != CKPT_REGION_FIXED)
            rc = match(state, source, region);
    return rc;
}

/* ---- Each stored region is accounted for ---- */

static int copy_shape(ckpt__entry *entry, const ckpt__entry *stored)
{
    if (!stored->ndims)
        return CKPT_OK;
    entry->shape = calloc(stored->ndims, sizeof *entry->shape);
    if (!entry->shape)
        return ckpt__no_memory();
    memcpy(entry->shape, stored->shape, stored->ndims * sizeof *entry->shape);
    entry->ndims = stored->ndims;
    entry->order = stored->order;
    return CKPT_OK;
}

static int defer(ckpt__state *state, ckpt__source *source, const ckpt__entry *listed)
{
    const ckpt__entry *stored;
    uint32_t rank = ckpt__own_rank(state, source);
    int rc = ckpt__catalog_find(state, source, &rank, listed->name, &stored);
    if (rc < 0 || !stored)
        return rc;
    ckpt__region *region, model = {.kind = ckpt__entry_kind(stored),
                                   .flags = stored->spread == CKPT__SHARED ? CKPT_SHARED : 0,
                                   .entry = {.kind = stored->kind,
                                             .spread = stored->spread,
                                             .type = stored->type,
                                             .count = stored->count},
                                   .origin = {.found = true,
                                              .rank = rank,
                                              .offset = stored->offset,
                                              .bytes = stored->bytes},
                                   .deferred = true};
    if ((rc = ckpt__region_new(stored->name, &model, &region)) < 0)
        return rc;
    if ((rc = copy_shape(&region->entry, stored)) < 0 ||
        (rc = ckpt__region_insert(state, region)) < 0)
        ckpt__region_free(region);
    return rc;
}

static bool can_defer(const ckpt__entry *stored)
{
    return (stored->kind == CKPT__ARRAY || stored->kind == CKPT__BUFFER) &&
           stored->spread != CKPT__BLOCK;
}

static int refuse_unclaimed(const ckpt__entry *stored)
{
    char text[CKPT__ENTRY_TEXT];
    const char *declare = "Protect it before the resume";
    if (stored->kind == CKPT__FIXED)
        declare = "Declare it with ckpt_fixed";
    else if (stored->spread == CKPT__BLOCK)
        declare = "Protect it on every rank before the resume, if need be as an empty block";
    else if (can_defer(stored))
        declare = "Protect it, put that off with ckpt_defer";
    return ckpt__fail(CKPT_EMISMATCH,
                      "the snapshot has %s, but the program has no such region. %s, drop it with "
                      "ckpt_ignore, or " CKPT__START_ANEW,
                      ckpt__entry_text(stored, text), declare);
}

/* No rank knows what the others protect, so a file that moves to another rank gets only a note. */
static void note_loose_file(const ckpt__state *state, uint32_t rank, const ckpt__entry *stored,
                            const ckpt__region *region)
{
    if (!region || !region->origin.found || region->origin.rank != rank)
        ckpt__state_log(state, CKPT_LOG_WARNING,
                        "rank %" PRIu32 " does not restore the file \"%s\" of saved rank %" PRIu32
                        "; ckpt_read gives any rank's file",
                        state->hooks.rank, stored->name, rank);
}

static int account_for(ckpt__state *state, ckpt__source *source, uint32_t rank,
                       const ckpt__entry *stored, const ckpt__region *region)
{
    bool resized = source->ranks != state->hooks.size, own = rank == state->hooks.rank;
    if (region && (region->flags & CKPT_SHARED))
        return CKPT_OK;
    if (resized && stored->spread == CKPT__PRIVATE && can_defer(stored))
        return ckpt__refuse_rank_count(state, source);
    if (!region && can_defer(stored) && rank == ckpt__own_rank(state, source) &&
        (state->defer_all || ckpt__names_find(&state->deferred, stored->name)))
        return defer(state, source, stored);
    if (!own && (rank == 0 || stored->spread == CKPT__SHARED || stored->kind == CKPT__FIXED))
        return CKPT_OK; /* rank 0 answers for these */
    if (resized && rank != 0 && (stored->kind == CKPT__FILE || stored->kind == CKPT__LOG)) {
        if (stored->spread == CKPT__PRIVATE)
            note_loose_file(state, rank, stored, region);
        return CKPT_OK;
    }
    return region ? CKPT_OK : refuse_unclaimed(stored);
}

static int account_for_rank(ckpt__state *state, ckpt__source *source, uint32_t rank)
{
    ckpt__catalog *catalog;
    const ckpt__region *likely = state->first; /* programs keep their order from run to run */
    int rc = ckpt__catalog_get(state, source, rank, &catalog);
    for (size_t i = 0; rc == CKPT_OK && i < catalog->layout->count; i++) {
        const ckpt__entry *stored = &catalog->layout->entries[i];
        const ckpt__region *region = likely && strcmp(likely->name, stored->name) == 0
                                         ? likely
                                         : ckpt__names_find(&state->regions, stored->name);
        likely = region ? region->next : nullptr;
        if (!ckpt__names_find(&state->ignored, stored->name))
            rc = ckpt__about(account_for(state, source, rank, stored, region), stored->name);
    }
    return rc;
}

/* Of M ranks, rank r answers for the saved ranks r, r + M, r + 2M and so on. */
static int account_for_all(ckpt__state *state, ckpt__source *source)
{
    int rc = account_for_rank(state, source, ckpt__own_rank(state, source));
    for (uint64_t rank = (uint64_t)state->hooks.rank + state->hooks.size;
         rc == CKPT_OK && rank < source->ranks; rank += state->hooks.size)
        rc = account_for_rank(state, source, (uint32_t)rank);
    return rc;
}

/* ---- Fixed parameters and logs are as they were ---- */

static bool must_check(const ckpt__state *state, const ckpt__region *region)
{
    return region->origin.found && !(region->file && ckpt__region_left_to_first(state, region));
}

static int check_log(ckpt__region *region)
{
    int rc = ckpt__log_check(region->file, &region->origin.loaded);
    return ckpt__about(rc < 0 ? rc : ckpt__log_claim(region->file), region->entry.name);
}

static int check_fixed(ckpt__region *region)
{
    void *mine;
    size_t count;
    ckpt_buffer reader = ckpt__buffer_reader(&region->packed);
    int rc = ckpt__unpack_new(&reader, &mine, &count, region->entry.type);
    if (rc < 0)
        return rc;
    rc = ckpt__compare_loaded(region, mine, count);
    ckpt_release(mine, count, region->entry.type);
    free(mine);
    return rc < 0 ? ckpt__context(rc, "fixed parameter \"%s\"", region->entry.name) : rc;
}

static int check_contents(ckpt__state *state, ckpt__source *source, ckpt_region_kind kind,
                          int (*check)(ckpt__region *))
{
    ckpt__transfer transfer = {.source = source};
    ckpt__region *region;
    int rc = CKPT_OK;
    TAILQ_FOREACH(region, &state->kinds[kind], of_kind)
        if (rc == CKPT_OK && must_check(state, region))
            rc = ckpt__transfer_buffer(&transfer, region);
    rc = ckpt__transfer_end(&transfer, rc);
    TAILQ_FOREACH(region, &state->kinds[kind], of_kind)
        if (rc == CKPT_OK && must_check(state, region))
            rc = check(region);
    return rc;
}

/* A changed parameter is the likely cause of any other difference, so those come first. */
int ckpt__state_check(ckpt__state *state, ckpt__source *source)
{
    int rc;
    ckpt__forget_snapshot(state);
    state->checked = true;
    if (state->read_seq && state->read_seq != source->seq)
        return refuse_mixture(source, "ckpt_read has taken data from");
    if ((rc = match_fixed(state, source)) < 0 ||
        (rc = check_contents(state, source, CKPT_REGION_FIXED, check_fixed)) < 0 ||
        (rc = match_the_rest(state, source)) < 0 || (rc = account_for_all(state, source)) < 0)
        return rc;
    return check_contents(state, source, CKPT_REGION_LOG, check_log);
}
