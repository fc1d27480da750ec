/* One process saves and restores through libckpt, fwrite and HDF5, side by side. The sides take
 * turns, each counts its best median of a few rounds, and the faster baseline is the one to beat.
 */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "bench/save/rows.h"

#define ALL_ROWS "step,random,hurried,sparse,unaligned,smooth,restore,memory,large"

static const struct {
    const char *name;
    void (*measure)(const plan *);
} rows[] = {
    {"step", rows_step},           {"random", rows_random}, {"sparse", rows_sparse},
    {"unaligned", rows_unaligned}, {"smooth", rows_smooth}, {"restore", rows_restore},
    {"hurried", rows_hurried},     {"memory", rows_memory}, {"large", rows_large},
};
enum { ROW_COUNT = sizeof rows / sizeof *rows };

static void choose_sides(plan *p, const char *baseline)
{
    const side *baselines[] = {&fwrite_side, &hdf5_side};
    const char *names[] = {"fwrite", "hdf5"};
    p->sides[p->side_count++] = &ckpt_side;
    for (size_t i = 0; i < 2; i++)
        if (!strcmp(baseline, "both") || !strcasecmp(baseline, names[i]))
            p->sides[p->side_count++] = baselines[i];
    if (p->side_count == 1 && strcmp(baseline, "none") != 0)
        die("--baseline: there is no '%s'; choose from fwrite, hdf5, both and none", baseline);
}

int main(int argc, char **argv)
{
    const char *names = ALL_ROWS, *baseline = "both", *large = "10G";
    int verbose = 0;
    const unsigned text = POPT_ARG_STRING | POPT_ARGFLAG_SHOW_DEFAULT;
    struct poptOption own[] = {
        {"rows", 0, text, &names, 0, "what to measure", "LIST"},
        {"baseline", 0, text, &baseline, 0, "fwrite, hdf5, both or none", "NAME"},
        {"large", 0, text, &large, 0, "size of the state in the row 'large'", "SIZE"},
        {"verbose", 'v', POPT_ARG_NONE, &verbose, 0, "print every sample", nullptr},
        POPT_TABLEEND};
    plan p = {.options = read_options(argc, argv, own)};
    p.large_bytes = read_size(large);
    p.verbose = verbose;
    choose_sides(&p, baseline);

    printf("%g MiB of state, %ld cores, best median of %d rounds of %d\n",
           (double)p.options.bytes / MIB, sysconf(_SC_NPROCESSORS_ONLN), p.options.rounds,
           p.options.saves);
    print_heading();
    for (size_t i = 0; i < ROW_COUNT; i++)
        if (has_row(names, rows[i].name, ALL_ROWS))
            rows[i].measure(&p);
    return 0;
}
