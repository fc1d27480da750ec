/* Settings as people type them, all the way from the variable to what a running job does. */
#include <math.h>

#include "tests/proof/proof.h"

static void a_period_means_the_same_in_every_spelling(void **)
{
    static const struct {
        const char *typed;
        double seconds;
    } periods[] = {{"10m", 600},      {"10min", 600}, {" 10 Minutes ", 600}, {"1h30m", 5400},
                   {"1:30:00", 5400}, {"1,5h", 5400}, {"1.5 h\r", 5400},     {"0-01:30:00", 5400}};
    RUN_OK("localedef", "-i", "de_DE", "-f", "ISO-8859-1", scratch_path("comma"));
    setenv("LOCPATH", scratch_path("."), 1);
    for (size_t i = 0; i < CKPT__COUNT(periods); i++) {
        setenv("LC_ALL", i % 2 ? "comma" : "C", 1);
        double start = now();
        process *job = START(text("CKPT_EVERY=%s", periods[i].typed), "testjob");
        resumed_step(job);
        const json_t *rule = json_array_get(RUN_JSON("ckpt", "trigger", "ls", "job", "--json"), 0);
        double wait = json_number_value(json_object_get(rule, "next_seconds"));
        assert_in_range(lround(wait), periods[i].seconds - (now() - start) - 1, periods[i].seconds);
        kill_process(job);
    }
}

static void a_size_means_the_same_in_every_spelling(void **)
{
    static const char *const sizes[] = {"4M", "4MiB", "4mb", " 4 MB ", "4096k", "4,0 MiB"};
    for (size_t i = 0; i < CKPT__COUNT(sizes); i++) {
        process *job = START(text("CKPT_STAGING=%s", sizes[i]), "testjob", text("--name=job%zu", i),
                             "--bytes=9000000", "--save-every=1", "--wait", "--pace=100");
        wait_for_output(job, "durable");
        int64_t shared = last_number(read_file(text("/proc/%d/status", job->pid)), "RssShmem:");
        assert_in_range(shared, 2 << 10, 5 << 10);
        kill_process(job);
    }
}

static void an_unclear_value_keeps_the_job_from_starting_and_is_named(void **)
{
    static const char *const settings[][2] = {
        {"CKPT_EVERY", "90"},         {"CKPT_EVERY", "1:30"},
        {"CKPT_EVERY", "1h30"},       {"CKPT_STAGING", "512"},
        {"CKPT_TIMEOUT", "-5m"},      {"CKPT_KEEP", "three"},
        {"CKPT_SIGNALS", "KILL"},     {"CKPT_FROM", "last1"},
        {"CKPT_TRIGGERS", "every 5"}, {"CKPT_RUNTIME_DIR", "relative"}};
    for (size_t i = 0; i < CKPT__COUNT(settings); i++) {
        process *job = RUN(text("%s=%s", settings[i][0], settings[i][1]), "testjob", "--steps=1");
        assert_string_equal(output(job), text("error %d\n", CKPT_EINVAL));
        assert_contains(errors(job), settings[i][0]);
        assert_contains(errors(job), settings[i][1]);
    }
    /* Nor is the end of a long one passed over. */
    for (int width = 40; width <= 400; width *= 10) {
        const char *every = text("CKPT_EVERY=minute%*s", width, "or so");
        assert_contains(errors(RUN_FAILS(every, "testjob", "--steps=1")), "CKPT_EVERY");
    }
    assert_int_equal(newest("job", "seq"), -1);
}

static void empty_and_blank_variables_count_as_unset(void **)
{
    static const char *const names[] = {
        "STORE",   "JOB",  "EVERY", "KEEP",      "TRIGGERS", "DEADLINE", "SIGNALS", "STAGING",
        "TIMEOUT", "ARGS", "FROM",  "FROM_ONCE", "RANK",     "SIZE",     "LAUNCH",  "DAEMON"};
    for (int blank = 0; blank < 2; blank++) {
        for (size_t i = 0; i < CKPT__COUNT(names); i++)
            setenv(text("CKPT_%s", names[i]), blank ? " \t" : "", 1);
        process *run = RUN("ckpt-restart", "job", "--", "testjob",
                           text("--steps=%d", 5 + 5 * blank), "--save-every=1", "--no-finish");
        assert_int_equal(resumed_step(run), 5 * blank);
        assert_int_equal(json_array_size(snapshots("job")), 3);
        assert_true(file_exists(JOB_FOLDER));
    }
}

/* The URI syntax of SQLite, the shell's and printf's all have their own characters. */
static void odd_paths_and_names_work_from_the_first_save_to_an_export(void **)
{
    const char *store = "file:mön st'ore?mode=ro#%20%s $HOME*/", *name = "été 1; \"a\"%n";
    RUN_OK("mkdir", "rün dir");
    RUN_OK("ln", "-s", "rün dir", "link");
    setenv("CKPT_RUNTIME_DIR", scratch_path("link/"), 1);
    for (int launch = 0; launch < 2; launch++) {
        process *run =
            RUN("ckpt-restart", "--store", store, name, "--", "testjob", "--bytes=600000",
                text("--steps=%d", launch + 1), "--save-every=1", "--no-finish");
        assert_int_equal(resumed_step(run), launch);
    }
    RUN_OK("ckpt", "pin", "--store", store, text("%s@1", name));
    RUN_OK("ckpt", "verify", "--store", store, name);
    RUN_OK("ckpt", "export", "--store", store, name, "link/ein ?#%.sqlite");
    RUN_OK("ckpt", "import", "link/ein ?#%.sqlite", "job");
    assert_int_equal(RESTORED_STEP("--bytes=600000"), 2);
}

TEST_MAIN(PROOF(a_period_means_the_same_in_every_spelling),
          PROOF(a_size_means_the_same_in_every_spelling),
          PROOF(an_unclear_value_keeps_the_job_from_starting_and_is_named),
          PROOF(empty_and_blank_variables_count_as_unset),
          PROOF(odd_paths_and_names_work_from_the_first_save_to_an_export))
