/* The most memory that the job and ckptd hold beside the state, through two saves and a restore:
 * the sum of their proportional set sizes, which counts a shared page once, less the state. The
 * program's own code and libraries count against ckpt. */
#include <glob.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "bench/common/measure.h"

typedef struct {
    const char *store;
    atomic_bool done;
    bool saw_daemon;
    double peak;
} watch;

/* Reads the start of a file of /proc. A process may end at any time, which gives no bytes. */
static size_t read_proc(const char *process, const char *name, char *bytes, size_t room)
{
    char *path = format("%s/%s", process, name);
    FILE *file = fopen(path, "re");
    size_t length = file ? fread(bytes, 1, room - 1, file) : 0;
    bytes[length] = '\0';
    if (file)
        fclose(file);
    free(path);
    return length;
}

static double proportional_size(const char *process)
{
    char rollup[4096];
    read_proc(process, "smaps_rollup", rollup, sizeof rollup);
    const char *line = strstr(rollup, "\nPss:");
    return line ? 1024 * strtod(line + strlen("\nPss:"), nullptr) : 0;
}

static bool serves(const char *process, const char *store)
{
    char words[8192];
    size_t length = read_proc(process, "cmdline", words, sizeof words);
    return strstr(words, "ckptd") && memmem(words, length, store, strlen(store));
}

static double size_of_daemon(const char *store)
{
    glob_t processes;
    double size = 0;
    check_system(glob("/proc/[0-9]*", GLOB_NOSORT, nullptr, &processes) == 0, "/proc");
    for (size_t i = 0; i < processes.gl_pathc; i++)
        if (serves(processes.gl_pathv[i], store))
            size += proportional_size(processes.gl_pathv[i]);
    globfree(&processes);
    return size;
}

static void *watch_memory(void *argument)
{
    watch *w = argument;
    while (!w->done) {
        double job = proportional_size("/proc/self"), daemon = size_of_daemon(w->store);
        w->saw_daemon |= daemon > 0;
        if (job + daemon > w->peak)
            w->peak = job + daemon;
        usleep(2000);
    }
    return nullptr;
}

static void save_twice_and_restore(series *s)
{
    series_open(&ckpt_side, s);
    for (int i = 0; i < 2; i++) {
        all_random.change(s->state);
        series_save(&ckpt_side, s);
    }
    series_close(s);
    series_open(&ckpt_side, s);
    series_close(s);
}

double measure_memory(const plan *p, size_t bytes)
{
    state memory = new_state(bytes, 1);
    char *folder = make_folder(p->options.dir);
    watch w = {.store = folder};
    pthread_t watcher;
    if (pthread_create(&watcher, nullptr, watch_memory, &w) != 0)
        die("cannot start a thread");
    save_twice_and_restore(&(series){.folder = folder, .state = &memory});
    w.done = true;
    pthread_join(watcher, nullptr);
    remove_folder(folder);
    free(memory.data);
    if (!w.saw_daemon)
        die("ckptd was not seen, so its memory is not known; try a larger state");
    return w.peak - (double)bytes;
}
