/* A view's insides. Here axes always stand in stored order, slowest first; only the public calls
 * know Fortran's. */
#ifndef READER_VIEW_H
#define READER_VIEW_H

#include "libckpt/data/type.h"
#include "reader/snapshot.h"

struct ckpt_view {
    _Atomic size_t references;
    ckpt_snapshot *snapshot;
    ckpt_view *whole; /* of a field or a piece: the region's view, which owns the holders */
    ckpt__holders holders;
    const ckpt__entry *entries; /* those of the holders that this view shows: its pieces */
    const uint32_t *ranks;
    size_t pieces;
    bool one_rank, assembled, per_rank, mixed;
    ckpt_order order;
    ckpt__form form; /* of one element */
    /* The first axes count the region's cells, and the rest lie within a cell. */
    size_t naxes, cell_axes;
    uint64_t extents[CKPT_AXES_MAX];
    uint64_t strides[CKPT_AXES_MAX]; /* in bytes; only of the axes within a cell */
    uint64_t cell_bytes, field_offset;
    uint64_t count;
};

/* One rank's box of a view. */
typedef struct {
    uint32_t rank;
    uint64_t offset; /* of its first element, in the rank's stream */
    uint64_t start[CKPT_AXES_MAX], extents[CKPT_AXES_MAX], strides[CKPT_AXES_MAX];
} ckpt__share;

void ckpt__view_share(const ckpt_view *view, size_t piece, ckpt__share *share);

/* A view of what one piece's rank holds. `view` is no field. */
int ckpt__view_piece(const ckpt_view *view, size_t piece, ckpt_view **part);

ckpt_view *ckpt__view_retain(const ckpt_view *view);

/* Turns a public axis into a stored one, and back. */
static inline size_t ckpt__view_axis(const ckpt_view *view, size_t axis)
{
    return view->order == CKPT_ORDER_C ? axis : view->naxes - 1 - axis;
}

/* The public index of the element at `position` in stored order. */
void ckpt__view_index(const ckpt_view *view, uint64_t position, uint64_t *index);

/* "3 x 4", in public order. Returns `text`. */
enum { CKPT__SHAPE_TEXT = CKPT_AXES_MAX * 24 };
char *ckpt__view_shape_text(const ckpt_view *view, char text[CKPT__SHAPE_TEXT]);

/* Refuses nullptr, and a view that needs a rank. */
int ckpt__view_readable(const ckpt_view *view);

/* Puts the snapshot and region before the text of an error. Returns `rc`. */
int ckpt__view_about(int rc, const ckpt_view *view);

static inline bool ckpt__number_below(ckpt_number_kind kind, ckpt_number a, ckpt_number b)
{
    return kind == CKPT_NUMBER_REAL     ? a.real < b.real
           : kind == CKPT_NUMBER_SIGNED ? a.i < b.i
                                        : a.u < b.u;
}

/* Makes the range take in a number. */
static inline void ckpt__stats_widen(ckpt_stats *stats, ckpt_number_kind kind, ckpt_number number)
{
    if (stats->kind == CKPT_NUMBER_NONE || ckpt__number_below(kind, number, stats->min))
        stats->min = number;
    if (stats->kind == CKPT_NUMBER_NONE || ckpt__number_below(kind, stats->max, number))
        stats->max = number;
    stats->kind = kind;
}

/* Whether packed elements of the two can stand in for each other, byte for byte. */
bool ckpt__same_packing(const ckpt_type *a, const ckpt_type *b);

#endif
