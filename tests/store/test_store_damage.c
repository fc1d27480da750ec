#include "store/io/folder.h"
#include "tests/store/fixture.h"

#include <unistd.h>

static const job_state *versions[6];

/* Snapshots 3 and 4 of a second run, with 3 pinned; 5 was removed. */
static void build_job(void)
{
    remove_tree(STORE);
    session s = open_session();
    for (int seq = 1; seq <= 5; seq++) {
        versions[seq] = mixed_state(2, 2, 200 * KIB, (uint64_t)seq);
        if (seq == 3)
            OK(store_begin_run(s.owner, 0, "token"));
        EXPECT(seq, save(&s, versions[seq]));
    }
    OK(store_mark(s.owner, 3, STORE_PINNED, 0, nullptr));
    OK(store_prune(s.owner, (uint64_t[]){1, 2, 5}, 3));
    close_session(&s);
}

typedef struct {
    const char *path;
    const char *regions;
} findings;

static void note_damage(void *context, const store_damage *damage)
{
    findings *found = context;
    assert_string_equal(damage->file, strrchr(found->path, '/') + 1);
    assert_contains(damage->problem, found->path);
    found->regions = text("%s%" PRId64 ":%s ", found->regions, damage->rank,
                          damage->region ? damage->region : "*");
}

static int verify(const store_job *job, uint64_t seq, findings *found)
{
    store_reader *reader;
    int rc = store_reader_open(job, seq, &reader);
    if (rc >= 0)
        rc = store_reader_verify(reader, note_damage, found);
    store_reader_close(reader);
    return rc;
}

/* Returns how many snapshots the damage to `path` spoils. */
static int check_job(const char *path)
{
    store_job *job;
    store_catalog catalog;
    OK(store_job_open(STORE, "job", false, &job));
    OK(store_catalog_read(job, &catalog));
    assert_true(catalog.count == 2 && catalog.run == 2 && catalog.next_seq == 6);
    assert_true(catalog.snapshots[0].marks == STORE_PINNED && catalog.snapshots[1].marks == 0);
    assert_string_equal(catalog.once, "token");
    if (strstr(path, "record-"))
        assert_contains(catalog.problem ? catalog.problem : "", path);
    int spoilt = 0;
    for (uint64_t seq = 3; seq <= 4; seq++) {
        const store_snapshot *snapshot = &catalog.snapshots[seq - 3];
        int rc = snapshot->status < 0 ? snapshot->status : restore(job, seq, versions[seq]);
        if (rc >= 0)
            continue;
        spoilt++;
        EXPECT(CKPT_EDAMAGED, rc);
        assert_contains(snapshot->status < 0 ? snapshot->problem : ckpt_error(), path);
        assert_true(verify(job, seq, &(findings){path, ""}) < 0);
    }
    assert_in_range(spoilt, 0, 1);
    store_catalog_clear(&catalog);
    store_job_close(job);
    return spoilt;
}

/* Most of a page is empty, so most flips go to its ends, where SQLite keeps its rows. */
static uint64_t pick_byte(uint64_t size)
{
    uint64_t at = random_below(size), page = at - at % 4096;
    switch (random_below(4)) {
    case 0:
        return at;
    case 1:
        return MIN(random_below(2) ? random_below(100) : page + random_below(16), size - 1);
    default:
        return MIN(page + 4095 - random_below(random_below(2) ? 60 : 400), size - 1);
    }
}

static void a_flipped_bit_gives_exact_data_or_names_the_file(void **)
{
    build_job();
    char **paths = find_files(JOB "/[ps]*.db"), **records = find_files(JOB "/record-*");
    size_t count = count_files(JOB "/[ps]*.db");
    int noticed = 0, rounds = campaign(1000);
    for (int round = 0; round < rounds; round++) {
        const char *path = round % 20 ? paths[random_below(count)] : records[random_below(2)];
        uint64_t bit = 8 * pick_byte(size_of_files(path)) + random_below(8);
        flip_bit(path, bit);
        noticed += check_job(path);
        flip_bit(path, bit);
    }
    assert_true(noticed > rounds / 4);
}

static void any_one_file_may_be_lost_or_cut(void **)
{
    build_job();
    size_t count = count_files(JOB "/*");
    for (size_t round = 0; round < count * (size_t)campaign(3); round++) {
        build_job();
        const char *path = find_files(JOB "/*")[round % count];
        if (strstr(path, "epoch-"))
            path = text("%s/released", path);
        if (round / count == 0)
            assert_int_equal(unlink(path), 0);
        else
            assert_int_equal(truncate(path, (off_t)random_below(size_of_files(path))), 0);
        assert_int_equal(check_job(path), strstr(path, ".db") != nullptr);

        session s = open_session();
        uint8_t key[STORE_KEY_BYTES];
        OK(store_job_key(s.job, key));
        EXPECT(6, save(&s, versions[5]));
        OK(restore(s.job, 6, versions[5]));
        assert_int_equal(count_files(JOB "/record-*"), 2);
        close_session(&s);
    }
}

static void losing_every_snapshot_is_no_fresh_start(void **)
{
    build_job();
    for (char **path = find_files(JOB "/*.db"); *path; path++)
        unlink(*path);
    session s = open_session();
    const store_snapshot *last = store_catalog_next(store_owner_catalog(s.owner), nullptr);
    assert_true(last && last->info.seq == 4 && last->status == CKPT_EDAMAGED);
    close_session(&s);
}

static void without_a_record_the_snapshots_give_the_run(void **)
{
    build_job();
    write_file(JOB "/record-a", "");
    write_file(JOB "/record-b", "");
    session s = open_session();
    assert_true(store_owner_catalog(s.owner)->run == 2 && store_owner_catalog(s.owner)->problem);
    OK(keep_newest(&s, 1));
    OK(restore(s.job, 3, versions[3]));
    close_session(&s);
}

static void edited_rows_are_noticed(void **)
{
    static const char *const edits[] = {
        "UPDATE header SET step=step+1",
        "UPDATE entries SET names=replace(names,'noise','other')",
        "UPDATE entries SET max=min",
        "UPDATE entries SET id=id+10",
        "UPDATE patterns SET id=id+10;UPDATE patterns SET id=12-id",
        "UPDATE patterns SET shape='7'",
        "UPDATE types SET description=(SELECT max(description)FROM types)",
        "DELETE FROM entries",
        "DELETE FROM patterns WHERE id=1",
        "DELETE FROM slabs",
        "DELETE FROM names",
        "DELETE FROM needs WHERE id=0",
        "DELETE FROM parts WHERE id=1",
        "ATTACH '" JOB "/snapshot-000003.db' AS other;REPLACE INTO slabs SELECT*FROM other.slabs",
        "DROP TABLE ranks;CREATE VIEW ranks AS WITH RECURSIVE n(id)AS(SELECT 1 UNION ALL SELECT id "
        "FROM n)SELECT id AS rowid,1 first_entry,1 entries,1 patterns,1 length,1 digest FROM n",
        "DROP TABLE ranks;CREATE TABLE ranks(id INTEGER PRIMARY KEY,entries,patterns,length,digest,"
        "first_entry AS(zeroblob(999999999)));INSERT INTO ranks VALUES(0,1,1,1,1)",
        "PRAGMA user_version=2",
    };
    for (size_t i = 0; i < CKPT__COUNT(edits); i++) {
        build_job();
        query(snapshot_path(4), edits[i]);
        session s = open_session();
        EXPECT(CKPT_EDAMAGED, verify(s.job, 4, &(findings){snapshot_path(4), ""}));
        close_session(&s);
    }
}

static void swapped_files_are_noticed(void **)
{
    static const char *const patterns[] = {JOB "/snapshot-*", JOB "/part-*"};
    for (size_t i = 0; i < CKPT__COUNT(patterns); i++) {
        build_job();
        char **paths = find_files(patterns[i]);
        assert_int_equal(renameat2(AT_FDCWD, paths[0], AT_FDCWD, paths[1], RENAME_EXCHANGE), 0);
        session s = open_session();
        EXPECT(CKPT_EDAMAGED, restore(s.job, 3, versions[3]));
        EXPECT(CKPT_EDAMAGED, restore(s.job, 4, versions[4]));
        close_session(&s);
    }
}

static void verify_names_the_regions_of_a_lost_pack(void **)
{
    session s = open_session();
    EXPECT(1, save(&s, mixed_state(1, 1, 3 * MIB, 1)));
    findings found = {find_files(JOB "/pack-*")[0], ""};
    OK(verify(s.job, 1, &found));
    assert_int_equal(unlink(found.path), 0);
    assert_int_equal(mkfifo(found.path, 0600), 0);
    EXPECT(CKPT_EDAMAGED, verify(s.job, 1, &found));
    assert_string_equal(found.regions, "0:version 0:noise 0:field ");
    close_session(&s);
}

static void a_newer_format_is_refused_and_kept(void **)
{
    build_job();
    query(snapshot_path(4), text("PRAGMA user_version=%d", STORE_STAMP(STORE_FORMAT + 1)));
    size_t packs = count_files(JOB "/pack-*");
    session s = open_session();
    assert_int_equal(snapshot_of(&s, 4)->status, CKPT_EVERSION);
    assert_contains(snapshot_of(&s, 4)->problem, "newer ckpt");
    EXPECT(CKPT_EVERSION, store_prune(s.owner, (uint64_t[]){4}, 1));
    OK(store_prune(s.owner, (uint64_t[]){3}, 1));
    assert_true(file_exists(snapshot_path(4)) && count_files(JOB "/pack-*") == packs);
    close_session(&s);
}

TEST_MAIN(TEST(a_flipped_bit_gives_exact_data_or_names_the_file),
          TEST(any_one_file_may_be_lost_or_cut), TEST(losing_every_snapshot_is_no_fresh_start),
          TEST(without_a_record_the_snapshots_give_the_run), TEST(edited_rows_are_noticed),
          TEST(swapped_files_are_noticed), TEST(verify_names_the_regions_of_a_lost_pack),
          TEST(a_newer_format_is_refused_and_kept))
