/* Saves and restores, timed for several sides. The sides take turns, and each counts its best
 * median of a few rounds. */
#ifndef BENCH_COMMON_MEASURE_H
#define BENCH_COMMON_MEASURE_H

#include "bench/common/sides.h"

enum {
    SIDES_MAX = 3,
    /* ckpt stores what differs from the second newest snapshot, so the third save is typical. */
    WARM_UP_SAVES = 2,
    STALL_TARGET = 4,
};

typedef struct {
    bench_options options;
    size_t large_bytes;
    bool verbose;
    const side *sides[SIDES_MAX]; /* ckpt, then the baselines */
    size_t side_count;
} plan;

typedef enum {
    SPACED,       /* the job computes before each save, the first too */
    AT_ONCE,      /* a run's first save, straight after the resume */
    BACK_TO_BACK, /* pairs of saves: the second one's stall, and the time until both are durable */
} pace;

typedef struct {
    const workload *work;
    size_t bytes, regions;
    pace when;
    const void *source; /* for the state */
} trial;

typedef struct {
    double blocked[SIDES_MAX], durable[SIDES_MAX], restored[SIDES_MAX];
    double first_blocked; /* by ckpt's first save: the median of the rounds */
    double stored_share;  /* the most that one of ckpt's timed saves wrote */
} timings;

state trial_state(trial); /* free `data` */

/* Runs a shell line that starts with one of the build's programs. pclose its output. */
FILE *read_program(const char *line);

/* Each side's last save is then restored, and checked. */
timings measure_saves(const plan *, trial);

/* From the disk, into memory that is mapped already. ckpt's time includes opening the job and
 * verifying every chunk; the baselines verify nothing. */
timings measure_restores(const plan *, trial);

double measure_memory(const plan *, size_t bytes); /* ckpt's peak beside the state, in bytes */

/* How many times sooner than a plain file a save should be durable; 0: there is no target. */
double durable_target(const workload *, size_t bytes);

/* Prints ckpt's time, the first of `seconds`, against that of the fastest baseline. */
void print_against_fastest(const plan *, const char *what, const double *seconds, bound,
                           double target);

#endif
