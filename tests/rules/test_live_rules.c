#include <math.h>

#include <ckpt.h>

#include "tests/rules/live.h"

static const char *trigger_names(void)
{
    return column(RUN_JSON("ckpt", "trigger", "ls", "job", "--json"), "name");
}

static void rules_on_steps_save_and_stop_there(void **)
{
    const char *rules = "CKPT_TRIGGERS=step 25; step 45 stop";
    assert_contains(output(RUN_OK("CKPT_KEEP=all", "CKPT_EVERY=20 steps", rules, "testjob")),
                    "stopped 45");
    RUN_OK("CKPT_KEEP=all", "CKPT_EVERY=20 steps", rules, "testjob", "--steps=70");
    assert_string_equal(column(snapshots("job"), "step"), "20 25 40 45 60 70");
}

static void timers_and_signals_save_under_their_names(void **)
{
    process *job = START_JOB("CKPT_KEEP=all",
                             "CKPT_TRIGGERS=soon: after 50ms; bye: signal USR2 stop", "testjob");
    WAIT_UNTIL(newest("job", "seq") == 1);
    send_signal(job, SIGUSR2);
    expect_exit(job, 0);
    assert_string_equal(column(snapshots("job"), "reason"), "soon bye");
}

static void a_deadline_stops_a_job_that_gets_no_signal(void **)
{
    process *job = RUN_OK("CKPT_TRIGGERS=deadline in 3s stop", "testjob", "--pace=50");
    assert_int_equal(last_number(output(job), "stopped "), newest("job", "step"));
}

static void a_mistake_in_a_rule_keeps_the_job_from_starting(void **)
{
    assert_contains(errors(RUN_FAILS("CKPT_TRIGGERS=every 100", "testjob")), "100 steps");
    assert_contains(errors(RUN_FAILS("CKPT_KEEP=3, max 100", "testjob")), "CKPT_KEEP");
}

static void triggers_change_on_a_live_job_and_outlive_ckptd(void **)
{
    process *job = START_JOB("CKPT_EVERY=1h", "testjob");
    RUN_OK("ckpt", "trigger", "add", "job", "night:", "after", "9h");
    assert_contains(output(RUN_OK("ckpt", "trigger", "rm", "job", "every")), "night");
    assert_contains(errors(RUN_FAILS("ckpt", "trigger", "rm", "job", "day")), "no trigger");
    assert_contains(errors(RUN_FAILS("ckpt", "trigger", "add", "job", "at @5")), "has passed");
    RUN_OK("ckpt-request", "job");
    kill_daemon(STORE);
    WAIT_UNTIL(RUN("ckpt", "trigger", "ls", "job")->status == 0);
    assert_string_equal(trigger_names(), "night");
    RUN_OK("ckpt", "trigger", "add", "job", "every 7 steps stop");
    assert_int_equal(last_number(output(expect_exit(job, 0)), "stopped ") % 7, 0);
    assert_contains(errors(RUN_FAILS("ckpt", "trigger", "ls", "job")), "not running");
}

static void retention_thins_out_and_keeps_to_its_cap(void **)
{
    RUN_OK("CKPT_KEEP=2, every 10 steps", "testjob", "--steps=25", "--save-every=2", "--wait");
    assert_string_equal(column(snapshots("job"), "step"), "2 10 20 24 25");
    RUN_OK("CKPT_KEEP=all, max 1900K", "testjob", "--name=big", "--bytes=500000", "--steps=6",
           "--save-every=1", "--wait", "--no-finish");
    assert_in_range(json_array_size(snapshots("big")), 2, 3);
    assert_int_equal(newest("big", "step"), 6);
}

static void a_pin_and_the_last_before_nans_outlive_retention(void **)
{
    double field[100] = {};
    ckpt_job *job;
    assert_int_equal(ckpt_open("job", nullptr, &job), CKPT_OK);
    assert_int_equal(ckpt_protect(job, "field", field, 100, CKPT_DOUBLE), CKPT_OK);
    assert_int_equal(ckpt_resume(job), CKPT_FRESH);
    for (int64_t step = 10; step <= 100; step += 10) {
        field[step / 10] = step < 50 ? 1 : NAN;
        assert_int_equal(ckpt_save_as(job, step, "", step == 20 ? CKPT_PIN : 0), CKPT_OK);
    }
    assert_int_equal(ckpt_close(job), CKPT_OK);
    assert_string_equal(column(snapshots("job"), "step"), "20 40 80 90 100");
}

TEST_MAIN(TEST(rules_on_steps_save_and_stop_there), TEST(timers_and_signals_save_under_their_names),
          TEST(a_deadline_stops_a_job_that_gets_no_signal),
          TEST(a_mistake_in_a_rule_keeps_the_job_from_starting),
          TEST(triggers_change_on_a_live_job_and_outlive_ckptd),
          TEST(retention_thins_out_and_keeps_to_its_cap),
          TEST(a_pin_and_the_last_before_nans_outlive_retention))
