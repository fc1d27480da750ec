#include "libckpt/data/layout.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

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

/* Lists extents, then for a block global extents and starts. */
static void list_shape(const ckpt__entry *entry, uint64_t *list)
{
    const uint64_t *parts[] = {entry->shape, entry->global, entry->start};
    for (size_t i = 0; i < shape_length(entry); i++)
        list[i] = parts[i / entry->ndims][i % entry->ndims];
}

static void point_at_shape(ckpt__entry *entry, uint64_t *list)
{
    bool block = list && entry->spread == CKPT__BLOCK;
    entry->shape = list;
    entry->global = block ? list + entry->ndims : NULL;
    entry->start = block ? entry->global + entry->ndims : NULL;
}

static bool product_of(const uint64_t *extents, uint32_t ndims, uint64_t *product)
{
    bool overflow = false, empty = false;
    *product = 1;
    for (uint32_t i = 0; i < ndims; i++) {
        overflow |= __builtin_mul_overflow(*product, extents[i], product);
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
    if (!entry->name || !*entry->name || strlen(entry->name) > CKPT_REGION_NAME_MAX)
        return ckpt__fail(CKPT_EINVAL, "a region's name is empty or too long");
    if (entry->kind > CKPT__FIXED || entry->spread > CKPT__BLOCK ||
        entry->order > CKPT_ORDER_FORTRAN || ckpt__type_check(entry->type) < 0 ||
        !shape_agrees(entry) || !bytes_agree(entry))
        return ckpt__fail(CKPT_EINVAL, "a region's kind, type, count, shape and size disagree");
    if (entry->bytes > STREAM_MAX || entry->offset > STREAM_MAX)
        return ckpt__fail(CKPT_ELIMIT, "a rank's state may take at most 2^60 bytes");
    return CKPT_OK;
}

static int copy_entry(ckpt__entry *copy, const ckpt__entry *entry)
{
    int rc = check_entry(entry);
    if (rc < 0)
        return rc;
    char *name = strdup(entry->name);
    uint64_t *list = entry->ndims ? malloc(shape_length(entry) * sizeof *list) : NULL;
    if (!name || (entry->ndims && !list)) {
        free(name);
        free(list);
        return ckpt__no_memory();
    }
    if (list)
        list_shape(entry, list);
    *copy = *entry;
    copy->name = name;
    point_at_shape(copy, list);
    ckpt_type_retain(copy->type);
    return CKPT_OK;
}

static void free_entries(ckpt__entry *entries, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        free(entries[i].name);
        free(entries[i].shape);
        ckpt_type_release(entries[i].type);
    }
    free(entries);
}

bool ckpt__entry_equal(const ckpt__entry *a, const ckpt__entry *b)
{
    if (a->kind != b->kind || a->spread != b->spread || a->type != b->type ||
        a->count != b->count || a->bytes != b->bytes || a->order != b->order ||
        a->ndims != b->ndims || a->carried != b->carried || strcmp(a->name, b->name) != 0)
        return false;
    uint64_t lists[2][3 * CKPT__DIMS_MAX];
    list_shape(a, lists[0]);
    list_shape(b, lists[1]);
    return memcmp(lists[0], lists[1], shape_length(a) * sizeof **lists) == 0;
}

static size_t larger(size_t capacity)
{
    return capacity ? 2 * capacity : 8;
}

static int make_room(ckpt__entry **entries, size_t count, size_t *capacity)
{
    if (count < *capacity)
        return CKPT_OK;
    ckpt__entry *grown = reallocarray(*entries, larger(*capacity), sizeof *grown);
    if (!grown)
        return ckpt__no_memory();
    *entries = grown;
    *capacity = larger(*capacity);
    return CKPT_OK;
}

/* ---- Entries in a buffer ----
 * Their number, then for each its name, its numbers, and its type unless that repeats. */

enum { KIND, SPREAD, COUNT, OFFSET, BYTES, ORDER, NDIMS, CARRIED, RANK, NEW_TYPE, SHAPE };
enum { NUMBERS_MAX = SHAPE + 3 * CKPT__DIMS_MAX };

static int pack_entry(const ckpt__entry *entry, uint32_t rank, bool new_type, ckpt_buffer *buffer)
{
    uint64_t numbers[NUMBERS_MAX] = {
        [KIND] = entry->kind,     [SPREAD] = entry->spread,   [COUNT] = entry->count,
        [OFFSET] = entry->offset, [BYTES] = entry->bytes,     [ORDER] = entry->order,
        [NDIMS] = entry->ndims,   [CARRIED] = entry->carried, [RANK] = rank,
        [NEW_TYPE] = new_type};
    list_shape(entry, numbers + SHAPE);
    int rc = ckpt_pack(buffer, &entry->name, 1, CKPT_STRING);
    if (rc == CKPT_OK)
        rc = ckpt_pack(buffer, numbers, SHAPE + shape_length(entry), CKPT_UINT64);
    return rc == CKPT_OK && new_type ? ckpt_pack(buffer, &entry->type, 1, CKPT_TYPE) : rc;
}

static int pack_entries(const ckpt__entry *entries, const uint32_t *ranks, size_t count,
                        ckpt_buffer *buffer)
{
    int rc = ckpt_pack(buffer, &(uint64_t){count}, 1, CKPT_UINT64);
    for (size_t i = 0; rc == CKPT_OK && i < count; i++)
        rc = pack_entry(&entries[i], ranks ? ranks[i] : 0,
                        i == 0 || entries[i].type != entries[i - 1].type, buffer);
    return rc;
}

/* `entry` comes holding the previous name and type, and leaves holding the new ones. */
static int unpack_entry(ckpt_buffer *buffer, ckpt__entry *entry, uint64_t *numbers)
{
    size_t found = NUMBERS_MAX;
    ckpt_release(&entry->name, 1, CKPT_STRING);
    int rc = ckpt_unpack_exact(buffer, &entry->name, 1, CKPT_STRING);
    if (rc < 0 || (rc = ckpt_unpack(buffer, numbers, &found, CKPT_UINT64)) < 0)
        return rc;
    if (found < SHAPE || numbers[KIND] > CKPT__FIXED || numbers[SPREAD] > CKPT__BLOCK ||
        numbers[ORDER] > CKPT_ORDER_FORTRAN || numbers[NDIMS] > CKPT__DIMS_MAX ||
        numbers[RANK] > UINT32_MAX)
        return ckpt__fail(CKPT_EDAMAGED, "a number is out of range");
    entry->kind = (ckpt__kind)numbers[KIND];
    entry->spread = (ckpt__spread)numbers[SPREAD];
    entry->count = numbers[COUNT];
    entry->offset = numbers[OFFSET];
    entry->bytes = numbers[BYTES];
    entry->order = (ckpt_order)numbers[ORDER];
    entry->ndims = (uint32_t)numbers[NDIMS];
    entry->carried = numbers[CARRIED] != 0;
    point_at_shape(entry, numbers + SHAPE);
    if (found != SHAPE + shape_length(entry))
        return ckpt__fail(CKPT_EDAMAGED, "a shape has the wrong length");
    if (!numbers[NEW_TYPE])
        return CKPT_OK;
    ckpt_release(&entry->type, 1, CKPT_TYPE);
    return ckpt_unpack_exact(buffer, &entry->type, 1, CKPT_TYPE);
}

typedef int take_fn(void *list, uint32_t rank, const ckpt__entry *entry);

static int unpack_entries(ckpt_buffer *buffer, take_fn *take, void *list)
{
    ckpt__entry entry = {0};
    uint64_t count = 0, numbers[NUMBERS_MAX];
    int rc = ckpt_unpack_exact(buffer, &count, 1, CKPT_UINT64);
    for (uint64_t i = 0; rc == CKPT_OK && i < count; i++)
        if ((rc = unpack_entry(buffer, &entry, numbers)) == CKPT_OK)
            rc = take(list, (uint32_t)numbers[RANK], &entry);
    free(entry.name);
    ckpt_type_release(entry.type);
    if (rc == CKPT_OK || rc == CKPT_ENOMEM || rc == CKPT_EVERSION)
        return rc;
    return ckpt__context(CKPT_EDAMAGED, "the list of regions is damaged");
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

void ckpt__layout_release(ckpt__layout *layout)
{
    if (!layout || atomic_fetch_sub(&layout->references, 1) != 1)
        return;
    free_entries(layout->entries, layout->count);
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
    ckpt__entry placed = *entry;
    placed.offset = next_offset(layout, entry->bytes);
    int rc = make_room(&layout->entries, layout->count, &layout->capacity);
    if (rc < 0 || (rc = copy_entry(&layout->entries[layout->count], &placed)) < 0)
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

int ckpt__layout_pack(const ckpt__layout *layout, ckpt_buffer *buffer)
{
    return pack_entries(layout->entries, NULL, layout->count, buffer);
}

static int take_for_layout(void *layout, uint32_t rank, const ckpt__entry *entry)
{
    if (rank != 0 || entry->offset != next_offset(layout, entry->bytes))
        return ckpt__fail(CKPT_EDAMAGED, "a region is out of place");
    return ckpt__layout_add(layout, entry);
}

int ckpt__layout_unpack(ckpt_buffer *buffer, ckpt__layout **layout)
{
    *layout = ckpt__layout_new();
    int rc = *layout ? unpack_entries(buffer, take_for_layout, *layout) : ckpt__no_memory();
    if (rc < 0) {
        ckpt__layout_release(*layout);
        *layout = NULL;
    }
    return rc;
}

/* ---- Holders ---- */

int ckpt__holders_add(ckpt__holders *holders, uint32_t rank, const ckpt__entry *entry)
{
    if (holders->count && holders->ranks[holders->count - 1] >= rank)
        return ckpt__fail(CKPT_EINVAL, "rank %" PRIu32 " is out of order", rank);
    if (holders->count == holders->capacity) {
        uint32_t *ranks = reallocarray(holders->ranks, larger(holders->capacity), sizeof *ranks);
        if (!ranks)
            return ckpt__no_memory();
        holders->ranks = ranks;
    }
    int rc = make_room(&holders->entries, holders->count, &holders->capacity);
    if (rc < 0 || (rc = copy_entry(&holders->entries[holders->count], entry)) < 0)
        return rc;
    holders->ranks[holders->count++] = rank;
    return CKPT_OK;
}

int ckpt__holders_pack(const ckpt__holders *holders, ckpt_buffer *buffer)
{
    return pack_entries(holders->entries, holders->ranks, holders->count, buffer);
}

static int take_for_holders(void *holders, uint32_t rank, const ckpt__entry *entry)
{
    return ckpt__holders_add(holders, rank, entry);
}

int ckpt__holders_unpack(ckpt_buffer *buffer, ckpt__holders *holders)
{
    *holders = (ckpt__holders){0};
    int rc = unpack_entries(buffer, take_for_holders, holders);
    if (rc < 0)
        ckpt__holders_clear(holders);
    return rc;
}

void ckpt__holders_clear(ckpt__holders *holders)
{
    free_entries(holders->entries, holders->count);
    free(holders->ranks);
    *holders = (ckpt__holders){0};
}
