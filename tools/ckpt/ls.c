/* ckpt ls: a store's jobs, or a job's snapshots. */
#include <inttypes.h>
#include <stdlib.h>

#include "tools/ckpt/commands.h"
#include "tools/common/summary.h"
#include "tools/common/table.h"
#include "tools/common/target.h"
#include "tools/common/text.h"
#include "tools/common/words.h"

static void add_snapshot_row(table *rows, const target *aim, const store_snapshot *snapshot)
{
    const store_catalog *catalog = &aim->catalog;
    const store_info *info = &snapshot->info;
    char marks[SUMMARY_MARKS_TEXT];
    table_count(rows, info->seq);
    table_cell(rows, "%s", summary_marks(snapshot, target_onset(aim, snapshot), marks));
    if (snapshot->status == CKPT_OK) {
        /* A precision of 0 prints nothing for 0, and an empty column is left out. */
        bool one_run = catalog->snapshots[0].info.run == catalog->run;
        table_cell(rows, "%.0" PRIu64, one_run ? 0 : info->run);
        table_cell(rows, "%" PRId64, info->step);
        table_time(rows, info->time);
        table_count(rows, info->ranks);
        table_size(rows, info->bytes);
        table_size(rows, info->stored_bytes);
        table_duration(rows, info->stall);
        table_cell(rows, "%.0" PRIu64, info->nans);
        table_cell(rows, "%s", info->reason);
        table_cell(rows, "%s", info->label);
    }
    table_end_row(rows);
}

static void say_notes(const cli *line, const target *aim, const store_snapshot *snapshot)
{
    if (snapshot->problem)
        cli_say(line, "%s@%" PRIu64 ": %s", aim->name, snapshot->info.seq, snapshot->problem);
    onset nans = target_onset(aim, snapshot);
    if (nans.seq && nans.seq != snapshot->info.seq)
        cli_say(line,
                "NaNs first appeared in %s@%" PRIu64 ", at step %" PRId64
                ", which has been removed",
                aim->name, nans.seq, nans.step);
}

static int print_snapshots(const cli *line, const target *aim, const store_snapshot *first,
                           size_t count)
{
    if (!count) {
        cli_say(line, "%s has no snapshot yet", aim->name);
        return CKPT_OK;
    }
    table rows =
        table_new(">SEQ|MARKS|>RUN|>STEP|SAVED|>RANKS|>SIZE|>STORED|>STALL|>NANS|REASON|LABEL");
    for (size_t i = 0; i < count; i++)
        add_snapshot_row(&rows, aim, &first[i]);
    int rc = table_print(&rows);
    for (size_t i = 0; i < count; i++)
        say_notes(line, aim, &first[i]);
    return rc;
}

static int print_snapshots_json(const target *aim, const store_snapshot *first, size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        text_json_append(&list, summary_json(&first[i], target_onset(aim, &first[i])));
    return text_print_json(list);
}

static int list_snapshots(const cli *line, target *aim)
{
    int rc = target_read_catalog(aim);
    const store_snapshot *first = aim->catalog.snapshots;
    if (rc < 0 || (aim->seq && (rc = target_snapshot(aim, &first)) < 0))
        return rc;
    size_t count = aim->seq ? 1 : aim->catalog.count;
    if (aim->catalog.problem)
        cli_say(line, "%s: %s", aim->name, aim->catalog.problem);
    return line->json ? print_snapshots_json(aim, first, count)
                      : print_snapshots(line, aim, first, count);
}

typedef struct {
    const char *name, *state;
    const char *host;    /* of its owner, or nullptr */
    const char *problem; /* or nullptr */
    store_catalog catalog;
    const store_snapshot *newest; /* the newest readable one, or nullptr */
    size_t damaged;
} job_summary;

static void add_job_row(table *rows, const job_summary *job)
{
    table_cell(rows, "%s", job->name);
    table_cell(rows, "%s", job->state);
    table_cell(rows, "%s", job->host ? job->host : "");
    table_count(rows, job->catalog.count);
    table_cell(rows, "%.0zu", job->damaged);
    if (job->newest) {
        const store_info *info = &job->newest->info;
        table_count(rows, info->seq);
        table_cell(rows, "%" PRId64, info->step);
        table_time(rows, info->time);
        table_count(rows, info->ranks);
        table_size(rows, info->bytes);
    }
    table_end_row(rows);
}

static json_t *job_json(const char *store, const job_summary *job)
{
    json_t *newest =
        job->newest
            ? summary_json(job->newest, onset_find(store, job->name, &job->catalog, job->newest))
            : json_null();
    return json_pack("{so ss so sI sI so so}", "name", text_json(job->name), "state", job->state,
                     "host", text_json(job->host), "snapshots", (json_int_t)job->catalog.count,
                     "damaged", (json_int_t)job->damaged, "newest", newest, "problem",
                     text_json(job->problem));
}

static int read_job(const char *store, job_summary *job, store_holder *holder)
{
    store_job *folder = nullptr;
    int rc = store_job_open(store, job->name, false, &folder);
    if (rc < 0)
        return rc;
    if ((rc = store_catalog_read(folder, &job->catalog)) == CKPT_OK)
        rc = store_holder_read(folder, holder);
    store_job_close(folder);
    for (size_t i = 0; i < job->catalog.count; i++) {
        const store_snapshot *snapshot = &job->catalog.snapshots[i];
        job->damaged += snapshot->status == CKPT_EDAMAGED || snapshot->marks & STORE_DAMAGED;
        job->newest = snapshot->status == CKPT_OK ? snapshot : job->newest;
    }
    return rc;
}

/* One job that cannot be read does not hide the others. Returns an exit status, or an error. */
static int list_job(const cli *line, const char *name, table *rows, json_t *list)
{
    job_summary job = {.name = name};
    store_holder holder = {};
    bool readable = read_job(line->store, &job, &holder) == CKPT_OK;
    job.state = readable ? summary_state(&job.catalog, &holder) : "unreadable";
    job.problem = readable ? job.catalog.problem : ckpt_error();
    job.host = holder.held ? holder.host : nullptr;
    if (job.problem)
        cli_say(line, "%s: %s", name, job.problem);
    int rc = readable ? EXIT_SUCCESS : EXIT_FAILURE;
    if (!line->json)
        add_job_row(rows, &job);
    else if (json_array_append_new(list, job_json(line->store, &job)) < 0)
        rc = ckpt__no_memory();
    store_holder_clear(&holder);
    store_catalog_clear(&job.catalog);
    return rc;
}

static int list_jobs(const cli *line, char **names)
{
    table rows = table_new("JOB|STATE|HOST|>SNAPSHOTS|>DAMAGED|>NEWEST|>STEP|SAVED|>RANKS|>SIZE");
    json_t *list = json_array();
    int status = EXIT_SUCCESS, rc = CKPT_OK;
    for (size_t i = 0; rc >= 0 && names[i]; i++)
        if ((rc = list_job(line, names[i], &rows, list)) > 0)
            status = rc;
    if (rc >= 0 && line->json)
        rc = text_print_json(json_incref(list));
    else if (rc >= 0 && names[0])
        rc = table_print(&rows);
    else if (rc >= 0)
        cli_say(line, "the store %s has no job yet", line->store);
    table_free(&rows);
    json_decref(list);
    return rc < 0 ? rc : status;
}

static int run(const cli *line)
{
    target aim = {};
    char **names = nullptr;
    int rc = line->count ? target_open(line->store, line->operands[0], &aim)
                         : target_list_jobs(line->store, &names);
    if (rc == CKPT_OK)
        rc = names ? list_jobs(line, names) : list_snapshots(line, &aim);
    target_close(&aim);
    words_free(names);
    return rc;
}

const cli_command ls_command = {
    .name = "ckpt ls",
    .operands = "[JOB[@SEQ]]",
    .summary = "List the store's jobs, or a job's snapshots",
    .details =
        "SIZE is the state's, STORED what that save wrote, and STALL how long it blocked the\n"
        "job. Only headers are read: 'ckpt verify' checks the data.",
    .most = 1,
    .json = true,
    .run = run,
};
