#include "tools/ckpt/watch_feed.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "libckpt/data/clock.h"
#include "libckpt/data/job_name.h"
#include "store/event_log.h"
#include "store/job.h"
#include "tools/common/daemon.h"

static constexpr double READING_PERIOD = 0.5; /* inotify does not see other hosts */

typedef struct {
    char job[CKPT__JOB_NAME_MAX + 1];
    store_log_cursor cursor;
    bool failing;
} followed_log;

static int report_gap(feed *events, const json_t *next, json_int_t count)
{
    json_t *gap = json_pack("{sO sO ss sI so}", "time", json_object_get(next, "time"), "job",
                            json_object_get(next, "job"), "event", "missed", "count", count, "text",
                            json_sprintf("%" JSON_INTEGER_FORMAT " events came and went", count));
    int rc = gap ? events->handle(events->context, gap) : ckpt__no_memory();
    json_decref(gap);
    return rc;
}

static int accept_event(feed *events, json_t *event)
{
    const char *source, *job, *name;
    json_int_t number;
    double time;
    if (json_unpack(event, "{ss sI sF ss ss}", "source", &source, "number", &number, "time", &time,
                    "job", &job, "event", &name))
        return CKPT_OK; /* a line cut short, which the next number gives away */
    json_int_t last = json_integer_value(json_object_get(events->numbers, source));
    if (number <= last)
        return CKPT_OK;
    if (json_object_set_new(events->numbers, source, json_integer(number)))
        return ckpt__no_memory();
    if (events->skipping)
        return CKPT_OK;
    int rc = number - last > 1 ? report_gap(events, event, number - last - 1) : CKPT_OK;
    if (rc == CKPT_OK)
        rc = events->handle(events->context, event);
    events->ended = rc != CKPT_OK;
    return rc;
}

static int accept_line(void *events, const char *line)
{
    json_t *event = json_loads(line, 0, nullptr);
    int rc = accept_event(events, event);
    json_decref(event);
    return rc;
}

static int compare_logs(const void *a, const void *b)
{
    return strcmp(((const followed_log *)a)->job, ((const followed_log *)b)->job);
}

static followed_log *find_log(feed *events, const char *job)
{
    followed_log *fresh = calloc(1, sizeof *fresh);
    if (!fresh)
        return nullptr;
    snprintf(fresh->job, sizeof fresh->job, "%s", job);
    followed_log **found = tsearch(fresh, &events->logs, compare_logs);
    if (!found || *found != fresh)
        free(fresh);
    return found ? *found : nullptr;
}

/* A watch that raises alarms must outlast a file server's bad minute. */
static int bear(feed *events, int rc, bool *failing)
{
    bool borne = rc == CKPT_EIO && events->patient && !events->ended;
    if (borne && !*failing)
        cli_say(events->line, "%s; it will be tried again", ckpt_error());
    *failing = borne;
    return borne ? CKPT_OK : rc;
}

static int read_log(feed *events, const char *job)
{
    followed_log *log = find_log(events, job);
    if (!log)
        return ckpt__no_memory();
    int rc = (events->skipping ? store_log_skip : store_log_read)(
        events->line->store, job, &log->cursor, accept_line, events);
    return bear(events, rc, &log->failing);
}

static int read_every_log(feed *events)
{
    char **names = nullptr;
    size_t count = 0;
    int rc = store_list_jobs(events->line->store, &names, &count);
    if (rc < 0)
        return rc == CKPT_ENOENT ? CKPT_OK : bear(events, rc, &events->failing);
    events->failing = false;
    for (size_t i = 0; i < count; i++) {
        if (rc == CKPT_OK)
            rc = read_log(events, names[i]);
        free(names[i]);
    }
    free(names);
    return rc;
}

int feed_read_logs(feed *events, bool skip)
{
    if (!events->numbers && !(events->numbers = json_object()))
        return ckpt__no_memory();
    events->skipping = skip;
    int rc = events->job ? read_log(events, events->job) : read_every_log(events);
    events->skipping = false;
    events->next_reading = ckpt__now() + READING_PERIOD;
    return rc;
}

static void disconnect(feed *events)
{
    ckpt__link_close(events->link);
    events->link = nullptr;
}

int feed_subscribe(feed *events)
{
    if (access(events->line->store, F_OK) != 0)
        return ckpt__fail(CKPT_ENOENT, "the store %s does not exist yet", events->line->store);
    int rc = ckpt__link_open(events->line->store, &events->link);
    if (rc == CKPT_OK)
        rc = ckpt__link_call(events->link,
                             CKPT__MESSAGE(SUBSCRIBE, .subscribe = {events->job, events->name}));
    if (rc < 0)
        disconnect(events);
    return rc;
}

/* The log comes first, since it may hold earlier events that ckptd has dropped or never had. */
static int accept_sent(feed *events, const char *line)
{
    json_t *event = json_loads(line, 0, nullptr);
    const char *job = json_string_value(json_object_get(event, "job"));
    int rc = job ? read_log(events, job) : CKPT_OK;
    if (rc == CKPT_OK)
        rc = accept_event(events, event);
    json_decref(event);
    return rc;
}

static int receive(feed *events)
{
    ckpt__message message;
    bool connected = ckpt__link_receive(events->link, &message) == CKPT_OK;
    int rc = CKPT_OK;
    if (connected && message.command == CKPT_CMD_EVENT) {
        rc = accept_sent(events, message.text);
        connected =
            rc != CKPT_OK || ckpt__link_send(events->link, CKPT__MESSAGE(EVENT_DONE)) == CKPT_OK;
    }
    ckpt__message_clear(&message);
    if (!connected)
        disconnect(events);
    return rc;
}

int feed_follow(feed *events)
{
    double wait = events->next_reading - ckpt__now();
    if (wait <= 0) {
        /* If that fails, the logs still serve, and the next reading tries again. */
        if (!events->link)
            feed_subscribe(events);
        return feed_read_logs(events, false);
    }
    if (!events->link)
        cli_sleep(wait);
    else if (daemon_has_message(events->link, wait + 0.001))
        return receive(events);
    return CKPT_OK;
}

void feed_clear(feed *events)
{
    disconnect(events);
    json_decref(events->numbers);
    tdestroy(events->logs, free);
}
