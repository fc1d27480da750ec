/* Blocks of global arrays, saved in one random decomposition and restored in another. */
#include "tests/state/rig.h"

enum { DIMS = 4, GHOST = -1 };

/* Slowest dimension first. */
typedef struct {
    size_t ndims, global[DIMS], start[DIMS], extents[DIMS], before[DIMS], after[DIMS];
    int32_t *cells;
    size_t count;
} block;

static block random_array(void)
{
    block whole = {.ndims = 1 + random_below(DIMS)};
    for (size_t i = 0; i < whole.ndims; i++)
        whole.global[i] = whole.extents[i] = 1 + random_below(9);
    return whole;
}

/* Cuts random blocks in two, so that some are empty and their faces do not line up. */
static void decompose(block whole, block *blocks, uint32_t ranks)
{
    blocks[0] = whole;
    for (uint32_t rank = 1; rank < ranks; rank++) {
        block *cut = &blocks[random_below(rank)];
        size_t axis = random_below(whole.ndims), kept = random_below(cut->extents[axis] + 1);
        blocks[rank] = *cut;
        blocks[rank].start[axis] += kept;
        blocks[rank].extents[axis] -= kept;
        cut->extents[axis] = kept;
    }
}

/* A cell's value is its place in the global array. */
static int32_t value_at(const block *b, size_t index)
{
    size_t value = 0, stride = 1;
    for (size_t i = b->ndims; i-- > 0; stride *= b->global[i]) {
        size_t allocated = b->before[i] + b->extents[i] + b->after[i], at = index % allocated;
        if (at < b->before[i] || at >= b->before[i] + b->extents[i])
            return GHOST;
        value += (b->start[i] + at - b->before[i]) * stride;
        index /= allocated;
    }
    return (int32_t)value;
}

static int describe(ckpt_job *job, const block *b, ckpt_order order)
{
    const size_t *lists[] = {b->global, b->start, b->extents, b->before, b->after};
    size_t given[5][DIMS];
    for (size_t list = 0; list < 5; list++)
        for (size_t i = 0; i < b->ndims; i++)
            given[list][i] = lists[list][order == CKPT_ORDER_C ? i : b->ndims - 1 - i];
    return ckpt_block(job, "field", b->ndims, given[0], given[1], given[2], given[3], given[4],
                      order);
}

static ckpt_job *protect_block(block *b, uint32_t rank, uint32_t ranks, ckpt_order order)
{
    size_t ghosts = 1 + 2 * random_below(2);
    b->count = 1;
    for (size_t i = 0; i < b->ndims; i++) {
        b->before[i] = random_below(ghosts);
        b->after[i] = random_below(ghosts);
        b->count *= b->before[i] + b->extents[i] + b->after[i];
    }
    b->cells =
        memset(random_bytes(b->count * sizeof *b->cells), GHOST, b->count * sizeof *b->cells);
    ckpt_job *job = new_rank(rank, ranks);
    OK(ckpt_protect(job, "field", b->cells, b->count, CKPT_INT32));
    OK(describe(job, b, order));
    return job;
}

static snapshot *save_blocks(block *blocks, uint32_t ranks, ckpt_order order)
{
    snapshot *saved = new_snapshot(ranks);
    for (uint32_t rank = 0; rank < ranks; rank++) {
        ckpt_job *job = protect_block(&blocks[rank], rank, ranks, order);
        for (size_t i = 0; i < blocks[rank].count; i++)
            blocks[rank].cells[i] =
                value_at(&blocks[rank], i) == GHOST ? 77 : value_at(&blocks[rank], i);
        OK(capture(job, saved));
    }
    return saved;
}

static void restore_blocks(snapshot *saved, block *blocks, uint32_t ranks, ckpt_order order)
{
    for (uint32_t rank = 0; rank < ranks; rank++) {
        block *b = &blocks[rank];
        ckpt_job *job = protect_block(b, rank, ranks, order);
        size_t interior = 0, last = 0;
        saved->fetched = 0;
        OK(resume(job, saved));
        for (size_t i = 0; i < b->count; i++) {
            assert_int_equal(b->cells[i], value_at(b, i));
            interior += b->cells[i] != GHOST;
            last = b->cells[i] != GHOST ? i : last;
        }
        assert_int_equal(saved->fetched, interior * sizeof *b->cells);
        assert_string_equal(changed_region(job, saved), "");
        if (interior)
            b->cells[last]++;
        assert_string_equal(changed_region(job, saved), interior ? "field" : "");
    }
}

static ckpt_order random_order(void)
{
    return random_below(2) ? CKPT_ORDER_C : CKPT_ORDER_FORTRAN;
}

static void any_decomposition_restores_from_any_other(void **)
{
    for (int round = 0; round < campaign(300); round++) {
        block whole = random_array(), old[RANKS_MAX], new[RANKS_MAX];
        uint32_t from = 1 + (uint32_t)random_below(12), to = 1 + (uint32_t)random_below(12);
        decompose(whole, old, from);
        decompose(whole, new, to);
        /* Neighbours may both hold the cells on a face. */
        for (uint32_t rank = 0; round % 3 == 0 && rank < from; rank++)
            old[rank].extents[0] += old[rank].start[0] + old[rank].extents[0] < whole.global[0];
        restore_blocks(save_blocks(old, from, random_order()), new, to, random_order());
    }
}

static void the_same_decomposition_asks_about_no_other_rank(void **)
{
    block blocks[8];
    decompose((block){.ndims = 2, .global = {40, 50}, .extents = {40, 50}}, blocks, 8);
    snapshot *saved = save_blocks(blocks, 8, CKPT_ORDER_C);
    restore_blocks(saved, blocks, 8, CKPT_ORDER_C);
    assert_int_equal(saved->holders_asked, 0);
}

static void many_short_rows_restore_in_batches(void **)
{
    block whole = {.ndims = 2, .global = {300000, 2}, .extents = {300000, 2}}, column = whole;
    column.start[1] = column.extents[1] = 1;
    restore_blocks(save_blocks(&whole, 1, CKPT_ORDER_C), &column, 1, CKPT_ORDER_C);
}

/* The overlap is as large as the gap, so counting cells would not find it. */
static void a_gap_is_an_error(void **)
{
    block whole = {.ndims = 2, .global = {10, 4}, .extents = {10, 4}},
          old[] = {whole, whole, whole};
    old[0].extents[0] = 3;
    old[1].start[0] = 2;
    old[1].extents[0] = 4;
    old[2].start[0] = 7;
    old[2].extents[0] = 3;
    snapshot *saved = save_blocks(old, 3, CKPT_ORDER_C);
    REFUSED(resume(protect_block(&whole, 0, 1, CKPT_ORDER_C), saved), CKPT_EMISMATCH, "\"field\"",
            "gap", "(6, 0)");
    assert_int_equal(saved->fetched, 0);
}

static void another_global_array_is_refused(void **)
{
    block old = {.ndims = 2, .global = {10, 4}, .extents = {10, 4}}, new = old;
    snapshot *saved = save_blocks(&old, 1, CKPT_ORDER_C);
    new.global[0] = 20;
    ckpt_job *job = protect_block(&new, 0, 1, CKPT_ORDER_C);
    REFUSED(resume(job, saved), CKPT_EMISMATCH, "10 x 4", "20 x 4");
    OK(ckpt_unprotect(job, "field"));
    OK(ckpt_defer(job, nullptr));
    REFUSED(resume(job, saved), CKPT_EMISMATCH, "empty block");
    OK(ckpt_protect(job, "field", old.cells, old.count, CKPT_FLOAT));
    REFUSED(resume(job, saved), CKPT_EMISMATCH, "a block");
    OK(describe(job, &old, CKPT_ORDER_C));
    REFUSED(resume(job, saved), CKPT_EMISMATCH, "int32", "float");
}

static void a_bad_block_is_refused(void **)
{
    block b = {.ndims = 1, .global = {10}, .start = {5}, .extents = {5}};
    ckpt_job *job = protect_block(&b, 0, 1, CKPT_ORDER_C);
    REFUSED(ckpt_set_flags(job, "field", CKPT_SHARED), CKPT_EINVAL, "block");
    b.after[0]++;
    REFUSED(describe(job, &b, CKPT_ORDER_C), CKPT_EINVAL, "ghost cells");
    b.start[0]++;
    REFUSED(describe(job, &b, CKPT_ORDER_C), CKPT_EINVAL, "5 cells from 6", "10");
    assert_int_equal(save(job)->layouts[0]->entries[0].start[0], 5);
}

TEST_MAIN(TEST(any_decomposition_restores_from_any_other),
          TEST(the_same_decomposition_asks_about_no_other_rank),
          TEST(many_short_rows_restore_in_batches), TEST(a_gap_is_an_error),
          TEST(another_global_array_is_refused), TEST(a_bad_block_is_refused))
