/* The example that a new user meets first. */
#include "tests/e2e/e2e.h"

#ifdef __SANITIZE_ADDRESS__
#define DEMO_STEPS "600" /* each takes ten times as long */
#else
#define DEMO_STEPS nullptr
#endif

static void the_demo_ends_with_identical_results(void **)
{
    process *demo = RUN_OK(SOURCE_DIR "/examples/heat/demo", DEMO_STEPS);
    assert_contains(output(demo), "heat@2");
    assert_contains(output(demo), "heat: resumed at step");
    assert_contains(output(demo), "The results are identical.");
}

static void a_solver_stopped_again_and_again_equals_a_straight_run(void **)
{
    int64_t step = 0;
    for (int launch = 0; launch < 6; launch++) {
        process *heat = START("heat", "200", "1000000000");
        wait_for_output(heat, text("ed at step %lld of", (long long)step));
        RUN_OK("ckpt-request", "--term", "heat");
        step = last_number(output(expect_exit(heat, 0)), "stopped at step ");
    }
    const char *steps = text("%lld", (long long)step + 10);
    assert_contains(output(RUN_OK("heat", "200", steps, "resumed")), "resumed");
    RUN_OK("CKPT_JOB=straight", "heat", "200", steps, "straight");
    RUN_OK("cmp", "resumed", "straight");
}

TEST_MAIN(TEST(the_demo_ends_with_identical_results),
          TEST(a_solver_stopped_again_and_again_equals_a_straight_run))
