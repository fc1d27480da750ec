/* ckpt, with its default settings, against a synced plain file: over sizes, kinds of data, regions,
 * ranks and disks. A result with a target of ">=" says how many times better ckpt is. */
#include <stdlib.h>
#include <unistd.h>

#include "bench/matrix/rows.h"

#define ALL_ROWS                                                                                \
    "sizes,data,lammps,regions,hurried,restore,ranks,tmpfs,slow,compute,start,commands,growth," \
    "adios2,bare"

static const struct {
    const char *name;
    void (*measure)(const matrix *);
} groups[] = {
    {"sizes", rows_sizes},     {"data", rows_data},       {"lammps", rows_lammps},
    {"regions", rows_regions}, {"hurried", rows_hurried}, {"restore", rows_restore},
    {"ranks", rows_ranks},     {"tmpfs", rows_tmpfs},     {"slow", rows_slow},
    {"compute", rows_compute}, {"start", rows_start},     {"commands", rows_commands},
    {"growth", rows_growth},   {"adios2", rows_adios2},   {"bare", rows_bare},
};

static matrix read_matrix(int argc, char **argv, const char **rows)
{
    matrix m = {
        .sizes = "4K,64K,1M,16M,256M,1G", .ranks = "1,4,16", .tmpfs = "/dev/shm", .period = 10};
    int verbose = 0;
    const unsigned text = POPT_ARG_STRING | POPT_ARGFLAG_SHOW_DEFAULT;
    struct poptOption own[] = {
        {"rows", 0, POPT_ARG_STRING, rows, 0, "some of " ALL_ROWS, "LIST"},
        {"sizes", 0, text, &m.sizes, 0,
         "for 'sizes' and 'restore'; other rows take a part of --size", "LIST"},
        {"ranks", 0, text, &m.ranks, 0, "for 'ranks'", "LIST"},
        {"tmpfs", 0, text, &m.tmpfs, 0, "a folder for 'tmpfs'", "DIR"},
        {"period", 0, POPT_ARG_DOUBLE | POPT_ARGFLAG_SHOW_DEFAULT, &m.period, 0,
         "between the saves of 'compute'", "SECONDS"},
        {"verbose", 'v', POPT_ARG_NONE, &verbose, 0, "print every sample", nullptr},
        POPT_TABLEEND};
    bench_options options = read_options(argc, argv, own);
    if (!(m.period >= 0.1 && m.period <= 600))
        die("--period goes from 0.1 to 600 seconds");
    if (options.bytes < 16 * (size_t)MIB)
        die("--size must be at least 16M, since rows take small parts of it");
    m.plan = (plan){.options = options,
                    .verbose = verbose,
                    .sides = {&ckpt_side, &fwrite_side},
                    .side_count = 2};
    return m;
}

int main(int argc, char **argv)
{
    const char *rows = ALL_ROWS;
    matrix m = read_matrix(argc, argv, &rows);
    double start = now();
    printf("%ld cores, best median of %d rounds of %d\n", sysconf(_SC_NPROCESSORS_ONLN),
           m.plan.options.rounds, m.plan.options.saves);
    print_heading();
    for (size_t i = 0; i < sizeof groups / sizeof *groups; i++)
        if (has_row(rows, groups[i].name, ALL_ROWS)) {
            printf("[%s]\n", groups[i].name);
            groups[i].measure(&m);
        }
    printf("took %.0f s\n", now() - start);
    return 0;
}
