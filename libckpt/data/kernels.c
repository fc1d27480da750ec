/* The inner loops in portable C. A run is copied as its first and last `width` bytes, which
 * overlap unless it is twice as long. With `width` a constant, that is two moves and no branch. */
#include "libckpt/data/move.h"

#include <string.h>

#define INLINE [[gnu::always_inline]] static inline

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

INLINE void copy_row(char *to, ptrdiff_t to_stride, const char *from, ptrdiff_t from_stride,
                     size_t count, size_t width, size_t size)
{
    for (; count >= 4; count -= 4, to += 4 * to_stride, from += 4 * from_stride) {
        copy(to, from, width, size);
        copy(to + to_stride, from + from_stride, width, size);
        copy(to + 2 * to_stride, from + 2 * from_stride, width, size);
        copy(to + 3 * to_stride, from + 3 * from_stride, width, size);
    }
    for (; count > 0; count--, to += to_stride, from += from_stride)
        copy(to, from, width, size);
}

INLINE void copy_grid(ckpt__batch batch, ckpt__grid grid, size_t width, size_t size)
{
    ptrdiff_t step = (ptrdiff_t)grid.packed_stride;
    for (; grid.rows--;
         batch.memory += grid.row_stride, batch.packed += batch.count * grid.packed_stride)
        if (batch.pack)
            copy_row(batch.packed, step, batch.memory, batch.stride, batch.count, width, size);
        else
            copy_row(batch.memory, batch.stride, batch.packed, step, batch.count, width, size);
}

static void strided(const ckpt__batch *batch, const ckpt__grid *grid)
{
#define STRIDED(width, size) copy_grid(*batch, *grid, width, size)
    size_t size = grid->size;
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

const ckpt__kernels ckpt__plain_kernels = {.strided = strided, .listed = listed};
