/* What happens to a job, told by its owner to the subscribers and to the job's log. */
#ifndef CKPTD_REGISTRY_EVENTS_H
#define CKPTD_REGISTRY_EVENTS_H

#include "ckptd/core/daemon.h"
#include "store/job.h"

typedef struct {
    const char *kind; /* from wire/events.h */
    uint64_t seq;     /* or 0 */
    int64_t step;
    const char *text;           /* or nullptr */
    const store_info *snapshot; /* or nullptr; its figures outlive it in the log */
} event;

typedef struct events events;

/* `rested` is called whenever the log has caught up. nullptr for lack of memory. */
events *events_new(ckptd *daemon, const char *job, void (*rested)(void *context), void *context);

/* Takes nullptr. What is still to be logged will be. */
void events_free(events *all);

/* Never waits, and cannot fail: an event that is lost leaves a gap in the numbers. */
void events_emit(events *all, const event *e);

bool events_at_rest(const events *all);

#endif
