/* ckpt status: the live jobs of a store, for people, as JSON, or for Prometheus. */
#include <stdlib.h>

#include "tools/ckpt/commands.h"
#include "tools/ckpt/status_metrics.h"
#include "tools/common/live.h"
#include "tools/common/records.h"
#include "tools/common/target.h"
#include "tools/common/text.h"
#include "tools/common/words.h"

static const record_column job_columns[] = {
    {"JOB", "job", RECORD_TEXT},
    {"STATE", "state", RECORD_TEXT},
    {"RANKS", "ranks", RECORD_NUMBER},
    {"STEP", "step", RECORD_NUMBER},
    {"STEPS/S", "step_rate", RECORD_NUMBER},
    {"SIZE", "bytes", RECORD_SIZE},
    {"LAST SEQ", "last_save.seq", RECORD_NUMBER},
    {"ITS STEP", "last_save.step", RECORD_NUMBER},
    {"NEXT IN", "next_save.seconds", RECORD_DURATION},
    {"AT RISK", "risk_seconds", RECORD_DURATION},
    {"SAVING", "save_share", RECORD_PERCENT},
    {"PROBLEM", "problem", RECORD_TEXT},
    {},
};

static const record_column host_columns[] = {
    {"JOB", "job", RECORD_TEXT},
    {"HOST", "host", RECORD_TEXT},
    {"RANKS", "ranks", RECORD_NUMBER},
    {"CPU", "cpu", RECORD_PERCENT},
    {"RESIDENT", "resident_bytes", RECORD_SIZE},
    {"CORES", "cores", RECORD_NUMBER},
    {"LOAD", "load", RECORD_NUMBER},
    {"MEMORY", "memory_bytes", RECORD_SIZE},
    {"AVAILABLE", "available_bytes", RECORD_SIZE},
    {},
};

static int add_named(const cli *line, json_t *jobs)
{
    target aim;
    json_t *status;
    int rc = target_open(line->store, line->operands[0], &aim);
    if (rc == CKPT_OK && aim.seq)
        rc = ckpt__fail(CKPT_EINVAL, "only a job has a status; 'ckpt show' describes a snapshot");
    if (rc == CKPT_OK)
        rc = live_status(aim.store, aim.name, &status);
    if (rc == CKPT_OK && json_array_append_new(jobs, status))
        rc = ckpt__no_memory();
    target_close(&aim);
    return rc;
}

/* One job that cannot be reached must not hide the others. */
static int add_all(const cli *line, json_t *jobs)
{
    char **names = nullptr;
    int rc = target_list_jobs(line->store, &names);
    for (size_t i = 0; rc == CKPT_OK && names[i]; i++) {
        json_t *status;
        int found = live_status(line->store, names[i], &status);
        if (found == CKPT_ENOENT)
            continue;
        if (found < 0)
            status = json_pack("{so ss so}", "job", text_json(names[i]), "state", "unreachable",
                               "problem", text_json(ckpt_error()));
        if (json_array_append_new(jobs, status))
            rc = ckpt__no_memory();
    }
    words_free(names);
    return rc;
}

static int print_tables(const json_t *jobs)
{
    if (json_array_size(jobs) == 0) {
        puts("no job is running");
        return CKPT_OK;
    }
    json_t *hosts = records_gather(jobs, "hosts");
    int rc = hosts ? records_print(jobs, job_columns) : ckpt__no_memory();
    if (rc == CKPT_OK && json_array_size(hosts)) {
        putchar('\n');
        rc = records_print(hosts, host_columns);
    }
    json_decref(hosts);
    return rc;
}

static int run(const cli *line)
{
    bool metrics = cli_flag(line, "prometheus");
    if (metrics && line->json)
        return cli_misuse(line, "choose one of --json and --prometheus");
    json_t *jobs = json_array();
    int rc = line->count ? add_named(line, jobs) : add_all(line, jobs);
    if (rc == CKPT_OK && line->json)
        rc = text_print_json(json_incref(line->count ? json_array_get(jobs, 0) : jobs));
    else if (rc == CKPT_OK)
        rc = metrics ? status_print_metrics(jobs) : print_tables(jobs);
    json_decref(jobs);
    return rc;
}

const cli_command status_command = {
    .name = "ckpt status",
    .operands = "[JOB]",
    .summary = "Show how running jobs and their saves are doing",
    .details = "AT RISK is the work that a crash would lose now. SAVING is the share of its time\n"
               "for which saves have blocked the job. A JOB that is not running is an error.",
    .most = 1,
    .json = true,
    .options = (const cli_option[]){{"prometheus", 0, nullptr, "print Prometheus text"}, {}},
    .run = run,
};
