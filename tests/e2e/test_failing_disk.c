/* Saves on a disk that is slow, fails, or is full. */
#include <errno.h>
#include <sched.h>
#include <sys/stat.h>

#include "tests/e2e/e2e.h"

enum { CELLS = 1500000 };

typedef struct {
    ckpt_job *job;
    int64_t step;
    uint64_t *cells;
} program;

static void start(program *p, int outcome)
{
    *p = (program){.cells = at_test_end(calloc(CELLS, sizeof *p->cells), free)};
    p->job = open_job(&p->step);
    assert_ckpt(ckpt_protect(p->job, "cells", p->cells, CELLS, CKPT_UINT64), CKPT_OK);
    assert_ckpt(ckpt_resume(p->job), outcome);
}

static void advance(program *p)
{
    p->step++;
    for (size_t i = 0; i < CELLS; i++)
        p->cells[i] = random_below(UINT64_MAX);
}

static int save_and_wait(program *p)
{
    int rc = ckpt_save(p->job, p->step);
    return rc < 0 ? rc : ckpt_wait(p->job);
}

static uint64_t *copy_cells(const program *p)
{
    const size_t bytes = CELLS * sizeof *p->cells;
    return memcpy(at_test_end(malloc(bytes), free), p->cells, bytes);
}

static void expect_restore(int64_t step, const uint64_t *cells)
{
    program later;
    start(&later, CKPT_RESTORED);
    assert_ckpt(ckpt_close(later.job), CKPT_OK);
    assert_int_equal(later.step, step);
    assert_true(memcmp(later.cells, cells, CELLS * sizeof *cells) == 0);
}

static void overwrite_after_the_save(void)
{
    program p;
    faults_enable();
    start(&p, CKPT_FRESH);
    advance(&p);
    const uint64_t *saved = copy_cells(&p);
    fault_set((fault){.calls = FAULT_WRITE | FAULT_SYNC, .delay_ms = 30});
    assert_ckpt(ckpt_save(p.job, p.step), CKPT_OK);
    memset(p.cells, 0xff, CELLS * sizeof *p.cells);
    p.step = 99;
    assert_ckpt(ckpt_close(p.job), CKPT_OK);
    assert_true(fault_hits() > 0);
    fault_clear();
    expect_restore(1, saved);
}

static void memory_may_change_as_soon_as_the_save_returns(void **)
{
    overwrite_after_the_save();
}

static void memory_may_change_as_soon_as_a_streamed_save_returns(void **)
{
    setenv("CKPT_STAGING", "4M", 1);
    overwrite_after_the_save();
}

static void a_failed_background_save_is_returned_once_by_a_later_call(void **)
{
    int64_t step = 1;
    faults_enable();
    ckpt_job *job = resume_job(&step, CKPT_FRESH);
    fault_set((fault){.calls = FAULT_SYNC, .error = EIO});
    assert_ckpt(ckpt_save(job, step), CKPT_OK);
    int rc;
    WAIT_UNTIL((rc = ckpt_step(job, ++step)) != CKPT_OK);
    assert_int_equal(rc, CKPT_EIO);
    assert_contains(ckpt_error(), strerror(EIO));
    assert_ckpt(ckpt_step(job, ++step), CKPT_OK);
    assert_ckpt(ckpt_close(job), CKPT_OK);
    assert_int_equal(newest("job", "seq"), -1);
}

static void close_reports_a_failure_that_nothing_else_has(void **)
{
    int64_t step = 1;
    faults_enable();
    ckpt_job *job = resume_job(&step, CKPT_FRESH);
    fault_set((fault){.calls = FAULT_SYNC, .error = EIO});
    assert_ckpt(ckpt_save(job, step), CKPT_OK);
    assert_ckpt(ckpt_close(job), CKPT_EIO);
}

static void a_failed_request_fails_the_requester_and_does_not_stop_the_job(void **)
{
    faults_enable();
    process *job = START("testjob", "--keep-going");
    resumed_step(job);
    fault_set((fault){.calls = FAULT_SYNC, .error = EIO});
    process *request = RUN_FAILS("ckpt-request", "--term", "job");
    assert_string_equal(output(request), "");
    assert_contains(errors(request), strerror(EIO));
    wait_for_output(job, text("error %d", CKPT_EIO));
    fault_clear();
    RUN_OK("ckpt-request", "--term", "job");
    assert_int_equal(last_number(output(expect_exit(job, 0)), "stopped "), newest("job", "step"));
}

/* The disk stays full from the given call on. Returns whether the save got as far as that. */
static bool save_onto_a_disk_that_fills(program *p, long call, int error, int *failures)
{
    int64_t before = newest("job", "step");
    advance(p);
    fault_set((fault){.calls = FAULT_WRITE | FAULT_SYNC, .skip = call, .error = error});
    int rc = save_and_wait(p);
    bool reached = fault_hits() > 0;
    if (rc < 0) {
        ++*failures;
        assert_int_equal(rc, CKPT_EIO);
        assert_contains(ckpt_error(), strerror(error));
        /* A snapshot whose very last sync failed may be listed; it is whole, if not durable. */
        assert_in_range(newest("job", "step"), before, p->step);
    }
    fault_clear();
    if (rc < 0)
        assert_ckpt(save_and_wait(p), CKPT_OK);
    assert_int_equal(newest("job", "step"), p->step);
    return reached;
}

static void a_step_can_be_saved_again_wherever_the_disk_filled(void **)
{
    program p;
    int failures = 0;
    faults_enable();
    start(&p, CKPT_FRESH);
    advance(&p);
    assert_ckpt(save_and_wait(&p), CKPT_OK);
    for (long call = 0;
         save_onto_a_disk_that_fills(&p, call, call % 2 ? EDQUOT : ENOSPC, &failures);)
        call++;
    assert_in_range(failures, 3, INT32_MAX);
    assert_ckpt(ckpt_close(p.job), CKPT_OK);
    expect_restore(p.step, p.cells);
}

static void a_really_full_disk_restores_and_can_be_cleared(void **)
{
    program p;
    enter_namespaces(CLONE_NEWNS);
    assert_int_equal(mkdir("small", 0700), 0);
    mount_for_test("tmpfs", "small", "tmpfs", 0, "size=32m");
    setenv("CKPT_STORE", "small/store", 1);
    start(&p, CKPT_FRESH);
    for (int saves = 0; saves < 2; saves++) {
        advance(&p);
        assert_ckpt(save_and_wait(&p), CKPT_OK);
    }
    const uint64_t *second = copy_cells(&p);
    advance(&p);
    assert_ckpt(save_and_wait(&p), CKPT_EIO);
    assert_contains(ckpt_error(), strerror(ENOSPC));
    assert_ckpt(ckpt_close(p.job), CKPT_OK);

    kill_daemon("small/store");
    RUN_FAILS("dd", "if=/dev/zero", "of=small/filler", "bs=4k");
    expect_restore(2, second);
    RUN_OK("ckpt", "rm", "job@1");
    RUN_OK("rm", "small/filler");
    start(&p, CKPT_RESTORED);
    advance(&p);
    assert_ckpt(save_and_wait(&p), CKPT_OK);
    assert_ckpt(ckpt_close(p.job), CKPT_OK);
    expect_restore(3, p.cells);
}

TEST_MAIN(TEST(memory_may_change_as_soon_as_the_save_returns),
          TEST(memory_may_change_as_soon_as_a_streamed_save_returns),
          TEST(a_failed_background_save_is_returned_once_by_a_later_call),
          TEST(close_reports_a_failure_that_nothing_else_has),
          TEST(a_failed_request_fails_the_requester_and_does_not_stop_the_job),
          TEST(a_step_can_be_saved_again_wherever_the_disk_filled),
          TEST(a_really_full_disk_restores_and_can_be_cleared))
