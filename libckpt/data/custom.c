/* Custom types. Packed, a value is a blob that holds the items which its callback packed. Each
 * callback gets a buffer of its own, so it cannot disturb its neighbours. */
#include "libckpt/data/value.h"

static int check_usable(const ckpt_type *type, unsigned depth)
{
    if (!type->callbacks.pack)
        return ckpt__fail(CKPT_EINVAL,
                          "the custom type '%s' came from a description, and has no callbacks",
                          type->name);
    return depth >= CKPT_DEPTH_MAX ? ckpt__too_deep() : CKPT_OK;
}

/* Call before a callback, so that an older error is not taken for its cause. */
static void forget_error(void)
{
    if (*ckpt_error())
        ckpt__set_error(0, "%s", "");
}

/* A callback that passes on one of our errors keeps its code and text. */
static int outcome(const ckpt_type *type, const char *callback, int rc)
{
    if (rc >= 0)
        return CKPT_OK;
    if (*ckpt_error())
        return rc;
    return ckpt__fail(CKPT_ECALLBACK, "the %s callback of type '%s' returned %d", callback,
                      type->name, rc);
}

static int pack_items(const ckpt_type *type, ckpt_buffer *items, const void *value)
{
    int rc = check_usable(type, items->depth++);
    if (rc < 0)
        return rc;
    forget_error();
    return outcome(type, "pack", type->callbacks.pack(type->callbacks.context, items, value));
}

static int pack(const ckpt_type *type, ckpt_buffer *buffer, const void *value)
{
    ckpt_buffer items = {.depth = buffer->depth};
    int rc = pack_items(type, &items, value);
    if (rc == CKPT_OK)
        rc = ckpt__put_blob(buffer, ckpt_buffer_bytes(&items, nullptr), items.size);
    ckpt__buffer_destroy(&items);
    return rc;
}

static void release(const ckpt_type *type, void *value)
{
    if (type->callbacks.release)
        type->callbacks.release(type->callbacks.context, value);
}

static int unpack(const ckpt_type *type, ckpt_buffer *blob, void *value)
{
    ckpt_buffer items = ckpt__buffer_reader(blob);
    int rc = check_usable(type, items.depth++);
    if (rc < 0)
        return rc;
    forget_error();
    rc = outcome(type, "unpack", type->callbacks.unpack(type->callbacks.context, &items, value));
    if (rc == CKPT_EEND || rc == CKPT_ESPACE) /* the caller would take these for its own buffer's */
        rc = ckpt__context(CKPT_EMISMATCH, "the unpack callback of type '%s'", type->name);
    if (rc == CKPT_OK && ckpt_buffer_unread(&items)) {
        release(type, value);
        rc = ckpt__fail(CKPT_EMISMATCH, "the unpack callback of type '%s' left items unread",
                        type->name);
    }
    ckpt__buffer_destroy(&items);
    return rc;
}

static int copy(const ckpt_type *type, void *to, const void *from, unsigned depth)
{
    if (type->callbacks.copy) {
        forget_error();
        return outcome(type, "copy", type->callbacks.copy(type->callbacks.context, to, from));
    }
    ckpt_buffer items = {.depth = depth};
    int rc = pack_items(type, &items, from);
    items.depth = depth;
    if (rc == CKPT_OK)
        rc = unpack(type, &items, to);
    ckpt__buffer_destroy(&items);
    return rc;
}

static int compare(const ckpt_type *type, const void *a, const void *b, unsigned depth, int *order)
{
    if (!type->callbacks.compare)
        return ckpt__compare_packed(type, a, b, depth, order);
    int difference = type->callbacks.compare(type->callbacks.context, a, b);
    *order = (difference > 0) - (difference < 0);
    return CKPT_OK;
}

int ckpt__custom_print(FILE *stream, const ckpt_type *type, ckpt_buffer *blob)
{
    void *value;
    int rc = ckpt__values_new(1, type, &value);
    if (rc < 0)
        return rc;
    bool filled = (rc = unpack(type, blob, value)) == CKPT_OK;
    if (filled)
        rc = outcome(type, "print", type->callbacks.print(type->callbacks.context, stream, value));
    ckpt__values_free(value, filled, type);
    return rc;
}

const ckpt__methods ckpt__custom_methods = {pack, unpack, copy, compare, release};
