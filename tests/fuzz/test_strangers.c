/* Snapshots that someone else made, met by the real programs. */
#include "tests/fuzz/fuzz.h"
#include "tests/proof/proof.h"

#define SAMPLE_JOB SOURCE_DIR "/tests/proof/format-1/small"

static const char *files_around(void)
{
    return output(RUN_OK("sh", "-c",
                         "find . -mindepth 1 \\( -name .harness -o -name run -o -name " STORE
                         " \\) -prune -o -printf '%p %y\\n' | sort; cat precious"));
}

static void no_crash(process *p)
{
    if (wait_for_exit(p)->status != 0 && !has_printed(p, "WRONG"))
        expect_failure(p);
}

/* A forged snapshot may well restore other values, which is menagerie's WRONG. */
static void a_forged_snapshot_crashes_nothing_and_writes_nowhere_else(void **)
{
    write_file("precious", "untouched");
    RUN_OK("mkdir", STORE);
    process *daemon = START("ckptd", "--foreground");
    WAIT_UNTIL(*output(RUN_OK("find", "run", "-type", "s")));
    RUN_OK("menagerie", "mine");
    const char *before = files_around();
    for (int round = 0; round < campaign(25); round++) {
        const char *job = text("job%d", round), *folder = text(STORE "/%s", job);
        uint8_t edit[FORGE_EDIT_BYTES];
        for (size_t i = 0; i < sizeof edit; i++)
            edit[i] = (uint8_t)random_below(256);
        RUN_OK("cp", "-r", SAMPLE_JOB, folder);
        forge_snapshot(folder, "snapshot-000001.db", edit, sizeof edit);
        no_crash(START("ckpt", "show", job));
        no_crash(START("ckpt", "ls", job, "--json"));
        no_crash(START("ckpt", "diff", "mine", job));
        no_crash(START("menagerie", job));
        assert_false(has_ended(daemon));
    }
    assert_string_equal(files_around(), before);
}

static void protect_files(ckpt_job *job, const char *const *names, const char *prefix)
{
    for (int i = 0; names[i]; i++)
        assert_ckpt(
            (i % 2 ? ckpt_protect_log : ckpt_protect_file)(job, names[i], text("%s%d", prefix, i)),
            CKPT_OK);
}

static void the_name_of_a_stored_file_is_never_a_path(void **)
{
    const char *const *names = WORDS("precious", "./precious", scratch_path("precious"),
                                     "mine/../precious", "../../precious");
    int64_t step = 1;
    RUN_OK("sh", "-c", "mkdir mine && for i in 0 1 2 3 4; do echo theirs | tee mine/$i >$i; done");
    write_file("precious", "untouched");
    ckpt_job *job = open_job(&step);
    protect_files(job, names, "");
    assert_ckpt(ckpt_resume(job), CKPT_FRESH);
    RUN_OK("sh", "-c", "for i in 1 3; do echo theirs >$i; done");
    assert_ckpt(ckpt_save(job, step), CKPT_OK);
    assert_ckpt(ckpt_close(job), CKPT_OK);
    RUN_OK("sh", "-c", "rm [0-4]* && echo mine >mine/0");
    const char *before = files_around();

    /* A program that protects none of them, and one that gives them paths of its own. */
    job = open_job(&step);
    assert_ckpt(ckpt_defer(job, nullptr), CKPT_OK);
    assert_ckpt(ckpt_resume(job), CKPT_EMISMATCH);
    protect_files(job, names, "mine/");
    assert_ckpt(ckpt_resume(job), CKPT_RESTORED);
    assert_ckpt(ckpt_close(job), CKPT_OK);
    assert_string_equal(read_file("mine/0"), "theirs\n");
    assert_string_equal(files_around(), before);
}

TEST_MAIN(PROOF(a_forged_snapshot_crashes_nothing_and_writes_nowhere_else),
          PROOF(the_name_of_a_stored_file_is_never_a_path))
