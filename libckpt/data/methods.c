/* The built-in types that own memory: strings, byte objects, buffers and types. A struct's fields
 * may lie at any alignment, so values are read and written through memcpy. */
#include "libckpt/data/value.h"

#include <stdlib.h>
#include <string.h>

static void *load(const void *value)
{
    void *pointer;
    memcpy(&pointer, value, sizeof pointer);
    return pointer;
}

static void store(void *value, const void *pointer)
{
    memcpy(value, &pointer, sizeof pointer);
}

/* A string, a byte object and a buffer are each just bytes, or nullptr. */
static ckpt_buffer bytes_of(const ckpt_type *type, const void *value)
{
    const void *pointer = load(value);
    size_t size = 0;
    if (type->methods == &ckpt__byte_object_methods)
        memcpy(&size, (const char *)value + offsetof(ckpt_byte_object, size), sizeof size);
    else if (pointer && type->methods == &ckpt__string_methods)
        size = strlen(pointer);
    else if (pointer)
        pointer = ckpt_buffer_bytes(pointer, &size);
    return ckpt__buffer_view(pointer, size);
}

static int check_bytes(const ckpt_buffer *view)
{
    if (view->size && !view->bytes)
        return ckpt__fail(CKPT_EINVAL, "a byte object of size %zu has NULL bytes", view->size);
    return view->size > CKPT__SIZE_MAX ? ckpt__too_large() : CKPT_OK;
}

static int pack_bytes(const ckpt_type *type, ckpt_buffer *buffer, const void *value)
{
    if (type->methods == &ckpt__buffer_methods && load(value) == buffer)
        return ckpt__fail(CKPT_EINVAL, "a buffer cannot hold itself");
    ckpt_buffer view = bytes_of(type, value);
    int rc = check_bytes(&view);
    return rc < 0 ? rc : ckpt__put_blob(buffer, view.bytes, view.size);
}

static int copy_bytes(const ckpt_type *type, void *to, const void *from, unsigned)
{
    ckpt_buffer view = bytes_of(type, from);
    int rc = check_bytes(&view);
    return rc < 0 ? rc : type->methods->unpack(type, &view, to);
}

static int compare_bytes(const ckpt_type *type, const void *a, const void *b, unsigned, int *order)
{
    ckpt_buffer x = bytes_of(type, a), y = bytes_of(type, b);
    *order = ckpt__compare_bytes(x.bytes, x.size, y.bytes, y.size);
    return CKPT_OK;
}

static int unpack_string(const ckpt_type *, ckpt_buffer *blob, void *value)
{
    char *text;
    int rc = ckpt__blob_string(blob, &text);
    store(value, text);
    return rc;
}

static int unpack_byte_object(const ckpt_type *, ckpt_buffer *blob, void *value)
{
    ckpt_byte_object object = {nullptr, blob->size};
    if (blob->bytes) {
        if (!(object.bytes = malloc(blob->size + 1))) /* so that an empty one is not nullptr */
            return ckpt__no_memory();
        memcpy(object.bytes, blob->bytes, blob->size);
    }
    memcpy(value, &object, sizeof object);
    return CKPT_OK;
}

static void release_memory(const ckpt_type *type, void *value)
{
    free(load(value));
    memset(value, 0, (size_t)type->extent);
}

static int unpack_buffer(const ckpt_type *, ckpt_buffer *blob, void *value)
{
    ckpt_buffer *buffer = nullptr;
    if (blob->bytes &&
        (!(buffer = ckpt_buffer_new()) || ckpt_buffer_load(buffer, blob->bytes, blob->size) < 0)) {
        ckpt_buffer_free(buffer);
        return CKPT_ENOMEM;
    }
    store(value, buffer);
    return CKPT_OK;
}

static void release_buffer(const ckpt_type *, void *value)
{
    ckpt_buffer_free(load(value));
    store(value, nullptr);
}

static int pack_type(const ckpt_type *, ckpt_buffer *buffer, const void *value)
{
    const ckpt_type *described = load(value);
    if (!described)
        return ckpt__put_blob(buffer, nullptr, 0);
    size_t start = buffer->size;
    int rc;
    if ((rc = ckpt__type_check(described)) < 0 ||
        (rc = ckpt__description_write(buffer, described)) < 0)
        return rc;
    return ckpt__wrap_blob(buffer, start);
}

static int unpack_type(const ckpt_type *, ckpt_buffer *blob, void *value)
{
    const ckpt_type *described = nullptr;
    int rc = CKPT_OK;
    if (blob->bytes &&
        ((rc = ckpt__description_read(blob, &described)) < 0 || (rc = ckpt__take_end(blob)) < 0))
        ckpt_type_release(described);
    else
        store(value, described);
    return rc;
}

static int copy_type(const ckpt_type *, void *to, const void *from, unsigned)
{
    store(to, ckpt_type_retain(load(from)));
    return CKPT_OK;
}

int ckpt__compare_packed(const ckpt_type *type, const void *a, const void *b, unsigned depth,
                         int *order)
{
    ckpt_buffer x = {.depth = depth}, y = {.depth = depth};
    int rc;
    if ((rc = type->methods->pack(type, &x, a)) == CKPT_OK &&
        (rc = type->methods->pack(type, &y, b)) == CKPT_OK)
        *order = ckpt__compare_bytes(x.bytes, x.size, y.bytes, y.size);
    ckpt__buffer_destroy(&x);
    ckpt__buffer_destroy(&y);
    return rc;
}

static void release_type(const ckpt_type *, void *value)
{
    ckpt_type_release(load(value));
    store(value, nullptr);
}

const ckpt__methods ckpt__string_methods = {pack_bytes, unpack_string, copy_bytes, compare_bytes,
                                            release_memory};
const ckpt__methods ckpt__byte_object_methods = {pack_bytes, unpack_byte_object, copy_bytes,
                                                 compare_bytes, release_memory};
const ckpt__methods ckpt__buffer_methods = {pack_bytes, unpack_buffer, copy_bytes, compare_bytes,
                                            release_buffer};
const ckpt__methods ckpt__type_methods = {pack_type, unpack_type, copy_type, ckpt__compare_packed,
                                          release_type};
