/* ckpt-request, and ckpt ls, show, pin, unpin and rm. */
#include <errno.h>
#include <unistd.h>

#include "tests/tools/tools.h"

#define REFUSAL(...) errors(RUN_FAILS(__VA_ARGS__))

static void every_command_has_help_and_a_version(void **)
{
    for (const char *const *name = WORDS("ckpt", "ckpt-request", "ckpt-restart"); *name; name++) {
        assert_contains(output(RUN_OK(*name, "--help")), text("Usage: %s", *name));
        assert_contains(output(RUN_OK(*name, "--version")), CKPT_VERSION);
        assert_contains(errors(expect_exit(START(*name), 2)), "Usage");
    }
    assert_contains(output(RUN_OK("ckpt", "help", "ls")), "--json");
    for (const char *const *name = WORDS("ckpt", "ckpt ls", "ckptd"); *name; name++)
        for (const char *const *flag = WORDS("--help", "--version"); *flag; flag++)
            assert_contains(REFUSAL("sh", "-c", text("%s %s >/dev/full", *name, *flag)),
                            "cannot write");
}

static void bad_input_names_the_cause_and_the_way_on(void **)
{
    assert_contains(REFUSAL("ckpt", "ls"), "--store DIR");
    assert_contains(REFUSAL("ckpt-request", "job"), "no store at");
    assert_contains(REFUSAL("ckpt-restart", "job"), "ckpt-restart job -- COMMAND");
    assert_false(file_exists(STORE));
    RUN_OK(THREE_SNAPSHOTS);
    assert_contains(REFUSAL("ckpt", "lsd"), "no command 'lsd'");
    assert_contains(REFUSAL("ckpt", "request", "job"), "write ckpt-request");
    RUN_OK("ln", "-s", BUILD_DIR "/bin/testjob", "mine");
    assert_contains(errors(expect_exit(START("ckpt-restart", "job", "--", "mine"), 127)),
                    "write ./mine");
    assert_contains(REFUSAL("ckpt", "ls", "--jsno"), "--jsno: unknown option");
    assert_contains(REFUSAL("ckpt", "ls", "--store", ""), "--store is empty");
    assert_contains(REFUSAL("ckpt", "ls", "jbo"), "it has job");
    assert_contains(REFUSAL("ckpt", "show", "../job"), "holds '/'");
    assert_contains(REFUSAL("ckpt", "show", "job@x"), "job@SEQ");
    assert_contains(REFUSAL("ckpt", "show", "job@9"), "the newest is job@3");
    assert_contains(REFUSAL("ckpt", "show", "job", "--rank=1"), "from 0 to 0");
    assert_contains(REFUSAL("ckpt-request", "job"), "not running");
    assert_contains(REFUSAL("ckpt-request", "--term", "--stop", "job"), "only one");
    assert_contains(REFUSAL("ckpt-restart", "job", "testjob"), "put -- before");
    assert_contains(REFUSAL("ckpt-restart", "--seq=9", "job"), "does not exist");
    assert_contains(REFUSAL("CKPT_STAGING=64", "ckpt-restart", "job"), "CKPT_STAGING");
    assert_int_equal(json_array_size(snapshots("job")), 3);
}

static void the_parent_of_a_store_is_not_taken_for_one(void **)
{
    RUN_OK(THREE_SNAPSHOTS);
    RUN_OK("mkdir", "-p", "src/lib", "empty");
    const char *way_on = text("name %s instead", scratch_path(STORE));
    assert_contains(REFUSAL("ckpt", "ls", "--store=."), way_on);
    assert_contains(REFUSAL("ckpt", "verify", "--store=."), way_on);
    assert_contains(REFUSAL("ckpt-restart", "--store=.", "job"), way_on);

    /* It becomes one when a job runs in it. */
    RUN_OK("rmdir", "empty");
    START_JOB("ckpt-restart", "--store=.", "other", "--", "testjob");
    const json_t *jobs = RUN_JSON("ckpt", "ls", "--store=.", "--json");
    assert_int_equal(json_array_size(jobs), 1);
    assert_string_equal(json_text_at(json_array_get(jobs, 0), "name"), "other");
}

static void a_request_labels_reports_and_ends(void **)
{
    process *job = START_JOB("testjob");
    process *asked = RUN_OK("ckpt-request", "--status", "--label", "a\033[2J\xff", "job");
    assert_string_equal(output(asked), "job@1\n");
    assert_contains(errors(asked), "requested");
    assert_contains(errors(asked), "durable");
    assert_contains(output(RUN_OK("ckpt", "ls", "job")), "a\\x1b[2J\\xff");
    assert_string_equal(json_text_at(json_array_get(snapshots("job"), 0), "label"), "a\033[2J�");
    assert_contains(output(RUN_OK("ckpt", "ls")), "running");

    assert_string_equal(output(RUN_OK("ckpt-request", "--nowait", "job")), "");
    WAIT_UNTIL(newest("job", "seq") == 2);
    assert_int_equal(json_number_at(RUN_JSON("ckpt-request", "--term", "--json", "job"), "seq"), 3);
    assert_int_equal(last_number(output(expect_exit(job, 0)), "stopped "), newest("job", "step"));
    WAIT_UNTIL(strstr(output(RUN_OK("ckpt", "ls")), "stopped"));
}

static void a_request_suspends_a_job(void **)
{
    process *job = START_JOB("testjob", "--finish-on=done");
    RUN_OK("ckpt-request", "--stop", "job");
    WAIT_UNTIL(strstr(read_file(text("/proc/%d/status", job->pid)), "T (stopped)"));
    assert_string_equal(json_text_at(RUN_JSON("ckpt", "status", "--json", "job"), "state"),
                        "suspended");
    process *asking = START("ckpt-request", "job");
    wait_for_output(asking, "job is suspended; waiting");
    send_signal(job, SIGCONT);
    assert_string_equal(output(expect_exit(asking, 0)), "job@2\n");
    assert_int_equal(occurrences(errors(asking), "suspended"), 1);
    write_file("done", "");
    assert_contains(output(expect_exit(job, 0)), "finished");
}

static void a_failed_save_fails_the_request(void **)
{
    faults_enable();
    START_JOB("testjob", "--keep-going");
    fault_set((fault){.calls = FAULT_SYNC, .error = ENOSPC});
    process *asked = RUN_FAILS("ckpt-request", "job");
    assert_contains(errors(asked), "No space left");
    assert_string_equal(output(asked), "");
}

static const json_t *region_named(const json_t *shown, const char *name)
{
    const json_t *regions = json_object_get(shown, "regions");
    for (size_t i = 0; i < json_array_size(regions); i++)
        if (strcmp(json_text_at(json_array_get(regions, i), "name"), name) == 0)
            return json_array_get(regions, i);
    fail_with("no region %s", name);
}

static void show_describes_regions_and_ls_finds_the_first_nans(void **)
{
    RUN_OK("CKPT_KEEP=9", "CKPT_TRIGGERS=every 25 steps", "sample", "80", "nan");
    const json_t *shown = RUN_JSON("ckpt", "show", "job@2", "--json");
    assert_int_equal(json_number_at(region_named(shown, "grid"), "nans"), 1);
    assert_int_equal(json_number_at(region_named(shown, "debit"), "max"), 50);
    assert_int_equal(json_array_size(json_object_get(region_named(shown, "probes"), "fields")), 2);
    assert_int_equal(json_number_at(json_array_get(json_object_get(shown, "hosts"), 0), "ranks"),
                     1);
    const char *lines = output(RUN_OK("ckpt", "show", "job"));
    for (const char *const *part = WORDS("job@4", "8 x 16", ".position", "sample 80 nan"); *part;
         part++)
        assert_contains(lines, *part);
    for (size_t i = 0; i < 4; i++)
        assert_int_equal(is_marked("job", i, "first_nans"), i == 1);
}

static void the_log_tells_where_nans_began_once_that_snapshot_is_pruned(void **)
{
    RUN_OK("CKPT_KEEP=2", "CKPT_TRIGGERS=every 10 steps", "sample", "85", "nan");
    const json_t *first_kept = json_array_get(snapshots("job"), 1);
    assert_int_equal(json_number_at(first_kept, "step"), 80);
    assert_false(is_marked("job", 1, "first_nans"));
    assert_int_equal(json_number_at(json_object_get(first_kept, "nans_since"), "seq"), 5);
    assert_contains(errors(RUN_OK("ckpt", "ls", "job")), "first appeared in job@5, at step 50");

    assert_int_equal(unlink(STORE "/job/events.jsonl"), 0);
    assert_false(is_marked("job", 1, "first_nans"));
    assert_true(json_is_null(json_object_get(json_array_get(snapshots("job"), 1), "nans_since")));
}

static void ls_names_a_damaged_snapshot_and_lists_the_rest(void **)
{
    RUN_OK(THREE_SNAPSHOTS);
    RUN_OK("sh", "-c", "f=" STORE "/job/snapshot-000002.db; chmod u+w $f; truncate -s 100 $f");
    process *listed = RUN_OK("ckpt", "ls", "job");
    assert_int_equal(occurrences(output(listed), "DAMAGED"), 1);
    assert_contains(errors(listed), "job@2");
    assert_true(is_marked("job", 1, "damaged"));
    assert_int_equal(newest("job", "step"), 30);
    assert_contains(REFUSAL("ckpt", "show", "job@2"), "cannot be read");
}

static void pins_hold_against_rm(void **)
{
    RUN_OK(THREE_SNAPSHOTS);
    assert_string_equal(output(RUN_OK("ckpt", "pin", "job@1", "job")),
                        "pinned job@1\npinned job@3\n");
    assert_contains(REFUSAL("ckpt", "rm", "job@1"), "pinned");
    assert_contains(REFUSAL("ckpt", "rm", "--all", "job"), "nothing was removed");
    assert_contains(REFUSAL("ckpt", "rm", "job"), "ambiguous");
    assert_contains(REFUSAL("ckpt", "rm", "job@2", "job@7"), "does not exist");
    assert_int_equal(json_array_size(snapshots("job")), 3);
    RUN_OK("ckpt", "unpin", "job@1", "job@3");
    RUN_OK("ckpt", "rm", "job@3");
    assert_contains(output(RUN_OK("testjob", "--check")), "restored 20");
    RUN_OK("ckpt", "rm", "--all", "job");
    assert_int_equal(json_array_size(snapshots("job")), 0);
}

static void in_an_array_task_a_name_means_the_tasks_job(void **)
{
    setenv("SLURM_ARRAY_TASK_ID", "4", 1);
    START_JOB("testjob");
    assert_string_equal(output(RUN_OK("ckpt-request", "job")), "job.4@1\n");
    assert_string_equal(output(RUN_OK("ckpt-request", "job.4")), "job.4@2\n");
}

static void a_deleted_socket_is_made_anew(void **)
{
    process *job = START_JOB("testjob");
    pid_t daemon = find_daemon(STORE);
    for (const char *const *what = WORDS("/*[0-9]", "/*.lock", ""); *what; what++) {
        /* Suspended, so that it makes no file while rm is at work. */
        kill(daemon, SIGSTOP);
        RUN_OK("sh", "-c", text("rm -r \"$CKPT_RUNTIME_DIR\"/ckpt-*%s", *what));
        kill(daemon, SIGCONT);
        WAIT_UNTIL(RUN("sh", "-c", "cd \"$CKPT_RUNTIME_DIR\"/ckpt-* && ls *[0-9] *.lock")->status ==
                   0);
        RUN_OK("ckpt-request", "job");
    }
    assert_true(pid_is_alive(daemon));
    RUN_OK("ckpt-request", "--term", "job");
    assert_null(strstr(errors(expect_exit(job, 0)), "lost ckptd"));
}

static void a_daemon_whose_address_was_taken_is_reached_through_the_taker(void **)
{
    process *first = START_JOB("testjob");
    pid_t daemon = find_daemon(STORE);
    kill(daemon, SIGSTOP);
    RUN_OK("sh", "-c", "rm -r \"$CKPT_RUNTIME_DIR\"/ckpt-*");
    START_JOB("testjob", "--name=second");
    kill(daemon, SIGCONT);
    RUN_OK("ckpt-request", "--term", "job");
    expect_exit(first, 0);
    WAIT_UNTIL(!pid_is_alive(daemon));
    RUN_OK("ckpt-request", "second");
    assert_null(strstr(output(RUN_OK("sh", "-c", "ls \"$CKPT_RUNTIME_DIR\"/ckpt-*")), "spare"));
}

TEST_MAIN(TEST(every_command_has_help_and_a_version),
          TEST(bad_input_names_the_cause_and_the_way_on), TEST(a_request_labels_reports_and_ends),
          TEST(the_parent_of_a_store_is_not_taken_for_one), TEST(a_request_suspends_a_job),
          TEST(a_failed_save_fails_the_request),
          TEST(show_describes_regions_and_ls_finds_the_first_nans),
          TEST(the_log_tells_where_nans_began_once_that_snapshot_is_pruned),
          TEST(ls_names_a_damaged_snapshot_and_lists_the_rest), TEST(pins_hold_against_rm),
          TEST(in_an_array_task_a_name_means_the_tasks_job), TEST(a_deleted_socket_is_made_anew),
          TEST(a_daemon_whose_address_was_taken_is_reached_through_the_taker))
