/* Statistics of a process and of its host, from the files that proc(5) describes. */
#include "libckpt/data/error.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysinfo.h>
#include <time.h>
#include <unistd.h>

/* Fields of /proc/PID/stat, numbered as the manual does. */
enum { STATE = 3, USER = 14, SYSTEM = 15, PRIORITY = 18, THREADS = 20, VIRTUAL = 23, CPU = 39 };

/* Replaces *text, which the caller frees. */
static int read_text(const char *path, char **text)
{
    size_t room = 0;
    free(*text);
    *text = NULL;
    FILE *file = fopen(path, "re");
    ssize_t size = file ? getdelim(text, &room, '\0', file) : -1;
    int errnum = errno;
    if (file)
        fclose(file);
    if (size < 0)
        return ckpt__fail_errno(errnum == ENOENT || errnum == ESRCH ? CKPT_ENOENT : CKPT_EIO,
                                errnum, "cannot read %s", path);
    return CKPT_OK;
}

static int read_process_file(int pid, const char *name, char **text)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    return read_text(path, text);
}

/* The bytes on a line such as "VmHWM:  12 kB". A zombie has no such lines. */
static uint64_t bytes_after(const char *text, const char *label)
{
    const char *line = strstr(text, label);
    return line ? 1024 * strtoull(line + strlen(label), NULL, 10) : 0;
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* The command stands in brackets, and may itself hold brackets and spaces. */
static int parse_stat(char *text, ckpt_proc_stats *stats)
{
    char *open = strchr(text, '('), *close = strrchr(text, ')');
    if (!open || !close || close < open || strlen(close) < sizeof ") R")
        return ckpt__fail(CKPT_EIO, "cannot understand /proc/%d/stat", stats->pid);
    snprintf(stats->command, sizeof stats->command, "%.*s", (int)(close - open - 1), open + 1);
    stats->state = close[2];
    long long fields[CPU + 1];
    char *at = close + 3;
    for (int i = STATE + 1; i <= CPU; i++)
        fields[i] = strtoll(at, &at, 10);
    stats->cpu_seconds = (double)(fields[USER] + fields[SYSTEM]) / (double)sysconf(_SC_CLK_TCK);
    stats->priority = (int32_t)fields[PRIORITY];
    stats->threads = (int32_t)fields[THREADS];
    stats->virtual_bytes = (uint64_t)fields[VIRTUAL];
    stats->processor = (int32_t)fields[CPU];
    return CKPT_OK;
}

int ckpt_sample_process(int pid, uint32_t rank, ckpt_proc_stats *stats)
{
    if (!stats)
        return ckpt__fail(CKPT_EINVAL, "the place for the statistics is NULL");
    *stats = (ckpt_proc_stats){.rank = rank, .pid = pid, .sample_time = now()};
    if (gethostname(stats->node, sizeof stats->node - 1) != 0)
        return ckpt__fail_errno(CKPT_EIO, errno, "cannot get the host's name");
    char *text = NULL;
    int rc;
    if ((rc = read_process_file(pid, "stat", &text)) == CKPT_OK &&
        (rc = parse_stat(text, stats)) == CKPT_OK &&
        (rc = read_process_file(pid, "status", &text)) == CKPT_OK) {
        stats->resident_bytes = bytes_after(text, "\nVmRSS:");
        stats->peak_bytes = bytes_after(text, "\nVmHWM:");
    }
    free(text);
    return rc;
}

int ckpt_sample_node(ckpt_node_stats *stats)
{
    if (!stats)
        return ckpt__fail(CKPT_EINVAL, "the place for the statistics is NULL");
    struct sysinfo info;
    if (sysinfo(&info) != 0)
        return ckpt__fail_errno(CKPT_EIO, errno, "cannot get the load averages");
    const double unit = 1 << SI_LOAD_SHIFT;
    char *text = NULL;
    int rc = read_text("/proc/meminfo", &text);
    if (rc == CKPT_OK)
        *stats = (ckpt_node_stats){.load1 = (double)info.loads[0] / unit,
                                   .load5 = (double)info.loads[1] / unit,
                                   .load15 = (double)info.loads[2] / unit,
                                   .total_bytes = bytes_after(text, "MemTotal:"),
                                   .free_bytes = bytes_after(text, "MemAvailable:"),
                                   .sample_time = now()};
    free(text);
    return rc;
}
