/* Saves and restores through Fortran and Python, beside C and beside NumPy's own files.
 *
 * Each side is a program, run in an empty folder with the arguments BYTES SAVES. It fills the state
 * with random words, and adds 1 to each before a save. It prints the seconds that
 * each save blocked it, and until that was durable. With SAVES 0 it prints the time of a restore.
 * Three seconds' rest before the first save stand for the minutes that a job computes first.
 */
#include <errno.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench/common/bench.h"

enum { WARM_UPS = 2 };
enum { STALL, DURABLE, RESTORE, MEASURES };
enum { C, FORTRAN, PYTHON_LARGE, NUMPY_SAVE, PYTHON_SMALL, NUMPY_SAVEZ, SIDES };

static const struct {
    const char *name, *command[4];
} sides[SIDES] = {
    [C] = {"C", {BUILD_DIR "/bin/bench-side-c"}},
    [FORTRAN] = {"Fortran", {BUILD_DIR "/bin/bench-side-fortran"}},
    [PYTHON_LARGE] = {"Python", {PYTHON, SCRIPT, "ckpt", "large"}},
    [NUMPY_SAVE] = {"numpy.save", {PYTHON, SCRIPT, "numpy", "large"}},
    [PYTHON_SMALL] = {"10,000 arrays", {PYTHON, SCRIPT, "ckpt", "small"}},
    [NUMPY_SAVEZ] = {"numpy.savez", {PYTHON, SCRIPT, "numpy", "small"}},
};

static const struct {
    int ours, theirs, measure;
    bound kind;
    double target;
} rows[] = {
    {FORTRAN, C, STALL, AT_MOST, 1.1},
    {FORTRAN, C, DURABLE, AT_MOST, 1.1},
    {FORTRAN, C, RESTORE, AT_MOST, 1.1},
    {PYTHON_LARGE, C, STALL, AT_MOST, 1.1},
    {PYTHON_LARGE, C, DURABLE, AT_MOST, 1.1},
    {PYTHON_LARGE, C, RESTORE, AT_MOST, 1.1},
    {PYTHON_LARGE, NUMPY_SAVE, STALL, AT_LEAST, 4},
    {PYTHON_LARGE, NUMPY_SAVE, DURABLE, AT_LEAST, 2},
    {PYTHON_SMALL, NUMPY_SAVEZ, STALL, AT_LEAST, 1},
    {PYTHON_SMALL, NUMPY_SAVEZ, DURABLE, AT_LEAST, 1},
    {PYTHON_SMALL, NUMPY_SAVEZ, RESTORE, AT_LEAST, 1},
};

/* Runs a side, and gives the `count` numbers that it prints. */
static void run(int side, size_t bytes, int saves, double *numbers, int count)
{
    char *words[7] = {}, *size = format("%zu", bytes), *times = format("%d", saves);
    size_t n = 0;
    for (; n < 4 && sides[side].command[n]; n++)
        words[n] = (char *)sides[side].command[n];
    words[n] = size;
    words[n + 1] = times;
    FILE *printed = tmpfile(), *log = tmpfile();
    if (!printed || !log)
        die("tmpfile: %s", strerror(errno));
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fileno(printed), STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, fileno(log), STDERR_FILENO);
    pid_t pid;
    int status = posix_spawn(&pid, words[0], &actions, nullptr, words, environ);
    bool worked = status == 0 && waitpid(pid, &status, 0) == pid && status == 0;
    char line[2000] = "";
    worked = worked && fseek(printed, 0, SEEK_SET) == 0;
    for (int i = 0; worked && i < count; i++)
        worked = fgets(line, sizeof line, printed) && (numbers[i] = strtod(line, nullptr)) > 0;
    if (!worked && pread(fileno(log), line, sizeof line - 1, 0) >= 0)
        die("the side %s failed: %s", sides[side].name, line);
    posix_spawn_file_actions_destroy(&actions);
    fclose(printed);
    fclose(log);
    free(size);
    free(times);
}

static void measure(int side, const bench_options *options, double best[MEASURES])
{
    double saved[WARM_UPS + SAMPLES_MAX][2] = {}, samples[MEASURES][SAMPLES_MAX];
    char *folder = make_folder(".");
    settle(folder);
    check_system(chdir(folder) == 0, folder);
    run(side, options->bytes, WARM_UPS + options->saves, (double *)saved,
        2 * (WARM_UPS + options->saves));
    for (int i = 0; i < options->saves; i++) {
        samples[STALL][i] = saved[WARM_UPS + i][STALL];
        samples[DURABLE][i] = saved[WARM_UPS + i][DURABLE];
        evict(folder);
        run(side, options->bytes, 0, &samples[RESTORE][i], 1);
    }
    for (int i = 0; i < MEASURES; i++)
        keep_least(&best[i], median(samples[i], (size_t)options->saves));
    check_system(chdir("..") == 0, "..");
    remove_folder(folder);
}

int main(int argc, char **argv)
{
    static const char *const measures[] = {"blocked by a save", "until durable", "cold restore"};
    struct poptOption none[] = {POPT_TABLEEND};
    const bench_options options = read_options(argc, argv, none);
    double best[SIDES][MEASURES] = {};
    setenv("PYTHONPATH", BUILD_DIR "/python", 1);
    check_system(chdir(options.dir) == 0, options.dir);
    /* A shared disk may be quickest after a rest, so each round starts with another side. */
    for (int round = 0; round < options.rounds; round++)
        for (int turn = 0; turn < SIDES; turn++) {
            int side = (round + turn) % SIDES;
            measure(side, &options, best[side]);
        }

    print_heading();
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        char *what = format("%s: %s", sides[rows[i].ours].name, measures[rows[i].measure]);
        print_times(what, best[rows[i].ours][rows[i].measure], sides[rows[i].theirs].name,
                    best[rows[i].theirs][rows[i].measure], rows[i].kind, rows[i].target);
        free(what);
    }
    return 0;
}
