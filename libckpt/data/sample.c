/* Statistics of a process and of its host, from the files that proc(5) describes. */
#include "libckpt/data/clock.h"
#include "libckpt/data/error.h"
#include "libckpt/data/proc.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysinfo.h>
#include <unistd.h>

static int unreadable(const char *path, int errnum)
{
    int code = errnum == ENOENT || errnum == ESRCH ? CKPT_ENOENT : CKPT_EIO;
    return ckpt__fail_errno(code, errnum, "cannot read %s", path);
}

/* The caller frees *text, after an error too. */
static int read_text(const char *path, char **text)
{
    size_t room = 0;
    *text = nullptr;
    FILE *file = fopen(path, "re");
    ssize_t size = file ? getdelim(text, &room, '\0', file) : -1;
    int errnum = errno;
    if (file)
        fclose(file);
    return size < 0 ? unreadable(path, errnum) : CKPT_OK;
}

/* The bytes on a line such as "VmHWM:  12 kB". A zombie has no such lines. */
static uint64_t bytes_after(const char *text, const char *label)
{
    const char *line = strstr(text, label);
    return line ? 1024 * strtoull(line + strlen(label), nullptr, 10) : 0;
}

static int sample_stat(ckpt_proc_stats *stats)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/stat", stats->pid);
    ckpt__proc process;
    if (!ckpt__proc_read(stats->pid, &process))
        return unreadable(path, errno);
    snprintf(stats->command, sizeof stats->command, "%s", process.command);
    stats->state = process.state;
    stats->cpu_seconds = process.cpu_seconds;
    stats->priority = process.priority;
    stats->threads = process.threads;
    stats->virtual_bytes = process.virtual_bytes;
    stats->processor = process.processor;
    return CKPT_OK;
}

static int sample_status(ckpt_proc_stats *stats)
{
    char path[32], *text;
    snprintf(path, sizeof path, "/proc/%d/status", stats->pid);
    int rc = read_text(path, &text);
    if (rc == CKPT_OK) {
        stats->resident_bytes = bytes_after(text, "\nVmRSS:");
        stats->peak_bytes = bytes_after(text, "\nVmHWM:");
    }
    free(text);
    return rc;
}

int ckpt_sample_process(int pid, uint32_t rank, ckpt_proc_stats *stats)
{
    if (!stats)
        return ckpt__fail(CKPT_EINVAL, "the place for the statistics is NULL");
    *stats = (ckpt_proc_stats){.rank = rank, .pid = pid, .sample_time = ckpt__unix_time()};
    if (gethostname(stats->node, sizeof stats->node - 1) != 0)
        return ckpt__fail_errno(CKPT_EIO, errno, "cannot get the host's name");
    int rc = sample_stat(stats);
    return rc < 0 ? rc : sample_status(stats);
}

int ckpt_sample_node(ckpt_node_stats *stats)
{
    if (!stats)
        return ckpt__fail(CKPT_EINVAL, "the place for the statistics is NULL");
    struct sysinfo info;
    if (sysinfo(&info) != 0)
        return ckpt__fail_errno(CKPT_EIO, errno, "cannot get the load averages");
    const double unit = 1 << SI_LOAD_SHIFT;
    char *text = nullptr;
    int rc = read_text("/proc/meminfo", &text);
    if (rc == CKPT_OK)
        *stats = (ckpt_node_stats){.load1 = (double)info.loads[0] / unit,
                                   .load5 = (double)info.loads[1] / unit,
                                   .load15 = (double)info.loads[2] / unit,
                                   .total_bytes = bytes_after(text, "MemTotal:"),
                                   .free_bytes = bytes_after(text, "MemAvailable:"),
                                   .sample_time = ckpt__unix_time()};
    free(text);
    return rc;
}
