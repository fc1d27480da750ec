/* Saved ranks' lists of regions, indexed by name, and kept so that each is fetched once. */
#ifndef CKPT_STATE_CATALOG_H
#define CKPT_STATE_CATALOG_H

#include "libckpt/state/names.h"
#include "libckpt/state/state.h"

typedef struct {
    uint64_t seq;
    uint32_t rank;
    ckpt__layout *layout; /* nullptr: none is loaded */
    size_t next, scans;   /* the entry after the latest found, and how often that was not it */
    ckpt__names index;    /* made once scans have been too many */
} ckpt__catalog;

typedef struct {
    ckpt__catalog first, own, other; /* rank 0's, this rank's, and the latest of any other */
} ckpt__catalogs;

/* `own` is this rank, or 0 if the snapshot has too few. */
uint32_t ckpt__own_rank(const ckpt__state *state, const ckpt__source *source);

int ckpt__catalog_get(ckpt__state *state, ckpt__source *source, uint32_t rank,
                      ckpt__catalog **catalog);

/* nullptr if there is none. Quickest for names in the order in which they were saved. */
int ckpt__catalog_entry(ckpt__catalog *catalog, const char *name, const ckpt__entry **entry);

/* The entry that has the bytes of `name` for saved rank *rank, which becomes 0 for a shared one.
 * nullptr if that rank has no such region. */
int ckpt__catalog_find(ckpt__state *state, ckpt__source *source, uint32_t *rank, const char *name,
                       const ckpt__entry **entry);

void ckpt__catalogs_clear(ckpt__catalogs *catalogs);

#endif
