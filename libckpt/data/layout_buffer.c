/* Layouts and holders in a buffer.
 *
 * One item of bytes has each entry's numbers, of 7 bits a byte, and its name. An item follows for
 * each type that is not among the recent ones. */
#include <string.h>

#include "libckpt/data/bytes.h"
#include "libckpt/data/layout.h"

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
    ckpt_buffer list = {}, types = {};
    recent_types recent = {};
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
    size_t length = ckpt__point_at_shape(entry, numbers + SHAPE);
    ckpt_buffer name;
    if ((rc = take_numbers(list, numbers + SHAPE, length)) < 0 ||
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
    const void *bytes = nullptr;
    size_t size = 0;
    int rc = ckpt__unpack_view(buffer, &bytes, &size, CKPT_BYTE);
    recent_types recent = {};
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

int ckpt__layout_pack(const ckpt__layout *layout, ckpt_buffer *buffer)
{
    return pack_entries(layout->entries, nullptr, layout->count, buffer);
}

static int take_for_layout(void *result, uint32_t rank, const ckpt__entry *entry)
{
    ckpt__layout *layout = result;
    int rc = ckpt__layout_add(layout, entry);
    if (rc == CKPT_OK && (rank != 0 || layout->entries[layout->count - 1].offset != entry->offset))
        return ckpt__fail(CKPT_EDAMAGED, "a region is out of place");
    return rc;
}

int ckpt__layout_unpack(ckpt_buffer *buffer, ckpt__layout **layout)
{
    *layout = ckpt__layout_new();
    int rc = *layout ? unpack_entries(buffer, take_for_layout, *layout) : ckpt__no_memory();
    if (rc < 0) {
        ckpt__layout_release(*layout);
        *layout = nullptr;
    }
    return rc;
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
    *holders = (ckpt__holders){};
    int rc = unpack_entries(buffer, take_for_holders, holders);
    if (rc < 0)
        ckpt__holders_clear(holders);
    return rc;
}
