/* How long a save blocks the job, how long until it is durable, and how much it writes. */
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "bench/save/rows.h"

/* ckpt stores what differs from the second newest snapshot, so the third save is a typical one. */
enum { WARM_UP_SAVES = 2 };

typedef struct {
    double blocked[SIDES_MAX], durable[SIDES_MAX];
    double first_blocked[SAMPLES_MAX]; /* by ckpt, in each round */
    double stored_share;               /* the most that one of ckpt's timed saves wrote */
} timings;

/* What the newest save wrote, as a share of the state. */
static double stored_share(const series *s)
{
    check_system(setenv("BENCH_STORE", s->folder, 1) == 0 &&
                     setenv("BENCH_CKPT", CKPT_COMMAND, 1) == 0,
                 "setenv");
    /* NOLINTNEXTLINE(cert-env33-c): the command is fixed, and its variables are quoted */
    FILE *listing = popen("\"$BENCH_CKPT\" ls bench --json --store \"$BENCH_STORE\"", "r");
    check_system(listing, CKPT_COMMAND);
    json_t *list = json_loadf(listing, 0, NULL);
    json_t *bytes =
        json_object_get(json_array_get(list, json_array_size(list) - 1), "stored_bytes");
    if (pclose(listing) != 0 || !bytes)
        die("cannot list the snapshots in %s", s->folder);
    double share = json_number_value(bytes) / (double)s->state->bytes;
    json_decref(list);
    return share;
}

static void time_save(const side *way, series *s, double *blocked, double *durable)
{
    settle(s->folder);
    double start = now();
    series_save(way, s);
    *blocked = now() - start;
    series_wait(s);
    *durable = now() - start;
    series_tidy(way, s);
}

/* A round is a new run in a new store. Before each save, the first too, the job computes a step. */
static void run_round(const plan *p, const workload *work, state *memory, int round, size_t which,
                      timings *t)
{
    const side *way = p->sides[which];
    char *folder = make_folder(p->options.dir);
    series s = {.folder = folder, .state = memory, .doubles = work->doubles};
    double blocked[WARM_UP_SAVES + SAMPLES_MAX] = {0}, durable[WARM_UP_SAVES + SAMPLES_MAX] = {0};
    series_open(way, &s);
    for (int i = 0; i < WARM_UP_SAVES + p->options.saves; i++) {
        work->change(memory);
        time_save(way, &s, &blocked[i], &durable[i]);
        double share = way == &ckpt_side && i >= WARM_UP_SAVES ? stored_share(&s) : 0;
        if (share > t->stored_share)
            t->stored_share = share;
        if (p->verbose)
            printf("    %s, save %d: blocked %.1f ms, durable %.1f ms\n", way->name, i + 1,
                   blocked[i] * 1e3, durable[i] * 1e3);
    }
    series_close(&s);
    remove_folder(folder);
    if (way == &ckpt_side)
        t->first_blocked[round] = blocked[0];
    keep_least(&t->blocked[which], median(blocked + WARM_UP_SAVES, (size_t)p->options.saves));
    keep_least(&t->durable[which], median(durable + WARM_UP_SAVES, (size_t)p->options.saves));
}

static timings measure(const plan *p, const workload *work)
{
    timings t = {0};
    state memory = new_state(p->options.bytes, 1);
    for (int round = 0; round < p->options.rounds; round++)
        for (size_t which = 0; which < p->side_count; which++)
            run_round(p, work, &memory, round, which, &t);
    free(memory.data);
    return t;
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
    t.blocked[0] = median(t.first_blocked, (size_t)p->options.rounds);
    print_against_fastest(p, "blocked by a run's first save", t.blocked, AT_LEAST, 2);
    print_against_fastest(p, "durable, random bytes, all changed", t.durable, AT_LEAST, 2);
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
