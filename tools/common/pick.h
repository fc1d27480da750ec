/* What a command looks at: a snapshot, and a region, field and slice of it, as people type them. */
#ifndef TOOLS_COMMON_PICK_H
#define TOOLS_COMMON_PICK_H

#include <ckpt_reader.h>

#include "tools/common/cli.h"

/* Whether an operand means a snapshot's file, and not a job of the store. */
bool pick_is_file(const char *store, const char *text);

/* JOB, JOB@SEQ or a file. */
int pick_snapshot(const char *store, const char *text, ckpt_snapshot **snapshot);

/* From --rank; without it, CKPT_ALL_RANKS. */
int pick_rank(const cli *line, const ckpt_snapshot *snapshot, int *rank);

typedef struct {
    ckpt_view *view;
    ckpt_view_info info;
    size_t name_length; /* of the text's part that named the region */
    bool sliced;
    ckpt_range ranges[CKPT_AXES_MAX]; /* not set for a view that is per_rank */
    size_t ndims;                     /* of the result, which lacks the axes of single indices */
    uint64_t shape[CKPT_AXES_MAX];
    uint64_t count;
} pick;

/* `text` is REGION, perhaps with a .FIELD and a [SLICE] in either order; `slice` is nullptr, or
 * gives the slice apart. Close the pick, after an error too. */
int pick_open(ckpt_snapshot *snapshot, const char *text, const char *slice, int rank, pick *found);
void pick_close(pick *found);

/* Refuses a pick that needs --rank. */
int pick_check_readable(const pick *found);

/* Says on stderr that a read gave CKPT_GAPS. */
void pick_warn_of_gaps(const cli *line, const char *name);

#endif
