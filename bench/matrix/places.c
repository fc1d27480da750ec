/* The rows in which the place varies: many ranks, tmpfs, and a slow disk. */
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "bench/matrix/rows.h"
#include "bench/matrix/slow_disk.h"

/* bench-parallel prints the rows. */
static void run_ranks(const matrix *m, const char *ranks)
{
    const bench_options *o = &m->plan.options;
    pid_t child = fork();
    check_system(child >= 0, "fork");
    if (child == 0) {
        execl(MPIRUN, MPIRUN, "-n", ranks, BIN_DIR "/bench-parallel-openmpi", "--dir", o->dir,
              format("--size=%zuK", part_of_size(m, 4) >> 10), format("--rounds=%d", o->rounds),
              format("--saves=%d", o->saves), nullptr);
        check_system(false, MPIRUN);
    }
    command_ended(child, true);
}

void rows_ranks(const matrix *m)
{
    char *list = format("%s", m->ranks), *rest = list;
    for (const char *ranks; (ranks = strsep(&rest, ","));)
        run_ranks(m, ranks);
    free(list);
}

void rows_tmpfs(const matrix *m)
{
    plan p = m->plan;
    struct statfs place;
    if (statfs(m->tmpfs, &place) != 0 || place.f_type != TMPFS_MAGIC)
        die("%s is not on tmpfs; give --tmpfs a folder that is", m->tmpfs);
    p.options.dir = m->tmpfs;
    compare_saves(&p, (trial){.work = &all_random, .bytes = 64 << 10}, ", tmpfs");
    compare_saves(&p, (trial){.work = &all_random, .bytes = part_of_size(m, 8)}, ", tmpfs");
    compare_saves(&p, (trial){.work = &smooth_field, .bytes = part_of_size(m, 8)}, ", tmpfs");
}

/* Each round starts its own ckptd, which inherits the variables. */
static timings measure_on_slow_disk(const plan *p, trial what)
{
    setenv("LD_PRELOAD", SLOW_DISK, 1);
    setenv(SLOW_DISK_VARIABLE, "1", 1);
    timings t = measure_saves(p, what);
    unsetenv(SLOW_DISK_VARIABLE);
    unsetenv("LD_PRELOAD");
    double least = (double)what.bytes / SLOW_DISK_RATE;
    if (t.durable[0] < 0.9 * least * t.stored_share || t.durable[1] < least)
        die("a side wrote faster than the simulated disk allows");
    return t;
}

void rows_slow(const matrix *m)
{
    plan alone = ckpt_alone(m);
    trial what = {.work = &all_random, .bytes = part_of_size(m, 16)};
    timings slow = measure_on_slow_disk(&m->plan, what), fast = measure_saves(&alone, what);
    char *name = describe(what, ", 200 MB/s: stall");
    print_times(name, slow.blocked[0], "real disk", fast.blocked[0], AT_MOST, 1.25);
    print_against_fastest(&m->plan, "  durable", slow.durable, NO_TARGET, 0);
    free(name);
    what.work = &smooth_field;
    name = describe(what, ", 200 MB/s: durable");
    print_against_fastest(&m->plan, name, measure_on_slow_disk(&m->plan, what).durable, AT_LEAST,
                          2);
    free(name);
}
