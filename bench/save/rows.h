/* Each function measures some rows of the table, and prints them. */
#ifndef BENCH_SAVE_ROWS_H
#define BENCH_SAVE_ROWS_H

#include "bench/common/measure.h"

extern const side hdf5_side;

void rows_random(const plan *);
void rows_hurried(const plan *);
void rows_sparse(const plan *);
void rows_unaligned(const plan *);
void rows_smooth(const plan *);
void rows_restore(const plan *);
void rows_step(const plan *);
void rows_memory(const plan *);
void rows_large(const plan *);

#endif
