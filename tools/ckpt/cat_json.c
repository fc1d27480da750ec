/* Values as JSON. They are written as they are read, and numbers as their exact text, which
 * jansson's tree could hold neither for large arrays nor for 64 unsigned bits. */
#include <stdlib.h>
#include <string.h>

#include "libckpt/data/value.h"
#include "tools/ckpt/cat.h"
#include "tools/common/columns.h"
#include "tools/common/text.h"

static int dump(printer *out, json_t *value, size_t flags)
{
    if (!value)
        return ckpt__no_memory();
    json_dumpf(value, printer_stream(out), JSON_ENCODE_ANY | JSON_ENSURE_ASCII | flags);
    json_decref(value);
    return CKPT_OK;
}

/* Prints an object but for its end, which is the key "values". */
static int open_object(printer *out, json_t *members)
{
    printer_char(out, '{');
    int rc = dump(out, members, JSON_EMBED);
    printer_text(out, ", \"values\": ");
    return rc;
}

static void print_real(printer *out, const ckpt__form *form, const char *packed)
{
    char *text = printer_room(out), *end = printer_scalar(out, text, form, packed);
    *end = '\0';
    if (end[-1] == 'n') /* whatever its sign */
        out->end = stpcpy(text, "\"nan\"");
    else if (end[-1] == 'f')
        out->end = stpcpy(text, *text == '-' ? "\"-inf\"" : "\"inf\"");
    else
        out->end = strchr(text, '.') || strchr(text, 'e') ? end : stpcpy(end, ".0");
}

static void print_complex(printer *out, const ckpt__form *form, const char *packed)
{
    ckpt__form part = numeral_part(form);
    printer_char(out, '[');
    print_real(out, &part, packed);
    printer_text(out, ", ");
    print_real(out, &part, packed + part.width);
    printer_char(out, ']');
}

static int print_chars(printer *out, const char *chars, size_t room)
{
    size_t length = columns_text_length(chars, room);
    if (printer_is_plain(chars, length)) {
        printer_quoted(out, chars, length);
        return CKPT_OK;
    }
    json_t *exact = json_stringn(chars, length);
    char *text = exact ? nullptr : strndup(chars, room);
    int rc = dump(out, text ? text_json(text) : exact, 0);
    free(text);
    return rc;
}

static int print_values(printer *out, const ckpt__form *form, const char *packed, bool list);

static int print_struct(printer *out, const ckpt_type *type, const char *packed)
{
    int rc = CKPT_OK;
    printer_char(out, '{');
    for (size_t i = 0; rc == CKPT_OK && i < ckpt__type_members(type); i++) {
        ckpt__member member = ckpt__type_member(type, i);
        printer_text(out, i ? ", " : "");
        rc = print_chars(out, member.name, strlen(member.name));
        printer_text(out, ": ");
        if (rc == CKPT_OK)
            rc = print_values(out, &member.form, packed + member.offset, member.form.count != 1);
    }
    printer_char(out, '}');
    return rc;
}

static int print_value(printer *out, const ckpt__form *form, const char *packed)
{
    if (form->kind == CKPT__CLASS_STRUCT)
        return print_struct(out, form->element, packed);
    if (form->kind == CKPT__CLASS_FLOAT || form->kind == CKPT__CLASS_BFLOAT)
        print_real(out, form, packed);
    else if (form->kind == CKPT__CLASS_COMPLEX)
        print_complex(out, form, packed);
    else if (form->kind == CKPT__CLASS_BYTE || form->element == CKPT_CMD)
        out->end = printer_number(printer_room(out), form, packed);
    else
        out->end = printer_scalar(out, printer_room(out), form, packed);
    return CKPT_OK;
}

static int print_values(printer *out, const ckpt__form *form, const char *packed, bool list)
{
    if (form->kind == CKPT__CLASS_CHAR)
        return print_chars(out, packed, form->count);
    int rc = CKPT_OK;
    printer_text(out, list ? "[" : "");
    for (uint64_t i = 0; rc == CKPT_OK && i < form->count && (form->width || !list); i++) {
        printer_text(out, i ? ", " : "");
        rc = print_value(out, form, packed + i * form->width);
    }
    printer_text(out, list ? "]" : "");
    return rc;
}

/* ---- Arrays: lists within lists. The last axis of chars is one string. ---- */

typedef struct {
    printer *out;
    const pick *found;
    ckpt__form form; /* of what stands in the innermost list */
    size_t depth, open;
    uint64_t filled[CKPT_AXES_MAX]; /* how many entries each open list has so far */
    char *chars;
    size_t char_count;
} nesting;

static int print_entry(nesting *self, const char *packed)
{
    printer *out = self->out;
    if (self->open)
        printer_text(out, self->open < self->depth || self->form.kind == CKPT__CLASS_STRUCT ? ",\n"
                                                                                            : ", ");
    for (; self->open < self->depth; self->filled[self->open++] = 0)
        printer_char(out, '[');
    int rc = print_values(out, &self->form, packed, false);
    for (; self->open && ++self->filled[self->open - 1] == self->found->shape[self->open - 1];
         self->open--)
        printer_char(out, ']');
    return rc;
}

static int print_elements(void *context, const char *elements, size_t count, uint64_t)
{
    nesting *self = context;
    int rc = CKPT_OK;
    for (; rc == CKPT_OK && count; count--, elements += self->form.width) {
        if (self->chars)
            self->chars[self->char_count++] = *elements;
        if (self->chars && self->char_count < self->form.count)
            continue;
        self->char_count = 0;
        rc = print_entry(self, self->chars ? self->chars : elements);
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

int cat_array_json(printer *out, const pick *found)
{
    nesting self = {out, found, ckpt__type_form(found->info.type), found->ndims};
    if (self.form.kind == CKPT__CLASS_CHAR && self.depth) {
        self.form.count = found->shape[--self.depth];
        if (!(self.chars = malloc(self.form.count + 1)))
            return ckpt__no_memory();
    }
    bool empty = !found->count || !self.form.width;
    int rc = open_object(out, array_head(found));
    if (rc == CKPT_OK && !empty)
        rc = rows_walk(found, out, print_elements, &self);
    if (rc >= 0)
        printer_text(out, empty ? "[]}\n" : "}\n");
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
    if (ckpt_format(&text, nullptr, value, 1, type) < 0)
        return nullptr;
    json_t *json = text_json(text);
    free(text);
    return json;
}

static int print_variable(printer *out, ckpt__item *item)
{
    void *data = nullptr;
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
    return dump(out, list, 0);
}

static int print_item(printer *out, ckpt_buffer *buffer)
{
    ckpt__item item;
    int rc = ckpt__take_item(buffer, &item);
    if (rc < 0)
        return rc;
    ckpt__form form = ckpt__type_form(item.element);
    form.count = item.count;
    rc = open_object(out, json_pack("{so sI}", "type", text_json(ckpt_type_name(item.element)),
                                    "count", (json_int_t)item.count));
    if (rc == CKPT_OK)
        rc =
            ckpt__type_is_flat(item.element)
                ? print_values(out, &form, (char *)item.payload.bytes + item.payload.position, true)
                : print_variable(out, &item);
    printer_char(out, '}');
    ckpt_type_release(item.element);
    return rc;
}

int cat_buffer_json(printer *out, const char *name, ckpt_buffer *buffer)
{
    int rc = open_object(out, json_pack("{so ss}", "name", text_json(name), "type", "buffer"));
    printer_char(out, '[');
    while (rc == CKPT_OK && ckpt_buffer_unread(buffer))
        if ((rc = print_item(out, buffer)) == CKPT_OK && ckpt_buffer_unread(buffer))
            printer_text(out, ",\n");
    if (rc == CKPT_OK)
        printer_text(out, "]}\n");
    return rc;
}
