/* SIGKILL and SIGSTOP for the ranks and daemons of a parallel job, at random moments. */
#include <fcntl.h>
#include <unistd.h>

#include "tests/parallel/cluster.h"
#include "tests/proof/proof.h"

enum { RANKS_MAX = 3, EVENTS_MAX = 6 };

/* Where each rank runs. Ranks with the same name share a ckptd. */
typedef struct {
    int size;
    const char *places[RANKS_MAX];
    bool hosts; /* of the cluster, joined by TCP; otherwise runtime folders of this host */
} placement;

typedef struct {
    const placement *placement;
    process *ranks[RANKS_MAX], *requests[EVENTS_MAX];
    int launches, request_count;
    int64_t durable_step, durable_seq; /* the highest that anyone was told */
    int rank_kills, daemon_kills;
} trial;

static process *start_beside(const trial *t, int rank, const char *command)
{
    const char *place = t->placement->places[rank];
    return start_on(t->placement->hosts ? place : nullptr,
                    text("%s %s", runtime_folder(place), command));
}

static void launch_ranks(trial *t, const char *variables, const char *options)
{
    t->launches++;
    t->request_count = 0;
    for (int rank = 0; rank < t->placement->size; rank++)
        t->ranks[rank] = start_beside(
            t, rank,
            text("CKPT_LAUNCH=%d CKPT_RANK=%d CKPT_SIZE=%d %s testjob --bytes=300000 %s",
                 t->launches, rank, t->placement->size, variables, options));
}

static void launch_saving(trial *t, const char *timeout, const char *options)
{
    static const char *const saves[] = {"", "--save-every=3", "--save-every=2 --wait"};
    static const char *const every[] = {"off", "0.01s", "'5 steps'"};
    launch_ranks(t,
                 text("CKPT_TIMEOUT=%s CKPT_EVERY=%s CKPT_KEEP=%d", timeout,
                      every[random_below(CKPT__COUNT(every))], 1 + (int)random_below(3)),
                 text("%s %s", saves[random_below(CKPT__COUNT(saves))], options));
}

static int any_rank(const trial *t)
{
    return (int)random_below((uint64_t)t->placement->size);
}

static bool has_variable(pid_t pid, const char *assignment)
{
    char all[8192];
    int fd = open(text("/proc/%d/environ", pid), O_RDONLY | O_CLOEXEC);
    ssize_t size = read(fd, all, sizeof all);
    close(fd);
    return size > 0 && memmem(all, (size_t)size, assignment, strlen(assignment) + 1);
}

static void kill_the_daemon_of(trial *t, int rank)
{
    const char *mark = runtime_folder(t->placement->places[rank]);
    pid_t pids[16];
    for (size_t i = find_processes("ckptd *", pids, CKPT__COUNT(pids)); i-- > 0;)
        if (has_variable(pids[i], mark)) {
            kill_pid(pids[i]);
            t->daemon_kills++;
        }
}

static void kill_a_rank(trial *t)
{
    process *rank = t->ranks[any_rank(t)];
    kill_process(rank);
    t->rank_kills += rank->status == 128 + SIGKILL;
}

static void pause_at_random(void)
{
    pause_for((double)random_below(20000) / 1e6);
}

static void disturb(trial *t)
{
    for (uint64_t events = random_below(EVENTS_MAX + 1); events > 0; events--) {
        pause_at_random();
        if (random_below(3))
            kill_the_daemon_of(t, any_rank(t));
        else
            t->requests[t->request_count++] = start_beside(t, any_rank(t), "ckpt-request job");
    }
    pause_at_random();
}

static void check_restore(const trial *t)
{
    int64_t step = -1;
    for (int rank = 0; rank < t->placement->size; rank++) {
        process *p = t->ranks[rank];
        if (p->status != 128 + SIGKILL && p->status > 1)
            expect_exit(p, 1); /* a crash, or wrong cells */
        if (has_printed(p, "damaged"))
            fail_with("a kill did damage:\n%s", errors(p));
        if (!has_printed(p, "fresh\n") && !strstr(output(p), "restored "))
            continue;
        assert_true(step < 0 || step == resumed_step(p));
        step = resumed_step(p);
        assert_in_range(step, t->durable_step, INT64_MAX);
    }
    int64_t seq = last_number(errors(t->ranks[0]), "resumed job@");
    if (seq >= 0 || step == 0)
        assert_in_range(seq < 0 ? 0 : seq, t->durable_seq, INT64_MAX);
}

/* Every rank and every request ends by itself. */
static void await_the_end(trial *t)
{
    for (int rank = 0; rank < t->placement->size; rank++)
        wait_for_exit(t->ranks[rank]);
    check_restore(t);
    for (int rank = 0; rank < t->placement->size; rank++) {
        raise_to(&t->durable_step, last_number(output(t->ranks[rank]), "durable "));
        raise_to(&t->durable_step, last_number(output(t->ranks[rank]), "stopped "));
    }
    for (int i = 0; i < t->request_count; i++) {
        if (wait_for_exit(t->requests[i])->status != 0)
            expect_failure(t->requests[i]);
        raise_to(&t->durable_seq, last_number(output(t->requests[i]), "job@"));
    }
}

static void await_resume(const trial *t)
{
    for (int rank = 0; rank < t->placement->size; rank++)
        resumed_step(t->ranks[rank]);
}

/* Ranks that have lost their owner for good wait out their time limit, so that is short here. */
static void lose_a_rank(trial *t)
{
    launch_saving(t, "3s", "");
    if (random_below(4))
        WAIT_UNTIL(*output(t->ranks[0]));
    disturb(t);
    kill_a_rank(t);
    if (random_below(8))
        for (int rank = 0; rank < t->placement->size; rank++) { /* as a launcher would */
            kill_process(t->ranks[rank]);
            pause_for((double)random_below(3000) / 1e6);
        }
    await_the_end(t);
}

static bool any_has_ended(const trial *t)
{
    for (int rank = 0; rank < t->placement->size; rank++)
        if (has_ended(t->ranks[rank]))
            return true;
    return false;
}

/* A request that dies with its daemon may or may not have stopped the job, so it is repeated. */
static void stop_among_kills(trial *t)
{
    launch_saving(t, "40s", "--keep-going");
    await_resume(t);
    disturb(t);
    process *request = start_beside(t, any_rank(t), "ckpt-request --term job");
    for (uint64_t kills = 1 + random_below(2); kills > 0; kills--) {
        pause_at_random();
        kill_the_daemon_of(t, any_rank(t));
    }
    for (double since = now(); wait_for_exit(request)->status != 0 && !any_has_ended(t);) {
        wait_a_moment(since, "a stop");
        request = start_beside(t, any_rank(t), "ckpt-request --term job");
    }
    await_the_end(t);
    for (int rank = 0; rank < t->placement->size; rank++)
        if (last_number(output(t->ranks[rank]), "stopped ") != t->durable_step)
            fail_with("rank %d did not stop with the others:\n%s", rank, errors(t->ranks[rank]));
}

static void run_campaign(const placement *where, int rounds)
{
    trial t = {.placement = where};
    for (int round = 0; round < rounds; round++)
        (round % 3 ? lose_a_rank : stop_among_kills)(&t);

    launch_ranks(&t, "", "--steps=0");
    await_the_end(&t);
    for (int rank = 0; rank < where->size; rank++)
        expect_exit(t.ranks[rank], 0);
    RUN_OK("ckpt", "verify", "job");
    assert_nothing_is_left("job");
    print_message("%d launches lost %d ranks and %d daemons\n", t.launches, t.rank_kills,
                  t.daemon_kills);
}

static void one_rank_loses_nothing(void **)
{
    run_campaign(&(placement){1, {"run"}}, campaign(10));
}

static void ranks_of_one_daemon_lose_nothing(void **)
{
    run_campaign(&(placement){3, {"run", "run", "run"}}, campaign(10));
}

static void ranks_of_two_daemons_lose_nothing(void **)
{
    run_campaign(&(placement){3, {"left", "right", "right"}}, campaign(10));
}

static void ranks_of_three_hosts_lose_nothing(void **)
{
    run_campaign(&(placement){3, {"alpha", "beta", "gamma"}, true}, campaign(4));
}

/* Ranks hear of a failed save at different calls, and a program may skip its next one. */
static void a_rank_that_skips_a_save_spoils_no_later_one(void **)
{
    for (int slow = 0; slow < 2; slow++) {
        process *ranks[2];
        for (int rank = 0; rank < 2; rank++)
            ranks[rank] = start_rank(
                nullptr, text("launch%d", slow), rank, 2,
                text("--name=job%d --steps=4 --pace=%d --save-every=%d --wait --keep-going", slow,
                     rank == slow ? 50 : 0, 2 + 2 * rank));
        /* The cause that is named depends on whose save reaches ckptd first. */
        const char *said = errors(expect_exit(ranks[0], 0));
        if (!strstr(said, "step 2 failed: the other ranks have given it up, or never made it"))
            assert_contains(said, "step 2 failed: rank 1 went on without saving");
        for (int rank = 0; rank < 2; rank++)
            assert_contains(output(expect_exit(ranks[rank], 0)), "durable 4\nfinished 4");
    }
}

static void a_rank_that_was_away_when_the_others_stopped_stops_too(void **)
{
    trial t = {.placement = &(placement){2, {"left", "right"}}};
    faults_enable();
    launch_ranks(&t, "CKPT_EVERY=off CKPT_TIMEOUT=20s", "");
    await_resume(&t);
    fault_set((fault){.calls = FAULT_SYNC, .delay_ms = 200});
    process *request = start_beside(&t, 0, "ckpt-request --term job");
    WAIT_UNTIL(file_exists(JOB_FOLDER "/snapshot-000001.db")); /* linked, and not yet announced */
    send_signal(t.ranks[1], SIGSTOP);
    kill_the_daemon_of(&t, 1);
    fault_clear();
    expect_exit(request, 0);
    int64_t step = last_number(output(expect_exit(t.ranks[0], 0)), "stopped ");
    send_signal(t.ranks[1], SIGCONT);
    assert_int_equal(last_number(output(expect_exit(t.ranks[1], 0)), "stopped "), step);
}

enum { SLEEPERS = 6 };

static process *start_saver(const char *place, int number, const char *ending)
{
    return START(runtime_folder(place), "CKPT_KEEP=1", "CKPT_TIMEOUT=3s", "testjob",
                 text("--name=job%d", number), "--bytes=300000", "--save-every=1", "--wait",
                 "--pace=5", "--no-finish", ending);
}

/* Several jobs at once, since each takeover waits seconds for a heartbeat. */
static void take_over_from_sleepers(void)
{
    process *old[SLEEPERS], *new[SLEEPERS];
    for (int i = 0; i < SLEEPERS; i++)
        old[i] = start_saver("left", i, nullptr);
    for (int i = 0; i < SLEEPERS; i++)
        wait_for_output(old[i], "durable");
    pause_at_random();
    pid_t sleeper = 0;
    WAIT_UNTIL(find_processes("ckptd *", (pid_t[2]){}, 2) == 1 && (sleeper = find_daemon(STORE)));
    kill(sleeper, SIGSTOP);

    for (int i = 0; i < SLEEPERS; i++)
        new[i] = start_saver("right", i, "--finish-on=done");
    for (int i = 0; i < SLEEPERS; i++)
        resumed_step(new[i]);
    kill(sleeper, SIGCONT);
    for (int i = 0; i < SLEEPERS; i++) {
        assert_contains(errors(expect_exit(old[i], 1)), "taken over");
        assert_in_range(last_number(output(old[i]), "durable "), 1, resumed_step(new[i]));
        wait_for_output(new[i], "durable");
    }
    write_file("done", "");
    for (int i = 0; i < SLEEPERS; i++) {
        int64_t durable = last_number(output(expect_exit(new[i], 0)), "durable ");
        assert_int_equal(resumed_step(expect_exit(start_saver("right", i, "--steps=0"), 0)),
                         durable);
    }
    remove("done");
}

static void a_suspended_owner_that_wakes_after_a_takeover_harms_nothing(void **)
{
    for (int round = 0; round < campaign(1); round++)
        take_over_from_sleepers();
    /* What the sleeper wrote on waking goes with the next save. */
    for (int i = 0; i < SLEEPERS; i++)
        RUN_OK("testjob", text("--name=job%d", i), "--bytes=300000", "--steps=0");
    for (int i = 0; i < SLEEPERS; i++)
        assert_nothing_is_left(text("job%d", i));
}

/* The cluster comes last: the program does not leave its network again. */
TEST_MAIN(PROOF(one_rank_loses_nothing), PROOF(ranks_of_one_daemon_lose_nothing),
          PROOF(ranks_of_two_daemons_lose_nothing),
          PROOF(a_rank_that_skips_a_save_spoils_no_later_one),
          PROOF(a_rank_that_was_away_when_the_others_stopped_stops_too),
          PROOF(a_suspended_owner_that_wakes_after_a_takeover_harms_nothing),
          CLUSTER_TEST(ranks_of_three_hosts_lose_nothing))
