/* Packing and unpacking. An item is its element's signature, a count of elements, and the values:
 * side by side if they are flat, and otherwise in a blob. */
#include "libckpt/data/value.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* A flat built-in with a count below this has a head of two bytes. */
enum { SHORT_COUNT = 128, SHORT_HEAD = 2 };

static int check_buffer(const ckpt_buffer *buffer)
{
    return buffer ? CKPT_OK : ckpt__fail(CKPT_EINVAL, "the buffer is NULL");
}

static inline void copy_short(void *to, const void *from, size_t size)
{
    if (size == 4)
        memcpy(to, from, 4);
    else if (size == 8)
        memcpy(to, from, 8);
    else
        memcpy(to, from, size);
}

/* Writes the head, and leaves room for `bytes` after it. */
static int put_head(ckpt_buffer *buffer, size_t count, const ckpt_type *type, size_t bytes)
{
    const ckpt_type *element = ckpt__element(type);
    int rc = ckpt__buffer_reserve(buffer, element->signature_size + CKPT__NUMBER_MAX + bytes);
    if (rc < 0)
        return rc;
    unsigned char *end =
        mempcpy(buffer->bytes + buffer->size, element->signature, element->signature_size);
    end = ckpt__encode_number(end, count * ckpt__node(type)->elements);
    buffer->size = (size_t)(end - buffer->bytes);
    return CKPT_OK;
}

static int pack_owners(ckpt_buffer *buffer, const void *data, size_t count, const ckpt_type *type)
{
    size_t before = buffer->size;
    int rc = put_head(buffer, count, type, 0);
    size_t start = buffer->size;
    if (rc < 0 || (rc = ckpt__values_pack(buffer, data, count, type)) < 0 ||
        (rc = ckpt__wrap_blob(buffer, start)) < 0)
        buffer->size = before;
    return rc;
}

[[gnu::noinline]] static int pack_any(ckpt_buffer *buffer, const void *data, size_t count,
                                      const ckpt_type *type)
{
    int rc;
    if ((rc = check_buffer(buffer)) < 0 || (rc = ckpt__check_values(data, count, type)) < 0)
        return ckpt__context(rc, "cannot pack");
    if (!ckpt__node(type)->flat)
        return pack_owners(buffer, data, count, type);
    size_t bytes = count * ckpt__node(type)->size;
    if ((rc = put_head(buffer, count, type, bytes)) < 0)
        return rc;
    ckpt__gather(type, data, 0, bytes, buffer->bytes + buffer->size);
    buffer->size += bytes;
    return CKPT_OK;
}

int ckpt_pack(ckpt_buffer *buffer, const void *data, size_t count, const ckpt_type *type)
{
    if (!buffer || !data || !ckpt__is_builtin(type) || count >= SHORT_COUNT)
        return pack_any(buffer, data, count, type);
    const ckpt_type *node = ckpt__node(type);
    size_t bytes = count * node->size, end = buffer->size + SHORT_HEAD + bytes;
    if (!node->flat || end > buffer->capacity)
        return pack_any(buffer, data, count, type);
    unsigned char *head = buffer->bytes + buffer->size;
    buffer->size = end;
    head[0] = (unsigned char)(uintptr_t)type;
    head[1] = (unsigned char)count;
    copy_short(head + SHORT_HEAD, data, bytes);
    return CKPT_OK;
}

int ckpt_packed_size(const void *data, size_t count, const ckpt_type *type, size_t *size)
{
    int rc = size ? ckpt__type_check(type) : ckpt__fail(CKPT_EINVAL, "the size is NULL");
    if (rc < 0)
        return rc;
    ckpt_buffer scratch = {};
    uint64_t bytes = 0;
    if (!ckpt__node(type)->flat)
        rc = ckpt_pack(&scratch, data, count, type);
    else if ((rc = ckpt__type_bytes(type, count, &bytes)) == CKPT_OK)
        rc = put_head(&scratch, count, type, 0);
    if (rc == CKPT_OK)
        *size = scratch.size + bytes;
    ckpt__buffer_destroy(&scratch);
    return rc;
}

static int take_values(ckpt_buffer *reader, ckpt__item *item)
{
    uint64_t least;
    int rc = ckpt__take_number(reader, &item->count);
    if (rc < 0)
        return rc;
    if (ckpt__type_bytes(item->element, item->count, &least) < 0)
        return ckpt__damaged("a count is too large");
    if (ckpt__node(item->element)->flat)
        return ckpt__take(reader, least, &item->payload);
    if ((rc = ckpt__take_blob(reader, &item->payload)) < 0)
        return rc;
    return item->payload.size < least ? ckpt__damaged("a count is too large") : CKPT_OK;
}

static bool skip_signature(ckpt_buffer *reader, const ckpt_type *element)
{
    const ckpt_type *node = ckpt__node(element);
    if (reader->size - reader->position < node->signature_size ||
        memcmp(reader->bytes + reader->position, node->signature, node->signature_size) != 0)
        return false;
    reader->position += node->signature_size;
    return true;
}

/* An item whose element is the `likely` one, which may be nullptr, costs no parsing. */
static int take_item(ckpt_buffer *reader, const ckpt_type *likely, ckpt__item *item)
{
    int rc = CKPT_OK;
    if (likely && skip_signature(reader, likely))
        item->element = ckpt_type_retain(likely);
    else
        rc = ckpt__signature_read(reader, &item->element);
    if (rc == CKPT_OK && (rc = take_values(reader, item)) < 0) {
        ckpt_type_release(item->element);
        item->element = nullptr;
    }
    return rc;
}

int ckpt__take_item(ckpt_buffer *reader, ckpt__item *item)
{
    return take_item(reader, nullptr, item);
}

/* Looks at the next item, and gives the position after it. */
static int peek_item(const ckpt_buffer *buffer, const ckpt_type *likely, ckpt__item *item,
                     size_t *after)
{
    int rc = check_buffer(buffer);
    if (rc < 0)
        return rc;
    if (buffer->position == buffer->size)
        return ckpt__fail(CKPT_EEND, "the buffer holds no more values");
    ckpt_buffer reader = ckpt__buffer_reader(buffer);
    rc = take_item(&reader, likely, item);
    *after = reader.position;
    return rc;
}

int ckpt_peek(const ckpt_buffer *buffer, const ckpt_type **type, size_t *count)
{
    ckpt__item item;
    size_t after;
    int rc = peek_item(buffer, nullptr, &item, &after);
    if (rc < 0)
        return rc;
    if (count)
        *count = item.count;
    if (type)
        *type = item.element;
    else
        ckpt_type_release(item.element);
    return CKPT_OK;
}

int ckpt_skip(ckpt_buffer *buffer)
{
    ckpt__item item;
    size_t after;
    int rc = peek_item(buffer, nullptr, &item, &after);
    if (rc < 0)
        return rc;
    ckpt_type_release(item.element);
    buffer->position = after;
    return CKPT_OK;
}

/* The next item, seen as the caller's type. */
typedef struct {
    const ckpt_type *view; /* retained */
    uint64_t count;
    ckpt_buffer payload;
    size_t after;
} matched_item;

static int match_item(const ckpt_buffer *buffer, const ckpt_type *type, matched_item *match)
{
    ckpt__item item;
    int rc;
    if ((rc = ckpt__type_check(type)) < 0 ||
        (rc = peek_item(buffer, ckpt__node(type)->element, &item, &match->after)) < 0)
        return rc;
    match->payload = item.payload;
    if ((rc = ckpt__type_adapt(item.element, type, &match->view)) == CKPT_OK &&
        (rc = ckpt__type_recount(item.element, item.count, type, &match->count)) < 0)
        ckpt_type_release(match->view);
    ckpt_type_release(item.element);
    return rc;
}

/* Unless `rc` is already an error, unpacks the match and moves past it. */
static int consume(int rc, ckpt_buffer *buffer, matched_item *match, void *data)
{
    if (rc == CKPT_OK && (rc = ckpt__check_values(data, match->count, match->view)) == CKPT_OK)
        rc = ckpt__values_unpack(&match->payload, data, match->count, match->view);
    if (rc == CKPT_OK && match->view == CKPT_BOOL) /* any other byte is no valid bool */
        for (size_t i = 0; i < match->count; i++)
            ((unsigned char *)data)[i] = ((unsigned char *)data)[i] != 0;
    if (rc == CKPT_OK)
        buffer->position = match->after;
    ckpt_type_release(match->view);
    return rc;
}

/* The fast way for a short item of just this flat built-in, with `least` to *count elements. */
static inline bool unpack_short(ckpt_buffer *buffer, void *data, size_t least, size_t *count,
                                const ckpt_type *type)
{
    if (!buffer || !data || !ckpt__is_builtin(type) || type == CKPT_BOOL ||
        buffer->size - buffer->position < SHORT_HEAD)
        return false;
    const ckpt_type *node = ckpt__node(type);
    const unsigned char *head = buffer->bytes + buffer->position;
    size_t found = head[1], bytes = found * node->size;
    size_t after = buffer->position + SHORT_HEAD + bytes;
    if (head[0] != (uintptr_t)type || !node->flat || found >= SHORT_COUNT || found < least ||
        found > *count || after > buffer->size)
        return false;
    buffer->position = after;
    *count = found;
    copy_short(data, head + SHORT_HEAD, bytes);
    return true;
}

/* The next fastest, for an item of just this flat derived type's element. It takes no references,
 * and leaves every error to the general way. */
static bool unpack_same(ckpt_buffer *buffer, void *data, size_t least, size_t *count,
                        const ckpt_type *type)
{
    if (!buffer || !data || ckpt__is_builtin(type) || ckpt__type_check(type) < 0 || !type->flat ||
        !type->elements)
        return false;
    ckpt_buffer reader = ckpt__buffer_reader(buffer);
    uint64_t elements, bytes;
    if (!skip_signature(&reader, type->element) || ckpt__take_number(&reader, &elements) < 0)
        return false;
    size_t found = elements / type->elements;
    if (elements % type->elements || found < least || found > *count ||
        ckpt__type_bytes(type, found, &bytes) < 0 || bytes > reader.size - reader.position)
        return false;
    ckpt__scatter(type, data, 0, bytes, reader.bytes + reader.position);
    buffer->position = reader.position + bytes;
    *count = found;
    return true;
}

[[gnu::noinline]] static int unpack_any(ckpt_buffer *buffer, void *data, size_t *count,
                                        const ckpt_type *type)
{
    if (unpack_same(buffer, data, 0, count, type))
        return CKPT_OK;
    matched_item match;
    int rc = match_item(buffer, type, &match);
    if (rc < 0)
        return rc;
    if (match.count > *count)
        rc = ckpt__fail(CKPT_ESPACE,
                        "the item holds %" PRIu64 " elements, and there is room for %zu",
                        match.count, *count);
    if ((rc = consume(rc, buffer, &match, data)) == CKPT_OK || match.count > *count)
        *count = match.count;
    return rc;
}

int ckpt_unpack(ckpt_buffer *buffer, void *data, size_t *count, const ckpt_type *type)
{
    if (!count)
        return ckpt__fail(CKPT_EINVAL, "cannot unpack: the count is NULL");
    return unpack_short(buffer, data, 0, count, type) ? CKPT_OK
                                                      : unpack_any(buffer, data, count, type);
}

int ckpt_unpack_exact(ckpt_buffer *buffer, void *data, size_t count, const ckpt_type *type)
{
    if (unpack_short(buffer, data, count, &count, type) ||
        unpack_same(buffer, data, count, &count, type))
        return CKPT_OK;
    matched_item match;
    int rc = match_item(buffer, type, &match);
    if (rc < 0)
        return rc;
    if (match.count != count && ckpt__node(type)->elements)
        rc = ckpt__fail(CKPT_EMISMATCH, "the item holds %" PRIu64 " elements, not %zu", match.count,
                        count);
    return consume(rc, buffer, &match, data);
}

int ckpt__unpack_view(ckpt_buffer *buffer, const void **packed, size_t *count,
                      const ckpt_type *type)
{
    matched_item match;
    int rc = match_item(buffer, type, &match);
    if (rc < 0)
        return rc;
    ckpt_type_release(match.view);
    *packed = match.payload.bytes;
    *count = match.count;
    buffer->position = match.after;
    return CKPT_OK;
}

int ckpt__unpack_new(ckpt_buffer *buffer, void **data, size_t *count, const ckpt_type *type)
{
    matched_item match;
    *data = nullptr;
    *count = 0;
    int rc = match_item(buffer, type, &match);
    if (rc < 0)
        return rc;
    void *array;
    rc = ckpt__values_new(match.count, type, &array);
    if ((rc = consume(rc, buffer, &match, array)) < 0) {
        ckpt__values_free(array, 0, type);
        return rc;
    }
    *data = array;
    *count = match.count;
    return CKPT_OK;
}
