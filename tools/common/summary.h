/* How jobs and snapshots are described, the same in every command. */
#ifndef TOOLS_COMMON_SUMMARY_H
#define TOOLS_COMMON_SUMMARY_H

#include <jansson.h>

#include "store/owner.h"
#include "tools/common/onset.h"

/* The `reason` of a snapshot that `ckpt import` made. Anyone may have written its command. */
#define SUMMARY_IMPORTED "imported"

/* "running" (here), "held" (by another host, whose life only ckptd can tell), "finished",
 * "stopped" (as asked), "unfinished", or "empty". */
const char *summary_state(const store_catalog *catalog, const store_holder *holder);

/* What a resume would try first, or with `after` next; else nullptr. */
const store_snapshot *summary_resume_point(const store_catalog *catalog,
                                           const store_snapshot *after);

/* "pinned, final", or "". Returns `text`. */
enum { SUMMARY_MARKS_TEXT = 80 };
char *summary_marks(const store_snapshot *snapshot, onset nans, char text[SUMMARY_MARKS_TEXT]);

/* An element of `ckpt ls JOB --json`; nullptr for lack of memory. */
json_t *summary_json(const store_snapshot *snapshot, onset nans);

#endif
