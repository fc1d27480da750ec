/*
 * A job whose state is a pure function of its rank and step, so that it can check any restore.
 * `testjob --help` lists its options. It prints one line for each of:
 *
 *     fresh | restored STEP | saved STEP | durable STEP | stopped STEP | finished STEP
 *     error CODE                (with the text on stderr)
 *
 * and exits 0, or 1 after an error of ckpt, or WRONG_STATE.
 */
#include <inttypes.h>
#include <popt.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include <ckpt.h>

#include "tests/support/mix.h"

enum { WRONG_STATE = 126, BAND_CELLS = 64 * 1024 };

typedef struct {
    char *name, *start_on, *finish_on;
    long long steps, bytes, save_every, crash_at, crash_after_loading, mesh;
    int pace_ms, wait, check, no_finish, no_fixed, keep_going;
} options;

typedef struct {
    options opt;
    ckpt_job *job;
    uint64_t rank;
    int64_t step;
    uint64_t *cells;
    size_t count;
} test_job;

static void parse(int argc, const char **argv, options *o)
{
    *o = (options){.steps = INT64_MAX,
                   .bytes = 65536,
                   .crash_at = -1,
                   .crash_after_loading = -1,
                   .pace_ms = 1};
    const struct poptOption table[] = {
        {"name", 0, POPT_ARG_STRING, &o->name, 0, "the job's name (job)", "NAME"},
        {"steps", 0, POPT_ARG_LONGLONG, &o->steps, 0, "the last step (none)", "N"},
        {"bytes", 0, POPT_ARG_LONGLONG, &o->bytes, 0, "size of the region cells (65536)", "N"},
        {"pace", 0, POPT_ARG_INT, &o->pace_ms, 0, "pause in each step (1)", "MS"},
        {"save-every", 0, POPT_ARG_LONGLONG, &o->save_every, 0, "call ckpt_save", "STEPS"},
        {"wait", 0, POPT_ARG_NONE, &o->wait, 0, "call ckpt_wait after each ckpt_save", nullptr},
        {"check", 0, POPT_ARG_NONE, &o->check, 0, "only resume, check and close", nullptr},
        {"start-on", 0, POPT_ARG_STRING, &o->start_on, 0, "step only once this exists", "FILE"},
        {"finish-on", 0, POPT_ARG_STRING, &o->finish_on, 0, "end once this exists", "FILE"},
        {"no-finish", 0, POPT_ARG_NONE, &o->no_finish, 0, "close without ckpt_finish", nullptr},
        {"crash-at", 0, POPT_ARG_LONGLONG, &o->crash_at, 0, "die of SIGKILL there", "STEP"},
        {"crash-after-loading", 0, POPT_ARG_LONGLONG, &o->crash_after_loading, 0,
         "abort after restoring this step", "STEP"},
        {"mesh", 0, POPT_ARG_LONGLONG, &o->mesh, 0, "a fixed parameter (0)", "N"},
        {"no-fixed", 0, POPT_ARG_NONE, &o->no_fixed, 0, "have the arguments compared", nullptr},
        {"keep-going", 0, POPT_ARG_NONE, &o->keep_going, 0, "go on after a failed save", nullptr},
        POPT_AUTOHELP POPT_TABLEEND};
    poptContext context = poptGetContext(nullptr, argc, argv, table, 0);
    int rc = poptGetNextOpt(context);
    if (rc != -1) {
        fprintf(stderr, "testjob: %s: %s\n", poptBadOption(context, 0), poptStrerror(rc));
        _exit(127);
    }
    poptFreeContext(context);
}

static void say(const char *what, int64_t number)
{
    printf("%s %" PRId64 "\n", what, number);
}

static int report(int rc)
{
    if (rc < 0) {
        fprintf(stderr, "testjob: %s\n", ckpt_error());
        say("error", rc);
    }
    return rc;
}

/* Every second band changes rarely, so that snapshots share chunks. */
static uint64_t cell_at(const test_job *t, size_t i)
{
    uint64_t age = (uint64_t)(i / BAND_CELLS % 2 ? t->step / 64 : t->step);
    return mix(i ^ (t->rank << 56) ^ (age << 32));
}

static void fill(test_job *t)
{
    for (size_t i = 0; i < t->count; i++)
        t->cells[i] = cell_at(t, i);
}

static void verify(const test_job *t)
{
    for (size_t i = 0; i < t->count; i++)
        if (t->cells[i] != cell_at(t, i)) {
            printf("WRONG cell %zu at step %" PRId64 "\n", i, t->step);
            _exit(WRONG_STATE);
        }
}

static int describe_state(test_job *t)
{
    ckpt_status status = {.struct_size = sizeof status};
    int64_t mesh = t->opt.mesh;
    int rc = ckpt_get_status(t->job, &status);
    t->rank = (uint64_t)status.rank;
    fill(t);
    if (rc >= 0)
        rc = ckpt_protect(t->job, "step", &t->step, 1, CKPT_INT64);
    if (rc >= 0)
        rc = ckpt_protect(t->job, "cells", t->cells, t->count, CKPT_UINT64);
    if (rc >= 0 && !t->opt.no_fixed)
        rc = ckpt_fixed(t->job, "mesh", &mesh, 1, CKPT_INT64);
    return rc;
}

static int resume(test_job *t)
{
    int rc = ckpt_resume(t->job);
    if (rc < 0)
        return rc;
    verify(t);
    if (rc == CKPT_FRESH)
        puts("fresh");
    else
        say("restored", t->step);
    if (rc == CKPT_RESTORED && t->step == t->opt.crash_after_loading)
        abort();
    return rc;
}

static int save(test_job *t)
{
    int rc = ckpt_save(t->job, t->step);
    if (rc >= 0)
        say("saved", t->step);
    if (rc >= 0 && t->opt.wait && (rc = ckpt_wait(t->job)) >= 0)
        say("durable", t->step);
    return rc;
}

static int take_step(test_job *t)
{
    if (t->opt.pace_ms)
        usleep((useconds_t)t->opt.pace_ms * 1000);
    t->step++;
    fill(t);
    if (t->step == t->opt.crash_at)
        raise(SIGKILL);
    int rc = ckpt_step(t->job, t->step);
    if (rc == CKPT_OK && t->opt.save_every && t->step % t->opt.save_every == 0)
        rc = save(t);
    if (rc < 0 && t->opt.keep_going) {
        report(rc);
        return CKPT_OK;
    }
    return rc;
}

static bool at_end(const test_job *t)
{
    return t->step >= t->opt.steps || (t->opt.finish_on && access(t->opt.finish_on, F_OK) == 0);
}

static int run(test_job *t)
{
    int rc = describe_state(t);
    if (rc < 0 || (rc = resume(t)) < 0 || t->opt.check)
        return rc;
    while (t->opt.start_on && access(t->opt.start_on, F_OK) != 0)
        usleep(1000);
    while (rc >= 0 && rc != CKPT_STOP && !at_end(t))
        rc = take_step(t);
    if (rc == CKPT_STOP)
        say("stopped", t->step);
    else if (rc >= 0 && !t->opt.no_finish && (rc = ckpt_finish(t->job)) >= 0)
        say("finished", t->step);
    return rc;
}

int main(int argc, const char **argv)
{
    test_job t = {};
    setvbuf(stdout, nullptr, _IOLBF, 0);
    parse(argc, argv, &t.opt);
    t.count = (size_t)t.opt.bytes / sizeof *t.cells;
    t.cells = calloc(t.count + 1, sizeof *t.cells);
    if (!t.cells)
        return 127;
    int rc = report(ckpt_open(t.opt.name ? t.opt.name : "job", nullptr, &t.job));
    if (rc >= 0)
        rc = report(run(&t));
    int closed = report(ckpt_close(t.job));
    free(t.cells);
    free(t.opt.name);
    free(t.opt.start_on);
    free(t.opt.finish_on);
    return rc < 0 || closed < 0;
}
