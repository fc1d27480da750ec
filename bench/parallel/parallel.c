/* The ranks of one host share a state, and save it through libckpt or as a synced file each. With
 * --step it times ckpt_step against the MPI_Allreduce that a program would need in order to agree
 * on when to save. */
#include <limits.h>
#include <mpi.h>
#include <stdlib.h>
#include <unistd.h>

#include "bench/common/sides.h"

#ifdef OPEN_MPI
#define MPI_NAME "Open MPI"
#else
#define MPI_NAME "MPICH"
#endif

enum { WARM_UP_SAVES = 2, STEPS = 2000000, REDUCTIONS = 100000 };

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
static double time_save(const side *way, series *s)
{
    all_random.change(s->state);
    sleep_until_all_arrive();
    if (s->rank == 0)
        settle(s->folder);
    sleep_until_all_arrive();
    double start = now();
    series_save(way, s);
    series_wait(s);
    double end = over_ranks(MPI_MAX, now());
    series_tidy(way, s);
    return end - over_ranks(MPI_MIN, start);
}

static double time_round_of_saves(bench *b, const side *way)
{
    char folder[PATH_MAX];
    double samples[WARM_UP_SAVES + SAMPLES_MAX];
    series s = open_series(b, way, folder);
    for (int i = 0; i < WARM_UP_SAVES + b->options.saves; i++)
        samples[i] = time_save(way, &s);
    close_series(&s);
    return median(samples + WARM_UP_SAVES, (size_t)b->options.saves);
}

static void compare_saves(bench *b)
{
    double ours = 0, theirs = 0;
    for (int round = 0; round < b->options.rounds; round++) {
        keep_least(&ours, time_round_of_saves(b, &ckpt_side));
        keep_least(&theirs, time_round_of_saves(b, &fwrite_side));
    }
    char *what = format("durable, %g MiB over %d ranks", (double)b->options.bytes / MIB, b->ranks);
    if (b->rank == 0)
        print_times(what, ours, "a file each", theirs, AT_LEAST, 2);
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
        {"step", 0, POPT_ARG_NONE, &step, 0, "time ckpt_step, not saves", NULL},
        {"heading", 0, POPT_ARG_NONE, &heading, 0, "print the table's heading", NULL},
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
