/* Checked ranges of a view, and how they are read: whole, or in batches. */
#ifndef READER_SELECTION_H
#define READER_SELECTION_H

#include "reader/view.h"

typedef struct {
    size_t naxes;
    ckpt_range ranges[CKPT_AXES_MAX]; /* in stored order */
    bool transposed;                  /* in the result, the first of them runs fastest */
    uint64_t count;
} ckpt__selection;

/* From public ranges, or nullptr. */
int ckpt__select(const ckpt_view *view, const ckpt_range *ranges, ckpt__selection *selection);

/* CKPT_OK, CKPT_GAPS or an error. */
int ckpt__selection_read(const ckpt_view *view, const ckpt__selection *selection, void *out);

/* The bytes of a piece's stream from the first selected one to the last; false if it has none. */
bool ckpt__selection_span(const ckpt_view *view, const ckpt__selection *selection, size_t piece,
                          uint64_t *offset, uint64_t *bytes);

/* Batches are boxes whose results, one after the other, make the selection's. */
typedef struct {
    ckpt__selection whole;
    size_t axis;    /* the one that is cut, by its place in the result; slower ones go one by one */
    uint64_t rows;  /* of that axis in one batch */
    uint64_t count; /* of batches */
    size_t most;    /* elements in one */
} ckpt__batches;

/* A batch takes at most `bytes`, or one element. */
void ckpt__batches_plan(const ckpt__selection *selection, size_t width, size_t bytes,
                        ckpt__batches *batches);
void ckpt__batch_at(const ckpt__batches *batches, uint64_t index, ckpt__selection *batch);

/* ckpt_cursor_open, but the last public axis runs fastest in Fortran order too: for text. */
int ckpt__cursor_open_rows(const ckpt_view *view, const ckpt_range *ranges, ckpt_cursor **cursor);

#endif
