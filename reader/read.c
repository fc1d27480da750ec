/* The public reads that are built on selections and cursors. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "libckpt/data/buffer.h"
#include "reader/leaves.h"
#include "reader/selection.h"

static int check_room(uint64_t needed, const void *out, size_t room, const char *unit)
{
    if (needed > (out ? room : 0))
        return ckpt__fail(CKPT_ESPACE, "the slice takes %" PRIu64 " %s, but there is room for %zu",
                          needed, unit, out ? room : 0);
    return CKPT_OK;
}

int ckpt_view_read(const ckpt_view *view, const ckpt_range *ranges, void *out, size_t size)
{
    ckpt__selection selection;
    int rc = ckpt__select(view, ranges, &selection);
    if (rc < 0 || (rc = check_room(selection.count * view->form.width, out, size, "bytes")) < 0)
        return rc;
    return ckpt__selection_read(view, &selection, out);
}

static int convert_all(ckpt_cursor *cursor, const ckpt__form *form, double *out)
{
    const void *elements;
    size_t count;
    int rc, outcome = CKPT_OK;
    while ((rc = ckpt_cursor_next(cursor, &elements, &count)) >= 0 && count) {
        outcome = rc ? rc : outcome;
        for (size_t i = 0; i < count; i++) {
            ckpt__point point = ckpt__scalar_point(form, (const char *)elements + i * form->width);
            *out++ =
                form->kind == CKPT__CLASS_COMPLEX ? hypot(point.real, point.imaginary) : point.real;
        }
    }
    return rc < 0 ? rc : outcome;
}

int ckpt_view_read_doubles(const ckpt_view *view, const ckpt_range *ranges, double *out,
                           size_t count)
{
    ckpt__selection selection;
    ckpt_cursor *cursor;
    int rc = ckpt__select(view, ranges, &selection);
    if (rc < 0 || (rc = check_room(selection.count, out, count, "doubles")) < 0)
        return rc;
    if (view->form.kind >= CKPT__CLASS_STRUCT)
        return ckpt__view_about(
            ckpt__fail(CKPT_EMISMATCH, "its elements are not numbers; name a field"), view);
    if (!out) /* and so nothing is selected */
        return CKPT_OK;
    if ((rc = ckpt_cursor_open(view, ranges, &cursor)) == CKPT_OK)
        rc = convert_all(cursor, &view->form, out);
    ckpt_cursor_close(cursor);
    return rc;
}

int ckpt_view_buffer(const ckpt_view *view, ckpt_buffer **buffer)
{
    if (!buffer)
        return ckpt__null_argument();
    *buffer = nullptr;
    ckpt_view_info info = {.struct_size = sizeof info};
    int rc = ckpt__view_readable(view);
    if (rc < 0 || (rc = ckpt_view_describe(view, &info)) < 0)
        return rc;
    if (!info.buffer)
        return ckpt__view_about(
            ckpt__fail(CKPT_EMISMATCH, "it is an array or a file, not a typed buffer"), view);
    ckpt_buffer *made = ckpt_buffer_new();
    rc = made ? ckpt__buffer_reserve(made, info.count) : ckpt__no_memory();
    if (rc < 0 || (rc = ckpt_view_read(view, nullptr, made->bytes, info.count)) < 0) {
        ckpt_buffer_free(made);
        return rc;
    }
    made->size = info.count;
    *buffer = made;
    return CKPT_OK;
}

static bool holds_nan(const ckpt__leaf *leaf, const char *element)
{
    for (uint64_t repeat = 0; repeat < leaf->repeats; repeat++) {
        const char *scalar =
            element + (leaf->nloops ? ckpt__leaf_offset(leaf, repeat) : leaf->offset);
        for (uint64_t i = 0; i < leaf->form.count; i++, scalar += leaf->form.width) {
            ckpt__point point = ckpt__scalar_point(&leaf->form, scalar);
            if (isnan(point.real) || isnan(point.imaginary))
                return true;
        }
    }
    return false;
}

/* Returns `count` if there is none. */
static size_t first_nan(const ckpt__leaf_list *list, const char *elements, size_t width,
                        size_t count)
{
    for (const ckpt__leaf *leaf = list->leaves; leaf < list->leaves + list->count; leaf++)
        for (size_t i = 0; leaf->form.kind >= CKPT__CLASS_FLOAT && i < count; i++)
            if (holds_nan(leaf, elements + i * width))
                count = i;
    return count;
}

static int scan_for_nan(const ckpt_view *view, const ckpt__leaf_list *list, uint64_t *position)
{
    ckpt_cursor *cursor;
    const void *elements;
    size_t count, passed;
    int rc = ckpt_cursor_open(view, nullptr, &cursor);
    *position = 0;
    while (rc >= 0 && (rc = ckpt_cursor_next(cursor, &elements, &count)) >= 0 && count) {
        *position += passed = first_nan(list, elements, view->form.width, count);
        if (passed < count)
            break;
    }
    ckpt_cursor_close(cursor);
    return rc;
}

int ckpt_view_find_nan(const ckpt_view *view, uint64_t *index)
{
    ckpt_stats stats = {.struct_size = sizeof stats};
    int rc = index ? ckpt__view_readable(view) : ckpt__null_argument();
    if (rc < 0 || (rc = ckpt_view_stats(view->whole ? view->whole : view, &stats)) < 0)
        return rc;
    ckpt__leaf_list list = {};
    uint64_t position = view->count;
    if (stats.nans && (rc = ckpt__leaves_list(view->form.element, &list)) == CKPT_OK && list.count)
        rc = scan_for_nan(view, &list, &position);
    ckpt__leaves_clear(&list);
    if (rc < 0)
        return rc;
    if (position == view->count)
        return ckpt__view_about(ckpt__fail(CKPT_ENOENT, "it holds no NaN"), view);
    ckpt__view_index(view, position, index);
    return CKPT_OK;
}
