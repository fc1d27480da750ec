#include "reader/ring.h"

#include <signal.h>

static void *work(void *ring)
{
    ckpt__ring *self = ring;
    pthread_mutex_lock(&self->lock);
    while (!self->stopping && self->claimed < self->tasks) {
        if (self->claimed == self->released + CKPT__RING_SLOTS) {
            pthread_cond_wait(&self->changed, &self->lock);
            continue;
        }
        uint64_t task = self->claimed++;
        pthread_mutex_unlock(&self->lock);
        self->fill(self->context, task, task % CKPT__RING_SLOTS);
        pthread_mutex_lock(&self->lock);
        self->full[task % CKPT__RING_SLOTS] = true;
        pthread_cond_broadcast(&self->changed);
    }
    pthread_mutex_unlock(&self->lock);
    return nullptr;
}

/* The workers take none of the program's signals. */
static void start_workers(ckpt__ring *self)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    while (self->started < CKPT__RING_WORKERS &&
           !pthread_create(&self->workers[self->started], nullptr, work, self))
        self->started++;
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void ckpt__ring_start(ckpt__ring *ring, uint64_t tasks, ckpt__ring_fn *fill, void *context)
{
    *ring = (ckpt__ring){.fill = fill, .context = context, .tasks = tasks};
    pthread_mutex_init(&ring->lock, nullptr);
    pthread_cond_init(&ring->changed, nullptr);
    if (tasks > 1)
        start_workers(ring);
}

size_t ckpt__ring_await(ckpt__ring *ring, uint64_t task)
{
    size_t slot = task % CKPT__RING_SLOTS;
    if (!ring->started) {
        ring->fill(ring->context, task, slot);
        return slot;
    }
    pthread_mutex_lock(&ring->lock);
    if (ring->released < task)
        ring->full[ring->released++ % CKPT__RING_SLOTS] = false;
    pthread_cond_broadcast(&ring->changed);
    while (!ring->full[slot])
        pthread_cond_wait(&ring->changed, &ring->lock);
    pthread_mutex_unlock(&ring->lock);
    return slot;
}

void ckpt__ring_stop(ckpt__ring *ring)
{
    pthread_mutex_lock(&ring->lock);
    ring->stopping = true;
    pthread_cond_broadcast(&ring->changed);
    pthread_mutex_unlock(&ring->lock);
    for (size_t i = 0; i < ring->started; i++)
        pthread_join(ring->workers[i], nullptr);
    pthread_cond_destroy(&ring->changed);
    pthread_mutex_destroy(&ring->lock);
}
