/* Snapshots that crash the program just after it has loaded them. */
#ifndef TOOLS_RESTART_SUSPECTS_H
#define TOOLS_RESTART_SUSPECTS_H

#include "tools/restart/launch.h"

/* If this many in a row crash it, the fault is the program's. */
enum { SUSPECTS_MAX = 8 };

typedef struct {
    uint64_t seq; /* what the latest early crashes had loaded */
    int strikes;
    uint64_t marked[SUSPECTS_MAX]; /* since the last launch that got on */
    size_t count;
} suspects;

/* Notes how a launch went that started from the snapshot `seq`, or from 0. */
void suspects_note(suspects *record, uint64_t seq, const launch_report *report);

/* Before a retry: marks a snapshot with enough strikes, if an older one is there to use. Returns
 * whether it did. */
bool suspects_accuse(suspects *record, const plan *work, const survey *seen);

/* On giving up: takes the marks back, since the older snapshots did no better. */
void suspects_acquit(suspects *record, const plan *work);

#endif
