#include <inttypes.h>
#include <stdio.h>

#include "ckptd/rules/retention.h"
#include "tests/support/harness.h"

enum { MOST = 512, OWN_BYTES = 1 << 20, SHARED_BYTES = 3 << 20 };

typedef struct {
    store_catalog catalog;
    store_snapshot snapshots[MOST];
    uint64_t last_seq;
    retention *policy;
} history;

static void release_policy(void *policy)
{
    retention_free(policy);
}

static void begin_run(history *h, uint64_t origin)
{
    h->catalog.run++;
    h->catalog.run_start = h->last_seq + 1;
    h->catalog.origin = origin;
}

static history *history_new(const char *keep)
{
    history *h = at_test_end(calloc(1, sizeof *h), free);
    h->catalog.snapshots = h->snapshots;
    begin_run(h, 0);
    if (retention_new(keep, &h->policy) < 0)
        fail_with("%s", ckpt_error());
    at_test_end(h->policy, release_policy);
    return h;
}

/* Snapshot N is of step 10 N, taken at minute 10 N. */
static store_snapshot *commit(history *h)
{
    assert_true(h->catalog.count < MOST);
    uint64_t seq = ++h->last_seq;
    store_snapshot *added = &h->snapshots[h->catalog.count++];
    *added =
        (store_snapshot){.info = {.seq = seq, .run = h->catalog.run, .step = 10 * (int64_t)seq}};
    added->info.time = 600 * (double)seq;
    return added;
}

static uint64_t footprint(const void *, const uint64_t *, size_t count)
{
    return count ? SHARED_BYTES + count * OWN_BYTES : 0;
}

static size_t prune(history *h)
{
    uint64_t *seqs;
    size_t count, gone = 0, kept = 0;
    assert_int_equal(retention_select(h->policy, &h->catalog, footprint, nullptr, &seqs, &count),
                     0);
    for (size_t i = 0; i < h->catalog.count; i++)
        if (gone < count && seqs[gone] == h->snapshots[i].info.seq)
            gone++;
        else
            h->snapshots[kept++] = h->snapshots[i];
    free(seqs);
    assert_int_equal(gone, count);
    h->catalog.count = kept;
    return gone;
}

static void save_with_nans(history *h, int times, uint64_t nans)
{
    while (times--) {
        commit(h)->info.nans = nans;
        prune(h);
    }
}

static void save(history *h, int times)
{
    save_with_nans(h, times, 0);
}

static const char *kept(const history *h)
{
    const char *list = "";
    for (size_t i = 0; i < h->catalog.count; i++)
        list = text("%s%s%" PRIu64, list, i ? " " : "", h->snapshots[i].info.seq);
    return list;
}

static void each_policy_keeps_what_it_says(void **)
{
    static const char *const cases[][2] = {
        {"", "10 11 12"},
        {"1", "12"},
        {" Last 2 ,", "11 12"},
        {"ALL", "1 2 3 4 5 6 7 8 9 10 11 12"},
        {"1, every 50 steps", "1 5 10 12"},
        {"one for every 50steps + 1", "1 5 10 12"},
        {"1;every hour", "1 6 12"},
        {"1,every 1,5h,every 50 steps", "1 5 9 10 12"},
        {"all, max 7M", "9 10 11 12"},
        {"2, every 30 steps, max 7 MiB", "6 9 11 12"},
        {"max 1K", "12"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        history *h = history_new(cases[i][0]);
        save(h, 12);
        assert_string_equal(kept(h), cases[i][1]);
    }
    assert_false(retention_keeps_two(history_new("1, every 1h")->policy));
    assert_true(retention_keeps_two(history_new("2")->policy));
}

static void a_bad_policy_is_refused_with_its_cause(void **)
{
    static const char *const cases[][2] = {
        {"0", "ambiguous"},
        {"-1", "not a number"},
        {"100G", "not a number"},
        {"3, 4", "twice"},
        {"3, every 100", "100 steps"},
        {"3, every 0 steps", "from 1"},
        {"every 1h, every 2h", "twice"},
        {"3, max 100", "ambiguous"},
        {"3, max 0", "0 bytes"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        retention *policy;
        assert_int_equal(retention_new(cases[i][0], &policy), CKPT_EINVAL);
        assert_contains(ckpt_error(), "CKPT_KEEP");
        assert_contains(ckpt_error(), cases[i][1]);
    }
}

static void marked_and_unreadable_snapshots_stay_and_do_not_count(void **)
{
    history *h = history_new("2");
    commit(h)->marks = STORE_PINNED;
    save(h, 1);
    commit(h)->marks = STORE_SUSPECT;
    commit(h)->status = CKPT_EIO;
    commit(h)->status = CKPT_EVERSION;
    save(h, 1);
    assert_string_equal(kept(h), "1 2 3 4 5 6");
    save(h, 3);
    assert_string_equal(kept(h), "1 3 4 5 8 9");
}

static void damaged_snapshots_go_once_enough_sound_ones_follow(void **)
{
    history *h = history_new("2");
    save(h, 1);
    commit(h)->marks = STORE_DAMAGED;
    commit(h)->status = CKPT_EDAMAGED;
    commit(h)->status = CKPT_ENOENT;
    save(h, 1);
    assert_string_equal(kept(h), "1 2 3 4 5");
    save(h, 1);
    assert_string_equal(kept(h), "5 6");
}

static void the_last_before_nans_stays_while_they_do(void **)
{
    for (uint64_t mask = 0; mask <= 100; mask += 100) {
        history *h = history_new("1, max 1K");
        save_with_nans(h, 4, mask);
        save_with_nans(h, 2, mask + 1);
        save_with_nans(h, 2, mask + 50);
        assert_string_equal(kept(h), "4 8");
        save_with_nans(h, 1, mask);
        assert_string_equal(kept(h), "9");
    }
}

static void three_earlier_runs_keep_their_ends(void **)
{
    history *h = history_new("1");
    save(h, 2);
    save_with_nans(h, 2, 7);
    for (int run = 0; run < 3; run++) {
        begin_run(h, 0);
        save(h, 2);
    }
    assert_string_equal(kept(h), "2 4 6 8 10");
    begin_run(h, 0);
    save(h, 1);
    assert_string_equal(kept(h), "6 8 10 11");
}

static void the_origin_stays_until_its_run_has_enough(void **)
{
    history *h = history_new("3");
    save(h, 5);
    begin_run(h, 3);
    save(h, 2);
    assert_string_equal(kept(h), "3 5 6 7");
    save(h, 1);
    assert_string_equal(kept(h), "5 6 7 8");
}

static bool is_sound(const store_snapshot *snapshot)
{
    return snapshot->status == CKPT_OK && !(snapshot->marks & ~(unsigned)STORE_PINNED);
}

static bool is_protected(const store_snapshot *snapshot)
{
    return snapshot->status == CKPT_EIO || (snapshot->marks & (STORE_PINNED | STORE_SUSPECT));
}

typedef struct {
    uint64_t protected, resumable, resume_from, last_clean;
} census;

static census take_census(const history *h)
{
    census c = {};
    for (const store_snapshot *s = h->snapshots; s < h->snapshots + h->catalog.count; s++) {
        uint64_t seq = s->info.seq;
        c.protected += is_protected(s);
        if (!is_sound(s) || (seq < h->catalog.run_start && seq != h->catalog.origin))
            continue;
        c.resumable++;
        c.resume_from = seq;
        c.last_clean = s->info.nans ? c.last_clean : seq;
    }
    return c;
}

static void disturb(history *h)
{
    store_snapshot *victim = &h->snapshots[random_below(h->catalog.count)];
    uint64_t what = random_below(16);
    if (what < 3)
        victim->marks ^= 1U << what;
    else if (what < 5)
        victim->status = what == 3 ? CKPT_EIO : CKPT_EDAMAGED;
    else if (what < 7)
        begin_run(h, what == 5 ? victim->info.seq : 0);
}

static void check_one_pruning(history *h, uint64_t newest, bool capped)
{
    census before = take_census(h);
    prune(h);
    census after = take_census(h);
    assert_int_equal(h->snapshots[h->catalog.count - 1].info.seq, h->last_seq);
    assert_int_equal(after.protected, before.protected);
    assert_int_equal(after.resume_from, before.resume_from);
    assert_int_equal(after.last_clean, before.last_clean);
    assert_true(capped || after.resumable >= newest || after.resumable == before.resumable);
    assert_int_equal(prune(h), 0);
}

static void random_histories_keep_every_promise(void **)
{
    enum { PROMISED_ENDS = 8, CAP_HOLDS = 5 };
    static const char *const additions[] = {"", ", every 70 steps", ", every 1h, max 8M"};
    for (int round = 0; round < campaign(600); round++) {
        uint64_t newest = 1 + random_below(5), addition = random_below(3);
        history *h = history_new(text("%" PRIu64 "%s", newest, additions[addition]));
        for (int i = 0; i < 100; i++) {
            commit(h)->info.nans = random_below(3);
            disturb(h);
            check_one_pruning(h, newest, addition == 2);
        }
        save(h, CAP_HOLDS);
        if (addition != 1)
            assert_true(h->catalog.count <= take_census(h).protected + CAP_HOLDS + PROMISED_ENDS);
    }
}

TEST_MAIN(TEST(each_policy_keeps_what_it_says), TEST(a_bad_policy_is_refused_with_its_cause),
          TEST(marked_and_unreadable_snapshots_stay_and_do_not_count),
          TEST(damaged_snapshots_go_once_enough_sound_ones_follow),
          TEST(the_last_before_nans_stays_while_they_do), TEST(three_earlier_runs_keep_their_ends),
          TEST(the_origin_stays_until_its_run_has_enough),
          TEST(random_histories_keep_every_promise))
