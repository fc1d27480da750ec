/* What a long run takes of the disk and of memory. */
#include <sched.h>
#include <stdio.h>

#include "tests/e2e/e2e.h"

static void save_until(ckpt_job *job, int64_t *step, int64_t last, uint64_t *cells, size_t count)
{
    while (*step < last) {
        cells[random_below(count)] = (uint64_t)++*step;
        assert_ckpt(ckpt_save(job, *step), CKPT_OK);
    }
    assert_ckpt(ckpt_wait(job), CKPT_OK);
    WAIT_UNTIL(json_array_size(snapshots("job")) == 2);
}

static void the_store_levels_off_while_it_is_being_read(void **)
{
    enum { COUNT = 300000, BYTES = COUNT * sizeof(uint64_t) };
    uint64_t *cells = at_test_end(malloc(BYTES), free);
    for (size_t i = 0; i < COUNT; i++)
        cells[i] = random_below(UINT64_MAX);
    int64_t step = 0;
    setenv("CKPT_KEEP", "2", 1);
    ckpt_job *job = resume_job(&step, CKPT_FRESH);
    assert_ckpt(ckpt_protect(job, "cells", cells, COUNT, CKPT_UINT64), CKPT_OK);
    save_until(job, &step, 20, cells, COUNT);
    int64_t open_files = descriptors_of(find_daemon(STORE));

    process *reader = START("sh", "-c", "while ckpt ls job >/dev/null; do sleep 0.02; done");
    for (int hundreds = 1; hundreds <= campaign(5); hundreds++) {
        save_until(job, &step, 100 * hundreds, cells, COUNT);
        /* Two snapshots, each in packs that are at least a third alive. */
        WAIT_UNTIL(shell_number("du -sb " STORE) <= 2 * 3 * BYTES);
    }
    assert_string_equal(errors(reader), "");
    assert_false(has_ended(reader));
    WAIT_UNTIL(descriptors_of(find_daemon(STORE)) <= open_files + 2);
    assert_ckpt(ckpt_close(job), CKPT_OK);
}

/* What a cgroup would charge the process for, and could not reclaim. */
static int64_t memory_of(pid_t pid)
{
    const char *rollup = read_file(text("/proc/%d/smaps_rollup", pid));
    return *rollup ? 1024 * (last_number(rollup, "Pss_Anon:") + last_number(rollup, "Pss_Shmem:"))
                   : 0;
}

/* Plays the kernel's part: publishes what the job and ckptd use, and holds them to the limit. */
static bool account(process *job, int64_t limit)
{
    int64_t usage = memory_of(job->pid) + memory_of(find_daemon(STORE));
    assert_in_range(usage, 0, limit);
    write_file("/sys/fs/cgroup/next", text("%lld\n", (long long)usage));
    assert_int_equal(rename("/sys/fs/cgroup/next", "/sys/fs/cgroup/memory.current"), 0);
    return has_ended(job);
}

/* Not everyone may make a cgroup, so the test mounts the files of one. */
static void a_state_of_70_percent_of_a_memory_limit_is_saved_and_restored(void **)
{
    const int64_t limit = 500000000;
    enter_namespaces(CLONE_NEWNS);
    mount_for_test("tmpfs", "/sys/fs/cgroup", "tmpfs", 0, nullptr);
    write_file("/sys/fs/cgroup/memory.max", text("%lld\n", (long long)limit));
    keep_asan_lean();
    faults_enable();
    fault_set((fault){.calls = FAULT_WRITE, .delay_ms = 10}); /* so that staging fills */
    for (int step = 1; step <= 2; step++) {
        process *job = START("testjob", "--bytes=350000000", text("--steps=%d", step),
                             "--save-every=1", "--no-finish");
        WAIT_UNTIL(account(job, limit));
        assert_int_equal(resumed_step(expect_exit(job, 0)), step - 1);
        assert_int_equal(newest("job", "step"), step);
    }
}

TEST_MAIN(TEST(the_store_levels_off_while_it_is_being_read),
          TEST(a_state_of_70_percent_of_a_memory_limit_is_saved_and_restored))
