/* Programs in Fortran, Python and C++: killed and resumed, and reading each other's snapshots. */
#include "tests/support/harness.h"

#define HERE SOURCE_DIR "/tests/bindings/"
#define TRAIN "test-python " SOURCE_DIR "/examples/python/train.py"
#define MPIRUN                                                                                     \
    "ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0 mpirun.openmpi --allow-run-as-root "                \
    "--oversubscribe --bind-to none --mca mpi_yield_when_idle 1 --mca pml ob1 --mca btl self,tcp " \
    "--mca btl_tcp_if_include lo --mca oob_tcp_if_include lo"

static process *start(const char *command, int64_t steps)
{
    return START("sh", "-c", text("exec env %s %lld", command, (long long)steps));
}

/* Starts a run too long to end, saves it and kills it. Gives the step that was saved. */
static int64_t save_and_kill(const char *job, const char *command)
{
    process *running = start(command, 2000000000);
    wait_for_output(running, "from step 0");
    RUN_OK("ckpt-request", job);
    kill_process(running);
    return newest(job, "step");
}

static void expect_to_resume(const char *job, const char *command)
{
    int64_t saved = save_and_kill(job, command);
    process *resumed = expect_exit(start(command, saved + 150), 0);
    assert_true(saved > 0 && last_number(output(resumed), "from step ") == saved);
    RUN_OK("mv", text("%s.out", job), "resumed");
    assert_contains(output(expect_exit(start(command, saved + 150), 0)), "from step 0");
    RUN_OK("cmp", text("%s.out", job), "resumed");
}

static void fortran_resumes_after_a_kill(void **)
{
    expect_to_resume("wave", "wave");
}

static void cpp_resumes_after_a_kill(void **)
{
    expect_to_resume("colony", "colony");
}

static void python_resumes_after_a_kill(void **)
{
    expect_to_resume("train", TRAIN);
}

static void python_stops_when_asked_and_passes_the_selftest(void **)
{
    process *running = start("ckpt-restart train -- " TRAIN, 2000000000);
    wait_for_output(running, "from step 0");
    send_signal(running, SIGTERM);
    assert_contains(errors(expect_exit(running, 85)), "saved and stopped");
    assert_false(file_exists("train.out"));
    expect_exit(start("ckpt-restart --selftest other -- " TRAIN, 300), 0);
}

static void fortran_resumes_on_another_number_of_ranks(void **)
{
    process *running = start(MPIRUN " -n 3 plate-mpi", 2000000000);
    wait_for_output(running, "from step 0");
    RUN_OK("ckpt-request", "--term", "plate");
    expect_exit(running, 0);
    int64_t saved = newest("plate", "step");
    process *resumed = expect_exit(start(MPIRUN " -n 2 plate-mpi", saved + 101), 0);
    assert_int_equal(last_number(output(resumed), "from step "), saved);
    expect_exit(start("CKPT_JOB=straight " MPIRUN " -n 1 plate-mpi", saved + 101), 0);
    RUN_OK("test-python", "-c",
           "import ckpt\n"
           "two, one = (ckpt.Store()[job][-1] for job in ('plate', 'straight'))\n"
           "assert two['grid'].shape == (96, 96) and two.rank(1)['grid'].shape == (96, 48)\n"
           "assert (two['grid'][...] == one['grid'][...]).all() and one['grid'][50, 50] > 0\n");
}

static void each_language_resumes_the_others(void **)
{
    const struct {
        const char *command, *author;
    } languages[] = {{"exchange-fortran", "fortran"},
                     {"exchange-cpp", "c++ 17."},
                     {"test-python " HERE "exchange.py", "python3"}};
    const int turns[] = {0, 1, 2, 0, 2, 1, 0};
    setenv("CKPT_EVERY", "off", 1);
    for (int i = 0; i < 7; i++)
        assert_string_equal(output(RUN_OK("sh", "-c", languages[turns[i]].command)),
                            text("%s %d\n", i ? languages[turns[i - 1]].author : "nobody", i));
}

static void the_fortran_module_passes_its_checks(void **)
{
    const char *listed = output(RUN_OK("checks-fortran"));
    assert_contains(listed, "copy 12 bytes from memory 8 to packed 4\n");
    assert_contains(listed, "copy 8 bytes from packed 204 to memory 108\n");
    assert_contains(listed, "char[4]: \"text\"");
}

static process *compile_call(const char *declaration, const char *argument)
{
    write_file("call.f90", text("use ckpt\ntype(ckpt_job) :: job\n%s :: a(3)\n"
                                "call ckpt_protect(job, 'a', %s)\nend\n",
                                declaration, argument));
    return START(FC, "-fsyntax-only", "-I" BUILD_DIR "/bindings/fortran/modules", "call.f90");
}

static void fortran_temporaries_do_not_compile(void **)
{
    expect_exit(compile_call("real, target", "a"), 0);
    expect_failure(compile_call("real", "a"));
    expect_failure(compile_call("real, target", "2*a"));
    expect_failure(compile_call("real, target", "(a)"));
    expect_failure(compile_call("real, target", "a([1, 3])"));
    expect_failure(compile_call("real, target", "1.0"));
}

static void python_values_come_back(void **)
{
    RUN_OK("test-python", HERE "check_values.py");
}

static void python_jobs_pass_their_checks(void **)
{
    RUN_OK("test-python", HERE "check_job.py");
}

static void python_resumes_on_another_number_of_ranks(void **)
{
    RUN_OK("test-python", HERE "check_ranks.py");
}

static void python_blocks_resume_under_mpirun(void **)
{
    const int sizes[] = {3, 2, 4};
    for (int step = 0; step < 3; step++) {
        const char *command =
            text("%s -n %d test-python %s job", MPIRUN, sizes[step], HERE "check_ranks.py");
        const char *printed = output(expect_exit(start(command, step + 1), 0));
        assert_int_equal(*printed, '0' + step);
        assert_int_equal(newest("job", "ranks"), sizes[step]);
    }
}

TEST_MAIN(TEST(fortran_resumes_after_a_kill), TEST(cpp_resumes_after_a_kill),
          TEST(python_resumes_after_a_kill), TEST(python_stops_when_asked_and_passes_the_selftest),
          TEST(fortran_resumes_on_another_number_of_ranks), TEST(each_language_resumes_the_others),
          TEST(the_fortran_module_passes_its_checks), TEST(fortran_temporaries_do_not_compile),
          TEST(python_values_come_back), TEST(python_jobs_pass_their_checks),
          TEST(python_resumes_on_another_number_of_ranks), TEST(python_blocks_resume_under_mpirun))
