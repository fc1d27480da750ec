/* The registry describes things as JSON. nullptr stands for lack of memory, and jansson passes it
 * on.
 */
#ifndef CKPTD_REGISTRY_DESCRIBE_H
#define CKPTD_REGISTRY_DESCRIBE_H

#include <jansson.h>

#include "ckptd/net/channel.h"

typedef struct {
    const char *key;
    json_t *value;
} describe_field;

/* DESCRIBE({"seq", describe_count(3)}, ...) is an object, which takes over the values. */
#define DESCRIBE(...) describe_object((const describe_field[]){__VA_ARGS__, {}})
json_t *describe_object(const describe_field *fields);

json_t *describe_count(uint64_t count);

/* JSON holds only UTF-8, so in any other text each byte outside ASCII becomes '?'. */
json_t *describe_text(const char *text);

/* The number, or null if it is not `known`. */
json_t *describe_integer(bool known, int64_t number);

/* Likewise, null for an infinity or a NaN. */
json_t *describe_real(double number);

/* Appends the element, or releases the array and leaves nullptr in its place. */
void describe_append(json_t **array, json_t *element);

/* One line, without its end. The caller frees it. */
char *describe_line(const json_t *value);

/* Sends a RESULT: the error `rc`, or else the value as its text. Releases the value. */
void describe_reply(channel *c, int rc, json_t *value);

#endif
