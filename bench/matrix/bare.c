/* The disk's own limit: a direct write from huge pages, with nothing copied or hashed. No program
 * makes random bytes durable much sooner. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <threads.h>
#include <unistd.h>

#include "bench/matrix/rows.h"

static constexpr size_t HUGE_PAGE = 2 << 20;
static constexpr size_t PIECE = 4 << 20;
static constexpr int WRITERS = 4;

typedef struct {
    const state *state;
    int fd;
    _Atomic size_t pieces_taken;
} writing;

static int write_pieces(void *context)
{
    writing *w = context;
    for (size_t at; (at = w->pieces_taken++ * PIECE) < w->state->bytes;) {
        size_t bytes = MIN(PIECE, w->state->bytes - at);
        check_system(pwrite(w->fd, (char *)w->state->data + at, bytes, (off_t)at) == (ssize_t)bytes,
                     "a direct write");
    }
    return 0;
}

static void write_bare(const char *path, const series *s)
{
    writing w = {s->state, open(path, O_WRONLY | O_CREAT | O_DIRECT | O_CLOEXEC, 0600)};
    check_system(w.fd >= 0 && fallocate(w.fd, 0, 0, (off_t)s->state->bytes) == 0, path);
    thrd_t writers[WRITERS];
    for (int i = 0; i < WRITERS; i++)
        check_system(thrd_create(&writers[i], write_pieces, &w) == thrd_success, "thrd_create");
    for (int i = 0; i < WRITERS; i++)
        thrd_join(writers[i], nullptr);
    check_system(close(w.fd) == 0, path);
}

static const side bare_side = {"bare disk", write_bare};

static double time_bare(const bench_options *o, size_t bytes)
{
    state memory = {aligned_alloc(HUGE_PAGE, bytes), bytes, 1};
    check_system(memory.data, "aligned_alloc");
    madvise(memory.data, bytes, MADV_HUGEPAGE);
    series s = {.folder = make_folder(o->dir), .state = &memory};
    double samples[SAMPLES_MAX];
    for (int i = 0; i < o->saves; i++) {
        all_random.change(&memory);
        settle(s.folder);
        double start = now();
        series_save(&bare_side, &s);
        samples[i] = now() - start;
        series_tidy(&bare_side, &s);
    }
    remove_folder((char *)s.folder);
    free(memory.data);
    return median(samples, (size_t)o->saves);
}

static void compare_with_bare(const matrix *m, size_t bytes)
{
    trial what = {.work = &all_random, .bytes = roundup(bytes, HUGE_PAGE)};
    plan turn = m->plan;
    turn.options.rounds = 1;
    double bare = 0, ours = 0, plain = 0;
    for (int round = 0; round < m->plan.options.rounds; round++) {
        timings t = measure_saves(&turn, what);
        keep_least(&ours, t.durable[0]);
        keep_least(&plain, t.durable[1]);
        keep_least(&bare, time_bare(&turn.options, what.bytes));
    }
    char *name = describe(what, ": durable");
    print_times(name, ours, bare_side.name, bare, NO_TARGET, 0);
    print_times("  the bare disk in ckpt's place", bare, fwrite_side.name, plain, NO_TARGET, 0);
    free(name);
}

void rows_bare(const matrix *m)
{
    compare_with_bare(m, part_of_size(m, 64));
    compare_with_bare(m, part_of_size(m, 4));
    compare_with_bare(m, part_of_size(m, 1));
}
