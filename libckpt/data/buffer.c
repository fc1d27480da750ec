/* A buffer as bytes. item.c gives them meaning. */
#include "libckpt/data/bytes.h"
#include "libckpt/data/node.h"

#include <stdlib.h>
#include <string.h>

enum { FIRST_CAPACITY = 128 };

ckpt_buffer *ckpt_buffer_new(void)
{
    ckpt_buffer *buffer = calloc(1, sizeof *buffer);
    if (!buffer)
        (void)ckpt__no_memory();
    return buffer;
}

void ckpt__buffer_destroy(ckpt_buffer *buffer)
{
    if (buffer->capacity)
        free(buffer->bytes);
    *buffer = (ckpt_buffer){};
}

void ckpt_buffer_free(ckpt_buffer *buffer)
{
    if (buffer)
        ckpt__buffer_destroy(buffer);
    free(buffer);
}

void ckpt_buffer_clear(ckpt_buffer *buffer)
{
    if (buffer)
        buffer->size = buffer->position = 0;
}

void ckpt_buffer_rewind(ckpt_buffer *buffer)
{
    if (buffer)
        buffer->position = 0;
}

int ckpt__buffer_reserve(ckpt_buffer *buffer, size_t more)
{
    if (more > CKPT__SIZE_MAX)
        return ckpt__too_large();
    size_t needed = buffer->size + more;
    if (buffer->capacity && needed <= buffer->capacity)
        return CKPT_OK;
    size_t capacity = buffer->capacity ? 2 * buffer->capacity : FIRST_CAPACITY;
    if (capacity < needed)
        capacity = needed;
    unsigned char *bytes = realloc(buffer->capacity ? buffer->bytes : nullptr, capacity);
    if (!bytes)
        return ckpt__fail(CKPT_ENOMEM, "out of memory for a buffer of %zu bytes", capacity);
    if (!buffer->capacity && buffer->size)
        memcpy(bytes, buffer->bytes, buffer->size);
    buffer->bytes = bytes;
    buffer->capacity = capacity;
    return CKPT_OK;
}

const void *ckpt_buffer_bytes(const ckpt_buffer *buffer, size_t *size)
{
    if (size)
        *size = buffer ? buffer->size : 0;
    return buffer && buffer->bytes ? (const void *)buffer->bytes : "";
}

size_t ckpt_buffer_unread(const ckpt_buffer *buffer)
{
    return buffer ? buffer->size - buffer->position : 0;
}

int ckpt_buffer_append(ckpt_buffer *buffer, const ckpt_buffer *from)
{
    if (!buffer || !from)
        return ckpt__fail(CKPT_EINVAL, "cannot append: a buffer is NULL");
    size_t size = ckpt_buffer_unread(from);
    if (size == 0)
        return CKPT_OK;
    int rc = ckpt__buffer_reserve(buffer, size); /* first, since the two may be one */
    return rc < 0 ? rc : ckpt__put(buffer, from->bytes + from->position, size);
}

int ckpt_buffer_load(ckpt_buffer *buffer, const void *bytes, size_t size)
{
    if (!buffer || (!bytes && size))
        return ckpt__fail(CKPT_EINVAL, "cannot load: the buffer or the bytes are NULL");
    ckpt_buffer loaded = {.depth = buffer->depth};
    int rc = ckpt__put(&loaded, bytes, size);
    if (rc < 0)
        return rc;
    ckpt__buffer_destroy(buffer);
    *buffer = loaded;
    return CKPT_OK;
}

int ckpt_buffer_unload(ckpt_buffer *buffer, void **bytes, size_t *size)
{
    if (!buffer || !bytes || !size)
        return ckpt__fail(CKPT_EINVAL, "cannot unload: the buffer or a result is NULL");
    int rc = ckpt__buffer_reserve(buffer, 0); /* so that the bytes are ours to give */
    if (rc < 0)
        return rc;
    *bytes = buffer->bytes;
    *size = buffer->size;
    *buffer = (ckpt_buffer){.depth = buffer->depth};
    return CKPT_OK;
}
