/* Work that is done ahead, and taken in order. Threads claim numbered tasks, and leave each result
 * in one of a few slots, which the caller keeps. */
#ifndef READER_RING_H
#define READER_RING_H

#include <pthread.h>
#include <stddef.h>
#include <stdint.h>

enum { CKPT__RING_WORKERS = 2, CKPT__RING_SLOTS = CKPT__RING_WORKERS + 2 };

typedef void ckpt__ring_fn(void *context, uint64_t task, size_t slot);

typedef struct {
    ckpt__ring_fn *fill;
    void *context;
    uint64_t tasks, claimed, released;
    bool full[CKPT__RING_SLOTS], stopping;
    pthread_t workers[CKPT__RING_WORKERS];
    size_t started;
    pthread_mutex_t lock;
    pthread_cond_t changed;
} ckpt__ring;

/* With a single task, or if no thread can start, the caller does the work as it awaits it. */
void ckpt__ring_start(ckpt__ring *ring, uint64_t tasks, ckpt__ring_fn *fill, void *context);

/* Returns the slot of `task`, which is the last one awaited or the next. Gives up earlier slots. */
size_t ckpt__ring_await(ckpt__ring *ring, uint64_t task);

/* Waits for the tasks under way, and drops the rest. */
void ckpt__ring_stop(ckpt__ring *ring);

#endif
