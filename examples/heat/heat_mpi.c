/* The heat solver over MPI: each rank has a band of rows, and a ghost row on either side. It
 * resumes on any number of ranks, and its output equals the serial solver's.
 *
 *     mpirun -n 4 heat-openmpi [SIZE [STEPS [OUTPUT]]]
 */
#include <stdlib.h>

#include <ckpt_mpi.h>

#include "plate.h"

typedef struct {
    int rank, ranks;
    size_t n, first, rows; /* the plate's edge, and this rank's part of it */
    size_t cells;          /* ghost rows included */
    double *grid, *next;
} band;

static size_t first_row(const band *b, int rank)
{
    return b->n * (size_t)rank / (size_t)b->ranks;
}

static band new_band(size_t n)
{
    band b = {.n = n};
    MPI_Comm_rank(MPI_COMM_WORLD, &b.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &b.ranks);
    if ((size_t)b.ranks > n) {
        fprintf(stderr, "heat: %d ranks cannot share %zu rows\n", b.ranks, n);
        MPI_Abort(MPI_COMM_WORLD, 2);
    }
    b.first = first_row(&b, b.rank);
    b.rows = first_row(&b, b.rank + 1) - b.first;
    b.cells = (b.rows + 2) * n;
    b.grid = new_rows(n, (ptrdiff_t)b.first - 1, b.rows + 2);
    b.next = new_rows(n, (ptrdiff_t)b.first - 1, b.rows + 2);
    return b;
}

static void shift_row(band *b, size_t row, int to, size_t ghost, int from)
{
    MPI_Sendrecv(b->grid + row * b->n, (int)b->n, MPI_DOUBLE, to, 0, b->grid + ghost * b->n,
                 (int)b->n, MPI_DOUBLE, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void advance(band *b)
{
    int above = b->rank > 0 ? b->rank - 1 : MPI_PROC_NULL;
    int below = b->rank + 1 < b->ranks ? b->rank + 1 : MPI_PROC_NULL;
    shift_row(b, 1, above, b->rows + 1, below);
    shift_row(b, b->rows, below, 0, above);
    for (size_t i = 1; i <= b->rows; i++) {
        size_t row = b->first + i - 1;
        if (row > 0 && row + 1 < b->n)
            advance_row(b->grid + i * b->n, b->next + i * b->n, b->n);
    }
    swap(&b->grid, &b->next);
}

static void write_results(const char *path, const band *b)
{
    const MPI_Offset row_bytes = (MPI_Offset)b->n * (MPI_Offset)sizeof(double);
    MPI_File file;
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_open(MPI_COMM_WORLD, path, MPI_MODE_WRONLY | MPI_MODE_CREATE, MPI_INFO_NULL, &file);
    MPI_File_set_size(file, (MPI_Offset)b->n * row_bytes);
    MPI_File_write_at(file, (MPI_Offset)b->first * row_bytes, b->grid + b->n, (int)(b->rows * b->n),
                      MPI_DOUBLE, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

static void protect(ckpt_job *job, band *b, int64_t *step)
{
    const size_t global[] = {b->n, b->n}, start[] = {b->first, 0}, extents[] = {b->rows, b->n};
    const size_t ghosts[] = {1, 0};
    check(ckpt_fixed(job, "size", &b->n, 1, CKPT_SIZE));
    check(ckpt_set_flags(job, "size", CKPT_SHARED));
    check(ckpt_protect(job, "step", step, 1, CKPT_INT64));
    check(ckpt_set_flags(job, "step", CKPT_SHARED));
    check(ckpt_protect_ref(job, "grid", &b->grid, &b->cells, CKPT_DOUBLE));
    check(ckpt_block(job, "grid", 2, global, start, extents, ghosts, ghosts, CKPT_ORDER_C));
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    const problem plate = read_arguments(argc, argv);
    band b = new_band(plate.size);
    int64_t step = 0;

    ckpt_job *job;
    check(ckpt_open_mpi("heat", MPI_COMM_WORLD, NULL, &job));
    protect(job, &b, &step);
    int rc = check(ckpt_resume(job));
    if (b.rank == 0)
        announce(rc == CKPT_RESTORED ? "resumed" : "started", step, &plate);

    while (step < plate.steps && rc != CKPT_STOP) {
        advance(&b);
        step++;
        rc = check(ckpt_step(job, step));
    }
    if (rc != CKPT_STOP) {
        write_results(plate.output, &b);
        check(ckpt_finish(job));
    }
    check(ckpt_close(job));
    if (b.rank == 0)
        announce(rc == CKPT_STOP ? "stopped" : "finished", step, &plate);
    free(b.grid);
    free(b.next);
    MPI_Finalize();
    return 0;
}
