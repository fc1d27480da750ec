#include "tools/common/table.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "libckpt/data/array.h"
#include "libckpt/data/units.h"
#include "tools/common/text.h"
#include "tools/common/words.h"

enum { GAP = 2 };

table table_new(const char *headings)
{
    table rows = {};
    do {
        bool right = *headings == '>';
        headings += right;
        size_t length = strcspn(headings, "|");
        rows.right[rows.columns++] = right;
        rows.headed |= length > 0;
        table_cell(&rows, "%.*s", (int)length, headings);
        headings += length;
    } while (*headings++ && rows.columns < TABLE_COLUMNS_MAX);
    return rows;
}

static void add_cell(table *rows, const char *format, va_list arguments)
{
    if (ckpt__grow(&rows->cells, rows->count, sizeof *rows->cells) == CKPT_OK &&
        vasprintf(&rows->cells[rows->count], format, arguments) >= 0)
        rows->count++;
    else
        rows->failed = true;
}

void table_cell(table *rows, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_cell(rows, format, arguments);
    va_end(arguments);
}

void table_pair(table *rows, const char *name, const char *format, ...)
{
    table_cell(rows, "%s", name);
    va_list arguments;
    va_start(arguments, format);
    add_cell(rows, format, arguments);
    va_end(arguments);
}

void table_words(table *rows, const char *name, char *const *words)
{
    char *line = words_quote(words);
    if (line)
        table_pair(rows, name, "%s", line);
    rows->failed |= !line;
    free(line);
}

void table_count(table *rows, uint64_t count)
{
    table_cell(rows, "%" PRIu64, count);
}

void table_size(table *rows, uint64_t bytes)
{
    char text[CKPT__UNIT_TEXT];
    table_cell(rows, "%s", ckpt__format_size(bytes, text));
}

void table_duration(table *rows, double seconds)
{
    char text[CKPT__UNIT_TEXT];
    table_cell(rows, "%s", ckpt__format_duration(seconds, text));
}

void table_time(table *rows, double unix_time)
{
    char text[TEXT_TIME];
    table_cell(rows, "%s", text_time(unix_time, text));
}

void table_end_row(table *rows)
{
    while (!rows->failed && rows->count % rows->columns)
        table_cell(rows, "%s", "");
}

/* 0 for a column that is left out. */
static size_t column_width(const table *rows, size_t column)
{
    size_t widest = 0;
    for (size_t i = rows->columns + column; i < rows->count; i += rows->columns) {
        size_t width = text_print(nullptr, rows->cells[i]);
        widest = width > widest ? width : widest;
    }
    size_t heading = text_print(nullptr, rows->cells[column]);
    bool has_rows = rows->count > rows->columns;
    return (widest || !has_rows) && heading > widest ? heading : widest;
}

/* Blanks are owed until text follows them, so that no line ends in any. */
static void print_row(const table *rows, char *const *cells, const size_t *widths)
{
    size_t owed = 0;
    for (size_t column = 0; column < rows->columns; column++) {
        if (!widths[column])
            continue;
        size_t slack = widths[column] - text_print(nullptr, cells[column]);
        owed += rows->right[column] ? slack : 0;
        if (*cells[column]) {
            printf("%*s", (int)owed, "");
            text_print(stdout, cells[column]);
            owed = 0;
        }
        owed += GAP + (rows->right[column] ? 0 : slack);
    }
    putchar('\n');
}

int table_print(table *rows)
{
    table_end_row(rows);
    bool failed = rows->failed;
    size_t widths[TABLE_COLUMNS_MAX] = {};
    for (size_t column = 0; !failed && column < rows->columns; column++)
        widths[column] = column_width(rows, column);
    for (size_t i = rows->headed ? 0 : rows->columns; !failed && i < rows->count;
         i += rows->columns)
        print_row(rows, rows->cells + i, widths);
    table_free(rows);
    return failed ? ckpt__no_memory() : CKPT_OK;
}

void table_free(table *rows)
{
    for (size_t i = 0; i < rows->count; i++)
        free(rows->cells[i]);
    free(rows->cells);
    *rows = (table){};
}
