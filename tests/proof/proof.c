#include "tests/proof/proof.h"

#include <sys/stat.h>

#include "store/reader.h"

const char *runtime_folder(const char *name)
{
    mkdir(name, 0700);
    return text("CKPT_RUNTIME_DIR=%s", scratch_path(name));
}

int proof_setup(void **state)
{
    int rc = scratch_setup(state);
    return rc ? rc : putenv((char *)runtime_folder("run"));
}

void raise_to(int64_t *highest, int64_t value)
{
    if (value > *highest)
        *highest = value;
}

/* Each name stands between slashes. */
static const char *add_needed_files(const char *names, const store_job *job, uint64_t seq)
{
    store_reader *reader;
    store_file *files;
    size_t count;
    assert_ckpt(store_reader_open(job, seq, &reader), CKPT_OK);
    assert_ckpt(store_reader_files(reader, &files, &count), CKPT_OK);
    for (size_t i = 0; i < count; i++)
        names = text("%s%s/", names, store_file_name(&files[i], (char[STORE_FILE_NAME]){}));
    free(files);
    store_reader_close(reader);
    return names;
}

static const char *needed_files(const char *name)
{
    store_job *job;
    store_catalog catalog = {};
    const char *names = "/";
    assert_ckpt(store_job_open(STORE, name, false, &job), CKPT_OK);
    assert_ckpt(store_catalog_read(job, &catalog), CKPT_OK);
    for (size_t i = 0; i < catalog.count; i++)
        names = add_needed_files(names, job, catalog.snapshots[i].info.seq);
    store_catalog_clear(&catalog);
    store_job_close(job);
    return names;
}

void assert_nothing_is_left(const char *job)
{
    WAIT_UNTIL(find_processes("*", &(pid_t){}, 1) == 0);
    assert_string_equal(output(RUN_OK("find", ".", "-type", "s", "-o", "-name", "*.lock")), "");

    const char *folder = text(STORE "/%s", job);
    const char *needed = text(
        "%skey/record-a/record-b/reserve/released/events.jsonl/events.1.jsonl/", needed_files(job));
    char *names = output(RUN_OK("find", folder, "-type", "f", "-printf", "%f\n"));
    for (const char *name; (name = strsep(&names, "\n")) && *name;)
        if (!strstr(needed, text("/%s/", name)))
            fail_with("no snapshot needs %s:\n%s", name, output(RUN_OK("ls", "-lR", folder)));
    assert_int_equal(shell_number(text("find %s -mindepth 1 -type d | wc -l", folder)), 1);
}
