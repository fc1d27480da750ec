/* Files that are stored whole, and logs that are cut back. */
#include <sys/stat.h>
#include <unistd.h>

#include "tests/state/rig.h"

static ckpt_job *with_file(const char *path)
{
    ckpt_job *job = new_job();
    OK(ckpt_protect_file(job, "restart", path));
    return job;
}

static ckpt_job *with_log(void)
{
    ckpt_job *job = new_job();
    OK(ckpt_protect_log(job, "log", "log"));
    return job;
}

static void a_file_returns_only_where_the_program_says(void **)
{
    const char *content = text("%*s", CKPT__SLAB + 100, "end");
    write_file("old", content);
    snapshot *saved = save(with_file("old"));
    write_file("old", "later");
    assert_int_equal(mkdir("folder", 0700), 0);
    ckpt_job *job = with_file("new");
    assert_int_equal(chdir("folder"), 0);
    OK(resume(job, saved));
    assert_int_equal(chdir(".."), 0);
    assert_true(strcmp(read_file("new"), content) == 0);
    assert_string_equal(read_file("old"), "later");
    REFUSED(resume(with_file("nowhere/new"), saved), CKPT_EIO, "nowhere/new", "folder");
}

static void a_link_and_permissions_survive(void **)
{
    struct stat status;
    write_file("real", "");
    assert_true(symlink("real", "link") == 0 && chmod("real", 0750) == 0);
    snapshot *saved = save(with_file("link"));
    write_file("real", "later");
    OK(resume(with_file("link"), saved));
    assert_true(lstat("link", &status) == 0 && S_ISLNK(status.st_mode));
    assert_true(stat("real", &status) == 0 && (status.st_mode & 0777) == 0750);
    assert_int_equal(status.st_size, 0);
}

static void damage_leaves_the_file_alone(void **)
{
    write_file("file", "older");
    snapshot *older = save(with_file("file"));
    write_file("file", "newer");
    snapshot *newer = save(with_file("file"));
    write_file("file", "latest");
    ckpt_job *job = with_file("file");
    newer->damaged_after = 4;
    assert_ckpt(resume(job, newer), CKPT_EDAMAGED);
    assert_string_equal(read_file("file"), "latest");
    OK(resume(job, older));
    assert_string_equal(read_file("file"), "older");
    assert_false(file_exists("file.ckpt-0"));
}

static void a_missing_or_changing_file_fails_the_save(void **)
{
    ckpt__layout *layout;
    ckpt_job *job = with_file("file");
    REFUSED(capture(job, new_snapshot(1)), CKPT_EIO, "\"restart\"", "/file is missing");
    OK(ckpt_set_flags(job, "restart", CKPT_OPTIONAL));
    assert_int_equal(save(job)->layouts[0]->count, 0);
    write_file("file", "half");
    OK(ckpt__state_begin(STATE(job), 3, &layout));
    write_file("file", "half, and the rest");
    REFUSED(ckpt__state_fill(STATE(job), 0, random_bytes(CKPT__SLAB)), CKPT_EIO, "changed while");
    ckpt__state_end(STATE(job));
    REFUSED(ckpt_protect_file(job, "folder", "."), CKPT_EINVAL, "regular");
    REFUSED(ckpt_protect_log(job, "log", ""), CKPT_EINVAL, "empty");
}

static void a_log_is_cut_back_and_no_cut_is_lost(void **)
{
    FILE *log = fopen("log", "a");
    assert_non_null(log);
    ckpt_job *job = with_log();
    OK(resume(job, nullptr));
    fputs("1\n2\n", log);
    snapshot *saved = save(job);
    for (int launch = 1; launch <= 2; launch++) {
        fprintf(log, "3 of launch %d\n", launch);
        OK(resume(job = with_log(), saved));
        assert_string_equal(read_file("log"), "1\n2\n");
        assert_contains(RIG(job)->log, text("log.cut-%d", launch));
    }
    OK(resume(with_log(), saved));
    assert_false(file_exists("log.cut-3"));
    assert_string_equal(read_file("log.cut-1"), "3 of launch 1\n");
    assert_string_equal(read_file("log.cut-2"), "3 of launch 2\n");
    fclose(log);
}

static void a_writer_without_append_goes_on_from_the_cut(void **)
{
    write_file("log", "1\n");
    snapshot *saved = save(with_log());
    write_file("log", "1\n2\n3\n");
    for (int whence = SEEK_SET; whence <= SEEK_END; whence += SEEK_END) {
        FILE *log = fopen("log", "r+");
        assert_non_null(log);
        fseek(log, 0, whence);
        OK(resume(with_log(), saved));
        fputs("two\n", log);
        fclose(log);
        assert_string_equal(read_file("log"), "1\ntwo\n");
    }
}

static void a_fresh_start_sets_aside_the_rows_of_a_killed_run(void **)
{
    write_file("log", "header\n1\n2\n");
    FILE *log = fopen("log", "a");
    assert_non_null(log);
    fputs("header\n", log);
    OK(resume(with_log(), nullptr));
    fputs("1\n", log);
    fclose(log);
    assert_string_equal(read_file("log"), "header\n1\n");
    assert_string_equal(read_file("log.cut-1"), "header\n1\n2\n");
}

static void another_log_is_refused_and_left_alone(void **)
{
    write_file("log", "1\n2\n");
    snapshot *saved = save(with_log());
    write_file("log", "1\n");
    REFUSED(resume(with_log(), saved), CKPT_EMISMATCH, "has 2 bytes", "had 4", "appending");
    write_file("log", "a\nb\nc\n");
    ckpt_job *job = with_log();
    REFUSED(resume(job, saved), CKPT_EMISMATCH, "other text");
    OK(ckpt_ignore(job, "log"));
    OK(resume(job, saved));
    assert_string_equal(read_file("log"), "a\nb\nc\n");
    unlink("log");
    REFUSED(resume(with_log(), saved), CKPT_EMISMATCH, "missing");
}

static void ranks_that_share_a_log_must_say_so(void **)
{
    snapshot *saved = new_snapshot(2);
    ckpt_job *ranks[2];
    for (uint32_t rank = 2; rank-- > 0;) {
        write_file("log", rank ? "1\n" : "1\n2\n");
        OK(ckpt_protect_log(ranks[rank] = new_rank(rank, 2), "log", "log"));
        OK(capture(ranks[rank], saved));
    }
    OK(ckpt__state_check(STATE(ranks[0]), &saved->source));
    REFUSED(resume(ranks[1], saved), CKPT_EMISMATCH, "several ranks", "CKPT_SHARED");
    write_file("log", "1\n2\n3\n");
    for (uint32_t rank = 2; rank-- > 0;) {
        OK(ckpt_set_flags(ranks[rank], "log", CKPT_SHARED));
        OK(resume(ranks[rank], saved));
    }
    assert_string_equal(read_file("log"), "1\n2\n");
}

static void a_closed_pipe_does_not_disturb_a_save(void **)
{
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    FILE *broken = fdopen(ends[1], "w");
    assert_non_null(broken);
    close(ends[0]);
    fputs("unheard", broken);
    write_file("log", "1\n");
    assert_int_equal(save(with_log())->layouts[0]->entries[0].count, 2);
    fclose(broken);
}

TEST_MAIN(TEST(a_file_returns_only_where_the_program_says), TEST(a_link_and_permissions_survive),
          TEST(damage_leaves_the_file_alone), TEST(a_missing_or_changing_file_fails_the_save),
          TEST(a_log_is_cut_back_and_no_cut_is_lost),
          TEST(a_writer_without_append_goes_on_from_the_cut),
          TEST(a_fresh_start_sets_aside_the_rows_of_a_killed_run),
          TEST(another_log_is_refused_and_left_alone), TEST(ranks_that_share_a_log_must_say_so),
          TEST(a_closed_pipe_does_not_disturb_a_save))
