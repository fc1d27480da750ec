/* What happens to jobs, told by their owners. */
#ifndef CKPTD_REGISTRY_EVENTS_H
#define CKPTD_REGISTRY_EVENTS_H

#include "ckptd/core/daemon.h"

typedef struct {
    const char *job;
    /* "started", "restored", "requested", "captured", "committed", "failed", "pruned", "damaged",
     * "rank lost", "stopped" or "finished" */
    const char *kind;
    uint64_t seq; /* or 0 */
    int64_t step;
    const char *text; /* or NULL */
} event;

void events_emit(ckptd *daemon, const event *e);

#endif
