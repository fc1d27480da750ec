/* The ways to checkpoint that are compared, behind one interface. */
#ifndef BENCH_COMMON_SIDES_H
#define BENCH_COMMON_SIDES_H

#include "bench/common/data.h"

/* One process's checkpoints in one folder. */
typedef struct {
    const char *folder;
    state *state;
    const workload *work; /* nullptr: bytes */
    size_t regions;       /* 0: one. They are adjacent, so a baseline still writes one array */
    int rank;
    int64_t step; /* of the latest save */
    ckpt_job *job;
} series;

typedef struct side side;
struct side {
    const char *name;
    /* A baseline has these two, which move the state to and from a file. ckpt has neither. */
    void (*write)(const char *path, const series *);
    void (*read)(const char *path, series *);
};

extern const side ckpt_side, fwrite_side;

const ckpt_type *series_type(const series *); /* of the elements */

/* Restores the latest save, if there is one. */
void series_open(const side *, series *);

/* Returns when the job could go on. A baseline's file is durable by then. */
void series_save(const side *, series *);

void series_wait(series *); /* until durable */

/* Deletes a baseline's previous file. It is not timed, because ckpt prunes in the background. */
void series_tidy(const side *, const series *);

void series_close(series *);

/* Wipes the state, restores it from a closed series, and checks it. Returns the restore's time. */
double series_restore(const side *, series *);

#endif
