#include <ckpt.h>

#include "tests/tools/tools.h"

#define SELFTEST(...) "ckpt-restart", "--selftest", "job", "--", __VA_ARGS__

static const char *fault_found(const char *trait)
{
    const char *verdict = output(expect_exit(START(SELFTEST("sample", "1000", trait)), 1));
    assert_contains(verdict, "Region 'grid' differs");
    assert_int_equal(occurrences(verdict, "Region"), 1);
    return verdict;
}

static void a_sound_program_passes_and_nothing_is_left(void **)
{
    assert_contains(output(RUN_OK(SELFTEST("sample", "1000", "seeded"))), "up to step 20");
    assert_contains(output(RUN_OK(SELFTEST("sample", "1000", "hundreds"))), "steps 300 and 400");
    assert_contains(output(RUN_OK(SELFTEST("sample", "8"))), "up to step 8");
    assert_null(strstr(output(RUN_OK("ls")), "ckpt-s"));
}

static void a_swapped_buffer_is_named(void **)
{
    assert_contains(fault_found("swap"), "ckpt_protect_ref");
}

static void forgotten_state_is_told_from_an_unrepeatable_program(void **)
{
    assert_contains(fault_found("noise"), "not protected");
    assert_contains(fault_found("clock"), "the clock");
}

static void a_program_that_cannot_be_tested_does_not_pass(void **)
{
    assert_contains(errors(RUN_FAILS(SELFTEST("true"))), "ckpt_open");
    assert_contains(errors(RUN_FAILS(SELFTEST("sample", "3"))), "at least 6");
    assert_contains(errors(RUN_FAILS(SELFTEST("sh", "-c", "echo oops; exit 3"))), "oops");
    assert_contains(errors(RUN_FAILS(SELFTEST("sample", "99", "finishes"))), "CKPT_STOP");
    assert_contains(errors(RUN_FAILS(SELFTEST("sample", "99", "deaf", "finishes"))), "CKPT_STOP");
}

static int save_with_a_log(void *)
{
    ckpt_job *job;
    return ckpt_open("job", nullptr, &job) < 0 || ckpt_protect_log(job, "log", "log") < 0 ||
           ckpt_resume(job) < 0 || ckpt_save(job, 1) < 0 || ckpt_close(job) < 0;
}

static void a_parallel_job_passes(void **)
{
    RUN_OK(SELFTEST(HYDRA, "testjob"));
}

static void the_log_of_an_unfinished_run_is_spared(void **)
{
    write_file("log", "");
    expect_exit(start_function(save_with_a_log, nullptr), 0);
    assert_contains(errors(RUN_FAILS(SELFTEST("sample", "1000"))), "unfinished run");
    RUN_OK("sh", "-c",
           "mkdir other && cd other && ckpt-restart --store ../" STORE
           " --selftest job -- sample 8");
}

TEST_MAIN(TEST(a_sound_program_passes_and_nothing_is_left), TEST(a_swapped_buffer_is_named),
          TEST(forgotten_state_is_told_from_an_unrepeatable_program),
          TEST(a_program_that_cannot_be_tested_does_not_pass), LOOPBACK_TEST(a_parallel_job_passes),
          TEST(the_log_of_an_unfinished_run_is_spared))
