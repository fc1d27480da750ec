#include "tests/e2e/e2e.h"

ckpt_job *open_job(int64_t *step)
{
    ckpt_job *job;
    assert_ckpt(ckpt_open("job", nullptr, &job), CKPT_OK);
    assert_ckpt(ckpt_protect(job, "step", step, 1, CKPT_INT64), CKPT_OK);
    return job;
}

ckpt_job *resume_job(int64_t *step, int outcome)
{
    ckpt_job *job = open_job(step);
    assert_ckpt(ckpt_resume(job), outcome);
    return job;
}

int64_t shell_number(const char *command)
{
    return strtoll(output(RUN_OK("sh", "-c", command)), nullptr, 10);
}

int64_t descriptors_of(pid_t pid)
{
    return shell_number(text("ls /proc/%d/fd | wc -l", pid));
}
