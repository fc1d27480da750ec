/* The wall time that a compute-bound job loses to one save. A period starts with the save, and
 * threads then do equal pieces of arithmetic until it ends. Most pieces run undisturbed, so the
 * median one tells how long all of them should have taken. The rest of the period is lost: to the
 * stall, to ckptd's workers, and to whatever else the machine does, which counts against both. */
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "bench/matrix/rows.h"
#include "tests/support/mix.h"

static constexpr int PIECE = 200000;
static constexpr int PIECES_A_SECOND_MAX = 100000;
static constexpr int PERIODS_MAX = 2;

typedef struct {
    pthread_t thread;
    double end, useful;
    uint64_t result;
} worker;

static void *work(void *argument)
{
    worker *w = argument;
    double start = now();
    size_t count = 0,
           room = 1 + (size_t)((w->end > start ? w->end - start : 0) * PIECES_A_SECOND_MAX);
    double *pieces = malloc(room * sizeof *pieces);
    check_system(pieces, "malloc");
    do {
        for (int i = 0; i < PIECE; i++)
            w->result = mix(w->result + 1);
        double end = now();
        pieces[count++] = end - start;
        start = end;
    } while (start < w->end && count < room);
    w->useful = median(pieces, count) * (double)count;
    free(pieces);
    return nullptr;
}

/* Returns the useful seconds of the average thread. */
static double work_until(double end, size_t threads)
{
    double useful = 0;
    worker *workers = calloc(threads, sizeof *workers);
    check_system(workers, "calloc");
    for (size_t i = 0; i < threads; i++) {
        workers[i].end = end;
        if (pthread_create(&workers[i].thread, nullptr, work, &workers[i]) != 0)
            die("cannot start a thread");
    }
    for (size_t i = 0; i < threads; i++) {
        pthread_join(workers[i].thread, nullptr);
        useful += workers[i].useful;
    }
    free(workers);
    return useful / (double)threads;
}

/* A baseline's old file goes just before the save, which can then reuse its pages. */
static double lost_in_period(const side *way, series *s, double period, size_t threads)
{
    let_time_pass();
    all_random.change(s->state);
    series_tidy(way, s);
    settle(s->folder);
    double start = now();
    series_save(way, s);
    double useful = work_until(start + period, threads);
    series_wait(s);
    return now() - start - useful;
}

static void run_side(const matrix *m, size_t which, state *memory, double *one, double *all)
{
    const side *way = m->plan.sides[which];
    char *folder = make_folder(m->plan.options.dir);
    series s = {.folder = folder, .state = memory};
    series_open(way, &s);
    for (int i = 0; i < WARM_UP_SAVES; i++)
        lost_in_period(way, &s, 0, 1);
    for (int i = 0; i < m->plan.options.rounds && i < PERIODS_MAX; i++) {
        keep_least(one, lost_in_period(way, &s, m->period, 1));
        keep_least(all, lost_in_period(way, &s, m->period, (size_t)sysconf(_SC_NPROCESSORS_ONLN)));
    }
    series_close(&s);
    series_restore(way, &s);
    remove_folder(folder);
}

void rows_compute(const matrix *m)
{
    trial what = {.work = &all_random, .bytes = m->plan.options.bytes};
    state memory = trial_state(what);
    double one[SIDES_MAX] = {}, all[SIDES_MAX] = {};
    for (size_t which = 0; which < m->plan.side_count; which++)
        run_side(m, which, &memory, &one[which], &all[which]);
    char *detail = format(" every %g s: time lost", m->period), *name = describe(what, detail);
    print_against_fastest(&m->plan, name, one, AT_LEAST, 4);
    print_against_fastest(&m->plan, "  with every core busy", all, NO_TARGET, 0);
    free(name);
    free(detail);
    free(memory.data);
}
