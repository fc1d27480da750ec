/*
 * A small solver that can be told to make the usual mistakes: sample STEPS [TRAIT...]. It prints
 * "fresh" or "restored STEP", then "stopped STEP" or "result HASH".
 *
 *   swap     protects the memory behind a pointer that it swaps
 *   noise    uses a random generator that it does not protect
 *   clock    mixes the time into its state
 *   seeded   seeds a protected generator anew in each run
 *   hundreds numbers its steps 100, 200, ...
 *   finishes calls ckpt_finish even after CKPT_STOP
 *   deaf     ignores CKPT_STOP
 *   nan      has NaNs from step 50 on
 *   handler  has a SIGUSR1 handler of its own, which prints "handled"
 *   slow     takes 5 ms a step, and does not end while the file "hold" exists
 */
#include <inttypes.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include <ckpt.h>

#include "tests/support/mix.h"

enum { ROWS = 8, COLUMNS = 16, CELLS = ROWS * COLUMNS };

typedef struct {
    double position[3];
    int32_t id;
} probe;

typedef struct {
    char **traits;
    ckpt_job *job;
    int64_t step;
    uint64_t generator;
    double *grid, *next, buffers[2][CELLS];
    size_t cells;
    int64_t debit[CELLS], credit[CELLS]; /* equal at every safe point */
    probe probes[2];
} solver;

static int check(int rc)
{
    if (rc < 0) {
        fprintf(stderr, "sample: %s\n", ckpt_error());
        exit(1);
    }
    return rc;
}

static bool has(const solver *s, const char *trait)
{
    for (char **each = s->traits; *each; each++)
        if (strcmp(*each, trait) == 0)
            return true;
    return false;
}

static uint64_t nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_nsec;
}

static void on_signal(int number)
{
    static const char line[] = "handled\n";
    if (write(STDOUT_FILENO, line, sizeof line - 1) < 0)
        _exit(number);
}

static void protect(solver *s)
{
    const ckpt_field fields[] = {{"position", offsetof(probe, position), 3, CKPT_DOUBLE},
                                 {"id", offsetof(probe, id), 1, CKPT_INT32}};
    ckpt_type *type;
    check(ckpt_type_struct(fields, 2, sizeof(probe), &type));
    check(ckpt_protect(s->job, "probes", s->probes, 2, type));
    ckpt_type_release(type);
    check(ckpt_protect(s->job, "step", &s->step, 1, CKPT_INT64));
    check(has(s, "swap") ? ckpt_protect(s->job, "grid", s->grid, CELLS, CKPT_DOUBLE)
                         : ckpt_protect_ref(s->job, "grid", &s->grid, &s->cells, CKPT_DOUBLE));
    check(ckpt_shape(s->job, "grid", 2, (size_t[]){ROWS, COLUMNS}, CKPT_ORDER_C));
    check(ckpt_protect(s->job, "debit", s->debit, CELLS, CKPT_INT64));
    check(ckpt_protect(s->job, "credit", s->credit, CELLS, CKPT_INT64));
    check(ckpt_fixed(s->job, "cells", &s->cells, 1, CKPT_SIZE));
    if (!has(s, "noise"))
        check(ckpt_protect(s->job, "generator", &s->generator, 1, CKPT_UINT64));
}

static void advance(solver *s)
{
    s->generator = mix(s->generator + 1);
    double source = (double)((has(s, "clock") ? nanoseconds() : s->generator) >> 8 & 0xffff) / 64;
    for (size_t i = 0; i < CELLS; i++) {
        s->next[i] = (s->grid[(i + 1) % CELLS] + s->grid[i] + source) / 2;
        s->debit[i]++;
    }
    usleep(has(s, "slow") ? 5000 : 0);
    for (size_t i = 0; i < CELLS; i++)
        s->credit[i]++;
    double *old = s->grid;
    s->grid = s->next;
    s->next = old;
    s->step++;
    if (has(s, "nan") && s->step == 50)
        s->grid[0] = NAN;
}

static void print_result(const solver *s)
{
    uint64_t hash = 0, bits;
    for (size_t i = 0; i < CELLS; i++) {
        memcpy(&bits, &s->grid[i], sizeof bits);
        hash = mix(hash ^ bits);
    }
    printf("result %" PRIx64 "\n", hash);
}

static int run(solver *s, int64_t steps)
{
    int64_t scale = has(s, "hundreds") ? 100 : 1;
    int rc = CKPT_OK;
    while ((rc != CKPT_STOP || has(s, "deaf")) && s->step < steps) {
        advance(s);
        rc = check(ckpt_step(s->job, s->step * scale));
    }
    while (rc != CKPT_STOP && has(s, "slow") && access("hold", F_OK) == 0) {
        usleep(5000);
        rc = check(ckpt_step(s->job, s->step * scale));
    }
    return rc;
}

int main(int argc, char **argv)
{
    if (argc < 2)
        return 2;
    solver s = {.traits = argv + 2, .cells = CELLS, .probes = {{{1, 2, 3}, 4}, {{5, 6, 7}, 8}}};
    s.grid = s.buffers[0];
    s.next = s.buffers[1];
    s.generator = has(&s, "seeded") ? nanoseconds() : 0;
    setvbuf(stdout, nullptr, _IOLBF, 0);
    if (has(&s, "handler"))
        sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal}, nullptr);
    check(ckpt_open("job", nullptr, &s.job));
    protect(&s);
    if (check(ckpt_resume(s.job)) == CKPT_FRESH)
        puts("fresh");
    else if (memcmp(s.debit, s.credit, sizeof s.debit) == 0)
        printf("restored %" PRId64 "\n", s.step);
    else
        abort();
    bool stopped = run(&s, strtoll(argv[1], nullptr, 10)) == CKPT_STOP;
    if (stopped)
        printf("stopped %" PRId64 "\n", s.step);
    else
        print_result(&s);
    if (!stopped || has(&s, "finishes"))
        check(ckpt_finish(s.job));
    check(ckpt_close(s.job));
    return 0;
}
