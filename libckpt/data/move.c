/* A range of packed bytes is a broken piece, whole pieces, and another broken piece, at each level
 * of a plan. The whole pieces go to the kernels in batches. */
#include "libckpt/data/move.h"
#include "libckpt/data/node.h"

#include <string.h>

enum {
    TILE_BYTES = 1024, /* stays in the first-level cache while each run of its pieces is copied */
    MATCH_BYTES = 8192,
};

typedef struct {
    const ckpt__kernels *kernels;
    bool pack;
} transfer;

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

static void move_bytes(const transfer *mover, char *memory, char *packed, size_t size)
{
    memcpy(mover->pack ? packed : memory, mover->pack ? memory : packed, size);
}

/* Copies one run of many pieces at a time, so that its size is looked at once and not for each. */
static void move_tiles(const transfer *mover, const ckpt__plan *plan, const ckpt__batch *batch)
{
    size_t tile = TILE_BYTES / plan->size;
    for (size_t done = 0; done < batch->count; done += tile) {
        ckpt__batch column = *batch;
        column.count = least(tile, batch->count - done);
        for (size_t i = 0; i < plan->count; i++) {
            column.memory = batch->memory + (ptrdiff_t)done * batch->stride + plan->offsets[i];
            column.packed = batch->packed + done * plan->size + plan->starts[i];
            size_t size = plan->starts[i + 1] - plan->starts[i];
            mover->kernels->strided(&column, &(ckpt__grid){size, plan->size, 1, 0});
        }
    }
}

/* Each piece is a loop around one run. */
static void move_rows(const transfer *mover, const ckpt__plan *plan, const ckpt__batch *batch)
{
    const ckpt__plan *run = plan->part;
    ckpt__batch row = {batch->memory + run->offset, batch->packed, plan->count, plan->stride,
                       batch->pack};
    mover->kernels->strided(&row, &(ckpt__grid){run->size, run->size, batch->count, batch->stride});
}

static void move_whole(const transfer *mover, const ckpt__plan *plan, char *memory, char *packed,
                       size_t count, ptrdiff_t stride);

/* Entries [first, end) of one piece; `memory` includes the plan's offset. */
static void move_entries(const transfer *mover, const ckpt__plan *plan, char *memory, char *packed,
                         size_t first, size_t end)
{
    if (plan->kind == CKPT__PLAN_LOOP) {
        move_whole(mover, plan->part, memory + (ptrdiff_t)first * plan->stride, packed, end - first,
                   plan->stride);
    } else if (plan->kind == CKPT__PLAN_RUNS) {
        mover->kernels->listed(&(ckpt__batch){memory, packed, 1, 0, mover->pack}, plan, first, end);
    } else {
        for (size_t i = first; i < end; packed += plan->part[i++].size)
            move_whole(mover, &plan->part[i], memory, packed, 1, 0);
    }
}

static void move_whole(const transfer *mover, const ckpt__plan *plan, char *memory, char *packed,
                       size_t count, ptrdiff_t stride)
{
    ckpt__batch batch = {memory + plan->offset, packed, count, stride, mover->pack};
    if (plan->kind == CKPT__PLAN_RUN)
        mover->kernels->strided(&batch, &(ckpt__grid){plan->size, plan->size, 1, 0});
    else if (plan->kind == CKPT__PLAN_LOOP && plan->part->kind == CKPT__PLAN_RUN)
        move_rows(mover, plan, &batch);
    else if (plan->nwindows && mover->kernels->masked)
        mover->kernels->masked(&batch, plan->windows, plan->nwindows);
    else if (plan->kind == CKPT__PLAN_RUNS && count >= 8 && plan->size <= TILE_BYTES / 4)
        move_tiles(mover, plan, &batch);
    else
        for (size_t i = 0; i < count; i++)
            move_entries(mover, plan, batch.memory + (ptrdiff_t)i * stride, packed + i * plan->size,
                         0, plan->count);
}

static size_t entry_start(const ckpt__plan *plan, size_t index)
{
    return plan->kind == CKPT__PLAN_LOOP ? index * plan->part->size : plan->starts[index];
}

/* The entry that holds a packed offset; `count` for the plan's end. */
static size_t entry_at(const ckpt__plan *plan, size_t offset)
{
    if (plan->kind == CKPT__PLAN_LOOP)
        return offset / plan->part->size;
    if (plan->run_size)
        return offset / plan->run_size;
    size_t low = 0, high = plan->count;
    while (low < high) {
        size_t middle = high - (high - low) / 2;
        if (plan->starts[middle] <= offset)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

static void move_range(const transfer *mover, const ckpt__plan *plan, char *memory, char *packed,
                       size_t from, size_t to);

/* Bytes [from, to) of the plan, which all lie within one entry. */
static void move_broken(const transfer *mover, const ckpt__plan *plan, char *memory, char *packed,
                        size_t from, size_t to)
{
    if (from == to)
        return;
    size_t index = entry_at(plan, from), start = entry_start(plan, index);
    if (plan->kind == CKPT__PLAN_RUNS)
        move_bytes(mover, memory + plan->offsets[index] + (from - start), packed, to - from);
    else if (plan->kind == CKPT__PLAN_PARTS)
        move_range(mover, &plan->part[index], memory, packed, from - start, to - start);
    else
        move_range(mover, plan->part, memory + (ptrdiff_t)index * plan->stride, packed,
                   from - start, to - start);
}

static void move_range(const transfer *mover, const ckpt__plan *plan, char *memory, char *packed,
                       size_t from, size_t to)
{
    memory += plan->offset;
    if (plan->kind == CKPT__PLAN_RUN) {
        move_bytes(mover, memory + from, packed, to - from);
        return;
    }
    size_t first = from ? entry_at(plan, from - 1) + 1 : 0;
    size_t end = to == plan->size ? plan->count : entry_at(plan, to);
    size_t head = least(entry_start(plan, first), to);
    move_broken(mover, plan, memory, packed, from, head);
    if (first > end)
        return;
    size_t tail = entry_start(plan, end);
    if (first < end)
        move_entries(mover, plan, memory, packed + (head - from), first, end);
    move_broken(mover, plan, memory, packed + (tail - from), tail, to);
}

void ckpt__move(const ckpt__kernels *kernels, bool pack, const ckpt_type *type, void *memory,
                uint64_t offset, size_t bytes, void *packed)
{
    if (bytes == 0)
        return;
    const ckpt_type *node = ckpt__node(type);
    size_t count = (offset + bytes - 1) / node->size + 1;
    ckpt__plan array = ckpt__plan_repeat(&node->plan, count, node->extent);
    move_range(&(transfer){kernels, pack}, &array, memory, packed, offset, offset + bytes);
}

void ckpt__gather(const ckpt_type *type, const void *memory, uint64_t offset, size_t bytes,
                  void *packed)
{
    if (bytes && ckpt__node(type)->dense)
        memcpy(packed, (const char *)memory + offset, bytes);
    else
        ckpt__move(ckpt__best_kernels(), true, type, (void *)memory, offset, bytes, packed);
}

void ckpt__scatter(const ckpt_type *type, void *memory, uint64_t offset, size_t bytes,
                   const void *packed)
{
    if (bytes && ckpt__node(type)->dense)
        memcpy((char *)memory + offset, packed, bytes);
    else
        ckpt__move(ckpt__best_kernels(), false, type, memory, offset, bytes, (void *)packed);
}

bool ckpt__matches(const ckpt_type *type, const void *memory, uint64_t offset, size_t bytes,
                   const void *packed)
{
    if (bytes && ckpt__node(type)->dense)
        return memcmp((const char *)memory + offset, packed, bytes) == 0;
    for (size_t done = 0; done < bytes; done += MATCH_BYTES) {
        char piece[MATCH_BYTES];
        size_t size = least(MATCH_BYTES, bytes - done);
        ckpt__gather(type, memory, offset + done, size, piece);
        if (memcmp(piece, (const char *)packed + done, size) != 0)
            return false;
    }
    return true;
}
