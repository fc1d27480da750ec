/* The inner loops with AVX-512. A masked load or store leaves the other bytes untouched, and one
 * instruction closes or opens the gaps, so several small structs move in one step. */
#include "libckpt/data/move.h"

#ifdef __x86_64__
#include <immintrin.h>

#define AVX512 __attribute__((target("avx512f,avx512bw,avx512vbmi2,bmi2,popcnt")))
#define INLINE AVX512 static inline __attribute__((always_inline))

enum { VECTOR = CKPT__WINDOW, LONG_RUN = 16 << 10 };

INLINE uint64_t low_bytes(size_t count)
{
    return _bzhi_u64(~UINT64_C(0), (unsigned)count);
}

/* `dense` has as many bits as `mask`, all at its low end. */
INLINE void move_window(bool pack, char *memory, char *packed, uint64_t mask, uint64_t dense)
{
    if (pack)
        _mm512_mask_storeu_epi8(
            packed, dense, _mm512_maskz_compress_epi8(mask, _mm512_maskz_loadu_epi8(mask, memory)));
    else
        _mm512_mask_storeu_epi8(
            memory, mask, _mm512_maskz_expand_epi8(mask, _mm512_maskz_loadu_epi8(dense, packed)));
}

/* Pieces that fit one window, as many at a time as fit. */
INLINE void move_small(bool pack, ckpt__batch batch, uint64_t one)
{
    uint64_t mask = one;
    size_t span = VECTOR - (size_t)__builtin_clzll(one), size = (size_t)__builtin_popcountll(one);
    size_t group = 1;
    if (batch.stride >= (ptrdiff_t)span)
        for (size_t at = (size_t)batch.stride; at + span <= VECTOR; at += (size_t)batch.stride)
            mask |= one << at, group++;
    uint64_t dense = low_bytes(group * size);
    for (; batch.count >= group; batch.count -= group) {
        move_window(pack, batch.memory, batch.packed, mask, dense);
        batch.memory += (ptrdiff_t)group * batch.stride;
        batch.packed += group * size;
    }
    if (batch.count) {
        dense = low_bytes(batch.count * size);
        move_window(pack, batch.memory, batch.packed, _pdep_u64(dense, mask), dense);
    }
}

INLINE void move_large(bool pack, ckpt__batch batch, const ckpt__window *windows, size_t nwindows)
{
    for (size_t i = 0; i < batch.count; i++, batch.memory += batch.stride)
        for (const ckpt__window *window = windows; window < windows + nwindows; window++) {
            size_t size = (size_t)__builtin_popcountll(window->mask);
            move_window(pack, batch.memory + window->offset, batch.packed, window->mask,
                        low_bytes(size));
            batch.packed += size;
        }
}

AVX512 static void masked(const ckpt__batch *batch, const ckpt__window *windows, size_t nwindows)
{
    ckpt__batch shifted = *batch;
    shifted.memory += windows->offset;
    if (nwindows == 1 && batch->pack)
        move_small(true, shifted, windows->mask);
    else if (nwindows == 1)
        move_small(false, shifted, windows->mask);
    else if (batch->pack)
        move_large(true, *batch, windows, nwindows);
    else
        move_large(false, *batch, windows, nwindows);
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

AVX512 static void strided(const ckpt__batch *batch, size_t size, size_t packed_stride)
{
    ckpt__batch at = *batch;
    if (size == packed_stride && at.stride > (ptrdiff_t)size && (size_t)at.stride + size <= VECTOR)
        masked(batch, &(ckpt__window){0, low_bytes(size)}, 1);
    else if (size <= VECTOR / 2 || size > LONG_RUN)
        ckpt__plain_kernels.strided(batch, size, packed_stride);
    else
        for (; at.count--; at.memory += at.stride, at.packed += packed_stride)
            move_run(at.pack, at.memory, at.packed, size);
}

AVX512 static void listed(const ckpt__batch *batch, const ckpt__plan *plan, size_t first,
                          size_t end)
{
    if ((plan->run_size && plan->run_size <= VECTOR / 2) || plan->size / plan->count > LONG_RUN) {
        ckpt__plain_kernels.listed(batch, plan, first, end);
        return;
    }
    ckpt__batch at = *batch;
    const size_t *starts = plan->starts;
    const ptrdiff_t *offsets = plan->offsets;
    for (size_t i = first; i < end; i++) {
        size_t size = starts[i + 1] - starts[i];
        move_run(at.pack, at.memory + offsets[i], at.packed, size);
        at.packed += size;
    }
}
#endif

const ckpt__kernels *ckpt__best_kernels(void)
{
#ifdef __x86_64__
    static const ckpt__kernels avx512 = {strided, listed, masked};
    if (__builtin_cpu_supports("avx512vbmi2") && __builtin_cpu_supports("avx512bw"))
        return &avx512;
#endif
    return &ckpt__plain_kernels;
}
