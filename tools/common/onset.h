/* Where a run's NaNs began. That snapshot may have been pruned, and then the event log tells. */
#ifndef TOOLS_COMMON_ONSET_H
#define TOOLS_COMMON_ONSET_H

#include "store/job.h"

typedef struct {
    uint64_t seq; /* 0: none, or not known */
    int64_t step;
} onset;

/* For a snapshot that has NaNs while the one kept before it in its run has none: the first in the
 * unbroken row of snapshots with NaNs that leads up to it. For any other, none. */
onset onset_find(const char *store, const char *job, const store_catalog *catalog,
                 const store_snapshot *snapshot);

#endif
