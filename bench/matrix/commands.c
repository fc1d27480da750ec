/* Start-up, and the commands, each from its launch to its exit. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "bench/matrix/rows.h"

enum { SHORT_SAMPLES = 7 };

typedef double timer(void *context);

static double best_median(const matrix *m, timer *time_once, void *context)
{
    double best = 0, samples[SHORT_SAMPLES];
    for (int round = 0; round < m->plan.options.rounds; round++) {
        for (int i = 0; i < SHORT_SAMPLES; i++)
            samples[i] = time_once(context);
        keep_least(&best, median(samples, SHORT_SAMPLES));
    }
    return best;
}

static double time_words(void *words)
{
    return time_command(words);
}

static double time_version(const matrix *m)
{
    return best_median(m, time_words, (const char *[]){BIN_DIR "/ckptd", "--version", nullptr});
}

static double time_start(void *parent)
{
    char *folder = make_folder(parent);
    state memory = new_state(4096, 1);
    series s = {.folder = folder, .state = &memory};
    settle(folder);
    double start = now();
    series_open(&ckpt_side, &s);
    double seconds = now() - start;
    series_close(&s);
    remove_folder(folder);
    free(memory.data);
    return seconds;
}

void rows_start(const matrix *m)
{
    double version = time_version(m);
    print_times("open and resume on an empty store, starting ckptd",
                best_median(m, time_start, (void *)m->plan.options.dir), "--version", version,
                AT_MOST, 5);
}

/* The job's steps take a tenth of a millisecond. */
static double time_request(void *context)
{
    series *s = context;
    let_time_pass();
    all_random.change(s->state);
    settle(s->folder);
    double start = now();
    pid_t request = start_command(
        (const char *[]){BIN_DIR "/ckpt-request", "--store", s->folder, "bench", nullptr});
    while (!command_ended(request, false)) {
        check(ckpt_step(s->job, ++s->step));
        usleep(100);
    }
    return now() - start;
}

static void compare_request(const matrix *m, trial what, series *s)
{
    plan plain = m->plan;
    plain.sides[0] = &fwrite_side;
    plain.side_count = 1;
    series_open(&ckpt_side, s);
    double ours = best_median(m, time_request, s);
    series_close(s);
    char *name = describe(what, ": ckpt-request");
    print_times(name, ours, fwrite_side.name, measure_saves(&plain, what).durable[0], NO_TARGET, 0);
    free(name);
}

/* Each launch says on stderr what it resumes. */
static double time_quietly(const matrix *m, const char **words)
{
    int loud = dup(STDERR_FILENO), quiet = open("/dev/null", O_WRONLY | O_CLOEXEC);
    check_system(loud >= 0 && quiet >= 0 && dup2(quiet, STDERR_FILENO) >= 0, "/dev/null");
    double seconds = best_median(m, time_words, words);
    dup2(loud, STDERR_FILENO);
    close(loud);
    close(quiet);
    return seconds;
}

static void compare_restart(const matrix *m, const series *saved)
{
    const char *job = BIN_DIR "/bench-matrix-job", *restart = BIN_DIR "/ckpt-restart";
    char *folder = make_folder(m->plan.options.dir),
         *size = format("%zuK", saved->state->bytes >> 10);
    char *sum = format("%" PRIu64, checksum(saved->state));
    series_save(&fwrite_side, &(series){.folder = folder, .state = saved->state});
    setenv("BENCH_CHECKSUM", sum, 1);
    setenv("CKPT_ARGS", "any", 1);
    double ours = time_quietly(m, (const char *[]){restart, "--store", saved->folder, "bench", "--",
                                                   job, "ckpt", saved->folder, size, nullptr});
    double theirs = time_quietly(m, (const char *[]){job, "plain", folder, size, nullptr});
    unsetenv("CKPT_ARGS");
    print_times("  ckpt-restart of a job that only restores", ours, "cached file", theirs,
                NO_TARGET, 0);
    remove_folder(folder);
    free(size);
    free(sum);
}

void rows_commands(const matrix *m)
{
    trial what = {.work = &all_random, .bytes = part_of_size(m, 16)};
    state memory = trial_state(what);
    char *folder = make_folder(m->plan.options.dir);
    series s = {.folder = folder, .state = &memory};
    const char *ckpt = BIN_DIR "/ckpt", *ls[] = {ckpt, "ls", "--store", folder, "bench", nullptr};
    compare_request(m, what, &s);
    compare_restart(m, &s);
    print_times("  ckpt ls", best_median(m, time_words, ls), "--version", time_version(m),
                NO_TARGET, 0);
    remove_folder(folder);
    free(memory.data);
}
