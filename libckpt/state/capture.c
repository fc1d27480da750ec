/* A save: the regions become a layout, and then bytes in slabs. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "libckpt/data/stream.h"
#include "libckpt/state/log.h"
#include "libckpt/state/region.h"

enum { LEFT_OUT = 1 }; /* an optional file is missing */

int ckpt__run_capture_hook(ckpt__state *state)
{
    if (state->locked || state->hook_running)
        return ckpt__fail(CKPT_EORDER, "a callback may not step or save");
    if (!state->hook)
        return CKPT_OK;
    state->hook_running = true;
    int rc = ckpt__callback(state->hook(state->hook_context), "capture hook");
    state->hook_running = false;
    return rc;
}

/* ---- Describing the regions ---- */

static bool is_unchanged(const ckpt__region *region)
{
    bool constant = region->deferred || region->kind == CKPT_REGION_FIXED;
    return region->since && (constant || (region->flags & CKPT_UNCHANGED));
}

/* Small regions share chunks, and cost less to copy than to carry. */
static bool can_carry(const ckpt__state *state, const ckpt__region *region)
{
    return is_unchanged(region) && region->since <= state->durable &&
           region->entry.bytes >= CKPT__CHUNK;
}

static int pack(ckpt__region *region)
{
    ckpt__entry *entry = &region->entry;
    ckpt_buffer *packed = &region->packed;
    int rc;
    region->since = 0;
    ckpt_buffer_clear(packed);
    if (region->kind == CKPT_REGION_MEMORY) {
        rc = ckpt_pack(packed, region->data, region->count, entry->type);
    } else if (region->kind == CKPT_REGION_CALLBACKS) {
        rc = ckpt__callback(region->save(region->context, packed), "save callback");
        entry->count = packed->size;
    } else {
        rc = ckpt__log_mark(region->file, packed);
        entry->count = (uint64_t)region->file->seen.st_size;
    }
    entry->bytes = packed->size;
    return rc;
}

static int describe_buffer(const ckpt__state *state, ckpt__region *region)
{
    if (can_carry(state, region)) {
        ckpt__buffer_destroy(&region->packed);
        return CKPT_OK;
    }
    return is_unchanged(region) && region->packed.size ? CKPT_OK : pack(region);
}

static int describe_file(ckpt__region *region)
{
    bool changed;
    int rc = ckpt__file_look(region->file, &changed);
    if (changed)
        region->since = 0;
    if (rc == CKPT_ENOENT && (region->flags & CKPT_OPTIONAL))
        return LEFT_OUT;
    if (rc == CKPT_ENOENT)
        return ckpt__fail(CKPT_EIO,
                          "%s is missing; write it before each save, or mark it CKPT_OPTIONAL",
                          region->file->path);
    region->entry.count = region->entry.bytes = (uint64_t)region->file->seen.st_size;
    return rc;
}

static int describe_value(const ckpt__state *state, ckpt__region *region)
{
    if (region->deferred || region->kind == CKPT_REGION_FIXED) {
        region->entry.bytes = region->packed.size;
        return CKPT_OK;
    }
    int rc = region->file ? describe_file(region) : CKPT_OK;
    if (rc != CKPT_OK || region->entry.kind == CKPT__ARRAY || region->entry.kind == CKPT__FILE)
        return rc;
    return describe_buffer(state, region);
}

static int describe(const ckpt__state *state, ckpt__region *region)
{
    int rc = CKPT_OK;
    if (region->kind == CKPT_REGION_MEMORY && !region->deferred)
        rc = ckpt__region_measure(region);
    if (ckpt__region_left_to_first(state, region))
        region->entry.bytes = 0;
    else if (rc == CKPT_OK)
        rc = describe_value(state, region);
    region->entry.carried = can_carry(state, region);
    return ckpt__about(rc, region->entry.name);
}

static int watch_all(ckpt__state *state)
{
    free(state->watched);
    free(state->captured);
    state->watched = reallocarray(nullptr, state->regions.count + 1, sizeof(ckpt__region *));
    state->captured = reallocarray(nullptr, state->regions.count + 1, sizeof *state->captured);
    if (!state->watched || !state->captured)
        return ckpt__no_memory();
    state->watched_count = 0;
    for (ckpt__region *region = state->first; region; region = region->next)
        state->watched[state->watched_count++] = region;
    return CKPT_OK;
}

/* Clears `listed` if the layout no longer holds. */
static int describe_watched(ckpt__state *state)
{
    bool flushed = false;
    for (size_t i = 0; i < state->watched_count; i++) {
        ckpt__region *region = state->watched[i];
        int rc = region->file && !flushed ? ckpt__flush_stdio() : CKPT_OK;
        flushed |= region->file != nullptr;
        if (rc < 0 || (rc = describe(state, region)) < 0)
            return rc;
        bool left_out = rc == LEFT_OUT;
        state->listed =
            state->listed && left_out == region->left_out &&
            (left_out || ckpt__entry_equal(&state->layout->entries[region->place], &region->entry));
        region->left_out = left_out;
    }
    return CKPT_OK;
}

/* ---- The layout ---- */

static bool layout_still_holds(const ckpt__state *state)
{
    const ckpt__layout *layout = state->layout;
    size_t i = 0;
    for (const ckpt__region *region = state->first; layout && region; region = region->next)
        if (!region->left_out &&
            (i == layout->count || !ckpt__entry_equal(&layout->entries[i++], &region->entry)))
            return false;
    return layout && i == layout->count;
}

static int build_layout(ckpt__state *state)
{
    ckpt__layout *layout = ckpt__layout_new();
    int rc = layout ? CKPT_OK : ckpt__no_memory();
    for (const ckpt__region *region = state->first; rc == CKPT_OK && region; region = region->next)
        if (!region->left_out)
            rc = ckpt__about(ckpt__layout_add(layout, &region->entry), region->entry.name);
    ckpt__layout_release(rc < 0 ? layout : state->layout);
    if (rc == CKPT_OK)
        state->layout = layout;
    return rc;
}

static bool is_steady(const ckpt__region *region)
{
    bool may_carry = (region->flags & CKPT_UNCHANGED) && region->entry.bytes >= CKPT__CHUNK;
    return region->entry.kind == CKPT__ARRAY && !region->pointer && !region->deferred &&
           !region->restless && !may_carry;
}

static void list_captured(ckpt__state *state, ckpt__region *region, size_t place)
{
    const ckpt__entry *entry = &state->layout->entries[place];
    bool plain = region->steady && entry->bytes < CKPT__CHUNK && !region->interior &&
                 ckpt__type_is_dense(entry->type);
    region->place = place;
    state->captured[place] = (ckpt__captured){entry->offset, entry->carried ? 0 : entry->bytes,
                                              plain ? region->data : nullptr, region};
}

static int list_regions(ckpt__state *state)
{
    int rc = layout_still_holds(state) ? CKPT_OK : build_layout(state);
    if (rc < 0)
        return rc;
    size_t place = 0;
    state->watched_count = 0;
    state->shared = nullptr;
    for (ckpt__region *region = state->first; region; region = region->next) {
        region->steady = is_steady(region);
        if ((region->flags & CKPT_SHARED) && region->entry.kind == CKPT__ARRAY &&
            !region->deferred) {
            region->next_shared = state->shared;
            state->shared = region;
        }
        if (!region->steady)
            state->watched[state->watched_count++] = region;
        if (!region->left_out)
            list_captured(state, region, place++);
    }
    return CKPT_OK;
}

int ckpt__state_begin(ckpt__state *state, uint64_t capture, ckpt__layout **layout)
{
    int rc = ckpt__run_capture_hook(state);
    if (rc < 0)
        return rc;
    state->locked = true;
    rc = state->listed ? CKPT_OK : watch_all(state);
    if (rc == CKPT_OK && (rc = describe_watched(state)) == CKPT_OK && !state->listed)
        rc = list_regions(state);
    if (rc == CKPT_OK && state->shared && state->hooks.size > 1 && state->hooks.compare_shared)
        rc = state->hooks.compare_shared(state->hooks.job);
    state->locked = state->listed = rc == CKPT_OK;
    if (rc < 0)
        return rc;
    /* A steady region is never carried, so it needs no such date. */
    for (size_t i = 0; i < state->watched_count; i++)
        if (!state->watched[i]->since && !state->watched[i]->left_out)
            state->watched[i]->since = capture;
    *layout = state->layout;
    return CKPT_OK;
}

void ckpt__state_end(ckpt__state *state)
{
    state->locked = false;
}

void ckpt__state_settled(ckpt__state *state, uint64_t capture, bool durable)
{
    state->durable = durable ? capture : 0;
}

void ckpt__state_recopy(ckpt__state *state)
{
    for (ckpt__region *region = state->first; region; region = region->next)
        region->since = 0;
}

/* ---- Filling slabs ---- */

static int copy_out(const ckpt__region *region, uint64_t at, size_t bytes, void *out)
{
    const ckpt__entry *entry = &region->entry;
    if (entry->kind == CKPT__FILE)
        return ckpt__about(ckpt__file_read(region->file, at, out, bytes), entry->name);
    const ckpt_type *type = region->interior ? region->interior : entry->type;
    if (entry->kind != CKPT__ARRAY || region->deferred)
        ckpt__stream_copy(out, region->packed.bytes + at, bytes);
    else if (ckpt__type_is_dense(type))
        ckpt__stream_copy(out, (const char *)region->data + at, bytes);
    else
        ckpt__gather(type, region->data, at, bytes, out);
    return CKPT_OK;
}

int ckpt__state_fill(ckpt__state *state, uint64_t offset, void *slab)
{
    const ckpt__layout *layout = state->layout;
    uint64_t end = offset + CKPT__SLAB;
    int rc = CKPT_OK;
    for (size_t i = ckpt__layout_seek(layout, offset);
         rc == CKPT_OK && i < layout->count && state->captured[i].offset < end; i++) {
        const ckpt__captured *entry = &state->captured[i];
        uint64_t from = MAX(offset, entry->offset), to = MIN(end, entry->offset + entry->bytes);
        char *out = (char *)slab + (from - offset);
        if (entry->memory)
            memcpy(out, entry->memory, entry->bytes);
        else if (entry->bytes)
            rc = copy_out(entry->region, from - entry->offset, to - from, out);
    }
    return rc;
}
