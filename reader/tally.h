/* The ranges and NaNs of a struct's fields. A save keeps none, so they are found by reading. */
#ifndef READER_TALLY_H
#define READER_TALLY_H

#include "reader/view.h"

typedef struct ckpt__tally {
    ckpt_stats stats;           /* of a struct, only its NaNs */
    struct ckpt__tally *fields; /* one for each of ckpt__type_members */
    size_t count;
} ckpt__tally;

/* Reads all that the ranks hold of a region of structs, which is not `mixed`. Clear the tally,
 * after an error too. */
int ckpt__view_tally(const ckpt_view *view, ckpt__tally *tally);
void ckpt__tally_clear(ckpt__tally *tally);

#endif
