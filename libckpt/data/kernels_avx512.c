/* The inner loops with AVX-512. A masked load or store leaves the other bytes untouched, and one
 * permutation closes or opens the gaps, so several small structs move in one step. Masked loads
 * do not wake the processor's prefetcher, so these loops ask for their memory themselves. */
#include "libckpt/data/move.h"

#ifdef __x86_64__
#include <immintrin.h>

#define AVX512 [[gnu::target("avx512f,avx512bw,avx512vbmi,avx512vbmi2,bmi2,popcnt")]]
#define INLINE AVX512 [[gnu::always_inline]] static inline

enum {
    VECTOR = CKPT__WINDOW,
    LONG_RUN = 16 << 10, /* from here on, memcpy knows better */
    BYTES_AHEAD = 4096,
    RUNS_AHEAD = 48,
};

INLINE uint64_t low_bytes(size_t count)
{
    return _bzhi_u64(~UINT64_C(0), (unsigned)count);
}

/* A hint, so the address need not exist. */
INLINE void prefetch(const char *base, ptrdiff_t offset)
{
    __builtin_prefetch((const void *)((uintptr_t)base + (uintptr_t)offset));
}

/* How to move the bytes of one window. */
typedef struct {
    __m512i order;
    uint64_t sparse, dense; /* the masks in memory and when packed */
    size_t size;
} shuffle;

INLINE shuffle shuffle_for(bool pack, uint64_t mask)
{
    const __m512i rising = _mm512_set_epi64(
        0x3f3e3d3c3b3a3938, 0x3736353433323130, 0x2f2e2d2c2b2a2928, 0x2726252423222120,
        0x1f1e1d1c1b1a1918, 0x1716151413121110, 0x0f0e0d0c0b0a0908, 0x0706050403020100);
    size_t size = (size_t)__builtin_popcountll(mask);
    return (shuffle){pack ? _mm512_maskz_compress_epi8(mask, rising)
                          : _mm512_maskz_expand_epi8(mask, rising),
                     mask, low_bytes(size), size};
}

INLINE void move_window(bool pack, char *memory, char *packed, const shuffle *how, ptrdiff_t ahead)
{
    prefetch(memory, ahead);
    prefetch(packed, BYTES_AHEAD);
    __m512i bytes =
        _mm512_maskz_loadu_epi8(pack ? how->sparse : how->dense, pack ? memory : packed);
    _mm512_mask_storeu_epi8(pack ? packed : memory, pack ? how->dense : how->sparse,
                            _mm512_permutexvar_epi8(how->order, bytes));
}

/* From a piece to a later one, about BYTES_AHEAD or 16 pieces on. */
INLINE ptrdiff_t distance_ahead(ptrdiff_t stride)
{
    if (stride > 0 && stride <= VECTOR)
        return BYTES_AHEAD;
    return (ptrdiff_t)((size_t)stride * (stride > 0 && stride <= 2 * VECTOR ? 48 : 16));
}

/* Pieces that fit one window, as many at a time as fit. */
INLINE void move_small(bool pack, ckpt__batch batch, uint64_t one)
{
    uint64_t mask = one;
    size_t span = VECTOR - (size_t)__builtin_clzll(one), group = 1;
    if (batch.stride >= (ptrdiff_t)span)
        for (size_t at = (size_t)batch.stride; at + span <= VECTOR; at += (size_t)batch.stride)
            mask |= one << at, group++;
    shuffle how = shuffle_for(pack, mask);
    ptrdiff_t ahead = distance_ahead(batch.stride);
    for (; batch.count >= group; batch.count -= group) {
        move_window(pack, batch.memory, batch.packed, &how, ahead);
        batch.memory += (ptrdiff_t)group * batch.stride;
        batch.packed += how.size;
    }
    if (batch.count) {
        how.dense = low_bytes(batch.count * (size_t)__builtin_popcountll(one));
        how.sparse = _pdep_u64(how.dense, mask);
        move_window(pack, batch.memory, batch.packed, &how, ahead);
    }
}

INLINE void move_large(bool pack, ckpt__batch batch, const ckpt__window *windows, size_t nwindows)
{
    shuffle how[CKPT__WINDOWS_MAX];
    ptrdiff_t offsets[CKPT__WINDOWS_MAX], ahead = distance_ahead(batch.stride);
    for (size_t j = 0; j < nwindows; j++) {
        how[j] = shuffle_for(pack, windows[j].mask);
        offsets[j] = windows[j].offset - windows->offset;
    }
    for (size_t i = 0; i < batch.count; i++, batch.memory += batch.stride)
        for (size_t j = 0; j < nwindows; batch.packed += how[j++].size)
            move_window(pack, batch.memory + offsets[j], batch.packed, &how[j], ahead);
}

INLINE void move_windows(bool pack, ckpt__batch batch, const ckpt__window *windows, size_t nwindows)
{
    batch.memory += windows->offset;
    if (nwindows == 1)
        move_small(pack, batch, windows->mask);
    else if (nwindows == 2) /* a constant keeps both in registers */
        move_large(pack, batch, windows, 2);
    else
        move_large(pack, batch, windows, nwindows);
}

AVX512 static void masked(const ckpt__batch *batch, const ckpt__window *windows, size_t nwindows)
{
    if (batch->pack)
        move_windows(true, *batch, windows, nwindows);
    else
        move_windows(false, *batch, windows, nwindows);
}

INLINE void copy_vector(char *to, const char *from)
{
    _mm512_storeu_si512(to, _mm512_loadu_si512(from));
}

/* All stores but the first and the last fill one whole cache line. */
INLINE void copy_run(char *to, const char *from, size_t size)
{
    if (size <= VECTOR) {
        uint64_t mask = low_bytes(size);
        _mm512_mask_storeu_epi8(to, mask, _mm512_maskz_loadu_epi8(mask, from));
        return;
    }
    copy_vector(to, from);
    for (size_t at = VECTOR - (uintptr_t)to % VECTOR; at < size - VECTOR; at += VECTOR)
        copy_vector(to + at, from + at);
    copy_vector(to + size - VECTOR, from + size - VECTOR);
}

INLINE void move_run(bool pack, char *memory, char *packed, size_t size)
{
    copy_run(pack ? packed : memory, pack ? memory : packed, size);
}

AVX512 static void strided(const ckpt__batch *batch, const ckpt__grid *grid)
{
    size_t size = grid->size;
    bool close = size == grid->packed_stride && batch->stride > (ptrdiff_t)size &&
                 (size_t)batch->stride + size <= VECTOR && batch->count >= 32;
    if (!close && (size <= VECTOR || size > LONG_RUN)) {
        ckpt__plain_kernels.strided(batch, grid);
        return;
    }
    for (size_t row = 0; row < grid->rows; row++) {
        ckpt__batch at = *batch;
        at.memory += (ptrdiff_t)row * grid->row_stride;
        at.packed += row * at.count * grid->packed_stride;
        if (close)
            masked(&at, &(ckpt__window){0, low_bytes(size)}, 1);
        else
            for (; at.count--; at.memory += at.stride, at.packed += grid->packed_stride)
                move_run(at.pack, at.memory, at.packed, size);
    }
}

AVX512 static void listed(const ckpt__batch *batch, const ckpt__plan *plan, size_t first,
                          size_t end)
{
    if ((plan->run_size && plan->run_size <= VECTOR) || plan->size > plan->count * LONG_RUN) {
        ckpt__plain_kernels.listed(batch, plan, first, end);
        return;
    }
    ckpt__batch at = *batch;
    const size_t *starts = plan->starts;
    const ptrdiff_t *offsets = plan->offsets;
    for (size_t i = first, count = plan->count; i < end; i++) {
        size_t size = starts[i + 1] - starts[i];
        if (i + RUNS_AHEAD < count)
            prefetch(at.memory, offsets[i + RUNS_AHEAD]);
        prefetch(at.packed, BYTES_AHEAD / 2);
        move_run(at.pack, at.memory + offsets[i], at.packed, size);
        at.packed += size;
    }
}
#endif

const ckpt__kernels *ckpt__best_kernels(void)
{
#ifdef __x86_64__
    static const ckpt__kernels avx512 = {strided, listed, masked};
    if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vbmi") &&
        __builtin_cpu_supports("avx512vbmi2"))
        return &avx512;
#endif
    return &ckpt__plain_kernels;
}
