/* A hash table from names to items. It borrows both. All zero is an empty table. */
#ifndef CKPT_STATE_NAMES_H
#define CKPT_STATE_NAMES_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    struct ckpt__name_slot *slots;
    uint32_t *hashes; /* for each slot; 0: it is empty */
    size_t count, capacity;
} ckpt__names;

/* nullptr if the name is absent. */
void *ckpt__names_find(const ckpt__names *names, const char *name);

/* Replaces the item of a name that is present, which cannot fail. */
int ckpt__names_put(ckpt__names *names, const char *name, void *item);

/* The name must be present. */
void ckpt__names_remove(ckpt__names *names, const char *name);

/* Passes each item to `release`, unless that is nullptr. */
void ckpt__names_clear(ckpt__names *names, void (*release)(void *));

#endif
