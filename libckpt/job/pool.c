#include "libckpt/job/pool.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "libckpt/data/error.h"

/* From Linux 5.14 and 6.1. An older kernel refuses, and faults small pages in as they are used. */
#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif
#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE 25
#endif

enum { FEWEST_SLABS = 4 }; /* so that small saves in a row do not wait for each other */

static size_t wanted(const ckpt__pool *pool)
{
    uint64_t needed = (pool->need + CKPT__SLAB - 1) / CKPT__SLAB;
    uint64_t allowed = pool->budget / CKPT__SLAB;
    if (needed < FEWEST_SLABS)
        needed = FEWEST_SLABS;
    return needed < allowed ? needed : allowed > 0 ? allowed : 1;
}

static int grow(ckpt__pool *pool, size_t count)
{
    size_t before = pool->staging.count;
    uint8_t *uses = realloc(pool->uses, count);
    if (uses)
        pool->uses = uses;
    uint32_t *stack = realloc(pool->free, count * sizeof *stack);
    if (stack)
        pool->free = stack;
    if (!uses || !stack)
        return ckpt__no_memory();
    memset(uses + before, CKPT__SLAB_COLD, count - before);
    return ckpt__staging_grow(&pool->staging, count);
}

int ckpt__pool_open(ckpt__pool *pool, uint64_t budget)
{
    *pool = (ckpt__pool){.budget = budget};
    int rc = ckpt__staging_create(&pool->staging);
    return rc == CKPT_OK ? grow(pool, FEWEST_SLABS) : rc;
}

void ckpt__pool_close(ckpt__pool *pool)
{
    ckpt__staging_close(&pool->staging);
    free(pool->uses);
    free(pool->free);
}

static bool hold(ckpt__pool *pool, size_t index, size_t cold_bytes, ckpt__held_slab *slab)
{
    pool->uses[index] = CKPT__SLAB_HELD;
    *slab = (ckpt__held_slab){(uint32_t)index, pool->staging.slabs[index], cold_bytes};
    return true;
}

bool ckpt__pool_take_free(ckpt__pool *pool, ckpt__held_slab *slab)
{
    return pool->free_count > 0 && hold(pool, pool->free[--pool->free_count], 0, slab);
}

bool ckpt__pool_take_cold(ckpt__pool *pool, ckpt__held_slab *slab)
{
    size_t goal = wanted(pool), mapped = pool->staging.count;
    if (pool->warm_count >= goal)
        return false;
    /* Out of address space, saves stream through the slabs that there are. */
    if (pool->warm_count == mapped && (grow(pool, goal) < 0 || pool->staging.count == mapped)) {
        pool->budget = mapped * CKPT__SLAB;
        return false;
    }
    while (pool->uses[pool->first_cold] != CKPT__SLAB_COLD)
        pool->first_cold++;
    pool->warm_count++;
    return hold(pool, pool->first_cold, pool->need < CKPT__SLAB ? pool->need : CKPT__SLAB, slab);
}

bool ckpt__pool_take_surplus(ckpt__pool *pool, ckpt__held_slab *slab)
{
    return pool->warm_count > wanted(pool) && ckpt__pool_take_free(pool, slab);
}

void ckpt__pool_warm(const ckpt__held_slab *slab)
{
    /* One huge page is far quicker for ckptd to map, and to free. It needs a page to grow from. */
    if (slab->cold_bytes == CKPT__SLAB) {
        *slab->bytes = 0;
        madvise(slab->bytes, CKPT__SLAB, MADV_COLLAPSE);
    }
    if (slab->cold_bytes > 0)
        madvise(slab->bytes, slab->cold_bytes, MADV_POPULATE_WRITE);
}

void ckpt__pool_chill(const ckpt__held_slab *slab)
{
    madvise(slab->bytes, CKPT__SLAB, MADV_REMOVE);
}

void ckpt__pool_move(ckpt__pool *pool, uint32_t index, ckpt__slab_use from, ckpt__slab_use to)
{
    if (index >= pool->staging.count || pool->uses[index] != from)
        return;
    pool->uses[index] = (uint8_t)to;
    if (to == CKPT__SLAB_FREE)
        pool->free[pool->free_count++] = index;
    if (to == CKPT__SLAB_COLD) {
        pool->warm_count--;
        if (index < pool->first_cold)
            pool->first_cold = index;
    }
}

void ckpt__pool_reclaim(ckpt__pool *pool)
{
    for (uint32_t i = 0; i < pool->staging.count; i++) {
        ckpt__pool_move(pool, i, CKPT__SLAB_WRITING, CKPT__SLAB_FREE);
        ckpt__pool_move(pool, i, CKPT__SLAB_READING, CKPT__SLAB_HELD);
    }
}
