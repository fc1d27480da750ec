/* Carries a run through launches: the deadline before them, retries between, a requeue after. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "libckpt/data/clock.h"
#include "libckpt/data/units.h"
#include "libckpt/wire/launcher.h"
#include "tools/common/text.h"
#include "tools/restart/environment.h"
#include "tools/restart/modes.h"
#include "tools/restart/slurm.h"
#include "tools/restart/suspects.h"

/* Without this, a time limit too short to reach a save would requeue for ever. */
enum { MOST_FRUITLESS_REQUEUES = 3 };

static constexpr double FIRST_PAUSE = 0.5;
static constexpr double LONGEST_PAUSE = 60;

typedef struct {
    plan *work;
    survey *seen;
    signals heard;
    suspects suspects;
    launch_report report;
    uint64_t retries, retried;
    double pause; /* before the next retry */
} supervisor;

static int export_deadline(const plan *work)
{
    uint64_t end;
    char text[TEXT_TIME];
    if (ckpt__variable("CKPT_DEADLINE") || !slurm_present())
        return CKPT_OK;
    if (slurm_end_time(&end) < 0)
        cli_say(work->line,
                "cannot tell when the allocation ends, so only a signal will stop %s "
                "in time; CKPT_DEADLINE can say it: %s",
                work->job, ckpt_error());
    if (!end)
        return CKPT_OK;
    cli_say(work->line, "the allocation ends at %s; %s will stop before then",
            text_time((double)end, text), work->job);
    return environment_set("CKPT_DEADLINE", "@%" PRIu64, end);
}

static int launch_once(supervisor *self)
{
    const store_snapshot *start = plan_start(self->work, self->seen);
    uint64_t seq = start ? start->info.seq : 0;
    int rc = launch_run(self->work, &self->heard, -1, self->seen, &self->report);
    if (rc != CKPT_OK)
        return rc;
    plan_update(self->work, self->seen);
    suspects_note(&self->suspects, seq, &self->report);
    return CKPT_OK;
}

/* A signal during the pause turns the crash into a preemption, whose signal was merely slower. */
static void pause_before_retry(supervisor *self)
{
    char text[CKPT__UNIT_TEXT];
    if (self->report.saved)
        self->pause = FIRST_PAUSE;
    cli_say(self->work->line, "%s failed with status %d; retry %" PRIu64 " of %" PRIu64 " in %s",
            self->work->job, self->report.status, ++self->retried, self->retries,
            ckpt__format_duration(self->pause, text));
    double end = ckpt__now() + self->pause;
    double left;
    while (!self->heard.stop && (left = end - ckpt__now()) > 0)
        signals_wait(&self->heard, nullptr, -1, left);
    self->pause = 2 * self->pause < LONGEST_PAUSE ? 2 * self->pause : LONGEST_PAUSE;
    if (self->heard.stop)
        self->report.end = LAUNCH_INTERRUPTED;
}

static int launch_until_done(supervisor *self)
{
    const plan *work = self->work;
    int rc;
    while ((rc = launch_once(self)) == CKPT_OK && self->report.end == LAUNCH_CRASHED) {
        if (self->retried == self->retries) {
            suspects_acquit(&self->suspects, work);
            break;
        }
        pause_before_retry(self);
        if (self->heard.stop)
            break;
        if (suspects_accuse(&self->suspects, work, self->seen))
            self->pause = FIRST_PAUSE;
        /* Someone else may have finished the run meanwhile, and a launch would start a new one. */
        if ((rc = survey_read(work->store, work->job, self->seen)) < 0 ||
            plan_is_finished(work, self->seen))
            break;
    }
    return rc;
}

/* nullptr if the job should be requeued. */
static const char *reason_to_stay_out(const supervisor *self)
{
    const store_snapshot *newest = survey_newest(self->seen);
    if (!slurm_present())
        return "this is not a Slurm job";
    if (!self->heard.stop && strcmp(newest->info.reason, "request") == 0)
        return "ckpt-request ended it";
    if (!self->report.saved && slurm_restarts_since(newest) >= MOST_FRUITLESS_REQUEUES)
        return "several allocations in a row ended before it saved; give it more time";
    return nullptr;
}

static void requeue(const supervisor *self)
{
    const char *reason = reason_to_stay_out(self);
    bool done = false;
    if (!reason && slurm_requeue(&done) < 0)
        reason = ckpt_error();
    if (done)
        cli_say(self->work->line, "%s is requeued", self->work->job);
    else
        cli_say(self->work->line, "not requeueing %s: %s", self->work->job,
                reason ? reason : "Slurm has cancelled the job, or is requeueing it itself");
}

static void say_how_it_ended(const supervisor *self)
{
    static const char *const endings[] = {
        [LAUNCH_FINISHED] = "finished",
        [LAUNCH_STOPPED] = "saved and stopped, unfinished",
        [LAUNCH_INTERRUPTED] = "was interrupted, unfinished",
        [LAUNCH_EXITED] = "ended without calling ckpt_finish",
        [LAUNCH_CRASHED] = "failed",
    };
    const char *job = self->work->job, *ending = endings[self->report.end];
    const store_snapshot *newest = survey_newest(self->seen);
    char status[32] = "";
    if (self->report.status)
        snprintf(status, sizeof status, " (status %d)", self->report.status);
    if (newest)
        cli_say(self->work->line,
                "%s %s%s; its newest snapshot is %s@%" PRIu64 ", at step %" PRId64, job, ending,
                status, job, newest->info.seq, newest->info.step);
    else
        cli_say(self->work->line, "%s %s%s; it has no snapshot", job, ending, status);
}

static int conclude(const supervisor *self)
{
    say_how_it_ended(self);
    if (self->report.end != LAUNCH_STOPPED && self->report.end != LAUNCH_INTERRUPTED)
        return self->report.status;
    if (cli_flag(self->work->line, "requeue"))
        requeue(self);
    return EXIT_STOPPED;
}

int supervise(plan *work, survey *seen)
{
    supervisor self = {.work = work, .seen = seen, .pause = FIRST_PAUSE};
    int rc = cli_count(work->line, "retries", &self.retries);
    if (rc < 0 || (rc = signals_open(&self.heard)) < 0)
        return rc;
    if ((rc = export_deadline(work)) == CKPT_OK && (rc = launch_until_done(&self)) == CKPT_OK)
        rc = conclude(&self);
    close(self.heard.descriptor);
    return rc;
}
