#include "bench/common/bench.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <linux/magic.h>
#include <math.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

void die(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%s: ", program_invocation_short_name);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    exit(1);
}

int check(int rc)
{
    if (rc < 0)
        die("%s", ckpt_error());
    return rc;
}

char *format(const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    char *text;
    int length = vasprintf(&text, pattern, arguments);
    va_end(arguments);
    check_system(length >= 0, pattern);
    return text;
}

/* ---- Options ---- */

size_t read_size(const char *text)
{
    static const char units[] = "KMG";
    char *end;
    double number = strtod(text, &end);
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : nullptr;
    if (!unit || !(number >= 1 && number <= 1e6))
        die("'%s' is not a size such as 512K, 64M or 1G", text);
    return (size_t)ldexp(number, 10 * (int)(unit - units + 1)) / sizeof(double) * sizeof(double);
}

static bool is_listed(const char *list, const char *name)
{
    char *all = format(",%s,", list), *one = format(",%s,", name);
    bool found = strstr(all, one);
    free(all);
    free(one);
    return found;
}

bool has_row(const char *list, const char *name, const char *known)
{
    char *copy = format("%s", list), *rest = copy;
    for (const char *row; (row = strsep(&rest, ","));)
        if (!is_listed(known, row))
            die("--rows: there is no '%s'; choose from %s", row, known);
    free(copy);
    return is_listed(list, name);
}

static void require_disk(const char *folder)
{
    struct statfs disk;
    check_system(statfs(folder, &disk) == 0, folder);
    if (disk.f_type == TMPFS_MAGIC)
        die("%s is in memory, where a sync costs nothing; give --dir a folder on a disk", folder);
}

static void use_default_settings(void)
{
    static const char *const variables[] = {"CKPT_STORE", "CKPT_JOB",     "CKPT_EVERY",
                                            "CKPT_KEEP",  "CKPT_STAGING", "CKPT_TRIGGERS",
                                            "CKPT_FROM"};
    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++)
        unsetenv(variables[i]);
}

bench_options read_options(int argc, char **argv, struct poptOption *own)
{
    const char *size = "1G";
    bench_options o = {.rounds = 3, .saves = 3, .dir = "."};
    const unsigned text = POPT_ARG_STRING | POPT_ARGFLAG_SHOW_DEFAULT;
    const unsigned number = POPT_ARG_INT | POPT_ARGFLAG_SHOW_DEFAULT;
    const struct poptOption table[] = {
        {"size", 0, text, &size, 0, "size of the state", "SIZE"},
        {"rounds", 0, number, &o.rounds, 0, "the best round's median counts", "N"},
        {"saves", 0, number, &o.saves, 0, "timed saves or restores in a round", "N"},
        {"dir", 0, text, &o.dir, 0, "a folder on the disk to measure", "DIR"},
        {nullptr, 0, POPT_ARG_INCLUDE_TABLE, own, 0, nullptr, nullptr},
        POPT_AUTOHELP POPT_TABLEEND};
    poptContext context = poptGetContext(nullptr, argc, (const char **)argv, table, 0);
    int rc = poptGetNextOpt(context);
    if (rc != -1)
        die("%s: %s; see --help", poptBadOption(context, 0), poptStrerror(rc));
    if (poptPeekArg(context))
        die("%s: not an option; see --help", poptPeekArg(context));
    poptFreeContext(context);
    if (o.rounds < 1 || o.rounds > SAMPLES_MAX || o.saves < 1 || o.saves > SAMPLES_MAX)
        die("--rounds and --saves go from 1 to %d", SAMPLES_MAX);
    o.bytes = read_size(size);
    require_disk(o.dir);
    use_default_settings();
    setvbuf(stdout, nullptr, _IOLBF, 0);
    return o;
}

/* ---- Time ---- */

static double read_clock(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

double now(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

static double work_of_other_threads(void)
{
    return read_clock(CLOCK_PROCESS_CPUTIME_ID) - read_clock(CLOCK_THREAD_CPUTIME_ID);
}

/* A running thread's time is brought up to date at each tick, so the naps outlast a few. */
void let_time_pass(void)
{
    for (int quiet_naps = 0; quiet_naps < 2;) {
        double before = work_of_other_threads();
        usleep(10000);
        quiet_naps = work_of_other_threads() - before < 2e-4 ? quiet_naps + 1 : 0;
    }
}

static int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double median(double *samples, size_t count)
{
    qsort(samples, count, sizeof *samples, compare_doubles);
    return (samples[(count - 1) / 2] + samples[count / 2]) / 2;
}

void keep_least(double *best, double value)
{
    if (*best == 0 || value < *best)
        *best = value;
}

/* ---- Folders ---- */

char *make_folder(const char *parent)
{
    char *name = format("%s/ckpt-bench-XXXXXX", parent);
    check_system(mkdtemp(name), name);
    char *folder = realpath(name, nullptr);
    check_system(folder, name);
    free(name);
    return folder;
}

/* ckptd may still be pruning, so a file can vanish during either walk. */
static int remove_entry(const char *path, const struct stat *, int, struct FTW *)
{
    remove(path);
    return 0;
}

static int evict_entry(const char *path, const struct stat *, int kind, struct FTW *)
{
    int fd = kind == FTW_F ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd >= 0) {
        errno = posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
        check_system(errno == 0, path);
        close(fd);
    }
    return 0;
}

void remove_folder(char *folder)
{
    for (int tries = 0; tries < 3 && access(folder, F_OK) == 0; tries++)
        nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    free(folder);
}

void settle(const char *folder)
{
    int fd = open(folder, O_RDONLY | O_CLOEXEC);
    check_system(fd >= 0 && syncfs(fd) == 0, folder);
    close(fd);
}

void evict(const char *folder)
{
    settle(folder);
    check_system(nftw(folder, evict_entry, 16, FTW_PHYS) == 0, folder);
}

/* ---- Commands ---- */

pid_t start_command(const char *const *words)
{
    pid_t child;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    errno = posix_spawn(&child, words[0], &actions, nullptr, (char *const *)words, environ);
    check_system(errno == 0, words[0]);
    posix_spawn_file_actions_destroy(&actions);
    return child;
}

bool command_ended(pid_t child, bool wait)
{
    int status = 0;
    pid_t ended = waitpid(child, &status, wait ? 0 : WNOHANG);
    check_system(ended >= 0, "waitpid");
    if (status != 0)
        die("a command failed, with the wait status %#x", status);
    return ended == child;
}

double time_command(const char *const *words)
{
    double start = now();
    command_ended(start_command(words), true);
    return now() - start;
}

/* ---- The table ---- */

#define COLUMNS "%-56s %11s  %-22s %10s  %-11s %s\n"

void print_heading(void)
{
    printf(COLUMNS, "", "ckpt", "against", "result", "target", "");
}

void print_row(const char *what, const char *ours, const char *theirs, double result,
               const char *suffix, bound kind, double target)
{
    char shown[32] = "", wanted[32] = "";
    const char *verdict = "";
    if (isfinite(result))
        snprintf(shown, sizeof shown, "%.*f%s", suffix[0] == 'x' ? 2 : suffix[0] != 0, result,
                 suffix);
    if (kind != NO_TARGET)
        snprintf(wanted, sizeof wanted, "%s %.3g%s", kind == AT_LEAST ? ">=" : "<=", target,
                 suffix);
    if (kind != NO_TARGET && isfinite(result))
        verdict = (kind == AT_LEAST ? result >= target : result <= target) ? "met" : "MISSED";
    printf(COLUMNS, what, ours, theirs, shown, wanted, verdict);
}

static char *format_time(const char *name, double seconds)
{
    if (seconds == 0)
        return format("-");
    int unit = (seconds >= 1e-5) + (seconds >= 1e-3);
    return format("%s%s%.1f %cs", name, *name ? " " : "", seconds * 1e9 / pow(1e3, unit),
                  "num"[unit]);
}

void print_times(const char *what, double ours, const char *baseline, double theirs, bound kind,
                 double target)
{
    char *our_time = format_time("", ours), *their_time = format_time(baseline, theirs);
    double ratio = kind == AT_MOST ? ours / theirs : theirs / ours;
    print_row(what, our_time, their_time, ours > 0 && theirs > 0 ? ratio : NAN, "x", kind, target);
    free(our_time);
    free(their_time);
}
