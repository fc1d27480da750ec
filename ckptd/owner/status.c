/* STATUS. The hosts are asked what the ranks use, and the answer goes out when all have said, or
 * without those that are silent. */
#include <math.h>

#include "ckptd/owner/internal.h"
#include "ckptd/registry/describe.h"
#include "libckpt/data/proc.h"

static constexpr double USAGE_SECONDS = 2.0;

/* Judges by rank 0, which is on this host. */
bool status_is_suspended(const owner *o)
{
    ckpt__proc process;
    return owner_is_live(o) && ckpt__proc_read((int)o->join->pid, &process) && process.state == 'T';
}

const char *status_word(const owner *o)
{
    if (!o->seats)
        return "idle";
    if (o->ending)
        return o->failure.code == CKPT_OK ? "ending" : "failing";
    if (status_is_suspended(o))
        return "suspended";
    if (!o->resumed)
        return "starting";
    if (!members_complete(o))
        return "waiting for ranks";
    return saves_at_rest(o) ? "running" : "saving";
}

/* What a crash now would go back to. */
static const snapshot_note *last_save(const owner *o)
{
    uint64_t seq = o->saving.carried_from ? o->saving.carried_from : o->resumption.offer;
    return o->resumed ? record_find(&o->record, seq) : nullptr;
}

/* A pulse may be older than the last save. */
int64_t status_step(const owner *o)
{
    ckpt__pulse pulse = requests_pulse(o);
    const snapshot_note *last = last_save(o);
    return last && (!pulse.steps || pulse.step < last->step) ? last->step : pulse.step;
}

static json_t *describe_host(const peer *p)
{
    const ckpt__usage *usage = &p->usage;
    if (p->usage_due || !usage->cores)
        return DESCRIBE({"host", describe_text(p->host)});
    return DESCRIBE({"host", describe_text(p->host)}, {"ranks", describe_count(usage->ranks)},
                    {"cpu", describe_real(usage->cpu)},
                    {"cpu_seconds", describe_real(usage->cpu_seconds)},
                    {"resident_bytes", describe_count(usage->resident)},
                    {"cores", describe_count(usage->cores)}, {"load", describe_real(usage->load)},
                    {"memory_bytes", describe_count(usage->memory)},
                    {"available_bytes", describe_count(usage->available)});
}

static json_t *describe_hosts(const owner *o)
{
    json_t *all = json_array();
    const peer *p;
    TAILQ_FOREACH(p, &o->peers, link)
        if (p->member)
            describe_append(&all, describe_host(p));
    return all;
}

static json_t *describe_save(const snapshot_note *last)
{
    if (!last)
        return json_null();
    return DESCRIBE({"seq", describe_count(last->seq)}, {"step", json_integer(last->step)},
                    {"time", describe_real(last->time)}, {"stall", describe_real(last->stall)},
                    {"duration", describe_real(last->duration)});
}

/* A rule on steps is timed by the rate, so before the first step it has no time. */
static json_t *describe_next_save(owner *o, int64_t step, double rate)
{
    trigger_view view, next = {.wait = INFINITY, .next_step = INT64_MAX};
    for (size_t i = 0; triggers_view(o->triggers, i, owner_clock(o), &view); i++) {
        if (view.next_step < INT64_MAX && rate > 0)
            view.wait = fmax(0, ((double)view.next_step - (double)step) / rate);
        if (view.wait < next.wait || (isinf(next.wait) && view.next_step < next.next_step))
            next = view;
    }
    if (!next.name || o->ending)
        return json_null();
    return DESCRIBE({"trigger", describe_text(next.name)}, {"seconds", describe_real(next.wait)},
                    {"step", describe_integer(next.next_step < INT64_MAX, next.next_step)});
}

static json_t *describe_status(owner *o)
{
    const job_record *record = &o->record;
    trigger_clock clock = owner_clock(o);
    ckpt__pulse pulse = requests_pulse(o);
    const snapshot_note *last = last_save(o);
    int64_t step = status_step(o), safe_step = last ? last->step : 0;
    double safe_time = last && last->session == o->session ? last->time : record->since_wall;
    double ran = record->running ? clock.now - record->since : 0;
    double rate = o->member_count ? record_step_rate(record, clock.now, pulse.steps) : 0;
    return DESCRIBE(
        {"job", describe_text(o->name)}, {"state", describe_text(status_word(o))},
        {"host", describe_text(o->daemon->host)}, {"ranks", describe_count(o->join->size)},
        {"step", json_integer(step)}, {"step_rate", describe_real(rate)},
        {"bytes", describe_count(record->saves && last ? last->bytes : pulse.bytes)},
        {"seconds", describe_real(ran)}, {"saves", describe_count(record->saves)},
        {"failed_saves", describe_count(record->failed_saves)}, {"last_save", describe_save(last)},
        {"next_save", describe_next_save(o, step, rate)},
        {"risk_seconds", describe_real(record->running ? fmax(0, clock.wall - safe_time) : 0)},
        {"risk_steps", describe_count((uint64_t)step - (uint64_t)safe_step)},
        {"save_share", describe_real(ran > 0 ? fmin(1, record->stalled / ran) : 0)},
        {"hosts", describe_hosts(o)});
}

void status_on_question(peer *p, ckpt__message *)
{
    owner *o = p->owner;
    if (!o->seats) {
        channel_reply(p->channel, ckpt__fail(CKPT_ENOENT, "%s is not running", o->name), 0);
        return;
    }
    p->status_owed = true;
    if (o->record.answer_by > 0)
        return;
    o->record.answer_by = ckptd_now(o->daemon) + USAGE_SECONDS;
    o->record.usages_due = o->member_count;
    TAILQ_FOREACH(p, &o->peers, link)
        p->usage_due = p->member;
    owner_broadcast(o, CKPT__MESSAGE(ASK_USAGE));
}

void status_on_usage(peer *p, ckpt__message *message)
{
    p->usage = message->usage;
    p->owner->record.usages_due -= p->usage_due;
    p->usage_due = false;
}

static void answer(owner *o)
{
    json_t *status = describe_status(o);
    peer *p;
    TAILQ_FOREACH(p, &o->peers, link) {
        if (p->status_owed)
            describe_reply(p->channel, CKPT_OK, json_incref(status));
        p->status_owed = false;
    }
    json_decref(status);
    o->record.answer_by = 0;
}

/* An owner that is ending may be gone before its hosts reply. */
void status_advance(owner *o)
{
    if (o->tenure.state == OWNING && !o->disk.running)
        record_catalog(&o->record, store_owner_catalog(o->tenure.store));
    if (o->record.answer_by == 0)
        return;
    if (o->record.usages_due == 0 || o->ending || ckptd_now(o->daemon) >= o->record.answer_by)
        answer(o);
    else
        owner_wake_at(o, o->record.answer_by);
}
