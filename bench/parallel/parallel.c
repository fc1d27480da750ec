/* The ranks of one host share a state, and save it through libckpt or as a synced file each. With
 * --step it times ckpt_step against the MPI_Allreduce that a program would need in order to agree
 * on when to save. */
#include <limits.h>
#include <mpi.h>
#include <stdlib.h>
#include <unistd.h>

#include "bench/common/measure.h"

#ifdef OPEN_MPI
#define MPI_NAME "Open MPI"
#else
#define MPI_NAME "MPICH"
#endif

static constexpr int STEPS = 2000000;
static constexpr int REDUCTIONS = 100000;

typedef struct {
    bench_options options;
    int rank, ranks;
    state memory;
} bench;

/* MPI spins while it waits, which would take the cores from the ranks that still write. */
static void sleep_until_all_arrive(void)
{
    MPI_Request barrier;
    MPI_Ibarrier(MPI_COMM_WORLD, &barrier);
    for (int done = 0; MPI_Test(&barrier, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done;)
        usleep(1000);
}

static double over_ranks(MPI_Op operation, double value)
{
    double result;
    sleep_until_all_arrive();
    MPI_Allreduce(&value, &result, 1, MPI_DOUBLE, operation, MPI_COMM_WORLD);
    return result;
}

static series open_series(bench *b, const side *way, char folder[PATH_MAX])
{
    if (b->rank == 0) {
        char *made = make_folder(b->options.dir);
        snprintf(folder, PATH_MAX, "%s", made);
        free(made);
    }
    MPI_Bcast(folder, PATH_MAX, MPI_CHAR, 0, MPI_COMM_WORLD);
    series s = {.folder = folder, .state = &b->memory, .rank = b->rank};
    series_open(way, &s);
    return s;
}

static void close_series(series *s)
{
    series_close(s);
    sleep_until_all_arrive();
    if (s->rank == 0)
        remove_folder(format("%s", s->folder));
}

/* From the first rank's start to the last one's end, by the host's one clock. */
static void time_save(const side *way, series *s, double *blocked, double *durable)
{
    let_time_pass();
    all_random.change(s->state);
    sleep_until_all_arrive();
    if (s->rank == 0)
        settle(s->folder);
    sleep_until_all_arrive();
    double start = now();
    series_save(way, s);
    double captured = now();
    series_wait(s);
    double end = over_ranks(MPI_MAX, now());
    series_tidy(way, s);
    start = over_ranks(MPI_MIN, start);
    *blocked = over_ranks(MPI_MAX, captured) - start;
    *durable = end - start;
}

static void time_round_of_saves(bench *b, const side *way, double *least_blocked,
                                double *least_durable)
{
    char folder[PATH_MAX];
    double blocked[WARM_UP_SAVES + SAMPLES_MAX], durable[WARM_UP_SAVES + SAMPLES_MAX];
    series s = open_series(b, way, folder);
    for (int i = 0; i < WARM_UP_SAVES + b->options.saves; i++)
        time_save(way, &s, &blocked[i], &durable[i]);
    close_series(&s);
    keep_least(least_blocked, median(blocked + WARM_UP_SAVES, (size_t)b->options.saves));
    keep_least(least_durable, median(durable + WARM_UP_SAVES, (size_t)b->options.saves));
}

static void compare_saves(bench *b)
{
    timings t = {};
    for (int round = 0; round < b->options.rounds; round++) {
        time_round_of_saves(b, &ckpt_side, &t.blocked[0], &t.durable[0]);
        time_round_of_saves(b, &fwrite_side, &t.blocked[1], &t.durable[1]);
    }
    if (b->rank != 0)
        return;
    double target = durable_target(&all_random, b->options.bytes);
    char *what = format("%g MiB over %d rank%s: stall", (double)b->options.bytes / MIB, b->ranks,
                        b->ranks > 1 ? "s" : "");
    print_times(what, t.blocked[0], "a file each", t.blocked[1], AT_LEAST, STALL_TARGET);
    print_times("  durable", t.durable[0], "a file each", t.durable[1],
                target > 0 ? AT_LEAST : NO_TARGET, target);
    free(what);
}

static double time_steps(series *s)
{
    double start = now();
    for (int i = 0; i < STEPS; i++)
        if (ckpt_step(s->job, ++s->step) != CKPT_OK)
            die("%s", ckpt_error());
    return over_ranks(MPI_MAX, (now() - start) / STEPS);
}

static double time_reductions(void)
{
    int mine = 0, any;
    MPI_Barrier(MPI_COMM_WORLD);
    double start = now();
    for (int i = 0; i < REDUCTIONS; i++)
        MPI_Allreduce(&mine, &any, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    return over_ranks(MPI_MAX, (now() - start) / REDUCTIONS);
}

static void compare_steps(bench *b)
{
    char folder[PATH_MAX];
    double ours = 0, theirs = 0, steps[SAMPLES_MAX], reductions[SAMPLES_MAX];
    series s = open_series(b, &ckpt_side, folder);
    for (int round = 0; round < b->options.rounds; round++) {
        for (int i = 0; i < b->options.saves; i++) {
            steps[i] = time_steps(&s);
            reductions[i] = time_reductions();
        }
        keep_least(&ours, median(steps, (size_t)b->options.saves));
        keep_least(&theirs, median(reductions, (size_t)b->options.saves));
    }
    close_series(&s);
    char *what = format("ckpt_step against MPI_Allreduce, %d ranks", b->ranks);
    if (b->rank == 0)
        print_times(what, ours, MPI_NAME, theirs, AT_LEAST, 20);
    free(what);
}

int main(int argc, char **argv)
{
    int step = 0, heading = 0;
    struct poptOption own[] = {
        {"step", 0, POPT_ARG_NONE, &step, 0, "time ckpt_step, not saves", nullptr},
        {"heading", 0, POPT_ARG_NONE, &heading, 0, "print the table's heading", nullptr},
        POPT_TABLEEND};
    MPI_Init(&argc, &argv);
    bench b = {.options = read_options(argc, argv, own)};
    MPI_Comm_rank(MPI_COMM_WORLD, &b.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &b.ranks);
    size_t share = b.options.bytes / (size_t)b.ranks / sizeof(double) * sizeof(double);
    b.memory = new_state(step ? 4096 : share, (uint64_t)b.rank << 32);
    if (heading && b.rank == 0)
        print_heading();
    (step ? compare_steps : compare_saves)(&b);
    free(b.memory.data);
    MPI_Finalize();
    return 0;
}
