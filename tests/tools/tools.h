/* What the commands' tests share. */
#ifndef TESTS_TOOLS_TOOLS_H
#define TESTS_TOOLS_TOOLS_H

#include "tests/parallel/cluster.h"

enum { STOPPED = 85 };

#define OPEN_MPI "mpirun.openmpi", "--allow-run-as-root", "--oversubscribe", "-n", "2"
#define HYDRA "mpiexec.hydra", "-n", "2"

#define RUN_STOPS(...) expect_exit(START(__VA_ARGS__), STOPPED)
#define START_JOB(...) once_resumed(START(__VA_ARGS__))

/* Leaves job@1 to job@3, of steps 10, 20 and 30, in a run that is not finished. */
#define THREE_SNAPSHOTS "testjob", "--steps=30", "--save-every=10", "--wait", "--no-finish"

static inline process *once_resumed(process *job)
{
    WAIT_UNTIL(strstr(output(job), "fresh") || strstr(output(job), "restored") || has_ended(job));
    if (has_ended(job))
        fail_with("%s ended: %s", job->command, errors(job));
    return job;
}

static inline bool is_marked(const char *job, size_t index, const char *mark)
{
    return json_is_true(json_object_get(json_array_get(snapshots(job), index), mark));
}

static inline int occurrences(const char *whole, const char *part)
{
    int count = 0;
    for (; (whole = strstr(whole, part)); whole++)
        count++;
    return count;
}

/* The last line that `sample STEPS` prints when it is never interrupted. */
static inline const char *straight_result(const char *steps)
{
    return strstr(output(RUN_OK("CKPT_STORE=straight", "sample", steps)), "result");
}

#endif
