#include "bench/common/measure.h"

#include <jansson.h>
#include <stdlib.h>

void print_against_fastest(const plan *p, const char *what, const double *seconds, bound kind,
                           double target)
{
    size_t fastest = 0;
    for (size_t i = 1; i < p->side_count; i++)
        if (!fastest || seconds[i] < seconds[fastest])
            fastest = i;
    print_times(what, seconds[0], p->sides[fastest]->name, fastest ? seconds[fastest] : 0, kind,
                target);
}

double durable_target(const workload *work, size_t bytes)
{
    if (bytes < 16 * (size_t)MIB)
        return bytes == 64 << 10 ? 1 / 1.5 : 0;
    if (work == &few_runs)
        return 3;
    return work == &all_random && bytes >= 256 * (size_t)MIB ? 2 : 1.5;
}

FILE *read_program(const char *line)
{
    char *command = format("\"$BENCH_BIN\"/%s", line);
    check_system(setenv("BENCH_BIN", BIN_DIR, 1) == 0, "setenv");
    /* NOLINTNEXTLINE(cert-env33-c,bugprone-command-processor): fixed lines, quoted variables */
    FILE *output = popen(command, "r");
    check_system(output, line);
    free(command);
    return output;
}

/* What the newest save wrote, as a share of the state. */
static double stored_share(const series *s)
{
    check_system(setenv("BENCH_STORE", s->folder, 1) == 0, "setenv");
    FILE *listing = read_program("ckpt ls bench --json --store \"$BENCH_STORE\"");
    json_t *list = json_loadf(listing, 0, nullptr);
    json_t *bytes =
        json_object_get(json_array_get(list, json_array_size(list) - 1), "stored_bytes");
    if (pclose(listing) != 0 || !bytes)
        die("cannot list the snapshots in %s", s->folder);
    double share = json_number_value(bytes) / (double)s->state->bytes;
    json_decref(list);
    return share;
}

static series new_series(const plan *p, const trial *t, state *memory)
{
    return (series){.folder = make_folder(p->options.dir),
                    .state = memory,
                    .work = t->work,
                    .regions = t->regions};
}

state trial_state(trial t)
{
    state memory = new_state(t.bytes, 1);
    memory.source = t.source;
    return memory;
}

/* ---- Saves ---- */

static void time_save(const side *way, series *s, pace when, double *blocked, double *durable)
{
    double first = now();
    if (when == BACK_TO_BACK)
        series_save(way, s);
    series earlier = *s;
    double start = now();
    series_save(way, s);
    *blocked = now() - start;
    series_wait(s);
    *durable = now() - first;
    if (when == BACK_TO_BACK)
        series_tidy(way, &earlier);
    series_tidy(way, s);
}

static void compute(series *s)
{
    let_time_pass();
    s->work->change(s->state);
    settle(s->folder);
}

static void save_at_once(const side *way, series *s, double *blocked, double *durable)
{
    compute(s);
    series_open(way, s);
    time_save(way, s, AT_ONCE, blocked, durable);
}

static void save_repeatedly(const plan *p, size_t which, series *s, pace when, timings *t,
                            double *blocked, double *durable)
{
    const side *way = p->sides[which];
    series_open(way, s);
    for (int i = 0; i < WARM_UP_SAVES + p->options.saves; i++) {
        compute(s);
        time_save(way, s, when, &blocked[i], &durable[i]);
        double share = way == &ckpt_side && i >= WARM_UP_SAVES ? stored_share(s) : 0;
        if (share > t->stored_share)
            t->stored_share = share;
        if (p->verbose)
            printf("    %s, save %d: blocked %.3f ms, durable %.3f ms\n", way->name, i + 1,
                   blocked[i] * 1e3, durable[i] * 1e3);
    }
}

/* A round is a new run in a new store. Returns how long its first save blocked. */
static double run_round(const plan *p, size_t which, series *s, pace when, timings *t)
{
    double blocked[WARM_UP_SAVES + SAMPLES_MAX] = {}, durable[WARM_UP_SAVES + SAMPLES_MAX] = {};
    size_t skipped = when == AT_ONCE ? 0 : WARM_UP_SAVES;
    size_t count = when == AT_ONCE ? 1 : (size_t)p->options.saves;
    if (when == AT_ONCE)
        save_at_once(p->sides[which], s, blocked, durable);
    else
        save_repeatedly(p, which, s, when, t, blocked, durable);
    series_close(s);
    keep_least(&t->blocked[which], median(blocked + skipped, count));
    keep_least(&t->durable[which], median(durable + skipped, count));
    return blocked[0];
}

timings measure_saves(const plan *p, trial what)
{
    timings t = {};
    double first[SIDES_MAX][SAMPLES_MAX];
    state memory = trial_state(what);
    for (int round = 0; round < p->options.rounds; round++)
        for (size_t which = 0; which < p->side_count; which++) {
            series s = new_series(p, &what, &memory);
            first[which][round] = run_round(p, which, &s, what.when, &t);
            if (round == p->options.rounds - 1)
                series_restore(p->sides[which], &s);
            remove_folder((char *)s.folder);
        }
    t.first_blocked = median(first[0], (size_t)p->options.rounds);
    free(memory.data);
    return t;
}

/* ---- Restores ---- */

static double time_restores(const plan *p, const side *way, series *s)
{
    double samples[SAMPLES_MAX];
    series_open(way, s);
    series_save(way, s);
    series_close(s);
    for (int i = 0; i < p->options.saves; i++) {
        evict(s->folder);
        samples[i] = series_restore(way, s);
        if (p->verbose)
            printf("    %s, restore %d: %.3f ms\n", way->name, i + 1, samples[i] * 1e3);
    }
    return median(samples, (size_t)p->options.saves);
}

timings measure_restores(const plan *p, trial what)
{
    timings t = {};
    state memory = trial_state(what);
    what.work->change(&memory);
    for (int round = 0; round < p->options.rounds; round++)
        for (size_t which = 0; which < p->side_count; which++) {
            series s = new_series(p, &what, &memory);
            keep_least(&t.restored[which], time_restores(p, p->sides[which], &s));
            remove_folder((char *)s.folder);
        }
    free(memory.data);
    return t;
}
