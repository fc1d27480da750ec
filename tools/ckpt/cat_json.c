/* Values as JSON. They are written as they are read, and numbers as their exact text, which
 * jansson's tree could hold neither for large arrays nor for 64 unsigned bits. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "libckpt/data/value.h"
#include "tools/ckpt/cat.h"
#include "tools/common/columns.h"
#include "tools/common/rows.h"
#include "tools/common/text.h"

static int dump(json_t *value, size_t flags)
{
    if (!value)
        return ckpt__no_memory();
    json_dumpf(value, stdout, JSON_ENCODE_ANY | JSON_ENSURE_ASCII | flags);
    json_decref(value);
    return CKPT_OK;
}

/* Prints an object but for its end, which is the key "values". */
static int open_object(json_t *members)
{
    putchar('{');
    int rc = dump(members, JSON_EMBED);
    fputs(", \"values\": ", stdout);
    return rc;
}

static void print_real(const ckpt_type *type, const char *packed)
{
    char text[CKPT__SCALAR_TEXT];
    ckpt__form form = ckpt__type_form(type);
    double value = ckpt__scalar_to_double(form.kind, form.width, packed);
    ckpt__scalar_text(type, packed, text);
    if (isfinite(value))
        printf("%s%s", text, strpbrk(text, ".e") ? "" : ".0");
    else
        printf("\"%s\"", isnan(value) ? "nan" : text);
}

static void print_complex(size_t width, const char *packed)
{
    const ckpt_type *half = width == 2 * sizeof(double) ? CKPT_DOUBLE : CKPT_FLOAT;
    putchar('[');
    print_real(half, packed);
    fputs(", ", stdout);
    print_real(half, packed + width / 2);
    putchar(']');
}

static int print_chars(const char *chars, size_t room)
{
    json_t *exact = json_stringn(chars, columns_text_length(chars, room));
    char *text = exact ? NULL : strndup(chars, room);
    int rc = dump(text ? text_json(text) : exact, 0);
    free(text);
    return rc;
}

static int print_values(ckpt__form form, const char *packed, bool list);

static int print_struct(const ckpt_type *type, const char *packed)
{
    int rc = CKPT_OK;
    putchar('{');
    for (size_t i = 0; rc == CKPT_OK && i < ckpt__type_members(type); i++) {
        ckpt__member member = ckpt__type_member(type, i);
        fputs(i ? ", " : "", stdout);
        rc = dump(text_json(member.name), 0);
        fputs(": ", stdout);
        if (rc == CKPT_OK)
            rc = print_values(member.form, packed + member.offset, member.form.count != 1);
    }
    putchar('}');
    return rc;
}

static int print_value(ckpt__form form, const char *packed)
{
    char text[CKPT__SCALAR_TEXT];
    if (form.kind == CKPT__CLASS_STRUCT)
        return print_struct(form.element, packed);
    if (form.kind == CKPT__CLASS_FLOAT || form.kind == CKPT__CLASS_BFLOAT)
        print_real(form.element, packed);
    else if (form.kind == CKPT__CLASS_COMPLEX)
        print_complex(form.width, packed);
    else if (form.kind == CKPT__CLASS_BYTE)
        printf("%u", (unsigned char)*packed);
    else
        fputs(
            ckpt__scalar_text(form.element == CKPT_CMD ? CKPT_UINT32 : form.element, packed, text),
            stdout);
    return CKPT_OK;
}

static int print_values(ckpt__form form, const char *packed, bool list)
{
    if (form.kind == CKPT__CLASS_CHAR)
        return print_chars(packed, form.count);
    int rc = CKPT_OK;
    fputs(list ? "[" : "", stdout);
    for (uint64_t i = 0; rc == CKPT_OK && i < form.count && (form.width || !list); i++) {
        fputs(i ? ", " : "", stdout);
        rc = print_value(form, packed + i * form.width);
    }
    fputs(list ? "]" : "", stdout);
    return rc;
}

/* ---- Arrays: lists within lists. The last axis of chars is one string. ---- */

typedef struct {
    const pick *found;
    ckpt__form form; /* of what stands in the innermost list */
    size_t depth;
    char *chars;
} nesting;

/* How many lists start with the entry numbered `entry`. */
static size_t lists_at(const nesting *self, uint64_t entry)
{
    size_t lists = 0;
    for (; lists < self->depth && entry % self->found->shape[self->depth - 1 - lists] == 0; lists++)
        entry /= self->found->shape[self->depth - 1 - lists];
    return lists;
}

static int print_entry(const nesting *self, uint64_t entry, const char *packed)
{
    size_t opening = lists_at(self, entry);
    if (entry)
        fputs(opening || self->form.kind == CKPT__CLASS_STRUCT ? ",\n" : ", ", stdout);
    while (opening--)
        putchar('[');
    int rc = print_values(self->form, packed, false);
    for (size_t closing = lists_at(self, entry + 1); closing > 0; closing--)
        putchar(']');
    return rc;
}

static int print_elements(void *context, const char *elements, size_t count, uint64_t position)
{
    const nesting *self = context;
    uint64_t group = self->form.count;
    int rc = CKPT_OK;
    for (uint64_t at = position; rc == CKPT_OK && at < position + count;
         at++, elements += self->form.width) {
        if (self->chars)
            self->chars[at % group] = *elements;
        if ((at + 1) % group == 0)
            rc = print_entry(self, at / group, self->chars ? self->chars : elements);
    }
    return rc;
}

static json_t *array_head(const pick *found)
{
    uint64_t start[CKPT_AXES_MAX];
    for (size_t i = 0; i < found->info.ndims; i++)
        start[i] = found->ranges[i].start;
    return json_pack("{so so so so}", "name", text_json(found->info.name), "type",
                     text_json(ckpt_type_name(found->info.type)), "shape",
                     text_json_counts(found->shape, found->ndims), "start",
                     text_json_counts(start, found->info.ndims));
}

int cat_array_json(const pick *found)
{
    nesting self = {found, ckpt__type_form(found->info.type), found->ndims};
    if (self.form.kind == CKPT__CLASS_CHAR && self.depth) {
        self.form.count = found->shape[--self.depth];
        if (!(self.chars = malloc(self.form.count + 1)))
            return ckpt__no_memory();
    }
    bool empty = !found->count || !self.form.width;
    int rc = open_object(array_head(found));
    if (rc == CKPT_OK && !empty)
        rc = rows_walk(found, stdout, print_elements, &self);
    if (rc >= 0)
        puts(empty ? "[]}" : "}");
    free(self.chars);
    return rc;
}

/* ---- Buffers: a list of items ---- */

/* A value that holds pointers, other than a string, stands as its printed text. */
static json_t *variable_json(const ckpt_type *type, const void *value)
{
    char *text;
    if (type == CKPT_STRING)
        return text_json(*(char *const *)value);
    if (ckpt_format(&text, NULL, value, 1, type) < 0)
        return NULL;
    json_t *json = text_json(text);
    free(text);
    return json;
}

static int print_variable(ckpt__item *item)
{
    void *data = NULL;
    int rc = ckpt__values_new(item->count, item->element, &data);
    if (rc < 0 ||
        (rc = ckpt__values_unpack(&item->payload, data, item->count, item->element)) < 0) {
        ckpt__values_free(data, 0, item->element);
        return rc;
    }
    json_t *list = json_array();
    for (uint64_t i = 0; i < item->count; i++)
        text_json_append(&list, variable_json(item->element,
                                              (char *)data + i * ckpt_type_extent(item->element)));
    ckpt__values_free(data, item->count, item->element);
    return dump(list, 0);
}

static int print_item(ckpt_buffer *buffer)
{
    ckpt__item item;
    int rc = ckpt__take_item(buffer, &item);
    if (rc < 0)
        return rc;
    ckpt__form form = ckpt__type_form(item.element);
    form.count = item.count;
    rc = open_object(json_pack("{so sI}", "type", text_json(ckpt_type_name(item.element)), "count",
                               (json_int_t)item.count));
    if (rc == CKPT_OK)
        rc = ckpt__type_is_flat(item.element)
                 ? print_values(form, (char *)item.payload.bytes + item.payload.position, true)
                 : print_variable(&item);
    putchar('}');
    ckpt_type_release(item.element);
    return rc;
}

int cat_buffer_json(const char *name, ckpt_buffer *buffer)
{
    int rc = open_object(json_pack("{so ss}", "name", text_json(name), "type", "buffer"));
    putchar('[');
    while (rc == CKPT_OK && ckpt_buffer_unread(buffer))
        if ((rc = print_item(buffer)) == CKPT_OK && ckpt_buffer_unread(buffer))
            puts(",");
    if (rc == CKPT_OK)
        puts("]}");
    return rc;
}
