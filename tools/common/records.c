#include "tools/common/records.h"

#include <string.h>

#include "tools/common/table.h"

json_t *records_find(const json_t *record, const char *path)
{
    size_t length = strcspn(path, ".");
    json_t *value = json_object_getn(record, path, length);
    return path[length] ? records_find(value, path + length + 1) : value;
}

static void add_number(table *rows, const json_t *value, record_format format)
{
    double number = json_number_value(value);
    if (format == RECORD_SIZE)
        table_size(rows, (uint64_t)json_integer_value(value));
    else if (format == RECORD_DURATION)
        table_duration(rows, number);
    else if (format == RECORD_TIME)
        table_time(rows, number);
    else if (format == RECORD_PERCENT)
        table_cell(rows, "%.1f%%", 100 * number);
    else if (json_is_integer(value))
        table_cell(rows, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    else
        table_cell(rows, number < 100 ? "%.3g" : "%.0f", number);
}

static void add_cell(table *rows, const json_t *value, record_format format)
{
    if (json_is_number(value))
        add_number(rows, value, format);
    else if (json_is_string(value))
        table_cell(rows, "%s", json_string_value(value));
    else
        table_cell(rows, "%s", json_is_true(value) ? "yes" : "");
}

static table new_table(const record_column *columns)
{
    char headings[TABLE_COLUMNS_MAX * 32] = "";
    for (const record_column *column = columns; column->heading; column++) {
        size_t used = strlen(headings);
        bool left = column->format == RECORD_TEXT || column->format == RECORD_TIME;
        snprintf(headings + used, sizeof headings - used, "%s%s%s", used ? "|" : "",
                 left ? "" : ">", column->heading);
    }
    return table_new(headings);
}

int records_print(const json_t *records, const record_column *columns)
{
    table rows = new_table(columns);
    for (size_t i = 0; i < json_array_size(records); i++)
        for (const record_column *column = columns; column->heading; column++)
            add_cell(&rows, records_find(json_array_get(records, i), column->path), column->format);
    return table_print(&rows);
}

json_t *records_gather(const json_t *records, const char *key)
{
    json_t *all = json_array();
    for (size_t i = 0; all && i < json_array_size(records); i++) {
        const json_t *record = json_array_get(records, i), *parts = json_object_get(record, key);
        for (size_t k = 0; k < json_array_size(parts); k++) {
            json_t *part = json_copy(json_array_get(parts, k));
            if (json_array_append_new(all, part) ||
                json_object_set(part, "job", json_object_get(record, "job"))) {
                json_decref(all);
                return nullptr;
            }
        }
    }
    return all;
}
