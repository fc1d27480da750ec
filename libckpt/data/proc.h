/* A process, as /proc/PID/stat shows it. */
#ifndef CKPT_DATA_PROC_H
#define CKPT_DATA_PROC_H

#include <ckpt.h>

typedef struct {
    char command[sizeof((ckpt_proc_stats){}.command)];
    char state; /* a letter of proc(5) */
    int32_t parent, priority, threads, processor;
    uint64_t start_ticks; /* since the boot */
    uint64_t virtual_bytes, resident_bytes;
    double cpu_seconds, age;
} ckpt__proc;

/* Sets errno and not the error's text: to most callers, a process that has gone is no error. */
bool ckpt__proc_read(int pid, ckpt__proc *process);

#endif
