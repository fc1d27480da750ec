/* An array for people: a line for each row, or for each element of a list or of structs. It is
 * printed as it is read, so the first values set the columns' widths and later ones may widen them.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "tools/ckpt/cat.h"
#include "tools/common/columns.h"
#include "tools/common/rows.h"
#include "tools/common/text.h"

enum { MEASURED = 4096, GAP = 2 };

typedef struct {
    const pick *found;
    column_list list;
    size_t *widths;
    bool indexed, structs;
    int digits[CKPT_AXES_MAX];
    uint64_t per_line, per_plane; /* elements */
    char *line;                   /* of chars, which are printed together */
} printing;

/* Returns its width. With no stream it only measures. */
static size_t print_cell(FILE *out, const column *cell, const char *element, size_t width)
{
    const char *packed = element + cell->offset;
    if (cell->form.kind == CKPT__CLASS_CHAR) {
        size_t length = columns_text_length(packed, cell->form.count) + strlen("\"\"");
        if (out) {
            fprintf(out, "%*s", (int)(width > length ? width - length : 0), "");
            ckpt__print_packed(out, CKPT_CHAR, packed, cell->form.count);
        }
        return length;
    }
    char text[CKPT__SCALAR_TEXT];
    ckpt__scalar_text(cell->form.element, packed, text);
    if (out)
        fprintf(out, "%*s", (int)width, text);
    return strlen(text);
}

static void print_cells(printing *self, FILE *out, const char *element, bool first)
{
    for (size_t i = 0; i < self->list.count; i++) {
        if (out && (i || !first))
            fprintf(out, "%*s", GAP, "");
        size_t width = print_cell(out, &self->list.columns[i], element, self->widths[i]);
        if (width > self->widths[i] && (self->structs || self->per_line > 1))
            self->widths[i] = width;
    }
}

static void print_index(const printing *self, uint64_t position)
{
    uint64_t index[CKPT_AXES_MAX];
    rows_index(self->found, position, index);
    for (size_t i = 0; i < self->found->info.ndims; i++)
        printf("%s%*" PRIu64, i ? ", " : "[", self->digits[i], index[i]);
    printf("]%*s", GAP, "");
}

static void print_heading(printing *self)
{
    for (size_t i = 0; self->indexed && i < self->found->info.ndims; i++)
        printf("%*s", self->digits[i] + 2 + (i ? 0 : GAP), "");
    for (size_t i = 0; i < self->list.count; i++) {
        size_t width = text_print(NULL, self->list.columns[i].name);
        self->widths[i] = width > self->widths[i] ? width : self->widths[i];
        printf("%*s", (int)(self->widths[i] - width) + (i ? GAP : 0), "");
        text_print(stdout, self->list.columns[i].name);
    }
    putchar('\n');
}

static void print_element(printing *self, const char *element, uint64_t position)
{
    uint64_t at = position % self->per_line;
    if (position && position % self->per_plane == 0)
        putchar('\n');
    if (at == 0 && self->indexed)
        print_index(self, position);
    if (self->line)
        self->line[at] = *element;
    else
        print_cells(self, stdout, element, at == 0);
    if (at + 1 < self->per_line)
        return;
    if (self->line)
        ckpt__print_packed(stdout, CKPT_CHAR, self->line, self->per_line);
    putchar('\n');
}

static int print_elements(void *context, const char *elements, size_t count, uint64_t position)
{
    printing *self = context;
    size_t size = self->found->info.element_size;
    for (size_t i = 0; position == 0 && i < count && i < MEASURED; i++)
        print_cells(self, NULL, elements + i * size, false);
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
        self->digits[i] = snprintf(NULL, 0, "%" PRIu64, found->info.shape[i] - 1);
    if (kind == CKPT__CLASS_CHAR && !(self->line = malloc(self->per_line + 1)))
        return ckpt__no_memory();
    return (self->widths = calloc(self->list.count + 1, sizeof *self->widths)) ? CKPT_OK
                                                                               : ckpt__no_memory();
}

int cat_table(const pick *found, bool indexed)
{
    printing self = {.found = found, .indexed = indexed};
    int rc = columns_list(found->info.type, &self.list);
    if (rc == CKPT_OK && self.list.count && (rc = arrange(&self)) == CKPT_OK)
        rc = rows_walk(found, stdout, print_elements, &self);
    columns_clear(&self.list);
    free(self.widths);
    free(self.line);
    return rc;
}
