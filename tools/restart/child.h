/* Processes and signals: the launched command, and what the outside world tells ckpt-restart. */
#ifndef TOOLS_RESTART_CHILD_H
#define TOOLS_RESTART_CHILD_H

#include <sys/types.h>

#include <ckpt.h>

/* Signals are blocked and read from a descriptor, which also works as PID 1. */
typedef struct {
    int descriptor;
    int stop;       /* the most urgent signal that has asked for a stop, or 0 */
    int interrupts; /* how often Ctrl-C was pressed */
} signals;

int signals_open(signals *heard);

/* Whether it only says that the end is near. */
bool signal_is_warning(int signal);

/* The command leads a process group of its own, so that a signal to ckpt-restart's group does not
 * reach a launcher before the save. That group is killed if ckpt-restart is. */
typedef struct {
    pid_t pid;
    bool ended;
    int status; /* as a shell gives it */
    int lifeline[2];
} child;

/* `output` takes its stdout and stderr, or is -1. If the command cannot be run, it has ended with a
 * shell's 126 or 127, and the result is an error. */
int child_start(char *const *words, int output, child *process);
void child_signal(const child *process, int signal);
void child_release(child *process);

/* Waits up to `seconds` (below 0: without end) for a signal or for input on `other` (or -1), and
 * notes what came. `process` may be nullptr. */
void signals_wait(signals *heard, child *process, int other, double seconds);

/* Runs a helper to its end, and gives the first line that it printed. If it fails, that line is in
 * the error. */
enum { CHILD_LINE = 256 };
int child_ask(const char *const *words, char line[CHILD_LINE]);

#endif
