/* The tree and LAMMPS examples, killed and resumed. */
#include <sys/stat.h>
#include <unistd.h>

#include "tests/parallel/cluster.h"

static off_t size_of(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? status.st_size : 0;
}

/* Saves the running job, and kills it once its log has gone past the snapshot. */
static void save_then_kill(process *run, const char *job, const char *log)
{
    wait_for_output(run, " at step ");
    RUN_OK("ckpt-request", job);
    off_t length = size_of(log);
    WAIT_UNTIL(size_of(log) > length);
    kill_process(run);
}

static void equals_a_straight_run(const char *program, const char *job, const char *log)
{
    save_then_kill(START(program, "1000000000"), job, log);
    const char *steps = text("%lld", (long long)newest(job, "step") + 100);
    process *resumed = RUN_OK(program, steps);
    assert_contains(errors(resumed), "resumed at step");
    assert_true(size_of(text("%s.cut-1", log)) > 0);

    assert_true(mkdir("straight", 0700) == 0 && chdir("straight") == 0);
    process *straight = RUN_OK(program, steps);
    assert_string_equal(output(resumed), output(straight));
    assert_string_equal(read_file(text("../%s", log)), read_file(log));
}

static void the_tree_and_its_log_equal_a_straight_run(void **)
{
    equals_a_straight_run("tree-example", "tree", "tree.log");
}

static void a_run_killed_before_its_first_save_leaves_no_rows(void **)
{
    process *run = START("tree-example", "1000000000");
    WAIT_UNTIL(size_of("tree.log") > 0);
    kill_process(run);
    const char *killed = read_file("tree.log");
    assert_contains(errors(RUN_OK("tree-example", "3")), "started at step 0");
    assert_string_equal(read_file("tree.log.cut-1"), killed);
    assert_in_range(size_of("tree.log"), 40, 80);
}

static void lammps_energies_equal_a_straight_run(void **)
{
    equals_a_straight_run("melt", "melt", "melt.log");
}

static void lammps_resumes_on_another_number_of_ranks(void **)
{
    save_then_kill(START("melt", "1000000000"), "melt", "melt.log");
    unlink("melt.restart");
    int64_t step = newest("melt", "step");
    process *run = RUN_OK("mpirun.openmpi", "--allow-run-as-root", "--oversubscribe", "-n", "2",
                          "melt", text("%lld", (long long)step + 20));
    assert_int_equal(last_number(errors(run), "resumed at step "), step);
    assert_int_equal(newest("melt", "ranks"), 2);
    assert_contains(read_file("melt.log"), text("\n%lld -", (long long)step + 20));
}

TEST_MAIN(TEST(the_tree_and_its_log_equal_a_straight_run),
          TEST(a_run_killed_before_its_first_save_leaves_no_rows),
          LOOPBACK_TEST(lammps_energies_equal_a_straight_run),
          LOOPBACK_TEST(lammps_resumes_on_another_number_of_ranks))
