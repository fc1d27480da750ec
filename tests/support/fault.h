/* A fault in ckptd's calls on the files of its store. A test writes it to a trigger file, which the
 * preloaded fault_shim.c reads at each call, so it can come and go while ckptd runs. */
#ifndef TESTS_SUPPORT_FAULT_H
#define TESTS_SUPPORT_FAULT_H

enum { FAULT_WRITE = 1, FAULT_SYNC = 2 };

typedef struct {
    unsigned calls;  /* FAULT_WRITE, FAULT_SYNC or both */
    char files[128]; /* a shell pattern for the absolute path; empty: any but the event log */
    long skip;       /* so many such calls pass first */
    long count;      /* then so many are hit; 0: all */
    int error;       /* the errno that they fail with; 0: they go ahead */
    int delay_ms;
    bool hold; /* they wait until the fault is cleared */
} fault;

/* The variable names the trigger file. Two files beside it grow by a byte for each call. */
#define FAULT_VARIABLE "TEST_FAULT_FILE"
#define FAULT_SEEN ".seen"
#define FAULT_HIT ".hit"

#endif
