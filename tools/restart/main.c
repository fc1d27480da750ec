/* ckpt-restart: one command line for a job's first run and every later one. */
#include <inttypes.h>
#include <stdlib.h>

#include "tools/restart/modes.h"

static const cli_option options[] = {
    {"seq", 's', "N", "go back to snapshot N; a requeued script does so only once"},
    {"fresh", 0, nullptr, "start a new run from nothing; likewise only once"},
    {"retries", 0, "N", "launch again after a crash, at most N times"},
    {"requeue", 0, nullptr, "under Slurm, requeue a job that stopped unfinished"},
    {"selftest", 0, nullptr, "check, in a scratch store, that a restart changes no result"},
    {"steps", 0, "N", "how many steps --selftest runs (default: 20)"},
    {"info", 0, nullptr, "say what would be resumed, and run nothing"},
    {"showme", 0, nullptr, "print the command as a shell line, and run nothing"},
    {},
};

static int check_options(const cli *line)
{
    static const char *const clashes[][2] = {
        {"selftest", "info"},    {"selftest", "showme"}, {"info", "showme"},
        {"selftest", "seq"},     {"selftest", "fresh"},  {"selftest", "retries"},
        {"selftest", "requeue"}, {"seq", "fresh"},
    };
    static const char *const needs[][2] = {{"steps", "selftest"}, {"json", "info"}};
    for (size_t i = 0; i < CKPT__COUNT(clashes); i++)
        if (cli_flag(line, clashes[i][0]) && cli_flag(line, clashes[i][1]))
            return cli_misuse(line, "give only one of --%s and --%s", clashes[i][0], clashes[i][1]);
    for (size_t i = 0; i < CKPT__COUNT(needs); i++)
        if (cli_flag(line, needs[i][0]) && !cli_flag(line, needs[i][1]))
            return cli_misuse(line, "--%s goes with --%s", needs[i][0], needs[i][1]);
    return CKPT_OK;
}

static int check_alone(const plan *work)
{
    static const char *const whole_launch[] = {"retries", "requeue", "selftest"};
    for (size_t i = 0; !work->alone && i < CKPT__COUNT(whole_launch); i++)
        if (cli_flag(work->line, whole_launch[i]))
            return ckpt__fail(CKPT_EINVAL,
                              "--%s acts on a whole launch, but this is one of several ranks; put "
                              "the launcher after --, as in: ckpt-restart %s -- srun ./program",
                              whole_launch[i], work->job);
    return CKPT_OK;
}

static int say_finished(const plan *work, const survey *seen)
{
    const store_info *last = &store_catalog_next(&seen->catalog, nullptr)->info;
    cli_say(work->line,
            "%s finished at step %" PRId64 ", so there is nothing to run; --seq %" PRIu64
            " extends it, and --fresh starts a new run",
            work->job, last->step, last->seq);
    return EXIT_SUCCESS;
}

static int carry_out(plan *work, survey *seen)
{
    const cli *line = work->line;
    if (cli_flag(line, "info"))
        return print_info(work, seen);
    if (!cli_flag(line, "selftest") && !cli_flag(line, "showme") && plan_is_finished(work, seen))
        return say_finished(work, seen);
    int rc = check_alone(work);
    if (rc < 0 || (rc = plan_find_command(work, seen)) < 0)
        return rc;
    if (cli_flag(line, "showme"))
        return print_command(work, seen);
    return cli_flag(line, "selftest") ? selftest(work, seen) : supervise(work, seen);
}

static int run(const cli *line)
{
    int rc = check_options(line);
    if (rc != CKPT_OK)
        return rc;
    plan work;
    survey seen = {};
    if ((rc = plan_make(line, &work, &seen)) == CKPT_OK)
        rc = carry_out(&work, &seen);
    survey_clear(&seen);
    plan_clear(&work);
    return rc;
}

static const cli_command command = {
    .name = "ckpt-restart",
    .operands = "JOB[@SEQ] [-- COMMAND...]",
    .summary = "Run a job, or resume it from its newest snapshot",
    .details =
        "With no COMMAND, the recorded one is run in its folder. A finished run is not run\n"
        "again. SIGTERM, SIGUSR1, Ctrl-C or the end of a Slurm allocation make the job save\n"
        "and stop. The exit status is then 85, and otherwise the command's own.",
    .least = 1,
    .most = 1,
    .json = true,
    .runs_command = true,
    .options = options,
    .run = run,
};

int main(int argc, char **argv)
{
    return cli_main(&command, argc, argv);
}
