/* The harness must see what it claims to see, or every test above it proves nothing. */
#include <errno.h>

#include "tests/support/harness.h"

static void a_program_s_output_status_and_variables_are_seen(void **)
{
    process *p = RUN("WHO=you", "sh", "-c", "echo step 7 $WHO step 12; echo no >&2; exit 3");
    assert_int_equal(p->status, 3);
    assert_string_equal(output(p), "step 7 you step 12\n");
    assert_string_equal(errors(p), "no\n");
    assert_int_equal(last_number(output(p), "step "), 12);
    assert_null(getenv("WHO"));
}

static void a_detached_process_is_found_and_killed(void **)
{
    pid_t pid;
    RUN_OK("setsid", "--fork", "sleep", "1000");
    WAIT_UNTIL(find_processes("sleep 1000", &pid, 1));
    kill_pid(pid);
    assert_int_equal(find_processes("*", &pid, 1), 0);
}

/* The shim acts on any program of the daemon's name. */
static void the_shim_fails_the_chosen_write_in_the_store(void **)
{
    const char *script = "for f in out in/a in/b in/c; do echo $f > $f; done";
    RUN_OK("sh", "-c", "mkdir in && ln -s /bin/sh ckptd");
    faults_enable();
    fault_set((fault){.calls = FAULT_WRITE, .skip = 1, .count = 1, .error = ENOSPC});
    RUN_OK("./ckptd", "-c", script, "--store", scratch_path("in"));
    assert_string_equal(output(RUN_OK("cat", "out", "in/a", "in/b", "in/c")), "out\nin/a\nin/c\n");
    assert_int_equal(fault_hits(), 1);
}

TEST_MAIN(TEST(a_program_s_output_status_and_variables_are_seen),
          TEST(a_detached_process_is_found_and_killed),
          TEST(the_shim_fails_the_chosen_write_in_the_store))
