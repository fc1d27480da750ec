/* Prints values from their packed form, so a program's data and a stored buffer look alike. */
#include "libckpt/data/value.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

typedef struct {
    FILE *stream;
    const char *prefix;
    int indent;
} printer;

static int print_values(printer out, ckpt__form form, ckpt_buffer *reader);

static printer indented(printer out)
{
    out.indent += 2;
    return out;
}

static void start_line(printer out)
{
    fprintf(out.stream, "%s%*s", out.prefix ? out.prefix : "", out.indent, "");
}

static void print_type(printer out, ckpt__form form)
{
    fputs(ckpt_type_name(form.element), out.stream);
    if (form.count != 1)
        fprintf(out.stream, "[%" PRIu64 "]", form.count);
}

static void print_string(FILE *stream, const ckpt_buffer *blob)
{
    if (blob->bytes)
        ckpt__print_quoted(stream, (const char *)blob->bytes, blob->size);
    else
        fputs("NULL", stream);
}

static int print_item(printer out, ckpt_buffer *reader)
{
    ckpt__item item;
    int rc = ckpt__take_item(reader, &item);
    if (rc < 0)
        return rc;
    ckpt__form form = ckpt__array_form(item.element, item.count);
    start_line(out);
    rc = print_values(out, form, &item.payload);
    ckpt_type_release(item.element);
    return rc < 0 ? rc : ckpt__take_end(&item.payload);
}

static int print_items(printer out, ckpt_buffer *reader)
{
    int rc = reader->depth > CKPT_DEPTH_MAX ? ckpt__too_deep() : CKPT_OK;
    while (rc == CKPT_OK && ckpt_buffer_unread(reader))
        rc = print_item(out, reader);
    return rc;
}

static int print_description(FILE *stream, ckpt_buffer *blob)
{
    const ckpt_type *type;
    char text[CKPT__TYPE_TEXT];
    int rc = ckpt__description_read(blob, &type);
    if (rc < 0)
        return rc;
    if (type != ckpt__node(type)->element)
        fprintf(stream, " %s of", type->name);
    fprintf(stream, " %s", ckpt__type_text(type, text));
    ckpt_type_release(type);
    return ckpt__take_end(blob);
}

/* Prints the rest of a blob's first line, and leaves unread any items that it holds. */
static int print_blob_head(FILE *stream, const ckpt_type *element, ckpt_buffer *blob)
{
    int rc = CKPT_OK;
    if (!blob->bytes || element == CKPT_STRING || element == CKPT_KEYED) {
        ckpt_buffer key = *blob;
        bool keyed = blob->bytes && element == CKPT_KEYED;
        if (keyed && (rc = ckpt__take_blob(blob, &key)) < 0)
            return rc;
        fputc(' ', stream);
        print_string(stream, &key);
        if (keyed)
            return rc;
    } else if (element == CKPT_BYTE_OBJECT) {
        fprintf(stream, " (%zu)", blob->size);
        for (size_t i = 0; i < blob->size; i++)
            fprintf(stream, " %02x", blob->bytes[i]);
    } else if (element == CKPT_TYPE) {
        rc = print_description(stream, blob);
    } else if (ckpt__node(element)->callbacks.print) {
        fputc(' ', stream);
        rc = ckpt__custom_print(stream, element, blob);
    } else {
        return rc;
    }
    blob->position = blob->size;
    return rc;
}

static int print_blob(printer out, const ckpt_type *element, ckpt_buffer *reader)
{
    ckpt_buffer blob;
    int rc = ckpt__take_blob(reader, &blob);
    if (rc == CKPT_OK)
        rc = print_blob_head(out.stream, element, &blob);
    fputc('\n', out.stream);
    blob.depth++;
    return rc < 0 || !ckpt_buffer_unread(&blob) ? rc : print_items(indented(out), &blob);
}

static int print_element(printer out, ckpt__form form, ckpt_buffer *reader)
{
    if (form.kind == CKPT__CLASS_VARIABLE)
        return print_blob(out, form.element, reader);
    int rc = CKPT_OK;
    fputc('\n', out.stream);
    for (size_t i = 0; rc == CKPT_OK && i < ckpt__type_members(form.element); i++) {
        ckpt__member member = ckpt__type_member(form.element, i);
        start_line(indented(out));
        fprintf(out.stream, "%s = ", member.name);
        rc = print_values(indented(out), member.form, reader);
    }
    return rc;
}

static int print_scalars(printer out, ckpt__form form, ckpt_buffer *reader)
{
    ckpt_buffer values;
    int rc = ckpt__take(reader, form.count * form.width, &values);
    if (rc == CKPT_OK) {
        fputc(' ', out.stream);
        ckpt__print_packed(out.stream, form.element, values.bytes, form.count);
    }
    fputc('\n', out.stream);
    return rc;
}

/* Continues a line that the caller has started. */
static int print_values(printer out, ckpt__form form, ckpt_buffer *reader)
{
    bool empty = form.count == 0 || ckpt__node(form.element)->size == 0;
    print_type(out, form);
    fputc(empty ? '\n' : ':', out.stream);
    if (empty)
        return CKPT_OK;
    if (form.kind != CKPT__CLASS_STRUCT && form.kind != CKPT__CLASS_VARIABLE)
        return print_scalars(out, form, reader);
    if (form.count == 1)
        return print_element(out, form, reader);
    int rc = CKPT_OK;
    fputc('\n', out.stream);
    for (uint64_t i = 0; rc == CKPT_OK && i < form.count; i++) {
        start_line(indented(out));
        fprintf(out.stream, "[%" PRIu64 "]", i);
        rc = print_element(indented(out), form, reader);
    }
    return rc;
}

int ckpt__check_stream(FILE *stream)
{
    if (!stream)
        return ckpt__fail(CKPT_EINVAL, "cannot print: the stream is NULL");
    return ferror(stream) ? ckpt__fail_errno(CKPT_EIO, errno, "cannot print") : CKPT_OK;
}

int ckpt_buffer_print(FILE *stream, const char *prefix, const ckpt_buffer *buffer)
{
    if (!buffer)
        return ckpt_print(stream, prefix, &buffer, 1, CKPT_BUFFER);
    ckpt_buffer reader = ckpt__buffer_view(buffer->bytes, buffer->size);
    int rc;
    if ((rc = ckpt__check_stream(stream)) < 0 ||
        (rc = print_items((printer){stream, prefix, 0}, &reader)) < 0)
        return rc;
    return ckpt__check_stream(stream);
}

int ckpt_print(FILE *stream, const char *prefix, const void *data, size_t count,
               const ckpt_type *type)
{
    int rc;
    if ((rc = ckpt__check_stream(stream)) < 0 || (rc = ckpt__check_values("", count, type)) < 0)
        return rc;
    printer out = {stream, prefix, 0};
    ckpt__form form = ckpt__array_form(type, count);
    ckpt_buffer packed = {};
    if (!data && count && ckpt__node(type)->size) {
        start_line(out);
        print_type(out, form);
        fputs(": NULL\n", stream);
    } else if ((rc = ckpt__values_pack(&packed, data, count, type)) == CKPT_OK) {
        start_line(out);
        rc = print_values(out, form, &packed);
    }
    ckpt__buffer_destroy(&packed);
    return rc < 0 ? rc : ckpt__check_stream(stream);
}

int ckpt_format(char **text, const char *prefix, const void *data, size_t count,
                const ckpt_type *type)
{
    if (!text)
        return ckpt__fail(CKPT_EINVAL, "cannot format: the place for the text is NULL");
    size_t size;
    *text = nullptr;
    FILE *stream = open_memstream(text, &size);
    if (!stream)
        return ckpt__no_memory();
    int rc = ckpt_print(stream, prefix, data, count, type);
    if ((fclose(stream) != 0 || !*text) && rc == CKPT_OK)
        rc = ckpt__no_memory();
    if (rc < 0) {
        free(*text);
        *text = nullptr;
    }
    return rc;
}
