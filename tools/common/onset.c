#include "tools/common/onset.h"

#include <jansson.h>

#include "store/event_log.h"

/* Goes through the commits between two snapshots that are kept. */
typedef struct {
    store_info last;
    uint64_t end;
    onset found;
} walk;

static bool continues_nans(const store_info *before, const store_info *info)
{
    return before->nans && before->run == info->run;
}

static void advance(walk *self, const store_info *info)
{
    if (!info->nans || info->seq != self->last.seq + 1)
        self->found = (onset){};
    else if (!continues_nans(&self->last, info))
        self->found = (onset){info->seq, info->step};
    self->last = *info;
}

static int visit_line(void *context, const char *line)
{
    walk *self = context;
    json_t *event = json_loads(line, 0, nullptr);
    json_int_t seq, step, run, nans;
    if (!json_unpack(event, "{sI sI sI sI}", "seq", &seq, "step", &step, "run", &run, "nans",
                     &nans) &&
        (uint64_t)seq > self->last.seq && (uint64_t)seq < self->end)
        advance(self, &(store_info){.seq = (uint64_t)seq,
                                    .step = step,
                                    .run = (uint64_t)run,
                                    .nans = (uint64_t)nans});
    json_decref(event);
    return CKPT_OK;
}

static store_info kept_before(const store_catalog *catalog, const store_snapshot *snapshot)
{
    while (snapshot > catalog->snapshots)
        if ((--snapshot)->status == CKPT_OK)
            return snapshot->info;
    return (store_info){};
}

onset onset_find(const char *store, const char *job, const store_catalog *catalog,
                 const store_snapshot *snapshot)
{
    const store_info *info = &snapshot->info;
    walk self = {.last = kept_before(catalog, snapshot), .end = info->seq};
    if (!info->nans || continues_nans(&self.last, info))
        return self.found;
    /* A log that cannot be read leaves a gap in the numbers, as one that has rotated does. */
    if (info->seq != self.last.seq + 1)
        store_log_read(store, job, &(store_log_cursor){}, visit_line, &self);
    advance(&self, info);
    return self.found;
}
