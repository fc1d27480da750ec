/* Steps that the end-to-end tests share. */
#ifndef TESTS_E2E_E2E_H
#define TESTS_E2E_E2E_H

#include <ckpt.h>

#include "tests/support/harness.h"

/* Runs testjob with these options up to step 30, leaving durable snapshots of steps 10, 20 and 30,
 * and a run that is not finished. */
#define SAVE_THREE_TIMES(...) \
    RUN_OK("testjob", "--steps=30", "--save-every=10", "--wait", "--no-finish", __VA_ARGS__)

/* The step that a new testjob with these options restores, and finds right in every cell. */
#define RESTORED_STEP(...) resumed_step(RUN_OK("testjob", "--check", __VA_ARGS__))

/* Opens the job "job" in this process, with `step` as its one region so far. */
ckpt_job *open_job(int64_t *step);

/* Likewise, and resumes it, with that outcome. */
ckpt_job *resume_job(int64_t *step, int outcome);

/* The first number that a shell command prints. */
int64_t shell_number(const char *command);

int64_t descriptors_of(pid_t pid); /* how many it has open */

#endif
