/* A program, or a launch, that does not fit what is stored. */
#include <sched.h>
#include <sys/mount.h>

#include "tests/e2e/e2e.h"

enum { STEP = 7, UNTOUCHED = 0x5a };

static void save_a_grid_of_100_doubles(void)
{
    int64_t step = STEP;
    double grid[100] = {1.5};
    ckpt_job *job = resume_job(&step, CKPT_FRESH);
    assert_ckpt(ckpt_protect(job, "grid", grid, 100, CKPT_DOUBLE), CKPT_OK);
    assert_ckpt(ckpt_save(job, step), CKPT_OK);
    assert_ckpt(ckpt_close(job), CKPT_OK);
}

typedef struct {
    size_t count; /* 0: no grid */
    const ckpt_type *type;
    bool extra;
    const char *words[3]; /* that the error must hold */
} misfit;

static void expect_refusal(const misfit *program)
{
    int64_t step = -1, memory[121], before[121];
    memset(memory, UNTOUCHED, sizeof memory);
    memcpy(before, memory, sizeof memory);
    ckpt_job *job = open_job(&step);
    if (program->count)
        assert_ckpt(ckpt_protect(job, "grid", memory, program->count, program->type), CKPT_OK);
    if (program->extra)
        assert_ckpt(ckpt_protect(job, "extra", &memory[120], 1, CKPT_INT64), CKPT_OK);
    assert_ckpt(ckpt_resume(job), CKPT_EMISMATCH);
    for (size_t i = 0; i < 3; i++)
        assert_contains(ckpt_error(), program->words[i]);
    assert_int_equal(step, -1);
    assert_memory_equal(memory, before, sizeof memory);
    assert_ckpt(ckpt_save(job, 1), CKPT_EORDER);
    assert_ckpt(ckpt_close(job), CKPT_OK);
}

static void other_regions_are_refused_by_name_and_no_memory_is_touched(void **)
{
    const misfit programs[] = {
        {100, CKPT_INT64, false, {"grid", "double", "int64"}},
        {120, CKPT_DOUBLE, false, {"grid", "100", "120"}},
        {100, CKPT_DOUBLE, true, {"extra", "int64", "CKPT_OPTIONAL"}},
        {0, nullptr, false, {"grid", "100", "double"}},
    };
    save_a_grid_of_100_doubles();
    for (size_t i = 0; i < sizeof programs / sizeof *programs; i++)
        expect_refusal(&programs[i]);
    assert_int_equal(json_array_size(snapshots("job")), 1);
}

static ckpt_job *resume_the_grid(int64_t *step, double *grid)
{
    ckpt_job *job = open_job(step);
    assert_ckpt(ckpt_protect(job, "grid", grid, 100, CKPT_DOUBLE), CKPT_OK);
    assert_ckpt(ckpt_resume(job), CKPT_RESTORED);
    assert_int_equal(*step, STEP);
    return job;
}

static void a_loop_that_resets_its_counter_or_repeats_a_step_is_caught(void **)
{
    int64_t step;
    double grid[100];
    save_a_grid_of_100_doubles();
    for (int64_t first = 1; first <= STEP; first += STEP - 1) {
        ckpt_job *job = resume_the_grid(&step, grid);
        step = first;
        grid[0] += 1;
        assert_ckpt(ckpt_step(job, step), CKPT_EORDER);
        assert_contains(ckpt_error(), text("%d", STEP));
        assert_contains(ckpt_error(), "loop");
        ckpt_close(job);
    }
    assert_int_equal(json_array_size(snapshots("job")), 1);
}

static void a_loop_with_its_safe_point_at_the_top_is_fine(void **)
{
    int64_t step;
    double grid[100];
    save_a_grid_of_100_doubles();
    ckpt_job *job = resume_the_grid(&step, grid);
    assert_ckpt(ckpt_step(job, step), CKPT_OK);
    assert_ckpt(ckpt_step(job, ++step), CKPT_OK);
    assert_ckpt(ckpt_close(job), CKPT_OK);
}

static void another_fixed_parameter_is_refused_with_both_values(void **)
{
    SAVE_THREE_TIMES("--mesh=4096");
    process *job = RUN_FAILS("testjob", "--mesh=8192", "--steps=40");
    assert_string_equal(output(job), text("error %d\n", CKPT_EMISMATCH));
    assert_contains(errors(job), "mesh");
    assert_contains(errors(job), "4096");
    assert_contains(errors(job), "8192");
    assert_int_equal(RESTORED_STEP("--mesh=4096"), 30);
}

static void other_arguments_are_refused_with_both_lines_and_the_ways_on(void **)
{
    SAVE_THREE_TIMES("--no-fixed");
    process *job = RUN_FAILS("testjob", "--no-fixed", "--steps=44");
    assert_string_equal(output(job), text("error %d\n", CKPT_EMISMATCH));
    const char *words[] = {"--steps=30", "--steps=44", "--fresh", "CKPT_ARGS=any"};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        assert_contains(errors(job), words[i]);

    assert_int_equal(resumed_step(SAVE_THREE_TIMES("--no-fixed")), 30);
    job = RUN_OK("CKPT_ARGS=any", "testjob", "--no-fixed", "--check");
    assert_int_equal(resumed_step(job), 30);
    job = RUN_OK("ckpt-restart", "--fresh", "job", "--", "testjob", "--no-fixed", "--steps=44");
    assert_int_equal(resumed_step(job), 0);
}

static void a_name_that_leaves_the_store_is_refused(void **)
{
    const char *names[] = {"../out", "a/b", "..", "."};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        ckpt_job *job;
        assert_ckpt(ckpt_open(names[i], nullptr, &job), CKPT_EINVAL);
        assert_contains(ckpt_error(), names[i]);
        assert_null(job);
    }
    assert_string_equal(output(RUN_OK("ls")), "");
}

static void a_finished_run_is_not_resumed(void **)
{
    assert_contains(output(RUN_OK("testjob", "--steps=5")), "finished 5");
    process *again = RUN_OK("ckpt-restart", "job");
    assert_true(has_printed(again, "finished"));
    assert_null(strstr(output(again), "finished 5\n"));
    assert_int_equal(resumed_step(RUN_OK("testjob", "--steps=5")), 0);
}

static void a_read_only_store_is_refused_with_a_way_on_that_works(void **)
{
    SAVE_THREE_TIMES("--mesh=1");
    WAIT_UNTIL(!find_daemon(STORE));
    enter_namespaces(CLONE_NEWNS);
    mount_for_test(scratch_path(STORE), scratch_path(STORE), nullptr, MS_BIND, nullptr);
    assert_int_equal(mount(nullptr, STORE, nullptr, MS_REMOUNT | MS_BIND | MS_RDONLY, nullptr), 0);
    process *refused[] = {RUN_FAILS("testjob", "--mesh=1"), RUN_FAILS("testjob", "--name=new"),
                          RUN_FAILS("ckpt", "pin", "job")};
    for (size_t i = 0; i < sizeof refused / sizeof *refused; i++)
        assert_contains(errors(refused[i]),
                        "Read-only file system; name a store that you can write");
    RUN_OK("sh", "-c", "mkdir mine && cp -r " STORE "/job mine");
    setenv("CKPT_STORE", "mine", 1);
    assert_int_equal(RESTORED_STEP("--mesh=1"), 30);
}

TEST_MAIN(TEST(other_regions_are_refused_by_name_and_no_memory_is_touched),
          TEST(a_loop_that_resets_its_counter_or_repeats_a_step_is_caught),
          TEST(a_loop_with_its_safe_point_at_the_top_is_fine),
          TEST(another_fixed_parameter_is_refused_with_both_values),
          TEST(other_arguments_are_refused_with_both_lines_and_the_ways_on),
          TEST(a_name_that_leaves_the_store_is_refused), TEST(a_finished_run_is_not_resumed),
          TEST(a_read_only_store_is_refused_with_a_way_on_that_works))
