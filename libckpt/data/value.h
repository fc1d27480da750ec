/* Arrays of values and packed items, for this folder alone. Arguments are already checked. */
#ifndef CKPT_DATA_VALUE_H
#define CKPT_DATA_VALUE_H

#include "libckpt/data/bytes.h"
#include "libckpt/data/node.h"

/* Refuses a bad type, too large a count, and nullptr where there should be data. */
int ckpt__check_values(const void *data, size_t count, const ckpt_type *type);

/* Zeroed memory for an array, wherever its type's data starts; nullptr if it holds no bytes. */
int ckpt__values_new(size_t count, const ckpt_type *type, void **data);
void ckpt__values_free(void *data, size_t count, const ckpt_type *type);

/* The values alone, without an item's head. Those that fail leave nothing to release. */
int ckpt__values_pack(ckpt_buffer *buffer, const void *data, size_t count, const ckpt_type *type);
int ckpt__values_unpack(ckpt_buffer *payload, void *data, size_t count, const ckpt_type *type);
int ckpt__values_copy(void *to, const void *from, size_t count, const ckpt_type *type,
                      unsigned depth);
int ckpt__values_compare(const void *a, const void *b, size_t count, const ckpt_type *type,
                         unsigned depth, int *order);

int ckpt__compare_flat(const void *a, const void *b, size_t count, const ckpt_type *type);

/* A compare method that orders two values by their packed bytes. */
int ckpt__compare_packed(const ckpt_type *type, const void *a, const void *b, unsigned depth,
                         int *order);

/* As memcmp, but with nullptr first and a prefix before the whole; gives -1, 0 or 1. */
int ckpt__compare_bytes(const void *a, size_t a_size, const void *b, size_t b_size);

/* Refuses nullptr, and a stream that has failed. */
int ckpt__check_stream(FILE *stream);

/* Prints a packed value through its type's callback. */
int ckpt__custom_print(FILE *stream, const ckpt_type *type, ckpt_buffer *blob);

typedef struct {
    const ckpt_type *element; /* retained */
    uint64_t count;
    ckpt_buffer payload; /* a view, no shorter than `count` elements can be */
} ckpt__item;

/* Reads the next item's head and passes over its values. */
int ckpt__take_item(ckpt_buffer *reader, ckpt__item *item);

#endif
