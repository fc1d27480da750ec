#include "ckptd/registry/events.h"

#include <inttypes.h>

void events_emit(ckptd *daemon, const event *e)
{
    (void)daemon;
    fprintf(stderr, "%s: %s, snapshot %" PRIu64 ", step %" PRId64 "%s%s\n", e->job, e->kind, e->seq,
            e->step, e->text ? ": " : "", e->text ? e->text : "");
}
