#include "tools/restart/slurm.h"

#include <stdlib.h>
#include <string.h>

#include "libckpt/data/error.h"
#include "libckpt/data/units.h"
#include "libckpt/wire/launcher.h"
#include "tools/restart/child.h"
#include "tools/restart/survey.h"

typedef struct {
    char text[64];
} job_id;

bool slurm_present(void)
{
    return ckpt__variable("SLURM_JOB_ID") != nullptr;
}

/* The last task of an array has the whole array's id, so that one will not do. */
static job_id own_id(void)
{
    const char *array = ckpt__variable("SLURM_ARRAY_JOB_ID");
    const char *task = ckpt__variable("SLURM_ARRAY_TASK_ID");
    job_id id;
    if (array && task)
        snprintf(id.text, sizeof id.text, "%s_%s", array, task);
    else
        snprintf(id.text, sizeof id.text, "%s", ckpt__allocation());
    return id;
}

static uint64_t number_or_zero(const char *text)
{
    uint64_t number;
    return text && ckpt__parse_count(text, &number) == CKPT_OK ? number : 0;
}

uint64_t slurm_restarts(void)
{
    return number_or_zero(ckpt__variable("SLURM_RESTART_COUNT"));
}

uint64_t slurm_restarts_since(const store_snapshot *snapshot)
{
    char *job = recorded_variable(snapshot, "SLURM_JOB_ID");
    char *count = recorded_variable(snapshot, "SLURM_RESTART_COUNT");
    uint64_t then = job && strcmp(job, ckpt__allocation()) == 0 ? number_or_zero(count) : 0;
    free(job);
    free(count);
    return slurm_restarts() > then ? slurm_restarts() - then : 0;
}

static int ask_squeue(const char *format, char answer[CHILD_LINE])
{
    job_id id = own_id();
    return child_ask((const char *[]){"env", "SLURM_TIME_FORMAT=%s", "squeue", "--noheader",
                                      "--states=all", "--jobs", id.text, format, nullptr},
                     answer);
}

int slurm_end_time(uint64_t *end)
{
    char answer[CHILD_LINE];
    if ((*end = number_or_zero(ckpt__variable("SLURM_JOB_END_TIME"))))
        return CKPT_OK;
    int rc = ask_squeue("--format=%e", answer);
    if (rc < 0)
        return rc;
    *end = number_or_zero(answer);
    if (*end || ckpt__is_word(answer, "NONE") || ckpt__is_word(answer, "Unknown"))
        return CKPT_OK;
    return ckpt__fail(CKPT_EIO, "squeue answered '%s'", answer);
}

int slurm_requeue(bool *done)
{
    char answer[CHILD_LINE];
    *done = false;
    int rc = ask_squeue("--format=%T %r", answer);
    /* Requeueing a job that is ending for any other reason would undo the user's scancel. */
    if (rc < 0 || !(strstr(answer, "RUNNING") || strstr(answer, "TimeLimit")))
        return rc;
    job_id id = own_id();
    rc = child_ask((const char *[]){"scontrol", "requeue", id.text, nullptr}, answer);
    *done = rc == CKPT_OK;
    return rc;
}
