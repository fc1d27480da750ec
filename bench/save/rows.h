/* Each function measures some rows of the table, and prints them. */
#ifndef BENCH_SAVE_ROWS_H
#define BENCH_SAVE_ROWS_H

#include "bench/common/sides.h"

enum { SIDES_MAX = 3 };

extern const side hdf5_side;

typedef struct {
    bench_options options;
    size_t large_bytes;
    bool verbose;
    const side *sides[SIDES_MAX]; /* ckpt, then the baselines */
    size_t side_count;
} plan;

/* Prints ckpt's time, the first of `seconds`, against that of the fastest baseline. */
void print_against_fastest(const plan *, const char *what, const double *seconds, bound,
                           double target);

void rows_random(const plan *);
void rows_sparse(const plan *);
void rows_unaligned(const plan *);
void rows_smooth(const plan *);
void rows_restore(const plan *);
void rows_step(const plan *);
void rows_memory(const plan *);
void rows_large(const plan *);

#endif
