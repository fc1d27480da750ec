/* The range and the NaNs of a region, gathered a chunk at a time.
 *
 * A tally's ends are keys: the value's bits as a signed number of the same width, with the sign
 * bit inverted for an unsigned integer, and the other bits inverted for a negative float. */
#ifndef STORE_CODEC_STATS_H
#define STORE_CODEC_STATS_H

#include "libckpt/data/type.h"
#include "store/codec/kernels.h"
#include "store/db/schema.h"

#define STORE_EMPTY_TALLY ((store_tally){INT64_MAX, INT64_MIN, 0})

/* The elements of a region. Those that are no array count as bytes. */
ckpt__form store_form_of(const ckpt__entry *entry);

/* The same, with all that tallying them needs. */
typedef struct {
    ckpt__form form;
    store_scalar scalar;
    store_range_kind range;
    const store_kernels *kernels;
} store_elements;

store_elements store_elements_of(const ckpt__entry *entry);

/* Of a whole region. */
store_tally store_tally_whole(const store_elements *elements, const unsigned char *data,
                              size_t bytes);

/* Of the values that lie wholly in `data`, which is the region's bytes from `offset`. */
store_tally store_tally_of(const ckpt__form *form, uint64_t offset, const unsigned char *data,
                           size_t bytes);
void store_tally_add(store_tally *sum, const store_tally *more);

/* In a packed struct a float may lie across two chunks. These are the bytes around such a seam. */
enum { STORE_SEAM_SIDE = 7 };

typedef struct {
    unsigned char bytes[2 * STORE_SEAM_SIDE];
} store_seam;

/* 1 if a NaN lies across the seam at `offset` of a region that ends at `end`. */
uint64_t store_seam_nans(const ckpt__form *form, uint64_t offset, uint64_t end,
                         const store_seam *seam);

/* An end of a tally that has a range, as a number of the elements' `range`. */
store_number store_number_of(const store_elements *elements, int64_t key);

#endif
