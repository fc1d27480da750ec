/* CSV, as in RFC 4180. A list is one column and a matrix is its rows, with no heading. Structs and
 * arrays of more axes have a heading and a line for each element, with its index if it has several
 * axes. The last axis of chars is one text. */
#include <stdlib.h>
#include <string.h>

#include "libckpt/data/node.h"
#include "tools/common/columns.h"
#include "tools/common/print/rows.h"
#include "tools/export/export.h"

typedef struct {
    const array *source;
    printer out;
    column_list list;
    bool indexed;
    uint64_t per_line, in_line; /* elements */
    char *line;                 /* of chars, which are written together */
} writing;

/* A spreadsheet runs a cell that starts with one of these, quoted or not. */
static bool is_formula(const char *text, size_t length)
{
    size_t at = 0;
    while (at < length && text[at] == ' ')
        at++;
    return at < length && text[at] && strchr("=+-@", text[at]);
}

static void put_escaped(FILE *out, const char *text, size_t length)
{
    fputs(is_formula(text, length) ? "\"'" : "\"", out);
    for (size_t at = 0, size; at < length; at += size ? size : 1) {
        if (!(size = ckpt__printable(text + at, length - at)))
            fprintf(out, "\\x%02x", (unsigned char)text[at]);
        else if (text[at] == '"')
            fputs("\"\"", out);
        else
            fwrite(text + at, 1, size, out);
    }
    fputc('"', out);
}

static void put_text(printer *out, const char *text, size_t length)
{
    if (printer_is_plain(text, length) && !is_formula(text, length))
        printer_quoted(out, text, length);
    else
        put_escaped(printer_stream(out), text, length);
}

static void put_cell(printer *out, const ckpt__form *form, const char *packed)
{
    if (form->kind == CKPT__CLASS_CHAR)
        put_text(out, packed, columns_text_length(packed, form->count));
    else if (form->kind == CKPT__CLASS_BYTE)
        out->end = numeral_write_count(printer_room(out), (unsigned char)*packed);
    else
        out->end = printer_scalar(out, printer_room(out), form, packed);
    if (form->kind == CKPT__CLASS_COMPLEX)
        out->end[-1] = 'j'; /* as Python and spreadsheets read it */
}

static void put_indices(writing *self, const char *prefix, const uint64_t *index)
{
    const pick *found = self->source->found;
    for (size_t i = 0; i < found->info.ndims; i++)
        if (!found->ranges[i].single) {
            printer_text(&self->out, prefix);
            self->out.end = numeral_write_count(printer_room(&self->out), index ? index[i] : i);
            printer_char(&self->out, ',');
        }
}

static void put_heading(writing *self)
{
    if (self->indexed)
        put_indices(self, "i", nullptr);
    for (size_t i = 0; i < self->list.count; i++) {
        const char *name = *self->list.columns[i].name ? self->list.columns[i].name : "value";
        printer_text(&self->out, i ? "," : "");
        put_text(&self->out, name, strlen(name));
    }
    printer_text(&self->out, "\r\n");
}

static void put_element(writing *self, const char *element, uint64_t position)
{
    if (self->indexed) {
        uint64_t index[CKPT_AXES_MAX];
        rows_index(self->source->found, position, index);
        put_indices(self, "", index);
    }
    if (self->line)
        self->line[self->in_line] = *element;
    for (size_t i = 0; !self->line && i < self->list.count; i++) {
        if (i || self->in_line)
            printer_char(&self->out, ',');
        put_cell(&self->out, &self->list.columns[i].form, element + self->list.columns[i].offset);
    }
    if (++self->in_line < self->per_line)
        return;
    self->in_line = 0;
    if (self->line)
        put_text(&self->out, self->line, columns_text_length(self->line, self->per_line));
    printer_text(&self->out, "\r\n");
}

static int put_elements(void *context, const char *elements, size_t count, uint64_t position)
{
    writing *self = context;
    size_t size = self->source->element_size;
    for (size_t i = 0; i < count; i++)
        put_element(self, elements + i * size, position + i);
    output_flow(&self->source->export->out);
    return export_tick(self->source->export, position * size, self->source->count * size);
}

static int put_array(writing *self)
{
    const array *source = self->source;
    ckpt__class kind = ckpt__type_form(source->type).kind;
    bool chars = kind == CKPT__CLASS_CHAR, structs = kind == CKPT__CLASS_STRUCT;
    bool rows = chars ? source->ndims > 0 : !structs && source->ndims == 2;
    self->per_line = rows ? source->shape[source->ndims - 1] : 1;
    self->indexed = !rows && source->ndims > 1;
    char *line = self->line = chars ? calloc(self->per_line + 1, 1) : nullptr;
    if (chars && !line)
        return ckpt__no_memory();
    if (structs || self->indexed)
        put_heading(self);
    int rc = source->values ? put_elements(self, source->values, source->count, 0)
                            : rows_walk(source->found, &self->out, put_elements, self);
    free(line);
    if (rc == CKPT_GAPS)
        pick_warn_of_gaps(source->export->line, source->found->info.name);
    return rc < 0 ? rc : CKPT_OK;
}

int export_csv(void *export, const array *source)
{
    writing self = {.source = source};
    int rc = printer_open(&self.out, ((exporting *)export)->out.stream);
    if (rc == CKPT_OK && (rc = columns_list(source->type, &self.list)) == CKPT_OK &&
        self.list.count)
        rc = put_array(&self);
    printer_close(&self.out);
    columns_clear(&self.list);
    return rc;
}
