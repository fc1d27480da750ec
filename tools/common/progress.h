/* One line of progress on stderr. It shows only on a terminal, and only once the work is slow. */
#ifndef TOOLS_COMMON_PROGRESS_H
#define TOOLS_COMMON_PROGRESS_H

#include <ckpt.h>

typedef struct {
    bool terminal, shown;
    double start, next;
} progress;

progress progress_start(void);

/* Cheap to call often. `done` and `total` are bytes; with no total, only the time is shown. */
void progress_update(progress *meter, const char *what, uint64_t done, uint64_t total);

/* Wipes the line: call it before other output, and at the end. */
void progress_clear(progress *meter);

#endif
