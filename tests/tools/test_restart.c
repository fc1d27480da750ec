/* What ckpt-restart runs, from where, and how often. */
#include <sys/stat.h>

#include "tests/tools/tools.h"

#define RESTART "ckpt-restart", "job", "--"

static void a_chain_of_runs_ends_once_and_can_be_extended(void **)
{
    const char *result = straight_result("50");
    setenv("CKPT_TRIGGERS", "every 21 steps stop", 1);
    assert_contains(errors(RUN_STOPS(RESTART, "sample", "50")), "starting job fresh");
    assert_contains(errors(RUN_STOPS(RESTART, "sample", "50")), "resumed job@1 at step 21");
    assert_contains(output(RUN_OK(RESTART, "sample", "50")), result);
    for (int i = 0; i < 2; i++) {
        process *late = RUN_OK(RESTART, "sample", "50");
        assert_contains(errors(late), "nothing to run");
        assert_string_equal(output(late), "");
    }
    assert_contains(output(RUN_OK("ckpt-restart", "job@3", "--", "sample", "60")), "restored 50");
    assert_contains(output(RUN_STOPS("ckpt-restart", "--fresh", "job")), "fresh\nstopped 21");
}

static void the_recorded_command_runs_in_its_folder_with_no_shell(void **)
{
    const char *script = "printf '<%s>' \"$@\" $CKPT_KEEP; cd inner && exec sample 9";
    RUN_OK("mkdir", "-p", "inner", "elsewhere");
    setenv("CKPT_TRIGGERS", "every 3 steps stop", 1);
    RUN_STOPS("CKPT_KEEP=7", RESTART, "sh", "-c", script, "sh", "it's", "", "$(touch x) *\n");
    const char *store = scratch_path(STORE);
    assert_contains(
        output(RUN_STOPS("env", "-C", "elsewhere", "ckpt-restart", "--store", store, "job")),
        "<it's><><$(touch x) *\n><7>restored 3");
    const char *line = output(RUN_OK("ckpt-restart", "--showme", "job"));
    assert_contains(output(RUN_OK("env", "-C", "elsewhere", "sh", "-c", line)), "restored 6");
    assert_false(file_exists("x"));
}

static void info_runs_nothing(void **)
{
    RUN_OK(THREE_SNAPSHOTS);
    assert_contains(output(RUN_OK("ckpt-restart", "--info", "job")), "job@3: step 30");
    const json_t *info = RUN_JSON("ckpt-restart", "--info", "--json", "--seq=2", "job");
    assert_string_equal(json_text_at(info, "action"), "rewind");
    assert_int_equal(json_number_at(json_object_get(info, "snapshot"), "step"), 20);
    assert_contains(output(RUN_OK("ckpt-restart", "job")), "restored 30");
}

static void a_command_that_others_could_have_planted_is_not_run(void **)
{
    RUN_OK(THREE_SNAPSHOTS);
    assert_int_equal(chmod(STORE "/job", 0777), 0);
    assert_contains(errors(RUN_FAILS("ckpt-restart", "job")), "not yours alone");
}

static void a_launcher_is_never_guessed(void **)
{
    process *other = START("CKPT_RANK=1", "CKPT_SIZE=2", THREE_SNAPSHOTS);
    RUN_OK("CKPT_RANK=0", "CKPT_SIZE=2", THREE_SNAPSHOTS);
    expect_exit(other, 0);
    assert_contains(errors(RUN_FAILS("ckpt-restart", "job")), "ran on 2 ranks");
}

static void each_rank_may_have_its_own_wrapper(void **)
{
    setenv("CKPT_SIZE", "2", 1);
    process *other = START("CKPT_RANK=1", RESTART, "testjob");
    process *first = START_JOB("CKPT_RANK=0", RESTART, "testjob");
    send_signal(other, SIGTERM);
    expect_exit(first, STOPPED);
    expect_exit(other, STOPPED);
    assert_contains(errors(RUN_FAILS("CKPT_RANK=0", "ckpt-restart", "--retries=1", "job")),
                    "after --");
}

static void the_commands_status_is_passed_on(void **)
{
    expect_exit(START(RESTART, "sh", "-c", "exit 7"), 7);
    expect_exit(START(RESTART, "./absent"), 127);
    expect_exit(START(RESTART, "testjob", "--crash-at=3"), 128 + SIGKILL);
    assert_contains(errors(RUN_OK(RESTART, THREE_SNAPSHOTS)), "without calling ckpt_finish");
}

static void a_second_live_run_is_refused_and_harms_nothing(void **)
{
    process *first = START_JOB(RESTART, "testjob");
    assert_contains(errors(expect_exit(START(RESTART, "testjob"), 1)), "running");
    assert_string_equal(output(RUN_OK("ckpt-request", "job")), "job@1\n");
    assert_false(has_ended(first));
}

static void a_retry_resumes_and_is_fresh_only_once(void **)
{
    RUN_OK(THREE_SNAPSHOTS);
    process *run = RUN_OK("ckpt-restart", "--fresh", "--retries=1", "job", "--", "sh", "-c",
                          "mkdir once && set -- --crash-at=25; "
                          "exec testjob --steps=40 --save-every=10 --wait $1");
    assert_int_equal(occurrences(output(run), "fresh"), 1);
    assert_contains(output(run), "restored 20");
}

static void a_snapshot_that_crashes_the_program_is_passed_over(void **)
{
    RUN_OK(THREE_SNAPSHOTS);
    process *run = RUN_OK("ckpt-restart", "--retries=3", "job", "--", "testjob", "--steps=40",
                          "--crash-after-loading=30");
    assert_contains(output(run), "restored 30\nrestored 30\nrestored 20\nfinished 40");
    assert_contains(errors(run), "WARNING");
    assert_contains(output(RUN_OK("ckpt", "ls", "job@3")), "SUSPECT");
    RUN_OK("ckpt", "trust", "job@3");
    assert_null(strstr(output(RUN_OK("ckpt", "ls", "job@3")), "SUSPECT"));
}

static void a_program_that_always_fails_leaves_no_snapshot_suspect(void **)
{
    RUN_OK(THREE_SNAPSHOTS);
    process *refused =
        expect_exit(START("ckpt-restart", "--retries=2", "job", "--", "testjob", "--mesh=1"), 1);
    assert_null(strstr(errors(refused), "SUSPECT"));
    process *broken = RUN_FAILS("ckpt-restart", "--retries=2", "job", "--", "sh", "-c",
                                "testjob --check; exit 3");
    assert_contains(errors(broken), "no longer suspect");
    assert_contains(output(RUN_OK("testjob", "--check")), "restored 30");
}

static void a_deadline_is_met_with_no_signal(void **)
{
    process *run = RUN_STOPS("CKPT_DEADLINE=3s", RESTART, "testjob", "--pace=300");
    assert_int_equal(last_number(output(run), "stopped "), newest("job", "step"));
    assert_contains(json_text_at(json_array_get(snapshots("job"), 0), "reason"), "deadline");
}

static void the_store_can_be_copied_at_once(void **)
{
    RUN_OK("sh", "-c",
           "CKPT_TRIGGERS='step 5 stop' ckpt-restart job -- testjob --bytes=4000000; "
           "test $? = 85 && cp -a " STORE " copy");
    assert_contains(output(RUN_OK("ckpt", "ls")), "stopped");
    RUN_OK("diff", "-r", STORE, "copy");
    assert_contains(output(RUN_OK("CKPT_STORE=copy", "testjob", "--bytes=4000000", "--check")),
                    "restored 5");
}

static void slips_on_the_command_line_start_nothing(void **)
{
    RUN_OK(THREE_SNAPSHOTS);
    const char *store = STORE "/job/";
    assert_contains(
        errors(RUN_FAILS("ckpt-restart", "--store", store, "job", "--", "testjob", "--steps=1")),
        "not a store");
    assert_contains(errors(RUN_FAILS("ckpt", "ls", "--store", store)), "not a store");
    assert_false(file_exists(STORE "/job/job"));
    assert_contains(errors(RUN_FAILS("ckpt-restart", "job", "testjob", "--mesh=1")), "put --");
}

static void a_copied_project_does_not_run_in_the_original(void **)
{
    RUN_OK(THREE_SNAPSHOTS);
    RUN_OK("sh", "-c", "mkdir copy && cp -a " STORE " copy");
    assert_contains(errors(RUN_FAILS("sh", "-c", "cd copy && ckpt-restart job")), "a copy of");
    const char *copy = "copy/" STORE;
    assert_contains(output(RUN_OK("ckpt-restart", "--store", copy, "job")), "restored 30");
    RUN_OK("rm", "-r", STORE);
    assert_contains(output(RUN_OK("sh", "-c", "cd copy && ckpt-restart job")), "restored 30");
}

static void a_wrong_rule_costs_no_launch(void **)
{
    for (const char *const *name = WORDS("CKPT_EVERY", "CKPT_KEEP", "CKPT_TRIGGERS"); *name;
         name++) {
        process *run = RUN_FAILS(text("%s=often", *name), "ckpt-restart", "--retries=3", "job",
                                 "--", "touch", "launched");
        assert_contains(errors(run), *name);
        assert_false(file_exists("launched"));
    }
}

static void a_misspelt_variable_is_named_once_with_the_real_one(void **)
{
    static const char *const slips[][2] = {
        {"CKPT_EVRY", "EVERY"},     {"CKPT_KEPE", "KEEP"},          {"ckpt_keep", "KEEP"},
        {"CKTP_STORE", "STORE"},    {"CKPT_TRIGGER", "TRIGGERS"},   {"CKPT_KEEP_LAST", "KEEP"},
        {"CKPT_INTERVAL", "EVERY"}, {"CKPT_FROM_ONE", "FROM_ONCE"},
    };
    for (size_t i = 0; i < sizeof slips / sizeof *slips; i++) {
        const char *setting = text("%s=5", slips[i][0]);
        const char *warning = text("%s is no setting, and is ignored; did you mean CKPT_%s?",
                                   slips[i][0], slips[i][1]);
        assert_int_equal(
            occurrences(errors(RUN_OK(setting, RESTART, "testjob", "--check")), warning), 1);
        assert_contains(errors(RUN_OK(setting, "ckpt", "ls")), warning);
    }
    process *run = RUN_OK("CKPT_SEED=1", "CKPT_SOAK=1", "CKPT_SCRATCH=1", "CKPT_DIR=models",
                          "CKPT_EVENT=committed", "CKPT_EVENT_JOB=job", "CKPT_DEADLINE=1h",
                          "ckpt-restart", "--fresh", "job", "--", "testjob", "--check");
    assert_null(strstr(errors(run), "no setting"));
}

TEST_MAIN(TEST(a_wrong_rule_costs_no_launch),
          TEST(a_misspelt_variable_is_named_once_with_the_real_one),
          TEST(a_chain_of_runs_ends_once_and_can_be_extended),
          TEST(the_recorded_command_runs_in_its_folder_with_no_shell), TEST(info_runs_nothing),
          TEST(a_command_that_others_could_have_planted_is_not_run),
          TEST(a_launcher_is_never_guessed), TEST(each_rank_may_have_its_own_wrapper),
          TEST(the_commands_status_is_passed_on),
          TEST(a_second_live_run_is_refused_and_harms_nothing),
          TEST(a_retry_resumes_and_is_fresh_only_once),
          TEST(a_snapshot_that_crashes_the_program_is_passed_over),
          TEST(a_program_that_always_fails_leaves_no_snapshot_suspect),
          TEST(a_deadline_is_met_with_no_signal), TEST(the_store_can_be_copied_at_once),
          TEST(slips_on_the_command_line_start_nothing),
          TEST(a_copied_project_does_not_run_in_the_original))
