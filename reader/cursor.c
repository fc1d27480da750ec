/* Cursors: a selection's batches, read ahead. */
#include <stdlib.h>

#include "reader/ring.h"
#include "reader/selection.h"

enum { BATCH = 4 << 20 };

/* Each batch of a transposed selection passes over all of the data, so there are fewer. */
enum { TRANSPOSED_BATCH = 48 << 20 };

typedef struct {
    void *elements;
    size_t count;
    ckpt__failure outcome;
} slot;

struct ckpt_cursor {
    ckpt_view *view;
    ckpt__batches batches;
    ckpt__ring ring;
    slot slots[CKPT__RING_SLOTS];
    uint64_t given; /* batches */
};

static void fill(void *cursor, uint64_t index, size_t slot_index)
{
    ckpt_cursor *self = cursor;
    slot *place = &self->slots[slot_index];
    ckpt__selection batch;
    ckpt__batch_at(&self->batches, index, &batch);
    if (!place->elements)
        place->elements = malloc(self->batches.most * self->view->form.width + 1);
    int rc = place->elements ? ckpt__selection_read(self->view, &batch, place->elements)
                             : ckpt__no_memory();
    place->count = batch.count;
    place->outcome.code = CKPT_OK;
    ckpt__failure_set(&place->outcome, rc, rc < 0 ? ckpt_error() : "");
}

static int open_cursor(const ckpt_view *view, const ckpt_range *ranges, bool rows,
                       ckpt_cursor **cursor)
{
    if (!cursor)
        return ckpt__null_argument();
    *cursor = nullptr;
    ckpt__selection selection;
    int rc = ckpt__select(view, ranges, &selection);
    if (rc < 0)
        return rc;
    ckpt_cursor *self = *cursor = calloc(1, sizeof *self);
    if (!self)
        return ckpt__no_memory();
    selection.transposed = rows && view->order == CKPT_ORDER_FORTRAN && view->naxes > 1;
    ckpt__batches_plan(&selection, view->form.width,
                       selection.transposed ? TRANSPOSED_BATCH : BATCH, &self->batches);
    self->view = ckpt__view_retain(view);
    ckpt__ring_start(&self->ring, self->batches.count, fill, self);
    return CKPT_OK;
}

int ckpt_cursor_open(const ckpt_view *view, const ckpt_range *ranges, ckpt_cursor **cursor)
{
    return open_cursor(view, ranges, false, cursor);
}

int ckpt__cursor_open_rows(const ckpt_view *view, const ckpt_range *ranges, ckpt_cursor **cursor)
{
    return open_cursor(view, ranges, true, cursor);
}

int ckpt_cursor_next(ckpt_cursor *cursor, const void **elements, size_t *count)
{
    if (!cursor || !elements || !count)
        return ckpt__null_argument();
    *elements = nullptr;
    *count = 0;
    if (cursor->given == cursor->batches.count)
        return CKPT_OK;
    const slot *place = &cursor->slots[ckpt__ring_await(&cursor->ring, cursor->given)];
    if (place->outcome.code < 0) /* it stays on this batch, so that none is passed over */
        return ckpt__fail(place->outcome.code, "%s", place->outcome.text);
    cursor->given++;
    *elements = place->elements;
    *count = place->count;
    return place->outcome.code;
}

void ckpt_cursor_close(ckpt_cursor *cursor)
{
    if (!cursor)
        return;
    ckpt__ring_stop(&cursor->ring);
    for (size_t i = 0; i < CKPT__RING_SLOTS; i++)
        free(cursor->slots[i].elements);
    ckpt_view_close(cursor->view);
    free(cursor);
}
