/* What launchers and schedulers tell a process about itself. */
#ifndef CKPT_WIRE_LAUNCHER_H
#define CKPT_WIRE_LAUNCHER_H

#include <ckpt.h>

enum { CKPT__LAUNCH_ID_MAX = 512 };

typedef struct {
    uint32_t rank, size;
    char id[CKPT__LAUNCH_ID_MAX]; /* alike on all ranks; empty if nothing names the launch */
} ckpt__placement;

/* By the innermost launcher; rank 0 of 1 without one. */
int ckpt__find_placement(ckpt__placement *placement);

/* Reads a rank and a size from two variables. A size of 1 needs no rank. */
int ckpt__read_rank(const char *rank_name, const char *size_name, ckpt__placement *placement);

/* Open MPI hands remote ranks only the variables with this prefix, so ckpt-restart sets a copy of
 * each CKPT_ variable under it. Its other way, mca_base_env_list, aborts a launch that uses -x. */
#define CKPT__FORWARDED "OMPI_"

/* Whether the launcher says that it put `size` ranks on this host. */
bool ckpt__all_ranks_local(uint32_t size);

/* The results below point into the environment. */

/* The value of the variable, or else of its forwarded copy; nullptr if it is unset or blank. */
const char *ckpt__variable(const char *name);

/* The scheduler's job id, or "". */
const char *ckpt__allocation(void);

/* This task's index in a job array, or nullptr. */
const char *ckpt__array_index(void);

#endif
