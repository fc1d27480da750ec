/* Starting, watching and ending real programs. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "tests/support/harness.h"
#include "tests/support/internal.h"

static process *started; /* by the current test, newest first */
static unsigned started_count;

/* ---- Waiting ---- */

double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

/* Collects adopted children too, as init would. */
static void reap(void)
{
    int status;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;)
        for (process *p = started; p; p = p->next)
            if (p->pid == pid && !p->ended) {
                p->ended = true;
                p->status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
            }
}

void pause_for(double seconds)
{
    usleep((useconds_t)(seconds * 1e6));
    reap();
}

static const char *describe(const process *p)
{
    return text("%s\n-- stdout:\n%s-- stderr:\n%s", p->command, output(p), errors(p));
}

void wait_a_moment(double since, const char *what)
{
    double waited = now() - since;
    if (waited > TIME_LIMIT) {
        for (process *p = started; p; p = p->next)
            if (!p->ended)
                fprintf(stderr, "still running: %s\n", describe(p));
        fail_with("waited %d s in vain for: %s", TIME_LIMIT, what);
    }
    pause_for(waited > 1 ? 0.05 : 0.001 + waited / 20);
}

/* ---- Starting ---- */

static void redirect(int fd, const char *path, int flags)
{
    int opened = open(path, flags, 0600);
    if (opened < 0 || dup2(opened, fd) < 0)
        _exit(127);
    close(opened);
}

static void become_child(const process *p)
{
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL); /* for a test program that is itself killed */
    /* cmocka's handlers, and signals that the caller of the tests ignores, end here. */
    for (int number = 1; number < SIGRTMIN; number++)
        signal(number, SIG_DFL);
    redirect(STDIN_FILENO, "/dev/null", O_RDONLY);
    redirect(STDOUT_FILENO, p->out_path, O_WRONLY | O_CREAT | O_APPEND);
    redirect(STDERR_FILENO, p->err_path, O_WRONLY | O_CREAT | O_APPEND);
}

process *start_function(int (*function)(void *), void *argument)
{
    process *p = at_test_end(calloc(1, sizeof *p), free);
    p->command = "a forked function";
    p->out_path = scratch_path(text(".harness/%u.out", ++started_count));
    p->err_path = scratch_path(text(".harness/%u.err", started_count));
    fflush(nullptr);
    p->pid = fork();
    if (p->pid < 0)
        fail_with("cannot fork: %s", strerror(errno));
    if (p->pid == 0) {
        become_child(p);
        int status = function(argument);
        fflush(nullptr);
        _exit(status);
    }
    setpgid(p->pid, p->pid);
    p->next = started;
    started = p;
    return p;
}

static int execute(void *argument)
{
    char **words = argument;
    for (; words[1] && strchr(words[0], '='); words++)
        putenv(words[0]);
    execvp(words[0], words);
    fprintf(stderr, "cannot run %s: %s\n", words[0], strerror(errno));
    return 127;
}

process *start_words(const char *const *words)
{
    process *p = start_function(execute, (void *)words);
    p->command = words[0];
    while (*++words)
        p->command = text("%s %s", p->command, *words);
    return p;
}

/* ---- Watching ---- */

char *output(const process *p)
{
    return read_file(p->out_path);
}

char *errors(const process *p)
{
    return read_file(p->err_path);
}

bool has_ended(process *p)
{
    reap();
    return p->ended;
}

process *wait_for_exit(process *p)
{
    WAIT_UNTIL(has_ended(p));
    return p;
}

process *expect_exit(process *p, int status)
{
    if (wait_for_exit(p)->status != status)
        fail_with("status %d, not %d, from: %s", p->status, status, describe(p));
    return p;
}

process *expect_failure(process *p)
{
    if (wait_for_exit(p)->status < 1 || p->status > 125)
        fail_with("status %d, not that of an error, from: %s", p->status, describe(p));
    return p;
}

bool has_printed(const process *p, const char *part)
{
    return strstr(output(p), part) || strstr(errors(p), part);
}

static bool has_said(process *p, const char *part)
{
    bool ended = has_ended(p);
    bool said = has_printed(p, part);
    if (ended && !said)
        fail_with("status %d, and no \"%s\", from: %s", p->status, part, describe(p));
    return said;
}

void wait_for_output(process *p, const char *part)
{
    WAIT_UNTIL(has_said(p, part));
}

int64_t last_number(const char *whole, const char *prefix)
{
    int64_t number = -1;
    for (const char *at = whole; (at = strstr(at, prefix)); at++) {
        char *end;
        int64_t found = strtoll(at + strlen(prefix), &end, 10);
        if (end != at + strlen(prefix))
            number = found;
    }
    return number;
}

/* ---- Descendants ---- */

/* Gives the file as one line of text, empty if the process is gone. */
static void read_proc(pid_t pid, const char *name, char *line, size_t room)
{
    snprintf(line, room, "/proc/%d/%s", pid, name);
    int fd = open(line, O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? 0 : read(fd, line, room - 1);
    if (fd >= 0)
        close(fd);
    for (ssize_t i = 0; i < length; i++)
        if (line[i] == '\0')
            line[i] = ' ';
    line[length > 0 ? length - 1 : 0] = '\0';
}

/* 0 for a process that is gone. A zombie counts until its last thread has let go of its files. */
static pid_t parent_of(pid_t pid)
{
    char status[4096];
    read_proc(pid, "status", status, sizeof status);
    if (!status[0] || (strstr(status, "State:\tZ") && last_number(status, "Threads:") <= 1))
        return 0;
    return (pid_t)last_number(status, "PPid:");
}

static bool is_descendant(pid_t pid)
{
    while (pid > 1)
        if ((pid = parent_of(pid)) == getpid())
            return true;
    return false;
}

static bool command_matches(pid_t pid, const char *pattern)
{
    char command[8192];
    read_proc(pid, "cmdline", command, sizeof command);
    return fnmatch(pattern, command, 0) == 0;
}

size_t find_processes(const char *pattern, pid_t *pids, size_t room)
{
    size_t count = 0;
    DIR *all = opendir("/proc");
    if (!all)
        fail_with("cannot read /proc: %s", strerror(errno));
    for (struct dirent *entry; count < room && (entry = readdir(all));) {
        pid_t pid = (pid_t)strtol(entry->d_name, nullptr, 10);
        if (is_descendant(pid) && command_matches(pid, pattern))
            pids[count++] = pid;
    }
    closedir(all);
    return count;
}

bool pid_is_alive(pid_t pid)
{
    bool alive = parent_of(pid) != 0;
    reap();
    return alive;
}

/* ---- Ending ---- */

void send_signal(process *p, int signal)
{
    if (!has_ended(p))
        kill(p->pid, signal);
}

void kill_process(process *p)
{
    send_signal(p, SIGKILL);
    wait_for_exit(p);
}

void kill_pid(pid_t pid)
{
    if (is_descendant(pid))
        kill(pid, SIGKILL);
    WAIT_UNTIL(!pid_is_alive(pid));
}

/* Returns whether no child is left. A job may start a ckptd as it dies, so it takes rounds. */
static bool kill_descendants(void)
{
    pid_t pids[256];
    size_t count = find_processes("*", pids, sizeof pids / sizeof *pids);
    for (size_t i = 0; i < count; i++)
        kill(pids[i], SIGKILL);
    return waitpid(-1, nullptr, WNOHANG) < 0;
}

void end_processes(void)
{
    started = nullptr;
    WAIT_UNTIL(kill_descendants());
}
