/* What ckpt-restart does with a plan. Each returns an exit status, or an error. */
#ifndef TOOLS_RESTART_MODES_H
#define TOOLS_RESTART_MODES_H

#include "tools/restart/plan.h"

/* The job stopped unfinished. HTCondor's convention. */
enum { EXIT_STOPPED = 85 };

int supervise(plan *work, survey *seen);
int selftest(plan *work, survey *seen);
int print_info(plan *work, survey *seen);
int print_command(plan *work, survey *seen);

#endif
