/* A save: the regions become a layout, and then bytes in slabs. */
#include <stdlib.h>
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

/* Lists the regions of this capture in `captured`. */
static int describe_all(ckpt__state *state, size_t *count)
{
    ckpt__region **captured =
        reallocarray(state->captured, state->regions.count + 1, sizeof(ckpt__region *));
    if (!captured)
        return ckpt__no_memory();
    state->captured = captured;
    bool flushed = false;
    for (ckpt__region *region = state->first; region; region = region->next) {
        int rc = region->file && !flushed ? ckpt__flush_stdio() : CKPT_OK;
        flushed |= region->file != NULL;
        if (rc < 0 || (rc = describe(state, region)) < 0)
            return rc;
        if (rc != LEFT_OUT)
            captured[(*count)++] = region;
    }
    return CKPT_OK;
}

static bool layout_still_holds(const ckpt__state *state, size_t count)
{
    if (!state->layout || state->layout->count != count)
        return false;
    for (size_t i = 0; i < count; i++)
        if (!ckpt__entry_equal(&state->layout->entries[i], &state->captured[i]->entry))
            return false;
    return true;
}

static int build_layout(ckpt__state *state, size_t count)
{
    ckpt__layout *layout = ckpt__layout_new();
    int rc = layout ? CKPT_OK : ckpt__no_memory();
    for (size_t i = 0; rc == CKPT_OK && i < count; i++) {
        const ckpt__entry *entry = &state->captured[i]->entry;
        rc = ckpt__about(ckpt__layout_add(layout, entry), entry->name);
    }
    ckpt__layout_release(rc < 0 ? layout : state->layout);
    if (rc == CKPT_OK)
        state->layout = layout;
    return rc;
}

int ckpt__state_begin(ckpt__state *state, uint64_t capture, ckpt__layout **layout)
{
    size_t count = 0;
    int rc = ckpt__run_capture_hook(state);
    if (rc < 0)
        return rc;
    state->locked = true;
    rc = describe_all(state, &count);
    if (rc == CKPT_OK && !layout_still_holds(state, count))
        rc = build_layout(state, count);
    if (rc < 0) {
        state->locked = false;
        return rc;
    }
    for (size_t i = 0; i < count; i++)
        if (!state->captured[i]->since)
            state->captured[i]->since = capture;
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
    for (size_t i = ckpt__layout_seek(layout, offset);
         i < layout->count && layout->entries[i].offset < end; i++) {
        const ckpt__entry *entry = &layout->entries[i];
        if (entry->carried || entry->bytes == 0)
            continue;
        uint64_t from = MAX(offset, entry->offset), to = MIN(end, entry->offset + entry->bytes);
        int rc = copy_out(state->captured[i], from - entry->offset, to - from,
                          (char *)slab + (from - offset));
        if (rc < 0)
            return rc;
    }
    return CKPT_OK;
}
