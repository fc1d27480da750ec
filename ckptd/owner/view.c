/* An owner's share of a dump, and the messages that change its triggers. */
#include <string.h>

#include "ckptd/owner/internal.h"
#include "ckptd/registry/dump.h"
#include "ckptd/registry/views.h"

static bool is_shown(const owner *o, const char *job)
{
    return owner_takes_calls(o, false) && (!job || strcmp(job, o->name) == 0);
}

static json_t *describe_snapshots(const job_record *record)
{
    json_t *all = json_array();
    for (size_t i = 0; i < record->count; i++) {
        const snapshot_note *note = &record->snapshots[i];
        describe_append(&all,
                        DESCRIBE({"seq", describe_count(note->seq)},
                                 {"step", describe_integer(note->readable, note->step)},
                                 {"bytes", describe_integer(note->readable, (int64_t)note->bytes)},
                                 {"stored_bytes",
                                  describe_integer(note->readable, (int64_t)note->stored_bytes)}));
    }
    return all;
}

static json_t *describe_owner(const owner *o, bool detail)
{
    if (!detail)
        return DESCRIBE({"snapshots", describe_count(o->record.count)});
    return DESCRIBE({"owned", json_true()}, {"state", json_string(status_word(o))},
                    {"snapshots", describe_snapshots(&o->record)});
}

bool owner_view_segments(const ckptd *daemon, const char *job, bool detail, json_t *segments)
{
    const owner *o;
    LIST_FOREACH(o, &daemon->owners, link)
        if (is_shown(o, job) && !views_merge(segments, o->name, detail, describe_owner(o, detail)))
            return false;
    return true;
}

static json_t *describe_trigger(const owner *o, const trigger_view *view)
{
    return DESCRIBE({"job", describe_text(o->name)}, {"id", describe_count(view->id)},
                    {"name", describe_text(view->name)}, {"rule", describe_text(view->rule)},
                    {"once", json_boolean(view->once)}, {"stop", json_boolean(view->stop)},
                    {"fired", describe_count(view->fired)},
                    {"next_seconds", describe_real(view->wait)},
                    {"next_step", describe_integer(view->next_step < INT64_MAX, view->next_step)});
}

json_t *owner_view_triggers(const ckptd *daemon, const char *job)
{
    json_t *all = json_array();
    trigger_view view;
    owner *o;
    LIST_FOREACH(o, &daemon->owners, link) {
        if (!o->triggers || !is_shown(o, job))
            continue;
        for (size_t i = 0; triggers_view(o->triggers, i, owner_clock(o), &view); i++)
            describe_append(&all, describe_trigger(o, &view));
    }
    return all;
}

void view_on_dump(peer *p, ckpt__message *message)
{
    dump_answer(p->owner->daemon, p->owner->name, message, p->channel);
}

static int change_triggers(owner *o, const ckpt__message *order)
{
    if (!owner_is_live(o))
        return ckpt__fail(CKPT_ENOENT, "%s is not running", o->name);
    int rc = order->command == CKPT_CMD_ADD_TRIGGER
                 ? triggers_add(o->triggers, order->text, owner_clock(o), status_step(o))
                 : triggers_remove(o->triggers, order->text);
    return rc == CKPT_OK ? requests_triggers_changed(o) : rc;
}

void view_on_trigger_change(peer *p, ckpt__message *message)
{
    int rc = change_triggers(p->owner, message);
    if (rc == CKPT_OK)
        view_on_dump(p, CKPT__MESSAGE(DUMP_TRIGGERS));
    else
        channel_reply(p->channel, rc, 0);
}
