/* What every part of ckptd shares: the loop, a clock, alarms, and threads for blocking work. */
#ifndef CKPTD_CORE_DAEMON_H
#define CKPTD_CORE_DAEMON_H

#include <sys/queue.h>
#include <uv.h>

#include "libckpt/data/error.h"
#include "libckpt/wire/address.h"

typedef struct ckptd {
    uv_loop_t *loop;
    const char *store, *socket;
    char host[CKPT__HOST_MAX];
    unsigned cores;
    size_t jobs;     /* launches and owners, which a daemon serves to their end */
    size_t channels; /* which keep an idle one from leaving */
    double clock, clock_read_at;
    struct host *ranks; /* this host's */
    LIST_HEAD(, owner) owners;
    SLIST_HEAD(, subscription) subscriptions;
    uint64_t last_subscription;
} ckptd;

/* Seconds that the daemon has been awake. A suspended daemon's time limits do not run out. */
double ckptd_now(ckptd *daemon);

/* How long a silent host or owner is waited for, given CKPT_TIMEOUT. */
double ckptd_patience(double timeout);

/* CKPT_ELIMIT unless the limit on open files leaves room for so many more. */
int ckptd_check_descriptors(int wanted);

/* A timer that its user may free at any moment. Freeing takes nullptr. */
typedef struct alarm alarm_clock;
alarm_clock *alarm_new(ckptd *daemon, void (*ring)(void *context), void *context);
void alarm_free(alarm_clock *alarm);

/* Rings once, after `seconds` or at the time already set, whichever is sooner. */
void alarm_within(alarm_clock *alarm, double seconds);

/* `run` blocks, on another thread. `done` follows on the loop, where ckpt_error() is then run's.
 * It may free or restart the task. */
typedef struct {
    uv_work_t work;
    int (*run)(void *context);
    void (*done)(void *context, int rc);
    void *context;
    int rc;
    char *error;
    bool running;
} task;

void task_start(ckptd *daemon, task *t, int (*run)(void *), void (*done)(void *, int),
                void *context);

#endif
