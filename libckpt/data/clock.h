/* Clocks, in seconds. */
#ifndef CKPT_DATA_CLOCK_H
#define CKPT_DATA_CLOCK_H

#include <time.h>

static inline double ckpt__clock(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

/* For durations and time limits: it is never set back. */
static inline double ckpt__now(void)
{
    return ckpt__clock(CLOCK_MONOTONIC);
}

static inline double ckpt__unix_time(void)
{
    return ckpt__clock(CLOCK_REALTIME);
}

#endif
