/* A signal, wherever it lands, becomes one save and stop. */
#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

#include "tests/tools/tools.h"

#define RESTART "ckpt-restart", "--retries=2", "job", "--"

static pid_t find_one(const char *pattern)
{
    pid_t pids[4];
    assert_true(find_processes(pattern, pids, 4) > 0);
    return pids[0];
}

static void expect_one_stop(process *wrapper, int ranks, int64_t seq)
{
    expect_exit(wrapper, STOPPED);
    assert_int_equal(newest("job", "seq"), seq);
    assert_int_equal(occurrences(output(wrapper), text("stopped %d\n", (int)newest("job", "step"))),
                     ranks);
    assert_null(strstr(errors(wrapper), "retry"));
}

static void to_the_wrapper_to_a_rank_or_to_all_twice(void **)
{
    process *wrapper = START_JOB(RESTART, HYDRA, "testjob");
    send_signal(wrapper, SIGTERM);
    expect_one_stop(wrapper, 2, 1);

    wrapper = START_JOB(RESTART, HYDRA, "testjob");
    kill(find_one("testjob*"), SIGTERM);
    expect_one_stop(wrapper, 2, 2);

    wrapper = START_JOB(RESTART, HYDRA, "testjob", "--pace=200");
    pid_t all[4] = {wrapper->pid, find_daemon(STORE)};
    assert_int_equal(find_processes("testjob*", all + 2, 2), 2);
    for (int i = 0; i < 8; i++)
        kill(all[i % 4], SIGTERM);
    expect_one_stop(wrapper, 2, 3);
}

/* Open MPI would kill its ranks within two seconds of hearing of the signal. */
static void a_slow_save_commits_before_the_launcher_hears(void **)
{
    faults_enable();
    process *wrapper = START_JOB(RESTART, OPEN_MPI, "testjob");
    fault_set((fault){.calls = FAULT_SYNC, .hold = true});
    kill(-wrapper->pid, SIGTERM);
    WAIT_UNTIL(fault_hits() > 0);
    pause_for(3);
    fault_clear();
    expect_one_stop(wrapper, 2, 1);
}

static void a_stop_outlives_a_killed_daemon(void **)
{
    faults_enable();
    process *wrapper = START_JOB(RESTART, "testjob");
    fault_set((fault){.calls = FAULT_WRITE, .hold = true});
    send_signal(wrapper, SIGUSR1);
    wait_for_output(wrapper, "saving and stopping");
    WAIT_UNTIL(fault_hits() > 0);
    kill_daemon(STORE);
    fault_clear();
    expect_exit(wrapper, STOPPED); /* the new ckptd may first make up for the lost save */
    expect_one_stop(wrapper, 1, newest("job", "seq"));
}

static void a_job_that_has_not_opened_is_just_ended(void **)
{
    process *wrapper = START(RESTART, "sh", "-c", "echo preparing; sleep 600; testjob");
    wait_for_output(wrapper, "preparing");
    send_signal(wrapper, SIGTERM);
    assert_contains(errors(expect_exit(wrapper, STOPPED)), "nothing to save");
    WAIT_UNTIL(find_processes("sleep 600", &(pid_t){}, 1) == 0);
}

static void a_killed_wrapper_takes_its_command_along(void **)
{
    process *wrapper = START_JOB(RESTART, "sh", "-c", "testjob; true");
    pid_t job = find_one("testjob*");
    kill(wrapper->pid, SIGKILL);
    WAIT_UNTIL(!pid_is_alive(job));
}

static void it_works_as_process_one(void **)
{
    enter_namespaces(CLONE_NEWNS);
    process *container =
        START_JOB("unshare", "--pid", "--fork", "--mount-proc", RESTART, "testjob");
    kill(find_one("ckpt-restart*"), SIGTERM);
    expect_one_stop(container, 1, 1);
    assert_contains(output(RUN_OK("testjob", "--check")), "restored");
}

static void a_storm_of_signals_tears_no_snapshot(void **)
{
    enum { SIGNALS = 1000 };
    process *job =
        START_JOB("CKPT_KEEP=all", "CKPT_TRIGGERS=signal USR2", "sample", "1000000", "slow");
    for (int i = 0; i < SIGNALS; i++) {
        send_signal(job, SIGUSR2);
        pause_for((double)random_below(400) / 1e6);
    }
    RUN_OK("ckpt-request", "--term", "job");
    expect_exit(job, 0);
    int64_t saves = newest("job", "seq");
    assert_in_range(saves, 1, newest("job", "step"));
    for (int64_t seq = 1; seq <= saves; seq += 1 + saves / 20) /* sample aborts on a torn state */
        RUN_OK("CKPT_KEEP=all", text("CKPT_FROM=%d", (int)seq), "sample", "0");
}

static void the_programs_own_handler_is_still_called(void **)
{
    process *job = START_JOB("sample", "1000000", "slow", "handler");
    send_signal(job, SIGUSR1);
    wait_for_output(job, "handled");
    assert_string_equal(output(RUN_OK("ckpt-request", "--term", "job")), "job@1\n");
    expect_exit(job, 0);

    process *wrapper = START_JOB(RESTART, "sample", "1000000", "slow", "handler");
    kill(find_one("sample*"), SIGUSR1);
    expect_one_stop(wrapper, 1, 2);
    assert_contains(output(wrapper), "handled");
}

static void settings_reach_open_mpis_other_hosts(void **)
{
    /* Like ssh, this hands on none of ckpt's variables. */
    write_file("agent", "#!/bin/bash\nunset ${!CKPT_@} ${!OMPI_CKPT_@}\n"
                        "exec '" SOURCE_DIR "/tests/parallel/on-host' \"$@\"\n");
    RUN_OK("chmod", "+x", "agent");
    process *wrapper = once_resumed(
        start_on("alpha", "PATH=$PATH:$PWD ckpt-restart --store elsewhere far -- mpirun.openmpi "
                          "--allow-run-as-root -x PATH --mca plm_rsh_agent agent --bind-to none "
                          "-H alpha,beta -n 2 testjob"));
    kill(find_one("ckpt-restart *"), SIGTERM);
    expect_exit(wrapper, STOPPED);
    setenv("CKPT_STORE", "elsewhere", 1);
    assert_int_equal(newest("far", "ranks"), 2);
}

static void ctrl_c_saves_and_the_command_can_read_the_terminal(void **)
{
    int keyboard = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    assert_int_equal(unlockpt(keyboard), 0);
    process *wrapper =
        START("sh", "-c", "exec setsid --wait --ctty env --default-signal=INT \"$@\" <$0",
              ptsname(keyboard), RESTART, "sh", "-c", "read pace && exec testjob --pace=$pace");
    assert_int_equal(write(keyboard, "2\n", 2), 2);
    once_resumed(wrapper);
    assert_int_equal(write(keyboard, "\003", 1), 1);
    expect_one_stop(wrapper, 1, 1);
    close(keyboard);
}

static void a_suspended_job_is_woken_to_stop(void **)
{
    process *run = START_JOB("ckpt-restart", "job", "--", "testjob");
    RUN_OK("ckpt-request", "--stop", "job");
    send_signal(run, SIGTERM);
    expect_exit(run, STOPPED);
    assert_int_equal(last_number(output(run), "stopped "), newest("job", "step"));
}

TEST_MAIN(TEST(ctrl_c_saves_and_the_command_can_read_the_terminal),
          LOOPBACK_TEST(to_the_wrapper_to_a_rank_or_to_all_twice),
          LOOPBACK_TEST(a_slow_save_commits_before_the_launcher_hears),
          TEST(a_stop_outlives_a_killed_daemon), TEST(a_job_that_has_not_opened_is_just_ended),
          TEST(a_killed_wrapper_takes_its_command_along), TEST(it_works_as_process_one),
          TEST(a_storm_of_signals_tears_no_snapshot),
          TEST(the_programs_own_handler_is_still_called),
          CLUSTER_TEST(settings_reach_open_mpis_other_hosts),
          TEST(a_suspended_job_is_woken_to_stop))
