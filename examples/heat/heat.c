/* Heat spreads over a square plate. Kill it whenever you like; the same command resumes it.
 *
 *     heat [SIZE [STEPS [OUTPUT]]]
 */
#include <stdlib.h>

#include <ckpt.h>

#include "plate.h"

static void advance(const double *grid, double *next, size_t n)
{
    for (size_t row = 1; row + 1 < n; row++)
        advance_row(grid + row * n, next + row * n, n);
}

static void write_results(const char *path, const double *grid, size_t cells)
{
    FILE *file = fopen(path, "wb");
    if (!file || fwrite(grid, sizeof *grid, cells, file) != cells || fclose(file) != 0) {
        perror(path);
        exit(1);
    }
}

int main(int argc, char **argv)
{
    const problem plate = read_arguments(argc, argv);
    size_t n = plate.size, cells = n * n;
    double *grid = new_rows(n, 0, n), *next = new_rows(n, 0, n);
    int64_t step = 0;

    ckpt_job *job;
    check(ckpt_open("heat", NULL, &job));
    check(ckpt_fixed(job, "size", &n, 1, CKPT_SIZE));
    check(ckpt_protect(job, "step", &step, 1, CKPT_INT64));
    /* By reference, because the two grids swap at each step. */
    check(ckpt_protect_ref(job, "grid", &grid, &cells, CKPT_DOUBLE));
    check(ckpt_shape(job, "grid", 2, (size_t[]){n, n}, CKPT_ORDER_C));
    int rc = check(ckpt_resume(job));
    announce(rc == CKPT_RESTORED ? "resumed" : "started", step, &plate);

    while (step < plate.steps && rc != CKPT_STOP) {
        advance(grid, next, n);
        swap(&grid, &next);
        step++;
        rc = check(ckpt_step(job, step));
    }
    if (rc != CKPT_STOP) {
        write_results(plate.output, grid, cells);
        check(ckpt_finish(job));
    }
    check(ckpt_close(job));
    announce(rc == CKPT_STOP ? "stopped" : "finished", step, &plate);
    free(grid);
    free(next);
    return 0;
}
