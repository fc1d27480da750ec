/* What ckpt-restart asks of Slurm, through its commands. */
#ifndef TOOLS_RESTART_SLURM_H
#define TOOLS_RESTART_SLURM_H

#include "store/job.h"

bool slurm_present(void);

/* How often this job has been requeued. */
uint64_t slurm_restarts(void);

/* How often since it made the snapshot (which may be nullptr), or since its start if another did.
 */
uint64_t slurm_restarts_since(const store_snapshot *snapshot);

/* The allocation's end as Unix time; 0 if it has no limit. */
int slurm_end_time(uint64_t *end);

/* Requeues the job, unless it was cancelled or Slurm is requeueing it: then *done is false. */
int slurm_requeue(bool *done);

#endif
