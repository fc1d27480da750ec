/* Text from users and stores, made safe for a terminal and for JSON. It is read as UTF-8, which
 * cli_main arranges. */
#ifndef TOOLS_COMMON_TEXT_H
#define TOOLS_COMMON_TEXT_H

#include <jansson.h>

#include <ckpt.h>

/* Prints control characters and bytes that are not UTF-8 as \xNN. Returns the columns taken, and
 * with a nullptr stream only measures. */
size_t text_print(FILE *stream, const char *text);

/* Likewise for a message: keeps its line breaks, and ends it with one. */
void text_print_lines(FILE *stream, const char *text);

/* Local time: "2031-05-17 14:03:59". Returns `text`. */
enum { TEXT_TIME = 32 };
char *text_time(double unix_time, char text[TEXT_TIME]);

/* "s", unless the count is 1. */
const char *text_plural(uint64_t count);

/* The next four return nullptr for lack of memory, which jansson's calls take and pass on. */

/* Bytes that are not UTF-8 become U+FFFD, and nullptr becomes null. */
json_t *text_json(const char *text);

/* JSON has no number for "nan", "inf" and "-inf", so they become those strings. */
json_t *text_json_number(double value);

/* An array of the strings up to a nullptr. */
json_t *text_json_words(char *const *words);

json_t *text_json_counts(const uint64_t *counts, size_t length);

/* Takes over `value`. If either is nullptr, or memory runs out, *array is released and becomes
 * nullptr.
 */
void text_json_append(json_t **array, json_t *value);

/* Prints the value, indented or on one line, and releases it. nullptr is CKPT_ENOMEM. */
int text_print_json(json_t *value);
int text_print_json_line(json_t *value);

#endif
