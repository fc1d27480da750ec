/* One launch of the command, watched until it has ended and its job is released. */
#ifndef TOOLS_RESTART_LAUNCH_H
#define TOOLS_RESTART_LAUNCH_H

#include "tools/restart/child.h"
#include "tools/restart/plan.h"

typedef enum {
    LAUNCH_FINISHED,    /* it called ckpt_finish */
    LAUNCH_STOPPED,     /* it saved and stopped, as asked */
    LAUNCH_INTERRUPTED, /* a signal ended it, with no snapshot made for that */
    LAUNCH_EXITED,      /* with status 0, but unfinished */
    LAUNCH_CRASHED,
} launch_end;

typedef struct {
    launch_end end;
    int status; /* the command's */
    double seconds;
    bool resumed; /* its ckpt_resume succeeded */
    bool saved;   /* the store's newest snapshot is its own */
} launch_report;

/* `seen` is the store before the launch going in, and after it coming out. `output` is as for
 * child_start. Returns the status of a command that could not be run, CKPT_OK, or an error. */
int launch_run(const plan *work, signals *heard, int output, survey *seen, launch_report *report);

#endif
