/* NumPy's notation for slices. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "libckpt/data/units.h"
#include "reader/view.h"

#define BLANKS " \t\r\n"

enum { START, STOP, STEP, PARTS };

typedef struct {
    bool given[PARTS];
    int64_t numbers[PARTS];
    size_t parts;
} item;

static char *trim(char *text)
{
    text += strspn(text, BLANKS);
    for (size_t length = strlen(text); length && strchr(BLANKS, text[length - 1]); length--)
        text[length - 1] = '\0';
    return text;
}

static int parse_number(const char *text, int64_t *number)
{
    uint64_t magnitude;
    if (ckpt__parse_count(text + (*text == '-' || *text == '+'), &magnitude) < 0)
        return ckpt__fail(CKPT_EINVAL,
                          "'%s' is not a whole number; write each axis as INDEX or START:STOP:STEP",
                          text);
    *number = magnitude > INT64_MAX ? INT64_MAX : (int64_t)magnitude;
    *number = *text == '-' ? -*number : *number;
    return CKPT_OK;
}

static int parse_item(char *text, item *found)
{
    *found = (item){};
    for (; text; found->parts++) {
        char *part = trim(strsep(&text, ":"));
        if (found->parts == PARTS)
            return ckpt__fail(CKPT_EINVAL, "an axis takes at most START:STOP:STEP");
        found->given[found->parts] = *part;
        if (*part && parse_number(part, &found->numbers[found->parts]) < 0)
            return CKPT_EINVAL;
    }
    return CKPT_OK;
}

static int pick_index(const item *found, size_t axis, int64_t extent, ckpt_range *range)
{
    int64_t index = found->numbers[START];
    if (!found->given[START])
        return ckpt__fail(CKPT_EINVAL, "axis %zu is blank; write ':' for all of it", axis);
    if (index >= extent || index < -extent)
        return ckpt__fail(CKPT_EINVAL,
                          "the index %" PRId64 " lies outside axis %zu, which has %" PRId64
                          " and counts from 0",
                          index, axis, extent);
    *range = (ckpt_range){(uint64_t)(index < 0 ? index + extent : index), 1, 1, true};
    return CKPT_OK;
}

static int64_t bound(const item *found, size_t part, int64_t extent, bool falling)
{
    int64_t least = falling ? -1 : 0, most = extent + least, number = found->numbers[part];
    if (!found->given[part])
        return (part == START) == falling ? most : least;
    number += number < 0 ? extent : 0;
    return number < least ? least : number > most ? most : number;
}

static int pick_range(const item *found, int64_t extent, ckpt_range *range)
{
    int64_t step = found->given[STEP] ? found->numbers[STEP] : 1;
    if (step == 0)
        return ckpt__fail(CKPT_EINVAL, "a step cannot be 0");
    int64_t start = bound(found, START, extent, step < 0),
            stop = bound(found, STOP, extent, step < 0);
    int64_t distance = step < 0 ? start - stop : stop - start;
    *range = distance > 0
                 ? (ckpt_range){(uint64_t)start, (uint64_t)((distance - 1) / llabs(step)) + 1, step}
                 : (ckpt_range){0, 0, 1};
    return CKPT_OK;
}

static int parse_axis(const ckpt_view *view, char *text, size_t axis, ckpt_range *range)
{
    item found;
    int64_t extent = (int64_t)view->extents[ckpt__view_axis(view, axis)];
    int rc = parse_item(text, &found);
    return rc < 0             ? rc
           : found.parts == 1 ? pick_index(&found, axis, extent, range)
                              : pick_range(&found, extent, range);
}

static int too_many_axes(const ckpt_view *view)
{
    char shape[CKPT__SHAPE_TEXT];
    return ckpt__fail(CKPT_EINVAL, "it has more axes than the shape, %s",
                      ckpt__view_shape_text(view, shape));
}

/* Splits at the commas. `dots` becomes the number of items before "...", or all of them. */
static int split_items(const ckpt_view *view, char *text, char **items, size_t *count, size_t *dots)
{
    *count = 0;
    *dots = SIZE_MAX;
    while (text && *(text = trim(text))) {
        char *next = trim(strsep(&text, ","));
        if (strcmp(next, "...") == 0 && *dots != SIZE_MAX)
            return ckpt__fail(CKPT_EINVAL, "'...' may stand only once");
        if (strcmp(next, "...") == 0)
            *dots = *count;
        else if (*count == view->naxes)
            return too_many_axes(view);
        else
            items[(*count)++] = next;
    }
    return CKPT_OK;
}

static int parse_slice(const ckpt_view *view, char *text, ckpt_range *ranges)
{
    size_t length = strlen(text = trim(text)), count, dots;
    if (length > 1 && *text == '[' && text[length - 1] == ']') {
        text[length - 1] = '\0';
        text++;
    }
    if (strpbrk(text, "[]"))
        return ckpt__fail(CKPT_EINVAL, "write all axes in one pair of brackets, as in [2, 10:20]");
    char *items[CKPT_AXES_MAX];
    int rc = split_items(view, text, items, &count, &dots);
    for (size_t i = 0; rc == CKPT_OK && i < count; i++) {
        size_t axis = i < dots ? i : view->naxes - count + i;
        rc = parse_axis(view, items[i], axis, &ranges[axis]);
    }
    return rc;
}

int ckpt_view_slice(const ckpt_view *view, const char *text, ckpt_range *ranges)
{
    int rc = ranges ? ckpt__view_readable(view) : ckpt__null_argument();
    if (rc < 0)
        return rc;
    for (size_t i = 0; i < view->naxes; i++)
        ranges[i] = (ckpt_range){0, view->extents[ckpt__view_axis(view, i)], 1};
    char *copy = strdup(text ? text : "");
    if (!copy)
        return ckpt__no_memory();
    if ((rc = parse_slice(view, copy, ranges)) < 0)
        ckpt__add_context("the slice '%.200s'", text);
    free(copy);
    return ckpt__view_about(rc, view);
}
