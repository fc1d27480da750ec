#include "tools/common/text.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <wchar.h>

#include "libckpt/data/error.h"

/* The bytes of the character at `text`, or 0 if it is not UTF-8. */
static size_t decode(const char *text, wchar_t *character)
{
    mbstate_t state = {};
    size_t bytes = mbrtowc(character, text, strnlen(text, 4), &state);
    return bytes <= 4 && *character <= 0x10ffff ? bytes : 0;
}

/* These change the direction of what follows, and so can disguise it. */
static bool reorders(wchar_t character)
{
    return (character >= 0x202a && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

static size_t print_until(FILE *stream, const char *text, const char *end)
{
    size_t columns = 0;
    while (text < end) {
        size_t plain = 0; /* most text is ASCII, which needs no decoding */
        while (text + plain < end && text[plain] >= ' ' && text[plain] <= '~')
            plain++;
        if (stream)
            fwrite(text, 1, plain, stream);
        columns += plain;
        if ((text += plain) == end)
            break;
        wchar_t character = 0;
        size_t bytes = decode(text, &character);
        int width = bytes && !reorders(character) ? wcwidth(character) : -1;
        if (stream && width < 0)
            fprintf(stream, "\\x%02x", (unsigned char)*text);
        else if (stream)
            fwrite(text, 1, bytes, stream);
        columns += width < 0 ? strlen("\\xNN") : (size_t)width;
        text += width < 0 ? 1 : bytes;
    }
    return columns;
}

size_t text_print(FILE *stream, const char *text)
{
    return print_until(stream, text, text + strlen(text));
}

void text_print_lines(FILE *stream, const char *text)
{
    do {
        const char *end = strchrnul(text, '\n');
        print_until(stream, text, end);
        fputc('\n', stream);
        text = *end ? end + 1 : end;
    } while (*text);
}

char *text_time(double unix_time, char text[TEXT_TIME])
{
    time_t seconds = fabs(unix_time) < 1e15 ? (time_t)unix_time : 0;
    struct tm local;
    if (!localtime_r(&seconds, &local) || !strftime(text, TEXT_TIME, "%F %T", &local))
        snprintf(text, TEXT_TIME, "?");
    return text;
}

const char *text_plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

json_t *text_json(const char *text)
{
    static const char replacement[] = {'\xef', '\xbf', '\xbd'};
    if (!text)
        return json_null();
    char *valid = malloc(strlen(text) * sizeof replacement + 1);
    if (!valid)
        return nullptr;
    char *end = valid;
    while (*text) {
        wchar_t character = 0;
        size_t bytes = decode(text, &character);
        end = mempcpy(end, bytes ? text : replacement, bytes ? bytes : sizeof replacement);
        text += bytes ? bytes : 1;
    }
    json_t *string = json_stringn(valid, (size_t)(end - valid));
    free(valid);
    return string;
}

json_t *text_json_number(double value)
{
    if (isfinite(value))
        return json_real(value);
    return json_string(isnan(value) ? "nan" : value < 0 ? "-inf" : "inf");
}

void text_json_append(json_t **array, json_t *value)
{
    if (json_array_append_new(*array, value) < 0) {
        json_decref(*array);
        *array = nullptr;
    }
}

json_t *text_json_words(char *const *words)
{
    json_t *array = json_array();
    for (; *words; words++)
        text_json_append(&array, text_json(*words));
    return array;
}

static int print_json(json_t *value, size_t layout)
{
    if (!value)
        return ckpt__no_memory();
    /* ASCII only, since some terminals obey the control characters above it. */
    int rc = json_dumpf(value, stdout, layout | JSON_ENSURE_ASCII | JSON_ENCODE_ANY);
    if (rc < 0 || putchar('\n') == EOF)
        rc = ckpt__fail_errno(CKPT_EIO, errno, "cannot write the output");
    json_decref(value);
    return rc;
}

json_t *text_json_counts(const uint64_t *counts, size_t length)
{
    json_t *array = json_array();
    for (size_t i = 0; i < length; i++)
        text_json_append(&array, json_integer((json_int_t)counts[i]));
    return array;
}

int text_print_json(json_t *value)
{
    return print_json(value, JSON_INDENT(2));
}

int text_print_json_line(json_t *value)
{
    return print_json(value, 0);
}
