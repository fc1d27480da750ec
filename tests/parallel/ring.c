/* Skewed ranks that block on their neighbours at each step, until they are stopped. It finds its
 * rank as any program would: by ckpt_open alone, or with the argument "halves" by ckpt_open_mpi,
 * as two jobs, "even" and "odd". */

#include <ckpt_mpi.h>

#include "tests/support/mix.h"

static int check(int rc)
{
    if (rc < 0) {
        fprintf(stderr, "ring: %s\n", ckpt_error());
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    return rc;
}

/* A rank needs only the one before it, so the first may run several steps ahead of the last. */
static void pass_along(MPI_Comm comm, int64_t step)
{
    int rank, size;
    int64_t theirs = step;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    usleep((useconds_t)(mix((uint64_t)(step * size + rank)) % (200 * (unsigned)(rank + 1))));
    MPI_Recv(&theirs, 1, MPI_INT64_T, rank ? rank - 1 : MPI_PROC_NULL, 0, comm, MPI_STATUS_IGNORE);
    MPI_Ssend(&step, 1, MPI_INT64_T, rank + 1 < size ? rank + 1 : MPI_PROC_NULL, 0, comm);
    if (theirs != step)
        MPI_Abort(MPI_COMM_WORLD, 126);
}

int main(int argc, char **argv)
{
    int rank;
    int64_t step = 0;
    ckpt_job *job;
    MPI_Comm comm;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split(MPI_COMM_WORLD, argc > 1 ? rank % 2 : 0, rank, &comm);
    check(argc > 1 ? ckpt_open_mpi(rank % 2 ? "odd" : "even", comm, nullptr, &job)
                   : ckpt_open("ring", nullptr, &job));
    check(ckpt_protect(job, "step", &step, 1, CKPT_INT64));
    int rc = check(ckpt_resume(job));
    printf("rank %d is running\n", rank);
    fflush(stdout);
    while (rc != CKPT_STOP) {
        pass_along(comm, ++step);
        rc = check(ckpt_step(job, step));
    }
    check(ckpt_close(job));
    MPI_Comm_free(&comm);
    MPI_Finalize();
    return 0;
}
