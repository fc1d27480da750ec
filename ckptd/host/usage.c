/* What a launch's ranks use of this host, read from /proc when its owner asks. */
#include <unistd.h>

#include "ckptd/host/group.h"
#include "ckptd/host/memory.h"
#include "libckpt/data/proc.h"

static void add_process(int pid, ckpt__usage *usage)
{
    ckpt__proc process;
    if (!ckpt__proc_read(pid, &process))
        return;
    usage->cpu_seconds += process.cpu_seconds;
    usage->cpu += process.age > 0 ? process.cpu_seconds / process.age : 0;
    usage->resident += process.resident_bytes;
}

void usage_on_question(group *g, ckpt__message *)
{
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
