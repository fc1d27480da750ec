/* What the two halves of ckptd tell a dump. Each takes one job, or nullptr for all. */
#ifndef CKPTD_REGISTRY_VIEWS_H
#define CKPTD_REGISTRY_VIEWS_H

#include "ckptd/registry/describe.h"

/* `segments` is an object with one for each job's name. These add their half of each, in `detail`
 * or as counts, and return false for lack of memory. */
bool host_view_segments(const ckptd *daemon, const char *job, bool detail, json_t *segments);
bool owner_view_segments(const ckptd *daemon, const char *job, bool detail, json_t *segments);

/* Merges the fields into that job's segment, and releases them. */
bool views_merge(json_t *segments, const char *job, bool detail, json_t *fields);

json_t *owner_view_triggers(const ckptd *daemon, const char *job);

#endif
