/* How long a save blocks the job, how long until it is durable, how much it writes, how long a
 * restore takes, and the memory that all this needs. */
#include <stdlib.h>
#include <string.h>

#include "bench/save/rows.h"

static timings measure(const plan *p, const workload *work)
{
    return measure_saves(p, (trial){.work = work, .bytes = p->options.bytes});
}

/* Into memory that is mapped already. */
static double time_memcpy(const bench_options *o)
{
    state from = new_state(o->bytes, 1), to = new_state(o->bytes, 2);
    double best = 0, samples[SAMPLES_MAX];
    for (int round = 0; round < o->rounds; round++) {
        for (int i = 0; i < o->saves; i++) {
            all_random.change(&from);
            double start = now();
            memcpy(to.data, from.data, o->bytes);
            samples[i] = now() - start;
        }
        keep_least(&best, median(samples, (size_t)o->saves));
    }
    free(from.data);
    free(to.data);
    return best;
}

static void print_stored(const char *what, const timings *t, bound kind, double percent)
{
    print_row(what, "", "the state", 100 * t->stored_share, "%", kind, percent);
}

void rows_random(const plan *p)
{
    timings t = measure(p, &all_random);
    print_against_fastest(p, "blocked by a save", t.blocked, AT_LEAST, 4);
    print_times("blocked by a save", t.blocked[0], "memcpy", time_memcpy(&p->options), AT_MOST,
                1.25);
    t.blocked[0] = t.first_blocked;
    print_against_fastest(p, "blocked by a run's first save", t.blocked, AT_LEAST, 2);
    print_against_fastest(p, "durable, random bytes, all changed", t.durable, AT_LEAST, 2);
}

void rows_hurried(const plan *p)
{
    trial what = {.work = &all_random, .bytes = p->options.bytes, .when = AT_ONCE};
    timings t = measure_saves(p, what);
    print_against_fastest(p, "blocked by a first save at once after the resume", t.blocked,
                          NO_TARGET, 0);
    what.when = BACK_TO_BACK;
    t = measure_saves(p, what);
    print_against_fastest(p, "blocked by a save right after another", t.blocked, NO_TARGET, 0);
    print_against_fastest(p, "  until both are durable", t.durable, NO_TARGET, 0);
}

void rows_sparse(const plan *p)
{
    timings t = measure(p, &few_runs);
    print_against_fastest(p, "durable, 5% changed in runs of 128 KiB", t.durable, AT_LEAST, 3);
    print_stored("  written", &t, AT_MOST, 20);
}

void rows_unaligned(const plan *p)
{
    timings t = measure(p, &few_unaligned_runs);
    print_against_fastest(p, "durable, such runs at unaligned places", t.durable, NO_TARGET, 0);
    print_stored("  written", &t, NO_TARGET, 0);
}

void rows_smooth(const plan *p)
{
    timings t = measure(p, &smooth_field);
    print_against_fastest(p, "durable, a smooth field of doubles", t.durable, AT_LEAST, 1.5);
    print_stored("  written", &t, AT_MOST, 50);
}

void rows_restore(const plan *p)
{
    timings t = measure_restores(p, (trial){.work = &all_random, .bytes = p->options.bytes});
    print_against_fastest(p, "cold restore, every chunk verified", t.restored, AT_LEAST, 0.8);
}

static void print_extra_memory(const plan *p, size_t bytes)
{
    char *what = format("extra memory, staging 64M, state %g MiB", (double)bytes / MIB);
    setenv("CKPT_STAGING", "64M", 1);
    print_row(what, "", "", measure_memory(p, bytes) / MIB, " MiB", AT_MOST, 128);
    unsetenv("CKPT_STAGING");
    free(what);
}

void rows_memory(const plan *p)
{
    print_extra_memory(p, p->options.bytes);
}

void rows_large(const plan *p)
{
    print_extra_memory(p, p->large_bytes);
}
