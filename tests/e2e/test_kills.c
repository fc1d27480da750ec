/* SIGKILL for the job, ckptd or both. */
#include "tests/e2e/e2e.h"

#define LARGE "--bytes=3000000"

typedef enum { THE_JOB, THE_DAEMON, BOTH, VICTIM_COUNT } victim;

/* Returns the last step that the job was told is durable, or `durable`. */
static int64_t run_and_kill(int64_t durable, victim who, bool waits)
{
    process *job =
        START("testjob", LARGE, "--pace=0", "--save-every=3", waits ? "--wait" : nullptr);
    if (random_below(4))
        assert_in_range(resumed_step(job), durable, INT64_MAX);
    pause_for((double)random_below(60) / 1000);
    if (who != THE_JOB)
        kill_daemon(STORE);
    if (who == THE_DAEMON) /* so that the job meets the loss, and may start another ckptd */
        pause_for((double)random_below(40) / 1000);
    kill_process(job);
    if (job->status != 128 + SIGKILL)
        expect_exit(job, 1);
    int64_t reported = last_number(output(job), "durable ");
    return reported > durable ? reported : durable;
}

static void random_kills_lose_nothing_that_was_reported_durable(void **)
{
    int64_t durable = last_number(output(SAVE_THREE_TIMES(LARGE)), "durable ");
    for (int round = 0; round < campaign(45); round++)
        durable = run_and_kill(durable, (victim)(round % VICTIM_COUNT), random_below(3) > 0);
    assert_in_range(RESTORED_STEP(LARGE), durable, INT64_MAX);
}

static void a_kill_at_any_call_of_a_save_spares_the_only_snapshot(void **)
{
    setenv("CKPT_KEEP", "1", 1);
    faults_enable();
    int64_t step = 0, durable = 0;
    for (long call = 0;; call++) {
        process *job = START("testjob", LARGE);
        step = resumed_step(job);
        assert_in_range(step, durable, INT64_MAX);
        RUN_OK("ckpt-request", "job");
        durable = newest("job", "step");
        fault_set((fault){.calls = FAULT_WRITE | FAULT_SYNC, .skip = call, .hold = true});
        process *request = START("ckpt-request", "job");
        WAIT_UNTIL(fault_hits() || has_ended(request));
        bool reached = fault_hits() > 0;
        kill_process(request);
        kill_process(job);
        kill_daemon(STORE);
        fault_clear();
        if (!reached) {
            assert_in_range(call, 2, INT32_MAX);
            break;
        }
    }
    assert_in_range(RESTORED_STEP(LARGE), durable, INT64_MAX);
}

static void one_command_line_starts_afresh_or_resumes_and_says_which(void **)
{
    const char *const *line = WORDS("ckpt-restart", "job", "--", "testjob");
    const char *expected[] = {"fresh", "fresh", "restored"};
    for (int launch = 0; launch < 3; launch++) {
        process *supervisor = start_words(line);
        wait_for_output(supervisor, expected[launch]);
        resumed_step(supervisor);
        assert_contains(output(supervisor), expected[launch]);
        assert_contains(errors(supervisor), launch < 2 ? "start" : "resum");
        if (launch == 1)
            RUN_OK("ckpt-request", "job");
        pid_t job;
        assert_int_equal(find_processes("testjob", &job, 1), 1);
        kill_pid(job);
        wait_for_exit(supervisor);
    }
}

static void periodic_saves_outlive_a_killed_daemon(void **)
{
    process *job = START("CKPT_EVERY=0.1s", "testjob", "--finish-on=done");
    WAIT_UNTIL(newest("job", "seq") >= 1);
    for (int kills = 0; kills < 3; kills++) {
        kill_daemon(STORE);
        int64_t before = newest("job", "seq");
        WAIT_UNTIL(newest("job", "seq") > before || has_ended(job));
    }
    write_file("done", "");
    assert_null(strstr(output(expect_exit(job, 0)), "error"));
}

static void kill_the_daemon_once_it_is_held(void)
{
    WAIT_UNTIL(fault_hits());
    pid_t held = find_daemon(STORE);
    /* Stopped first, so that it does not go on when the fault is cleared for its successor. */
    assert_int_not_equal(held, 0);
    kill(held, SIGSTOP);
    WAIT_UNTIL(strstr(read_file(text("/proc/%d/status", held)), "(stopped)"));
    fault_clear();
    kill_pid(held);
}

static void an_explicit_save_that_dies_with_the_daemon_is_an_error(void **)
{
    int64_t step = 1;
    faults_enable();
    ckpt_job *job = resume_job(&step, CKPT_FRESH);
    fault_set((fault){.calls = FAULT_SYNC, .hold = true});
    assert_ckpt(ckpt_save(job, step), CKPT_OK);
    kill_the_daemon_once_it_is_held();
    assert_ckpt(ckpt_wait(job), CKPT_EDAEMON);
    assert_contains(ckpt_error(), "ckptd");
    assert_int_equal(newest("job", "step"), -1);

    assert_ckpt(ckpt_save(job, step), CKPT_OK);
    assert_ckpt(ckpt_close(job), CKPT_OK);
    assert_int_equal(newest("job", "step"), 1);
}

static void a_requested_save_that_dies_with_the_daemon_is_made_again(void **)
{
    faults_enable();
    process *job = START("testjob");
    resumed_step(job);
    fault_set((fault){.calls = FAULT_SYNC, .hold = true});
    process *request = START("ckpt-request", "--term", "job");
    kill_the_daemon_once_it_is_held();
    assert_contains(errors(expect_exit(request, 0)), "asking again");
    assert_string_equal(output(request), text("job@%d\n", (int)newest("job", "seq")));
    assert_contains(errors(expect_exit(job, 0)), "ckptd");
    assert_int_equal(RESTORED_STEP(nullptr), last_number(output(job), "stopped "));
}

static void a_request_waits_for_a_job_that_has_just_lost_its_daemon(void **)
{
    process *job = START("testjob");
    resumed_step(job);
    for (int round = 0; round < 5; round++) {
        int64_t before = newest("job", "seq");
        kill_daemon(STORE);
        assert_true(last_number(output(RUN_OK("ckpt-request", "job")), "job@") > before);
    }
}

static void a_periodic_save_that_dies_with_the_daemon_is_made_again(void **)
{
    faults_enable();
    process *job = START("CKPT_EVERY=0.1s", "testjob", "--finish-on=done");
    resumed_step(job);
    fault_set((fault){.calls = FAULT_SYNC, .hold = true});
    kill_the_daemon_once_it_is_held();
    int64_t before = newest("job", "seq");
    WAIT_UNTIL(newest("job", "seq") > before || has_ended(job));
    write_file("done", "");
    assert_contains(errors(expect_exit(job, 0)), "ckptd");
}

static void the_daemon_leaves_after_a_killed_job(void **)
{
    process *job = START("testjob", "--save-every=1");
    wait_for_output(job, "saved 3");
    assert_int_not_equal(find_daemon(STORE), 0);
    assert_string_not_equal(output(RUN_OK("find", ".", "-type", "s")), "");
    kill_process(job);
    WAIT_UNTIL(!find_daemon(STORE));
    assert_string_equal(output(RUN_OK("find", ".", "-type", "s")), "");
}

TEST_MAIN(TEST(random_kills_lose_nothing_that_was_reported_durable),
          TEST(a_kill_at_any_call_of_a_save_spares_the_only_snapshot),
          TEST(one_command_line_starts_afresh_or_resumes_and_says_which),
          TEST(periodic_saves_outlive_a_killed_daemon),
          TEST(an_explicit_save_that_dies_with_the_daemon_is_an_error),
          TEST(a_requested_save_that_dies_with_the_daemon_is_made_again),
          TEST(a_request_waits_for_a_job_that_has_just_lost_its_daemon),
          TEST(a_periodic_save_that_dies_with_the_daemon_is_made_again),
          TEST(the_daemon_leaves_after_a_killed_job))
