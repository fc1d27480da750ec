#include "libckpt/data/layout.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "libckpt/data/bytes.h"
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
    const uint64_t *parts[] = {entry->shape, entry->global, entry->start};
    size_t length = 0;
    for (size_t part = 0; length < shape_length(entry); part++)
        for (size_t i = 0; i < entry->ndims; i++)
            list[length++] = parts[part][i];
    return length;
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
            return NULL;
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
    point_at_shape(copy, entry->ndims ? list : NULL);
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
 * One item of bytes has each entry's numbers, of 7 bits a byte, and its name. An item follows for
 * each type that is not among the recent ones. */

enum { KIND, SPREAD, COUNT, OFFSET, BYTES, ORDER, NDIMS, CARRIED, RANK, TYPE, NAME_SIZE, SHAPE };
enum { NUMBERS_MAX = SHAPE + 3 * CKPT__DIMS_MAX, RECENT_TYPES = 32 };

/* A ring. An entry's TYPE is a place in it, or RECENT_TYPES for a new one. */
typedef struct {
    const ckpt_type *types[RECENT_TYPES];
    size_t count;
} recent_types;

static int pack_type(const ckpt_type *type, recent_types *recent, ckpt_buffer *types,
                     uint64_t *place)
{
    for (*place = 0; *place < RECENT_TYPES; ++*place)
        if (recent->types[*place] == type)
            return CKPT_OK;
    recent->types[recent->count++ % RECENT_TYPES] = type;
    return ckpt_pack(types, &type, 1, CKPT_TYPE);
}

static int pack_entry(const ckpt__entry *entry, uint32_t rank, uint64_t type, ckpt_buffer *list)
{
    uint64_t shape[3 * CKPT__DIMS_MAX], name_size = strlen(entry->name) + 1;
    uint64_t numbers[SHAPE] = {[KIND] = entry->kind,   [SPREAD] = entry->spread,
                               [COUNT] = entry->count, [OFFSET] = entry->offset,
                               [BYTES] = entry->bytes, [ORDER] = entry->order,
                               [NDIMS] = entry->ndims, [CARRIED] = entry->carried,
                               [RANK] = rank,          [TYPE] = type,
                               [NAME_SIZE] = name_size};
    int rc = ckpt__buffer_reserve(list, (size_t)NUMBERS_MAX * CKPT__NUMBER_MAX + name_size);
    if (rc < 0)
        return rc;
    unsigned char *end = list->bytes + list->size;
    for (size_t i = 0; i < SHAPE; i++)
        end = ckpt__encode_number(end, numbers[i]);
    for (size_t i = 0, length = ckpt__list_shape(entry, shape); i < length; i++)
        end = ckpt__encode_number(end, shape[i]);
    memcpy(end, entry->name, name_size);
    list->size = (size_t)(end - list->bytes) + name_size;
    return CKPT_OK;
}

static int pack_entries(const ckpt__entry *entries, const uint32_t *ranks, size_t count,
                        ckpt_buffer *buffer)
{
    ckpt_buffer list = {0}, types = {0};
    recent_types recent = {0};
    uint64_t type;
    int rc = CKPT_OK;
    for (size_t i = 0; rc == CKPT_OK && i < count; i++)
        if ((rc = pack_type(entries[i].type, &recent, &types, &type)) == CKPT_OK)
            rc = pack_entry(&entries[i], ranks ? ranks[i] : 0, type, &list);
    if (rc == CKPT_OK && (rc = ckpt_pack(buffer, list.bytes, list.size, CKPT_BYTE)) == CKPT_OK)
        rc = ckpt__put(buffer, types.bytes, types.size);
    ckpt__buffer_destroy(&list);
    ckpt__buffer_destroy(&types);
    return rc;
}

static int take_numbers(ckpt_buffer *list, uint64_t *numbers, size_t count)
{
    int rc = CKPT_OK;
    for (size_t i = 0; rc == CKPT_OK && i < count; i++)
        if (list->position < list->size && list->bytes[list->position] < 0x80)
            numbers[i] = list->bytes[list->position++];
        else
            rc = ckpt__take_number(list, &numbers[i]);
    return rc;
}

/* All but the type. The entry borrows from `list` and `numbers`. */
static int unpack_entry(ckpt_buffer *list, ckpt__entry *entry, uint64_t *numbers)
{
    int rc = take_numbers(list, numbers, SHAPE);
    if (rc < 0)
        return rc;
    if (numbers[KIND] > CKPT__FIXED || numbers[SPREAD] > CKPT__BLOCK ||
        numbers[ORDER] > CKPT_ORDER_FORTRAN || numbers[NDIMS] > CKPT__DIMS_MAX ||
        numbers[CARRIED] > 1 || numbers[RANK] > UINT32_MAX || numbers[TYPE] > RECENT_TYPES)
        return ckpt__fail(CKPT_EDAMAGED, "a number is out of range");
    *entry = (ckpt__entry){.kind = (ckpt__kind)numbers[KIND],
                           .spread = (ckpt__spread)numbers[SPREAD],
                           .count = numbers[COUNT],
                           .offset = numbers[OFFSET],
                           .bytes = numbers[BYTES],
                           .order = (ckpt_order)numbers[ORDER],
                           .ndims = (uint32_t)numbers[NDIMS],
                           .carried = numbers[CARRIED]};
    point_at_shape(entry, numbers + SHAPE);
    ckpt_buffer name;
    if ((rc = take_numbers(list, numbers + SHAPE, shape_length(entry))) < 0 ||
        (rc = ckpt__take(list, numbers[NAME_SIZE], &name)) < 0)
        return rc;
    entry->name = (char *)name.bytes;
    bool whole = strnlen(entry->name, name.size) + 1 == name.size;
    return whole ? CKPT_OK : ckpt__fail(CKPT_EDAMAGED, "a name has the wrong length");
}

/* Here the ring owns its types. */
static int unpack_type(ckpt_buffer *types, recent_types *recent, uint64_t place,
                       const ckpt_type **type)
{
    int rc = CKPT_OK;
    if (place == RECENT_TYPES) {
        place = recent->count++ % RECENT_TYPES;
        ckpt_release(&recent->types[place], 1, CKPT_TYPE);
        rc = ckpt_unpack_exact(types, &recent->types[place], 1, CKPT_TYPE);
    }
    *type = recent->types[place];
    return rc;
}

typedef int take_fn(void *result, uint32_t rank, const ckpt__entry *entry);

static int unpack_entries(ckpt_buffer *buffer, take_fn *take, void *result)
{
    const void *bytes = NULL;
    size_t size = 0;
    int rc = ckpt__unpack_view(buffer, &bytes, &size, CKPT_BYTE);
    recent_types recent = {0};
    for (ckpt_buffer list = ckpt__buffer_view(bytes, size);
         rc == CKPT_OK && list.position < size;) {
        ckpt__entry entry;
        uint64_t numbers[NUMBERS_MAX];
        if ((rc = unpack_entry(&list, &entry, numbers)) == CKPT_OK &&
            (rc = unpack_type(buffer, &recent, numbers[TYPE], &entry.type)) == CKPT_OK)
            rc = take(result, (uint32_t)numbers[RANK], &entry);
    }
    ckpt_release(recent.types, RECENT_TYPES, CKPT_TYPE);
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

static void forget_memo(ckpt__layout *layout)
{
    if (layout->memo)
        layout->free_memo(atomic_exchange(&layout->memo, NULL));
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
    int rc = make_room(&layout->entries, layout->count, &layout->capacity);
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
    if (rc < 0 || (rc = copy_entry(&holders->entries[holders->count], entry, &holders->arena)) < 0)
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
    free_entries(holders->entries, holders->count, holders->arena);
    free(holders->ranks);
    *holders = (ckpt__holders){0};
}
