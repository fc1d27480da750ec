/* Many saves: what they share, what pruning leaves, and runs and marks. */
#include "tests/store/fixture.h"

#include <sys/param.h>
#include <unistd.h>

static void save_versions(const session *s, int first, int last)
{
    for (int seq = first; seq <= last; seq++)
        EXPECT(seq, save(s, mixed_state(1, 1, 512 * KIB, (uint64_t)seq)));
}

static void small_changes_write_little_and_the_store_levels_off(void **)
{
    enum { BYTES = 25 << 20, RUN = 128 << 10, SAVES = 70, SETTLED = 30 };
    job_state *saved = new_state(1, 1);
    unsigned char *data = add_array(saved, 0, "data", BYTES, CKPT_BYTE);
    fill_random(data, BYTES, 0);
    session s = open_session();
    uint64_t written = 0, largest = 0;
    for (int seq = 1; seq <= SAVES; seq++) {
        for (int run = 0; run < BYTES / 20 / RUN; run++)
            fill_random(data + random_below(BYTES - RUN), RUN, random_below(UINT64_MAX));
        EXPECT(seq, save(&s, saved));
        OK(keep_newest(&s, 2));
        assert_true(seq == 1 || !share_files(&s, (uint64_t)seq, (uint64_t)seq - 1));
        written += seq > SETTLED ? snapshot_of(&s, (uint64_t)seq)->info.stored_bytes : 0;
        largest = MAX(largest, size_of_files(JOB "/*.db"));
    }
    assert_in_range(written / (SAVES - SETTLED), BYTES / 10, BYTES / 5);
    assert_in_range(largest, 2 * BYTES, 6 * BYTES);
    assert_in_range(size_of_files(JOB "/*.db"), 2 * BYTES, 5 * BYTES);
    OK(restore(s.job, SAVES, saved));
    assert_no_leftovers(&s);
    close_session(&s);
}

static void packs_that_stay_alive_do_not_pile_up(void **)
{
    job_state *saved = new_state(1, 1);
    unsigned char *data = add_array(saved, 0, "data", 130 * CKPT__CHUNK, CKPT_BYTE);
    session s = open_session();
    for (int seq = 1; seq <= 130; seq++) {
        fill_random(data + (seq - 1) * CKPT__CHUNK, CKPT__CHUNK, (uint64_t)seq);
        EXPECT(seq, save(&s, saved));
        OK(keep_newest(&s, 2));
    }
    assert_in_range(snapshot_of(&s, 130)->file_count, 2, 40);
    OK(restore(s.job, 130, saved));
    close_session(&s);
}

static void the_base_avoids_whatever_the_next_snapshot_stands_beside(void **)
{
    session s = open_session();
    save_versions(&s, 1, 4);
    assert_int_equal(store_choose_base(s.owner, true), 3);
    assert_int_equal(store_choose_base(s.owner, false), 4);
    OK(store_prune(s.owner, (uint64_t[]){3}, 1));
    assert_int_equal(store_choose_base(s.owner, true), 1);
    OK(store_begin_run(s.owner, 1, ""));
    assert_int_equal(store_choose_base(s.owner, true), 0);
    save_versions(&s, 5, 5);
    assert_false(share_files(&s, 5, 1) || share_files(&s, 5, 4));
    close_session(&s);
}

static void nothing_builds_on_a_damaged_snapshots_files(void **)
{
    session s = open_session();
    save_versions(&s, 1, 3);
    OK(store_mark(s.owner, 3, STORE_DAMAGED, 0, "a bad sector"));
    assert_int_equal(store_choose_base(s.owner, true), 0);
    assert_int_equal(store_choose_base(s.owner, false), 2);
    close_session(&s);
    s = open_session();
    assert_string_equal(snapshot_of(&s, 3)->problem, "a bad sector");
    OK(store_prune(s.owner, (uint64_t[]){3}, 1));
    close_session(&s);
    s = open_session();
    assert_int_equal(store_choose_base(s.owner, true), 0);
    close_session(&s);
}

static void a_lost_pack_is_not_referenced_again(void **)
{
    session s = open_session();
    save_versions(&s, 1, 1);
    assert_int_equal(unlink(find_files(JOB "/pack-*")[0]), 0);
    save_versions(&s, 2, 3);
    OK(restore(s.job, 3, mixed_state(1, 1, 512 * KIB, 3)));
    close_session(&s);
}

static const char *resume_order(const session *s)
{
    store_catalog catalog;
    const char *order = "";
    OK(store_catalog_read(s->job, &catalog));
    for (const store_snapshot *next = nullptr; (next = store_catalog_next(&catalog, next));)
        order = text("%s%" PRIu64 " ", order, next->info.seq);
    store_catalog_clear(&catalog);
    return order;
}

static void runs_decide_what_a_resume_may_use(void **)
{
    session s = open_session();
    OK(store_begin_run(s.owner, 0, ""));
    save_versions(&s, 1, 3);
    assert_string_equal(resume_order(&s), "3 2 1 ");
    OK(store_begin_run(s.owner, 2, "token"));
    assert_string_equal(resume_order(&s), "2 ");
    save_versions(&s, 4, 5);
    assert_string_equal(resume_order(&s), "5 4 2 ");
    EXPECT(CKPT_ENOENT, store_begin_run(s.owner, 9, ""));
    close_session(&s);
    s = open_session();
    assert_string_equal(store_owner_catalog(s.owner)->once, "token");
    assert_true(snapshot_of(&s, 3)->info.run == 1 && snapshot_of(&s, 4)->info.run == 2);
    OK(store_begin_run(s.owner, 0, ""));
    assert_string_equal(resume_order(&s), "");
    close_session(&s);
}

static void a_seq_is_never_reused(void **)
{
    session s = open_session();
    save_versions(&s, 1, 2);
    OK(keep_newest(&s, 0));
    assert_int_equal(count_files(JOB "/*.db"), 0);
    close_session(&s);
    s = open_session();
    save_versions(&s, 3, 3);
    close_session(&s);
}

static void a_reader_tells_pruning_from_damage(void **)
{
    session s = open_session();
    save_versions(&s, 1, 2);
    store_reader *reader;
    OK(store_reader_open(s.job, 1, &reader));
    OK(keep_newest(&s, 1));
    EXPECT(CKPT_ENOENT, compare_reader(reader, mixed_state(1, 1, 512 * KIB, 1)));
    store_reader_close(reader);
    close_session(&s);
}

static void many_kept_snapshots_are_not_listed_for_each_save(void **)
{
    enum { KEPT = 128, SAVES = KEPT + 42 };
    job_state *saved = new_state(2, 2);
    uint64_t *cell = add_array(saved, 1, "cell", 1, CKPT_UINT64), listed = 0;
    add_array(saved, 0, "cell", 1, CKPT_UINT64);
    session s = open_session();
    for (int seq = 1; seq <= SAVES; seq++) {
        *cell = (uint64_t)seq;
        EXPECT(seq, save(&s, saved));
        uint64_t before = spy_listings();
        OK(store_prune_lazily(s.owner, &(uint64_t){(uint64_t)(seq - KEPT)}, seq > KEPT));
        listed += seq > KEPT ? spy_listings() - before : 0;
        assert_in_range(count_files(JOB "/part-*"), MIN(seq, KEPT), KEPT + KEPT / 32);
    }
    assert_in_range(listed, 1, (SAVES - KEPT) / 3);
    assert_true(count_files(JOB "/part-*") > KEPT);
    close_session(&s);

    s = open_session();
    assert_no_leftovers(&s);
    OK(restore(s.job, SAVES, saved));
    close_session(&s);
}

TEST_MAIN(TEST(small_changes_write_little_and_the_store_levels_off),
          TEST(packs_that_stay_alive_do_not_pile_up),
          TEST(the_base_avoids_whatever_the_next_snapshot_stands_beside),
          TEST(nothing_builds_on_a_damaged_snapshots_files),
          TEST(a_lost_pack_is_not_referenced_again), TEST(runs_decide_what_a_resume_may_use),
          TEST(many_kept_snapshots_are_not_listed_for_each_save), TEST(a_seq_is_never_reused),
          TEST(a_reader_tells_pruning_from_damage))
