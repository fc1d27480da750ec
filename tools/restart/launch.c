/* Normally the command runs and ends, its ckptd releases the job, and the store says how it went.
 *
 * A signal is not passed on, because launchers kill their ranks on one. It becomes a request to
 * save and stop, after which the job ends by itself. The command gets SIGTERM only where that loses
 * nothing more: it has not opened the job, it lingers after the commit, or saving fails. */
#include "tools/restart/launch.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "libckpt/data/clock.h"
#include "libckpt/wire/launcher.h"
#include "tools/common/daemon.h"
#include "tools/restart/environment.h"

enum { MOST_FAILED_SAVES = 3 };

/* In seconds. */
static constexpr double TICK = 0.02;
static constexpr double SLOW_TICK = 2;
static constexpr double TIME_TO_OPEN = 1;     /* for a job that is about to appear in the store */
static constexpr double TIME_TO_REJOIN = 10;  /* for a job whose ckptd has died to get a new one */
static constexpr double TIME_TO_EXIT = 20;    /* for the program's own ending, after the commit */
static constexpr double TIME_TO_DIE = 20;     /* from SIGTERM to SIGKILL */
static constexpr double TIME_TO_RELEASE = 5;  /* then ranks have outlived the command */
static constexpr double LONGEST_SILENCE = 15; /* of an owner on another host, which is then dead */
static constexpr double LONGEST_RELEASE =
    600; /* for a save that was under way at the command's end */

typedef enum {
    RUNNING,
    SEEKING,    /* the owner, to ask it for a stop */
    SAVING,     /* the request is with the owner */
    LEAVING,    /* the stop has committed */
    TERMINATED, /* the command has had SIGTERM */
    KILLED,
} phase;

typedef struct {
    const plan *work;
    signals *heard;
    child process;
    phase phase;
    double since;    /* the phase's start */
    double ended_at; /* the command's, or 0 */
    ckpt__link *link;
    int failed_saves;
    bool opened;   /* the job has been seen open */
    bool orphaned; /* its ranks outlived the command */
    survey seen;
    uint64_t epoch_before, beat;
    double beat_at;
} launch;

static void enter(launch *self, phase next)
{
    if (self->link && next != SAVING) {
        ckpt__link_close(self->link);
        self->link = nullptr;
    }
    self->phase = next;
    self->since = ckpt__now();
}

static bool has_lasted(const launch *self, double seconds)
{
    return ckpt__now() - self->since >= seconds;
}

/* Whether the job's latest owner served this launch, and not another that has the name. */
static bool is_ours(const launch *self, const store_holder *holder)
{
    const char *id = ckpt__variable("CKPT_LAUNCH");
    if (!holder->launch)
        return false;
    if (!self->work->alone)
        return holder->held || holder->epoch > self->epoch_before;
    return id && strncmp(holder->launch, id, strlen(id)) == 0;
}

static bool holds_job(launch *self)
{
    const store_holder *holder = &self->seen.holder;
    return survey_read_holder(self->work->store, self->work->job, &self->seen) == CKPT_OK &&
           holder->held && is_ours(self, holder);
}

static void terminate(launch *self, const char *why)
{
    cli_say(self->work->line, "%s %s; sending it SIGTERM", self->work->job, why);
    child_signal(&self->process, SIGTERM);
    child_signal(&self->process, SIGCONT);
    enter(self, TERMINATED);
}

/* What follows a finished run would never be run again, so a mere warning does not cut it short. */
static void end_lingering(launch *self, const char *why)
{
    if (signal_is_warning(self->heard->stop) &&
        survey_read(self->work->store, self->work->job, &self->seen) == CKPT_OK &&
        store_catalog_finished(&self->seen.catalog)) {
        self->heard->stop = 0;
        enter(self, RUNNING);
    } else {
        terminate(self, why);
    }
}

static void kill_command(launch *self)
{
    cli_say(self->work->line, "sending %s SIGKILL", self->work->job);
    child_signal(&self->process, SIGKILL);
    enter(self, KILLED);
}

static int send_request(launch *self)
{
    ckpt__request stop = {.stop = true, .label = "", .reason = "signal"};
    int rc = daemon_attach(self->work->store, self->work->job, false, &self->link);
    return rc < 0 ? rc : ckpt__link_send(self->link, CKPT__MESSAGE(REQUEST, .request = stop));
}

static void seek_owner(launch *self)
{
    bool held = holds_job(self);
    self->opened |= is_ours(self, &self->seen.holder);
    if (held && send_request(self) == CKPT_OK) {
        enter(self, SAVING);
        return;
    }
    if (self->link)
        ckpt__link_close(self->link);
    self->link = nullptr;
    if (!self->opened && has_lasted(self, TIME_TO_OPEN))
        terminate(self, "has not opened its job yet, so there is nothing to save");
    else if (has_lasted(self, TIME_TO_REJOIN))
        end_lingering(self, held ? "cannot be reached through ckptd" : "has closed its job");
}

static void read_answer(launch *self)
{
    ckpt__message message = {};
    int rc = ckpt__link_receive(self->link, &message);
    bool over = rc < 0 || message.command != CKPT_CMD_PROGRESS;
    if (rc >= 0 && over)
        rc = daemon_result(&message);
    ckpt__message_clear(&message);
    if (!over)
        return;
    enter(self, rc < 0 ? SEEKING : LEAVING);
    /* The owner or the job has gone, perhaps by a stop that a rank's own signal began. */
    if (rc >= 0 || rc == CKPT_EDAEMON || rc == CKPT_ENOENT)
        return;
    cli_say(self->work->line, "cannot save %s: %s", self->work->job, ckpt_error());
    if (++self->failed_saves == MOST_FAILED_SAVES)
        terminate(self, "cannot save, and will resume from its last snapshot");
}

static void begin_stop(launch *self)
{
    int signal = self->heard->stop;
    self->orphaned = !signal;
    if (signal)
        cli_say(self->work->line, "got SIG%s: saving and stopping %s%s", sigabbrev_np(signal),
                self->work->job, self->heard->interrupts ? " (Ctrl-C again kills it)" : "");
    else
        cli_say(self->work->line,
                "the command has ended, but %s is still open; waiting for it to "
                "save and stop",
                self->work->job);
    child_signal(&self->process, SIGCONT); /* a suspended job would never reach its next step */
    enter(self, SEEKING);
}

static bool has_stopped_but_is_open(launch *self)
{
    if (survey_read(self->work->store, self->work->job, &self->seen) < 0)
        return false;
    const store_snapshot *newest = survey_newest(&self->seen);
    const store_holder *holder = &self->seen.holder;
    return newest && newest->info.stop && holder->held && newest->info.session == holder->session;
}

static void advance(launch *self)
{
    bool outlived = self->ended_at > 0 && ckpt__now() - self->ended_at > TIME_TO_RELEASE &&
                    *self->seen.holder.description;
    bool overdue = self->phase == TERMINATED && has_lasted(self, TIME_TO_DIE);
    if (overdue || (self->heard->interrupts > 1 && self->phase != KILLED))
        kill_command(self);
    if (self->phase == RUNNING && (self->heard->stop || outlived))
        begin_stop(self);
    if (self->phase == RUNNING && self->work->brief && has_stopped_but_is_open(self))
        enter(self, LEAVING);
    if (self->phase == SEEKING)
        seek_owner(self);
    else if (self->phase == SAVING && daemon_has_message(self->link, 0))
        read_answer(self);
    else if (self->phase == LEAVING && has_lasted(self, TIME_TO_EXIT))
        end_lingering(self, "has saved, but did not end on CKPT_STOP");
}

static bool owner_is_silent(launch *self)
{
    const store_holder *holder = &self->seen.holder;
    if (holder->local || holder->beat != self->beat || self->beat_at == 0) {
        self->beat = holder->beat;
        self->beat_at = ckpt__now();
    }
    return ckpt__now() - self->beat_at > LONGEST_SILENCE;
}

static bool is_over(launch *self)
{
    if (!self->process.ended)
        return false;
    if (self->ended_at == 0)
        self->ended_at = ckpt__now();
    if (!holds_job(self) || owner_is_silent(self))
        return true;
    if (ckpt__now() - self->ended_at < LONGEST_RELEASE && self->heard->interrupts <= 2)
        return false;
    cli_say(self->work->line, "%s is still held by ckptd %" PRId64 " on %s; not waiting longer",
            self->work->job, self->seen.holder.pid, self->seen.holder.host);
    return true;
}

static void watch(launch *self)
{
    while (!is_over(self)) {
        advance(self);
        bool idle = self->phase == RUNNING && !self->process.ended;
        double rest = self->work->brief ? SLOW_TICK : -1;
        signals_wait(self->heard, &self->process,
                     self->link ? ckpt__link_descriptor(self->link) : -1, idle ? rest : TICK);
    }
    enter(self, self->phase == SAVING ? LEAVING : self->phase);
}

/* A launcher's status says little: Hydra's is 0 after its ranks were killed. */
static launch_end classify(const launch *self, const store_snapshot *own, bool broken)
{
    if (own && own->info.final)
        return LAUNCH_FINISHED;
    if (own && own->info.stop && !(self->orphaned && self->process.status))
        return LAUNCH_STOPPED;
    if (self->heard->stop)
        return LAUNCH_INTERRUPTED;
    return self->process.status || broken ? LAUNCH_CRASHED : LAUNCH_EXITED;
}

static int write_report(const launch *self, survey *seen, launch_report *report)
{
    const store_snapshot *before = survey_newest(seen);
    uint64_t seq_before = before ? before->info.seq : 0;
    int rc = survey_read(self->work->store, self->work->job, seen);
    if (rc < 0)
        return ckpt__context(rc, "the command ended with status %d, and the store cannot be read",
                             self->process.status);
    const store_snapshot *newest = survey_newest(seen);
    bool ours = is_ours(self, &seen->holder);
    report->status = self->process.status;
    report->resumed = ours && seen->holder.session;
    report->saved = newest && newest->info.seq > seq_before && (ours || !seen->holder.held);
    report->end = classify(self, report->saved ? newest : nullptr, ours && seen->holder.broken);
    if (report->end == LAUNCH_CRASHED && report->status == 0)
        report->status = EXIT_FAILURE;
    return CKPT_OK;
}

int launch_run(const plan *work, signals *heard, int output, survey *seen, launch_report *report)
{
    launch self = {.work = work, .heard = heard, .epoch_before = seen->holder.epoch};
    double start = ckpt__now();
    int rc = plan_export(work);
    if (rc < 0 || (rc = environment_forward()) < 0)
        return rc;
    if (child_start(work->words, output, &self.process) < 0) {
        cli_say(work->line, "%s", ckpt_error());
        return self.process.status;
    }
    watch(&self);
    child_release(&self.process);
    survey_clear(&self.seen);
    *report = (launch_report){.seconds = self.ended_at - start};
    return write_report(&self, seen, report);
}
