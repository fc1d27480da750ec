/* Which regions differ between snapshots that should be equal. */
#ifndef TOOLS_RESTART_COMPARE_H
#define TOOLS_RESTART_COMPARE_H

#include <jansson.h>

#include "store/job.h"

/* Adds each region that differs, and is not there yet, to `differences`, an object that maps its
 * name to {"step": where it first differed, "detail": how, in words}. */
int compare_snapshots(const store_job *job, uint64_t expected, uint64_t found, json_t *differences);

#endif
