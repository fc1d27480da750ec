/* The inner loops in portable C. A run is copied as its first and last `width` bytes, which
 * overlap unless it is twice as long. With `width` a constant, that is two moves and no branch. */
#include "libckpt/data/move.h"

#include <string.h>

#define INLINE static inline __attribute__((always_inline))

enum { WIDEST = 64 };

/* Calls LOOP(width, size), with the width a constant and, for the usual sizes, the size too. */
#define FOR_SIZE(size, LOOP)    \
    do {                        \
        if ((size) == 8)        \
            LOOP(8, 8);         \
        else if ((size) == 4)   \
            LOOP(4, 4);         \
        else if ((size) == 1)   \
            LOOP(1, 1);         \
        else if ((size) < 4)    \
            LOOP(2, size);      \
        else if ((size) < 8)    \
            LOOP(4, size);      \
        else if ((size) <= 16)  \
            LOOP(8, size);      \
        else if ((size) <= 32)  \
            LOOP(16, size);     \
        else if ((size) <= 64)  \
            LOOP(32, size);     \
        else if ((size) <= 128) \
            LOOP(WIDEST, size); \
        else                    \
            LOOP(0, size);      \
    } while (0)

INLINE void copy(char *to, const char *from, size_t width, size_t size)
{
    memcpy(to, from, width ? width : size);
    if (width && !(__builtin_constant_p(size) && size == width))
        memcpy(to + size - width, from + size - width, width);
}

INLINE void copy_strided(char *to, ptrdiff_t to_stride, const char *from, ptrdiff_t from_stride,
                         size_t count, size_t width, size_t size)
{
#pragma GCC unroll 4
    for (ptrdiff_t i = 0; i < (ptrdiff_t)count; i++)
        copy(to + i * to_stride, from + i * from_stride, width, size);
}

static void strided(const ckpt__batch *batch, size_t size, size_t packed_stride)
{
    char *to = batch->pack ? batch->packed : batch->memory;
    const char *from = batch->pack ? batch->memory : batch->packed;
    ptrdiff_t to_stride = batch->pack ? (ptrdiff_t)packed_stride : batch->stride;
    ptrdiff_t from_stride = batch->pack ? batch->stride : (ptrdiff_t)packed_stride;
#define STRIDED(width, size) \
    copy_strided(to, to_stride, from, from_stride, batch->count, width, size)
    FOR_SIZE(size, STRIDED);
}

INLINE void copy_listed(ckpt__batch batch, const ptrdiff_t *offsets, size_t count, size_t width,
                        size_t size)
{
    if (batch.pack) {
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++)
            copy(batch.packed + i * size, batch.memory + offsets[i], width, size);
    } else {
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++)
            copy(batch.memory + offsets[i], batch.packed + i * size, width, size);
    }
}

static void listed_unequal(ckpt__batch batch, const ckpt__plan *plan, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++) {
        size_t size = plan->starts[i + 1] - plan->starts[i];
        char *memory = batch.memory + plan->offsets[i];
        char *to = batch.pack ? batch.packed : memory, *from = batch.pack ? memory : batch.packed;
#define ONE(width, size) copy(to, from, width, size)
        FOR_SIZE(size, ONE);
        batch.packed += size;
    }
}

static void listed(const ckpt__batch *batch, const ckpt__plan *plan, size_t first, size_t end)
{
#define LISTED(width, size) copy_listed(*batch, plan->offsets + first, end - first, width, size)
    size_t size = plan->run_size;
    if (size)
        FOR_SIZE(size, LISTED);
    else
        listed_unequal(*batch, plan, first, end);
}

const ckpt__kernels ckpt__plain_kernels = {strided, listed, NULL};
