/* An element's scalars as the columns of a table. */
#ifndef TOOLS_COMMON_COLUMNS_H
#define TOOLS_COMMON_COLUMNS_H

#include "libckpt/data/type.h"

/* No spreadsheet takes a tenth as many, and a stored type must not claim unbounded memory. */
enum { COLUMNS_MAX = 200000 };

typedef struct {
    char *name;      /* "cell.position[2]"; "" if the element is no struct */
    uint64_t offset; /* in the packed element */
    ckpt__form form; /* one scalar, or a field's chars together */
} column;

typedef struct {
    column *columns;
    size_t count;
} column_list;

/* Clear the list, after an error too. */
int columns_list(const ckpt_type *element, column_list *list);
void columns_clear(column_list *list);

/* The length of text in a field of `room` chars, without the zeroes that fill it up. */
size_t columns_text_length(const char *chars, size_t room);

#endif
