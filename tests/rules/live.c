#include "tests/rules/live.h"

process *once_it_says(process *program, const char *part)
{
    wait_for_output(program, part);
    return program;
}

const char *column(const json_t *records, const char *key)
{
    const char *list = "";
    for (size_t i = 0; i < json_array_size(records); i++) {
        const json_t *value = json_object_get(json_array_get(records, i), key);
        const char *word = json_string_value(value);
        if (!word)
            word = at_test_end(json_dumps(value, JSON_ENCODE_ANY), free);
        list = text("%s%s%s", list, i ? " " : "", word);
    }
    return list;
}

json_t *printed_lines(const process *program)
{
    char *lines = output(program);
    for (char *at = lines; (at = strchr(at, '\n')) && at[1];)
        *at = ',';
    return parse_json(text("[%s]", lines));
}
