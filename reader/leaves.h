/* The scalars of one packed element, listed once for loops over many elements. */
#ifndef READER_LEAVES_H
#define READER_LEAVES_H

#include "libckpt/data/type.h"

typedef struct {
    ckpt__leaf *leaves; /* sorted by name, so alike for structs that differ only in order */
    size_t count;
} ckpt__leaf_list;

/* Clear the list, after an error too. */
int ckpt__leaves_list(const ckpt_type *element, ckpt__leaf_list *list);
void ckpt__leaves_clear(ckpt__leaf_list *list);

/* A scalar as a complex number. */
typedef struct {
    double real, imaginary;
} ckpt__point;

ckpt__point ckpt__scalar_point(const ckpt__form *form, const void *packed);

#endif
