/* libckpt inside someone else's program. */
#include <poll.h>
#include <unistd.h>

#include "tests/e2e/e2e.h"
#include "tests/support/no_system_calls.h"

static int step_without_system_calls(void *)
{
    ckpt_job *job;
    int64_t step = 1;
    if (ckpt_open("job", nullptr, &job) < 0 ||
        ckpt_protect(job, "step", &step, 1, CKPT_INT64) < 0 || ckpt_resume(job) < 0 ||
        ckpt_step(job, step) < 0 || forbid_system_calls() < 0)
        return 1;
    int rc = CKPT_OK;
    while (step < 1000000 && rc == CKPT_OK)
        rc = ckpt_step(job, ++step);
    exit_quietly(rc);
    return 1;
}

static int call_the_kernel_all_the_same(void *)
{
    exit_quietly(forbid_system_calls() < 0 || getppid() == 0);
    return 1;
}

static void a_step_with_nothing_due_makes_no_system_call(void **)
{
    expect_exit(start_function(call_the_kernel_all_the_same, nullptr), 128 + SIGSYS);
    expect_exit(start_function(step_without_system_calls, nullptr), 0);
}

static char *signal_habits(void)
{
    const char *status = read_file("/proc/thread-self/status");
    /* The C library keeps signals 32 and 33 for its threads, and takes them on first use. */
    const unsigned long long its_own = 3ULL << 31;
    char *habits = text("%s", "");
    for (const char *const *key = WORDS("SigBlk:", "SigIgn:", "SigCgt:"); *key; key++)
        habits = text("%s %s%llx", habits, *key,
                      strtoull(strstr(status, *key) + strlen(*key), nullptr, 16) & ~its_own);
    return habits;
}

static void no_signal_is_caught_ignored_or_blocked(void **)
{
    int64_t step = 1;
    const char *before = signal_habits();
    ckpt_job *job = resume_job(&step, CKPT_FRESH);
    assert_ckpt(ckpt_save(job, step), CKPT_OK);
    assert_ckpt(ckpt_wait(job), CKPT_OK);
    assert_string_equal(signal_habits(), before);
    assert_ckpt(ckpt_close(job), CKPT_OK);
    assert_string_equal(signal_habits(), before);
}

static void writing_to_a_dead_daemon_raises_no_sigpipe(void **)
{
    process *job = START("testjob", "--pace=0", "--save-every=1", "--wait", "--keep-going",
                         "--finish-on=done");
    for (int kills = 0; kills < 10 && !has_ended(job); kills++) {
        int64_t before = last_number(output(job), "durable ");
        WAIT_UNTIL(last_number(output(job), "durable ") > before + 2 || has_ended(job));
        kill_daemon(STORE);
    }
    int64_t before = last_number(output(job), "durable ");
    WAIT_UNTIL(last_number(output(job), "durable ") > before + 2 || has_ended(job));
    write_file("done", "");
    expect_exit(job, 0);
}

static int misuse_in_a_child(void *job)
{
    return ckpt_save(job, 2) >= 0 || ckpt_finish(job) >= 0 || ckpt_close(job) != CKPT_OK;
}

static void a_forked_child_cannot_save_and_does_no_harm(void **)
{
    int64_t step = 1;
    ckpt_job *job = resume_job(&step, CKPT_FRESH);
    expect_exit(start_function(misuse_in_a_child, job), 0);
    assert_ckpt(ckpt_save(job, step), CKPT_OK);
    assert_ckpt(ckpt_close(job), CKPT_OK);
    assert_int_equal(json_array_size(snapshots("job")), 1);
    assert_int_equal(newest("job", "step"), 1);
}

static int64_t descriptors_that_a_program_inherits(void)
{
    return shell_number("ls /proc/self/fd | wc -l");
}

static void no_descriptor_leaks_to_a_program_or_to_the_daemon(void **)
{
    int64_t step = 1;
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    int64_t before = descriptors_that_a_program_inherits();
    ckpt_job *job = resume_job(&step, CKPT_FRESH);
    assert_ckpt(ckpt_save(job, step), CKPT_OK);
    assert_true(ckpt_poll_fd(job) >= 0);
    assert_int_equal(descriptors_that_a_program_inherits(), before);

    /* A launcher waits for the end of the job's pipes, which a daemon must not hold open. */
    close(ends[1]);
    struct pollfd reader = {.fd = ends[0]};
    assert_int_equal(poll(&reader, 1, 0), 1);
    close(ends[0]);
    assert_ckpt(ckpt_close(job), CKPT_OK);
}

static void a_request_wakes_a_service_that_sleeps_in_poll(void **)
{
    int64_t step = 41;
    ckpt_job *job = resume_job(&step, CKPT_FRESH);
    struct pollfd wanted = {.fd = ckpt_poll_fd(job), .events = POLLIN};
    assert_int_equal(poll(&wanted, 1, 0), 0);
    for (int seq = 1; seq <= 2; seq++) {
        process *request = START("ckpt-request", "job");
        assert_int_equal(poll(&wanted, 1, TIME_LIMIT * 1000), 1);
        assert_ckpt(ckpt_step(job, ++step), CKPT_OK);
        assert_string_equal(output(expect_exit(request, 0)), text("job@%d\n", seq));
        assert_int_equal(newest("job", "step"), step);
        assert_int_equal(poll(&wanted, 1, 0), 0);
    }
    assert_ckpt(ckpt_close(job), CKPT_OK);
}

static void closed_standard_streams_do_no_harm(void **)
{
    for (const char *const *closed = WORDS("<&- >&- 2>&-", ">&- 2>&-", ">&-", "2>&-"); *closed;
         closed++) {
        RUN_OK("sh", "-c",
               text("ckpt-restart --fresh job -- testjob --steps=30 --save-every=10 --no-finish %s",
                    *closed));
        assert_int_equal(RESTORED_STEP(nullptr), 30);
    }
    process *job = START("testjob");
    resumed_step(job);
    RUN_OK("sh", "-c", "ckpt-request --status --term job <&- 2>&-");
    wait_for_output(job, "stopped");
}

TEST_MAIN(TEST(a_step_with_nothing_due_makes_no_system_call),
          TEST(no_signal_is_caught_ignored_or_blocked),
          TEST(writing_to_a_dead_daemon_raises_no_sigpipe),
          TEST(a_forked_child_cannot_save_and_does_no_harm),
          TEST(no_descriptor_leaks_to_a_program_or_to_the_daemon),
          TEST(a_request_wakes_a_service_that_sleeps_in_poll),
          TEST(closed_standard_streams_do_no_harm))
