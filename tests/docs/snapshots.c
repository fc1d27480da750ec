/* docs-snapshots JOB COUNT: saves the states that the docs' examples look at. Only two cells of
 * the grid change, and only the job "heat" holds a NaN. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <ckpt.h>

enum { ROWS = 2000, COLUMNS = 1000, ATOMS = 8 };

static void check(int rc)
{
    if (rc < 0) {
        fprintf(stderr, "%s\n", ckpt_error());
        exit(1);
    }
}

int main(int argc, char **argv)
{
    static double grid[ROWS][COLUMNS], atoms[ATOMS];
    if (argc != 3)
        return 2;
    grid[500][3] = 100;
    grid[ROWS - 1][0] = strcmp(argv[1], "heat") == 0 ? NAN : 0;
    ckpt_job *job;
    check(ckpt_open(argv[1], nullptr, &job));
    check(ckpt_protect(job, "atoms", atoms, ATOMS, CKPT_DOUBLE));
    check(ckpt_protect(job, "grid", grid, (size_t)ROWS * COLUMNS, CKPT_DOUBLE));
    check(ckpt_shape(job, "grid", 2, (size_t[]){ROWS, COLUMNS}, CKPT_ORDER_C));
    check(ckpt_resume(job));
    for (int64_t step = 1; step <= strtol(argv[2], nullptr, 10); step++) {
        check(ckpt_save(job, step));
        check(ckpt_wait(job));
        grid[500][3] += 0.25;
        grid[500][9] += 2;
    }
    check(ckpt_close(job));
    return 0;
}
