/* Which slabs of a rank's staging are in use, and how many have memory behind them. Only
 * ckpt__pool_warm and ckpt__pool_chill touch that memory; the rest run under the job's lock. */
#ifndef CKPT_JOB_POOL_H
#define CKPT_JOB_POOL_H

#include "libckpt/wire/staging.h"

/* Enough to keep the disk busy, and few enough to stay in cache. */
enum { CKPT__STREAMING_SLABS = 8 };

typedef enum {
    CKPT__SLAB_COLD,
    CKPT__SLAB_FREE,
    CKPT__SLAB_HELD,    /* by a thread of this process */
    CKPT__SLAB_WRITING, /* by ckptd, which frees it */
    CKPT__SLAB_READING, /* by ckptd, which fills it and hands it back */
} ckpt__slab_use;

typedef struct {
    ckpt__staging staging;
    uint8_t *uses;
    uint32_t *free; /* a stack, so that the slab last used, still in cache, goes next */
    size_t free_count, warm_count, first_cold;
    uint64_t need;   /* the state's stream, in bytes */
    uint64_t budget; /* bytes */
} ckpt__pool;

typedef struct {
    uint32_t index;
    uint8_t *bytes;
    size_t cold_bytes; /* that ckpt__pool_warm will fault in */
} ckpt__held_slab;

int ckpt__pool_open(ckpt__pool *pool, uint64_t budget);
void ckpt__pool_close(ckpt__pool *pool);

/* Each of these holds a slab, or returns false: a free one; one that should be warmed; and a free
 * one beyond what the need and the budget call for. */
bool ckpt__pool_take_free(ckpt__pool *pool, ckpt__held_slab *slab);
bool ckpt__pool_take_cold(ckpt__pool *pool, ckpt__held_slab *slab);
bool ckpt__pool_take_surplus(ckpt__pool *pool, ckpt__held_slab *slab);

void ckpt__pool_warm(const ckpt__held_slab *slab);
void ckpt__pool_chill(const ckpt__held_slab *slab);

/* Does nothing unless the slab exists and is in use `from`. */
void ckpt__pool_move(ckpt__pool *pool, uint32_t index, ckpt__slab_use from, ckpt__slab_use to);

/* ckptd is gone: takes back what it had. */
void ckpt__pool_reclaim(ckpt__pool *pool);

#endif
