/* Against others than the plain file: c-blosc for size, and ADIOS2 for time. */
#include <blosc.h>
#include <stdlib.h>

#include "bench/matrix/rows.h"

enum { PIECE = 4 << 20, LEVEL = 5 };

/* LZ4 after a byte shuffle. Structs and atoms are mostly doubles. */
static double blosc_share(const state *s, const ckpt_type *type)
{
    size_t width = ckpt_type_size(type ? type : CKPT_DOUBLE), room = PIECE + BLOSC_MAX_OVERHEAD;
    state packed = new_state(room, 1);
    double total = 0;
    for (size_t at = 0; at < s->bytes; at += PIECE) {
        size_t bytes = s->bytes - at < PIECE ? s->bytes - at : PIECE;
        int size = blosc_compress_ctx(LEVEL, BLOSC_SHUFFLE, width, bytes, (char *)s->data + at,
                                      packed.data, room, "lz4", 0, 1);
        if (size <= 0)
            die("c-blosc failed");
        total += size;
    }
    free(packed.data);
    return total / (double)s->bytes;
}

void print_against_blosc(trial what, const timings *t)
{
    state memory = trial_state(what);
    what.work->change(&memory);
    double share = blosc_share(&memory, what.work->type);
    char *ours = format("%.1f%%", 100 * t->stored_share),
         *theirs = format("c-blosc %.1f%%", 100 * share);
    print_row("  written", ours, theirs, share / t->stored_share, "x", NO_TARGET, 0);
    free(ours);
    free(theirs);
    free(memory.data);
}

void rows_adios2(const matrix *m)
{
#ifdef WITH_ADIOS2
    plan p = m->plan;
    p.sides[1] = &adios2_side;
    trial what = {.work = &all_random, .bytes = part_of_size(m, 4)};
    timings t = measure_saves(&p, what);
    char *name = describe(what, ": stall");
    print_against_fastest(&p, name, t.blocked, NO_TARGET, 0);
    print_against_fastest(&p, "  durable", t.durable, NO_TARGET, 0);
    print_against_fastest(&p, "  cold restore", measure_restores(&p, what).restored, NO_TARGET, 0);
    free(name);
#else
    (void)m;
    puts("ADIOS2 was not found at build time; set ADIOS2_ROOT to its prefix");
#endif
}
