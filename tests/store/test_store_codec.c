#include "store/codec/codec.h"
#include "store/codec/kernels.h"
#include "tests/store/fixture.h"

#include <math.h>

static alignas(8) unsigned char data[CKPT__CHUNK + 8], packed[CKPT__CHUNK], back[CKPT__CHUNK];
static store_codec codec;

/* Noise in the low bits of a slow ramp, so that planes of every sort occur. */
static void fill_ramp(size_t width)
{
    uint64_t value = random_below(UINT64_MAX), noise = (uint64_t)1 << random_below(8 * width);
    for (size_t at = 0; at < CKPT__CHUNK + 8; at += width, value += random_below(noise))
        memcpy(data + at, &value, width);
}

static void vector_kernels_agree_with_plain_ones(void **)
{
    static const uint64_t infinities[] = {[2] = 0x7c00, [4] = 0x7f800000, [8] = 0x7ffULL << 52};
    const store_kernels *levels;
    size_t level_count = store_kernel_levels(&levels);
    for (int round = 0; round < campaign(300); round++) {
        size_t width = (size_t)1 << random_below(4), count = random_below(CKPT__CHUNK / width - 1);
        unsigned order = (unsigned)random_below(3);
        store_scalar scalar = {width, random_below(2), random_below(2) ? infinities[width] : 0};
        const unsigned char *words = data + random_below(8);
        fill_ramp(width);
        levels[0].split(words, count, width, order, codec.scratch, packed);
        store_tally plain = levels[0].tally(words, count, scalar);
        for (const store_kernels *level = levels; level < levels + level_count; level++) {
            level->split(words, count, width, order, codec.scratch, codec.planes);
            assert_int_equal(memcmp(codec.planes, packed, count * width), 0);
            memcpy(back, words, STORE_SEED_WORDS * width);
            level->join(packed, count, width, order, back);
            assert_int_equal(memcmp(back, words, (count + STORE_SEED_WORDS) * width), 0);
            store_tally tally = level->tally(words, count, scalar);
            assert_memory_equal(&tally, &plain, sizeof tally);
        }
    }
}

static size_t encode_at_random(size_t bytes)
{
    store_plan plan = {.grid = {(size_t)1 << random_below(4), 1},
                       .order = (unsigned)random_below(3)};
    if (random_below(2))
        plan.grid.columns += random_below(random_below(2) ? 4 : STORE_COLUMNS_LIMIT);
    for (size_t i = 0; i < STORE_WIDTH_MAX; i++)
        plan.methods[i] = (store_method)random_below(4);
    fill_ramp(plan.grid.width);
    return store_encode(&codec, &plan, data, bytes, packed);
}

static void every_plan_is_lossless(void **)
{
    int shrunk = 0;
    for (int round = 0; round < campaign(600); round++) {
        size_t bytes = 1 + random_below(round % 2 ? CKPT__CHUNK : 400);
        size_t size = encode_at_random(bytes);
        if (!size)
            continue;
        shrunk++;
        assert_true(size < bytes);
        OK(store_decode(&codec, packed, size, back, bytes));
        assert_int_equal(memcmp(back, data, bytes), 0);
    }
    assert_true(shrunk > 150);
}

static void the_decoder_takes_any_input(void **)
{
    for (int round = 0; round < campaign(600); round++) {
        size_t bytes = 1 + random_below(4000), size = encode_at_random(bytes);
        if (!size)
            continue;
        EXPECT(CKPT_EDAMAGED, store_decode(&codec, packed, random_below(size), back, bytes));
        packed[random_below(round % 2 ? size : MIN(size, 24))] = (unsigned char)random_below(256);
        int rc = store_decode(&codec, packed, size, back, bytes);
        assert_true(rc == CKPT_OK || rc == CKPT_EDAMAGED);
    }
}

/* The stored size of `data`, in percent. */
static size_t percent(const ckpt_type *type, bool thorough)
{
    store_hint hint = store_hint_for(&(ckpt__entry){.type = type});
    store_plan plan;
    if (!store_plan_chunk(data, CKPT__CHUNK, &hint, thorough, &plan))
        return 100;
    size_t size = store_encode(&codec, &plan, data, CKPT__CHUNK, packed);
    OK(store_decode(&codec, packed, size, back, CKPT__CHUNK));
    assert_int_equal(memcmp(back, data, CKPT__CHUNK), 0);
    return size * 100 / CKPT__CHUNK;
}

static void plans_follow_the_data(void **)
{
    fill_random(data, CKPT__CHUNK, 1);
    assert_int_equal(percent(CKPT_BYTE, true) + percent(CKPT_DOUBLE, true), 200);

    for (size_t i = 0; i < CKPT__CHUNK / 8; i++)
        memcpy(data + 8 * i, &(double){sin(1 + (double)i * 1e-6)}, 8);
    assert_in_range(percent(CKPT_DOUBLE, false), 1, 40);
    assert_in_range(percent(CKPT_BYTE, false), 1, 40);

    for (size_t i = 0; i < CKPT__CHUNK / 4; i++)
        memcpy(data + 4 * i, &(int32_t){1000 + 3 * (int32_t)i}, 4);
    assert_int_equal(percent(CKPT_INT32, false), 0);

    ckpt_type *point;
    OK(ckpt_type_contiguous(3, CKPT_DOUBLE, &point));
    for (size_t i = 0; i < CKPT__CHUNK / 8; i++)
        memcpy(data + 8 * i, &(double){exp((double)(i % 3) + (double)i * 1e-7)}, 8);
    assert_in_range(percent(point, false), 1, 40);
    ckpt_type_release(point);

    for (size_t i = 0; i < CKPT__CHUNK; i++)
        data[i] = (unsigned char)"a line of a log that repeats\n"[i % 29];
    assert_in_range(percent(CKPT_CHAR, false), 0, 5);
    for (size_t i = 0; i < CKPT__CHUNK; i++)
        data[i] = (unsigned char)('a' + random_below(16));
    assert_in_range(percent(CKPT_CHAR, true), 50, 60);
}

TEST_MAIN(TEST(vector_kernels_agree_with_plain_ones), TEST(every_plan_is_lossless),
          TEST(the_decoder_takes_any_input), TEST(plans_follow_the_data))
