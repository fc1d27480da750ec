#include <string.h>

#include "ckptd/host/group.h"
#include "ckptd/registry/views.h"

enum { REGIONS_SHOWN = 1000 }; /* the loop builds the answer; `ckpt show` lists them all */

static json_t *describe_ranks(const group *g)
{
    json_t *all = json_array();
    const rank *r;
    TAILQ_FOREACH(r, &g->ranks, link)
        if (!r->gone)
            describe_append(
                &all, DESCRIBE({"rank", describe_count(r->number)}, {"pid", json_integer(r->pid)},
                               {"step", json_integer(atomic_load(&r->staging.page->step))},
                               {"staging_bytes", describe_count(budget_in_use(r))}));
    return all;
}

/* A rank tells its regions with its first save. */
static json_t *describe_regions(const group *g)
{
    json_t *all = json_array();
    const rank *r;
    TAILQ_FOREACH(r, &g->ranks, link)
        for (size_t i = 0; r->layout && i < r->layout->count; i++) {
            const ckpt__entry *entry = &r->layout->entries[i];
            if (json_array_size(all) == REGIONS_SHOWN)
                return all;
            describe_append(&all, DESCRIBE({"rank", describe_count(r->number)},
                                           {"name", describe_text(entry->name)},
                                           {"count", describe_count(entry->count)},
                                           {"bytes", describe_count(entry->bytes)}));
        }
    return all;
}

static json_t *describe_group(const group *g)
{
    return DESCRIBE({"size", describe_count(g->join->size)},
                    {"launch", describe_text(g->join->launch)}, {"ranks", describe_ranks(g)},
                    {"regions", describe_regions(g)});
}

static json_t *count_group(const group *g)
{
    uint64_t regions = 0, bytes = 0, staging = 0;
    const rank *r;
    TAILQ_FOREACH(r, &g->ranks, link) {
        regions += r->layout ? r->layout->count : 0;
        bytes += r->layout ? r->layout->bytes : r->need;
        staging += r->gone ? 0 : budget_in_use(r);
    }
    return DESCRIBE({"ranks", describe_count(g->rank_count - g->ranks_gone)},
                    {"regions", describe_count(regions)}, {"bytes", describe_count(bytes)},
                    {"staging_bytes", describe_count(staging)});
}

/* A launch that waits for the job, and may yet be refused, is not the job. */
bool host_view_segments(const ckptd *daemon, const char *job, bool detail, json_t *segments)
{
    const group *g;
    TAILQ_FOREACH(g, &daemon->ranks->groups, link)
        if (g->joined && !g->over && (!job || strcmp(job, g->name) == 0) &&
            !views_merge(segments, g->name, detail, detail ? describe_group(g) : count_group(g)))
            return false;
    return true;
}
