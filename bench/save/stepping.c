/* ckpt_step with nothing due. */
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "bench/save/rows.h"
#include "tests/support/no_system_calls.h"

static constexpr int STEPS = 5000000;

static double time_steps(series *s)
{
    double start = now();
    for (int i = 0; i < STEPS; i++)
        if (ckpt_step(s->job, ++s->step) != CKPT_OK)
            die("%s", ckpt_error());
    return (now() - start) / STEPS;
}

static double time_atomics(void)
{
    static _Atomic int64_t count, gate;
    double start = now();
    for (int i = 0; i < STEPS; i++) {
        atomic_store(&count, i);
        if (atomic_load(&gate))
            abort();
    }
    return (now() - start) / STEPS;
}

/* The kernel is the judge: it kills the child at its first system call. */
static bool steps_make_a_system_call(series *s)
{
    int status;
    pid_t child = fork();
    if (child == 0) {
        series_open(&ckpt_side, s);
        check(ckpt_step(s->job, ++s->step));
        check_system(forbid_system_calls() == 0, "seccomp");
        int rc = CKPT_OK;
        for (int i = 0; i < STEPS && rc == CKPT_OK; i++)
            rc = ckpt_step(s->job, ++s->step);
        exit_quietly(rc);
    }
    if (child < 0 || waitpid(child, &status, 0) != child || (status && !WIFSIGNALED(status)))
        die("cannot step in a child process");
    return status != 0;
}

static void print_cost(const bench_options *o, series *s)
{
    double ours = 0, theirs = 0, steps[SAMPLES_MAX], atomics[SAMPLES_MAX];
    series_open(&ckpt_side, s);
    for (int round = 0; round < o->rounds; round++) {
        for (int i = 0; i < o->saves; i++) {
            steps[i] = time_steps(s);
            atomics[i] = time_atomics();
        }
        keep_least(&ours, median(steps, (size_t)o->saves));
        keep_least(&theirs, median(atomics, (size_t)o->saves));
    }
    series_close(s);
    print_times("ckpt_step with nothing due", ours, "store and load", theirs, AT_MOST, 2);
}

void rows_step(const plan *p)
{
    state memory = new_state(4096, 1);
    char *timed = make_folder(p->options.dir), *watched = make_folder(p->options.dir);
    bool calls = steps_make_a_system_call(&(series){.folder = watched, .state = &memory});
    print_cost(&p->options, &(series){.folder = timed, .state = &memory});
    print_row("  system calls", calls ? "some" : "none", "", calls, "", AT_MOST, 0);
    remove_folder(timed);
    remove_folder(watched);
    free(memory.data);
}
