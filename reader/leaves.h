/* The scalars of one packed element, listed once for loops over many elements. */
#ifndef READER_LEAVES_H
#define READER_LEAVES_H

#include <string.h>

#include "libckpt/data/type.h"

typedef struct {
    ckpt__leaf *leaves; /* sorted by name, so alike for structs that differ only in order */
    size_t count;
} ckpt__leaf_list;

/* Clear the list, after an error too. */
int ckpt__leaves_list(const ckpt_type *element, ckpt__leaf_list *list);
void ckpt__leaves_clear(ckpt__leaf_list *list);

/* Of a scalar of 1, 2, 4 or 8 bytes. Each copy has a fixed size, and so is no call. */
static inline uint64_t ckpt__scalar_bits(const void *packed, size_t width)
{
    uint64_t bits = 0;
    if (width == 8)
        memcpy(&bits, packed, 8);
    else if (width == 4)
        memcpy(&bits, packed, 4);
    else if (width == 2)
        memcpy(&bits, packed, 2);
    else
        memcpy(&bits, packed, 1);
    return bits;
}

/* A scalar as a complex number. */
typedef struct {
    double real, imaginary;
} ckpt__point;

static inline ckpt__point ckpt__scalar_point(const ckpt__form *form, const void *packed)
{
    ckpt__point point = {};
    float narrow;
    if (form->kind == CKPT__CLASS_FLOAT && form->width == sizeof point.real) {
        memcpy(&point.real, packed, sizeof point.real);
    } else if (form->kind == CKPT__CLASS_FLOAT && form->width == sizeof narrow) {
        memcpy(&narrow, packed, sizeof narrow);
        point.real = narrow;
    } else {
        point.real = ckpt__scalar_to_double(form->kind, form->width, packed);
    }
    if (form->kind == CKPT__CLASS_COMPLEX)
        point.imaginary =
            ckpt__scalar_to_double(form->kind, form->width, (const char *)packed + form->width / 2);
    return point;
}

#endif
