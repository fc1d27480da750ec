/* The geometry that only large arrays and many ranks reach, tried here at small sizes. */
#include "reader/cover.h"
#include "reader/selection.h"
#include "tests/reader/samples.h"

static void expect_batches(const ckpt_view *view, bool transposed)
{
    static double cells[NX * NY * NZ];
    ckpt_range ranges[] = {random_range(NX), random_range(NY), random_range(NZ)};
    ckpt__selection whole, batch;
    ckpt__batches batches;
    assert_ckpt(ckpt__select(view, ranges, &whole), CKPT_OK);
    whole.transposed = transposed;
    size_t room = 1 + whole.count / (1 + random_below(24));
    ckpt__batches_plan(&whole, sizeof *cells, room * sizeof *cells, &batches);
    assert_in_range(batches.most, 1, room);
    uint64_t position = 0;
    for (uint64_t i = 0; i < batches.count; i++, position += batch.count) {
        ckpt__batch_at(&batches, i, &batch);
        assert_in_range(batch.count, 1, batches.most);
        assert_ckpt(ckpt__selection_read(view, &batch, cells), CKPT_OK);
        expect_cells(cells, batch.count, position, ranges, !transposed);
    }
    assert_int_equal(position, whole.count);
}

static void batches_of_any_size_make_the_whole(void **)
{
    ckpt_snapshot *snapshot;
    ckpt_view *view;
    save_blocks("f", "F", false, TILES);
    assert_ckpt(ckpt_snapshot_open(STORE, "f", 1, &snapshot), CKPT_OK);
    assert_ckpt(ckpt_view_open(snapshot, "field", CKPT_ALL_RANKS, &view), CKPT_OK);
    for (int round = 0; round < campaign(30); round++)
        expect_batches(view, round % 2);
    ckpt_view_close(view);
    ckpt_snapshot_close(snapshot);
}

enum { SIDE = 5, BOXES = 30 };

static void paint_random_box(ckpt__box *box, bool painted[SIDE][SIDE])
{
    for (size_t axis = 0; axis < 2; axis++) {
        box->low[axis] = random_below(2) * random_below(SIDE);
        box->high[axis] = box->low[axis] + 1 + random_below(SIDE - box->low[axis]);
    }
    for (uint64_t x = box->low[0]; x < box->high[0]; x++)
        for (uint64_t y = box->low[1]; y < box->high[1]; y++)
            painted[x][y] = true;
}

static void cover_agrees_with_painting(void **)
{
    int outcomes[2] = {};
    for (int round = 0; round < campaign(3000); round++) {
        ckpt__box boxes[BOXES], wanted = {.high = {SIDE, SIDE}};
        const ckpt__box *list[BOXES];
        bool painted[SIDE][SIDE] = {};
        size_t count = random_below(BOXES);
        for (size_t i = 0; i < count; i++) {
            paint_random_box(&boxes[i], painted);
            list[i] = &boxes[i];
        }
        bool full = !memchr(painted, false, sizeof painted);
        assert_int_equal(ckpt__covered(&wanted, 2, list, count), full);
        outcomes[full]++;
    }
    assert_true(outcomes[false] > 100 && outcomes[true] > 100);
}

TEST_MAIN(TEST(batches_of_any_size_make_the_whole), TEST(cover_agrees_with_painting))
