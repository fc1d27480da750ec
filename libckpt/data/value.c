/* Operations on arrays of any type. A type that holds pointers is walked in packed order, down to
 * its flat stretches and to the single values whose methods know what the pointers mean. */
#include "libckpt/data/value.h"

#include <stdlib.h>

typedef struct walker walker;
struct walker {
    /* Takes `count` of a flat type, or one value with methods. Anything but 0 ends the walk. */
    int (*visit)(walker *walk, const ckpt_type *node, ptrdiff_t offset, size_t count);
    char *data;
    const char *other;
    ckpt_buffer *buffer;
    unsigned depth;
    int order;
    size_t owners; /* values with methods: filled so far, or still to release */
};

static int walk_array(walker *walk, const ckpt_type *type, ptrdiff_t offset, size_t count)
{
    const ckpt_type *node = ckpt__node(type);
    if (count == 0 || node->size == 0)
        return 0;
    if (node->flat)
        return walk->visit(walk, node, offset, count);
    int rc = 0;
    size_t blocks = node->methods ? 0 : node->members ? node->nmembers : ckpt__blocks(node);
    for (size_t i = 0; rc == 0 && i < count; i++, offset += node->extent) {
        if (node->methods)
            rc = walk->visit(walk, node, offset, 1);
        for (size_t j = 0; rc == 0 && j < blocks; j++) {
            ckpt__block block = ckpt__block_at(node, node->members ? node->members[j].field : j);
            if (block.count)
                rc = walk_array(walk, block.type, offset + (ptrdiff_t)block.offset, block.count);
        }
    }
    return rc;
}

int ckpt__check_values(const void *data, size_t count, const ckpt_type *type)
{
    uint64_t bytes;
    int rc;
    if ((rc = ckpt__type_check(type)) < 0 || (rc = ckpt__type_bytes(type, count, &bytes)) < 0)
        return rc;
    return bytes && !data ? ckpt__fail(CKPT_EINVAL, "the data is NULL") : CKPT_OK;
}

/* How far an array's data reaches below its address. */
static ptrdiff_t lead(const ckpt_type *node)
{
    return node->first < 0 ? (-node->first + 15) & ~15 : 0;
}

int ckpt__values_new(size_t count, const ckpt_type *type, void **data)
{
    const ckpt_type *node = ckpt__node(type);
    *data = nullptr;
    if (count == 0 || node->size == 0)
        return CKPT_OK;
    ptrdiff_t last = node->end > node->extent ? node->end : node->extent;
    char *memory = calloc(1, (count - 1) * (size_t)node->extent + (size_t)(lead(node) + last));
    if (!memory)
        return ckpt__no_memory();
    *data = memory + lead(node);
    return CKPT_OK;
}

void ckpt__values_free(void *data, size_t count, const ckpt_type *type)
{
    if (!data)
        return;
    ckpt_release(data, count, type);
    free((char *)data - lead(ckpt__node(type)));
}

static int release_one(walker *walk, const ckpt_type *node, ptrdiff_t offset, size_t)
{
    if (walk->owners && node->methods) {
        node->methods->release(node, walk->data + offset);
        walk->owners--;
    }
    return walk->owners == 0;
}

void ckpt_release(void *data, size_t count, const ckpt_type *type)
{
    if (data && ckpt__check_values(data, count, type) == CKPT_OK)
        walk_array(&(walker){release_one, data, .owners = SIZE_MAX}, type, 0, count);
}

/* A walk that fills values, and releases them again if it fails. */
static int fill(walker *walk, const ckpt_type *type, size_t count, const ckpt_buffer *payload)
{
    int rc = walk_array(walk, type, 0, count);
    if (rc == CKPT_OK && payload)
        rc = ckpt__take_end(payload);
    if (rc < 0) {
        walk->visit = release_one;
        walk_array(walk, type, 0, count);
    }
    return rc;
}

static int pack_one(walker *walk, const ckpt_type *node, ptrdiff_t offset, size_t count)
{
    ckpt_buffer *buffer = walk->buffer;
    if (node->methods)
        return node->methods->pack(node, buffer, walk->other + offset);
    size_t bytes = count * node->size;
    int rc = ckpt__buffer_reserve(buffer, bytes);
    if (rc < 0)
        return rc;
    ckpt__gather(node, walk->other + offset, 0, bytes, buffer->bytes + buffer->size);
    buffer->size += bytes;
    return CKPT_OK;
}

int ckpt__values_pack(ckpt_buffer *buffer, const void *data, size_t count, const ckpt_type *type)
{
    return walk_array(&(walker){pack_one, .other = data, .buffer = buffer}, type, 0, count);
}

static int unpack_one(walker *walk, const ckpt_type *node, ptrdiff_t offset, size_t count)
{
    ckpt_buffer part;
    int rc;
    if (node->flat) {
        if ((rc = ckpt__take(walk->buffer, count * node->size, &part)) == CKPT_OK)
            ckpt__scatter(node, walk->data + offset, 0, part.size, part.bytes);
        return rc;
    }
    if ((rc = ckpt__take_blob(walk->buffer, &part)) == CKPT_OK)
        rc = node->methods->unpack(node, &part, walk->data + offset);
    walk->owners += rc == CKPT_OK;
    return rc;
}

int ckpt__values_unpack(ckpt_buffer *payload, void *data, size_t count, const ckpt_type *type)
{
    return fill(&(walker){unpack_one, data, .buffer = payload}, type, count, payload);
}

static void copy_flat(char *to, const char *from, size_t count, const ckpt_type *node)
{
    size_t bytes = count * node->size;
    if (node->dense) {
        ckpt__gather(node, from, 0, bytes, to);
        return;
    }
    char piece[8192];
    for (size_t done = 0; done < bytes; done += sizeof piece) {
        size_t size = bytes - done < sizeof piece ? bytes - done : sizeof piece;
        ckpt__gather(node, from, done, size, piece);
        ckpt__scatter(node, to, done, size, piece);
    }
}

static int copy_one(walker *walk, const ckpt_type *node, ptrdiff_t offset, size_t count)
{
    if (node->flat) {
        copy_flat(walk->data + offset, walk->other + offset, count, node);
        return CKPT_OK;
    }
    int rc = node->methods->copy(node, walk->data + offset, walk->other + offset, walk->depth);
    walk->owners += rc == CKPT_OK;
    return rc;
}

int ckpt__values_copy(void *to, const void *from, size_t count, const ckpt_type *type,
                      unsigned depth)
{
    return fill(&(walker){copy_one, to, from, .depth = depth}, type, count, nullptr);
}

static int compare_one(walker *walk, const ckpt_type *node, ptrdiff_t offset, size_t count)
{
    const char *a = walk->data + offset, *b = walk->other + offset;
    int rc = CKPT_OK;
    if (node->flat)
        walk->order = ckpt__compare_flat(a, b, count, node);
    else
        rc = node->methods->compare(node, a, b, walk->depth, &walk->order);
    return rc < 0 ? rc : walk->order != 0;
}

int ckpt__values_compare(const void *a, const void *b, size_t count, const ckpt_type *type,
                         unsigned depth, int *order)
{
    walker walk = {compare_one, (char *)a, b, .depth = depth};
    int rc = walk_array(&walk, type, 0, count);
    *order = walk.order;
    return rc < 0 ? rc : CKPT_OK;
}

int ckpt_copy(void *to, const void *from, size_t count, const ckpt_type *type)
{
    int rc;
    if ((rc = ckpt__check_values(to, count, type)) < 0 ||
        (rc = ckpt__check_values(from, count, type)) < 0 ||
        (rc = ckpt__values_copy(to, from, count, type, 0)) < 0)
        return ckpt__context(rc, "cannot copy");
    return CKPT_OK;
}

int ckpt_compare(const void *a, const void *b, size_t count, const ckpt_type *type, int *order)
{
    if (!order)
        return ckpt__fail(CKPT_EINVAL, "cannot compare: the place for the order is NULL");
    int rc;
    if ((rc = ckpt__check_values(a, count, type)) < 0 ||
        (rc = ckpt__check_values(b, count, type)) < 0 ||
        (rc = ckpt__values_compare(a, b, count, type, 0, order)) < 0)
        return ckpt__context(rc, "cannot compare");
    return CKPT_OK;
}
