/* A region as the page describes it, and its values as exact text. */
#include <stdlib.h>
#include <string.h>

#include "tools/browse/handlers.h"
#include "tools/browse/subject.h"
#include "tools/common/columns.h"
#include "tools/common/text.h"

/* Each is far more than a screen shows, and bounds a request's memory. */
enum {
    CELLS_MAX = 4096,
    COLUMNS_SHOWN = 64,
    CHARS_SHOWN = 256,
    TEXT_SHOWN = 64 << 10,
    BYTES_MAX = 16 << 20,
};

static const char *content_of(const subject *self)
{
    ckpt__class kind = self->view->form.kind;
    if (self->info.buffer || self->info.kind == CKPT_REGION_FILE ||
        (kind == CKPT__CLASS_CHAR && self->info.ndims == 1))
        return "text";
    if (kind >= CKPT__CLASS_STRUCT)
        return "struct";
    if (kind == CKPT__CLASS_COMPLEX)
        return "complex";
    if (kind < CKPT__CLASS_FLOAT)
        return "integer";
    return self->info.element_size == sizeof(double) ? "double" : "float";
}

static int reply_view(request *asked, subject *self)
{
    const ckpt_view_info *info = &self->info;
    return request_reply_json(asked,
                              json_pack("{ss so so ss so so}", "content", content_of(self), "type",
                                        text_json(ckpt_type_name(info->type)), "shape",
                                        text_json_counts(info->shape, info->ndims), "order",
                                        info->order == CKPT_ORDER_C ? "C" : "F", "rank",
                                        self->rank < 0 ? json_null() : json_integer(self->rank),
                                        "ranges", subject_ranges_json(self)));
}

int handle_view(request *asked)
{
    return subject_serve(asked, reply_view);
}

static int reply_nan(request *asked, subject *self)
{
    uint64_t index[CKPT_AXES_MAX];
    int rc = ckpt_view_find_nan(self->view, index);
    return rc < 0 ? rc : request_reply_json(asked, text_json_counts(index, self->info.ndims));
}

int handle_nan(request *asked)
{
    return subject_serve(asked, reply_nan);
}

static int count_nans(const subject *self, uint32_t rank, uint64_t *nans)
{
    store_stats stats = {};
    int rc = store_reader_stats(self->view->snapshot->reader, rank, self->info.name, &stats);
    *nans = stats.nans;
    return rc;
}

/* The subject's own rank if that holds a NaN, else the lowest that does. */
static int reply_nan_rank(request *asked, subject *self)
{
    const ckpt__holders *holders = &self->view->holders;
    uint32_t rank = self->info.ranks[0];
    uint64_t nans;
    int rc = count_nans(self, rank, &nans);
    for (size_t i = 0; rc == CKPT_OK && !nans && i < holders->count; i++)
        rc = count_nans(self, rank = holders->ranks[i], &nans);
    return rc < 0 ? rc : request_reply_json(asked, json_integer(rank));
}

int handle_nan_rank(request *asked)
{
    return subject_serve(asked, reply_nan_rank);
}

/* ---- Cells: for each element in stored order, the text of each column ---- */

static json_t *cell_json(const column *part, const char *element)
{
    enum { ESCAPED = 4 };
    char text[ESCAPED * CHARS_SHOWN + CKPT__SCALAR_TEXT] = "";
    const char *packed = element + part->offset;
    if (part->form.kind != CKPT__CLASS_CHAR)
        return text_json(ckpt__scalar_text(part->form.element, packed, text));
    size_t length = columns_text_length(packed, part->form.count);
    FILE *stream = fmemopen(text, sizeof text - 1, "w");
    if (!stream)
        return nullptr;
    ckpt__print_quoted(stream, packed, length < CHARS_SHOWN ? length : CHARS_SHOWN);
    fputs(length > CHARS_SHOWN ? "..." : "", stream);
    fclose(stream);
    return text_json(text);
}

static json_t *cells_json(const subject *self, const column_list *list, size_t shown,
                          const char *elements, bool gaps)
{
    json_t *names = json_array(), *cells = json_array();
    for (size_t k = 0; k < shown; k++)
        text_json_append(&names, text_json(list->columns[k].name));
    for (uint64_t i = 0, count = subject_count(self); shown && i < count; i++)
        for (size_t k = 0; k < shown; k++)
            text_json_append(&cells,
                             cell_json(&list->columns[k], elements + i * self->info.element_size));
    return json_pack("{so sI so sb}", "columns", names, "omitted",
                     (json_int_t)(list->count - shown), "cells", cells, "gaps", gaps);
}

static int reply_columns(request *asked, const subject *self, const column_list *list)
{
    size_t shown = list->count < COLUMNS_SHOWN ? list->count : COLUMNS_SHOWN;
    uint64_t count = subject_count(self), bytes = count * self->info.element_size;
    if ((shown && count > CELLS_MAX / shown) || bytes > BYTES_MAX)
        return ckpt__fail(CKPT_ELIMIT,
                          "a table takes at most %d values and %d MiB; choose a field or a "
                          "smaller slice, or download it",
                          CELLS_MAX, BYTES_MAX >> 20);
    char *elements = malloc(bytes + 1);
    int rc =
        elements ? ckpt_view_read(self->view, self->ranges, elements, bytes) : ckpt__no_memory();
    if (rc >= 0)
        rc = request_reply_json(asked, cells_json(self, list, shown, elements, rc == CKPT_GAPS));
    free(elements);
    return rc;
}

static int reply_cells(request *asked, subject *self)
{
    column_list list;
    int rc = columns_list(self->info.type, &list);
    if (rc == CKPT_OK)
        rc = reply_columns(asked, self, &list);
    columns_clear(&list);
    return rc;
}

int handle_cells(request *asked)
{
    return subject_serve(asked, reply_cells);
}

/* ---- Text: the start of a file, of chars, or of a typed buffer's printed values ---- */

/* Like the next, it fills `text` with up to one byte more than is shown. */
static int print_buffer(const subject *self, char *text, size_t *length)
{
    ckpt_buffer *buffer;
    if (self->info.count > BYTES_MAX)
        return ckpt__fail(CKPT_ELIMIT,
                          "typed values are read whole, and these take over %d MiB; "
                          "'ckpt cat' prints them",
                          BYTES_MAX >> 20);
    int rc = ckpt_view_buffer(self->view, &buffer);
    FILE *stream = rc == CKPT_OK ? fmemopen(text, TEXT_SHOWN + 2, "w") : nullptr;
    if (stream) {
        rc = ckpt_buffer_print(stream, nullptr, buffer);
        fclose(stream);
    } else if (rc == CKPT_OK) {
        rc = ckpt__no_memory();
    }
    ckpt_buffer_free(buffer);
    *length = strnlen(text, TEXT_SHOWN + 1);
    return *length > TEXT_SHOWN ? CKPT_OK : rc; /* the stream fails once it is full */
}

static int read_chars(subject *self, char *text, size_t *length)
{
    if (self->ranges->count > TEXT_SHOWN)
        self->ranges->count = TEXT_SHOWN + 1;
    int rc = ckpt_view_read(self->view, self->ranges, text, TEXT_SHOWN + 1);
    *length = self->ranges->count;
    if (*length <= TEXT_SHOWN)
        *length = columns_text_length(text, *length);
    for (size_t i = 0; i < *length; i++)
        if (!text[i])
            text[i] = '\xff'; /* shown as U+FFFD */
    return rc;
}

static int reply_text(request *asked, subject *self)
{
    if (strcmp(content_of(self), "text") != 0)
        return ckpt__fail(CKPT_EMISMATCH, "\"%s\" holds no text", self->info.name);
    size_t length = 0;
    char *text = calloc(TEXT_SHOWN + 2, 1);
    int rc = !text               ? ckpt__no_memory()
             : self->info.buffer ? print_buffer(self, text, &length)
                                 : read_chars(self, text, &length);
    if (rc >= 0) {
        text[TEXT_SHOWN] = '\0';
        rc = request_reply_json(
            asked, json_pack("{so sb}", "text", text_json(text), "cut", length > TEXT_SHOWN));
    }
    free(text);
    return rc;
}

int handle_text(request *asked)
{
    return subject_serve(asked, reply_text);
}
