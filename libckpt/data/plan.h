/* A flat type compiled into the copies that pack it.
 *
 * Adjacent runs are merged and small nests unrolled, but large repeats stay loops, so a plan is
 * never much bigger than the arguments that made it. Every step knows its packed size, so an
 * offset in the packed form is all the cursor that a copy needs to resume. */
#ifndef CKPT_DATA_PLAN_H
#define CKPT_DATA_PLAN_H

#include <ckpt.h>

enum { CKPT__WINDOW = 64, CKPT__WINDOWS_MAX = 16 };

/* The bytes that a plan takes from one vector register's worth of memory. */
typedef struct {
    ptrdiff_t offset;
    uint64_t mask;
} ckpt__window;

typedef enum { CKPT__PLAN_RUN, CKPT__PLAN_LOOP, CKPT__PLAN_RUNS, CKPT__PLAN_PARTS } ckpt__plan_kind;

typedef struct ckpt__plan {
    ckpt__plan_kind kind;
    size_t size;      /* packed */
    size_t runs;      /* with every loop unrolled */
    ptrdiff_t offset; /* in memory; added to all offsets below */
    size_t count;     /* of repeats, runs or parts */

    ptrdiff_t stride;              /* LOOP */
    const struct ckpt__plan *part; /* LOOP: the body. PARTS: an array */
    const size_t *starts;          /* RUNS, PARTS: count + 1 packed offsets */
    const ptrdiff_t *offsets;      /* RUNS */
    size_t run_size;               /* RUNS: that of each run, or 0 if they differ */
    const ckpt__window *windows;   /* RUNS: the same bytes again, if they are few and ascend */
    size_t nwindows;
} ckpt__plan;

/* Fills in the plan of a flat derived type whose parts have theirs. */
int ckpt__plan_compile(ckpt_type *type);

/* `count` of `body`, `stride` apart. The result may point to `body`. */
ckpt__plan ckpt__plan_repeat(const ckpt__plan *body, size_t count, ptrdiff_t stride);

/* Visits the runs in packed order. Stops at the first result that is not 0, and returns it. */
typedef int ckpt__run_fn(void *context, ptrdiff_t offset, size_t size);
int ckpt__plan_runs(const ckpt__plan *plan, ptrdiff_t offset, ckpt__run_fn *visit, void *context);

#endif
