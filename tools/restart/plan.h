/* What ckpt-restart is to run, where, and from which snapshot. */
#ifndef TOOLS_RESTART_PLAN_H
#define TOOLS_RESTART_PLAN_H

#include "tools/common/cli.h"
#include "tools/restart/survey.h"

typedef struct {
    const cli *line;
    const char *store;
    char *job;
    char **words;
    char *folder;
    bool recorded; /* the command and folder come from a snapshot */
    bool alone;    /* false if ckpt-restart is itself one of a launcher's ranks */
    bool brief;    /* each launch is to stop soon, so one that ignores its stop is ended */
    /* Where to start if not from the newest snapshot, until a run has begun under `once`. */
    bool fresh;
    uint64_t seq;
    char *once;
} plan;

/* Names the job, checks the settings and reads the store. Clear both, after an error too. */
int plan_make(const cli *line, plan *work, survey *seen);
void plan_clear(plan *work);

/* Takes the command from the command line, or else from the store. */
int plan_find_command(plan *work, const survey *seen);

/* Forgets --fresh or --seq once the job has acted on it. */
void plan_update(plan *work, const survey *seen);

/* What the next launch will try first; nullptr for a fresh start. */
const store_snapshot *plan_start(const plan *work, const survey *seen);

bool plan_is_finished(const plan *work, const survey *seen);

/* Enters the folder, and sets the variables of the next launch. */
int plan_export(const plan *work);

#endif
