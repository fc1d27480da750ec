#include "ckptd/rules/pace.h"

#include <math.h>

static constexpr double HALF_LIFE = 3600;     /* of the memory of a slow step */
static constexpr double SLOW_DISK = 100e6;    /* bytes a second, assumed until a save is measured */
static constexpr double LEAST_INTERVAL = 600; /* cheap for the job is not cheap for a shared disk */

void pace_observe(pace *p, double now, uint64_t steps, uint64_t bytes)
{
    p->bytes = bytes;
    if (!p->slow_size && p->saves)
        p->slow_size = bytes;
    p->this_step = p->counting ? now - p->progressed : 0;
    if (p->counting && steps <= p->steps)
        return;
    if (p->counting)
        p->slow_step = fmax(p->this_step / (double)(steps - p->steps),
                            p->slow_step * exp2(-p->this_step / HALF_LIFE));
    p->counting = true;
    p->steps = steps;
    p->progressed = now;
    p->this_step = 0;
}

/* The longest, not the latest: a save of little change says nothing about the next one. */
static double save_time(const pace *p)
{
    if (!p->saves)
        return (double)p->bytes / SLOW_DISK;
    /* Sizes under a slow disk's second are all overhead, and do not scale. */
    return p->slow_save * fmax(1, (double)p->bytes / fmax((double)p->slow_size, SLOW_DISK));
}

void pace_saved(pace *p, double stall, double duration)
{
    if (!p->saves || duration > p->slow_save || p->bytes > p->slow_size) {
        p->slow_save = p->saves ? fmax(duration, p->slow_save) : duration;
        p->slow_size = p->bytes;
    }
    p->stall = p->saves++ ? (p->stall + stall) / 2 : stall;
    p->last_save = duration;
}

/* A request waits for the step under way and, where ranks are skewed, one more. The rest covers a
 * slower save, the program's exit and the difference between clocks. */
double pace_lead(const pace *p, double span)
{
    double slack = fmin(fmax(span / 50, 2), 60);
    return 2 * fmax(p->slow_step, p->this_step) + 1.5 * save_time(p) + slack;
}

/* Young's square root, with Daly's terms for a cost that is not small beside the MTBF. */
double pace_interval(const pace *p, double mtbf)
{
    double ratio = p->stall / (2 * mtbf);
    double best = mtbf;
    if (ratio < 1)
        best = sqrt(2 * p->stall * mtbf) * (1 + sqrt(ratio) / 3 + ratio / 9) - p->stall;
    return fmax(fmax(best, p->last_save), fmin(LEAST_INTERVAL, mtbf / 10));
}
