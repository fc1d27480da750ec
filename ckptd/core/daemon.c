#include "ckptd/core/daemon.h"

#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "libckpt/data/clock.h"

double ckptd_now(ckptd *daemon)
{
    /* The daemon looks at the clock several times a second, so a longer gap was a suspension. */
    double real = ckpt__now();
    daemon->clock += fmin(real - daemon->clock_read_at, 1);
    daemon->clock_read_at = real;
    return daemon->clock;
}

double ckptd_patience(double timeout)
{
    /* Three heartbeats at the least. */
    return fmax(3, fmin(timeout, 30));
}

/* Descriptors are given out lowest first, so the free ones are soonest found from the top. */
int ckptd_check_descriptors(int wanted)
{
    int limit = getdtablesize(), spare = 0;
    for (int fd = limit - 1; fd >= 0 && spare < wanted; fd--)
        spare += fcntl(fd, F_GETFD) < 0;
    if (spare >= wanted)
        return CKPT_OK;
    return ckpt__fail(CKPT_ELIMIT,
                      "ckptd needs more open files than its limit of %d; raise that with ulimit -n "
                      "before the first job starts",
                      limit);
}

struct alarm {
    uv_timer_t timer;
    void (*ring)(void *context);
    void *context;
};

alarm_clock *alarm_new(ckptd *daemon, void (*ring)(void *context), void *context)
{
    alarm_clock *alarm = malloc(sizeof *alarm);
    if (!alarm)
        return nullptr;
    *alarm = (alarm_clock){.ring = ring, .context = context};
    uv_timer_init(daemon->loop, &alarm->timer);
    return alarm;
}

static void on_timer(uv_timer_t *timer)
{
    alarm_clock *alarm = (alarm_clock *)timer;
    alarm->ring(alarm->context);
}

void alarm_within(alarm_clock *alarm, double seconds)
{
    /* Never 0: libuv runs a timer that keeps setting itself to that without polling between. */
    uint64_t milliseconds = (uint64_t)fmax(1, ceil(fmin(seconds, 3600) * 1000));
    if (!uv_is_active((uv_handle_t *)alarm) || uv_timer_get_due_in(&alarm->timer) > milliseconds)
        uv_timer_start(&alarm->timer, on_timer, milliseconds, 0);
}

static void on_timer_closed(uv_handle_t *timer)
{
    free(timer);
}

void alarm_free(alarm_clock *alarm)
{
    if (alarm)
        uv_close((uv_handle_t *)alarm, on_timer_closed);
}

static void run_task(uv_work_t *work)
{
    task *t = (task *)work;
    t->rc = t->run(t->context);
    t->error = t->rc < 0 ? strdup(ckpt_error()) : nullptr;
}

static void end_task(uv_work_t *work, int)
{
    task *t = (task *)work;
    if (t->rc < 0)
        ckpt__set_error(0, "%s", t->error ? t->error : ckpt_strerror(t->rc));
    free(t->error);
    t->running = false;
    t->done(t->context, t->rc);
}

void task_start(ckptd *daemon, task *t, int (*run)(void *), void (*done)(void *, int),
                void *context)
{
    *t = (task){.run = run, .done = done, .context = context, .running = true};
    uv_queue_work(daemon->loop, &t->work, run_task, end_task);
}
