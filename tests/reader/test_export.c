/* ckpt export and import. */
#include <sched.h>

#include "tests/reader/samples.h"

#define FAILS(...) errors(RUN_FAILS("ckpt", __VA_ARGS__))

static const char *const files[] = {"old.npy", "old.npz",    "old.h5",
                                    "old.csv", "old.sqlite", nullptr};

static void other_programs_read_every_format(void **)
{
    save_zoo();
    save_blocks("c", "C", false, TILES);
    save_blocks("f", "F", false, TILES);
    RUN_OK("/usr/bin/python3", SOURCE_DIR "/tests/reader/read_exports.py", "npy", "npz", "hdf5",
           "text_csv", "text_json", "long_texts");
}

static void unclear_exports_are_refused(void **)
{
    save_blocks("c", "C", false, TILES);
    RUN_OK("mkdir", "out", "out/folder.npz");
    assert_contains(FAILS("export", "c", "out/a.mat"), ".npy, .npz");
    assert_contains(FAILS("export", "c", "out/a.npy"), "name a region");
    assert_contains(FAILS("export", "c", "out/a.npy", "own"), "--rank");
    assert_contains(FAILS("export", "c", "out/a.csv", "field", "common"), "one array");
    assert_contains(FAILS("export", "c", "out/a.npz", "field", "nothing"), "no region \"nothing\"");
    assert_contains(FAILS("export", "c", "out/a.sqlite", "field"), "whole snapshot");
    assert_contains(FAILS("export", "c", "out/folder.npz"), "not a plain file");
    assert_contains(FAILS("export", "c", "out/no/a.npz"), "No such file");
    assert_contains(FAILS("export", "c", "-", "--format", "h5"), "pipe");
    assert_string_equal(output(RUN_OK("ls", "-A", "out")), "folder.npz\n");
}

static void expect_failures_to_spare_files(const char *cause)
{
    for (const char *const *file = files; *file; file++) {
        const char *path = text("out/%s", *file);
        write_file(path, "precious");
        assert_contains(FAILS("export", "edits@1", path, strstr(path, "sqlite") ? nullptr : "grid"),
                        cause);
        assert_string_equal(read_file(path), "precious");
        assert_string_equal(output(RUN_OK("ls", "-A", "out")), text("%s\n", *file));
        RUN_OK("rm", path);
    }
}

static void a_failed_export_leaves_the_old_file(void **)
{
    RUN_OK("specimen", "edits");
    RUN_OK("ckpt", "rm", "edits@2", "edits@3");
    RUN_OK("mkdir", "out");
    expect_failures_to_spare_files(basename(damage_largest_file("edits")));
}

static void an_export_cannot_replace_a_snapshot(void **)
{
    RUN_OK("specimen", "edits");
    process *refused = RUN_FAILS("ckpt", "export", "edits@1", STORE "/edits/snapshot-000003.db");
    assert_contains(errors(refused), "choose another");
    RUN_OK("ckpt", "verify", "edits");
}

static void a_full_disk_leaves_the_old_file(void **)
{
    RUN_OK("specimen", "edits");
    RUN_OK("mkdir", "out");
    enter_namespaces(CLONE_NEWNS);
    mount_for_test("tmpfs", "out", "tmpfs", 0, "size=1m");
    expect_failures_to_spare_files("No space");
}

static void an_interrupted_export_leaves_nothing(void **)
{
    RUN_OK("specimen", "edits");
    RUN_OK("mkdir", "out");
    /* The signal comes with a write, so the export is under way however fast it runs. */
    expect_exit(START("strace", "-o", "/dev/null", "-e", "inject=write:signal=TERM:when=3", "ckpt",
                      "export", "edits", "out/grid.npy"),
                128 + SIGTERM);
    assert_string_equal(output(RUN_OK("ls", "-A", "out")), "");
}

static const char *query(const char *file, const char *sql)
{
    return output(RUN_OK("sqlite3", "-readonly", file, sql));
}

static void one_sqlite_file_holds_a_whole_snapshot(void **)
{
    RUN_OK("specimen", "edits");
    save_blocks("tiles", "F", false, TILES);
    RUN_OK("ckpt", "export", "edits@3", "edits.sqlite");
    RUN_OK("ckpt", "export", "tiles", "tiles@1.sqlite");
    kill_daemon(STORE);
    RUN_OK("mv", STORE, "before");
    assert_string_equal(query("edits.sqlite", "PRAGMA integrity_check"), "ok\n");
    assert_string_equal(query("edits.sqlite", "SELECT step FROM snapshot"), "3\n");
    assert_string_equal(
        query("tiles@1.sqlite", "SELECT count(*) FROM regions WHERE name = 'field'"), "5\n");
    RUN_OK("ckpt", "verify", "edits.sqlite");
    RUN_OK("ckpt", "diff", "edits.sqlite", "edits@3", "--other-store", "before");
    assert_string_equal(output(RUN_OK("ckpt", "import", "tiles@1.sqlite")), "tiles@1\n");
    assert_string_equal(output(RUN_OK("ckpt", "import", "edits.sqlite", "again")), "again@1\n");
    RUN_OK("ckpt", "verify");
    RUN_OK("ckpt", "diff", "tiles", "tiles", "--other-store", "before");
    RUN_OK("ckpt", "diff", "again", "edits@3", "--other-store", "before");
}

static void an_import_resumes_but_its_command_is_not_run(void **)
{
    save_zoo();
    RUN_OK("ckpt", "export", "zoo", "zoo.sqlite");
    setenv("CKPT_STORE", "new/store", 1);
    RUN_OK("ckpt", "import", "zoo.sqlite");
    process *refused = RUN_FAILS("ckpt-restart", "zoo");
    assert_contains(errors(refused), "was imported");
    assert_string_equal(output(refused), "");
    assert_contains(errors(RUN_FAILS("ckpt-restart", "--fresh", "zoo")), "was imported");
    assert_string_equal(output(RUN_OK("specimen", "zoo")), "restored\n");
}

static void an_import_never_harms_a_job(void **)
{
    RUN_OK("specimen", "edits");
    RUN_OK("ckpt", "export", "edits@1", "edits.db");
    assert_contains(FAILS("import", "edits.db"), "another name");
    assert_int_equal(newest("edits", "seq"), 3);
    process *live = START("testjob");
    resumed_step(live);
    assert_contains(FAILS("import", "edits.db", "job"), "in use");
    RUN_OK("ckpt-request", "--term", "job");
    write_file("text.sqlite", "no database");
    assert_contains(FAILS("import", "text.sqlite"), "text.sqlite");
    RUN_FAILS("ckpt", "import", "edits.db", "../outside");
    RUN_OK("cp", "edits.db", "sound.sqlite");
    damage_largest_file("..");
    assert_contains(FAILS("import", "edits.db", "other"), "damaged");
    assert_int_equal(newest("other", "seq"), -1);
    RUN_OK("ckpt", "import", "sound.sqlite", "other");
    RUN_OK("ckpt", "verify", "other");
}

TEST_MAIN(TEST(other_programs_read_every_format), TEST(unclear_exports_are_refused),
          TEST(an_export_cannot_replace_a_snapshot), TEST(a_failed_export_leaves_the_old_file),
          TEST(a_full_disk_leaves_the_old_file), TEST(an_interrupted_export_leaves_nothing),
          TEST(one_sqlite_file_holds_a_whole_snapshot),
          TEST(an_import_resumes_but_its_command_is_not_run), TEST(an_import_never_harms_a_job))
