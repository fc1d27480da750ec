#include "tools/restart/child.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "libckpt/data/error.h"

enum { CANNOT_RUN = 126, NOT_FOUND = 127, BY_SIGNAL = 128 };

static const int watched[] = {SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU, SIGINT, SIGHUP, SIGTSTP, SIGCHLD};

bool signal_is_warning(int signal)
{
    return signal == SIGUSR1 || signal == SIGUSR2 || signal == SIGXCPU;
}

int signals_open(signals *heard)
{
    sigset_t set;
    sigemptyset(&set);
    signal(SIGCHLD, SIG_DFL); /* ignored, it would take the command's status with it */
    for (size_t i = 0; i < CKPT__COUNT(watched); i++) {
        struct sigaction inherited;
        sigaction(watched[i], nullptr, &inherited);
        if (inherited.sa_handler != SIG_IGN) /* as under nohup */
            sigaddset(&set, watched[i]);
    }
    *heard = (signals){.descriptor = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK)};
    if (heard->descriptor < 0)
        return ckpt__fail_errno(CKPT_EIO, errno, "cannot watch for signals");
    sigaddset(&set, SIGPIPE); /* a log reader that has died must not take the job with it */
    sigprocmask(SIG_BLOCK, &set, nullptr);
    return CKPT_OK;
}

static int shell_status(int status)
{
    return WIFSIGNALED(status) ? BY_SIGNAL + WTERMSIG(status) : WEXITSTATUS(status);
}

/* As PID 1, ckpt-restart inherits every orphan. */
static void reap(child *process)
{
    int status;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;)
        if (process && pid == process->pid) {
            process->ended = true;
            process->status = shell_status(status);
        }
}

static void suspend_with(const child *process)
{
    child_signal(process, SIGSTOP);
    raise(SIGSTOP);
    child_signal(process, SIGCONT);
}

void signals_wait(signals *heard, child *process, int other, double seconds)
{
    struct pollfd wanted[] = {{heard->descriptor, POLLIN, 0}, {other, POLLIN, 0}};
    poll(wanted, CKPT__COUNT(wanted), seconds < 0 ? -1 : (int)(seconds * 1000));
    struct signalfd_siginfo info;
    while (read(heard->descriptor, &info, sizeof info) == sizeof info) {
        int number = (int)info.ssi_signo;
        if (number == SIGCHLD)
            reap(process);
        else if (number == SIGTSTP)
            suspend_with(process);
        else if (!heard->stop || signal_is_warning(heard->stop))
            heard->stop = number;
        heard->interrupts += number == SIGINT && info.ssi_code == SI_KERNEL;
    }
}

/* Returns an errno. */
static int spawn(char *const *words, int output, short flags, pid_t *pid)
{
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_t actions;
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, (short)(flags | POSIX_SPAWN_SETSIGMASK));
    posix_spawn_file_actions_init(&actions);
    int error = 0;
    for (int stream = STDOUT_FILENO; output >= 0 && !error && stream <= STDERR_FILENO; stream++)
        error = posix_spawn_file_actions_adddup2(&actions, output, stream);
    if (!error)
        error = posix_spawnp(pid, words[0], &actions, &attributes, words, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return error;
}

/* Both ends of this pipe stay here. When this process dies and the first is closed, the kernel
 * announces that at the other, with SIGKILL to the command's group. */
static void set_lifeline(const child *process, int flags)
{
    for (size_t i = 0; i < CKPT__COUNT(process->lifeline); i++) {
        fcntl(process->lifeline[i], F_SETOWN, -process->pid);
        fcntl(process->lifeline[i], F_SETSIG, SIGKILL);
        fcntl(process->lifeline[i], F_SETFL, flags);
    }
}

int child_start(char *const *words, int output, child *process)
{
    *process = (child){.ended = true, .status = CANNOT_RUN, .lifeline = {-1, -1}};
    /* A mere background group would be stopped on reading the terminal. Elsewhere the session is
     * kept, since some schedulers know their jobs by it. */
    short apart = isatty(STDIN_FILENO) ? POSIX_SPAWN_SETSID : POSIX_SPAWN_SETPGROUP;
    int error = pipe2(process->lifeline, O_CLOEXEC) < 0 ? errno : 0;
    if (error || (error = spawn(words, output, apart, &process->pid))) {
        process->pid = 0;
        process->status = error == ENOENT ? NOT_FOUND : CANNOT_RUN;
        child_release(process);
        if (error == ENOENT && !strchr(words[0], '/') && access(words[0], X_OK) == 0)
            return ckpt__fail(CKPT_EINVAL, "cannot run %s: it is not on PATH; write ./%s", words[0],
                              words[0]);
        return ckpt__fail_errno(CKPT_EINVAL, error, "cannot run %s", words[0]);
    }
    process->ended = false;
    set_lifeline(process, O_ASYNC);
    return CKPT_OK;
}

void child_signal(const child *process, int signal)
{
    if (process && process->pid > 0)
        kill(-process->pid, signal);
}

void child_release(child *process)
{
    if (process->lifeline[0] < 0)
        return;
    set_lifeline(process, 0);
    for (size_t i = 0; i < CKPT__COUNT(process->lifeline); i++) {
        close(process->lifeline[i]);
        process->lifeline[i] = -1;
    }
}

int child_ask(const char *const *words, char line[CHILD_LINE])
{
    pid_t pid = 0;
    int status = 0, output = memfd_create("answer", MFD_CLOEXEC);
    int error = output < 0 ? errno : spawn((char *const *)words, output, 0, &pid);
    if (!error && waitpid(pid, &status, 0) < 0)
        error = errno;
    ssize_t length = error ? 0 : pread(output, line, CHILD_LINE - 1, 0);
    line[length > 0 ? length : 0] = '\0';
    line[strcspn(line, "\n")] = '\0';
    if (output >= 0)
        close(output);
    if (error)
        return ckpt__fail_errno(CKPT_EIO, error, "cannot run %s", words[0]);
    if (status != 0)
        return ckpt__fail(CKPT_EIO, "%s ended with status %d: %s", words[0], shell_status(status),
                          line);
    return CKPT_OK;
}
