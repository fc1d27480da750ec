/* Arrays of JSON objects as tables for people. */
#ifndef TOOLS_COMMON_RECORDS_H
#define TOOLS_COMMON_RECORDS_H

#include <jansson.h>

typedef enum {
    RECORD_TEXT, /* a string, or "yes" for true */
    RECORD_NUMBER,
    RECORD_SIZE,
    RECORD_DURATION,
    RECORD_TIME,
    RECORD_PERCENT, /* from a fraction */
} record_format;

typedef struct {
    const char *heading, *path;
    record_format format;
} record_column;

/* The value at a path such as "last_save.step", or nullptr. */
json_t *records_find(const json_t *record, const char *path);

/* `columns` ends with {}. What a record lacks stays blank. */
int records_print(const json_t *records, const record_column *columns);

/* The elements of each record's array `key`, in one new array, each with its record's "job".
 * nullptr for lack of memory. */
json_t *records_gather(const json_t *records, const char *key);

#endif
