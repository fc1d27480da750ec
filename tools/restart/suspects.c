#include "tools/restart/suspects.h"

#include <inttypes.h>
#include <signal.h>

#include "tools/common/daemon.h"
#include "tools/common/summary.h"

static constexpr int STRIKES = 2;
static constexpr int EARLY_SECONDS = 600;

void suspects_note(suspects *record, uint64_t seq, const launch_report *report)
{
    /* A kill comes from outside, and says nothing about the snapshot. */
    bool killed = report->status == 128 + SIGKILL || report->status == 128 + SIGTERM;
    if (report->saved || report->seconds > EARLY_SECONDS)
        *record = (suspects){};
    else if (report->end == LAUNCH_CRASHED && report->resumed && !killed) {
        record->strikes = record->seq == seq ? record->strikes + 1 : 1;
        record->seq = seq;
    }
}

static bool set_mark(const plan *work, ckpt__manage_action action, uint64_t seq)
{
    int rc = daemon_manage(work->store, work->job, true, (ckpt__manage){action, seq});
    if (rc < 0)
        cli_say(work->line, "cannot mark %s@%" PRIu64 ": %s", work->job, seq, ckpt_error());
    return rc >= 0;
}

bool suspects_accuse(suspects *record, const plan *work, const survey *seen)
{
    const store_snapshot *accused = summary_resume_point(&seen->catalog, nullptr);
    if (record->strikes < STRIKES || record->count == SUSPECTS_MAX || !accused ||
        accused->info.seq != record->seq)
        return false;
    const store_snapshot *older = summary_resume_point(&seen->catalog, accused);
    if (!older || !set_mark(work, CKPT__MANAGE_SUSPECT, record->seq))
        return false;
    cli_say(work->line,
            "WARNING: %s crashed %d times just after loading %s@%" PRIu64 ", which is now marked "
            "SUSPECT. It is kept, but the run goes back from step %" PRId64 " to step %" PRId64
            ". 'ckpt trust %s@%" PRIu64 "' takes the mark off.",
            work->job, record->strikes, work->job, record->seq, accused->info.step,
            older->info.step, work->job, record->seq);
    record->marked[record->count++] = record->seq;
    record->strikes = 0;
    return true;
}

void suspects_acquit(suspects *record, const plan *work)
{
    for (size_t i = 0; i < record->count; i++)
        if (set_mark(work, CKPT__MANAGE_TRUST, record->marked[i]))
            cli_say(work->line,
                    "%s@%" PRIu64 " is no longer suspect: an older snapshot did no better",
                    work->job, record->marked[i]);
    *record = (suspects){};
}
