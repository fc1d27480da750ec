/* What a launch's ranks use of this host, read from /proc when its owner asks. */
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "ckptd/host/group.h"
#include "ckptd/host/memory.h"

/* Of /proc/PID/stat, as proc(5) numbers them. */
enum { STATE = 3, USER_TICKS = 14, SYSTEM_TICKS = 15, START_TICKS = 22, RESIDENT_PAGES = 24 };

/* The program's name comes before them, and may hold blanks and brackets. */
static bool read_stat(int pid, uint64_t fields[RESIDENT_PAGES + 1])
{
    char path[32], text[1024] = "";
    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    char *at = fread(text, 1, sizeof text - 1, file) ? strrchr(text, ')') : NULL;
    fclose(file);
    for (int i = STATE; i <= RESIDENT_PAGES; i++) {
        if (!at || !(at = strchr(at + 1, ' ')))
            return false;
        fields[i] = strtoull(at, NULL, 10);
    }
    return true;
}

static void add_process(int pid, ckpt__usage *usage)
{
    uint64_t fields[RESIDENT_PAGES + 1];
    struct timespec up;
    if (!read_stat(pid, fields) || clock_gettime(CLOCK_BOOTTIME, &up) != 0)
        return;
    double tick = 1 / (double)sysconf(_SC_CLK_TCK);
    double busy = (double)(fields[USER_TICKS] + fields[SYSTEM_TICKS]) * tick;
    double age = (double)up.tv_sec + (double)up.tv_nsec * 1e-9 - (double)fields[START_TICKS] * tick;
    usage->cpu_seconds += busy;
    usage->cpu += age > 0 ? busy / age : 0;
    usage->resident += fields[RESIDENT_PAGES] * (uint64_t)sysconf(_SC_PAGESIZE);
}

void usage_on_question(group *g, ckpt__message *message)
{
    (void)message;
    double loads[3];
    uv_loadavg(loads);
    ckpt__usage usage = {.cores = (uint32_t)sysconf(_SC_NPROCESSORS_ONLN),
                         .load = loads[0],
                         .memory = uv_get_total_memory(),
                         .available = memory_headroom(TAILQ_FIRST(&g->ranks)->pid)};
    const rank *r;
    TAILQ_FOREACH(r, &g->ranks, link)
        if (!r->gone) {
            usage.ranks++;
            add_process(r->pid, &usage);
        }
    channel_send(g->owner, CKPT__MESSAGE(USAGE, .usage = usage));
}
