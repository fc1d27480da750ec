/* What a self-test found, in words, with the likely cause. */
#ifndef TOOLS_RESTART_VERDICT_H
#define TOOLS_RESTART_VERDICT_H

#include <jansson.h>

#include <ckpt.h>

enum { RESTARTS = 2 }; /* at neighbouring steps, so one is odd and one even */

/* The objects are those of compare_snapshots. */
typedef struct {
    int64_t steps[RESTARTS], last_step;
    json_t *differences[RESTARTS]; /* between the straight run and each restart */
    json_t *unrepeatable;          /* between two restarts from one snapshot */
} findings;

/* Returns the exit status. */
int verdict_print(const char *job, const findings *found);

#endif
