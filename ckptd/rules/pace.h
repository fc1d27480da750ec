/* What a job's steps and saves have cost, and the times that follow from that. In seconds. */
#ifndef CKPTD_RULES_PACE_H
#define CKPTD_RULES_PACE_H

#include <ckpt.h>

typedef struct {
    bool counting;
    uint64_t steps, bytes, saves;
    double progressed;  /* when `steps` last rose */
    double slow_step;   /* the longest step, slowly forgotten */
    double this_step;   /* so far */
    double stall;       /* a running mean */
    double last_save;   /* how long it took */
    double slow_save;   /* the longest save, */
    uint64_t slow_size; /* and the state's size then */
} pace;

void pace_observe(pace *p, double now, uint64_t steps, uint64_t bytes);
void pace_saved(pace *p, double stall, double duration);

/* How long before a deadline to ask for a save, when there was `span` to spend in all. */
double pace_lead(const pace *p, double span);

/* The time between saves that wastes least when failures come `mtbf` apart. */
double pace_interval(const pace *p, double mtbf);

#endif
