#include <inttypes.h>

#include "tests/parallel/cluster.h"
#include "tests/rules/live.h"

#define DUMP(section, ...) json_object_get(RUN_JSON("ckpt", "dump", "--json", __VA_ARGS__), section)

static json_t *status_of(const char *job)
{
    return RUN_JSON("ckpt", "status", job, "--json");
}

static double real_at(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

static void status_shows_the_work_at_risk_and_the_hosts(void **)
{
    START("CKPT_SIZE=2", "CKPT_RANK=1", "testjob");
    START_JOB("CKPT_SIZE=2", "CKPT_RANK=0", "CKPT_EVERY=1h", "testjob");
    assert_true(json_is_null(json_object_get(status_of("job"), "last_save")));
    RUN_OK("ckpt-request", "job");
    json_t *status;
    WAIT_UNTIL(json_number_at(status = status_of("job"), "risk_steps") > 0 &&
               real_at(status, "step_rate") > 0);
    int64_t saved = newest("job", "step");
    assert_string_equal(json_text_at(status, "state"), "running");
    assert_int_equal(json_number_at(status, "ranks"), 2);
    assert_int_equal(json_number_at(status, "saves"), 1);
    assert_int_equal(json_number_at(status, "bytes"), newest("job", "bytes"));
    assert_int_equal(json_number_at(json_object_get(status, "last_save"), "step"), saved);
    assert_int_equal(json_number_at(status, "risk_steps"), json_number_at(status, "step") - saved);
    assert_in_range(real_at(json_object_get(status, "next_save"), "seconds"), 3400, 3600);
    assert_true(real_at(status, "risk_seconds") > 0 && real_at(status, "save_share") > 0);
    json_t *host = json_array_get(json_object_get(status, "hosts"), 0);
    assert_int_equal(json_number_at(host, "ranks"), 2);
    assert_in_range(json_number_at(host, "resident_bytes"), 2 * 65536,
                    json_number_at(host, "memory_bytes"));
    assert_contains(output(RUN_OK("ckpt", "status")), "AT RISK");
}

static void status_lists_only_what_runs_and_escapes_labels(void **)
{
    RUN_OK("testjob", "--steps=1");
    assert_string_equal(output(RUN_OK("ckpt", "status")), "no job is running\n");
    assert_contains(errors(RUN_FAILS("ckpt", "status", "job")), "not running");
    START_JOB("testjob", "--name=a\"b\\c");
    START_JOB("testjob", "--name=latin\xe9");
    assert_string_equal(column(RUN_JSON("ckpt", "status", "--json"), "job"), "a\"b\\c latin?");
    const char *metrics = output(RUN_OK("ckpt", "status", "--prometheus"));
    assert_contains(metrics, "\nckpt_up{ckpt_job=\"a\\\"b\\\\c\"} 1\n");
    assert_contains(metrics, "# TYPE ckpt_saves_total counter\n");
    assert_contains(metrics, "\nckpt_host_ranks{ckpt_job=\"latin?\",host=\"");
}

static void a_stalled_disk_stalls_no_question(void **)
{
    faults_enable();
    START_JOB("testjob");
    RUN_OK("ckpt-request", "job");
    fault_set((fault){.calls = FAULT_SYNC, .hold = true});
    process *request = START("ckpt-request", "job");
    WAIT_UNTIL(fault_hits() > 0 && strcmp(json_text_at(status_of("job"), "state"), "saving") == 0);
    assert_string_equal(column(DUMP("segment_sizes", "segment-size"), "snapshots"), "1");
    fault_clear();
    expect_exit(request, 0);
}

static void segments_hold_ranks_regions_and_snapshots(void **)
{
    process *job = START_JOB("testjob", "--no-fixed");
    START_JOB("testjob", "--name=other");
    RUN_OK("ckpt-request", "job");
    assert_string_equal(column(DUMP("segments", "segments"), "job"), "job other");
    json_t *segment = json_array_get(DUMP("segments", "segments", "job"), 0);
    assert_string_equal(column(json_object_get(segment, "ranks"), "pid"), text("%d", job->pid));
    assert_true(json_number_at(json_array_get(json_object_get(segment, "ranks"), 0),
                               "staging_bytes") >= 65536);
    assert_contains(column(json_object_get(segment, "regions"), "name"), "cells");
    assert_string_equal(column(json_object_get(segment, "snapshots"), "seq"), "1");
    assert_string_equal(column(DUMP("segment_sizes", "segment-size", "job"), "bytes"),
                        text("%" PRId64, newest("job", "bytes")));
    assert_contains(errors(RUN_FAILS("ckpt", "dump", "segments", "absent")), "no job 'absent'");
    assert_contains(output(RUN_OK("ckpt", "dump")), "regions:\n");
}

static void triggers_and_subscriptions_are_picked_by_name_or_id(void **)
{
    START_JOB("CKPT_TRIGGERS=b: every 1h; c: signal USR2", "testjob");
    START_JOB("testjob", "--name=other");
    START_WATCH("--name=first");
    START_WATCH("--name=second", "other");
    assert_string_equal(column(DUMP("triggers", "triggers", "2"), "name"), "b c");
    assert_string_equal(column(DUMP("triggers", "trigger", "3"), "name"), "c");
    assert_string_equal(column(DUMP("triggers", "trigger", "every", "--job=other"), "rule"),
                        "auto");
    assert_contains(errors(RUN_FAILS("ckpt", "dump", "trigger", "every")), "ambiguous");
    assert_string_equal(column(DUMP("subscriptions", "subscriptions", "2"), "name"), "second");
    assert_string_equal(column(DUMP("subscriptions", "subscription", "first"), "id"), "1");
    assert_contains(errors(RUN_FAILS("ckpt", "dump", "subscription", "9")), "has the id 9");
    expect_exit(START("ckpt", "dump", "trigger"), 2);
    expect_exit(START("ckpt", "dump", "everything"), 2);
}

static void another_allocations_owner_answers_for_its_job_alone(void **)
{
    START_JOB("SLURM_JOB_ID=7", "testjob");
    START_JOB("SLURM_JOB_ID=7", "testjob", "--name=other");
    assert_string_equal(json_text_at(status_of("job"), "state"), "running");
    assert_string_equal(column(DUMP("segments", "segments"), "job"), "");
    assert_string_equal(column(DUMP("segments", "all", "--job=job"), "job"), "job");
    RUN_FAILS("ckpt", "dump", "segments", "other", "--job=job");
}

static void a_login_node_sees_every_host_and_names_a_silent_one(void **)
{
    process *watch = once_it_says(start_on("login", "ckpt watch --events=started -n1"), "watching");
    start_rank("beta", "launch", 1, 2, "");
    once_it_says(start_rank("alpha", "launch", 0, 2, ""), "fresh");
    expect_exit(watch, 0);
    json_t *status = parse_json(output(RUN_OK_ON("login", "ckpt status job --json")));
    assert_string_equal(column(json_object_get(status, "hosts"), "host"), "alpha beta");
    assert_string_equal(column(json_object_get(status, "hosts"), "ranks"), "1 1");
    unplug("beta");
    status = parse_json(output(RUN_OK_ON("login", "ckpt status job --json")));
    assert_int_equal(json_object_size(json_array_get(json_object_get(status, "hosts"), 1)), 1);
}

TEST_MAIN(TEST(status_shows_the_work_at_risk_and_the_hosts),
          TEST(status_lists_only_what_runs_and_escapes_labels),
          TEST(a_stalled_disk_stalls_no_question), TEST(segments_hold_ranks_regions_and_snapshots),
          TEST(triggers_and_subscriptions_are_picked_by_name_or_id),
          TEST(another_allocations_owner_answers_for_its_job_alone),
          CLUSTER_TEST(a_login_node_sees_every_host_and_names_a_silent_one))
