#include "bench/common/data.h"

#include <math.h>
#include <stdlib.h>

#include "tests/support/mix.h"

enum { RUN_WORDS = 128 * 1024 / sizeof(uint64_t), ONE_RUN_IN = 20 };

static size_t words(const state *s)
{
    return s->bytes / sizeof(uint64_t);
}

static void randomize(state *s, size_t first, size_t count)
{
    uint64_t *word = s->data, start = mix(s->seed++);
    size_t end = first + count < words(s) ? first + count : words(s);
    for (size_t i = first; i < end; i++)
        word[i] = mix(start + i);
}

static void change_all(state *s)
{
    randomize(s, 0, words(s));
}

/* One run at a random place in each stretch of twenty, so that runs never overlap. */
static void change_runs(state *s, size_t alignment)
{
    const size_t stretch = (size_t)ONE_RUN_IN * RUN_WORDS;
    const size_t places = (stretch - RUN_WORDS) / alignment + 1;
    for (size_t first = 0; first < words(s); first += stretch)
        randomize(s, first + mix(~s->seed) % places * alignment, RUN_WORDS);
}

static void change_aligned_runs(state *s)
{
    change_runs(s, RUN_WORDS);
}

static void change_unaligned_runs(state *s)
{
    change_runs(s, 1);
}

static void move_wave(state *s)
{
    size_t side = (size_t)ceil(sqrt((double)words(s)));
    double *field = s->data, *wave = malloc(side * sizeof *wave);
    double phase = 0.1 * (double)(s->seed++ % 1000), angle = 2 * M_PI / (double)side;
    if (!wave)
        die("out of memory");
    for (size_t x = 0; x < side; x++)
        wave[x] = sin(angle * (double)x + phase);
    for (size_t y = 0; y * side < words(s); y++) {
        double height = 20 * cos(angle * (double)y + phase);
        for (size_t x = 0; x < side && y * side + x < words(s); x++)
            field[y * side + x] = 300 + height * wave[x];
    }
    free(wave);
}

const workload all_random = {"random bytes", change_all, CKPT_BYTE, nullptr};
const workload few_runs = {"5% changed", change_aligned_runs, CKPT_BYTE, nullptr};
const workload few_unaligned_runs = {"5% unaligned", change_unaligned_runs, CKPT_BYTE, nullptr};
const workload smooth_field = {"smooth doubles", move_wave, CKPT_DOUBLE, nullptr};

state new_state(size_t bytes, uint64_t seed)
{
    state s = {malloc(bytes), bytes, seed, nullptr};
    if (!s.data)
        die("cannot allocate a state of %.0f MiB", (double)bytes / MIB);
    change_all(&s);
    return s;
}

uint64_t checksum(const state *s)
{
    const uint64_t *word = s->data;
    uint64_t sum = 0;
    for (size_t i = 0; i < words(s); i++)
        sum += word[i] * (2 * i + 1);
    return sum;
}
