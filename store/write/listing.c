#include "store/write/listing.h"

#include "libckpt/data/bytes.h"

#include <stdatomic.h>

static constexpr int GROUP_SPAN = 1 << 8 * STORE_REGION_FIELD;

static_assert(CKPT_REGIONS_MAX <= GROUP_SPAN, "a pattern's number must fit its field");

static void free_listing(void *memo)
{
    store_listing *listing = memo;
    free(listing->patterns);
    free(listing->groups);
    ckpt__buffer_destroy(&listing->names);
    free(listing->records);
    free(listing->keys);
    free(listing);
}

static uint64_t pattern_key(const ckpt__entry *entry)
{
    uint64_t numbers[4 + 3 * CKPT__DIMS_MAX];
    numbers[0] = entry->kind | entry->spread << 8 | entry->order << 16;
    numbers[1] = (uintptr_t)entry->type;
    numbers[2] = entry->count;
    numbers[3] = entry->bytes;
    return store_key_of(numbers, (4 + ckpt__list_shape(entry, numbers + 4)) * sizeof *numbers);
}

/* `known` leads from keys to numbers, plus one. */
static int find_pattern(store_listing *listing, store_map *known, const ckpt__entry *entry,
                        uint64_t *number)
{
    uint64_t key = pattern_key(entry);
    *number = store_map_get(known, key) - 1;
    if (*number < listing->pattern_count &&
        ckpt__entry_alike(listing->patterns[*number].example, entry))
        return CKPT_OK;
    int rc = ckpt__grow(&listing->patterns, listing->pattern_count, sizeof *listing->patterns);
    if (rc < 0)
        return rc;
    *number = listing->pattern_count++;
    store_pattern *pattern = &listing->patterns[*number];
    *pattern = (store_pattern){entry, store_elements_of(entry)};
    listing->has_seams |=
        entry->bytes > CKPT__CHUNK && pattern->elements.form.kind == CKPT__CLASS_STRUCT;
    return store_map_set(known, key, *number + 1);
}

/* Gives the region's start within its group. */
static int join_group(store_listing *listing, const ckpt__layout *layout, size_t index,
                      uint64_t *start)
{
    store_group *last = index ? &listing->groups[listing->group_count - 1] : nullptr;
    *start = last ? layout->entries[index].offset - layout->entries[last->first].offset : 0;
    if (last && last->count < STORE_GROUP_MAX && *start < GROUP_SPAN) {
        last->count++;
        listing->names.bytes[listing->names.size - 1] = '\n';
        return CKPT_OK;
    }
    *start = 0;
    int rc = ckpt__grow(&listing->groups, listing->group_count, sizeof *listing->groups);
    if (rc >= 0)
        listing->groups[listing->group_count++] = (store_group){index, 1, listing->names.size};
    return rc;
}

static int list_region(store_listing *listing, store_map *known, const ckpt__layout *layout,
                       size_t index)
{
    const ckpt__entry *entry = &layout->entries[index];
    if (entry->carried && entry->bytes && entry->bytes < CKPT__CHUNK)
        return ckpt__fail(CKPT_EINVAL, "\"%s\" is too small to be carried", entry->name);
    uint64_t pattern, start;
    int rc = find_pattern(listing, known, entry, &pattern);
    if (rc < 0 || (rc = join_group(listing, layout, index, &start)) < 0)
        return rc;
    unsigned char *record = listing->records + index * STORE_REGION_RECORD;
    store_put(record, STORE_REGION_FIELD, pattern);
    store_put(record + STORE_REGION_FIELD, STORE_REGION_FIELD, start);
    listing->keys[index] = store_name_key(entry->name);
    listing->carries |= entry->carried;
    return ckpt__put(&listing->names, entry->name, strlen(entry->name) + 1);
}

static int fill_listing(store_listing *listing, const ckpt__layout *layout)
{
    if (layout->end > STORE_STREAM_MAX)
        return ckpt__fail(CKPT_ELIMIT, "a rank's state may take at most 8 PiB");
    listing->records = calloc(layout->count + 1, STORE_REGION_RECORD);
    listing->keys = calloc(layout->count + 1, sizeof *listing->keys);
    int rc = listing->records && listing->keys ? CKPT_OK : ckpt__no_memory();
    store_map known = {};
    for (size_t i = 0; i < layout->count && rc >= 0; i++)
        rc = list_region(listing, &known, layout, i);
    store_map_clear(&known);
    return rc;
}

int store_listing_of(ckpt__layout *layout, const store_listing **listing)
{
    if ((*listing = layout->memo))
        return CKPT_OK;
    store_listing *made = calloc(1, sizeof *made);
    if (!made)
        return ckpt__no_memory();
    void *none = nullptr;
    int rc = fill_listing(made, layout);
    if (rc >= 0 && atomic_compare_exchange_strong(&layout->memo, &none, made))
        layout->free_memo = free_listing;
    else
        free_listing(made);
    *listing = layout->memo;
    return rc;
}
