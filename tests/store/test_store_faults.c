/* Fails each call on the disk in turn. */
#include "tests/store/fixture.h"

#include <errno.h>

enum { VERSIONS = 4 };

static const job_state *versions[VERSIONS + 1];

static void make_versions(uint32_t ranks, size_t bytes)
{
    for (uint64_t i = 1; i <= VERSIONS; i++)
        versions[i] = mixed_state(ranks, ranks, bytes, i);
}

static void begin_with_two_snapshots(void)
{
    remove_tree(STORE);
    session s = open_session();
    EXPECT(1, save(&s, versions[1]));
    EXPECT(2, save(&s, versions[2]));
    close_session(&s);
}

typedef struct {
    int durable;
    bool pinned;
} promises;

static int noted(int rc, const spy_fault *plan)
{
    if (rc >= 0)
        return rc;
    EXPECT(CKPT_EIO, rc);
    assert_int_not_equal(plan->error, 0);
    assert_contains(ckpt_error(), strerror(plan->error));
    assert_contains(ckpt_error(), STORE);
    return rc;
}

/* A takeover, a save, a pin and a prune, going on after errors as ckptd does. */
static promises work(const spy_fault *plan)
{
    promises made = {.durable = 2};
    session s;
    if (noted(try_session(&s), plan) < 0)
        return made;
    if (noted(save(&s, versions[3]), plan) >= 0)
        made.durable = 3;
    made.pinned = noted(store_mark(s.owner, 2, STORE_PINNED, 0, nullptr), plan) >= 0;
    noted(keep_newest(&s, 1), plan);
    close_session(&s);
    return made;
}

static void check_promises(promises made)
{
    session s = open_session();
    const store_catalog *catalog = store_owner_catalog(s.owner);
    snapshot_of(&s, (uint64_t)made.durable);
    assert_true(!made.pinned || snapshot_of(&s, 2)->marks == STORE_PINNED);
    /* On a full disk, the record may still name a snapshot that was pruned. */
    for (size_t i = 0; i < catalog->count; i++) {
        uint64_t seq = catalog->snapshots[i].info.seq;
        if (seq >= (uint64_t)made.durable || file_exists(snapshot_path(seq)))
            OK(restore(s.job, seq, versions[seq]));
    }
    int seq = save(&s, versions[4]);
    assert_true(seq > made.durable);
    OK(keep_newest(&s, 1));
    OK(restore(s.job, (uint64_t)seq, versions[4]));
    assert_no_leftovers(&s);
    close_session(&s);
}

static long fail_each_call(spy_fault plan)
{
    for (;; plan.skip++) {
        begin_with_two_snapshots();
        spy_inject(plan);
        promises made = work(&plan);
        bool struck = spy_disarm();
        check_promises(made);
        if (!struck)
            return plan.skip;
    }
}

static void no_failed_change_loses_anything(void **)
{
    static const spy_fault plans[] = {
        {.error = EIO},
        {.error = ENOSPC},
        {.error = EDQUOT, .lasting = true},
        {.error = EIO, .lasting = true}, /* also what a kill leaves behind */
        {.error = EIO, .after_all = true},
    };
    make_versions(2, 200 * KIB);
    for (size_t i = 0; i < sizeof plans / sizeof *plans; i++) {
        spy_fault plan = plans[i];
        plan.calls = SPY_CHANGES;
        assert_true(fail_each_call(plan) > 50);
    }
}

static void short_writes_and_reads_are_completed(void **)
{
    make_versions(2, 200 * KIB);
    begin_with_two_snapshots();
    spy_fault plan = {.calls = SPY_CHANGES | SPY_READS, .lasting = true};
    spy_inject(plan);
    promises made = work(&plan);
    assert_true(spy_disarm() && made.durable == 3 && made.pinned);
    check_promises(made);
}

static void no_failed_read_makes_an_owner_lose_anything(void **)
{
    make_versions(2, 200 * KIB);
    spy_fault plan = {.calls = SPY_READS, .error = EIO};
    assert_true(fail_each_call(plan) > 50);
}

static void a_failed_background_write_fails_the_save(void **)
{
    job_state *large = mixed_state(1, 1, 11 * MIB, 1);
    session s = open_session();
    int failures = 0;
    long skip = 0;
    for (bool struck = true; struck; skip++) {
        spy_inject((spy_fault){.calls = SPY_CHANGES, .skip = skip, .error = ENOSPC});
        int rc = save(&s, large);
        struck = spy_disarm();
        failures += rc < 0;
        EXPECT(rc < 0 ? CKPT_EIO : CKPT_OK, rc < 0 ? rc : restore(s.job, (uint64_t)rc, large));
        OK(keep_newest(&s, 0));
        assert_no_leftovers(&s);
    }
    assert_true(failures > 15);
    close_session(&s);
}

static void a_link_that_reports_failure_but_worked_is_a_commit(void **)
{
    session s = open_session();
    spy_inject((spy_fault){.calls = SPY_LINKS, .error = EEXIST, .after_all = true});
    EXPECT(1, save(&s, mixed_state(1, 1, KIB, 1)));
    assert_true(spy_disarm());
    close_session(&s);
}

static int resume(const store_job *job, const job_state *saved)
{
    store_catalog catalog;
    int rc = store_catalog_read(job, &catalog);
    if (rc < 0)
        return rc;
    assert_int_equal(catalog.count, 1);
    rc = catalog.snapshots[0].status;
    store_catalog_clear(&catalog);
    return rc < 0 ? rc : restore(job, 1, saved);
}

static void a_failed_read_is_never_damage_or_absence(void **)
{
    const job_state *states[] = {mixed_state(2, 2, 200 * KIB, 1), mixed_state(1, 1, 8 * MIB, 1)};
    for (int round = 0; round < 4; round++) {
        remove_tree(STORE);
        session s = open_session();
        EXPECT(1, save(&s, states[round / 2]));
        OK(keep_newest(&s, 1));
        spy_fault plan = {.calls = SPY_READS, .error = EIO, .lasting = round % 2};
        int failures = 0;
        for (bool struck = true; struck; plan.skip++) {
            spy_inject(plan);
            int rc = resume(s.job, states[round / 2]);
            struck = spy_disarm();
            failures += rc < 0;
            EXPECT(rc < 0 && struck ? CKPT_EIO : CKPT_OK, rc);
        }
        assert_true(failures > 20);
        close_session(&s);
    }
}

TEST_MAIN(TEST(no_failed_change_loses_anything), TEST(short_writes_and_reads_are_completed),
          TEST(no_failed_read_makes_an_owner_lose_anything),
          TEST(a_failed_background_write_fails_the_save),
          TEST(a_link_that_reports_failure_but_worked_is_a_commit),
          TEST(a_failed_read_is_never_damage_or_absence))
