/* Counts a program's allocations, and fails a chosen one. The preloaded heap_shim.c and the test
 * share these counters through a mapped file. */
#ifndef TESTS_PROOF_HEAP_H
#define TESTS_PROOF_HEAP_H

#include <stdatomic.h>

#define HEAP_VARIABLE "TEST_HEAP_FILE"

typedef enum { HEAP_OF_CKPTD, HEAP_OF_JOB, HEAP_COUNT } heap_owner;

typedef struct {
    _Atomic long calls;
    _Atomic long doomed; /* the call to fail, counting from 1; 0: none */
    _Atomic long live_bytes;
    _Atomic int fatal_signal;
    _Atomic bool failed_in_libuv; /* which may answer with abort() */
} heap;

/* Before the programs start. Returns HEAP_COUNT of them. */
heap *watch_heaps(void);

#endif
