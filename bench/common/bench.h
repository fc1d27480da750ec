/* What the benchmarks share. A failure ends the program, with a message. */
#ifndef BENCH_COMMON_BENCH_H
#define BENCH_COMMON_BENCH_H

#include <popt.h>
#include <sys/types.h>

#include <ckpt.h>

#define MIB (1024.0 * 1024.0)

[[gnu::format(printf, 1, 2), noreturn]] void die(const char *format, ...);
int check(int rc); /* for ckpt's calls */
static inline void check_system(bool worked, const char *what)
{
    if (!worked)
        die("%s: %m", what);
}
[[gnu::format(printf, 1, 2)]] char *format(const char *pattern, ...); /* from malloc */

/* ---- Options ---- */

enum { SAMPLES_MAX = 100 };

typedef struct {
    size_t bytes;
    int rounds, saves;
    const char *dir;
} bench_options;

/* Reads the common options and the benchmark's `own`, and puts ckpt's settings at their defaults.
 */
bench_options read_options(int argc, char **argv, struct poptOption *own);
size_t read_size(const char *text);

/* Whether the comma-separated `list` of --rows has `name`. All of it must be among `known`. */
bool has_row(const char *list, const char *name, const char *known);

/* ---- Time ---- */

double now(void);
double median(double *samples, size_t count); /* sorts them */
void keep_least(double *best, double value);  /* a best of 0 is none yet */

/* Stands for the minutes that a job computes between saves: returns once the process's other
 * threads, among them the one that faults libckpt's staging in, have nothing left to do. */
void let_time_pass(void);

/* ---- Folders ---- */

char *make_folder(const char *parent); /* absolute */
void remove_folder(char *folder);      /* frees the name too */
void settle(const char *folder);       /* leaves the disk nothing to write */
void evict(const char *folder);        /* drops its files from the page cache */

/* ---- Commands ---- */

pid_t start_command(const char *const *words); /* nullptr-terminated; stdout is dropped */
bool command_ended(pid_t, bool wait);          /* one that failed ends the benchmark */
double time_command(const char *const *words);

/* ---- The table ---- */

typedef enum { AT_LEAST, AT_MOST, NO_TARGET } bound;

void print_heading(void);

/* A row whose result is `result` with `suffix`, such as "x" or "%". A result that is not finite
 * lacks one side, and is left out. */
void print_row(const char *what, const char *ours, const char *theirs, double result,
               const char *suffix, bound, double target);

/* A row of two times in seconds. With AT_MOST the result is ours over theirs, else the inverse. */
void print_times(const char *what, double ours, const char *baseline, double theirs, bound,
                 double target);

#endif
