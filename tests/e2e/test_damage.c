/* Stores that are damaged, or cannot be read. */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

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

static void any_one_file_of_a_small_state_may_be_damaged(void **state UNUSED)
{
    harm_each_file(SMALL);
}

static void any_one_file_of_a_large_state_may_be_damaged(void **state UNUSED)
{
    harm_each_file(LARGE);
}

static void with_no_sound_snapshot_the_job_does_not_start_from_zero(void **state UNUSED)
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

static void an_unreadable_store_is_an_error_and_loses_nothing(void **state UNUSED)
{
    static const char *const locks[] = {
        "chmod 0 " STORE,
        "chmod 0 " STORE "/job",
        "chmod a-r " STORE "/job",
        "find " STORE " -type f -exec chmod 0 {} +",
        "find " STORE " -type f -size +32k -exec chmod 0 {} +",
    };
    SAVE_THREE_TIMES(NULL);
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
    assert_int_equal(RESTORED_STEP(NULL), 30);
}

static void a_copy_that_was_cut_short_does_not_start_from_zero(void **state UNUSED)
{
    SAVE_THREE_TIMES(NULL);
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
    assert_int_equal(RESTORED_STEP(NULL), 30);
    RUN_OK("ckpt", "rm", "--all", "job");
    assert_int_equal(RESTORED_STEP(NULL), 0);
}

TEST_MAIN(TEST(any_one_file_of_a_small_state_may_be_damaged),
          TEST(any_one_file_of_a_large_state_may_be_damaged),
          TEST(with_no_sound_snapshot_the_job_does_not_start_from_zero),
          TEST(an_unreadable_store_is_an_error_and_loses_nothing),
          TEST(a_copy_that_was_cut_short_does_not_start_from_zero))
