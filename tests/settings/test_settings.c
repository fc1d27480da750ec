#include <sys/stat.h>
#include <unistd.h>

#include "libckpt/job/settings.h"
#include "tests/tools/tools.h"

#define PLACEMENT(...) output(RUN_OK(__VA_ARGS__, "placement"))
#define REFUSAL(...) errors(RUN_FAILS(__VA_ARGS__, "placement"))
#define SLURM_STEP "SLURM_JOB_ID=7", "SLURM_STEP_ID=1", "SLURM_PROCID=2", "SLURM_STEP_NUM_TASKS=4"

static void release(void *settings)
{
    ckpt__settings_clear(settings);
    free(settings);
}

static const ckpt__settings *resolve(const ckpt_options *options)
{
    ckpt__settings *settings = at_test_end(calloc(1, sizeof *settings), release);
    if (ckpt__settings_resolve("job", options, settings) < 0)
        fail_with("%s", ckpt_error());
    return settings;
}

static void variables_override_options_unless_blank(void **)
{
    ckpt_options options = CKPT_OPTIONS_INIT;
    options.keep = "5";
    options.every = "1h";
    options.staging = "64M";
    setenv("CKPT_KEEP", "7", 1);
    setenv("CKPT_EVERY", "", 1);
    setenv("CKPT_STAGING", "  ", 1);
    setenv("CKPT_FROM", " Fresh", 1);
    const ckpt__settings *settings = resolve(&options);
    assert_string_equal(settings->keep, "7");
    assert_string_equal(settings->every, "1h");
    assert_int_equal(settings->staging, 64 << 20);
    assert_true(settings->fresh);
    assert_true(settings->timeout == 300);
    assert_true(sigisemptyset(&settings->signals));
}

static void a_deadline_joins_the_programs_triggers(void **)
{
    ckpt_options options = CKPT_OPTIONS_INIT;
    options.triggers = "every 10 steps";
    setenv("CKPT_DEADLINE", "@2000000000", 1);
    assert_string_equal(resolve(&options)->triggers, "every 10 steps; deadline @2000000000 stop");
}

static void every_spelling_of_a_store_is_one_path(void **)
{
    char *real = at_test_end(realpath(".", nullptr), free);
    assert_string_equal(resolve(nullptr)->store, text("%s/ckpt-store", real));
    assert_int_equal(mkdir("été 2", 0700), 0);
    assert_int_equal(symlink("été 2", "link"), 0);
    setenv("HOME", real, 1);
    for (const char *const *forms = WORDS("été 2", "./été 2//", "link/", "~/link"); *forms;
         forms++) {
        setenv("CKPT_STORE", *forms, 1);
        assert_string_equal(resolve(nullptr)->store, text("%s/été 2", real));
    }
}

static void a_wrong_variable_is_named(void **)
{
    const char *const *wrong =
        WORDS("CKPT_STAGING=64", "CKPT_TIMEOUT=1:30", "CKPT_TIMEOUT=0s", "CKPT_SIGNALS=KILL",
              "CKPT_ARGS=yes", "CKPT_FROM=0", "CKPT_JOB=../x", "CKPT_RANK=1", "CKPT_SIZE=4",
              "CKPT_DEADLINE=12");
    for (; *wrong; wrong++)
        assert_contains(REFUSAL(*wrong), text("%.*s", (int)strcspn(*wrong, "="), *wrong));
    assert_contains(REFUSAL("CKPT_RANK=4", "CKPT_SIZE=4"), "ranks count from 0");
}

static void array_tasks_get_names_of_their_own(void **)
{
    const char *const *tasks = WORDS("SLURM_ARRAY_TASK_ID=3", "PBS_ARRAY_INDEX=3", "PBS_ARRAYID=3",
                                     "LSB_JOBINDEX=3", "SGE_TASK_ID=3");
    for (; *tasks; tasks++)
        assert_string_equal(PLACEMENT(*tasks), "0/1 job.3 \n");
    assert_string_equal(PLACEMENT("SLURM_ARRAY_TASK_ID=0"), "0/1 job.0 \n");
    assert_string_equal(PLACEMENT("LSB_JOBINDEX=0", "SGE_TASK_ID=undefined"), "0/1 job \n");
    assert_string_equal(PLACEMENT("SLURM_ARRAY_TASK_ID=3", "CKPT_JOB=mine"), "0/1 mine \n");
}

static void only_a_slurm_step_has_ranks(void **)
{
    assert_string_equal(PLACEMENT("SLURM_JOB_ID=7", "SLURM_PROCID=0", "SLURM_NTASKS=4"),
                        "0/1 job \n");
    assert_string_equal(PLACEMENT(SLURM_STEP), "2/4 job slurm:7:1\n");
    assert_string_equal(PLACEMENT(SLURM_STEP, "CKPT_LAUNCH=x"), "2/4 job x/slurm:7:1\n");
    assert_string_equal(PLACEMENT(SLURM_STEP, "SLURM_PTY_PORT=9", "SLURM_TASK_PID=1"),
                        "0/1 job \n");
}

static void given_ranks_override_the_launcher(void **)
{
    assert_contains(PLACEMENT(SLURM_STEP, "CKPT_SIZE=1"), "0/1 job");
    assert_string_equal(PLACEMENT(SLURM_STEP, "CKPT_RANK=5", "CKPT_SIZE=8"), "5/8 job \n");
    ckpt_options options = {.struct_size = sizeof options, .rank = 1, .size = 2, .launch = "mine"};
    setenv("CKPT_SIZE", "rubbish", 1);
    const ckpt__settings *settings = resolve(&options);
    assert_int_equal(settings->rank, 1);
    assert_string_equal(settings->launch, "mine");
}

/* Checks that the output is that of two ranks with one launch id, and returns the id. */
static const char *launch_of(const char *lines, const char *family)
{
    assert_contains(lines, text("0/2 job %s:", family));
    const char *id = strstr(lines, family);
    id = text("%.*s", (int)strcspn(id, "\n"), id);
    assert_contains(lines, text("0/2 job %s\n", id));
    assert_contains(lines, text("1/2 job %s\n", id));
    return id;
}

static void real_launchers_name_each_launch_apart(void **)
{
    assert_string_not_equal(launch_of(PLACEMENT(OPEN_MPI), "ompi"),
                            launch_of(PLACEMENT(OPEN_MPI), "ompi"));
    assert_string_not_equal(launch_of(PLACEMENT(HYDRA), "hydra"),
                            launch_of(PLACEMENT(HYDRA, "sh", "-c", "$0; true"), "hydra"));
}

static void the_innermost_launcher_wins(void **)
{
    launch_of(PLACEMENT("RANK=5", "WORLD_SIZE=8", "OMPI_COMM_WORLD_RANK=6",
                        "OMPI_COMM_WORLD_SIZE=9", "SLURM_PROCID=0", "SLURM_STEP_NUM_TASKS=1",
                        HYDRA),
              "hydra");
    assert_string_equal(
        PLACEMENT(SLURM_STEP, "sh", "-c", "RANK=5 WORLD_SIZE=8 MASTER_PORT=99 $0; true"),
        "5/8 job torch:99\n");
}

static void open_mpi_ranks_read_forwarded_copies(void **)
{
    assert_contains(PLACEMENT("OMPI_CKPT_JOB=far", OPEN_MPI), "1/2 far ");
    assert_string_equal(PLACEMENT("OMPI_CKPT_JOB=far"), "0/1 job \n");
}

TEST_MAIN(TEST(variables_override_options_unless_blank),
          TEST(a_deadline_joins_the_programs_triggers), TEST(every_spelling_of_a_store_is_one_path),
          TEST(a_wrong_variable_is_named), TEST(array_tasks_get_names_of_their_own),
          TEST(only_a_slurm_step_has_ranks), TEST(given_ranks_override_the_launcher),
          LOOPBACK_TEST(real_launchers_name_each_launch_apart),
          LOOPBACK_TEST(the_innermost_launcher_wins),
          LOOPBACK_TEST(open_mpi_ranks_read_forwarded_copies))
