/* Lists the copies that a type's plan performs. */
#include "libckpt/data/value.h"

/* A copy is held back until the next one is known not to continue it. */
typedef struct {
    FILE *stream;
    bool pack;
    ptrdiff_t memory;
    size_t packed, size;
} listing;

static int flush(listing *list)
{
    if (list->size && list->pack)
        fprintf(list->stream, "copy %zu bytes from memory %td to packed %zu\n", list->size,
                list->memory, list->packed);
    else if (list->size)
        fprintf(list->stream, "copy %zu bytes from packed %zu to memory %td\n", list->size,
                list->packed, list->memory);
    list->packed += list->size;
    list->size = 0;
    return ckpt__check_stream(list->stream);
}

static int add_run(void *context, ptrdiff_t offset, size_t size)
{
    listing *list = context;
    int rc = CKPT_OK;
    if (offset != list->memory + (ptrdiff_t)list->size) {
        rc = flush(list);
        list->memory = offset;
    }
    list->size += size;
    return rc;
}

static int print_actions(listing list, const ckpt_type *type, size_t count)
{
    int rc;
    if ((rc = ckpt__check_stream(list.stream)) < 0 ||
        (rc = ckpt__check_values("", count, type)) < 0)
        return rc;
    const ckpt_type *node = ckpt__node(type);
    char text[CKPT__TYPE_TEXT];
    if (!node->flat)
        return ckpt__fail(CKPT_EINVAL, "%s holds pointers, so its copies depend on the values",
                          ckpt__type_text(type, text));
    if (list.memory < -CKPT__SIZE_MAX || list.memory > CKPT__SIZE_MAX ||
        list.packed > CKPT__SIZE_MAX)
        return ckpt__too_large();
    ckpt__plan array = ckpt__plan_repeat(&node->plan, count, node->extent);
    rc = ckpt__plan_runs(&array, list.memory, add_run, &list);
    return rc < 0 ? rc : flush(&list);
}

int ckpt_type_print_pack_actions(FILE *stream, const ckpt_type *type, size_t count,
                                 ptrdiff_t memory_offset, size_t packed_offset)
{
    return print_actions((listing){stream, true, memory_offset, packed_offset, 0}, type, count);
}

int ckpt_type_print_unpack_actions(FILE *stream, const ckpt_type *type, size_t count,
                                   ptrdiff_t memory_offset, size_t packed_offset)
{
    return print_actions((listing){stream, false, memory_offset, packed_offset, 0}, type, count);
}
