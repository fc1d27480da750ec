/* The order of flat values: find the first packed byte that differs, then compare the scalars
 * that hold it. */
#include "libckpt/data/value.h"

#include <string.h>

int ckpt__compare_bytes(const void *a, size_t a_size, const void *b, size_t b_size)
{
    if (!a || !b)
        return !b - !a;
    int order = memcmp(a, b, a_size < b_size ? a_size : b_size);
    return order ? (order > 0) - (order < 0) : (a_size > b_size) - (a_size < b_size);
}

/* Returns the packed size if none does. */
static size_t first_difference(const void *a, const void *b, size_t bytes, const ckpt_type *type)
{
    char pieces[2][4096];
    for (size_t done = 0; done < bytes; done += sizeof *pieces) {
        size_t size = bytes - done < sizeof *pieces ? bytes - done : sizeof *pieces;
        ckpt__gather(type, a, done, size, pieces[0]);
        ckpt__gather(type, b, done, size, pieces[1]);
        if (memcmp(pieces[0], pieces[1], size) == 0)
            continue;
        for (size_t i = 0; i < size; i++)
            if (pieces[0][i] != pieces[1][i])
                return done + i;
    }
    return bytes;
}

/* The scalar that holds a packed byte, with *offset made relative to it. */
static ckpt__form scalar_at(ckpt__form form, size_t *offset)
{
    while (form.kind == CKPT__CLASS_STRUCT) {
        *offset %= form.width;
        size_t index = ckpt__type_members(form.element);
        ckpt__member member;
        do
            member = ckpt__type_member(form.element, --index);
        while (member.offset > *offset);
        *offset -= member.offset;
        form = member.form;
    }
    if (form.kind == CKPT__CLASS_COMPLEX)
        form = ckpt__type_form(form.width == 8 ? CKPT_FLOAT : CKPT_DOUBLE);
    *offset %= form.width;
    return form;
}

/* A number that sorts as the scalar does. */
static uint64_t sort_key(ckpt__form scalar, const ckpt_type *type, const void *data, size_t offset)
{
    uint64_t bits = 0, sign = UINT64_C(1) << (8 * scalar.width - 1);
    ckpt__gather(type, data, offset, scalar.width, &bits);
    if (scalar.kind == CKPT__CLASS_FLOAT || scalar.kind == CKPT__CLASS_BFLOAT)
        return bits & sign ? ~bits & (sign - 1) : bits | sign;
    return scalar.kind == CKPT__CLASS_SIGNED ? bits ^ sign : bits;
}

int ckpt__compare_flat(const void *a, const void *b, size_t count, const ckpt_type *type)
{
    size_t bytes = count * ckpt__node(type)->size;
    size_t offset = first_difference(a, b, bytes, type), within = offset;
    if (offset == bytes)
        return 0;
    ckpt__form scalar = scalar_at(ckpt__type_form(type), &within);
    offset -= within;
    return sort_key(scalar, type, a, offset) < sort_key(scalar, type, b, offset) ? -1 : 1;
}
