/* A few threads that wait on the disk, so that those that hash and compress need not. */
#ifndef STORE_IO_QUEUE_H
#define STORE_IO_QUEUE_H

#include <pthread.h>
#include <stddef.h>

enum { STORE_QUEUE_THREADS = 4 };

/* The first member of a larger struct. All zeroes is a task that is not busy. */
typedef struct store_task {
    void (*run)(struct store_task *task);
    struct store_task *next;
    _Atomic bool busy;
} store_task;

typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t work, done;
    store_task *first, *last;
    pthread_t threads[STORE_QUEUE_THREADS];
    size_t thread_count, busy_count;
    bool closing;
} store_queue;

void store_queue_init(store_queue *queue);
void store_queue_destroy(store_queue *queue); /* after running every task */

/* Threads start as they are needed. Where none can, the task runs at once. */
void store_queue_submit(store_queue *queue, store_task *task);
void store_queue_wait(store_queue *queue, const store_task *task);

#endif
