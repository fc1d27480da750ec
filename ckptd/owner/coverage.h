/* Adds up the ranks' blocks of each global array. Cells that no rank holds would be missing from
 * every snapshot, which would show only at some later restart. */
#ifndef CKPTD_OWNER_COVERAGE_H
#define CKPTD_OWNER_COVERAGE_H

#include <sys/queue.h>

#include <ckpt.h>

/* All zeroes is empty. */
typedef struct {
    void *by_name;
    SLIST_HEAD(, array_tally) arrays;
} coverage;

/* Takes what ckpt__state_pack_blocks packed. */
int coverage_add(coverage *c, ckpt_buffer *blocks);

/* CKPT_EMISMATCH if some array has fewer cells in blocks than it has in all. */
int coverage_check(const coverage *c);
void coverage_clear(coverage *c);

#endif
