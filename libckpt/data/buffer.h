/* A buffer's insides, so that one can live on the stack or in a struct, and borrow its bytes.
 * All zeroes is an empty buffer. */
#ifndef CKPT_DATA_BUFFER_H
#define CKPT_DATA_BUFFER_H

#include <ckpt.h>

struct ckpt_buffer {
    unsigned char *bytes;
    size_t size;
    size_t capacity; /* 0: the bytes are borrowed, and are copied before any change */
    size_t position; /* of the first unread byte */
    unsigned depth;  /* of the value being packed or unpacked */
};

/* Reads bytes that belong to someone else, with no copy. It needs no freeing unless packed into. */
static inline ckpt_buffer ckpt__buffer_view(const void *bytes, size_t size)
{
    return (ckpt_buffer){.bytes = (unsigned char *)bytes, .size = size};
}

/* A view of the unread items of a buffer that must not change. */
static inline ckpt_buffer ckpt__buffer_reader(const ckpt_buffer *buffer)
{
    ckpt_buffer reader = *buffer;
    reader.capacity = 0;
    return reader;
}

/* Frees the bytes of a buffer that ckpt_buffer_new did not make, and leaves it empty. */
void ckpt__buffer_destroy(ckpt_buffer *buffer);

/* Makes room for `more` bytes after `size`. */
int ckpt__buffer_reserve(ckpt_buffer *buffer, size_t more);

/* Takes an item of a flat built-in type with no copy: *packed points into the buffer. */
int ckpt__unpack_view(ckpt_buffer *buffer, const void **packed, size_t *count,
                      const ckpt_type *type);

/* Takes an item of any length into a new array, to ckpt_release and free(). nullptr if it is empty.
 */
int ckpt__unpack_new(ckpt_buffer *buffer, void **data, size_t *count, const ckpt_type *type);

#endif
