/* Whether boxes, which may overlap, cover another. */
#ifndef READER_COVER_H
#define READER_COVER_H

#include <ckpt_reader.h>

typedef struct {
    uint64_t low[CKPT_AXES_MAX], high[CKPT_AXES_MAX]; /* `high` is past the end */
} ckpt__box;

/* Reorders `boxes`. No box is empty, and `wanted` is as before on return. */
bool ckpt__covered(ckpt__box *wanted, size_t naxes, const ckpt__box **boxes, size_t count);

#endif
