/* Stores that are damaged, or cannot be read. */
#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "libckpt/wire/link.h"
#include "tests/e2e/e2e.h"

/* Small enough for a snapshot to be one file, and large enough for it to have packs. */
#define SMALL "--bytes=65536"
#define LARGE "--bytes=20000000"

static off_t size_of(const char *path)
{
    struct stat info;
    assert_int_equal(stat(path, &info), 0);
    return info.st_size;
}

/* Flips a bit in every kibibyte, so that it cannot hit free space alone. */
static void flip_bits(const char *path)
{
    int fd = open(path, O_RDWR | O_CLOEXEC);
    off_t size = size_of(path), stride = size > 1 << 20 ? size / 64 : 1024;
    for (off_t at = size ? (off_t)random_below((uint64_t)(size < stride ? size : stride)) : 0;
         at < size; at += stride) {
        unsigned char byte;
        assert_int_equal(pread(fd, &byte, 1, at), 1);
        byte ^= (unsigned char)(1u << random_below(8));
        assert_int_equal(pwrite(fd, &byte, 1, at), 1);
    }
    close(fd);
}

static void cut_short(const char *path)
{
    assert_int_equal(truncate(path, size_of(path) / 2), 0);
}

static void delete_file(const char *path)
{
    assert_int_equal(unlink(path), 0);
}

static void (*const harms[])(const char *) = {flip_bits, cut_short, delete_file};

/* Returns the step that a copy of the store restores once that file of it is harmed. */
static int64_t restore_harmed_copy(const char *size, const char *file, void (*harm)(const char *))
{
    const char *path = text("copy/%s", file);
    RUN_OK("sh", "-c", "rm -rf copy && cp -r " STORE " copy && chmod -R u+w copy");
    harm(path);
    process *job = RUN_OK("CKPT_STORE=copy", "testjob", "--check", size);
    int64_t step = resumed_step(job);
    if (step != 30) {
        assert_int_equal(step, 20);
        assert_contains(errors(job), strrchr(path, '/') + 1);
    }
    kill_daemon("copy");
    return step;
}

static void harm_each_file(const char *size)
{
    SAVE_THREE_TIMES(size);
    kill_daemon(STORE);
    int fallbacks = 0;
    char *files = output(RUN_OK("find", STORE, "-type", "f", "-printf", "%P\\n"));
    for (char *file; (file = strsep(&files, "\n")) && *file;)
        for (size_t i = 0; i < sizeof harms / sizeof *harms; i++)
            fallbacks += restore_harmed_copy(size, file, harms[i]) != 30;
    assert_in_range(fallbacks, sizeof harms / sizeof *harms, INT32_MAX);
}

static void any_one_file_of_a_small_state_may_be_damaged(void **)
{
    harm_each_file(SMALL);
}

static void any_one_file_of_a_large_state_may_be_damaged(void **)
{
    harm_each_file(LARGE);
}

static void with_no_sound_snapshot_the_job_does_not_start_from_zero(void **)
{
    SAVE_THREE_TIMES(SMALL);
    kill_daemon(STORE);
    RUN_OK("chmod", "-R", "u+w", STORE);
    char *files = output(RUN_OK("find", STORE, "-type", "f", "-size", "+32k"));
    for (char *file; (file = strsep(&files, "\n")) && *file;)
        flip_bits(file);
    for (int launch = 0; launch < 2; launch++) {
        process *job = RUN_FAILS("testjob", "--steps=1");
        assert_string_equal(output(job), text("error %d\n", CKPT_EDAMAGED));
        assert_contains(errors(job), "--fresh");
    }
}

/* Root reads whatever it likes, unless it gives up that right. */
static process *run_without_privilege(void)
{
    const char *const *words =
        WORDS("setpriv", "--bounding-set=-dac_override,-dac_read_search", "--inh-caps=-all", "env",
              "CKPT_KEEP=1", "testjob", "--steps=40", "--save-every=1");
    return expect_failure(start_words(geteuid() == 0 ? words : words + 3));
}

static void an_unreadable_store_is_an_error_and_loses_nothing(void **)
{
    static const char *const locks[] = {
        "chmod 0 " STORE,
        "chmod 0 " STORE "/job",
        "chmod a-r " STORE "/job",
        "find " STORE " -type f -exec chmod 0 {} +",
        "find " STORE " -type f -size +32k -exec chmod 0 {} +",
    };
    SAVE_THREE_TIMES(nullptr);
    for (size_t i = 0; i < sizeof locks / sizeof *locks; i++) {
        kill_daemon(STORE);
        RUN_OK("sh", "-c", locks[i]);
        process *job = run_without_privilege();
        RUN_OK("chmod", "-R", "u+rwX", STORE);
        assert_contains(errors(job), "Permission denied");
        assert_contains(errors(job), STORE);
        assert_string_equal(output(job), text("error %d\n", CKPT_EIO));
        assert_int_equal(json_array_size(snapshots("job")), 3);
    }
    kill_daemon(STORE);
    assert_int_equal(RESTORED_STEP(nullptr), 30);
}

static void a_copy_that_was_cut_short_does_not_start_from_zero(void **)
{
    SAVE_THREE_TIMES(nullptr);
    RUN_OK("sh", "-c", "mkdir rest && mv " STORE "/job/record-* " STORE "/job/snapshot-* rest");
    for (int launch = 0; launch < 2; launch++) {
        process *job = RUN_FAILS("testjob", "--steps=1");
        assert_string_equal(output(job), text("error %d\n", CKPT_EDAMAGED));
        assert_contains(errors(job), "--fresh");
    }
    assert_true(has_printed(RUN_FAILS("ckpt", "verify", "job"), "files are gone"));
    RUN_OK("cp", "-a", STORE, "other");
    RUN_OK("CKPT_STORE=other", "ckpt-restart", "--fresh", "job", "--", "testjob", "--steps=1");
    RUN_OK("sh", "-c", "mv rest/* " STORE "/job");
    assert_int_equal(RESTORED_STEP(nullptr), 30);
    RUN_OK("ckpt", "rm", "--all", "job");
    assert_int_equal(RESTORED_STEP(nullptr), 0);
}

enum { TABLE_WORDS = 1 << 18 };

/* Saves a table that never changes, so that every second snapshot shares its pack. */
static ckpt_job *save_a_table(int64_t *step, unsigned flags, int saves)
{
    static uint64_t table[TABLE_WORDS];
    for (size_t i = 0; i < TABLE_WORDS; i++)
        table[i] = random_below(UINT64_MAX);
    ckpt_job *job = open_job(step);
    assert_ckpt(ckpt_protect(job, "table", table, TABLE_WORDS, CKPT_UINT64), CKPT_OK);
    assert_ckpt(ckpt_set_flags(job, "table", flags), CKPT_OK);
    assert_in_range(ckpt_resume(job), CKPT_FRESH, CKPT_RESTORED);
    for (int i = 0; i < saves; i++)
        assert_ckpt(ckpt_save(job, ++*step), CKPT_OK);
    assert_ckpt(ckpt_wait(job), CKPT_OK);
    return job;
}

/* Zeroes a little of each pack that the snapshot needs, which keeps their sizes. */
static void damage_packs_of(int seq)
{
    RUN_OK("sh", "-c",
           text("cd " STORE "/job && for f in $(sqlite3 -readonly snapshot-%06d.db 'SELECT name "
                "FROM files'); do dd if=/dev/zero of=$f bs=64 seek=3500 count=1 conv=notrunc; done",
                seq));
}

static bool is_marked_damaged(size_t index)
{
    return json_is_true(json_object_get(json_array_get(snapshots("job"), index), "damaged"));
}

static void a_later_launch_does_not_build_on_what_verify_found(void **)
{
    int64_t step = 0;
    assert_ckpt(ckpt_close(save_a_table(&step, 0, 2)), CKPT_OK);
    damage_packs_of(1);
    assert_string_equal(errors(expect_exit(START("ckpt", "verify"), 1)), "");
    assert_true(is_marked_damaged(0) && !is_marked_damaged(1));
    assert_ckpt(ckpt_close(save_a_table(&step, 0, 2)), CKPT_OK);
    RUN_OK("ckpt", "verify", "job@3", "job@4");
}

static void a_running_job_replaces_what_verify_found(void **)
{
    int64_t step = 0;
    ckpt_job *job = save_a_table(&step, CKPT_UNCHANGED, 3);
    damage_packs_of(2);
    damage_packs_of(3);
    expect_exit(START("ckpt", "verify", "job@3"), 1);
    expect_exit(START("ckpt", "verify", "job@2"), 1);
    while (newest("job", "seq") == 3)
        assert_ckpt(ckpt_step(job, ++step), CKPT_OK);
    assert_ckpt(ckpt_save(job, step), CKPT_OK);
    assert_ckpt(ckpt_close(job), CKPT_OK);
    RUN_OK("ckpt", "verify", "job@4", "job@5");
}

static void damage_in_a_snapshot_that_was_pruned_meanwhile_is_not_built_on(void **)
{
    int64_t step = 0;
    ckpt_job *job = save_a_table(&step, 0, 4);
    damage_packs_of(3);
    ckpt__link *link;
    assert_ckpt(ckpt__link_open(STORE, &link), CKPT_OK);
    assert_ckpt(ckpt__link_call(link, CKPT__MESSAGE(ATTACH, .attach = {"job"})), CKPT_OK);
    assert_ckpt(
        ckpt__link_call(link, CKPT__MESSAGE(MANAGE, .manage = {CKPT__MANAGE_DAMAGED, 1, "pack"})),
        CKPT_OK);
    ckpt__link_close(link);
    assert_ckpt(ckpt_save(job, step), CKPT_OK);
    assert_ckpt(ckpt_close(job), CKPT_OK);
    RUN_OK("ckpt", "verify", "job@5");
}

static void verify_leaves_a_read_only_copy_alone(void **)
{
    SAVE_THREE_TIMES(SMALL);
    kill_daemon(STORE);
    cut_short(STORE "/job/snapshot-000002.db");
    RUN_OK("cp", "-a", STORE, "mounted");
    RUN_OK("chmod", "-R", "a-w", STORE);
    enter_namespaces(CLONE_NEWNS);
    mount_for_test("mounted", "mounted", nullptr, MS_BIND, nullptr);
    assert_int_equal(mount(nullptr, "mounted", nullptr, MS_REMOUNT | MS_BIND | MS_RDONLY, nullptr),
                     0);
    for (const char *const *store = WORDS(STORE, "mounted"); *store; store++) {
        process *verify = expect_exit(START("ckpt", "verify", "--store", *store), 1);
        assert_contains(output(verify), "affects job@2");
        assert_string_equal(errors(verify), "");
        assert_int_equal(find_daemon(*store), 0);
    }
    RUN_OK("chmod", "-R", "u+w", STORE);
}

static void rm_does_not_leave_snapshots_that_hang_on_one_file(void **)
{
    int64_t step = 0;
    setenv("CKPT_KEEP", "all", 1);
    assert_ckpt(ckpt_close(save_a_table(&step, 0, 5)), CKPT_OK);
    assert_contains(errors(RUN_FAILS("ckpt", "rm", "job@2", "job@4")), "need the one file pack-");
    assert_int_equal(json_array_size(snapshots("job")), 5);
    RUN_OK("ckpt", "rm", "job@4");
    assert_contains(errors(RUN_FAILS("ckpt", "rm", "job@2")), "--force");
    RUN_OK("cp", "-a", STORE, "copy");
    RUN_OK("ckpt", "rm", "--store=copy", "job@2", "job@1", "job@3");
    RUN_OK("ckpt", "rm", "--force", "job@2");
    RUN_OK("ckpt", "rm", "job@3");
}

TEST_MAIN(TEST(any_one_file_of_a_small_state_may_be_damaged),
          TEST(any_one_file_of_a_large_state_may_be_damaged),
          TEST(with_no_sound_snapshot_the_job_does_not_start_from_zero),
          TEST(an_unreadable_store_is_an_error_and_loses_nothing),
          TEST(a_copy_that_was_cut_short_does_not_start_from_zero),
          TEST(a_later_launch_does_not_build_on_what_verify_found),
          TEST(a_running_job_replaces_what_verify_found),
          TEST(damage_in_a_snapshot_that_was_pruned_meanwhile_is_not_built_on),
          TEST(verify_leaves_a_read_only_copy_alone),
          TEST(rm_does_not_leave_snapshots_that_hang_on_one_file))
