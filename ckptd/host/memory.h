/* How much memory a process can still take before something is killed. */
#ifndef CKPTD_HOST_MEMORY_H
#define CKPTD_HOST_MEMORY_H

#include <stdint.h>

/* The least that the host and each of the process's cgroups have free or can reclaim. */
uint64_t memory_headroom(int pid);

/* Its resident memory that is neither shared nor a file's. */
uint64_t memory_private(int pid);

#endif
