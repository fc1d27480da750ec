#include "libckpt/data/bytes.h"

#include <stdlib.h>
#include <string.h>

int ckpt__put(ckpt_buffer *buffer, const void *bytes, size_t size)
{
    if (size == 0)
        return CKPT_OK;
    int rc = ckpt__buffer_reserve(buffer, size);
    if (rc < 0)
        return rc;
    memcpy(buffer->bytes + buffer->size, bytes, size);
    buffer->size += size;
    return CKPT_OK;
}

int ckpt__put_number(ckpt_buffer *buffer, uint64_t number)
{
    unsigned char code[CKPT__NUMBER_MAX];
    return ckpt__put(buffer, code, (size_t)(ckpt__encode_number(code, number) - code));
}

int ckpt__put_blob(ckpt_buffer *buffer, const void *bytes, size_t size)
{
    if (!bytes)
        return ckpt__put_number(buffer, 0);
    int rc = ckpt__put_number(buffer, size + 1);
    return rc < 0 ? rc : ckpt__put(buffer, bytes, size);
}

int ckpt__put_string(ckpt_buffer *buffer, const char *text)
{
    return ckpt__put_blob(buffer, text, text ? strlen(text) : 0);
}

int ckpt__wrap_blob(ckpt_buffer *buffer, size_t start)
{
    unsigned char code[CKPT__NUMBER_MAX];
    size_t size = buffer->size - start;
    size_t length = (size_t)(ckpt__encode_number(code, size + 1) - code);
    int rc = ckpt__buffer_reserve(buffer, length);
    if (rc < 0)
        return rc;
    memmove(buffer->bytes + start + length, buffer->bytes + start, size);
    memcpy(buffer->bytes + start, code, length);
    buffer->size += length;
    return CKPT_OK;
}

int ckpt__take(ckpt_buffer *reader, size_t size, ckpt_buffer *part)
{
    if (size > reader->size - reader->position)
        return ckpt__damaged("it ends inside a value");
    *part = ckpt__buffer_view(reader->bytes + reader->position, size);
    part->depth = reader->depth;
    reader->position += size;
    return CKPT_OK;
}

int ckpt__take_number(ckpt_buffer *reader, uint64_t *number)
{
    *number = 0;
    for (unsigned shift = 0; reader->position < reader->size; shift += 7) {
        uint64_t byte = reader->bytes[reader->position++];
        if ((shift == 63 && byte > 1) || (shift > 0 && byte == 0))
            return ckpt__damaged("a number is too long");
        *number |= (byte & 0x7f) << shift;
        if (byte < 0x80)
            return CKPT_OK;
    }
    return ckpt__damaged("it ends inside a value");
}

int ckpt__take_blob(ckpt_buffer *reader, ckpt_buffer *part)
{
    uint64_t code;
    *part = (ckpt_buffer){.depth = reader->depth};
    int rc = ckpt__take_number(reader, &code);
    return rc < 0 || code == 0 ? rc : ckpt__take(reader, code - 1, part);
}

int ckpt__blob_string(const ckpt_buffer *blob, char **text)
{
    *text = nullptr;
    if (!blob->bytes)
        return CKPT_OK;
    if (memchr(blob->bytes, 0, blob->size))
        return ckpt__damaged("a string holds a zero byte");
    *text = strndup((const char *)blob->bytes, blob->size);
    return *text ? CKPT_OK : ckpt__no_memory();
}

int ckpt__take_string(ckpt_buffer *reader, char **text)
{
    ckpt_buffer blob;
    *text = nullptr;
    int rc = ckpt__take_blob(reader, &blob);
    return rc < 0 ? rc : ckpt__blob_string(&blob, text);
}

int ckpt__take_end(const ckpt_buffer *reader)
{
    return reader->position == reader->size ? CKPT_OK : ckpt__damaged("a value has bytes to spare");
}
