/* All that the store works out from a layout alone. It is made once and stays with the layout, so
 * a save of unchanged regions has only their statistics to add. */
#ifndef STORE_WRITE_LISTING_H
#define STORE_WRITE_LISTING_H

#include "store/codec/stats.h"

/* What regions have in common when they differ only in name and place. */
typedef struct {
    const ckpt__entry *example;
    store_elements elements;
} store_pattern;

/* Neighbouring regions that share a row of `entries`. */
typedef struct {
    size_t first, count;
    size_t names; /* where their text starts in the listing's */
} store_group;

typedef struct {
    store_pattern *patterns;
    store_group *groups;
    size_t pattern_count, group_count;
    ckpt_buffer names;
    unsigned char *records; /* for each region, as `entries.list` holds them */
    uint32_t *keys;         /* of each region's name */
    bool has_seams;         /* a region of structs spans chunks */
    bool carries;
} store_listing;

/* Refuses a layout that cannot be stored. The listing lasts as long as the layout. */
int store_listing_of(ckpt__layout *layout, const store_listing **listing);

static inline size_t store_pattern_number(const store_listing *listing, size_t region)
{
    return store_get(listing->records + region * STORE_REGION_RECORD, STORE_REGION_FIELD);
}

static inline const store_pattern *store_pattern_of(const store_listing *listing, size_t region)
{
    return &listing->patterns[store_pattern_number(listing, region)];
}

#endif
