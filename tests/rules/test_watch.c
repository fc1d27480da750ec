#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/rules/live.h"

static void a_watch_started_first_sees_a_whole_life(void **)
{
    process *watch = START_WATCH("job", "--json", "--count=8");
    assert_contains(errors(watch), "does not exist");
    RUN_OK("testjob", "--name=other", "--steps=1");
    process *job = START_JOB("CKPT_KEEP=1", "testjob", "--finish-on=done");
    RUN_OK("ckpt-request", "job");
    write_file("done", "");
    expect_exit(job, 0);
    json_t *events = printed_lines(expect_exit(watch, 0));
    assert_string_equal(column(events, "event"),
                        "started requested captured committed captured committed finished pruned");
    assert_string_equal(column(events, "seq"), "null null null 1 null 2 2 1");
    assert_string_equal(output(RUN_OK("ckpt", "watch", "job", "--json", "--no-follow")),
                        output(watch));
}

static void only_new_events_come_unless_history_is_asked_for(void **)
{
    RUN_OK("testjob", "--steps=5", "--save-every=5", "--no-finish");
    process *watch = START_WATCH("--events=Restored, rank-lost,committed", "--count=2");
    RUN("testjob", "--crash-at=7");
    assert_contains(output(expect_exit(watch, 0)), "job@1  restored at step 5\n");
    assert_contains(output(watch), "ended without ckpt_close");
    assert_contains(output(RUN_OK("ckpt", "watch", "--history", "-n1")), "job  started\n");
    assert_contains(errors(RUN_FAILS("ckpt", "watch", "--events=saved")), "committed");
    RUN_FAILS("ckpt", "watch", "--no-follow", "jb");
}

static void a_command_gets_the_event_as_text_and_may_fail(void **)
{
    const char *name = "a'\"; $(touch oops) `touch oops`";
    process *watch = START_WATCH("--count=2", "--events=committed", "--exec",
                                 "echo \"$CKPT_EVENT $CKPT_EVENT_JOB@$CKPT_EVENT_SEQ "
                                 "$CKPT_EVENT_STEP\" >> told; exit 3");
    RUN_OK("testjob", "--name", name, "--steps=3", "--save-every=2");
    assert_contains(errors(expect_exit(watch, 0)), "ended with status 3");
    assert_string_equal(read_file("told"),
                        text("committed %s@1 2\ncommitted %s@2 3\n", name, name));
    assert_false(file_exists("oops"));
}

static void a_watch_outlives_ckptd_and_sees_other_allocations(void **)
{
    START_JOB("testjob");
    process *watch = START_WATCH("--json", "--events=committed", "--count=3");
    RUN_OK("ckpt-request", "job");
    wait_for_output(watch, "committed");
    kill_daemon(STORE);
    WAIT_UNTIL(RUN("ckpt", "status", "job")->status == 0);
    RUN_OK("ckpt-request", "job");
    WAIT_UNTIL(strstr(output(watch), "\"seq\": 2"));
    WAIT_UNTIL(strstr(output(RUN_OK("ckpt", "dump", "subscriptions", "--json")), "\"id\""));
    RUN_OK("SLURM_JOB_ID=7", "testjob", "--name=far", "--steps=1");
    json_t *events = printed_lines(expect_exit(watch, 0));
    assert_string_equal(column(events, "job"), "job job far");
}

static void a_full_disk_does_not_hide_the_failure(void **)
{
    faults_enable();
    START_JOB("testjob", "--keep-going");
    process *watch = START_WATCH("--events=failed", "--count=1");
    fault_set((fault){.calls = FAULT_WRITE, .error = ENOSPC});
    RUN_FAILS("ckpt-request", "job");
    assert_contains(output(expect_exit(watch, 0)), "No space left");
}

static void one_unreadable_log_ends_no_watch(void **)
{
    RUN_OK("mkdir", "-p", STORE "/bad/events.jsonl");
    process *watch = START_WATCH("--events=finished", "--count=1");
    RUN_OK("testjob", "--steps=1");
    assert_contains(errors(expect_exit(watch, 0)), "bad/events.jsonl");
    RUN_FAILS("ckpt", "watch", "--no-follow");
}

/* Runs a job of about 300 events past a watch that is stopped, and returns all that it prints. */
static json_t *events_after_a_stall(bool log_lost)
{
    assert_int_equal(mkdir(STORE, 0700), 0);
    process *watch = START_WATCH("--json", "--name=slow");
    send_signal(watch, SIGSTOP);
    RUN_OK("testjob", "--steps=100", "--save-every=1", "--pace=0", "--bytes=8", "--wait");
    json_t *dump = RUN_JSON("ckpt", "dump", "--json");
    json_t *slow = json_array_get(json_object_get(dump, "subscriptions"), 0);
    assert_int_equal(json_number_at(slow, "queued"), 256);
    assert_int_equal(json_number_at(slow, "dropped"), 302 - 256);
    assert_int_equal(json_array_size(json_object_get(dump, "callbacks")), 256);
    if (log_lost)
        assert_int_equal(unlink(STORE "/job/events.jsonl"), 0);
    send_signal(watch, SIGCONT);
    WAIT_UNTIL(strstr(output(RUN_OK("ckpt", "dump", "callbacks")), "none"));
    return printed_lines(watch);
}

static void a_slow_watch_holds_up_nothing_and_catches_up(void **)
{
    json_t *events = events_after_a_stall(false);
    assert_int_equal(json_array_size(events), 302);
    for (size_t i = 0; i < json_array_size(events); i++)
        assert_int_equal(json_number_at(json_array_get(events, i), "number"), i + 1);
}

static void a_slow_watch_is_told_what_is_gone(void **)
{
    json_t *events = events_after_a_stall(true);
    assert_string_equal(json_text_at(json_array_get(events, 1), "event"), "missed");
    assert_int_equal(json_number_at(json_array_get(events, 1), "count"), 302 - 256);
    assert_int_equal(json_array_size(events), 256 + 1);
}

TEST_MAIN(TEST(a_watch_started_first_sees_a_whole_life),
          TEST(only_new_events_come_unless_history_is_asked_for),
          TEST(a_command_gets_the_event_as_text_and_may_fail),
          TEST(a_watch_outlives_ckptd_and_sees_other_allocations),
          TEST(a_full_disk_does_not_hide_the_failure), TEST(one_unreadable_log_ends_no_watch),
          TEST(a_slow_watch_holds_up_nothing_and_catches_up),
          TEST(a_slow_watch_is_told_what_is_gone))
