/* An array for people: a line for each row, or for each element of a list or of structs. It is
 * printed as it is read, so the first values set the columns' widths and later ones may widen them.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "tools/ckpt/cat.h"
#include "tools/common/columns.h"
#include "tools/common/text.h"

enum { MEASURED = 4096, GAP = 2 };

typedef struct {
    printer *out;
    const pick *found;
    column_list list;
    size_t *widths;
    bool indexed, structs;
    size_t digits[CKPT_AXES_MAX];
    uint64_t per_line, in_line, per_plane; /* elements */
    char *line;                            /* of chars, which are printed together */
} printing;

static void print_chars(printer *out, const char *chars, size_t room)
{
    size_t length = columns_text_length(chars, room);
    if (printer_is_plain(chars, length))
        printer_quoted(out, chars, length);
    else
        ckpt__print_quoted(printer_stream(out), chars, length);
}

static size_t chars_width(const column *cell, const char *element)
{
    return columns_text_length(element + cell->offset, cell->form.count) + strlen("\"\"");
}

static size_t measure_cell(const column *cell, const char *element)
{
    char text[CKPT__SCALAR_TEXT];
    if (cell->form.kind == CKPT__CLASS_CHAR)
        return chars_width(cell, element);
    return (size_t)(printer_scalar(&(printer){}, text, &cell->form, element + cell->offset) - text);
}

/* `text` has room for any scalar. */
static void print_aligned(printer *out, const char *text, size_t length, size_t width)
{
    printer_pad(out, length, width);
    out->end = (char *)memcpy(printer_room(out), text, CKPT__SCALAR_TEXT) + length;
}

/* Returns the width that it needs. */
static size_t print_cell(printer *out, const column *cell, const char *element, size_t gap,
                         size_t width)
{
    if (cell->form.kind == CKPT__CLASS_CHAR) {
        size_t length = chars_width(cell, element);
        printer_pad(out, length, gap + MAX(length, width));
        print_chars(out, element + cell->offset, cell->form.count);
        return length;
    }
    char text[CKPT__SCALAR_TEXT];
    size_t length = (size_t)(printer_scalar(out, text, &cell->form, element + cell->offset) - text);
    print_aligned(out, text, length, gap + MAX(length, width));
    return length;
}

static void widen(printing *self, size_t index, size_t width)
{
    if (width > self->widths[index] && (self->structs || self->per_line > 1))
        self->widths[index] = width;
}

static void print_index(const printing *self, uint64_t position)
{
    uint64_t index[CKPT_AXES_MAX];
    char text[CKPT__SCALAR_TEXT];
    rows_index(self->found, position, index);
    for (size_t i = 0; i < self->found->info.ndims; i++) {
        printer_text(self->out, i ? ", " : "[");
        print_aligned(self->out, text, (size_t)(numeral_write_count(text, index[i]) - text),
                      self->digits[i]);
    }
    printer_char(self->out, ']');
    printer_pad(self->out, 0, GAP);
}

static void print_heading(printing *self)
{
    for (size_t i = 0; self->indexed && i < self->found->info.ndims; i++)
        printer_pad(self->out, 0, self->digits[i] + 2 + (i ? 0 : GAP));
    for (size_t i = 0; i < self->list.count; i++) {
        size_t width = text_print(nullptr, self->list.columns[i].name);
        widen(self, i, width);
        printer_pad(self->out, width, self->widths[i] + (i ? GAP : 0));
        text_print(printer_stream(self->out), self->list.columns[i].name);
    }
    printer_char(self->out, '\n');
}

static void print_element(printing *self, const char *element, uint64_t position)
{
    if (self->in_line == 0 && position && position % self->per_plane == 0)
        printer_char(self->out, '\n');
    if (self->in_line == 0 && self->indexed)
        print_index(self, position);
    if (self->line)
        self->line[self->in_line] = *element;
    for (size_t i = 0; !self->line && i < self->list.count; i++)
        widen(self, i,
              print_cell(self->out, &self->list.columns[i], element, i || self->in_line ? GAP : 0,
                         self->widths[i]));
    if (++self->in_line < self->per_line)
        return;
    self->in_line = 0;
    if (self->line)
        print_chars(self->out, self->line, self->per_line);
    printer_char(self->out, '\n');
}

static int print_elements(void *context, const char *elements, size_t count, uint64_t position)
{
    printing *self = context;
    size_t size = self->found->info.element_size;
    for (size_t i = 0; position == 0 && i < count && i < MEASURED; i++)
        for (size_t j = 0; j < self->list.count; j++)
            widen(self, j, measure_cell(&self->list.columns[j], elements + i * size));
    if (position == 0 && self->structs)
        print_heading(self);
    for (size_t i = 0; i < count; i++)
        print_element(self, elements + i * size, position + i);
    return CKPT_OK;
}

static int arrange(printing *self)
{
    const pick *found = self->found;
    ckpt__class kind = ckpt__type_form(found->info.type).kind;
    size_t axes = found->ndims;
    self->structs = kind == CKPT__CLASS_STRUCT;
    bool rows = !self->structs && axes >= (kind == CKPT__CLASS_CHAR ? 1U : 2U);
    self->per_line = rows ? found->shape[--axes] : 1;
    self->per_plane = axes >= 2 ? self->per_line * found->shape[axes - 1] : UINT64_MAX;
    for (size_t i = 0; i < found->info.ndims; i++)
        self->digits[i] = (size_t)snprintf(nullptr, 0, "%" PRIu64, found->info.shape[i] - 1);
    if (kind == CKPT__CLASS_CHAR && !(self->line = malloc(self->per_line + 1)))
        return ckpt__no_memory();
    return (self->widths = calloc(self->list.count + 1, sizeof *self->widths)) ? CKPT_OK
                                                                               : ckpt__no_memory();
}

int cat_table(printer *out, const pick *found, bool indexed)
{
    printing self = {.out = out, .found = found, .indexed = indexed};
    int rc = columns_list(found->info.type, &self.list);
    if (rc == CKPT_OK && self.list.count && (rc = arrange(&self)) == CKPT_OK)
        rc = rows_walk(found, out, print_elements, &self);
    columns_clear(&self.list);
    free(self.widths);
    free(self.line);
    return rc;
}
