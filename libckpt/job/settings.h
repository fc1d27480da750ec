/* A job's settings, resolved once from defaults, options, variables and the launcher. */
#ifndef CKPT_JOB_SETTINGS_H
#define CKPT_JOB_SETTINGS_H

#include <signal.h>

#include "libckpt/wire/launcher.h"

#define CKPT__DEFAULT_STORE "ckpt-store"

typedef struct {
    char *job;
    char *store; /* absolute; it may not exist yet */
    uint32_t rank, size;
    char *launch;     /* alike on all ranks of one launch; empty if nothing names the launch */
    char *allocation; /* the scheduler's job id; empty outside a scheduler */
    char *listen;     /* CKPT_LISTEN, or empty */
    char *every, *keep, *triggers; /* as typed, or empty; ckptd reads them */
    uint64_t staging;              /* bytes; 0: auto */
    double timeout;                /* CKPT_TIMEOUT, seconds */
    sigset_t signals;
    bool any_arguments; /* CKPT_ARGS=any */
    /* CKPT_FROM: "newest" (both unset), "fresh" or a seq. The job acts on it once for each value
     * of CKPT_FROM_ONCE, or at every launch if that is empty. */
    bool fresh;
    uint64_t from_seq;
    char *from_once;
    char *command;   /* CKPT_COMMAND: what ckpt-restart ran, as one quoted line, or empty */
    char *folder;    /* CKPT_FOLDER: where it ran that; else the working folder, or empty */
    double deadline; /* CKPT_DEADLINE as Unix time, or 0; `triggers` ends with its rule */
} ckpt__settings;

int ckpt__settings_resolve(const char *name, const ckpt_options *options, ckpt__settings *settings);
void ckpt__settings_clear(ckpt__settings *settings);

/* The absolute path of the store `given`, or of the default one for nullptr. The caller frees it.
 */
int ckpt__store_path(const char *given, char **path);

/* `name`, checked, with the task's index in a job array. The caller frees it. */
int ckpt__task_name(const char *name, char **job);

#endif
