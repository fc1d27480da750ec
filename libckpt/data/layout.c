#include "libckpt/data/layout.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdckdint.h>
#include <stdlib.h>
#include <string.h>

#include "libckpt/data/array.h"
#include "libckpt/data/error.h"
#include "libckpt/data/type.h"

/* Offsets stay far below 63 bits, so sums of them cannot wrap. */
#define STREAM_MAX (UINT64_C(1) << 60)

/* ---- Entries ---- */

uint32_t ckpt__axis(const ckpt__entry *entry, uint32_t i)
{
    return entry->order == CKPT_ORDER_C ? i : entry->ndims - 1 - i;
}

ckpt_region_kind ckpt__entry_kind(const ckpt__entry *entry)
{
    static const ckpt_region_kind kinds[] = {
        [CKPT__ARRAY] = CKPT_REGION_MEMORY, [CKPT__BUFFER] = CKPT_REGION_MEMORY,
        [CKPT__FILE] = CKPT_REGION_FILE,    [CKPT__LOG] = CKPT_REGION_LOG,
        [CKPT__FIXED] = CKPT_REGION_FIXED,
    };
    bool callbacks = entry->kind == CKPT__BUFFER && ckpt__type_is_flat(entry->type);
    return callbacks ? CKPT_REGION_CALLBACKS : kinds[entry->kind];
}

static size_t shape_length(const ckpt__entry *entry)
{
    return (size_t)entry->ndims * (entry->spread == CKPT__BLOCK ? 3 : 1);
}

size_t ckpt__list_shape(const ckpt__entry *entry, uint64_t *list)
{
    bool block = entry->spread == CKPT__BLOCK;
    size_t ndims = entry->ndims;
    for (size_t i = 0; i < ndims; i++) {
        list[i] = entry->shape[i];
        if (block) {
            list[ndims + i] = entry->global[i];
            list[2 * ndims + i] = entry->start[i];
        }
    }
    return shape_length(entry);
}

size_t ckpt__point_at_shape(ckpt__entry *entry, uint64_t *list)
{
    bool block = list && entry->spread == CKPT__BLOCK;
    entry->shape = list;
    entry->global = block ? list + entry->ndims : nullptr;
    entry->start = block ? entry->global + entry->ndims : nullptr;
    return shape_length(entry);
}

static bool product_of(const uint64_t *extents, uint32_t ndims, uint64_t *product)
{
    bool overflow = false, empty = false;
    *product = 1;
    for (uint32_t i = 0; i < ndims; i++) {
        overflow |= ckd_mul(product, *product, extents[i]);
        empty |= extents[i] == 0;
    }
    return empty || !overflow;
}

static bool shape_agrees(const ckpt__entry *entry)
{
    uint64_t cells;
    if (entry->ndims == 0)
        return entry->spread != CKPT__BLOCK;
    if (entry->ndims > CKPT__DIMS_MAX || !entry->shape ||
        !product_of(entry->shape, entry->ndims, &cells) || cells != entry->count)
        return false;
    if (entry->spread != CKPT__BLOCK)
        return true;
    if (entry->kind != CKPT__ARRAY || !entry->global || !entry->start)
        return false;
    for (uint32_t i = 0; i < entry->ndims; i++)
        if (entry->shape[i] > entry->global[i] ||
            entry->start[i] > entry->global[i] - entry->shape[i])
            return false;
    return product_of(entry->global, entry->ndims, &cells);
}

static bool bytes_agree(const ckpt__entry *entry)
{
    uint64_t bytes = entry->kind == CKPT__FILE ? entry->count : entry->bytes;
    if (entry->kind == CKPT__ARRAY && (!ckpt__type_is_flat(entry->type) ||
                                       ckpt__type_bytes(entry->type, entry->count, &bytes) < 0))
        return false;
    return entry->bytes == bytes || (entry->spread == CKPT__SHARED && entry->bytes == 0);
}

static int check_entry(const ckpt__entry *entry)
{
    size_t length = entry->name ? strcspn(entry->name, "\n") : 0;
    if (!length || length > CKPT_REGION_NAME_MAX || entry->name[length])
        return ckpt__fail(CKPT_EINVAL, "a region's name is empty, too long, or not one line");
    if (entry->kind > CKPT__FIXED || entry->spread > CKPT__BLOCK ||
        entry->order > CKPT_ORDER_FORTRAN || ckpt__type_check(entry->type) < 0 ||
        !shape_agrees(entry) || !bytes_agree(entry))
        return ckpt__fail(CKPT_EINVAL, "a region's kind, type, count, shape and size disagree");
    if (entry->bytes > STREAM_MAX || entry->offset > STREAM_MAX)
        return ckpt__fail(CKPT_ELIMIT, "a rank's state may take at most 2^60 bytes");
    return CKPT_OK;
}

struct ckpt__arena {
    ckpt__arena *older;
    size_t used, size; /* in words */
    uint64_t words[];
};

static uint64_t *take_words(ckpt__arena **arena, size_t count)
{
    ckpt__arena *block = *arena;
    if (!block || block->size - block->used < count) {
        size_t size = count + (block ? 2 * block->size : 0);
        if (!(block = malloc(sizeof *block + size * sizeof *block->words)))
            return nullptr;
        *block = (ckpt__arena){.older = *arena, .size = size};
        *arena = block;
    }
    block->used += count;
    return block->words + block->used - count;
}

static int copy_entry(ckpt__entry *copy, const ckpt__entry *entry, ckpt__arena **arena)
{
    int rc = check_entry(entry);
    if (rc < 0)
        return rc;
    size_t length = strlen(entry->name);
    uint64_t *list = take_words(arena, shape_length(entry) + length / sizeof *list + 1);
    if (!list)
        return ckpt__no_memory();
    *copy = *entry;
    copy->name = memcpy(list + ckpt__list_shape(entry, list), entry->name, length + 1);
    ckpt__point_at_shape(copy, entry->ndims ? list : nullptr);
    ckpt_type_retain(copy->type);
    return CKPT_OK;
}

static void free_entries(ckpt__entry *entries, size_t count, ckpt__arena *arena)
{
    for (size_t i = 0; i < count; i++)
        ckpt_type_release(entries[i].type);
    free(entries);
    for (ckpt__arena *older; arena; arena = older) {
        older = arena->older;
        free(arena);
    }
}

bool ckpt__entry_alike(const ckpt__entry *a, const ckpt__entry *b)
{
    if (a->kind != b->kind || a->spread != b->spread || a->type != b->type ||
        a->count != b->count || a->bytes != b->bytes || a->order != b->order ||
        a->ndims != b->ndims)
        return false;
    uint64_t lists[2][3 * CKPT__DIMS_MAX];
    ckpt__list_shape(a, lists[0]);
    return memcmp(lists[0], lists[1], ckpt__list_shape(b, lists[1]) * sizeof **lists) == 0;
}

bool ckpt__entry_equal(const ckpt__entry *a, const ckpt__entry *b)
{
    return ckpt__entry_alike(a, b) && a->carried == b->carried && strcmp(a->name, b->name) == 0;
}

/* ---- Layouts ---- */

ckpt__layout *ckpt__layout_new(void)
{
    ckpt__layout *layout = calloc(1, sizeof *layout);
    if (layout)
        atomic_init(&layout->references, 1);
    return layout;
}

ckpt__layout *ckpt__layout_retain(ckpt__layout *layout)
{
    if (layout)
        atomic_fetch_add(&layout->references, 1);
    return layout;
}

static void forget_memo(ckpt__layout *layout)
{
    if (layout->memo)
        layout->free_memo(atomic_exchange(&layout->memo, nullptr));
}

void ckpt__layout_release(ckpt__layout *layout)
{
    if (!layout || atomic_fetch_sub(&layout->references, 1) != 1)
        return;
    forget_memo(layout);
    free_entries(layout->entries, layout->count, layout->arena);
    free(layout);
}

static uint64_t next_offset(const ckpt__layout *layout, uint64_t bytes)
{
    uint64_t room = (CKPT__CHUNK - layout->end % CKPT__CHUNK) % CKPT__CHUNK;
    bool after_large = layout->count && layout->entries[layout->count - 1].bytes >= CKPT__CHUNK;
    return after_large || bytes > room ? layout->end + room : layout->end;
}

int ckpt__layout_add(ckpt__layout *layout, const ckpt__entry *entry)
{
    if (layout->count == CKPT_REGIONS_MAX)
        return ckpt__fail(CKPT_ELIMIT, "a rank may have at most %d regions", CKPT_REGIONS_MAX);
    forget_memo(layout);
    ckpt__entry placed = *entry;
    placed.offset = next_offset(layout, entry->bytes);
    int rc = ckpt__grow(&layout->entries, layout->count, sizeof *layout->entries);
    if (rc < 0 || (rc = copy_entry(&layout->entries[layout->count], &placed, &layout->arena)) < 0)
        return rc;
    layout->count++;
    layout->end = placed.offset + placed.bytes;
    layout->bytes += placed.bytes;
    return CKPT_OK;
}

size_t ckpt__layout_seek(const ckpt__layout *layout, uint64_t offset)
{
    size_t low = 0, high = layout->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (layout->entries[middle].offset + layout->entries[middle].bytes > offset)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* ---- Holders ---- */

int ckpt__holders_add(ckpt__holders *holders, uint32_t rank, const ckpt__entry *entry)
{
    if (holders->count && holders->ranks[holders->count - 1] >= rank)
        return ckpt__fail(CKPT_EINVAL, "rank %" PRIu32 " is out of order", rank);
    if (ckpt__grow(&holders->ranks, holders->count, sizeof *holders->ranks) < 0)
        return CKPT_ENOMEM;
    int rc = ckpt__grow(&holders->entries, holders->count, sizeof *holders->entries);
    if (rc < 0 || (rc = copy_entry(&holders->entries[holders->count], entry, &holders->arena)) < 0)
        return rc;
    holders->ranks[holders->count++] = rank;
    return CKPT_OK;
}

void ckpt__holders_clear(ckpt__holders *holders)
{
    free_entries(holders->entries, holders->count, holders->arena);
    free(holders->ranks);
    *holders = (ckpt__holders){};
}
