/* Shapes and blocks: how a region's memory is arranged. */
#include <inttypes.h>
#include <stdckdint.h>
#include <stdlib.h>
#include <string.h>

#include "libckpt/state/region.h"

/* The lists in a region's shape, each of `ndims` numbers. Only a block has more than the first. */
enum { EXTENTS, GLOBAL, START, BEFORE, ALLOCATED, LISTS };

/* The product of all extents but the one numbered `skipped`, from 1. It saturates. */
static uint64_t cells_in(const uint64_t *extents, uint32_t ndims, uint32_t skipped)
{
    uint64_t cells = 1;
    for (uint32_t i = 0; i < ndims; i++)
        if (i + 1 != skipped && ckd_mul(&cells, cells, extents[i]))
            cells = UINT64_MAX;
    return cells;
}

static int fit_shape(ckpt__region *region)
{
    ckpt__entry *entry = &region->entry;
    const uint64_t *extents = region->allocated ? region->allocated : entry->shape;
    if (region->auto_extent) {
        uint64_t others = cells_in(extents, entry->ndims, region->auto_extent);
        entry->shape[region->auto_extent - 1] = others ? region->count / others : 0;
    }
    uint64_t cells = cells_in(extents, entry->ndims, 0);
    if (cells != region->count)
        return ckpt__fail(CKPT_EINVAL, "its count is %zu, but its %s %" PRIu64 " elements",
                          region->count,
                          region->allocated ? "block and ghost cells make" : "shape makes", cells);
    entry->count = cells_in(entry->shape, entry->ndims, 0);
    return CKPT_OK;
}

static void follow_reference(ckpt__region *region)
{
    void *data;
    memcpy(&data, region->pointer, sizeof data); /* the pointer may be of any type */
    if (data != region->data || *region->counter != region->count)
        region->since = 0;
    region->data = data;
    region->count = *region->counter;
}

int ckpt__region_measure(ckpt__region *region)
{
    ckpt__entry *entry = &region->entry;
    if (region->pointer)
        follow_reference(region);
    if (!region->data && region->count && ckpt_type_extent(entry->type))
        return ckpt__fail(CKPT_EINVAL, "its address is NULL, but its count is %zu", region->count);
    entry->count = region->count;
    int rc = entry->ndims ? fit_shape(region) : CKPT_OK;
    if (rc == CKPT_OK && entry->kind == CKPT__ARRAY)
        rc = ckpt__type_bytes(entry->type, entry->count, &entry->bytes);
    return rc;
}

int ckpt__block_box_type(const ckpt__region *region, const uint64_t *corner,
                         const uint64_t *extents, const ckpt_type *cell, const ckpt_type **type)
{
    size_t sizes[CKPT_DIMS_MAX], subsizes[CKPT_DIMS_MAX], starts[CKPT_DIMS_MAX];
    bool whole = true;
    for (uint32_t i = 0; i < region->entry.ndims; i++) {
        uint32_t axis = ckpt__axis(&region->entry, i);
        sizes[i] = region->allocated[axis];
        subsizes[i] = extents[i];
        starts[i] = region->before[axis] + corner[i];
        whole &= sizes[i] == subsizes[i];
    }
    ckpt_type *box = nullptr;
    int rc = whole ? CKPT_OK
                   : ckpt_type_subarray(region->entry.ndims, sizes, subsizes, starts, CKPT_ORDER_C,
                                        cell, &box);
    *type = box;
    return rc;
}

static int make_interior(ckpt__region *region)
{
    const ckpt__entry *entry = &region->entry;
    uint64_t corner[CKPT_DIMS_MAX] = {}, extents[CKPT_DIMS_MAX];
    if (entry->spread != CKPT__BLOCK || cells_in(entry->shape, entry->ndims, 0) == 0)
        return CKPT_OK;
    for (uint32_t i = 0; i < entry->ndims; i++)
        extents[i] = entry->shape[ckpt__axis(entry, i)];
    return ckpt__block_box_type(region, corner, extents, entry->type, &region->interior);
}

typedef struct {
    uint32_t ndims, auto_extent;
    ckpt_order order;
    bool block;
    uint64_t numbers[LISTS * CKPT_DIMS_MAX];
} shape;

static size_t shape_bytes(const shape *wanted)
{
    return (size_t)wanted->ndims * (wanted->block ? LISTS : 1) * sizeof(uint64_t);
}

static bool has_shape(const ckpt__region *region, shape *wanted)
{
    const ckpt__entry *entry = &region->entry;
    if (entry->ndims != wanted->ndims || entry->order != wanted->order ||
        (entry->spread == CKPT__BLOCK) != wanted->block ||
        region->auto_extent != wanted->auto_extent)
        return false;
    if (wanted->auto_extent)
        wanted->numbers[wanted->auto_extent - 1] = entry->shape[wanted->auto_extent - 1];
    return !entry->ndims || memcmp(entry->shape, wanted->numbers, shape_bytes(wanted)) == 0;
}

static void give_shape(ckpt__region *region, const shape *wanted, uint64_t *numbers)
{
    ckpt__entry *entry = &region->entry;
    uint64_t *lists[LISTS] = {numbers};
    for (size_t i = 1; wanted->block && i < LISTS; i++)
        lists[i] = numbers + i * wanted->ndims;
    ckpt__spread plain = region->flags & CKPT_SHARED ? CKPT__SHARED : CKPT__PRIVATE;
    entry->spread = wanted->block ? CKPT__BLOCK : plain;
    entry->ndims = wanted->ndims;
    entry->order = wanted->order;
    entry->shape = lists[EXTENTS];
    entry->global = lists[GLOBAL];
    entry->start = lists[START];
    region->before = lists[BEFORE];
    region->allocated = lists[ALLOCATED];
    region->auto_extent = wanted->auto_extent;
    region->interior = nullptr;
    region->since = 0;
}

/* Tries the shape on a copy, so that a refused one changes nothing. A reference is measured only
 * when it is used, since its memory may not exist yet. */
static int reshape(ckpt__region *region, shape *wanted)
{
    if (has_shape(region, wanted))
        return CKPT_OK;
    uint64_t *numbers = wanted->ndims ? malloc(shape_bytes(wanted)) : nullptr;
    if (wanted->ndims && !numbers)
        return ckpt__no_memory();
    if (numbers)
        memcpy(numbers, wanted->numbers, shape_bytes(wanted));
    ckpt__region trial = *region;
    give_shape(&trial, wanted, numbers);
    int rc = trial.pointer ? CKPT_OK : ckpt__region_measure(&trial);
    if (rc < 0 || (rc = make_interior(&trial)) < 0) {
        free(numbers);
        return rc;
    }
    free(region->entry.shape);
    ckpt_type_release(region->interior);
    *region = trial;
    return CKPT_OK;
}

static int start_shape(ckpt_job *job, const char *name, size_t ndims, const size_t *extents,
                       ckpt__region **region, shape *wanted)
{
    ckpt__state *state;
    int rc = ckpt__region_to_change(job, name, &state, region);
    if (rc < 0)
        return rc;
    if ((*region)->kind != CKPT_REGION_MEMORY)
        return ckpt__fail(CKPT_EINVAL, "region \"%s\" is not memory, so it has no shape", name);
    if (ndims > CKPT_DIMS_MAX)
        return ckpt__fail(CKPT_ELIMIT, "region \"%s\": a shape has at most %d dimensions, not %zu",
                          name, CKPT_DIMS_MAX, ndims);
    if ((ndims && !extents) || (unsigned)wanted->order > CKPT_ORDER_FORTRAN)
        return ckpt__fail(CKPT_EINVAL,
                          "region \"%s\": a shape needs extents, and CKPT_ORDER_C or "
                          "CKPT_ORDER_FORTRAN",
                          name);
    wanted->ndims = (uint32_t)ndims;
    for (size_t i = 0; i < ndims; i++)
        wanted->numbers[i] = extents[i];
    return CKPT_OK;
}

int ckpt_shape(ckpt_job *job, const char *name, size_t ndims, const size_t *extents,
               ckpt_order order)
{
    ckpt__region *region;
    shape wanted = {.order = order};
    int rc = start_shape(job, name, ndims, extents, &region, &wanted);
    if (rc < 0)
        return rc;
    for (uint32_t i = 0; i < ndims; i++) {
        if (extents[i] == CKPT_AUTO && wanted.auto_extent)
            return ckpt__fail(CKPT_EINVAL, "region \"%s\": only one extent may be CKPT_AUTO", name);
        if (extents[i] == CKPT_AUTO)
            wanted.auto_extent = i + 1;
    }
    return ckpt__about(reshape(region, &wanted), name);
}

static int add_block_axis(shape *wanted, size_t axis, size_t global, size_t start, size_t before,
                          size_t after)
{
    uint64_t *numbers = wanted->numbers + axis, extent = *numbers, allocated;
    if (extent > global || start > global - extent)
        return ckpt__fail(CKPT_EINVAL,
                          "in dimension %zu, %" PRIu64 " cells from %zu pass the global extent of "
                          "%zu; both count from 0",
                          axis, extent, start, global);
    if (ckd_add(&allocated, extent, before) || ckd_add(&allocated, allocated, after))
        return ckpt__fail(CKPT_ELIMIT, "dimension %zu has too many ghost cells", axis);
    numbers[GLOBAL * wanted->ndims] = global;
    numbers[START * wanted->ndims] = start;
    numbers[BEFORE * wanted->ndims] = before;
    numbers[ALLOCATED * wanted->ndims] = allocated;
    return CKPT_OK;
}

static const char *block_fault(const ckpt__region *region, bool described)
{
    if (!described)
        return "a block needs at least one dimension, global extents and a start";
    if (region->entry.kind != CKPT__ARRAY)
        return "a block's type may hold no strings or other pointers";
    if (region->flags & (CKPT_SHARED | CKPT_RESIZE))
        return "a region with CKPT_SHARED or CKPT_RESIZE cannot be a block";
    return nullptr;
}

int ckpt_block(ckpt_job *job, const char *name, size_t ndims, const size_t *global,
               const size_t *start, const size_t *extents, const size_t *ghosts_before,
               const size_t *ghosts_after, ckpt_order order)
{
    ckpt__region *region;
    shape wanted = {.order = order, .block = true};
    int rc = start_shape(job, name, ndims, extents, &region, &wanted);
    if (rc < 0)
        return rc;
    const char *fault = block_fault(region, ndims && global && start);
    if (fault)
        return ckpt__fail(CKPT_EINVAL, "region \"%s\": %s", name, fault);
    for (size_t i = 0; rc == CKPT_OK && i < ndims; i++)
        rc = add_block_axis(&wanted, i, global[i], start[i], ghosts_before ? ghosts_before[i] : 0,
                            ghosts_after ? ghosts_after[i] : 0);
    if (rc == CKPT_OK && cells_in(wanted.numbers + GLOBAL * ndims, wanted.ndims, 0) > INT64_MAX)
        rc = ckpt__fail(CKPT_ELIMIT, "the global array has 2^63 cells or more");
    return ckpt__about(rc < 0 ? rc : reshape(region, &wanted), name);
}
