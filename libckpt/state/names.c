#include "libckpt/state/names.h"

#include <stdlib.h>
#include <string.h>

#include "libckpt/data/error.h"

/* Open addressing with linear probing, at most half full. The hashes lie apart from the slots, so
 * that those of a large table still fit the processor's cache. */
struct ckpt__name_slot {
    const char *name;
    void *item;
};

/* FNV-1a, folded because its low bits mix poorly. Never 0. */
static uint32_t hash_of(const char *name)
{
    uint64_t hash = 0xcbf29ce484222325;
    for (; *name; name++)
        hash = (hash ^ (unsigned char)*name) * 0x100000001b3;
    return (uint32_t)(hash ^ (hash >> 32)) | 1U << 31;
}

/* The name's slot, or the empty one where it belongs. */
static size_t probe(const ckpt__names *names, const char *name, uint32_t hash)
{
    size_t mask = names->capacity - 1, i = hash & mask;
    while (names->hashes[i] && (names->hashes[i] != hash || strcmp(names->slots[i].name, name)))
        i = (i + 1) & mask;
    return i;
}

static void set(ckpt__names *names, struct ckpt__name_slot slot, uint32_t hash)
{
    size_t i = probe(names, slot.name, hash);
    names->count += !names->hashes[i];
    names->hashes[i] = hash;
    names->slots[i] = slot;
}

static int grow(ckpt__names *names)
{
    ckpt__names larger = {.capacity = names->capacity ? 2 * names->capacity : 16};
    larger.slots = calloc(larger.capacity, sizeof *larger.slots + sizeof *larger.hashes);
    if (!larger.slots)
        return ckpt__no_memory();
    larger.hashes = (uint32_t *)(larger.slots + larger.capacity);
    for (size_t i = 0; i < names->capacity; i++)
        if (names->hashes[i])
            set(&larger, names->slots[i], names->hashes[i]);
    free(names->slots);
    *names = larger;
    return CKPT_OK;
}

void *ckpt__names_find(const ckpt__names *names, const char *name)
{
    if (!names->count)
        return nullptr;
    size_t i = probe(names, name, hash_of(name));
    return names->hashes[i] ? names->slots[i].item : nullptr;
}

int ckpt__names_put(ckpt__names *names, const char *name, void *item)
{
    if (2 * names->count >= names->capacity && !ckpt__names_find(names, name)) {
        int rc = grow(names);
        if (rc < 0)
            return rc;
    }
    set(names, (struct ckpt__name_slot){name, item}, hash_of(name));
    return CKPT_OK;
}

void ckpt__names_remove(ckpt__names *names, const char *name)
{
    size_t mask = names->capacity - 1, hole = probe(names, name, hash_of(name));
    /* Move back each follower whose probe would otherwise stop at the hole. */
    for (size_t i = (hole + 1) & mask; names->hashes[i]; i = (i + 1) & mask)
        if (((i - names->hashes[i]) & mask) >= ((i - hole) & mask)) {
            names->slots[hole] = names->slots[i];
            names->hashes[hole] = names->hashes[i];
            hole = i;
        }
    names->hashes[hole] = 0;
    names->count--;
}

void ckpt__names_clear(ckpt__names *names, void (*release)(void *))
{
    for (size_t i = 0; release && i < names->capacity; i++)
        if (names->hashes[i])
            release(names->slots[i].item);
    free(names->slots);
    *names = (ckpt__names){};
}
