/* Each rows_ function measures one group of the table's rows, and prints them. */
#ifndef BENCH_MATRIX_ROWS_H
#define BENCH_MATRIX_ROWS_H

#include "bench/common/measure.h"

typedef struct {
    plan plan; /* ckpt, then the plain file */
    const char *sizes, *ranks, *tmpfs;
    double period;
} matrix;

/* One of so many parts of --size, in whole pages. */
size_t part_of_size(const matrix *, size_t parts);

plan ckpt_alone(const matrix *);

/* Such as "64 KiB of text, on tmpfs", where `detail` is ", on tmpfs". From malloc. */
char *describe(trial, const char *detail);

/* Measures and prints the stall and the time until durable, against their targets. */
timings compare_saves(const plan *, trial, const char *detail);

extern const workload noisy_floats, rising_integers, padded_structs, log_text, all_zeros;
extern const side adios2_side;

/* A melt that LAMMPS computes now, of at least `bytes`. Free its `source`. */
trial record_atoms(size_t bytes);

void rows_sizes(const matrix *);
void rows_data(const matrix *);
void rows_lammps(const matrix *);
void rows_regions(const matrix *);
void rows_hurried(const matrix *);
void rows_restore(const matrix *);
void rows_growth(const matrix *);
void rows_ranks(const matrix *);
void rows_tmpfs(const matrix *);
void rows_slow(const matrix *);
void rows_compute(const matrix *);
void rows_start(const matrix *);
void rows_commands(const matrix *);
void rows_adios2(const matrix *);
void rows_bare(const matrix *);

/* What a save of ckpt wrote, against c-blosc on the same state. */
void print_against_blosc(trial, const timings *);

#endif
