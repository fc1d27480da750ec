/* Light ranks: many in one thread, each with its own connection and staging, as ckptd sees real
 * ones. They start fresh, and then capture whenever a round asks. */
#ifndef BENCH_SCALE_RANKS_H
#define BENCH_SCALE_RANKS_H

#include <stddef.h>
#include <stdint.h>

#define JOB "scale"

typedef struct {
    const char *store;
    uint32_t hosts, ranks_per_host;
    size_t bytes; /* of each rank; at most a slab */
} cluster;

/* Becomes that host, in a UTS namespace of its own. Returns when its ranks have been stopped. */
void run_host(const cluster *c, uint32_t host);

#endif
