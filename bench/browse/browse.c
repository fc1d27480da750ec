/* What looking at snapshots costs. The large snapshot is four times --size, and the small one a
 * tenth of that. Both hold a matrix of random doubles, which no codec shrinks. Every command starts
 * with nothing in the page cache. */
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench/common/data.h"

enum { COLUMNS = 4096, MEMORY_TARGET = 256 };

typedef struct {
    double seconds, peak_mib;
} cost;

static cost await(pid_t child, double start, const char *what)
{
    int status = 0;
    struct rusage usage = {};
    check_system(child > 0 && wait4(child, &status, 0, &usage) == child, what);
    if (status != 0)
        die("this failed: %s", what);
    return (cost){now() - start, (double)usage.ru_maxrss / 1024};
}

/* In a child, since the commands' peak memory would otherwise start from ours. */
static void make_job(const char *name, size_t bytes, int saves)
{
    pid_t child = fork();
    if (child == 0) {
        size_t shape[] = {bytes / sizeof(double) / COLUMNS, COLUMNS};
        state grid = new_state(bytes, 1);
        ckpt_options options = {.struct_size = sizeof options, .keep = "all"};
        ckpt_job *job;
        check(ckpt_open(name, &options, &job));
        check(ckpt_protect(job, "grid", grid.data, shape[0] * COLUMNS, CKPT_DOUBLE));
        check(ckpt_shape(job, "grid", 2, shape, CKPT_ORDER_C));
        check(ckpt_resume(job));
        for (int step = 0; step < saves; step++)
            check(ckpt_save(job, step));
        _exit(check(ckpt_close(job)));
    }
    await(child, now(), name);
}

static void silence(int output)
{
    int null = open("/dev/null", O_WRONLY | O_CLOEXEC);
    check_system(null >= 0 && dup2(null, output) >= 0, "/dev/null");
}

/* Runs a shell line, in which $0 is ckpt and $1 is `word`. */
static cost run_cold(const char *line, const char *word)
{
    evict(".");
    double start = now();
    pid_t child = fork();
    if (child == 0) {
        silence(STDOUT_FILENO);
        execl("/bin/sh", "sh", "-c", line, CKPT_COMMAND, word, nullptr);
        _exit(1);
    }
    return await(child, start, line);
}

static cost best_of(int rounds, const char *line, const char *word)
{
    cost best = {};
    char *file = format("out.%s", word);
    for (int round = 0; round < rounds; round++) {
        cost one = run_cold(line, word);
        keep_least(&best.seconds, one.seconds);
        best.peak_mib = fmax(best.peak_mib, one.peak_mib);
        remove(file);
    }
    free(file);
    return best;
}

static void compare_sizes(const char *what, const char *line, int rounds)
{
    print_times(what, best_of(rounds, line, "large").seconds, "small",
                best_of(rounds, line, "small").seconds, AT_MOST, 2);
}

static void print_bulk(const char *what, cost ours, cost cat)
{
    char *peak = format("%.0f MiB", ours.peak_mib);
    print_times(what, ours.seconds, "cat", cat.seconds, AT_LEAST, 0.5);
    print_row("  its peak memory", peak, "", ours.peak_mib, "", AT_MOST, MEMORY_TARGET);
    free(peak);
}

/* Puts its address in $SITE, and its token in the file curlrc. */
static pid_t start_server(void)
{
    int ends[2];
    check_system(pipe2(ends, O_CLOEXEC) == 0, "pipe");
    pid_t child = fork();
    if (child == 0) {
        dup2(ends[1], STDOUT_FILENO);
        silence(STDERR_FILENO);
        execl(CKPT_COMMAND, "ckpt", "browse", nullptr);
        _exit(1);
    }
    close(ends[1]);
    char site[64], token[128];
    FILE *printed = fdopen(ends[0], "r"), *settings = fopen("curlrc", "we");
    if (!printed || !settings || fscanf(printed, "%63[^#]#token=%127s", site, token) != 2)
        die("cannot note the address of ckpt browse");
    fprintf(settings, "fail\nfail-early\nsilent\nnoproxy = *\noauth2-bearer = %s\n", token);
    fclose(printed);
    check_system(fclose(settings) == 0 && setenv("SITE", site, 1) == 0, "curlrc");
    return child;
}

/* The requests that the page makes for its first picture, one after the other. Drawing it takes
 * the same time for both. */
static void measure_picture(int rounds)
{
    pid_t server = start_server();
    compare_sizes("the page's first picture, large against small",
                  "curl -q -K curlrc \"${SITE}api/{jobs,snapshots,events,snapshot,view,picture}"
                  "?job=$1&snapshot=$1@1&region=grid\"",
                  rounds);
    kill(server, SIGTERM);
    await(server, now(), "ckpt browse");
}

static void measure_glances(const bench_options *options)
{
    int rounds = options->rounds * options->saves;
    make_job("small", options->bytes * 4 / 10, 1);
    compare_sizes("show, large against small", "$0 show $1", rounds);
    compare_sizes("a 10 x 100 slice, large against small", "$0 cat $1 grid 100:110,:100", rounds);
    compare_sizes("the last row, large against small", "$0 cat $1 grid[-1]", rounds);
    measure_picture(rounds);
}

/* An export is durable when it returns, so cat's copy is synced too. As CSV, the matrix is three
 * times as large as what cat copies. */
static void measure_bulk(int rounds)
{
    static const char *const suffixes[] = {"npy", "npz", "h5", "sqlite", "csv"};
    print_bulk("verify", best_of(rounds, "$0 verify $1", "large"),
               best_of(rounds, "cat ckpt-store/$1/*.db", "large"));
    cost cat = best_of(rounds, "cat ckpt-store/large/*.db >out.$1 && sync out.$1", "cat");
    for (size_t i = 0; i < sizeof suffixes / sizeof *suffixes; i++) {
        char *what = format("export to .%s", suffixes[i]);
        print_bulk(what, best_of(rounds, "$0 export large out.$1", suffixes[i]), cat);
        free(what);
    }
}

/* Linear growth makes ten times as many take ten times as long; the target allows for noise. */
static void measure_listing(int rounds, int snapshots)
{
    char *what = format("ls of %d snapshots, against a tenth", snapshots);
    make_job("few", COLUMNS * sizeof(double), snapshots / 10);
    make_job("many", COLUMNS * sizeof(double), snapshots);
    print_times(what, best_of(rounds, "$0 ls $1", "many").seconds, "few",
                best_of(rounds, "$0 ls $1", "few").seconds, AT_MOST, 12);
    free(what);
}

int main(int argc, char **argv)
{
    const char *rows = "glance,bulk,ls";
    int snapshots = 10000;
    struct poptOption own[] = {{"rows", 0, POPT_ARG_STRING | POPT_ARGFLAG_SHOW_DEFAULT, &rows, 0,
                                "what to measure", "LIST"},
                               {"snapshots", 0, POPT_ARG_INT | POPT_ARGFLAG_SHOW_DEFAULT,
                                &snapshots, 0, "how many to list", "N"},
                               POPT_TABLEEND};
    bench_options options = read_options(argc, argv, own);
    char *folder = make_folder(options.dir);
    check_system(chdir(folder) == 0, folder);
    print_heading();
    if (strstr(rows, "glance") || strstr(rows, "bulk"))
        make_job("large", options.bytes * 4, 1);
    if (strstr(rows, "glance"))
        measure_glances(&options);
    if (strstr(rows, "bulk"))
        measure_bulk(options.rounds);
    if (strstr(rows, "ls"))
        measure_listing(options.rounds, snapshots);
    remove_folder(folder);
    return 0;
}
