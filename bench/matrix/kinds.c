/* Made-up data of several kinds. Except for the zeros, all of it changes between two saves. */
#include <string.h>

#include "bench/matrix/rows.h"
#include "tests/support/mix.h"

/* Like a model's weights: bell-shaped around zero, with random low bits. */
static void draw_floats(state *s)
{
    float *value = s->data;
    uint64_t start = mix(s->seed++);
    for (size_t i = 0; i < s->bytes / sizeof *value; i++) {
        uint64_t bits = mix(start + i);
        value[i] = ((float)(int32_t)bits + (float)(int32_t)(bits >> 32)) * 1e-11F;
    }
}

/* Like the offsets of a sparse matrix's rows. */
static void draw_integers(state *s)
{
    int64_t *value = s->data, sum = 0;
    uint64_t start = mix(s->seed++);
    for (size_t i = 0; i < s->bytes / sizeof *value; i++)
        value[i] = sum += (int64_t)(mix(start + i) % 64);
}

typedef struct {
    char kind;
    double position[3], velocity[3];
    int32_t id;
} particle;

static void draw_particles(state *s)
{
    particle *p = memset(s->data, 0, s->bytes);
    uint64_t start = mix(s->seed++);
    for (size_t i = 0; i < s->bytes / sizeof *p; i++) {
        p[i].kind = (char)('a' + i % 3);
        p[i].id = (int32_t)i;
        for (size_t axis = 0; axis < 3; axis++) {
            p[i].position[axis] = (double)(int64_t)(mix(start++) >> 1) * 1e-17;
            p[i].velocity[axis] = (double)(int64_t)mix(start++) * 1e-19;
        }
    }
}

static void protect_particles(ckpt_job *job, const state *s)
{
    const ckpt_field fields[] = {{"kind", offsetof(particle, kind), 1, CKPT_CHAR},
                                 {"position", offsetof(particle, position), 3, CKPT_DOUBLE},
                                 {"velocity", offsetof(particle, velocity), 3, CKPT_DOUBLE},
                                 {"id", offsetof(particle, id), 1, CKPT_INT32}};
    ckpt_type *type;
    check(ckpt_type_struct(fields, sizeof fields / sizeof *fields, sizeof(particle), &type));
    check(ckpt_protect(job, "particles", s->data, s->bytes / sizeof(particle), type));
    ckpt_type_release(type);
}

/* Words in random order, each with a number of three digits. */
static void draw_text(state *s)
{
    static const char words[][16] = {"\nstep ",   " residual 0.", " cells refined ", " rank ",
                                     " energy -", " iterations ", " halo bytes ",    " level "};
    char *text = s->data, *end = text + s->bytes;
    for (uint64_t i = mix(s->seed++); end - text > (ptrdiff_t)sizeof *words + 3; i++) {
        uint64_t bits = mix(i);
        memcpy(text, words[bits % 8], sizeof *words);
        text += strlen(words[bits % 8]);
        for (int digit = 1; digit <= 3; digit++)
            *text++ = (char)('0' + (uint16_t)(bits >> 16 * digit) % 10);
    }
    memset(text, '\n', (size_t)(end - text));
}

static void clear(state *s)
{
    memset(s->data, 0, s->bytes);
}

const workload noisy_floats = {"noisy floats", draw_floats, CKPT_FLOAT, nullptr};
const workload rising_integers = {"rising integers", draw_integers, CKPT_INT64, nullptr};
const workload padded_structs = {"padded structs", draw_particles, nullptr, protect_particles};
const workload log_text = {"text", draw_text, CKPT_CHAR, nullptr};
const workload all_zeros = {"zeros", clear, CKPT_DOUBLE, nullptr};
