/* Random nested types, each with a naive model: the memory offset of every packed byte. */
#ifndef TESTS_DATA_MODEL_H
#define TESTS_DATA_MODEL_H

#include <ckpt.h>

enum { MODEL_PARTS = 5, MODEL_BLOCKS = 300 };

typedef struct model {
    const ckpt_type *type;
    ptrdiff_t *map;
    size_t size;
    ptrdiff_t lower, upper; /* the bounds */
    ptrdiff_t first, end;   /* of the data */
    bool bounded;

    /* The constructor's arguments, in the order of ckpt_type_contents. */
    ckpt_combiner combiner;
    int64_t numbers[1 + 2 * MODEL_BLOCKS];
    size_t number_count;
    struct model *parts[MODEL_PARTS];
    size_t part_count;
} model;

/* `portable` keeps to types on whose bounds the MPIs agree with each other: none is empty, and
 * all bytes are aligned. */
model *random_model(int depth, bool portable);
void model_free(model *);

/* Random bytes around `count` elements, the first of which is at `origin`. */
typedef struct {
    char *bytes, *origin;
    size_t size;
} arena;

arena arena_new(const model *, size_t count);
void fill_randomly(char *bytes, size_t size);
ptrdiff_t model_offset(const model *, size_t packed_offset);

#endif
