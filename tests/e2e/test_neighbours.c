/* Several stores, jobs and users on one machine. */
#include <unistd.h>

#include "tests/e2e/e2e.h"

static void each_store_has_its_own_daemon(void **)
{
    process *left = START("CKPT_STORE=left", "testjob"),
            *right = START("CKPT_STORE=right", "testjob");
    resumed_step(left);
    resumed_step(right);
    assert_int_not_equal(find_daemon("left"), find_daemon("right"));
    RUN_OK("ckpt-request", "--store", "left", "--term", "job");
    expect_exit(left, 0);
    assert_false(has_ended(right));
    assert_string_equal(output(RUN_OK("ckpt-request", "--store", "right", "job")), "job@1\n");
}

static void every_spelling_of_a_store_reaches_one_daemon(void **)
{
    const char *store = text("a störe/%0150d", 0);
    RUN_OK("mkdir", "a störe");
    resumed_step(START(text("CKPT_STORE=%s/", store), "testjob"));
    RUN_OK("ln", "-s", store, "link");
    const char *spellings[] = {store, "link", "./link/", scratch_path(store)};
    for (int i = 0; i < 4; i++)
        assert_string_equal(output(RUN_OK("ckpt-request", "--store", spellings[i], "job")),
                            text("job@%d\n", i + 1));
}

static void a_socket_left_by_a_killed_daemon_blocks_nothing(void **)
{
    process *job = START("testjob", "--save-every=10", "--wait");
    wait_for_output(job, "durable 10");
    kill_process(job);
    kill_daemon(STORE);
    assert_contains(errors(RUN_FAILS("ckpt-request", "job")), "running");
    assert_in_range(RESTORED_STEP(nullptr), 10, INT64_MAX);
}

static void jobs_that_start_together_share_one_daemon(void **)
{
    enum { JOBS = 12 };
    process *jobs[JOBS];
    pid_t daemons[JOBS];
    for (int i = 0; i < JOBS; i++)
        jobs[i] = START("testjob", "--name", text("job%d", i), "--pace=20", "--finish-on=done");
    for (int i = 0; i < JOBS; i++)
        resumed_step(jobs[i]);
    WAIT_UNTIL(find_processes("*ckptd *", daemons, JOBS) == 1);
    write_file("done", "");
    for (int i = 0; i < JOBS; i++)
        assert_contains(output(expect_exit(jobs[i], 0)), "finished");
}

static void a_second_run_of_a_live_job_is_refused(void **)
{
    process *first = START("testjob");
    resumed_step(first);
    process *second = RUN_FAILS("testjob", "--steps=1");
    assert_string_equal(output(second), text("error %d\n", CKPT_EBUSY));
    assert_contains(errors(second), text("%d", first->pid));
    RUN_OK("ckpt-request", "job");
}

/* The other user gets a copy of the programs, since the build may be in a private folder. */
#define AS_OTHER_USER \
    "setpriv", "--reuid=61001", "--regid=61001", "--clear-groups", "env", "LD_LIBRARY_PATH=lib"

static void a_user_reaches_only_their_own_store_and_daemon(void **)
{
    RUN_OK("sh", "-c",
           "mkdir bin lib theirs && mkdir -m 1777 tmp && cp \"$0\"/lib/libckpt.so* lib && "
           "for p in testjob ckptd ckpt ckpt-request; do cp \"$0/bin/$p\" bin; done && "
           "chmod -R a+rX . && chmod 700 theirs .harness && chown 61001 theirs",
           BUILD_DIR);
    setenv("CKPT_RUNTIME_DIR", scratch_path("tmp"), 1);
    process *mine = START("testjob");
    process *theirs = START(AS_OTHER_USER, "CKPT_STORE=theirs/store", "bin/testjob");
    resumed_step(mine);
    resumed_step(theirs);
    RUN_OK("ckpt-request", "job");

    assert_contains(errors(RUN_FAILS(AS_OTHER_USER, "bin/ckpt-request", "--term", "job")), STORE);
    assert_contains(errors(RUN_FAILS(AS_OTHER_USER, "bin/ckpt", "ls", "job")), "Permission denied");
    RUN_OK(AS_OTHER_USER, "bin/ckpt-request", "--store", "theirs/store", "--term", "job");
    expect_exit(theirs, 0);
    assert_false(has_ended(mine));
    assert_int_equal(newest("job", "seq"), 1);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(each_store_has_its_own_daemon),
        TEST(every_spelling_of_a_store_reaches_one_daemon),
        TEST(a_socket_left_by_a_killed_daemon_blocks_nothing),
        TEST(jobs_that_start_together_share_one_daemon),
        TEST(a_second_run_of_a_live_job_is_refused),
    };
    /* Only root can become another user. */
    const struct CMUnitTest tests_for_root[] = {
        TEST(a_user_reaches_only_their_own_store_and_daemon)};
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    int failed = cmocka_run_group_tests(tests, nullptr, nullptr);
    return failed + (geteuid() == 0 ? cmocka_run_group_tests(tests_for_root, nullptr, nullptr) : 0);
}
