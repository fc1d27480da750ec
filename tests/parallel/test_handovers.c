/* A ckptd dies at the worst moment, and all ranks must still agree on what happened. */
#include "tests/parallel/cluster.h"

typedef struct {
    process *ranks[2];
    pid_t daemons[2];
} pair;

/* Rank 0 runs on alpha and rank 1 on beta. Each waits for its own file before it steps. */
static pair start_pair(const char *options_0, const char *options_1)
{
    pair p = {};
    pid_t both[2];
    faults_enable();
    setenv("CKPT_TIMEOUT", "20s", 0);
    p.ranks[0] = start_rank("alpha", "one", 0, 2, text("--start-on=go0 %s", options_0));
    WAIT_UNTIL(file_exists(STORE "/job"));
    WAIT_UNTIL(find_processes("ckptd --store *", p.daemons, 1) == 1);
    p.ranks[1] = start_rank("beta", "one", 1, 2, text("--start-on=go1 %s", options_1));
    resumed_step(p.ranks[0]);
    resumed_step(p.ranks[1]);
    assert_int_equal(find_processes("ckptd --store *", both, 2), 2);
    p.daemons[1] = both[both[0] == p.daemons[0]];
    return p;
}

static void go(void)
{
    write_file("go0", "");
    write_file("go1", "");
}

/* Beta syncs the job's folder for its part, and then the owner does for the snapshot. */
static void kill_during_the_commit(pid_t daemon)
{
    fault_set((fault){.calls = FAULT_SYNC, .files = "*/job", .skip = 1, .hold = true});
    go();
    WAIT_UNTIL(fault_hits() && file_exists(STORE "/job/snapshot-000001.db"));
    kill_pid(daemon);
    fault_clear();
}

static void expect_both(const pair *p, const char *line)
{
    for (int rank = 0; rank < 2; rank++)
        assert_contains(output(expect_exit(p->ranks[rank], 0)), line);
}

static void a_committed_stop_outlives_its_owner(void **)
{
    setenv("CKPT_TRIGGERS", "step 10 stop", 1);
    pair p = start_pair("", "");
    kill_during_the_commit(p.daemons[0]);
    expect_both(&p, "stopped 10\n");
}

static void a_host_that_missed_the_last_commit_hears_of_it(void **)
{
    pair p = start_pair("--steps=5", "--steps=5");
    kill_during_the_commit(p.daemons[1]);
    expect_both(&p, "finished 5\n");
}

static void so_does_one_whose_launch_merely_closed(void **)
{
    const char *options = "--steps=5 --save-every=5 --wait --no-finish";
    pair p = start_pair(options, options);

    kill_during_the_commit(p.daemons[1]);
    expect_both(&p, "durable 5\n");
}

static void a_rule_that_stops_outlives_a_lagging_host(void **)
{
    setenv("CKPT_TRIGGERS", "step 10 stop", 1);
    pair p = start_pair("", "");
    write_file("go0", "");
    WAIT_UNTIL(strstr(read_file(STORE "/job/events.jsonl"), "captured"));
    kill_pid(p.daemons[1]);
    go();
    expect_exit(p.ranks[0], 0);
    expect_both(&p, text("stopped %d\n", (int)newest("job", "step")));
}

static void an_accepted_request_outlives_its_owner(void **)
{
    pair p = start_pair("", "");
    RUN_OK_ON("alpha", "ckpt-request --nowait --term job");
    RUN_OK_ON("alpha", "ckpt status job");
    kill_pid(p.daemons[0]);
    go();
    expect_exit(p.ranks[0], 0);
    expect_both(&p, text("stopped %d\n", (int)newest("job", "step")));
}

static void a_rank_that_has_closed_is_not_missed_by_the_next_owner(void **)
{
    setenv("CKPT_TIMEOUT", "5s", 1);
    pair p = start_pair("--steps=1 --no-finish", "--steps=1 --no-finish");
    write_file("go1", "");
    expect_exit(p.ranks[1], 0);
    RUN_OK_ON("alpha", "ckpt status job");
    kill_pid(p.daemons[0]);
    pause_for(6); /* past the time in which absent ranks must return */
    go();
    expect_exit(p.ranks[0], 0);
}

TEST_MAIN(CLUSTER_TEST(a_committed_stop_outlives_its_owner),
          CLUSTER_TEST(a_host_that_missed_the_last_commit_hears_of_it),
          CLUSTER_TEST(so_does_one_whose_launch_merely_closed),
          CLUSTER_TEST(a_rule_that_stops_outlives_a_lagging_host),
          CLUSTER_TEST(an_accepted_request_outlives_its_owner),
          CLUSTER_TEST(a_rank_that_has_closed_is_not_missed_by_the_next_owner))
