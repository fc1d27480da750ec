/*
 * Opens a ckpt job on an MPI communicator. It is compiled into the program, so libckpt works with
 * any MPI and links with none.
 *
 * Plain ckpt_open takes rank and size from the launcher. Use this instead where a job is only part
 * of MPI_COMM_WORLD, or where the launcher is one that ckpt does not know.
 */
#ifndef CKPT_MPI_H
#define CKPT_MPI_H

#include <mpi.h>
#include <time.h>
#include <unistd.h>

#include "ckpt.h"

/* ckpt_open for the ranks of `comm`, all of which call it. It makes one broadcast, whose failure
 * goes to the communicator's error handler; no other call of ckpt uses MPI. It ignores the rank,
 * size and launch of `options`. As with ckpt_open, the result is this rank's alone. */
static inline int ckpt_open_mpi(const char *name, MPI_Comm comm, const ckpt_options *options,
                                ckpt_job **job)
{
    ckpt_options own = CKPT_OPTIONS_INIT;
    if (options)
        own = *options;
    /* Rank 0's process and the time tell this launch from any other. */
    char launch[64] = "";
    struct timespec now = {0, 0};
    timespec_get(&now, TIME_UTC);
    snprintf(launch, sizeof launch, "mpi-%ld-%lld.%09ld", (long)getpid(), (long long)now.tv_sec,
             now.tv_nsec);
    MPI_Bcast(launch, (int)sizeof launch, MPI_CHAR, 0, comm);
    MPI_Comm_rank(comm, &own.rank);
    MPI_Comm_size(comm, &own.size);
    own.launch = launch;
    return ckpt_open(name, &own, job);
}

#endif
