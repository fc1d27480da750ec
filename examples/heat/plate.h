/* What the serial and the MPI solver share: the arguments and the physics. */
#ifndef PLATE_H
#define PLATE_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    size_t size; /* cells along an edge */
    int64_t steps;
    const char *output; /* gets the final temperatures, as raw doubles */
} problem;

problem read_arguments(int argc, char **argv);
void announce(const char *what, int64_t step, const problem *plate);

/* Exits with ckpt's message on an error, and returns any other result. */
int check(int rc);

/* Allocates `count` rows of an n by n plate at its first temperatures, from row `first`. */
double *new_rows(size_t n, ptrdiff_t first, size_t count);

/* Computes one row's next temperatures from it and the rows before and after it in memory. The
 * plate's edges keep their temperature. */
void advance_row(const double *row, double *next, size_t n);

void swap(double **a, double **b);

#endif
