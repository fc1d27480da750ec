#!/bin/bash
# Carries a run through time limits, preemptions and crashes until it finishes:
#
#     sbatch slurm.sbatch JOB PROGRAM [ARGUMENT...]
#
# With --array, each task has snapshots of its own, as the job JOB.INDEX.
#SBATCH --ntasks=1
#SBATCH --time=24:00:00
#SBATCH --requeue
#SBATCH --open-mode=append

job=${1:?usage: sbatch slurm.sbatch JOB PROGRAM [ARGUMENT...]}
shift

# With exec, a signal for the batch shell reaches ckpt-restart.
exec ckpt-restart --requeue --retries 3 "$job" -- srun "$@"
