/* Regions through a real ckptd and store. */
#include "tests/state/rig.h"

static ckpt_job *open_job(void)
{
    ckpt_job *job;
    OK(ckpt_open("job", nullptr, &job));
    return job;
}

static void save_and_close(ckpt_job *job, int64_t step)
{
    OK(ckpt_save(job, step));
    OK(ckpt_close(job));
}

static void a_refused_resume_can_be_mended(void **)
{
    double grid[120] = {1.5};
    int added = 3;
    ckpt_job *job = open_job();
    OK(ckpt_fixed(job, "mesh", &(int){64}, 1, CKPT_INT));
    OK(ckpt_protect(job, "grid", grid, 100, CKPT_DOUBLE));
    assert_ckpt(ckpt_resume(job), CKPT_FRESH);
    save_and_close(job, 1);

    grid[0] = 0;
    job = open_job();
    OK(ckpt_protect(job, "added", &added, 1, CKPT_INT));
    OK(ckpt_protect(job, "grid", grid, 120, CKPT_DOUBLE));
    OK(ckpt_fixed(job, "mesh", &(int){128}, 1, CKPT_INT));
    REFUSED(ckpt_resume(job), CKPT_EMISMATCH, "\"mesh\"", "64", "128");
    OK(ckpt_unprotect(job, "mesh"));
    OK(ckpt_fixed(job, "mesh", &(int){64}, 1, CKPT_INT));
    REFUSED(ckpt_resume(job), CKPT_EMISMATCH, "\"added\"", "CKPT_OPTIONAL");
    OK(ckpt_set_flags(job, "added", CKPT_OPTIONAL));
    REFUSED(ckpt_resume(job), CKPT_EMISMATCH, "\"grid\"", "100 x double", "120 x double");
    assert_true(grid[0] == 0);
    OK(ckpt_update(job, "grid", grid, 100));
    assert_ckpt(ckpt_resume(job), CKPT_RESTORED);
    assert_ckpt(ckpt_restored(job, "added"), CKPT_FRESH);
    assert_true(grid[0] == 1.5 && added == 3);
    OK(ckpt_close(job));
}

static void a_new_process_asks_for_the_stored_count(void **)
{
    static const size_t counts[] = {10, 10000, 0, 5};
    void *saved = nullptr;
    for (int64_t launch = 0; launch < 4; launch++) {
        ckpt_job *job = open_job();
        ckpt_region_info info = {.struct_size = sizeof info};
        assert_int_equal(ckpt_stored_find(job, CKPT_MY_RANK, "list", &info),
                         launch ? CKPT_OK : CKPT_ENOENT);
        assert_int_equal(info.count, launch ? counts[launch - 1] : 0);
        void *list = random_bytes(info.count * sizeof(double));
        OK(ckpt_protect_ref(job, "list", &list, &info.count, CKPT_DOUBLE));
        assert_int_equal(ckpt_resume(job), launch ? CKPT_RESTORED : CKPT_FRESH);
        assert_memory_equal(list, saved, info.count * sizeof(double));
        info.count = counts[launch];
        saved = list = random_bytes(info.count * sizeof(double));
        save_and_close(job, launch);
    }
}

static void damage_met_while_carrying_is_not_built_on(void **)
{
    enum { BYTES = CKPT__SLAB };
    ckpt_job *job = open_job();
    OK(ckpt_protect(job, "table", random_bytes(BYTES), BYTES, CKPT_BYTE));
    OK(ckpt_set_flags(job, "table", CKPT_UNCHANGED));
    assert_ckpt(ckpt_resume(job), CKPT_FRESH);
    OK(ckpt_save(job, 1));
    OK(ckpt_wait(job));
    RUN_OK("sh", "-c",
           "dd if=/dev/zero of=$(echo " STORE "/job/pack-*) bs=64 seek=16000 count=1 conv=notrunc");
    int rc = ckpt_save(job, 2);
    assert_int_equal(rc < 0 ? rc : ckpt_wait(job), CKPT_EDAMAGED);
    OK(ckpt_save(job, 3));
    save_and_close(job, 4);
    RUN_OK("ckpt", "verify", "job@2", "job@3");
}

static void deferred_and_unchanged_regions_outlive_pruning(void **)
{
    enum { BYTES = CKPT__SLAB + 12345 };
    char *saved = random_bytes(2 * BYTES), *table = random_bytes(BYTES);
    char *moments = random_bytes(BYTES);
    ckpt_job *job = open_job();
    assert_ckpt(ckpt_resume(job), CKPT_FRESH);
    OK(ckpt_protect(job, "moments", saved, BYTES, CKPT_BYTE));
    OK(ckpt_protect(job, "table", saved + BYTES, BYTES, CKPT_BYTE));
    save_and_close(job, 0);

    for (int64_t step = 1; step < 12;) {
        job = open_job();
        OK(ckpt_protect(job, "table", memset(table, 0, BYTES), BYTES, CKPT_BYTE));
        OK(ckpt_set_flags(job, "table", CKPT_UNCHANGED));
        OK(ckpt_defer(job, nullptr));
        assert_ckpt(ckpt_resume(job), CKPT_RESTORED);
        assert_memory_equal(table, saved + BYTES, BYTES);
        do {
            OK(ckpt_save(job, step));
            OK(ckpt_wait(job));
            table[0]++; /* breaks the promise, to show that it is not copied */
        } while (step++ % 6);
        assert_ckpt(ckpt_stored_count(job, CKPT_MY_RANK), 2);
        OK(ckpt_protect(job, "moments", memset(moments, 0, BYTES), BYTES, CKPT_BYTE));
        assert_memory_equal(moments, saved, BYTES);
        OK(ckpt_close(job));
    }
}

static void many_regions_go_through_the_store(void **)
{
    enum { REGIONS = 20000 };
    int *values[] = {random_bytes(REGIONS * sizeof(int)), random_bytes(REGIONS * sizeof(int))};
    for (int launch = 0; launch < 2; launch++) {
        ckpt_job *job = open_job();
        for (int i = 0; i < REGIONS; i++)
            OK(ckpt_protect(job, text("r%d", i), values[launch] + i, 1, CKPT_INT));
        assert_int_equal(ckpt_resume(job), launch ? CKPT_RESTORED : CKPT_FRESH);
        save_and_close(job, launch);
    }
    assert_memory_equal(values[0], values[1], REGIONS * sizeof(int));
}

enum { SIDE = 300 };

typedef struct {
    int rank, size;
    bool by_columns, ignore_own, drop_last_row;
} part;

static int give_up(ckpt_job *job)
{
    fprintf(stderr, "%s\n", ckpt_error());
    ckpt_close(job);
    return 1;
}

static bool fill_or_verify(int *cells, const size_t *start, const size_t *extents, bool fill)
{
    for (size_t i = 0; i < extents[0] * extents[1]; i++) {
        int value = (int)((start[0] + i / extents[1]) * SIDE + start[1] + i % extents[1]);
        if (fill)
            cells[i] = value;
        if (cells[i] != value)
            return false;
    }
    return true;
}

/* Prints the sum of the saved ranks' private numbers. */
static int run_part(void *argument)
{
    static int cells[SIDE * SIDE];
    const part *p = argument;
    size_t global[] = {SIDE, SIDE}, start[] = {0, 0}, extents[] = {SIDE, SIDE};
    start[p->by_columns] = (size_t)(SIDE * p->rank / p->size);
    extents[p->by_columns] = (size_t)(SIDE * (p->rank + 1) / p->size) - start[p->by_columns];
    extents[0] -= p->drop_last_row && p->rank == p->size - 1;
    int own = p->rank + 1, sum = 0, rc;
    ckpt_job *job;
    ckpt_options options = CKPT_OPTIONS_INIT;
    options.rank = p->rank;
    options.size = p->size;
    if (ckpt_open("job", &options, &job) < 0 ||
        ckpt_protect(job, "field", cells, extents[0] * extents[1], CKPT_INT) < 0 ||
        ckpt_block(job, "field", 2, global, start, extents, nullptr, nullptr, CKPT_ORDER_C) < 0 ||
        ckpt_protect(job, "own", &own, 1, CKPT_INT) < 0 ||
        (p->ignore_own && ckpt_ignore(job, "own") < 0) || (rc = ckpt_resume(job)) < 0 ||
        !fill_or_verify(cells, start, extents, rc == CKPT_FRESH))
        return give_up(job);
    for (int from = 0, value; from < ckpt_stored_ranks(job); from++, sum += value)
        if (ckpt_read(job, from, "own", &value, &(size_t){1}, CKPT_INT) < 0)
            return give_up(job);
    fprintf(stderr, "sum %d\n", sum);
    return ckpt_save(job, 1) < 0 ? give_up(job) : ckpt_close(job) < 0;
}

static void run_ranks(part model, int status, const char *printed)
{
    process *ranks[RANKS_MAX];
    for (model.rank = 0; model.rank < model.size; model.rank++)
        ranks[model.rank] = start_function(run_part, &model);
    for (int rank = 0; rank < model.size; rank++)
        assert_contains(errors(expect_exit(ranks[rank], status)), printed);
}

static void four_ranks_resume_on_three_and_on_six(void **)
{
    run_ranks((part){.size = 4}, 0, "sum 0\n");
    run_ranks((part){.size = 3}, 1, "4 ranks but this run has 3");
    run_ranks((part){.size = 3, .by_columns = true, .ignore_own = true}, 0, "sum 10\n");
    run_ranks((part){.size = 3}, 0, "sum 6\n");
    run_ranks((part){.size = 6, .ignore_own = true}, 0, "sum 6\n");
}

static void blocks_that_leave_a_gap_never_run(void **)
{
    const char *gap =
        text("hold %d of the global array's %d cells", SIDE * (SIDE - 1), SIDE * SIDE);
    run_ranks((part){.size = 3, .drop_last_row = true}, 1, gap);
    run_ranks((part){.size = 3}, 0, "sum 0\n");
    run_ranks((part){.size = 3, .drop_last_row = true}, 1, gap);
}

typedef struct {
    int rank;
    size_t count, odd_from, odd_to; /* the cells that differ on rank 2, in the second save */
} sharer;

static int set_odd_cells(void *context)
{
    int **range = context;
    for (int *cell = range[0]; cell < range[1]; cell++)
        *cell ^= 1;
    return 0;
}

/* Saves three times, and prints each result. Rank 1 lacks a shared region that the others have. */
static int run_sharer(void *argument)
{
    static int cells[1 << 20];
    const sharer *self = argument;
    int extra = 7, *range[2] = {cells, cells};
    ckpt_job *job;
    ckpt_options options = CKPT_OPTIONS_INIT;
    options.rank = self->rank;
    options.size = 3;
    if (ckpt_open("job", &options, &job) < 0 ||
        ckpt_protect(job, "cells", cells, self->count, CKPT_INT) < 0 ||
        ckpt_set_flags(job, "cells", CKPT_SHARED) < 0 ||
        (self->rank != 1 && (ckpt_protect(job, "extra", &extra, 1, CKPT_INT) < 0 ||
                             ckpt_set_flags(job, "extra", CKPT_SHARED) < 0)) ||
        ckpt_on_capture(job, set_odd_cells, range) < 0 || ckpt_resume(job) < 0)
        return give_up(job);
    for (int step = 1; step <= 3; step++) {
        int rc = ckpt_save(job, step);
        rc = rc < 0 ? rc : ckpt_wait(job);
        fprintf(stderr, "save %d: %d %s\n", step, rc, rc < 0 ? ckpt_error() : "");
        range[0] = cells + self->odd_from;
        range[1] = self->rank == 2 ? cells + self->odd_to : range[0];
    }
    return ckpt_close(job) < 0;
}

static void shared_regions_that_differ_fail_that_save_on_every_rank(void **)
{
    const sharer cases[] = {{0, 1, 0, 1}, {0, 16383, 16382, 16383}, {0, 1 << 20, 500000, 520000}};
    setenv("CKPT_FROM", "fresh", 1);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        process *ranks[3];
        for (sharer model = cases[i]; model.rank < 3; model.rank++)
            ranks[model.rank] = start_function(run_sharer, &model);
        for (int rank = 0; rank < 3; rank++) {
            const char *said = errors(expect_exit(ranks[rank], 0));
            assert_contains(said, "save 1: 0");
            assert_contains(said, text("save 2: %d", CKPT_ERANK));
            assert_contains(said, "\"cells\" is CKPT_SHARED");
            assert_contains(said, "and 2 hold different bytes");
            assert_contains(said, "save 3: 0");
        }
    }
}

TEST_MAIN(TEST(shared_regions_that_differ_fail_that_save_on_every_rank),
          TEST(blocks_that_leave_a_gap_never_run), TEST(a_refused_resume_can_be_mended),
          TEST(a_new_process_asks_for_the_stored_count),
          TEST(damage_met_while_carrying_is_not_built_on),
          TEST(deferred_and_unchanged_regions_outlive_pruning),
          TEST(many_regions_go_through_the_store), TEST(four_ranks_resume_on_three_and_on_six))
