#include "store/io/queue.h"

#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { SLICE_NANOSECONDS = 100000 };

void store_queue_init(store_queue *queue)
{
    *queue = (store_queue){.lock = PTHREAD_MUTEX_INITIALIZER,
                           .work = PTHREAD_COND_INITIALIZER,
                           .done = PTHREAD_COND_INITIALIZER};
}

/* Called and returns with the lock held. */
static void run_first(store_queue *queue)
{
    store_task *task = queue->first;
    queue->first = task->next;
    pthread_mutex_unlock(&queue->lock);
    task->run(task);
    pthread_mutex_lock(&queue->lock);
    task->busy = false;
    queue->busy_count--;
    pthread_cond_broadcast(&queue->done);
}

/* With a short time slice, a thread that wakes to feed the disk need not wait for a busy core.
 * Kernels before 6.12 ignore the wish. The struct is sched_setattr(2)'s, which glibc lacks. */
static void ask_for_short_slices(void)
{
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime, deadline, period;
    } attributes = {};
    if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) < 0)
        return;
    attributes.runtime = SLICE_NANOSECONDS;
    syscall(SYS_sched_setattr, 0, &attributes, 0);
}

static void *serve(void *context)
{
    store_queue *queue = context;
    ask_for_short_slices();
    pthread_mutex_lock(&queue->lock);
    while (queue->first || !queue->closing) {
        if (queue->first)
            run_first(queue);
        else
            pthread_cond_wait(&queue->work, &queue->lock);
    }
    pthread_mutex_unlock(&queue->lock);
    return nullptr;
}

void store_queue_destroy(store_queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    queue->closing = true;
    pthread_cond_broadcast(&queue->work);
    pthread_mutex_unlock(&queue->lock);
    for (size_t i = 0; i < queue->thread_count; i++)
        pthread_join(queue->threads[i], nullptr);
}

void store_queue_submit(store_queue *queue, store_task *task)
{
    pthread_mutex_lock(&queue->lock);
    task->busy = true;
    task->next = nullptr;
    *(queue->first ? &queue->last->next : &queue->first) = task;
    queue->last = task;
    if (++queue->busy_count > queue->thread_count && queue->thread_count < STORE_QUEUE_THREADS &&
        !pthread_create(&queue->threads[queue->thread_count], nullptr, serve, queue))
        queue->thread_count++;
    if (!queue->thread_count)
        run_first(queue);
    pthread_mutex_unlock(&queue->lock);
    pthread_cond_signal(&queue->work);
}

void store_queue_wait(store_queue *queue, const store_task *task)
{
    if (!task->busy)
        return;
    pthread_mutex_lock(&queue->lock);
    while (task->busy)
        pthread_cond_wait(&queue->done, &queue->lock);
    pthread_mutex_unlock(&queue->lock);
}
