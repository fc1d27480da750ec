/* The states that are saved, and how each changes between two saves. */
#ifndef BENCH_COMMON_DATA_H
#define BENCH_COMMON_DATA_H

#include "bench/common/bench.h"

typedef struct {
    void *data;
    size_t bytes;
    uint64_t seed;      /* moves on with each change */
    const void *source; /* what a workload takes recorded states from */
} state;

state new_state(size_t bytes, uint64_t seed); /* random bytes; free `data` */
uint64_t checksum(const state *);

typedef struct {
    const char *name;
    void (*change)(state *);
    const ckpt_type *type;                      /* of the elements; nullptr with `protect` */
    void (*protect)(ckpt_job *, const state *); /* for a state that is not one built-in type */
} workload;

extern const workload all_random;
extern const workload few_runs;           /* 5% changes, in runs at multiples of 128 KiB */
extern const workload few_unaligned_runs; /* likewise, but the runs start anywhere */
extern const workload smooth_field;       /* a wave of temperatures that travels over a square */

#endif
