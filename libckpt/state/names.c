#include "libckpt/state/names.h"

#include <stdlib.h>
#include <string.h>

#include "libckpt/data/error.h"

/* Open addressing with linear probing, at most half full. */
struct ckpt__name_slot {
    const char *name;
    void *item;
    size_t hash;
};

/* FNV-1a, folded because its low bits mix poorly. */
static size_t hash_of(const char *name)
{
    uint64_t hash = 0xcbf29ce484222325;
    for (; *name; name++)
        hash = (hash ^ (unsigned char)*name) * 0x100000001b3;
    return (size_t)(hash ^ (hash >> 32));
}

/* The name's slot, or the empty one where it belongs. */
static struct ckpt__name_slot *probe(const ckpt__names *names, const char *name, size_t hash)
{
    for (size_t i = hash;; i++) {
        struct ckpt__name_slot *slot = &names->slots[i & (names->capacity - 1)];
        if (!slot->name || (slot->hash == hash && strcmp(slot->name, name) == 0))
            return slot;
    }
}

static int grow(ckpt__names *names)
{
    ckpt__names larger = {NULL, names->count, names->capacity ? 2 * names->capacity : 16};
    larger.slots = calloc(larger.capacity, sizeof *larger.slots);
    if (!larger.slots)
        return ckpt__no_memory();
    for (size_t i = 0; i < names->capacity; i++)
        if (names->slots[i].name)
            *probe(&larger, names->slots[i].name, names->slots[i].hash) = names->slots[i];
    free(names->slots);
    *names = larger;
    return CKPT_OK;
}

void *ckpt__names_find(const ckpt__names *names, const char *name)
{
    return names->count ? probe(names, name, hash_of(name))->item : NULL;
}

int ckpt__names_put(ckpt__names *names, const char *name, void *item)
{
    if (2 * names->count >= names->capacity && !ckpt__names_find(names, name)) {
        int rc = grow(names);
        if (rc < 0)
            return rc;
    }
    size_t hash = hash_of(name);
    struct ckpt__name_slot *slot = probe(names, name, hash);
    names->count += slot->name == NULL;
    *slot = (struct ckpt__name_slot){name, item, hash};
    return CKPT_OK;
}

void ckpt__names_remove(ckpt__names *names, const char *name)
{
    size_t mask = names->capacity - 1;
    size_t hole = (size_t)(probe(names, name, hash_of(name)) - names->slots);
    /* Move back each follower whose probe would otherwise stop at the hole. */
    for (size_t i = (hole + 1) & mask; names->slots[i].name; i = (i + 1) & mask)
        if (((i - names->slots[i].hash) & mask) >= ((i - hole) & mask)) {
            names->slots[hole] = names->slots[i];
            hole = i;
        }
    names->slots[hole] = (struct ckpt__name_slot){0};
    names->count--;
}

void ckpt__names_clear(ckpt__names *names, void (*release)(void *))
{
    for (size_t i = 0; release && i < names->capacity; i++)
        if (names->slots[i].name)
            release(names->slots[i].item);
    free(names->slots);
    *names = (ckpt__names){0};
}
