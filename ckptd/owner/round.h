/* Rounds, in which ranks agree on a step. No I/O.
 *
 *   IDLE       --open: close every gate-->                        COUNTING
 *   COUNTING   --the last count: publish the highest plus one-->  PUBLISHED
 *   PUBLISHED  --its save is decided, or it is cancelled-->       IDLE
 *
 * One is open at a time, and what it is for is fixed when it opens. Later wishes merge into the
 * next. It cannot end while counts are due, so that none is taken for the next round's. */
#ifndef CKPTD_OWNER_ROUND_H
#define CKPTD_OWNER_ROUND_H

#include "libckpt/wire/message.h"

typedef struct {
    bool wanted, stop, suspend;
    char label[CKPT__LABEL_MAX + 1];
    char reason[128];
} wish;

typedef enum { ROUND_IDLE, ROUND_COUNTING, ROUND_PUBLISHED } round_state;

typedef struct {
    round_state state;
    wish current, next;
    size_t counts_due;
    uint64_t target;
    bool spoiled; /* a host was lost, so its ranks may never see the target */
} rounds;

void round_wish(rounds *r, const ckpt__request *request);
void round_open(rounds *r, size_t hosts);

/* Returns true for the last count, when the target stands. */
bool round_count(rounds *r, uint64_t highest);

/* Whether a capture at this many step calls is the open round's. */
bool round_owns(const rounds *r, uint64_t steps);

/* With `again`, what it was for is wished once more. */
void round_close(rounds *r, bool again);

#endif
