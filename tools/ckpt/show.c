/* ckpt show: one snapshot's header, hosts and regions. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "libckpt/data/buffer.h"
#include "libckpt/data/units.h"
#include "reader/snapshot.h"
#include "tools/ckpt/commands.h"
#include "tools/ckpt/regions.h"
#include "tools/common/pick.h"
#include "tools/common/summary.h"
#include "tools/common/table.h"
#include "tools/common/target.h"
#include "tools/common/text.h"
#include "tools/common/words.h"

enum { MOST_HOST_ROWS = 16 };

typedef struct {
    char name[sizeof((ckpt_proc_stats){}).node + 1];
    ckpt_node_stats node;
    uint64_t ranks, threads, resident_bytes, peak_bytes;
    double cpu_seconds;
} host_summary;

typedef struct {
    target aim;
    const store_snapshot *snapshot;
    ckpt_snapshot *opened;
    char **command, **launcher, **variables;
    host_summary *hosts;
    size_t host_count;
    regions_query regions;
} showing;

static int add_processes(ckpt_buffer *statistics, host_summary *host)
{
    void *data;
    size_t count;
    int rc = ckpt__unpack_new(statistics, &data, &count, CKPT_PROC_STATS);
    if (rc < 0)
        return rc;
    for (const ckpt_proc_stats *process = data; count; count--, process++) {
        memcpy(host->name, process->node, sizeof process->node);
        host->ranks++;
        host->threads += (uint64_t)process->threads;
        host->resident_bytes += process->resident_bytes;
        host->peak_bytes += process->peak_bytes;
        host->cpu_seconds += process->cpu_seconds;
    }
    free(data);
    return CKPT_OK;
}

static int read_hosts(showing *self)
{
    size_t parts = store_reader_parts(self->opened->reader);
    ckpt_buffer statistics = {};
    int rc = (self->hosts = calloc(parts + 1, sizeof *self->hosts)) ? CKPT_OK : ckpt__no_memory();
    for (size_t part = 0; rc == CKPT_OK && part < parts; part++) {
        rc = store_reader_statistics(self->opened->reader, part, &statistics);
        if (rc < 0 || !ckpt_buffer_unread(&statistics))
            continue;
        host_summary *host = &self->hosts[self->host_count++];
        rc = ckpt_unpack_exact(&statistics, &host->node, 1, CKPT_NODE_STATS);
        while (rc == CKPT_OK && ckpt_buffer_unread(&statistics))
            rc = add_processes(&statistics, host);
    }
    ckpt__buffer_destroy(&statistics);
    return rc;
}

static int read_all(const cli *line, showing *self)
{
    int rc = target_open(line->store, line->operands[0], &self->aim);
    if (rc < 0 || (rc = target_snapshot(&self->aim, &self->snapshot)) < 0)
        return rc;
    if (self->snapshot->status < 0)
        return ckpt__fail(self->snapshot->status,
                          "%s@%" PRIu64 " cannot be read: %s; 'ckpt ls %s' "
                          "lists the others",
                          self->aim.name, self->aim.seq, self->snapshot->problem, self->aim.name);
    const store_info *info = &self->snapshot->info;
    if ((rc = ckpt_snapshot_open(line->store, self->aim.name, self->aim.seq, &self->opened)) < 0 ||
        (rc = words_unpack(info->command, &self->command)) < 0 ||
        (rc = words_unpack(info->variables, &self->variables)) < 0 ||
        (rc = words_of_launcher(info, &self->launcher)) < 0 || (rc = read_hosts(self)) < 0)
        return rc;
    self->regions = (regions_query){self->opened, .scan = cli_flag(line, "scan")};
    return pick_rank(line, self->opened, &self->regions.rank);
}

static void add_text(table *rows, const char *name, const char *text)
{
    if (text && *text)
        table_pair(rows, name, "%s", text);
}

static int print_header(const showing *self)
{
    const store_info *info = &self->snapshot->info;
    char a[CKPT__UNIT_TEXT], b[CKPT__UNIT_TEXT], time[TEXT_TIME], marks[SUMMARY_MARKS_TEXT];
    table rows = table_new("|");
    table_pair(&rows, "Snapshot", "%s@%" PRIu64 ", of run %" PRIu64, self->aim.name, info->seq,
               info->run);
    table_pair(&rows, "Step", "%" PRId64, info->step);
    add_text(&rows, "Label", info->label);
    add_text(&rows, "Marks",
             summary_marks(self->snapshot, target_onset(&self->aim, self->snapshot), marks));
    add_text(&rows, "Problem", self->snapshot->problem);
    table_pair(&rows, "Saved", "%s on %s", text_time(info->time, time), info->host);
    add_text(&rows, "Reason", info->reason);
    table_pair(&rows, "Size", "%s on %u rank%s; this save wrote %s",
               ckpt__format_size(info->bytes, a), info->ranks, text_plural(info->ranks),
               ckpt__format_size(info->stored_bytes, b));
    table_pair(&rows, "Timing", "blocked the job for %s; written after %s",
               ckpt__format_duration(info->stall, a), ckpt__format_duration(info->duration, b));
    table_words(&rows, "Command", self->command);
    if (self->launcher[0])
        table_words(&rows, "Launched as", self->launcher);
    add_text(&rows, "Folder", info->folder);
    for (size_t i = 0; self->variables[i]; i++)
        add_text(&rows, i ? "" : "Variables", self->variables[i]);
    return table_print(&rows);
}

static int print_hosts(const showing *self)
{
    table rows = table_new("HOST|>RANKS|>THREADS|>CPU TIME|>RESIDENT|>PEAK|>LOAD|>FREE|>MEMORY");
    for (size_t i = 0; i < self->host_count && i < MOST_HOST_ROWS; i++) {
        const host_summary *host = &self->hosts[i];
        table_cell(&rows, "%s", host->name);
        table_count(&rows, host->ranks);
        table_count(&rows, host->threads);
        table_duration(&rows, host->cpu_seconds);
        table_size(&rows, host->resident_bytes);
        table_size(&rows, host->peak_bytes);
        table_cell(&rows, "%.2f", host->node.load1);
        table_size(&rows, host->node.free_bytes);
        table_size(&rows, host->node.total_bytes);
    }
    putchar('\n');
    int rc = table_print(&rows);
    if (self->host_count > MOST_HOST_ROWS)
        printf("and %zu more, which --json lists\n", self->host_count - MOST_HOST_ROWS);
    return rc;
}

static int print_text(const showing *self)
{
    int rc = print_header(self);
    if (rc < 0 || (self->host_count && (rc = print_hosts(self)) < 0))
        return rc;
    putchar('\n');
    return regions_print(&self->regions);
}

static json_t *host_json(const host_summary *host)
{
    const ckpt_node_stats *node = &host->node;
    return json_pack("{so sI sI so sI sI s[ooo] sI sI}", "name", text_json(host->name), "ranks",
                     (json_int_t)host->ranks, "threads", (json_int_t)host->threads, "cpu_seconds",
                     text_json_number(host->cpu_seconds), "resident_bytes",
                     (json_int_t)host->resident_bytes, "peak_bytes", (json_int_t)host->peak_bytes,
                     "load", text_json_number(node->load1), text_json_number(node->load5),
                     text_json_number(node->load15), "free_bytes", (json_int_t)node->free_bytes,
                     "total_bytes", (json_int_t)node->total_bytes);
}

static int print_json(const showing *self)
{
    const store_info *info = &self->snapshot->info;
    json_t *regions;
    int rc = regions_json(&self->regions, &regions);
    if (rc < 0)
        return rc;
    json_t *hosts = json_array();
    for (size_t i = 0; i < self->host_count; i++)
        text_json_append(&hosts, host_json(&self->hosts[i]));
    json_t *rest = json_pack("{so so so so so so so so}", "job", text_json(self->aim.name), "host",
                             text_json(info->host), "folder", text_json(info->folder), "command",
                             text_json_words(self->command), "launcher",
                             text_json_words(self->launcher), "variables",
                             text_json_words(self->variables), "hosts", hosts, "regions", regions);
    json_t *all = summary_json(self->snapshot, target_onset(&self->aim, self->snapshot));
    if (json_object_update_new(all, rest) == 0)
        return text_print_json(all);
    json_decref(all);
    return ckpt__no_memory();
}

static int run(const cli *line)
{
    showing self = {};
    int rc = read_all(line, &self);
    if (rc == CKPT_OK)
        rc = line->json ? print_json(&self) : print_text(&self);
    free(self.hosts);
    words_free(self.command);
    words_free(self.launcher);
    words_free(self.variables);
    ckpt_snapshot_close(self.opened);
    target_close(&self.aim);
    return rc;
}

const cli_command show_command = {
    .name = "ckpt show",
    .operands = "JOB[@SEQ]",
    .summary = "Describe a snapshot: its origin, timings, hosts and regions",
    .details =
        "Regions are summed up over all ranks. Their ranges were kept at the save. Those of\n"
        "struct fields take reading, which stops after 1 MiB unless --scan is given.",
    .least = 1,
    .most = 1,
    .json = true,
    .options = (const cli_option[]){{"rank", 'r', "N", "only the regions of this rank"},
                                    {"scan", 0, nullptr,
                                     "read large regions of structs too, for their fields' ranges"},
                                    {}},
    .run = run,
};
