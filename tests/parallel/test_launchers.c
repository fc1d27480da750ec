/* Open MPI and MPICH on one host. */
#include "tests/parallel/cluster.h"

static void heat_resumes_on_other_numbers_of_ranks(void **)
{
    for (size_t i = 0; i < 2; i++)
        resume_heat_on(mpis[i], false, (const int[]){4, 3, 6}, 3);
}

/* Reads each rank's own counter, as a lone process. */
static void expect_one_step_number(int64_t seq, int64_t step)
{
    ckpt_job *job;
    setenv("CKPT_FROM", text("%lld", (long long)seq), 1);
    assert_ckpt(ckpt_open("ring", nullptr, &job), CKPT_OK);
    unsetenv("CKPT_FROM");
    assert_ckpt(ckpt_stored_ranks(job), 4);
    for (int rank = 0; rank < 4; rank++) {
        int64_t stored = -1;
        size_t count = 1;
        assert_ckpt(ckpt_read(job, rank, "step", &stored, &count, CKPT_INT64), CKPT_OK);
        assert_int_equal(stored, step);
    }
    assert_ckpt(ckpt_close(job), CKPT_OK);
}

static void request_at_random_times(const char *mpi, int pairs)
{
    setenv("CKPT_STORE", mpi, 1);
    setenv("CKPT_KEEP", text("%d", 2 * pairs + 1), 1);
    process *ring = launch(mpi, 4, false, "ring", "");
    wait_for_output(ring, "rank 0 is running");
    for (int i = 0; i < pairs; i++) {
        process *first = START("ckpt-request", "ring");
        pause_for((double)random_below(10000) / 1e6);
        RUN_OK("ckpt-request", "ring");
        expect_exit(first, 0);
    }
    RUN_OK("ckpt-request", "--term", "ring");
    expect_exit(ring, 0);

    json_t *list = snapshots("ring");
    assert_in_range(json_array_size(list), pairs + 1, 2 * pairs + 1);
    for (size_t i = 0; i < json_array_size(list); i++)
        expect_one_step_number(json_number_at(json_array_get(list, i), "seq"),
                               json_number_at(json_array_get(list, i), "step"));
}

static void skewed_ranks_that_block_on_each_other_agree_on_every_step(void **)
{
    request_at_random_times("openmpi", campaign(50));
    request_at_random_times("mpich", campaign(10));
}

static void the_halves_of_a_communicator_are_two_jobs(void **)
{
    for (size_t i = 0; i < 2; i++) {
        setenv("CKPT_STORE", mpis[i], 1);
        process *ring = launch(mpis[i], 4, false, "ring", "halves");
        wait_for_output(ring, "rank 0 is running");
        wait_for_output(ring, "rank 1 is running");
        RUN_OK("ckpt-request", "--term", "even");
        RUN_OK("ckpt-request", "--term", "odd");
        expect_exit(ring, 0);
        assert_int_equal(newest("even", "ranks"), 2);
        assert_int_equal(newest("odd", "ranks"), 2);
    }
}

TEST_MAIN(LOOPBACK_TEST(heat_resumes_on_other_numbers_of_ranks),
          LOOPBACK_TEST(skewed_ranks_that_block_on_each_other_agree_on_every_step),
          LOOPBACK_TEST(the_halves_of_a_communicator_are_two_jobs))
