/* Small things that every layer of the store uses: hashes, stored numbers and a map. */
#ifndef STORE_IO_BASICS_H
#define STORE_IO_BASICS_H

#include "libckpt/data/array.h"
#include "libckpt/data/error.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

typedef struct {
    unsigned char bytes[16];
} store_hash;

/* XXH3-128, in its canonical byte order. */
store_hash store_hash_of(const void *data, size_t size);

static inline bool store_hash_equal(const store_hash *a, const store_hash *b)
{
    return !memcmp(a->bytes, b->bytes, sizeof a->bytes);
}

/* Numbers inside blobs are big-endian, so that SQL's hex() shows them as they read. */
static inline void store_put(unsigned char *at, size_t width, uint64_t value)
{
    uint64_t big = htobe64(value);
    memcpy(at, (unsigned char *)&big + sizeof big - width, width);
}

static inline uint64_t store_get(const unsigned char *at, size_t width)
{
    uint64_t big = 0;
    memcpy((unsigned char *)&big + sizeof big - width, at, width);
    return be64toh(big);
}

/* The first eight bytes of the hash, as a number. */
uint64_t store_key_of(const void *data, size_t size);

int store_random(void *data, size_t size);

/* A random number of 63 bits that is not 0. */
int store_new_id(uint64_t *id);

/* Sets *copy to a new string; nullptr becomes "". */
int store_copy_text(const char *text, char **copy);

/* For qsort and bsearch, on items that start with a uint64_t. */
int store_compare_keys(const void *a, const void *b);

/* From keys to values that are not 0. All zeroes is an empty map. */
typedef struct {
    struct store_slot {
        uint64_t key, value;
    } *slots;
    size_t count, capacity;
} store_map;

uint64_t store_map_get(const store_map *map, uint64_t key); /* 0: absent */
int store_map_set(store_map *map, uint64_t key, uint64_t value);
void store_map_clear(store_map *map);

#endif
