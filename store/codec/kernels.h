/* The loops that touch every byte, built once for each level of vector instructions. Data may lie
 * at any alignment. A word has 1, 2, 4 or 8 bytes. */
#ifndef STORE_CODEC_KERNELS_H
#define STORE_CODEC_KERNELS_H

#include "store/db/schema.h"

enum { STORE_SEED_WORDS = 2 }; /* differences start after these */

/* How a word's bits are read. */
typedef struct {
    size_t width;
    bool is_signed;
    uint64_t infinity; /* for a float, its bits; else 0 */
} store_scalar;

typedef struct {
    /* Takes differences of `order` of the `count` words after the seeds, and writes their bytes as
     * `width` planes of `count` bytes. `scratch` holds `count` words. */
    void (*split)(const unsigned char *words, size_t count, size_t width, unsigned order,
                  unsigned char *scratch, unsigned char *planes);

    /* The reverse, where `words` already holds the seeds. */
    void (*join)(const unsigned char *planes, size_t count, size_t width, unsigned order,
                 unsigned char *words);

    /* Of `count` words, at most a chunk's worth. */
    store_tally (*tally)(const unsigned char *words, size_t count, store_scalar scalar);
} store_kernels;

/* Those that this processor can run, the plain ones first. Returns how many. */
size_t store_kernel_levels(const store_kernels **levels);

const store_kernels *store_best_kernels(void);

#endif
