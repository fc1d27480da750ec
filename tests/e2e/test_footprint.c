/* What a long run takes of the disk and of memory. */
#include "tests/e2e/e2e.h"

static void save_until(ckpt_job *job, int64_t *step, int64_t last, uint64_t *cells, size_t count)
{
    while (*step < last) {
        cells[random_below(count)] = (uint64_t)++ * step;
        assert_ckpt(ckpt_save(job, *step), CKPT_OK);
    }
    assert_ckpt(ckpt_wait(job), CKPT_OK);
    WAIT_UNTIL(json_array_size(snapshots("job")) == 2);
}

static int64_t open_files_of_the_daemon(void)
{
    return shell_number(text("ls /proc/%d/fd | wc -l", find_daemon(STORE)));
}

static void the_store_levels_off_while_it_is_being_read(void **state UNUSED)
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
    int64_t open_files = open_files_of_the_daemon();

    process *reader = START("sh", "-c", "while ckpt ls job >/dev/null; do sleep 0.02; done");
    for (int hundreds = 1; hundreds <= campaign(5); hundreds++) {
        save_until(job, &step, 100 * hundreds, cells, COUNT);
        /* Two snapshots, each in packs that are at least a third alive. */
        WAIT_UNTIL(shell_number("du -sb " STORE " | cat") <= 2 * 3 * BYTES);
    }
    assert_string_equal(errors(reader), "");
    assert_false(has_ended(reader));
    WAIT_UNTIL(open_files_of_the_daemon() <= open_files + 2);
    assert_ckpt(ckpt_close(job), CKPT_OK);
}

TEST_MAIN(TEST(the_store_levels_off_while_it_is_being_read))
