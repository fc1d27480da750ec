#include "tools/ckpt/status_metrics.h"

#include <string.h>

#include "libckpt/data/error.h"
#include "tools/common/records.h"

typedef struct {
    const char *name, *path, *help;
} metric;

static const metric job_metrics[] = {
    {"ranks", "ranks", "Ranks of the job."},
    {"step", "step", "The step that the job has reached."},
    {"steps_per_second", "step_rate", "Recent calls of ckpt_step per second."},
    {"state_bytes", "bytes", "Size of the protected state."},
    {"saves_total", "saves", "Snapshots committed by this owner."},
    {"failed_saves_total", "failed_saves", "Saves that failed under this owner."},
    {"last_save_seq", "last_save.seq", "Number of the last snapshot."},
    {"last_save_step", "last_save.step", "Step of the last snapshot."},
    {"last_save_timestamp_seconds", "last_save.time", "Unix time of the last snapshot."},
    {"last_save_stall_seconds", "last_save.stall", "Time for which it blocked the job."},
    {"last_save_duration_seconds", "last_save.duration", "Time until it was durable."},
    {"next_save_seconds", "next_save.seconds", "Time until a trigger is expected to fire."},
    {"at_risk_seconds", "risk_seconds", "Running time that a crash would lose."},
    {"at_risk_steps", "risk_steps", "Steps that a crash would lose."},
    {"saving_ratio", "save_share", "Share of the running time for which saves blocked the job."},
    {},
};

static const metric host_metrics[] = {
    {"host_ranks", "ranks", "Ranks of the job on the host."},
    {"host_cpu_seconds_total", "cpu_seconds", "CPU time of those ranks."},
    {"host_resident_bytes", "resident_bytes", "Resident memory of those ranks."},
    {"host_cores", "cores", "Processors of the host."},
    {"host_load1", "load", "One-minute load average of the host."},
    {"host_memory_bytes", "memory_bytes", "Memory of the host."},
    {"host_available_bytes", "available_bytes", "Memory available on the host."},
    {},
};

static void print_label(const char *name, const json_t *value)
{
    printf("%s=\"", name);
    for (const char *at = json_string_value(value); at && *at; at++) {
        if (strchr("\\\"\n", *at))
            putchar('\\');
        putchar(*at == '\n' ? 'n' : *at);
    }
    putchar('"');
}

/* The label is not "job", which Prometheus sets itself. */
static void print_sample(const char *name, const json_t *record, bool host, const json_t *value)
{
    printf("ckpt_%s{", name);
    print_label("ckpt_job", json_object_get(record, "job"));
    if (host)
        print_label(",host", json_object_get(record, "host"));
    if (json_is_real(value))
        printf("} %.15g\n", json_real_value(value));
    else
        printf("} %" JSON_INTEGER_FORMAT "\n", json_integer_value(value) + json_is_true(value));
}

static void print_header(const char *name, const char *help)
{
    printf("# HELP ckpt_%s %s\n# TYPE ckpt_%s %s\n", name, help, name,
           strstr(name, "_total") ? "counter" : "gauge");
}

static void print_families(const metric *metrics, const json_t *records, bool hosts)
{
    for (const metric *m = metrics; m->name; m++) {
        print_header(m->name, m->help);
        for (size_t i = 0; i < json_array_size(records); i++) {
            const json_t *record = json_array_get(records, i);
            const json_t *value = records_find(record, m->path);
            if (json_is_number(value))
                print_sample(m->name, record, hosts, value);
        }
    }
}

int status_print_metrics(const json_t *jobs)
{
    json_t *hosts = records_gather(jobs, "hosts");
    if (!hosts)
        return ckpt__no_memory();
    print_header("up", "Whether the job's owner answered.");
    for (size_t i = 0; i < json_array_size(jobs); i++) {
        const json_t *job = json_array_get(jobs, i);
        print_sample("up", job, false, json_boolean(json_object_get(job, "ranks")));
    }
    print_families(job_metrics, jobs, false);
    print_families(host_metrics, hosts, true);
    json_decref(hosts);
    return CKPT_OK;
}
