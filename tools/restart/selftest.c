/* --selftest. Two short launches stop and restart the program, and show how it numbers its steps.
 * It then runs straight, saving on the way, and is restarted from two of those snapshots.
 * Restarting from the straight run's own snapshots lets a program pass that seeds itself anew in
 * each run. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "store/reader.h"
#include "tools/common/scratch.h"
#include "tools/common/text.h"
#include "tools/restart/compare.h"
#include "tools/restart/environment.h"
#include "tools/restart/launch.h"
#include "tools/restart/modes.h"
#include "tools/restart/verdict.h"

/* Counted in calls of ckpt_step. Saves follow each restart closely, to show where a fault enters.
 */
enum { FIRST_RESTART = 3, LAST_CLOSE_SAVE = 5, FEWEST_STEPS = 6, DEFAULT_STEPS = 20 };

enum { OUTPUT_TAIL = 4000 };

/* The snapshots of one launch. */
typedef struct {
    uint64_t first, last;
} span;

typedef struct {
    plan work;
    survey seen;
    signals heard;
    uint64_t steps;
    int64_t first_step, stride;
    findings found;
} trial;

static void print_tail(int output)
{
    char text[OUTPUT_TAIL + 1];
    off_t size = lseek(output, 0, SEEK_END);
    ssize_t length = pread(output, text, OUTPUT_TAIL, size > OUTPUT_TAIL ? size - OUTPUT_TAIL : 0);
    text[length > 0 ? length : 0] = '\0';
    if (*text)
        text_print_lines(stderr, text);
}

static int judge_launch(const trial *self, const launch_report *report)
{
    const store_catalog *catalog = &self->seen.catalog;
    if (self->heard.stop)
        return ckpt__fail(CKPT_EORDER, "the self-test was interrupted");
    if (report->status && !(report->status == EXIT_STOPPED && report->end == LAUNCH_STOPPED))
        return ckpt__fail(CKPT_EORDER,
                          "the command failed with status %d; its last output is above",
                          report->status);
    if (report->end == LAUNCH_EXITED)
        return ckpt__fail(CKPT_EORDER, "the command ended without %s",
                          report->resumed
                              ? "being stopped: it must call ckpt_step in its loop, and "
                                "leave the loop when that returns CKPT_STOP"
                              : "calling ckpt_open and ckpt_resume");
    const store_snapshot *newest = survey_newest(&self->seen);
    const store_snapshot *before = store_catalog_find(catalog, newest->info.seq - 1);
    if (before && before->info.stop && before->info.session == newest->info.session)
        return ckpt__fail(CKPT_EORDER,
                          "after CKPT_STOP the program went on to save or to call "
                          "ckpt_finish; it must leave its loop and only call ckpt_close");
    return CKPT_OK;
}

/* From the snapshot `from`, or from nothing. */
static int launch(trial *self, uint64_t from, span *made)
{
    const store_snapshot *before = survey_newest(&self->seen);
    made->first = before ? before->info.seq + 1 : 1;
    self->work.fresh = !from;
    self->work.seq = from;
    launch_report report;
    int rc = random_token(self->work.once), output = memfd_create("output", MFD_CLOEXEC);
    if (output < 0)
        return ckpt__fail_errno(CKPT_EIO, errno, "cannot keep the command's output");
    if (rc == CKPT_OK)
        rc = launch_run(&self->work, &self->heard, output, &self->seen, &report);
    if (rc == CKPT_OK && (rc = judge_launch(self, &report)) < 0)
        print_tail(output);
    close(output);
    if (rc == CKPT_OK)
        made->last = survey_newest(&self->seen)->info.seq;
    return rc;
}

static int too_short(void)
{
    return ckpt__fail(CKPT_EORDER,
                      "the program finished before it could be stopped and restarted; "
                      "it must call ckpt_step at least %d times",
                      FEWEST_STEPS);
}

/* Runs until the first step past `after`, and gives its number. */
static int probe(trial *self, uint64_t from, int64_t after, int64_t *step)
{
    span made;
    int rc = environment_set("CKPT_TRIGGERS", "step %" PRId64 " stop", after + 1);
    if (rc < 0 || (rc = launch(self, from, &made)) != CKPT_OK)
        return rc;
    const store_info *info = &survey_newest(&self->seen)->info;
    *step = info->step;
    return info->final ? too_short() : CKPT_OK;
}

static int64_t step_of_call(const trial *self, uint64_t call)
{
    return (int64_t)((uint64_t)self->first_step + (call - 1) * (uint64_t)self->stride);
}

static int learn_steps(trial *self)
{
    int64_t second;
    cli_say(self->work.line, "stopping after the first step, and restarting");
    int rc = probe(self, 0, 0, &self->first_step);
    if (rc != CKPT_OK || (rc = probe(self, survey_newest(&self->seen)->info.seq, self->first_step,
                                     &second)) != CKPT_OK)
        return rc;
    self->stride = second - self->first_step;
    return environment_set("CKPT_TRIGGERS",
                           "step %" PRId64 "; step %" PRId64 "; step %" PRId64 "; step %" PRId64
                           " stop",
                           step_of_call(self, FIRST_RESTART), step_of_call(self, FIRST_RESTART + 1),
                           step_of_call(self, LAST_CLOSE_SAVE), step_of_call(self, self->steps));
}

/* The launch's first snapshot at `step` or later that is final or not; else nullptr. */
static const store_info *find_step(const trial *self, span within, int64_t step, bool final)
{
    for (uint64_t seq = within.first; seq <= within.last; seq++) {
        const store_snapshot *snapshot = store_catalog_find(&self->seen.catalog, seq);
        if (snapshot && snapshot->info.step >= step && snapshot->info.final == final)
            return &snapshot->info;
    }
    return nullptr;
}

static int compare_launches(const trial *self, span expected, span found, int64_t after,
                            json_t *differences)
{
    size_t compared = 0;
    for (uint64_t seq = found.first; seq <= found.last; seq++) {
        const store_snapshot *snapshot = store_catalog_find(&self->seen.catalog, seq);
        if (!snapshot || snapshot->info.step <= after)
            continue;
        const store_info *own = &snapshot->info;
        const store_info *other = find_step(self, expected, own->step, own->final);
        if (!other || other->step != own->step ||
            find_step(self, found, own->step, own->final) != own)
            continue;
        int rc = compare_snapshots(self->seen.job, other->seq, seq, differences);
        if (rc < 0)
            return rc;
        compared++;
    }
    if (!compared)
        return ckpt__fail(CKPT_EORDER,
                          "restarted at step %" PRId64 ", the program takes other "
                          "steps than a straight run; protect what it counts them with",
                          after);
    return CKPT_OK;
}

static int restart_at(trial *self, span straight, int which)
{
    findings *found = &self->found;
    const store_info *start =
        find_step(self, straight,
                  which ? found->steps[which - 1] + 1 : step_of_call(self, FIRST_RESTART), false);
    if (!start || !find_step(self, straight, start->step + 1, false))
        return too_short();
    uint64_t from = start->seq;
    int64_t step = found->steps[which] = start->step;
    span again, control;
    cli_say(self->work.line, "restarting at step %" PRId64, step);
    int rc = launch(self, from, &again);
    if (rc != CKPT_OK ||
        (rc = compare_launches(self, straight, again, step, found->differences[which])) < 0 ||
        !json_object_size(found->differences[which]))
        return rc;
    cli_say(self->work.line, "the state differs; restarting there again, to see if it repeats");
    rc = launch(self, from, &control);
    return rc != CKPT_OK ? rc : compare_launches(self, again, control, step, found->unrepeatable);
}

static int run_trial(trial *self)
{
    span straight;
    environment_unset("CKPT_DEADLINE");
    int rc = environment_set("CKPT_EVERY", "off");
    if (rc < 0 || (rc = environment_set("CKPT_KEEP", "all")) < 0 ||
        (rc = learn_steps(self)) != CKPT_OK)
        return rc;
    cli_say(self->work.line, "running straight to step %" PRId64, step_of_call(self, self->steps));
    if ((rc = launch(self, 0, &straight)) != CKPT_OK)
        return rc;
    self->found.last_step = survey_newest(&self->seen)->info.step;
    for (int which = 0; rc == CKPT_OK && which < RESTARTS; which++)
        rc = restart_at(self, straight, which);
    return rc != CKPT_OK ? rc : verdict_print(self->work.job, &self->found);
}

static int make_scratch(const char *store, char **scratch)
{
    if ((*scratch = scratch_make(store, "ckpt-selftest.")))
        return CKPT_OK;
    return ckpt__fail_errno(CKPT_EIO, errno, "cannot make a scratch store beside %s", store);
}

static int run_in_scratch(trial *self, const char *scratch)
{
    char once[TOKEN_TEXT];
    self->work.store = scratch;
    self->work.once = once;
    self->work.brief = true;
    findings *found = &self->found;
    *found =
        (findings){.differences = {json_object(), json_object()}, .unrepeatable = json_object()};
    int rc = run_trial(self);
    for (int i = 0; i < RESTARTS; i++)
        json_decref(found->differences[i]);
    json_decref(found->unrepeatable);
    survey_clear(&self->seen);
    self->work.once = nullptr;
    if (!scratch_remove(scratch))
        cli_say(self->work.line, "cannot remove the scratch store %s", scratch);
    return rc < 0 ? ckpt__context(rc, "FAILED") : rc;
}

static bool has_log(const survey *seen, uint64_t seq)
{
    store_reader *reader = nullptr;
    ckpt__layout *layout = nullptr;
    bool found = false;
    if (store_reader_open(seen->job, seq, &reader) == CKPT_OK &&
        store_reader_layout(reader, 0, &layout) == CKPT_OK)
        for (size_t i = 0; i < layout->count; i++)
            found |= layout->entries[i].kind == CKPT__LOG;
    ckpt__layout_release(layout);
    store_reader_close(reader);
    return found;
}

/* The test's fresh starts set a log aside, and the real run cannot resume without it. */
static int spare_real_run(const plan *work, const survey *seen)
{
    if (seen->holder.held && seen->holder.local)
        return ckpt__fail(CKPT_EBUSY,
                          "%s is running, and a self-test would write over its output "
                          "files; test in another folder",
                          work->job);
    const store_snapshot *start = plan_is_finished(work, seen) ? nullptr : plan_start(work, seen);
    if (start && strcmp(start->info.folder, work->folder) == 0 && has_log(seen, start->info.seq))
        return ckpt__fail(CKPT_EBUSY,
                          "%s has an unfinished run, and a self-test would replace the log that "
                          "it needs to resume; test in another folder, with the command after --",
                          work->job);
    return CKPT_OK;
}

int selftest(plan *work, survey *seen)
{
    trial self = {.work = *work, .steps = DEFAULT_STEPS};
    char *scratch = nullptr;
    int rc = spare_real_run(work, seen);
    if (rc == CKPT_OK)
        rc = cli_count(work->line, "steps", &self.steps);
    if (rc == CKPT_OK && (self.steps < FEWEST_STEPS || self.steps > INT32_MAX))
        return cli_misuse(work->line, "--steps must be from %d, which two restarts need, to %d",
                          FEWEST_STEPS, INT32_MAX);
    if (rc < 0 || (rc = signals_open(&self.heard)) < 0)
        return rc;
    if ((rc = make_scratch(work->store, &scratch)) == CKPT_OK)
        rc = run_in_scratch(&self, scratch);
    close(self.heard.descriptor);
    free(scratch);
    return rc;
}
