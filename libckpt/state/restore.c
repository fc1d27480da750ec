/* The later stages of a restore, which change the program's memory and files. */
#include <stdckdint.h>
#include <stdlib.h>
#include <string.h>

#include "libckpt/state/log.h"
#include "libckpt/state/transfer.h"

void ckpt__forget_snapshot(ckpt__state *state)
{
    if (!state->checked)
        return;
    for (ckpt__region *region = state->first, *next; region; region = next) {
        next = region->next;
        ckpt__origin_clear(&region->origin);
        region->restored = false;
        if (region->file)
            ckpt__file_discard(region->file);
        if (region->deferred)
            ckpt__region_remove(state, region);
    }
}

/* ---- Load: all that can meet damage ---- */

static int resize(ckpt__region *region)
{
    size_t bytes, count = region->origin.count;
    void *data, *resized;
    if (!(region->flags & CKPT_RESIZE))
        return CKPT_OK;
    memcpy(&data, region->pointer, sizeof data);
    if (ckd_mul(&bytes, count, ckpt_type_extent(region->entry.type)) ||
        !(resized = realloc(data, bytes ? bytes : 1)))
        return ckpt__fail(CKPT_ENOMEM, "out of memory for %zu elements", count);
    memcpy(region->pointer, &resized, sizeof resized);
    *region->counter = count;
    return ckpt__region_measure(region);
}

/* Each file is fetched by itself, so that only one is open at a time. */
static int load_file(const ckpt__state *state, ckpt__source *source, ckpt__region *region)
{
    if (region->kind == CKPT_REGION_LOG || ckpt__region_left_to_first(state, region))
        return CKPT_OK;
    ckpt__transfer transfer = {.source = source};
    int rc = ckpt__file_stage(region->file, state->hooks.rank);
    if (rc == CKPT_OK)
        rc = ckpt__transfer_end(&transfer, ckpt__transfer_array(&transfer, region));
    return rc < 0 ? rc : ckpt__file_seal(region->file);
}

static int load(const ckpt__state *state, ckpt__transfer *transfer, ckpt__region *region)
{
    if (region->file)
        return ckpt__about(load_file(state, transfer->source, region), region->entry.name);
    if (region->deferred || region->entry.kind == CKPT__BUFFER)
        return ckpt__transfer_buffer(transfer, region);
    region->overwritten = true;
    int rc = ckpt__about(resize(region), region->entry.name);
    return rc < 0 ? rc : ckpt__transfer_array(transfer, region);
}

int ckpt__state_load(ckpt__state *state, ckpt__source *source)
{
    ckpt__transfer transfer = {.source = source};
    int rc = CKPT_OK;
    for (ckpt__region *region = state->first; rc == CKPT_OK && region; region = region->next)
        if (region->origin.found && region->kind != CKPT_REGION_FIXED)
            rc = load(state, &transfer, region);
    return ckpt__transfer_end(&transfer, rc);
}

/* ---- Apply: all that cannot be taken back ---- */

int ckpt__run_load(ckpt__state *state, ckpt_load_fn *load_fn, void *context, ckpt_buffer *buffer)
{
    bool was_locked = state->locked;
    state->locked = true;
    int rc = ckpt__callback(load_fn(context, buffer), "load callback");
    state->locked = was_locked;
    if (rc == CKPT_OK && ckpt_buffer_unread(buffer))
        return ckpt__fail(CKPT_ECALLBACK,
                          "the load callback left %zu bytes unread; unpack or ckpt_skip every item "
                          "that the save callback packs",
                          ckpt_buffer_unread(buffer));
    return rc;
}

static int unpack(ckpt__state *state, ckpt__region *region, ckpt_buffer *buffer)
{
    if (region->kind == CKPT_REGION_CALLBACKS)
        return ckpt__run_load(state, region->load, region->context, buffer);
    int rc = resize(region);
    return rc < 0 ? rc : ckpt_unpack_exact(buffer, region->data, region->count, region->entry.type);
}

/* A log that the snapshot lacks is cut as on a fresh start: it may hold the rows of a run that was
 * killed before saving it. What the program has written since protecting it is this run's. */
static int cut_log(const ckpt__state *state, ckpt__region *region)
{
    bool found = region->origin.found;
    char *aside = nullptr;
    int rc = ckpt__flush_stdio();
    if (rc == CKPT_OK)
        rc = ckpt__log_cut(region->file, found ? region->origin.count : 0,
                           found ? UINT64_MAX : region->inherited, &aside);
    if (rc == CKPT_OK && aside)
        ckpt__state_log(state, CKPT_LOG_INFO, "moved %s of %s to %s",
                        found ? "the part after the snapshot" : "the earlier contents",
                        region->file->path, aside);
    if (rc == CKPT_OK)
        region->inherited = 0;
    free(aside);
    return rc;
}

static int apply_to_file(ckpt__state *state, const ckpt__source *source, ckpt__region *region)
{
    if (ckpt__region_left_to_first(state, region) ||
        ckpt__names_find(&state->ignored, region->entry.name))
        return CKPT_OK;
    if (region->kind == CKPT_REGION_FILE)
        return region->origin.found ? ckpt__file_install(region->file) : CKPT_OK;
    /* On another number of ranks, a log that this rank never saved may be another rank's. */
    bool foreign = source && source->ranks != state->hooks.size && !region->origin.found;
    int rc = foreign || ckpt__log_claim(region->file) < 0 ? CKPT_OK : cut_log(state, region);
    ckpt__file_discard(region->file);
    return rc;
}

static int apply(ckpt__state *state, const ckpt__source *source, ckpt__region *region)
{
    ckpt__origin *origin = &region->origin;
    int rc = CKPT_OK;
    if (region->file) {
        rc = apply_to_file(state, source, region);
    } else if (region->deferred) {
        region->packed = origin->loaded;
        origin->loaded = (ckpt_buffer){};
        origin->bytes = 0;
    } else if (origin->found && region->entry.kind == CKPT__BUFFER) {
        rc = unpack(state, region, &origin->loaded);
    }
    region->restored = origin->found;
    ckpt__region_account(state, region);
    ckpt__origin_clear(origin);
    return ckpt__about(rc, region->entry.name);
}

static int start_fresh(ckpt__state *state)
{
    ckpt__forget_snapshot(state);
    for (const ckpt__region *region = state->first; region; region = region->next)
        if (region->overwritten)
            return ckpt__fail(CKPT_EDAMAGED,
                              "region \"%s\" holds part of a damaged snapshot; " CKPT__START_ANEW,
                              region->entry.name);
    return CKPT_OK;
}

/* Callbacks come last, so that they find all the rest in place. */
int ckpt__state_apply(ckpt__state *state, ckpt__source *source)
{
    int rc = source ? CKPT_OK : start_fresh(state);
    ckpt__region *region;
    for (region = state->first; rc == CKPT_OK && region; region = region->next)
        if (region->kind != CKPT_REGION_CALLBACKS)
            rc = apply(state, source, region);
    TAILQ_FOREACH(region, &state->kinds[CKPT_REGION_CALLBACKS], of_kind)
        if (rc == CKPT_OK)
            rc = apply(state, source, region);
    state->resumed = rc == CKPT_OK;
    state->restored_seq = source ? source->seq : 0;
    return rc;
}

int ckpt__region_adopt(ckpt__state *state, ckpt__region *region, const ckpt__region *deferred)
{
    ckpt_buffer stored = ckpt__buffer_view(deferred->packed.bytes, deferred->packed.size);
    int rc = region->kind == CKPT_REGION_MEMORY ? ckpt__region_measure(region) : CKPT_OK;
    if (rc == CKPT_OK)
        rc = ckpt__match_entry(region, 0, &deferred->entry);
    if (rc == CKPT_OK && region->entry.kind != CKPT__ARRAY)
        rc = unpack(state, region, &stored);
    else if (rc == CKPT_OK && stored.size)
        ckpt__scatter(region->origin.view, region->data, 0, stored.size, stored.bytes);
    ckpt__buffer_destroy(&stored);
    ckpt__origin_clear(&region->origin);
    region->restored = true;
    return rc;
}

/* ---- Has the program changed what was restored? ---- */

static int compare_values(ckpt__source *source, ckpt__region *region)
{
    ckpt__transfer transfer = {.source = source};
    int rc = ckpt__transfer_end(&transfer, ckpt__transfer_buffer(&transfer, region));
    return rc < 0 ? rc : ckpt__compare_loaded(region, region->data, region->count);
}

static int compare(ckpt__state *state, ckpt__transfer *transfer, ckpt__region *region)
{
    int rc = ckpt__region_measure(region);
    if (rc == CKPT_OK)
        rc = ckpt__match(state, transfer->source, region);
    if (rc < 0 || !region->origin.found)
        return rc;
    if (region->entry.spread != CKPT__BLOCK && region->origin.count != region->count)
        return CKPT_EMISMATCH;
    if (region->entry.kind == CKPT__ARRAY)
        return ckpt__transfer_array(transfer, region);
    return compare_values(transfer->source, region);
}

/* Callbacks are left out: equal tables may well pack in another order. */
int ckpt__state_find_change(ckpt__state *state, ckpt__source *source, const char **name)
{
    ckpt__transfer transfer = {.source = source, .compare = true};
    int rc = ckpt__run_capture_hook(state);
    ckpt__region *region = state->first;
    for (; rc == CKPT_OK && region && !transfer.differs; region = region->next) {
        if (region->kind != CKPT_REGION_MEMORY || !region->restored || region->deferred)
            continue;
        rc = compare(state, &transfer, region);
        if (rc == CKPT_EMISMATCH)
            transfer.differs = region->entry.name;
        rc = rc == CKPT_EMISMATCH ? CKPT_OK : ckpt__about(rc, region->entry.name);
    }
    rc = ckpt__transfer_end(&transfer, rc);
    for (region = state->first; region; region = region->next)
        ckpt__origin_clear(&region->origin);
    *name = transfer.differs;
    return rc;
}
