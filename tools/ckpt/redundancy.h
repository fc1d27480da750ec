/* Whether a job could still resume with any one of its files lost. */
#ifndef TOOLS_CKPT_REDUNDANCY_H
#define TOOLS_CKPT_REDUNDANCY_H

#include "tools/common/target.h"

/* Refuses to remove the snapshots named by `doomed`, which may belong to several jobs, if a job
 * would be left with two or more that only seem to back each other up. */
int redundancy_check(target *doomed, size_t count);

#endif
