/* CSV, as in RFC 4180. A list is one column and a matrix is its rows, with no heading. Structs and
 * arrays of more axes have a heading and a line for each element, with its index if it has several
 * axes. The last axis of chars is one text. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "libckpt/data/node.h"
#include "tools/common/columns.h"
#include "tools/common/rows.h"
#include "tools/export/export.h"

typedef struct {
    const array *source;
    FILE *out;
    column_list list;
    bool indexed;
    uint64_t per_line;
    char *line; /* of chars, which are written together */
} writing;

/* A spreadsheet runs a cell that starts with one of these, quoted or not. */
static bool is_formula(const char *text, size_t length)
{
    size_t at = 0;
    while (at < length && text[at] == ' ')
        at++;
    return at < length && text[at] && strchr("=+-@", text[at]);
}

static void put_text(FILE *out, const char *text, size_t length)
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

static void put_cell(FILE *out, ckpt__form form, const char *packed)
{
    char text[CKPT__SCALAR_TEXT];
    if (form.kind == CKPT__CLASS_CHAR) {
        put_text(out, packed, columns_text_length(packed, form.count));
    } else if (form.kind == CKPT__CLASS_COMPLEX) {
        ckpt__scalar_text(form.element, packed, text);
        fprintf(out, "%.*sj", (int)strlen(text) - 1, text); /* as Python and spreadsheets read it */
    } else {
        fputs(ckpt__scalar_text(form.kind == CKPT__CLASS_BYTE ? CKPT_UINT8 : form.element, packed,
                                text),
              out);
    }
}

static void put_heading(const writing *self)
{
    const pick *found = self->source->found;
    for (size_t i = 0; self->indexed && i < found->info.ndims; i++)
        if (!found->ranges[i].single)
            fprintf(self->out, "i%zu,", i);
    for (size_t i = 0; i < self->list.count; i++) {
        const char *name = *self->list.columns[i].name ? self->list.columns[i].name : "value";
        fputs(i ? "," : "", self->out);
        put_text(self->out, name, strlen(name));
    }
    fputs("\r\n", self->out);
}

static void put_index(const writing *self, uint64_t position)
{
    const pick *found = self->source->found;
    uint64_t index[CKPT_AXES_MAX];
    rows_index(found, position, index);
    for (size_t i = 0; i < found->info.ndims; i++)
        if (!found->ranges[i].single)
            fprintf(self->out, "%" PRIu64 ",", index[i]);
}

static void put_element(const writing *self, const char *element, uint64_t position)
{
    uint64_t at = position % self->per_line;
    if (self->indexed)
        put_index(self, position);
    if (self->line)
        self->line[at] = *element;
    for (size_t i = 0; !self->line && i < self->list.count; i++) {
        if (i || at)
            fputc(',', self->out);
        put_cell(self->out, self->list.columns[i].form, element + self->list.columns[i].offset);
    }
    if (at + 1 < self->per_line)
        return;
    if (self->line)
        put_text(self->out, self->line, columns_text_length(self->line, self->per_line));
    fputs("\r\n", self->out);
}

static int put_elements(void *context, const char *elements, size_t count, uint64_t position)
{
    const writing *self = context;
    size_t size = self->source->element_size;
    for (size_t i = 0; i < count; i++)
        put_element(self, elements + i * size, position + i);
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
    if (chars && !(self->line = calloc(self->per_line + 1, 1)))
        return ckpt__no_memory();
    if (structs || self->indexed)
        put_heading(self);
    if (source->values)
        return put_elements(self, source->values, source->count, 0);
    int rc = rows_walk(source->found, self->out, put_elements, self);
    if (rc == CKPT_GAPS)
        pick_warn_of_gaps(source->export->line, source->found->info.name);
    return rc < 0 ? rc : CKPT_OK;
}

int export_csv(void *export, const array *source)
{
    writing self = {.source = source, .out = ((exporting *)export)->out.stream};
    int rc = columns_list(source->type, &self.list);
    if (rc == CKPT_OK && self.list.count)
        rc = put_array(&self);
    columns_clear(&self.list);
    free(self.line);
    return rc;
}
