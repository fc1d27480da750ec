#include "store/io/basics.h"

#include <errno.h>
#include <sys/random.h>
#include <unistd.h>
#include <xxhash.h>
#ifdef CKPT_XXHASH_DISPATCH
#include <xxh_x86dispatch.h> /* without it, the library keeps to SSE2 */
#endif

static_assert(BYTE_ORDER == LITTLE_ENDIAN, "stored arrays are little-endian");

store_hash store_hash_of(const void *data, size_t size)
{
    XXH128_hash_t value = XXH3_128bits(data, size);
    store_hash hash;
    store_put(hash.bytes, 8, value.high64);
    store_put(hash.bytes + 8, 8, value.low64);
    return hash;
}

uint64_t store_key_of(const void *data, size_t size)
{
    store_hash hash = store_hash_of(data, size);
    return store_get(hash.bytes, 8);
}

int store_random(void *data, size_t size)
{
    if (TEMP_FAILURE_RETRY(getrandom(data, size, 0)) != (ssize_t)size)
        return ckpt__fail_errno(CKPT_EIO, errno, "cannot get random bytes");
    return CKPT_OK;
}

int store_new_id(uint64_t *id)
{
    int rc = store_random(id, sizeof *id);
    *id = *id >> 1 | 1;
    return rc;
}

int store_copy_text(const char *text, char **copy)
{
    *copy = strdup(text ? text : "");
    return *copy ? CKPT_OK : ckpt__no_memory();
}

int store_compare_keys(const void *a, const void *b)
{
    uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;
    return (x > y) - (x < y);
}

static struct store_slot *find_slot(const store_map *map, uint64_t key)
{
    size_t at = (size_t)((key * 0x9e3779b97f4a7c15U) >> 32);
    for (;; at++) {
        struct store_slot *slot = &map->slots[at & (map->capacity - 1)];
        if (!slot->value || slot->key == key)
            return slot;
    }
}

uint64_t store_map_get(const store_map *map, uint64_t key)
{
    return map->capacity ? find_slot(map, key)->value : 0;
}

static int widen(store_map *map)
{
    store_map wider = {.count = map->count, .capacity = map->capacity ? 2 * map->capacity : 8};
    if (!(wider.slots = calloc(wider.capacity, sizeof *wider.slots)))
        return ckpt__no_memory();
    for (size_t i = 0; i < map->capacity; i++)
        if (map->slots[i].value)
            *find_slot(&wider, map->slots[i].key) = map->slots[i];
    free(map->slots);
    *map = wider;
    return CKPT_OK;
}

int store_map_set(store_map *map, uint64_t key, uint64_t value)
{
    if (4 * map->count >= 3 * map->capacity && widen(map) < 0)
        return CKPT_ENOMEM;
    struct store_slot *slot = find_slot(map, key);
    map->count += !slot->value;
    *slot = (struct store_slot){key, value};
    return CKPT_OK;
}

void store_map_clear(store_map *map)
{
    free(map->slots);
    *map = (store_map){};
}
