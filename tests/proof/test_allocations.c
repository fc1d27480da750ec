/* Fails the Nth allocation of ckptd or of libckpt. A sweep tries every Kth N from the seed on, so
 * that it stays within its campaign's length; a long campaign tries them all. */
#include "tests/proof/heap.h"
#include "tests/proof/proof.h"
#include "tests/support/internal.h"

#define IN_PACKS "--bytes=400000"

/* In place of a number of tries: every one of the allocations with which a process and its
 * libraries set themselves up. */
enum { AT_START = 0, START_CALLS = 250 };

typedef struct {
    heap *victim;
    long doomed;
    int64_t step, durable;
} sweep;

static void arm(const sweep *s)
{
    s->victim->calls = 0;
    s->victim->failed_in_libuv = false;
    s->victim->doomed = s->doomed;
}

/* An error must be honest: it blames no file, and skips no snapshot. */
static void judge(sweep *s, process *job)
{
    wait_for_exit(job);
    s->victim->doomed = 0;
    int fatal = atomic_exchange(&s->victim->fatal_signal, 0);
    if (job->status > 1 || (fatal && !(fatal == SIGABRT && s->victim->failed_in_libuv)) ||
        has_printed(job, "damaged") || has_printed(job, "differs") || (!s->doomed && job->status))
        fail_with("allocation %ld: status %d, signal %d, from: %s\n%s%s", s->doomed, job->status,
                  fatal, job->command, output(job), errors(job));
    if (has_printed(job, "fresh\n") || strstr(output(job), "restored ")) {
        s->step = resumed_step(job);
        assert_in_range(s->step, s->durable, INT64_MAX);
    }
    raise_to(&s->durable, last_number(output(job), "durable "));
    raise_to(&s->step, s->durable);
}

static process *start_one_save(const sweep *s, const char *option)
{
    return START("testjob", IN_PACKS, "--pace=0", text("--steps=%lld", (long long)s->step + 1),
                 "--save-every=1", "--wait", "--no-finish", option);
}

/* Takes the job over from the last run, restores, saves and prunes. */
static void run_once(sweep *s)
{
    arm(s);
    judge(s, start_one_save(s, nullptr));
}

/* A new ckptd starts, takes over a live job, and saves. */
static void run_through_a_takeover(sweep *s)
{
    remove("go");
    process *job = start_one_save(s, "--start-on=go");
    resumed_step(job);
    arm(s);
    kill_daemon(STORE);
    write_file("go", "");
    judge(s, job);
}

static void run_every_kind_of_region(sweep *s)
{
    arm(s);
    judge(s, START("menagerie", "job"));
}

static void try_each(heap_owner whose, void (*run)(sweep *), int tries, const char *const *last)
{
    setenv("CKPT_KEEP", "2", 1);
    setenv("CKPT_TIMEOUT", "10s", 1);
    sweep s = {.victim = &watch_heaps()[whose]};
    for (int warming = 0; warming < 3; warming++)
        run(&s);
    long calls = tries == AT_START ? START_CALLS : s.victim->calls, hits = 0;
    long stride = tries == AT_START ? 1 : calls / campaign(tries) + 1;
    for (s.doomed = test_setting("CKPT_SEED", 1) % stride + 1; s.doomed <= calls;
         s.doomed += stride) {
        run(&s);
        hits += s.victim->calls >= s.doomed;
    }
    assert_in_range(hits, 5, calls);
    s.doomed = 0;
    judge(&s, start_words(last));
    RUN_OK("ckpt", "verify", "job");
    assert_nothing_is_left("job");
    print_message("failed %ld of %ld allocations, %ld apart\n", hits, calls, stride);
}

#define FINISH WORDS("testjob", IN_PACKS, "--steps=0")

static void ckptd_in_a_restore_a_save_and_a_prune(void **)
{
    try_each(HEAP_OF_CKPTD, run_once, 150, FINISH);
}

static void ckptd_in_a_takeover(void **)
{
    try_each(HEAP_OF_CKPTD, run_through_a_takeover, 40, FINISH);
}

static void ckptd_as_it_starts(void **)
{
    try_each(HEAP_OF_CKPTD, run_through_a_takeover, AT_START, FINISH);
}

static void ckptd_with_every_kind_of_region(void **)
{
    try_each(HEAP_OF_CKPTD, run_every_kind_of_region, 40, WORDS("menagerie", "job"));
}

static void libckpt_in_a_takeover(void **)
{
    try_each(HEAP_OF_JOB, run_through_a_takeover, 40, FINISH);
}

static void libckpt_with_every_kind_of_region(void **)
{
    try_each(HEAP_OF_JOB, run_every_kind_of_region, 100, WORDS("menagerie", "job"));
}

TEST_MAIN(PROOF(ckptd_in_a_restore_a_save_and_a_prune), PROOF(ckptd_in_a_takeover),
          PROOF(ckptd_as_it_starts), PROOF(ckptd_with_every_kind_of_region),
          PROOF(libckpt_in_a_takeover), PROOF(libckpt_with_every_kind_of_region))
