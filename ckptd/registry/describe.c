#include "ckptd/registry/describe.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

json_t *describe_object(const describe_field *fields)
{
    json_t *object = json_object();
    for (; fields->key; fields++)
        if (json_object_set_new(object, fields->key, fields->value) != 0) {
            json_decref(object);
            object = nullptr;
        }
    return object;
}

json_t *describe_count(uint64_t count)
{
    return json_integer(count < INT64_MAX ? (json_int_t)count : INT64_MAX);
}

json_t *describe_text(const char *text)
{
    json_t *string = json_string(text);
    char *plain = string ? nullptr : strdup(text);
    if (!plain)
        return string;
    for (char *at = plain; *at; at++)
        if ((unsigned char)*at > 0x7f)
            *at = '?';
    string = json_string(plain);
    free(plain);
    return string;
}

json_t *describe_integer(bool known, int64_t number)
{
    return known ? json_integer(number) : json_null();
}

json_t *describe_real(double number)
{
    return isfinite(number) ? json_real(number) : json_null();
}

void describe_append(json_t **array, json_t *element)
{
    if (json_array_append_new(*array, element) == 0)
        return;
    json_decref(*array);
    *array = nullptr;
}

char *describe_line(const json_t *value)
{
    return json_dumps(value, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));
}

void describe_reply(channel *c, int rc, json_t *value)
{
    char *text = rc == CKPT_OK ? describe_line(value) : nullptr;
    if (text)
        channel_send(c, CKPT__MESSAGE(RESULT, .result = {.text = text}));
    else
        channel_reply(c, rc == CKPT_OK ? ckpt__no_memory() : rc, 0);
    free(text);
    json_decref(value);
}
