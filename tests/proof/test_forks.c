/* The rules for fork. */
#include <unistd.h>

#include "tests/proof/proof.h"

/* The library's thread may have held the job's lock at the fork. */
static int try_every_call(void *job)
{
    int64_t other = 0;
    ckpt_status status = {.struct_size = sizeof status};
    ckpt_protect(job, "other", &other, 1, CKPT_INT64);
    int results[] = {
        ckpt_step(job, 1), ckpt_save(job, 1), ckpt_wait(job),    ckpt_request(job, true),
        ckpt_finish(job),  ckpt_resume(job),  ckpt_poll_fd(job), ckpt_get_status(job, &status)};
    for (size_t i = 0; i < CKPT__COUNT(results); i++)
        if (results[i] != CKPT_EORDER)
            return 1 + (int)i;
    return ckpt_close(job);
}

static void a_child_forked_in_the_middle_of_saves_is_refused_and_never_hangs(void **)
{
    int64_t step = 0;
    ckpt_job *job = resume_job(&step, CKPT_FRESH);
    for (int round = 0; round < campaign(40); round++) {
        assert_ckpt(ckpt_step(job, ++step), CKPT_OK);
        assert_ckpt(ckpt_save(job, step), CKPT_OK);
        pause_for((double)random_below(2000) / 1e6);
        expect_exit(start_function(try_every_call, job), 0);
    }
    assert_ckpt(ckpt_close(job), CKPT_OK);
    assert_int_equal(newest("job", "seq"), step);
}

static int run_a_job_of_its_own(void *)
{
    ckpt_job *job;
    return ckpt_open("child", nullptr, &job) < 0 || ckpt_resume(job) < 0 || ckpt_save(job, 7) < 0 ||
           ckpt_close(job) < 0;
}

static void a_child_may_open_a_job_of_its_own(void **)
{
    int64_t step = 1;
    ckpt_job *job = resume_job(&step, CKPT_FRESH);
    expect_exit(start_function(run_a_job_of_its_own, nullptr), 0);
    assert_ckpt(ckpt_save(job, step), CKPT_OK);
    assert_ckpt(ckpt_close(job), CKPT_OK);
    assert_int_equal(newest("child", "step"), 7);
    assert_int_equal(newest("job", "step"), 1);
}

static int die_and_leave_a_child(void *)
{
    ckpt_job *job;
    if (ckpt_open("job", nullptr, &job) < 0 || ckpt_resume(job) < 0)
        return 1;
    if (fork() == 0)
        pause();
    return raise(SIGKILL);
}

static void a_child_that_outlives_the_job_does_not_hold_its_name(void **)
{
    expect_exit(start_function(die_and_leave_a_child, nullptr), 128 + SIGKILL);
    WAIT_UNTIL(!find_daemon(STORE));
    RUN_OK("testjob", "--steps=1");
}

TEST_MAIN(PROOF(a_child_forked_in_the_middle_of_saves_is_refused_and_never_hangs),
          PROOF(a_child_may_open_a_job_of_its_own),
          PROOF(a_child_that_outlives_the_job_does_not_hold_its_name))
