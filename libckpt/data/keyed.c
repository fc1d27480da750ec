/* Keyed values. Packed, one is a blob that holds the key and an item. */
#include "libckpt/data/value.h"

#include <stdlib.h>
#include <string.h>

/* One with no type, as all zeroes is, holds nothing. */
static ckpt_keyed load(const void *value)
{
    ckpt_keyed keyed;
    memcpy(&keyed, value, sizeof keyed);
    if (!keyed.type && !keyed.count)
        keyed.type = CKPT_NULL;
    return keyed;
}

static void release(const ckpt_type *type, void *value)
{
    (void)type;
    ckpt_keyed keyed = load(value);
    free(keyed.key);
    ckpt__values_free(keyed.data, keyed.count, keyed.type);
    ckpt_type_release(keyed.type);
    memset(value, 0, sizeof keyed);
}

static int pack(const ckpt_type *type, ckpt_buffer *buffer, const void *value)
{
    (void)type;
    if (buffer->depth >= CKPT_DEPTH_MAX)
        return ckpt__too_deep();
    ckpt_keyed keyed = load(value);
    size_t start = buffer->size;
    int rc = ckpt__put_string(buffer, keyed.key);
    buffer->depth++;
    if (rc == CKPT_OK)
        rc = ckpt_pack(buffer, keyed.data, keyed.count, keyed.type);
    buffer->depth--;
    return rc < 0 ? rc : ckpt__wrap_blob(buffer, start);
}

/* Hands over a value whose data was filled with result `rc`, or undoes it. */
static int finish(int rc, ckpt_keyed keyed, void *value)
{
    if (rc < 0) {
        keyed.count = 0;
        release(nullptr, &keyed);
    } else {
        memcpy(value, &keyed, sizeof keyed);
    }
    return rc;
}

static int unpack(const ckpt_type *, ckpt_buffer *blob, void *value)
{
    if (blob->depth++ >= CKPT_DEPTH_MAX)
        return ckpt__too_deep();
    ckpt__item item = {};
    char *key;
    void *data = nullptr;
    int rc;
    if ((rc = ckpt__take_string(blob, &key)) == CKPT_OK &&
        (rc = ckpt__take_item(blob, &item)) == CKPT_OK && (rc = ckpt__take_end(blob)) == CKPT_OK &&
        (rc = ckpt__values_new(item.count, item.element, &data)) == CKPT_OK)
        rc = ckpt__values_unpack(&item.payload, data, item.count, item.element);
    return finish(rc, (ckpt_keyed){key, item.element, item.count, data}, value);
}

static int copy(const ckpt_type *type, void *to, const void *from, unsigned depth)
{
    (void)type;
    ckpt_keyed source = load(from);
    int rc = depth >= CKPT_DEPTH_MAX ? ckpt__too_deep()
                                     : ckpt__check_values(source.data, source.count, source.type);
    if (rc < 0)
        return rc;
    ckpt_keyed keyed = {nullptr, ckpt_type_retain(source.type), source.count, nullptr};
    if (source.key && !(keyed.key = strdup(source.key)))
        rc = ckpt__no_memory();
    if (rc == CKPT_OK && (rc = ckpt__values_new(keyed.count, keyed.type, &keyed.data)) == CKPT_OK)
        rc = ckpt__values_copy(keyed.data, source.data, keyed.count, keyed.type, depth + 1);
    return finish(rc, keyed, to);
}

/* The value as unpacking would give it, so that its layout in memory does not count. */
static int normalize(const ckpt_type *type, const void *value, unsigned depth, ckpt_keyed *normal)
{
    ckpt_buffer packed = {.depth = depth}, blob;
    int rc;
    if ((rc = pack(type, &packed, value)) == CKPT_OK &&
        (rc = ckpt__take_blob(&packed, &blob)) == CKPT_OK)
        rc = unpack(type, &blob, normal);
    ckpt__buffer_destroy(&packed);
    return rc;
}

/* By key, then by type, then by values, then by count. */
static int compare_normal(const ckpt_keyed *a, const ckpt_keyed *b, unsigned depth, int *order)
{
    int rc = ckpt__values_compare(&a->key, &b->key, 1, CKPT_STRING, depth, order);
    if (rc < 0 || *order)
        return rc;
    const ckpt_type *x = ckpt__node(a->type), *y = ckpt__node(b->type);
    *order = ckpt__compare_bytes(x->signature, x->signature_size, y->signature, y->signature_size);
    if (*order)
        return CKPT_OK;
    size_t common = a->count < b->count ? a->count : b->count;
    rc = ckpt__values_compare(a->data, b->data, common, a->type, depth + 1, order);
    if (*order == 0)
        *order = (a->count > b->count) - (a->count < b->count);
    return rc;
}

static int compare(const ckpt_type *type, const void *a, const void *b, unsigned depth, int *order)
{
    ckpt_keyed x = {}, y = {};
    int rc;
    if ((rc = normalize(type, a, depth, &x)) == CKPT_OK &&
        (rc = normalize(type, b, depth, &y)) == CKPT_OK)
        rc = compare_normal(&x, &y, depth, order);
    release(type, &x);
    release(type, &y);
    return rc;
}

const ckpt__methods ckpt__keyed_methods = {pack, unpack, copy, compare, release};
