#include "ckptd/registry/dump.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "ckptd/registry/subscriptions.h"
#include "ckptd/registry/views.h"
#include "libckpt/data/units.h"

static json_t *empty_segment(const char *job, bool detail)
{
    if (detail)
        return json_pack("{so sb s[] s[] s[]}", "job", describe_text(job), "owned", false, "ranks",
                         "regions", "snapshots");
    return json_pack("{so si si si si si}", "job", describe_text(job), "ranks", 0, "regions", 0,
                     "snapshots", 0, "bytes", 0, "staging_bytes", 0);
}

bool views_merge(json_t *segments, const char *job, bool detail, json_t *fields)
{
    if (!json_object_get(segments, job))
        json_object_set_new_nocheck(segments, job, empty_segment(job, detail));
    return json_object_update_new(json_object_get(segments, job), fields) == 0;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static json_t *in_order_of_name(json_t *by_name)
{
    size_t count = 0;
    const char **names = calloc(json_object_size(by_name) + 1, sizeof *names);
    if (!names)
        return nullptr;
    for (void *at = json_object_iter(by_name); at; at = json_object_iter_next(by_name, at))
        names[count++] = json_object_iter_key(at);
    qsort(names, count, sizeof *names, compare_names);
    json_t *all = json_array();
    for (size_t i = 0; i < count; i++)
        describe_append(&all, json_incref(json_object_get(by_name, names[i])));
    free(names);
    return all;
}

static json_t *list_segments(const ckptd *daemon, const char *job, bool detail)
{
    json_t *by_name = json_object(), *all = nullptr;
    if (host_view_segments(daemon, job, detail, by_name) &&
        owner_view_segments(daemon, job, detail, by_name))
        all = in_order_of_name(by_name);
    json_decref(by_name);
    return all;
}

static json_t *segments(const ckptd *daemon, const char *job)
{
    return list_segments(daemon, job, true);
}

static json_t *segment_sizes(const ckptd *daemon, const char *job)
{
    return list_segments(daemon, job, false);
}

static json_t *daemons(const ckptd *daemon, const char *)
{
    return json_pack("[o]", DESCRIBE({"host", describe_text(daemon->host)},
                                     {"pid", json_integer(getpid())},
                                     {"version", describe_text(CKPT_VERSION)},
                                     {"connections", describe_count(daemon->channels)},
                                     {"store", describe_text(daemon->store)},
                                     {"socket", describe_text(daemon->socket)}));
}

typedef enum { EVERYTHING, OF_JOB, FROM_ID, JUST_ONE } selection;

typedef struct {
    ckpt__command command;
    selection selects;
    const char *key, *noun;
    json_t *(*list)(const ckptd *daemon, const char *job);
} view;

static const view views[] = {
    {CKPT_CMD_DUMP_ALL, EVERYTHING, "daemons", nullptr, daemons},
    {CKPT_CMD_DUMP_SEGMENTS, OF_JOB, "segments", nullptr, segments},
    {CKPT_CMD_DUMP_SEGMENT_SIZE, OF_JOB, "segment_sizes", nullptr, segment_sizes},
    {CKPT_CMD_DUMP_TRIGGERS, FROM_ID, "triggers", nullptr, owner_view_triggers},
    {CKPT_CMD_DUMP_TRIGGER, JUST_ONE, "triggers", "trigger", owner_view_triggers},
    {CKPT_CMD_DUMP_SUBSCRIPTIONS, FROM_ID, "subscriptions", nullptr, subscriptions_describe},
    {CKPT_CMD_DUMP_SUBSCRIPTION, JUST_ONE, "subscriptions", "subscription", subscriptions_describe},
    {CKPT_CMD_DUMP_CALLBACKS, EVERYTHING, "callbacks", nullptr, subscriptions_describe_queued},
};

static bool is_selected(const view *v, const ckpt__dump *wish, const json_t *record)
{
    uint64_t id = (uint64_t)json_integer_value(json_object_get(record, "id"));
    const char *name = json_string_value(json_object_get(record, "name"));
    if (v->selects != JUST_ONE)
        return v->selects != FROM_ID || id >= wish->id;
    return *wish->name ? name && ckpt__is_word(wish->name, name) : id == wish->id;
}

static int check_found(const view *v, const ckpt__dump *wish, size_t found)
{
    if (v->selects == OF_JOB && *wish->name && found == 0)
        return ckpt__fail(
            CKPT_ENOENT, "this ckptd holds no job '%.255s'; for one that runs elsewhere, add --job",
            wish->name);
    if (v->selects != JUST_ONE || found == 1)
        return CKPT_OK;
    if (found > 1)
        return ckpt__fail(CKPT_EINVAL, "that is ambiguous: %zu %s match; add --job, or list them",
                          found, v->key);
    if (*wish->name)
        return ckpt__fail(CKPT_ENOENT, "no %s has the name '%.100s'", v->noun, wish->name);
    return ckpt__fail(CKPT_ENOENT, "no %s has the id %" PRIu64, v->noun, wish->id);
}

static int add_view(const ckptd *daemon, const char *job, const view *v, const ckpt__dump *wish,
                    json_t *answer)
{
    if (v->selects == OF_JOB && *wish->name) {
        if (job && strcmp(job, wish->name) != 0)
            return ckpt__fail(CKPT_EINVAL, "the question to %s's owner names another job", job);
        job = wish->name;
    }
    json_t *records = v->list(daemon, job);
    if (json_object_set_new(answer, v->key, records) != 0)
        return ckpt__no_memory();
    for (size_t i = json_array_size(records); i--;)
        if (!is_selected(v, wish, json_array_get(records, i)))
            json_array_remove(records, i);
    return check_found(v, wish, json_array_size(records));
}

void dump_answer(ckptd *daemon, const char *job, const ckpt__message *question, channel *c)
{
    json_t *answer = json_object();
    bool all = question->command == CKPT_CMD_DUMP_ALL;
    ckpt__dump wish = {question->dump.name ? question->dump.name : "", question->dump.id};
    int rc = CKPT_OK;
    for (const view *v = views; rc == CKPT_OK && v < views + CKPT__COUNT(views); v++)
        if (all ? v->selects != JUST_ONE : v->command == question->command)
            rc = add_view(daemon, job, v, &wish, answer);
    describe_reply(c, rc, answer);
}
