#include "store/codec/kernels.h"

#define INLINE [[gnu::always_inline]] static inline

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and attributes */

/* The loops for one width of word. Differences are zigzagged, so that small ones of either sign
 * have high bytes of zero. */
#define DEFINE_LOOPS(BITS, WORD, SIGNED)                                                          \
    INLINE WORD load##BITS(const unsigned char *words, size_t i)                                  \
    {                                                                                             \
        WORD word;                                                                                \
        memcpy(&word, words + i * sizeof word, sizeof word);                                      \
        return word;                                                                              \
    }                                                                                             \
                                                                                                  \
    INLINE void subtract##BITS(const unsigned char *restrict words, size_t count, bool twice,     \
                               unsigned char *restrict out)                                       \
    {                                                                                             \
        WORD mask = twice ? (WORD) - 1 : 0;                                                       \
        for (size_t i = 0; i < count; i++) {                                                      \
            WORD last = load##BITS(words, i + 1);                                                 \
            WORD slope = (WORD)(last - load##BITS(words, i)) & mask;                              \
            WORD step = (WORD)(load##BITS(words, i + 2) - last - slope);                          \
            WORD zigzag = (WORD)((WORD)(step << 1) ^ (WORD)((SIGNED)step >> (BITS - 1)));         \
            memcpy(out + i * sizeof zigzag, &zigzag, sizeof zigzag);                              \
        }                                                                                         \
    }                                                                                             \
                                                                                                  \
    INLINE void add##BITS(unsigned char *words, size_t count, bool twice)                         \
    {                                                                                             \
        WORD last = load##BITS(words, 1), slope = (WORD)(last - load##BITS(words, 0));            \
        for (size_t i = STORE_SEED_WORDS; i < count + STORE_SEED_WORDS; i++) {                    \
            WORD zigzag = load##BITS(words, i);                                                   \
            WORD step = (WORD)((zigzag >> 1) ^ (WORD)(0 - (zigzag & 1)));                         \
            slope = twice ? (WORD)(slope + step) : step;                                          \
            last = (WORD)(last + slope);                                                          \
            memcpy(words + i * sizeof last, &last, sizeof last);                                  \
        }                                                                                         \
    }                                                                                             \
                                                                                                  \
    INLINE void split##BITS(const unsigned char *words, size_t count, unsigned order,             \
                            unsigned char *scratch, unsigned char *planes)                        \
    {                                                                                             \
        if (order)                                                                                \
            subtract##BITS(words, count, order == 2, scratch);                                    \
        to_planes(order ? scratch : words + STORE_SEED_WORDS * sizeof(WORD), count, sizeof(WORD), \
                  planes);                                                                        \
    }                                                                                             \
                                                                                                  \
    INLINE void join##BITS(const unsigned char *planes, size_t count, unsigned order,             \
                           unsigned char *words)                                                  \
    {                                                                                             \
        from_planes(planes, count, sizeof(WORD), words + STORE_SEED_WORDS * sizeof(WORD));        \
        if (order == 1)                                                                           \
            add##BITS(words, count, false);                                                       \
        else if (order == 2)                                                                      \
            add##BITS(words, count, true);                                                        \
    }                                                                                             \
                                                                                                  \
    /* The ends of all the words, with the bits of `flip` inverted in negative ones. */           \
    INLINE store_tally ends##BITS(const unsigned char *words, size_t count, WORD bias, WORD flip) \
    {                                                                                             \
        SIGNED min = INT##BITS##_MAX, max = INT##BITS##_MIN;                                      \
        for (size_t i = 0; i < count; i++) {                                                      \
            WORD word = load##BITS(words, i);                                                     \
            SIGNED key = (SIGNED)(word ^ bias ^ ((WORD)((SIGNED)word >> (BITS - 1)) & flip));     \
            min = key < min ? key : min;                                                          \
            max = key > max ? key : max;                                                          \
        }                                                                                         \
        return (store_tally){min, max, 0};                                                        \
    }                                                                                             \
                                                                                                  \
    INLINE store_tally ends_but_nans##BITS(const unsigned char *words, size_t count,              \
                                           SIGNED infinity)                                       \
    {                                                                                             \
        SIGNED min = INT##BITS##_MAX, max = INT##BITS##_MIN;                                      \
        WORD nans = 0;                                                                            \
        for (size_t i = 0; i < count; i++) {                                                      \
            SIGNED word = (SIGNED)load##BITS(words, i), size = word & INT##BITS##_MAX;            \
            SIGNED key = (SIGNED)(size ^ (word >> (BITS - 1)));                                   \
            SIGNED nan = (SIGNED)(0 - (size > infinity));                                         \
            SIGNED low = (SIGNED)((key & ~nan) | (INT##BITS##_MAX & nan));                        \
            SIGNED high = (SIGNED)((key & ~nan) | (INT##BITS##_MIN & nan));                       \
            min = low < min ? low : min;                                                          \
            max = high > max ? high : max;                                                        \
            nans = (WORD)(nans - (WORD)nan);                                                      \
        }                                                                                         \
        return (store_tally){min, max, nans};                                                     \
    }                                                                                             \
                                                                                                  \
    INLINE store_tally tally##BITS(const unsigned char *words, size_t count, store_scalar scalar) \
    {                                                                                             \
        if (!scalar.infinity)                                                                     \
            return ends##BITS(words, count, scalar.is_signed ? 0 : (WORD)INT##BITS##_MIN, 0);     \
        /* NaNs sort beyond the infinities, so the quicker loop shows whether there are any. */   \
        SIGNED infinity = (SIGNED)scalar.infinity;                                                \
        store_tally all = ends##BITS(words, count, 0, INT##BITS##_MAX);                           \
        return all.max <= infinity && all.min >= ~infinity                                        \
                   ? all                                                                          \
                   : ends_but_nans##BITS(words, count, infinity);                                 \
    }

INLINE void to_planes(const unsigned char *restrict words, size_t count, size_t width,
                      unsigned char *restrict planes)
{
#ifndef __clang__
#pragma GCC ivdep
#endif
    for (size_t i = 0; i < count; i++)
        for (size_t plane = 0; plane < width; plane++)
            planes[plane * count + i] = words[i * width + plane];
}

INLINE void from_planes(const unsigned char *restrict planes, size_t count, size_t width,
                        unsigned char *restrict words)
{
    for (size_t i = 0; i < count; i++)
        for (size_t plane = 0; plane < width; plane++)
            words[i * width + plane] = planes[plane * count + i];
}

DEFINE_LOOPS(8, uint8_t, int8_t)
DEFINE_LOOPS(16, uint16_t, int16_t)
DEFINE_LOOPS(32, uint32_t, int32_t)
DEFINE_LOOPS(64, uint64_t, int64_t)

#define BY_WIDTH(width, loop, ...)          \
    ((width) == 8   ? loop##64(__VA_ARGS__) \
     : (width) == 4 ? loop##32(__VA_ARGS__) \
     : (width) == 2 ? loop##16(__VA_ARGS__) \
                    : loop##8(__VA_ARGS__))

#define DEFINE_LEVEL(level, TARGET)                                                          \
    TARGET static void split_##level(const unsigned char *words, size_t count, size_t width, \
                                     unsigned order, unsigned char *scratch,                 \
                                     unsigned char *planes)                                  \
    {                                                                                        \
        BY_WIDTH(width, split, words, count, order, scratch, planes);                        \
    }                                                                                        \
    TARGET static void join_##level(const unsigned char *planes, size_t count, size_t width, \
                                    unsigned order, unsigned char *words)                    \
    {                                                                                        \
        BY_WIDTH(width, join, planes, count, order, words);                                  \
    }                                                                                        \
    TARGET static store_tally tally_##level(const unsigned char *words, size_t count,        \
                                            store_scalar scalar)                             \
    {                                                                                        \
        return BY_WIDTH(scalar.width, tally, words, count, scalar);                          \
    }

/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_LEVEL(plain, )
#ifdef __x86_64__
DEFINE_LEVEL(avx2, [[gnu::target("avx2")]])
DEFINE_LEVEL(avx512, [[gnu::target("avx512f,avx512bw,avx512vl,avx512vbmi")]])
#endif

static const store_kernels all_levels[] = {
    {split_plain, join_plain, tally_plain},
#ifdef __x86_64__
    {split_avx2, join_avx2, tally_avx2},
    {split_avx512, join_avx512, tally_avx512},
#endif
};

size_t store_kernel_levels(const store_kernels **levels)
{
    *levels = all_levels;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512vbmi") && __builtin_cpu_supports("avx512vl"))
        return 3;
    if (__builtin_cpu_supports("avx2"))
        return 2;
#endif
    return 1;
}

const store_kernels *store_best_kernels(void)
{
    const store_kernels *levels;
    size_t count = store_kernel_levels(&levels);
    return &levels[count - 1];
}
