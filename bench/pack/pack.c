/* Times ckpt, the MPI that it is linked to, and a hand loop, after checking that all three move
 * the same bytes. Prints a row for each case, in nanoseconds, for the script `run` to merge. */
#include "bench/common/bench.h"
#include "bench/pack/shapes.h"

#include <stdlib.h>
#include <string.h>

enum { ROUNDS = 7, INTS = 1000, IN_CACHE = 128 << 10, IN_MEMORY = 100000000 };
static constexpr double SAMPLE_SECONDS = 1e-3;

/* All three sides work on the same memory and the same packed bytes: those of the buffer. */
typedef struct {
    const shape *shape;
    char *memory, *packed;
    int size;
    ckpt_buffer *buffer;
    bool pack;
} trial;

typedef void side(const trial *);

static void with_ckpt(const trial *t)
{
    size_t count = (size_t)t->shape->count;
    if (t->pack) {
        ckpt_buffer_clear(t->buffer);
        check(ckpt_pack(t->buffer, t->memory, count, t->shape->type));
    } else {
        ckpt_buffer_rewind(t->buffer);
        check(ckpt_unpack(t->buffer, t->memory, &count, t->shape->type));
    }
}

static void with_mpi(const trial *t)
{
    int at = 0;
    if (t->pack)
        MPI_Pack(t->memory, t->shape->count, t->shape->mpi, t->packed, t->size, &at, MPI_COMM_SELF);
    else
        MPI_Unpack(t->packed, t->size, &at, t->memory, t->shape->count, t->shape->mpi,
                   MPI_COMM_SELF);
}

static void by_hand(const trial *t)
{
    t->shape->by_hand(t->shape, t->memory, t->packed, t->pack);
}

static void ints_with_ckpt(const trial *t)
{
    int rc = 0, *ints = (int *)(void *)t->memory;
    (t->pack ? ckpt_buffer_clear : ckpt_buffer_rewind)(t->buffer);
    for (size_t i = 0, one = 1; i < INTS; i++)
        rc |= t->pack ? ckpt_pack(t->buffer, &ints[i], 1, CKPT_INT)
                      : ckpt_unpack(t->buffer, &ints[i], &one, CKPT_INT);
    check(rc);
}

static void ints_with_mpi(const trial *t)
{
    int at = 0, *ints = (int *)(void *)t->memory;
    for (size_t i = 0; i < INTS; i++)
        if (t->pack)
            MPI_Pack(&ints[i], 1, MPI_INT, t->packed, t->size, &at, MPI_COMM_SELF);
        else
            MPI_Unpack(t->packed, t->size, &at, &ints[i], 1, MPI_INT, MPI_COMM_SELF);
}

static double seconds_for(side *run, const trial *t)
{
    double start = now(), elapsed;
    long calls = 0;
    do {
        for (long more = calls + 1; more > 0; more--, calls++)
            run(t);
    } while ((elapsed = now() - start) < SAMPLE_SECONDS);
    return elapsed / (double)calls;
}

/* The sides take turns, so that a noisy moment falls on each alike. */
static void race(const char *name, const char *where, side *const *sides, size_t n, trial *t,
                 double per)
{
    for (int pack = 1; pack >= 0; pack--) {
        double best[3] = {};
        t->pack = pack;
        for (int round = 0; round < ROUNDS; round++)
            for (size_t i = 0; i < n; i++)
                keep_least(&best[i], seconds_for(sides[i], t) * 1e9 / per);
        printf("%s\t%s\t%s\t%f\t%f\t%f\n", name, where, pack ? "pack" : "unpack", best[0], best[1],
               best[2]);
    }
}

static char *allocate(size_t bytes)
{
    char *memory = calloc(1, bytes);
    if (!memory)
        die("out of memory");
    return memory;
}

/* Each side must pack the expected bytes, and put them back into wiped memory. */
static void verify(side *const *sides, size_t n, trial *t, size_t bytes)
{
    size_t size = (size_t)t->size;
    char *expected = memcpy(allocate(size), t->packed, size);
    for (size_t i = 0; i < n; i++) {
        memset(t->memory, 0, bytes);
        t->pack = false;
        sides[i](t);
        memset(t->packed, 0, size);
        t->pack = true;
        sides[(i + 1) % n](t);
        if (memcmp(expected, t->packed, size) != 0)
            die("the sides disagree on '%s'", t->shape->name);
    }
    free(expected);
}

static void time_shape(shape s, const char *where, char *memory, size_t bytes)
{
    static side *const sides[] = {with_ckpt, with_mpi, by_hand};
    for (size_t i = 0; i < bytes / sizeof i; i++)
        ((size_t *)(void *)memory)[i] = i * 0x9e3779b97f4a7c15;
    s.describe(&s, bytes);
    MPI_Type_commit(&s.mpi);
    trial t = {&s, memory, nullptr, (int)ckpt_type_size(s.type) * s.count, ckpt_buffer_new(), true};
    with_ckpt(&t);
    size_t total;
    t.packed = (char *)ckpt_buffer_bytes(t.buffer, &total);
    t.packed += total - (size_t)t.size;
    verify(sides, 3, &t, bytes);
    race(s.name, where, sides, 3, &t, 1);
    ckpt_buffer_free(t.buffer);
    shape_free(&s);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    char *memory = allocate(IN_MEMORY);
    for (size_t i = 0; i < shape_count; i++)
        time_shape(shapes[i], "in cache", memory, IN_CACHE);
    for (size_t i = 0; i < shape_count; i++)
        time_shape(shapes[i], "100 MB", memory, IN_MEMORY);
    trial ints = {nullptr, memory, memory + IN_CACHE, IN_CACHE, ckpt_buffer_new(), true};
    race("one int", "", (side *const[]){ints_with_ckpt, ints_with_mpi}, 2, &ints, INTS);
    ckpt_buffer_free(ints.buffer);
    free(memory);
    return MPI_Finalize();
}
