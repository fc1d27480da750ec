/*
 * ckpt: checkpoint and restart for long-running jobs.
 *
 * A program names the memory that makes up its state, resumes, and marks a safe point in its loop:
 *
 *     ckpt_job *job;
 *     check(ckpt_open("heat", NULL, &job));
 *     check(ckpt_protect(job, "step", &step, 1, CKPT_INT64));
 *     check(ckpt_protect(job, "grid", grid, n, CKPT_DOUBLE));
 *     int rc = check(ckpt_resume(job));
 *     while (step < last && rc != CKPT_STOP) {
 *         advance(grid);
 *         step++;
 *         rc = check(ckpt_step(job, step));
 *     }
 *     if (rc != CKPT_STOP) {
 *         write_results(grid);
 *         check(ckpt_finish(job));
 *     }
 *     check(ckpt_close(job));
 *
 * where check() prints ckpt_error() and exits on a negative value. A save copies the state into
 * shared memory and returns. The daemon ckptd, which starts by itself, makes it durable.
 *
 * Caveats:
 * - A job is used by one thread at a time, and no thread may write protected memory during
 *   ckpt_step, ckpt_save, ckpt_finish or ckpt_resume. Separate jobs are independent.
 * - A job belongs to the process that opened it. In a forked child, calls that would save or
 *   restore fail, and ckpt_close only frees memory.
 * - In a parallel job every rank makes the same sequence of ckpt_resume, ckpt_step, ckpt_save and
 *   ckpt_finish calls, with the same step numbers.
 * - State that is not protected is not saved. Random generators are the usual omission.
 * - The library never exits, forks or raises SIGPIPE, and installs signal handlers only on request.
 *
 * Strings and arrays passed in are copied, and types retained, unless a call says otherwise.
 */
#ifndef CKPT_H
#define CKPT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CKPT_API __attribute__((visibility("default")))

/* ---- Results ---------------------------------------------------------------------------------
 * Calls return CKPT_OK, a positive outcome, or a negative error. */

#define CKPT_ERRORS(X)                                                         \
    X(EINVAL, -1, "invalid argument or setting")                               \
    X(ENOMEM, -2, "out of memory")                                             \
    X(EIO, -3, "the store or a file cannot be read or written")                \
    X(ENOENT, -4, "no such job, snapshot, region or type")                     \
    X(EMISMATCH, -5, "what is stored differs from what the program describes") \
    X(EDAMAGED, -6, "stored data is damaged")                                  \
    X(EBUSY, -7, "the job is running elsewhere")                               \
    X(EORDER, -8, "a call came out of order")                                  \
    X(EDAEMON, -9, "ckptd cannot be reached")                                  \
    X(ETIMEOUT, -10, "a time limit passed")                                    \
    X(ERANK, -11, "another rank failed or disagreed")                          \
    X(ELIMIT, -12, "a stated limit was passed")                                \
    X(ESPACE, -13, "the destination is too small")                             \
    X(EEND, -14, "the buffer holds no more values")                            \
    X(EVERSION, -15, "written by a newer version of ckpt")                     \
    X(ECALLBACK, -16, "a callback of the program failed")

enum {
    CKPT_OK = 0,
    CKPT_FRESH = 1,    /* ckpt_resume: no snapshot yet; memory is untouched */
    CKPT_RESTORED = 2, /* ckpt_resume: the state is that of a snapshot */
    CKPT_STOP = 3,     /* ckpt_step: the state is durable and the job was asked to end */
#define CKPT_ERROR_CODE(name, code, text) CKPT_##name = (code),
    CKPT_ERRORS(CKPT_ERROR_CODE)
#undef CKPT_ERROR_CODE
};

/* The cause of this thread's latest error, and the way on. Valid until its next ckpt call. */
CKPT_API const char *ckpt_error(void);

/* A fixed description of a result code. */
CKPT_API const char *ckpt_strerror(int code);

/* The library's version, such as "1.2.3". */
CKPT_API const char *ckpt_version(void);

#include "ckpt_data_part.h"

/* ---- A job's life ---------------------------------------------------------------------------- */

typedef struct ckpt_job ckpt_job;

typedef enum { CKPT_LOG_INFO, CKPT_LOG_WARNING, CKPT_LOG_ERROR } ckpt_log_level;

/* Takes one line, without its newline. It may run on the library's thread, and must not call
 * into the job. */
typedef void ckpt_log_fn(void *context, ckpt_log_level level, const char *line);

/* Start from CKPT_OPTIONS_INIT. Each text is written like the variable beside it, and that
 * variable overrides it, so whoever launches the program has the last word. NULL is the default. */
typedef struct {
    size_t struct_size;   /* lets this struct grow */
    const char *store;    /* CKPT_STORE: the store's folder; ./ckpt-store */
    const char *every;    /* CKPT_EVERY: "auto", "off" or a duration such as "90s" */
    const char *keep;     /* CKPT_KEEP: which snapshots to keep; "3" */
    const char *staging;  /* CKPT_STAGING: "auto" or a size such as "64M" */
    const char *signals;  /* CKPT_SIGNALS: those that mean "save and stop", such as "TERM,USR1" */
    const char *triggers; /* CKPT_TRIGGERS: further rules that start a save */
    const char *timeout;  /* CKPT_TIMEOUT: how long to wait for absent ranks; "5m" */
    /* With a size above 0 these three override the launcher and CKPT_RANK and CKPT_SIZE. Size 1
     * makes this process a job of its own. All ranks of one launch give the same launch text. */
    int rank, size;
    const char *launch;
    ckpt_log_fn *log; /* NULL: lines go to stderr */
    void *log_context;
} ckpt_options;

#ifdef __cplusplus
#define CKPT_OPTIONS_INIT {sizeof(ckpt_options), 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0}
#else
#define CKPT_OPTIONS_INIT {.struct_size = sizeof(ckpt_options)}
#endif

/* Opens the job `name` (CKPT_JOB overrides it), creating the store and starting ckptd as needed.
 * `options` may be NULL. On an error *job is NULL. CKPT_EBUSY: a live run has that name. */
CKPT_API int ckpt_open(const char *name, const ckpt_options *options, ckpt_job **job);

/* Restores the newest sound snapshot into the protected regions: CKPT_RESTORED, or CKPT_FRESH if
 * the run has none yet. Every rank calls it, and nothing is saved until it has succeeded.
 * CKPT_EMISMATCH: regions, fixed parameters or arguments differ, and no memory was touched; the
 * program may mend its regions and call again. CKPT_EDAMAGED: no snapshot is sound, and regions
 * may hold part of one. CKPT_EIO: the store cannot be read. CKPT_ETIMEOUT: ranks are absent. */
CKPT_API int ckpt_resume(ckpt_job *job);

/* A safe point: the state is that after `step` steps. Saves if a save is asked for or due, and
 * otherwise costs a few nanoseconds. Returns CKPT_OK, CKPT_STOP, or the error of an earlier
 * background save, once; the job may go on after that. CKPT_EORDER: the first call after a
 * restore went back behind the restored step, or repeated it with changed state. */
CKPT_API int ckpt_step(ckpt_job *job, int64_t step);

/* Saves now, and returns once the state is captured: the program may then change it. */
CKPT_API int ckpt_save(ckpt_job *job, int64_t step);

enum { CKPT_PIN = 1 }; /* the snapshot is kept until `ckpt unpin` */

/* ckpt_save with a label (or NULL) and flags. Rank 0's count. */
CKPT_API int ckpt_save_as(ckpt_job *job, int64_t step, const char *label, unsigned flags);

/* Returns once every save so far is durable, or the error of one that is not. */
CKPT_API int ckpt_wait(ckpt_job *job);

/* Saves the final state, waits until it is durable, and so marks the run complete. A direct launch
 * then starts a new run, and ckpt-restart does not run it again. Write the results first. */
CKPT_API int ckpt_finish(ckpt_job *job);

/* Waits as ckpt_wait does, then frees the job, on an error too. Takes NULL. */
CKPT_API int ckpt_close(ckpt_job *job);

/* Asks all ranks to save at a coming ckpt_step, and with `stop` to end there. One rank may call
 * it alone, from any thread or from a signal handler. */
CKPT_API int ckpt_request(ckpt_job *job, bool stop);

/* For a service that sleeps in poll(): a descriptor that is readable while a save is wanted or an
 * error waits. Call ckpt_step then. The job owns it: do not read or close it. */
CKPT_API int ckpt_poll_fd(ckpt_job *job);

typedef struct {
    size_t struct_size; /* set it to sizeof(ckpt_status) */
    const char *name;   /* after CKPT_JOB and the array index; valid until ckpt_close */
    const char *store;  /* absolute */
    int rank, size;
    uint64_t restored_seq; /* 0: none */
    int64_t restored_step;
    uint64_t durable_seq; /* the latest snapshot that this launch made durable; 0: none */
    int64_t durable_step;
} ckpt_status;

CKPT_API int ckpt_get_status(ckpt_job *job, ckpt_status *status);

#include "ckpt_state_part.h"

#ifdef __cplusplus
}
#endif
#endif
