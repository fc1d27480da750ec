#include "tools/common/summary.h"

#include <string.h>

#include "libckpt/data/error.h"
#include "tools/common/text.h"

typedef struct {
    const char *key, *text;
    bool set;
} mark;

typedef struct {
    mark all[6];
} marks;

const store_snapshot *summary_resume_point(const store_catalog *catalog,
                                           const store_snapshot *after)
{
    const store_snapshot *snapshot = store_catalog_next(catalog, after);
    while (snapshot && (snapshot->status < 0 || snapshot->marks & (STORE_DAMAGED | STORE_SUSPECT)))
        snapshot = store_catalog_next(catalog, snapshot);
    return snapshot;
}

const char *summary_state(const store_catalog *catalog, const store_holder *holder)
{
    if (holder->held && *holder->description)
        return holder->local ? "running" : "held";
    if (store_catalog_finished(catalog))
        return "finished";
    const store_snapshot *newest = store_catalog_next(catalog, nullptr);
    if (newest && newest->info.stop)
        return "stopped";
    return catalog->count ? "unfinished" : "empty";
}

static marks marks_of(const store_snapshot *snapshot, onset nans)
{
    return (marks){{
        {"damaged", "DAMAGED",
         snapshot->status == CKPT_EDAMAGED || snapshot->marks & STORE_DAMAGED},
        {"suspect", "SUSPECT", snapshot->marks & STORE_SUSPECT},
        {"first_nans", "first NaNs", nans.seq == snapshot->info.seq},
        {"pinned", "pinned", snapshot->marks & STORE_PINNED},
        {"final", "final", snapshot->info.final},
        {"stop", "stop", snapshot->info.stop},
    }};
}

char *summary_marks(const store_snapshot *snapshot, onset nans, char text[SUMMARY_MARKS_TEXT])
{
    marks found = marks_of(snapshot, nans);
    bool unreadable = snapshot->status < 0 && snapshot->status != CKPT_EDAMAGED;
    char *end = stpcpy(text, unreadable ? "UNREADABLE" : "");
    for (size_t i = 0; i < CKPT__COUNT(found.all); i++)
        if (found.all[i].set)
            end = stpcpy(stpcpy(end, end > text ? ", " : ""), found.all[i].text);
    return text;
}

static int add_numbers(json_t *object, const store_snapshot *snapshot)
{
    const store_info *info = &snapshot->info;
    const struct {
        const char *key;
        json_t *value;
    } fields[] = {
        {"step", json_integer(info->step)},
        {"ranks", json_integer(info->ranks)},
        {"bytes", json_integer((json_int_t)info->bytes)},
        {"stored_bytes", json_integer((json_int_t)info->stored_bytes)},
        {"run", json_integer((json_int_t)info->run)},
        {"nans", json_integer((json_int_t)info->nans)},
        {"time", text_json_number(info->time)},
        {"stall", text_json_number(info->stall)},
        {"duration", text_json_number(info->duration)},
    };
    int rc = 0;
    for (size_t i = 0; i < CKPT__COUNT(fields); i++) {
        if (snapshot->status < 0)
            json_decref(fields[i].value);
        rc |= json_object_set_new(object, fields[i].key,
                                  snapshot->status < 0 ? json_null() : fields[i].value);
    }
    return rc;
}

static json_t *onset_json(onset nans)
{
    if (!nans.seq)
        return json_null();
    return json_pack("{sI sI}", "seq", (json_int_t)nans.seq, "step", (json_int_t)nans.step);
}

json_t *summary_json(const store_snapshot *snapshot, onset nans)
{
    json_t *object = json_pack("{sI}", "seq", (json_int_t)snapshot->info.seq);
    int rc = add_numbers(object, snapshot);
    rc |= json_object_set_new(object, "reason", text_json(snapshot->info.reason));
    rc |= json_object_set_new(object, "label", text_json(snapshot->info.label));
    marks found = marks_of(snapshot, nans);
    for (size_t i = 0; i < CKPT__COUNT(found.all); i++)
        rc |= json_object_set_new(object, found.all[i].key, json_boolean(found.all[i].set));
    rc |= json_object_set_new(object, "nans_since", onset_json(nans));
    rc |= json_object_set_new(object, "problem", text_json(snapshot->problem));
    if (rc == 0)
        return object;
    json_decref(object);
    return nullptr;
}
