/* Lines gather in `pending` while a thread appends the batch before them. */
#include "ckptd/registry/events.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "ckptd/registry/subscriptions.h"
#include "libckpt/data/clock.h"
#include "libckpt/data/job_name.h"
#include "store/event_log.h"

enum { PENDING_MAX = 1 << 20 }; /* all that a stalled disk may cost in memory */

typedef struct {
    char *bytes;
    size_t size, room;
} lines;

struct events {
    ckptd *daemon;
    char job[CKPT__JOB_NAME_MAX + 1];
    char source[17]; /* random, so that readers can tell whose numbers they see */
    uint64_t number;
    lines pending, batch;
    task writing;
    int last_error;
    void (*rested)(void *context); /* nullptr once freed */
    void *context;
};

events *events_new(ckptd *daemon, const char *job, void (*rested)(void *context), void *context)
{
    uint64_t source;
    events *all = nullptr;
    if (uv_random(nullptr, nullptr, &source, sizeof source, 0, nullptr) != 0 ||
        !(all = malloc(sizeof *all)))
        return nullptr;
    *all = (events){.daemon = daemon, .rested = rested, .context = context};
    snprintf(all->job, sizeof all->job, "%s", job);
    snprintf(all->source, sizeof all->source, "%016" PRIx64, source);
    daemon->jobs++;
    return all;
}

void events_free(events *all)
{
    if (!all)
        return;
    all->rested = nullptr;
    if (all->writing.running)
        return;
    all->daemon->jobs--;
    free(all);
}

bool events_at_rest(const events *all)
{
    return !all->writing.running;
}

/* Standard error is written here too, because whoever reads it may be slow. */
static int write_batch(void *context)
{
    events *all = context;
    fwrite(all->batch.bytes, 1, all->batch.size, stderr);
    int rc = store_log_append(all->daemon->store, all->job, all->batch.bytes, all->batch.size);
    if (rc != CKPT_OK && rc != all->last_error)
        fprintf(stderr, "ckptd: %s\n", ckpt_error());
    all->last_error = rc;
    return CKPT_OK;
}

static void on_written(void *context, int rc);

static void start_writing(events *all)
{
    all->batch = all->pending;
    all->pending = (lines){};
    task_start(all->daemon, &all->writing, write_batch, on_written, all);
}

static void on_written(void *context, int)
{
    events *all = context;
    free(all->batch.bytes);
    if (all->pending.size)
        start_writing(all);
    else if (all->rested)
        all->rested(all->context);
    else
        events_free(all);
}

static bool add_line(lines *pending, const char *line)
{
    size_t length = strlen(line), size = pending->size + length + 1;
    if (size > PENDING_MAX)
        return false;
    if (size > pending->room) {
        char *bytes = realloc(pending->bytes, 2 * size);
        if (!bytes)
            return false;
        pending->bytes = bytes;
        pending->room = 2 * size;
    }
    *(char *)mempcpy(pending->bytes + pending->size, line, length) = '\n';
    pending->size = size;
    return true;
}

static bool has_step(const event *e)
{
    return strcmp(e->kind, "started") && strcmp(e->kind, "pruned") && strcmp(e->kind, "damaged");
}

/* The source and number lead, since the log tells its files apart by how they start. */
static json_t *describe(events *all, const event *e)
{
    return DESCRIBE({"source", describe_text(all->source)},
                    {"number", describe_count(++all->number)},
                    {"time", describe_real(ckpt__unix_time())}, {"job", describe_text(all->job)},
                    {"event", describe_text(e->kind)}, {"host", describe_text(all->daemon->host)},
                    {"seq", describe_integer(e->seq, (int64_t)e->seq)},
                    {"step", describe_integer(has_step(e), e->step)},
                    {"text", describe_text(e->text ? e->text : "")});
}

static json_t *describe_snapshot(const store_info *info)
{
    return DESCRIBE({"run", describe_count(info->run)}, {"bytes", describe_count(info->bytes)},
                    {"stored_bytes", describe_count(info->stored_bytes)},
                    {"nans", describe_count(info->nans)}, {"stall", describe_real(info->stall)},
                    {"duration", describe_real(info->duration)});
}

void events_emit(events *all, const event *e)
{
    json_t *described = describe(all, e);
    if (e->snapshot)
        json_object_update_new(described, describe_snapshot(e->snapshot));
    char *line = describe_line(described);
    if (line) {
        subscriptions_notify(all->daemon, all->job, described);
        if (add_line(&all->pending, line) && !all->writing.running)
            start_writing(all);
    }
    free(line);
    json_decref(described);
}
