/* Ranks that fail, are absent or disagree. They are plain processes, which no launcher kills. */
#include "tests/parallel/cluster.h"

enum { RANKS = 4 };

static void start_ranks(process **ranks, int size, const char *launch, const char *options)
{
    for (int rank = 0; rank < size; rank++)
        ranks[rank] = start_rank(nullptr, launch, rank, size, options);
}

static void run_ranks(const char *launch, const char *options, int64_t restored)
{
    process *ranks[RANKS];
    start_ranks(ranks, RANKS, launch, options);
    for (int rank = 0; rank < RANKS; rank++)
        assert_int_equal(resumed_step(expect_exit(ranks[rank], 0)), restored);
}

static void a_rank_killed_during_a_save_fails_it_for_the_others(void **)
{
    process *ranks[RANKS];
    setenv("CKPT_STAGING", "8M", 1);
    faults_enable();
    run_ranks("first", "--bytes=30000000 --steps=1 --save-every=1 --no-finish", 0);

    /* With the disk held, staging fills, and no rank gets to the end of its capture. */
    start_ranks(ranks, RANKS, "second",
                "--bytes=30000000 --steps=2 --save-every=1 --wait --no-finish --start-on=go");
    for (int rank = 0; rank < RANKS; rank++)
        assert_int_equal(resumed_step(ranks[rank]), 1);
    fault_set((fault){.calls = FAULT_WRITE, .hold = true});
    write_file("go", "");
    WAIT_UNTIL(fault_hits());
    kill_process(ranks[2]);
    fault_clear();

    assert_null(strstr(output(ranks[2]), "saved"));
    for (int rank = 0; rank < RANKS; rank++)
        if (rank != 2) {
            assert_contains(output(expect_exit(ranks[rank], 1)), text("error %d", CKPT_ERANK));
            assert_contains(errors(ranks[rank]), "rank 2");
        }
    assert_int_equal(json_array_size(snapshots("job")), 1);
    run_ranks("third", "--bytes=30000000 --check", 1);
}

static void lost_ranks_are_a_failure_whatever_their_launcher_says(void **)
{
    process *restart = START(
        "ckpt-restart", "job", "--", "sh", "-c",
        "export CKPT_SIZE=2; CKPT_RANK=0 testjob & CKPT_RANK=1 testjob & echo victim $!; wait");
    wait_for_output(restart, "victim");
    wait_for_output(restart, "fresh\n");
    kill_pid((pid_t)last_number(output(restart), "victim "));
    assert_contains(errors(expect_exit(restart, 1)), "job failed");
}

static void a_lone_rank_is_told_who_is_absent(void **)
{
    setenv("CKPT_TIMEOUT", "1s", 1);
    process *lone = expect_exit(start_rank(nullptr, "one", 0, RANKS, ""), 1);
    assert_string_equal(output(lone), text("error %d\n", CKPT_ETIMEOUT));
    assert_true(has_printed(lone, "1-3") || has_printed(lone, "1, 2, 3"));
    assert_contains(errors(lone), "CKPT_SIZE");
}

static void ranks_without_rank_0_time_out_too(void **)
{
    setenv("CKPT_TIMEOUT", "1s", 1);
    process *lone = expect_exit(start_rank(nullptr, "one", 3, RANKS, ""), 1);
    assert_string_equal(output(lone), text("error %d\n", CKPT_ETIMEOUT));
    assert_contains(errors(lone), "rank 0");
}

static void private_state_is_refused_on_another_number_of_ranks(void **)
{
    process *ranks[3];
    run_ranks("four", "--steps=5 --save-every=5 --no-finish", 0);
    start_ranks(ranks, 3, "three", "--steps=9");
    for (int rank = 0; rank < 3; rank++) {
        assert_string_equal(output(expect_exit(ranks[rank], 1)),
                            text("error %d\n", CKPT_EMISMATCH));
        assert_contains(errors(ranks[rank]), "4 ranks");
        assert_contains(errors(ranks[rank]), " 3");
    }
    run_ranks("four-again", "--check", 5);
}

static void one_rank_s_mismatch_stops_them_all(void **)
{
    process *ranks[RANKS];
    run_ranks("first", "--steps=5 --save-every=5 --no-finish", 0);
    for (int rank = 0; rank < RANKS; rank++)
        ranks[rank] = start_rank(nullptr, "second", rank, RANKS, rank == 1 ? "--bytes=800" : "");
    for (int rank = 0; rank < RANKS; rank++) {
        assert_null(strstr(output(expect_exit(ranks[rank], 1)), "restored"));
        assert_contains(errors(ranks[rank]), "cells");
    }
}

static void ranks_that_save_different_steps_make_no_snapshot(void **)
{
    process *ranks[] = {start_rank(nullptr, "one", 0, 2, "--steps=5 --save-every=5 --wait"),
                        start_rank(nullptr, "one", 1, 2, "--steps=6 --save-every=6 --wait")};
    for (int rank = 0; rank < 2; rank++)
        assert_contains(output(expect_exit(ranks[rank], 1)), text("error %d", CKPT_ERANK));
    assert_int_equal(newest("job", "seq"), -1);
}

static void a_rank_of_another_launch_cannot_join(void **)
{
    process *first = start_rank(nullptr, "one", 0, 2, "");
    WAIT_UNTIL(find_daemon(STORE));
    process *stranger =
        start_on(nullptr, "CKPT_TIMEOUT=1s CKPT_LAUNCH=two CKPT_RANK=1 CKPT_SIZE=2 testjob");
    assert_null(strstr(output(expect_exit(stranger, 1)), "fresh"));
    assert_string_equal(output(first), "");
    process *second = start_rank(nullptr, "one", 1, 2, "");
    assert_int_equal(resumed_step(first) + resumed_step(second), 0);
}

static void random_kills_of_ranks_and_daemons_lose_nothing(void **)
{
    int64_t durable = 0;
    for (int round = 0; round < campaign(15); round++) {
        process *ranks[RANKS];
        start_ranks(ranks, RANKS, text("%d", round), "--bytes=600000 --save-every=2 --wait");
        int64_t step = resumed_step(ranks[0]);
        assert_in_range(step, durable, INT64_MAX);
        for (int rank = 1; rank < RANKS; rank++)
            assert_int_equal(resumed_step(ranks[rank]), step);
        pause_for((double)random_below(80) / 1000);
        if (round % 2)
            kill_daemon(STORE);
        uint64_t first = random_below(RANKS);
        for (uint64_t i = 0; i < RANKS; i++) {
            process *rank = ranks[(first + i) % RANKS];
            kill_process(rank);
            pause_for((double)random_below(10) / 1000);
            int64_t reported = last_number(output(rank), "durable ");
            durable = reported > durable ? reported : durable;
        }
    }
}

TEST_MAIN(TEST(a_rank_killed_during_a_save_fails_it_for_the_others),
          TEST(lost_ranks_are_a_failure_whatever_their_launcher_says),
          TEST(a_lone_rank_is_told_who_is_absent), TEST(ranks_without_rank_0_time_out_too),
          TEST(private_state_is_refused_on_another_number_of_ranks),
          TEST(one_rank_s_mismatch_stops_them_all),
          TEST(ranks_that_save_different_steps_make_no_snapshot),
          TEST(a_rank_of_another_launch_cannot_join),
          TEST(random_kills_of_ranks_and_daemons_lose_nothing))
