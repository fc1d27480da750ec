/* The page that a rank shares with its ckptd, through which ranks agree on a step without talking.
 *
 * ckpt_step stores `steps`, then loads `gate`. ckptd closes the gate, then loads `steps`. All four
 * are sequentially consistent, so a rank either is counted or meets the closed gate, where it
 * waits for the target: the highest count of any rank, plus one. */
#ifndef CKPT_WIRE_PAGE_H
#define CKPT_WIRE_PAGE_H

#include <stdatomic.h>

#include <ckpt.h>

enum { CKPT__STEP_RULES_MAX = 64 }; /* they lie in the page */

/* The triggers that each rank applies by itself. Ranks adopt them together, at a round's target. */
typedef struct {
    uint64_t signals; /* bit N-1: tell the owner of signal N */
    bool recopy;      /* the newest snapshot may be damaged: this round carries nothing from it */
    uint32_t count;
    struct {
        int64_t step; /* save on reaching this step or, with `repeat`, each multiple of it */
        uint8_t repeat, stop;
    } steps[CKPT__STEP_RULES_MAX];
} ckpt__rules;

int ckpt__rules_pack(const ckpt__rules *rules, ckpt_buffer *buffer);
int ckpt__rules_unpack(ckpt_buffer *buffer, ckpt__rules *rules);

/* Whether the triggers are the same. */
bool ckpt__rules_equal(const ckpt__rules *a, const ckpt__rules *b);

/* The first step after `step` at which a rule saves, or INT64_MAX. With `stopping`, only rules that
 * stop count. */
int64_t ckpt__rules_next(const ckpt__rules *rules, int64_t step, bool stopping);

/* ckptd leaves a rank its core unless it waits. */
typedef enum { CKPT__COMPUTING, CKPT__COPYING, CKPT__WAITING } ckpt__activity;

typedef struct {
    /* Written by ckptd: first the rules, then the gate. */
    _Atomic uint64_t gate;
    ckpt__rules rules;
    /* Written by the rank. */
    _Atomic uint64_t steps; /* calls of ckpt_step so far */
    _Atomic int64_t step;   /* the program's own number, for display */
    _Atomic uint32_t activity;
} ckpt__page;

/* The gate is closed, or holds a target and whether to wait for its commit. Target 0 is open. No
 * two rounds that reach a capture have the same target, so it also names the round. */
#define CKPT__GATE_CLOSED UINT64_MAX

static inline uint64_t ckpt__gate(uint64_t target, bool hold)
{
    return target << 1 | hold;
}

static inline uint64_t ckpt__gate_target(uint64_t gate)
{
    return gate >> 1;
}

static inline bool ckpt__gate_holds(uint64_t gate)
{
    return gate & 1;
}

#endif
