/* Who a process is, so exactly that another can prove that it has ended. */
#ifndef STORE_OWN_PROCESS_H
#define STORE_OWN_PROCESS_H

#include <stdint.h>

/* What could not be learnt is "" or 0. */
typedef struct {
    char *host, *machine, *boot;
    uint64_t pid_space, time_space; /* namespaces, by their inodes */
    int64_t pid;
    uint64_t start; /* clock ticks after the boot */
} store_process;

int store_process_self(store_process *process);
void store_process_clear(store_process *process);

typedef enum { STORE_UNKNOWN, STORE_ALIVE, STORE_GONE } store_fate;

store_fate store_process_fate(const store_process *process, const store_process *observer);

#endif
