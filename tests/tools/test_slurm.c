/* The shipped batch script, under a real Slurm of the test's own. */
#include <unistd.h>

#include "tests/tools/tools.h"

#define SCRIPT SOURCE_DIR "/etc/slurm.sbatch"
#define SBATCH "sbatch", "--output=log-%a"
#define HELD_JOB "job", "sample", "300", "slow"
#define LOG "log-4294967294" /* %a outside an array */

static void start_slurm(void)
{
    setenv("SLURM_CONF", scratch_path("slurm/slurm.conf"), 1);
    RUN_OK(SOURCE_DIR "/tests/tools/start-slurm");
    WAIT_UNTIL(strstr(output(RUN("sinfo", "--noheader", "--format=%T")), "idle"));
    write_file("hold", "");
}

static bool is_in_state(const char *id, const char *state)
{
    return strstr(output(RUN_OK("squeue", "-h", "--states=all", "-j", id, "-o", "%T")), state);
}

static void await_state(const char *id, const char *state)
{
    WAIT_UNTIL(is_in_state(id, state));
}

static void await_log(const char *log, const char *part, int times)
{
    for (double since = now(); occurrences(read_file(log), part) < times; pause_for(0.05))
        wait_a_moment(since, text("%d of \"%s\" in:\n%s", times, part, read_file(log)));
}

/* Shortens the pause after a requeue. With none, slurmd refuses the job as one it has just killed.
 */
static void run_again(const char *id)
{
    await_state(id, "PENDING");
    RUN_OK("scontrol", "update", text("job=%s", id), "StartTime=now+2");
}

static void a_run_goes_through_a_warning_a_requeue_and_scancel(void **)
{
    const char *result = straight_result("300");
    start_slurm();
    RUN_OK(SBATCH, "--ntasks=2", SCRIPT, HELD_JOB);
    await_log(LOG, "fresh\n", 2);
    RUN_OK("scancel", "--signal=USR1", "1");
    run_again("1");
    await_log(LOG, "restored", 2);
    assert_int_equal(newest("job", "ranks"), 2);

    RUN_OK("scancel", "1");
    await_state("1", "CANCELLED");
    assert_contains(read_file(LOG), "not requeueing");
    assert_int_equal(newest("job", "seq"), 2);

    assert_int_equal(unlink("hold"), 0);
    RUN_OK(SBATCH, "--ntasks=2", SCRIPT, HELD_JOB);
    await_state("2", "COMPLETED");
    assert_int_equal(occurrences(read_file(LOG), result), 2);
}

static void array_tasks_have_their_own_state_and_requeue_alone(void **)
{
    start_slurm();
    RUN_OK(SBATCH, "--array=1-2", SCRIPT, HELD_JOB);
    await_log("log-1", "fresh\n", 1);
    await_log("log-2", "fresh\n", 1);
    RUN_OK("scancel", "--batch", "--signal=USR1", "1_2");
    run_again("1_2");
    await_log("log-2", "restored", 1);
    assert_int_equal(unlink("hold"), 0);
    await_state("1_1", "COMPLETED");
    await_state("1_2", "COMPLETED");
    assert_int_equal(newest("job.1", "seq"), 1);
    assert_int_equal(newest("job.2", "seq"), 2);
}

static void a_requeued_script_meets_its_deadline_and_rewinds_once(void **)
{
    RUN_OK(THREE_SNAPSHOTS);
    start_slurm();
    write_file("script", "#!/bin/sh\n"
                         "mkdir once && scontrol update job=$SLURM_JOB_ID EndTime=now+6\n"
                         "exec ckpt-restart --requeue --seq 1 job -- srun testjob --pace=300\n");
    RUN_OK(SBATCH, "--time=10", "--open-mode=append", "script");
    await_log(LOG, "is requeued", 1);
    assert_contains(read_file(LOG), "restored 10\n");
    int64_t stopped_at = newest("job", "step");
    assert_true(stopped_at > 10);
    run_again("1");
    await_log(LOG, text("restored %d\n", (int)stopped_at), 1);
}

TEST_MAIN(LOOPBACK_TEST(a_run_goes_through_a_warning_a_requeue_and_scancel),
          LOOPBACK_TEST(array_tasks_have_their_own_state_and_requeue_alone),
          LOOPBACK_TEST(a_requeued_script_meets_its_deadline_and_rewinds_once))
