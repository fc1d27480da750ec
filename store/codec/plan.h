/* Chooses how to encode a chunk, from its type and a small sample of its bytes. */
#ifndef STORE_CODEC_PLAN_H
#define STORE_CODEC_PLAN_H

#include "libckpt/data/layout.h"

enum { STORE_WIDTH_MAX = 8, STORE_COLUMNS_LIMIT = 255 };

/* A chunk seen as rows of `columns` words, where each column holds values that resemble each other.
 */
typedef struct {
    size_t width, columns;
} store_grid;

/* What a region's type suggests: the sample decides between the two. */
typedef struct {
    store_grid grids[2];
    size_t count;
} store_hint;

store_hint store_hint_for(const ckpt__entry *entry);

/* The numbers are stored. */
typedef enum { STORE_RAW, STORE_CONSTANT, STORE_LZ4, STORE_ZSTD } store_method;

typedef struct {
    store_grid grid;
    unsigned order;
    store_method methods[STORE_WIDTH_MAX]; /* to try on each plane */
} store_plan;

/* False if the chunk is best left as it is. A plan that is not `thorough` takes only the gains that
 * cost less time than a fast disk would spend on the bytes. */
bool store_plan_chunk(const unsigned char *data, size_t bytes, const store_hint *hint,
                      bool thorough, store_plan *plan);

#endif
