/* The rows in which the state varies: its size, its data, its regions, and when it is saved. */
#include <stdlib.h>
#include <string.h>

#include "bench/matrix/rows.h"

enum { PAGE = 4096, MANY_REGIONS = 100000, SMALL_SAMPLES = 11 };

size_t part_of_size(const matrix *m, size_t parts)
{
    return m->plan.options.bytes / parts / PAGE * PAGE;
}

plan ckpt_alone(const matrix *m)
{
    plan p = m->plan;
    p.side_count = 1;
    return p;
}

char *describe(trial t, const char *detail)
{
    int unit = (t.bytes >= 1 << 20) + (t.bytes >= 1 << 30);
    return format("%.4g %ciB of %s%s", (double)t.bytes / (double)(1 << 10 * (unit + 1)),
                  "KMG"[unit], t.work->name, detail);
}

static void print_ratio(const plan *p, const char *what, const double *seconds, double target)
{
    print_against_fastest(p, what, seconds, target > 0 ? AT_LEAST : NO_TARGET, target);
}

/* Short times are noisy, and more of them cost little. */
static plan plan_for(const plan *usual, size_t bytes)
{
    plan p = *usual;
    if (bytes <= (size_t)MIB && p.options.saves < SMALL_SAMPLES)
        p.options.saves = SMALL_SAMPLES;
    return p;
}

timings compare_saves(const plan *usual, trial what, const char *detail)
{
    plan p = plan_for(usual, what.bytes);
    timings t = measure_saves(&p, what);
    char *name = describe(what, detail), *stall = format("%s: stall", name);
    print_ratio(&p, stall, t.blocked, what.bytes >= 64 << 10 ? STALL_TARGET : 0);
    print_ratio(&p, "  durable", t.durable, durable_target(what.work, what.bytes));
    free(stall);
    free(name);
    return t;
}

static void compare_restores(const plan *usual, trial what, const char *detail)
{
    plan p = plan_for(usual, what.bytes);
    timings t = measure_restores(&p, what);
    char *name = describe(what, detail), *row = format("%s: cold restore", name);
    print_ratio(&p, row, t.restored, what.bytes >= 256 * (size_t)MIB ? 0.9 : 0);
    free(row);
    free(name);
}

void rows_sizes(const matrix *m)
{
    char *list = format("%s", m->sizes), *rest = list;
    for (const char *size; (size = strsep(&rest, ","));)
        compare_saves(&m->plan, (trial){.work = &all_random, .bytes = read_size(size)}, "");
    free(list);
}

void rows_restore(const matrix *m)
{
    char *list = format("%s", m->sizes), *rest = list;
    for (const char *size; (size = strsep(&rest, ","));)
        compare_restores(&m->plan, (trial){.work = &all_random, .bytes = read_size(size)}, "");
    free(list);
    compare_restores(&m->plan, (trial){.work = &smooth_field, .bytes = part_of_size(m, 4)}, "");
    compare_restores(&m->plan, (trial){.work = &padded_structs, .bytes = part_of_size(m, 4)}, "");
}

static void compare_data(const matrix *m, trial what)
{
    timings t = compare_saves(&m->plan, what, "");
    print_against_blosc(what, &t);
}

void rows_data(const matrix *m)
{
    const workload *const kinds[] = {&smooth_field,   &noisy_floats, &rising_integers,
                                     &padded_structs, &log_text,     &all_zeros,
                                     &few_runs,       nullptr};
    for (size_t i = 0; kinds[i]; i++)
        compare_data(m, (trial){.work = kinds[i], .bytes = part_of_size(m, 8)});
}

void rows_lammps(const matrix *m)
{
    trial atoms = record_atoms(part_of_size(m, 64));
    compare_data(m, atoms);
    free((void *)atoms.source);
}

void rows_regions(const matrix *m)
{
    trial what = {.work = &all_random, .bytes = part_of_size(m, 8), .regions = MANY_REGIONS};
    compare_saves(&m->plan, what, ", 100,000 regions");
    compare_restores(&m->plan, what, ", 100,000 regions");
}

static void compare_pace(const matrix *m, pace when, const char *stall, const char *durable)
{
    trial what = {.work = &all_random, .bytes = part_of_size(m, 4), .when = when};
    timings t = measure_saves(&m->plan, what);
    char *name = describe(what, stall);
    print_ratio(&m->plan, name, t.blocked, 0);
    print_ratio(&m->plan, durable, t.durable, 0);
    free(name);
}

void rows_hurried(const matrix *m)
{
    compare_pace(m, AT_ONCE, " right after resume: stall", "  durable");
    compare_pace(m, BACK_TO_BACK, " twice in a row: 2nd stall", "  both durable");
}

/* Linear growth makes it ten times as much; the target allows for noise. */
enum { GROWTH_TARGET = 12 };

static void compare_growth(const plan *p, const char *what, trial small, trial large)
{
    timings tenth = measure_saves(p, small), whole = measure_saves(p, large);
    double restored = measure_restores(p, small).restored[0];
    print_times(what, whole.blocked[0], "a tenth", tenth.blocked[0], AT_MOST, GROWTH_TARGET);
    print_times("  durable", whole.durable[0], "a tenth", tenth.durable[0], AT_MOST, GROWTH_TARGET);
    print_times("  cold restore", measure_restores(p, large).restored[0], "a tenth", restored,
                AT_MOST, GROWTH_TARGET);
}

static void compare_memory(const plan *p, size_t small, size_t large)
{
    double tenth = measure_memory(p, small) / MIB, whole = measure_memory(p, large) / MIB;
    char *ours = format("%.0f MiB", whole), *theirs = format("a tenth %.0f MiB", tenth);
    print_row("  memory beside the state", ours, theirs, whole / tenth, "x", AT_MOST,
              GROWTH_TARGET);
    free(ours);
    free(theirs);
}

void rows_growth(const matrix *m)
{
    plan p = ckpt_alone(m);
    trial small = {.work = &all_random, .bytes = part_of_size(m, 10)};
    trial large = {.work = &all_random, .bytes = 10 * small.bytes};
    char *name = describe(large, ": stall");
    compare_growth(&p, name, small, large);
    compare_memory(&p, small.bytes, large.bytes);
    free(name);
    small.regions = MANY_REGIONS / 10, small.bytes = small.regions * 64;
    large.regions = MANY_REGIONS, large.bytes = large.regions * 64;
    compare_growth(&p, "100,000 regions of 64 bytes: stall", small, large);
}
