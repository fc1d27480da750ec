/* Aligned columns for people. Cells are made safe for a terminal. */
#ifndef TOOLS_COMMON_TABLE_H
#define TOOLS_COMMON_TABLE_H

#include "libckpt/data/error.h"

enum { TABLE_COLUMNS_MAX = 24 };

typedef struct {
    size_t columns;
    bool right[TABLE_COLUMNS_MAX];
    bool headed;
    char **cells;
    size_t count;
    bool failed; /* for lack of memory, which table_print reports */
} table;

/* `headings` are separated by '|', and one that starts with '>' is set to the right, as in
 * "JOB|>STEP". With all of them blank, as in "|", no heading line is printed. */
table table_new(const char *headings);

/* Each adds the next cell, row by row. */
CKPT__PRINTF(2) void table_cell(table *rows, const char *format, ...);
void table_count(table *rows, uint64_t count);
void table_size(table *rows, uint64_t bytes);
void table_duration(table *rows, double seconds);
void table_time(table *rows, double unix_time);

/* Each adds a row to a table of two columns. Words are quoted as for a shell. */
CKPT__PRINTF(3) void table_pair(table *rows, const char *name, const char *format, ...);
void table_words(table *rows, const char *name, char *const *words);

/* Fills the rest of a row that has been begun with blanks. */
void table_end_row(table *rows);

/* Prints to stdout, leaving out columns with nothing under the heading, and frees the table. */
int table_print(table *rows);
void table_free(table *rows);

#endif
