/* Many jobs, many regions and many saves. */
#include <sys/param.h>

#include "tests/proof/heap.h"
#include "tests/proof/proof.h"

static void one_daemon_serves_two_hundred_jobs(void **)
{
    enum { JOBS_MAX = 200 };
    process *jobs[JOBS_MAX];
    int count = MIN(campaign(50), JOBS_MAX);
    for (int i = 0; i < count; i++)
        jobs[i] = START("testjob", text("--name=job%d", i), "--bytes=8000", "--pace=200",
                        "--save-every=2", "--wait", "--finish-on=done");
    for (int i = 0; i < count; i++)
        wait_for_output(jobs[i], "durable");
    WAIT_UNTIL(find_processes("ckptd *", (pid_t[2]){}, 2) == 1);
    RUN_OK("ckpt-request", "job0");
    write_file("done", "");
    for (int i = 0; i < count; i++) {
        assert_null(strstr(errors(expect_exit(jobs[i], 0)), "ckptd"));
        assert_int_equal(newest(text("job%d", i), "step"),
                         last_number(output(jobs[i]), "finished "));
    }
    assert_nothing_is_left("job0");
    print_message("%d jobs\n", count);
}

static void a_hundred_thousand_regions_are_saved_and_restored(void **)
{
    enum { REGIONS = 100000 };
    int64_t *values = at_test_end(calloc(REGIONS, sizeof *values), free), step = 0;
    for (int launch = 0; launch < 2; launch++) {
        ckpt_job *job = open_job(&step);
        for (int i = 0; i < REGIONS; i++) {
            values[i] = launch ? -1 : i;
            assert_ckpt(ckpt_protect(job, text("layer/%d", i), values + i, 1, CKPT_INT64), CKPT_OK);
        }
        assert_ckpt(ckpt_resume(job), launch ? CKPT_RESTORED : CKPT_FRESH);
        if (!launch)
            assert_ckpt(ckpt_save(job, step), CKPT_OK);
        assert_ckpt(ckpt_close(job), CKPT_OK);
    }
    for (int i = 0; i < REGIONS; i++)
        assert_int_equal(values[i], i);
    assert_contains(output(RUN_OK("ckpt", "cat", "job", "layer/99999")), "99999");
}

enum { DAEMON_HEAP, DAEMON_MEMORY, DAEMON_FILES, JOB_HEAP, JOB_FILES, STORE_BYTES, GAUGES };

/* ckptd keeps some working memory, more when its workers happen to overlap. */
static const struct {
    const char *name;
    int64_t slack;
} gauges[GAUGES] = {{"ckptd's heap", 256 << 10},  {"ckptd's memory", 32 << 20},
                    {"ckptd's descriptors", 0},   {"the job's heap", 8 << 10},
                    {"the job's descriptors", 0}, {"the store", 2 << 20}};

/* Keeps the lowest reading of each gauge: a prune may still be under way. */
static void read_gauges(const heap *heaps, pid_t job, int64_t lowest[GAUGES])
{
    pid_t daemon = find_daemon(STORE);
    int64_t readings[GAUGES] = {
        heaps[HEAP_OF_CKPTD].live_bytes,
        1024 * last_number(read_file(text("/proc/%d/status", daemon)), "VmRSS:"),
        descriptors_of(daemon),
        heaps[HEAP_OF_JOB].live_bytes,
        descriptors_of(job),
        shell_number("du -sb --exclude='events.*' " STORE " | cat")};
    for (int i = 0; i < GAUGES; i++)
        lowest[i] = lowest[i] ? MIN(lowest[i], readings[i]) : readings[i];
}

static bool is_back_to(const heap *heaps, pid_t job, const int64_t *before, int64_t *after)
{
    read_gauges(heaps, job, after);
    bool flat = true;
    for (int i = 0; i < GAUGES; i++)
        flat &= after[i] <= before[i] + gauges[i].slack;
    return flat;
}

/* The request suspends the job, with no capture half done. */
static void save_until(process *job, int64_t saves)
{
    for (int64_t seq = 0; seq < saves; seq = newest("job", "seq")) {
        send_signal(job, SIGCONT);
        WAIT_UNTIL(has_ended(job) || newest("job", "seq") > seq);
        assert_false(has_ended(job));
        pause_for(0.05);
    }
    RUN_OK("ckpt-request", "--stop", "job");
}

static void thousands_of_saves_leave_memory_descriptors_and_the_store_flat(void **)
{
    const heap *heaps = watch_heaps();
    keep_asan_lean();
    process *job = START("testjob", "--bytes=600000", "--pace=0", "--save-every=1", "--wait");
    int64_t before[GAUGES] = {}, after[GAUGES] = {};
    save_until(job, 100);
    for (int i = 0; i < 5; i++)
        read_gauges(heaps, job->pid, before);
    assert_int_not_equal(before[DAEMON_HEAP], 0);
    save_until(job, newest("job", "seq") + campaign(200));
    double start = now();
    while (!is_back_to(heaps, job->pid, before, after) && now() - start < TIME_LIMIT / 9.0)
        pause_for(0.1);
    print_message("after %lld saves:\n", (long long)newest("job", "seq"));
    for (int i = 0; i < GAUGES; i++)
        print_message("  %s went from %lld to %lld\n", gauges[i].name, (long long)before[i],
                      (long long)after[i]);
    assert_true(is_back_to(heaps, job->pid, before, after));
    /* A gauge that sinks has missed allocations, and would hide a leak. */
    assert_true(after[DAEMON_HEAP] > before[DAEMON_HEAP] / 2);
}

TEST_MAIN(PROOF(one_daemon_serves_two_hundred_jobs),
          PROOF(a_hundred_thousand_regions_are_saved_and_restored),
          PROOF(thousands_of_saves_leave_memory_descriptors_and_the_store_flat))
