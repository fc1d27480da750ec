/* What a job is doing, and what has happened to it. */
#include <string.h>

#include "libckpt/data/job_name.h"
#include "store/event_log.h"
#include "tools/browse/handlers.h"
#include "tools/common/live.h"
#include "tools/common/text.h"

enum { EVENTS_KEPT = 200 };

int handle_store(request *asked)
{
    return request_reply_json(asked, json_pack("{so}", "path", text_json(asked->store)));
}

static int need_job(const request *asked, const char **job)
{
    int rc = request_need(asked, "job", job);
    return rc < 0 ? rc : ckpt__check_job_name(*job);
}

int handle_status(request *asked)
{
    const char *job;
    json_t *status = nullptr;
    int rc = need_job(asked, &job);
    if (rc == CKPT_OK && (rc = live_status(asked->store, job, &status)) == CKPT_ENOENT)
        return request_reply_json(asked, json_null());
    return rc < 0 ? rc : request_reply_json(asked, status);
}

typedef struct {
    json_t *events, *saves;
    json_int_t committed; /* the newest snapshot so far */
} chronicle;

/* Those that come with every save are left to the list of snapshots. */
static bool is_notable(const char *kind)
{
    static const char *const routine[] = {"requested", "captured", "committed", "pruned"};
    for (size_t i = 0; i < CKPT__COUNT(routine); i++)
        if (strcmp(kind, routine[i]) == 0)
            return false;
    return true;
}

static int keep_latest(json_t *list, json_t *event)
{
    if (json_array_size(list) == EVENTS_KEPT)
        json_array_remove(list, 0);
    return json_array_append(list, event) ? ckpt__no_memory() : CKPT_OK;
}

/* `after` places an event among the snapshots, as the hosts' clocks could not. */
static int note_line(void *context, const char *line)
{
    chronicle *self = context;
    json_t *event = json_loads(line, 0, nullptr);
    const char *kind = json_string_value(json_object_get(event, "event"));
    int rc = CKPT_OK;
    if (kind && strcmp(kind, "committed") == 0) {
        self->committed = json_integer_value(json_object_get(event, "seq"));
        rc = keep_latest(self->saves, event);
    } else if (kind && is_notable(kind)) {
        rc = json_object_set_new(event, "after", json_integer(self->committed))
                 ? ckpt__no_memory()
                 : keep_latest(self->events, event);
    }
    json_decref(event);
    return rc;
}

int handle_events(request *asked)
{
    const char *job;
    chronicle found = {.events = json_array(), .saves = json_array()};
    int rc = need_job(asked, &job);
    if (rc == CKPT_OK)
        rc = store_log_read(asked->store, job, &(store_log_cursor){}, note_line, &found);
    if (rc == CKPT_OK)
        return request_reply_json(
            asked, json_pack("{so so}", "events", found.events, "saves", found.saves));
    json_decref(found.saves);
    json_decref(found.events);
    return rc;
}
