/* A restore from the disk, into memory that is mapped already. ckpt's time includes opening the
 * job and verifying every chunk; the baselines verify nothing. */
#include <stdlib.h>
#include <string.h>

#include "bench/save/rows.h"

static double time_restore(const side *way, series *s, uint64_t expected)
{
    memset(s->state->data, 0, s->state->bytes);
    evict(s->folder);
    double start = now();
    series_open(way, s);
    double seconds = now() - start;
    series_close(s);
    if (checksum(s->state) != expected)
        die("%s restored something else than it saved", way->name);
    return seconds;
}

static double run_round(const plan *p, const side *way, state *memory)
{
    char *folder = make_folder(p->options.dir);
    series s = {.folder = folder, .state = memory};
    double samples[SAMPLES_MAX];
    uint64_t expected = checksum(memory);
    series_open(way, &s);
    series_save(way, &s);
    series_close(&s);
    for (int i = 0; i < p->options.saves; i++) {
        samples[i] = time_restore(way, &s, expected);
        if (p->verbose)
            printf("    %s, restore %d: %.1f ms\n", way->name, i + 1, samples[i] * 1e3);
    }
    remove_folder(folder);
    return median(samples, (size_t)p->options.saves);
}

void rows_restore(const plan *p)
{
    state memory = new_state(p->options.bytes, 1);
    double best[SIDES_MAX] = {0};
    for (int round = 0; round < p->options.rounds; round++)
        for (size_t which = 0; which < p->side_count; which++)
            keep_least(&best[which], run_round(p, p->sides[which], &memory));
    print_against_fastest(p, "cold restore, every chunk verified", best, AT_LEAST, 0.8);
    free(memory.data);
}
