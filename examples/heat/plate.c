#include "plate.h"

#include <inttypes.h>
#include <stdlib.h>

#include <ckpt.h>

static int64_t read_number(const char *name, const char *word, int64_t least, int64_t most)
{
    char *end;
    int64_t number = strtoll(word, &end, 10);
    if (end == word || *end || number < least || number > most) {
        fprintf(stderr, "heat: %s is a whole number from %" PRId64 " to %" PRId64 ", not '%s'\n",
                name, least, most, word);
        fputs("usage: heat [SIZE [STEPS [OUTPUT]]]\n", stderr);
        exit(2);
    }
    return number;
}

problem read_arguments(int argc, char **argv)
{
    /* MPI counts a plate's cells in an int. */
    const int64_t largest_size = 40000, most_steps = 1000000000000;
    return (problem){
        .size = argc > 1 ? (size_t)read_number("SIZE", argv[1], 3, largest_size) : 1024,
        .steps = argc > 2 ? read_number("STEPS", argv[2], 0, most_steps) : 100000,
        .output = argc > 3 ? argv[3] : "heat.out",
    };
}

void announce(const char *what, int64_t step, const problem *plate)
{
    printf("heat: %s at step %" PRId64 " of %" PRId64 "\n", what, step, plate->steps);
    fflush(stdout);
}

int check(int rc)
{
    if (rc < 0) {
        fprintf(stderr, "heat: %s\n", ckpt_error());
        exit(1);
    }
    return rc;
}

/* A hot disc and a cold one, on a plate that gets warmer from left to right. */
static double first_temperature(double x, double y)
{
    if ((x - 0.35) * (x - 0.35) + (y - 0.4) * (y - 0.4) < 0.03)
        return 400;
    if ((x - 0.7) * (x - 0.7) + (y - 0.7) * (y - 0.7) < 0.01)
        return 250;
    return 290 + 20 * x;
}

double *new_rows(size_t n, ptrdiff_t first, size_t count)
{
    double *rows = calloc(count * n, sizeof *rows);
    if (!rows) {
        perror("heat");
        exit(1);
    }
    for (size_t i = 0; i < count; i++) {
        double y = (double)(first + (ptrdiff_t)i) / (double)n;
        for (size_t j = 0; j < n; j++)
            rows[i * n + j] = first_temperature((double)j / (double)n, y);
    }
    return rows;
}

void advance_row(const double *row, double *next, size_t n)
{
    const double *above = row - n, *below = row + n;
    for (size_t j = 1; j + 1 < n; j++)
        next[j] = 0.2 * (row[j] + row[j - 1] + row[j + 1] + above[j] + below[j]);
}

void swap(double **a, double **b)
{
    double *old_a = *a;
    *a = *b;
    *b = old_a;
}
