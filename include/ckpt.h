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

/* ---- Types -----------------------------------------------------------------------------------
 * A type says what values a piece of memory holds, and where. Types never change once made, and
 * threads may share them. */

typedef struct ckpt_type ckpt_type;
typedef struct ckpt_buffer ckpt_buffer;

/* A built-in type is a small number in a pointer's clothes. The numbers never change. */
#ifdef __cplusplus
#define CKPT_BUILTIN(number) (reinterpret_cast<const ckpt_type *>(number))
#else
#define CKPT_BUILTIN(number) ((const ckpt_type *)(number))
#endif

#define CKPT_BYTE CKPT_BUILTIN(1)            /* unsigned char, with no meaning */
#define CKPT_BOOL CKPT_BUILTIN(2)            /* bool */
#define CKPT_STRING CKPT_BUILTIN(3)          /* char *; NULL differs from "" */
#define CKPT_SIZE CKPT_BUILTIN(4)            /* size_t */
#define CKPT_PID CKPT_BUILTIN(5)             /* pid_t */
#define CKPT_INT CKPT_BUILTIN(6)             /* int */
#define CKPT_UINT CKPT_BUILTIN(7)            /* unsigned */
#define CKPT_INT8 CKPT_BUILTIN(8)            /* int8_t */
#define CKPT_INT16 CKPT_BUILTIN(9)           /* int16_t */
#define CKPT_INT32 CKPT_BUILTIN(10)          /* int32_t */
#define CKPT_INT64 CKPT_BUILTIN(11)          /* int64_t */
#define CKPT_UINT8 CKPT_BUILTIN(12)          /* uint8_t */
#define CKPT_UINT16 CKPT_BUILTIN(13)         /* uint16_t */
#define CKPT_UINT32 CKPT_BUILTIN(14)         /* uint32_t */
#define CKPT_UINT64 CKPT_BUILTIN(15)         /* uint64_t */
#define CKPT_FLOAT CKPT_BUILTIN(16)          /* float */
#define CKPT_DOUBLE CKPT_BUILTIN(17)         /* double */
#define CKPT_HALF CKPT_BUILTIN(18)           /* the 16 bits of an IEEE binary16 */
#define CKPT_BFLOAT16 CKPT_BUILTIN(19)       /* the upper 16 bits of a float */
#define CKPT_FLOAT_COMPLEX CKPT_BUILTIN(20)  /* float _Complex */
#define CKPT_DOUBLE_COMPLEX CKPT_BUILTIN(21) /* double _Complex */
#define CKPT_TIME CKPT_BUILTIN(22)           /* time_t */
#define CKPT_TIMEVAL CKPT_BUILTIN(23)        /* struct timeval */
#define CKPT_NULL CKPT_BUILTIN(24)           /* nothing: a marker, whose data may be NULL */
#define CKPT_BYTE_OBJECT CKPT_BUILTIN(25)    /* ckpt_byte_object */
#define CKPT_TYPE CKPT_BUILTIN(26)           /* const ckpt_type *, or NULL: its whole description */
#define CKPT_BUFFER CKPT_BUILTIN(27)         /* ckpt_buffer *, or NULL: all its bytes */
#define CKPT_KEYED CKPT_BUILTIN(28)          /* ckpt_keyed */
#define CKPT_PROC_NAME CKPT_BUILTIN(29)      /* ckpt_proc_name */
#define CKPT_JOB_ID CKPT_BUILTIN(30)         /* uint32_t */
#define CKPT_RANK CKPT_BUILTIN(31)           /* uint32_t */
#define CKPT_CMD CKPT_BUILTIN(32)            /* uint32_t: a command of ckptd, printed by name */
#define CKPT_PROC_STATS CKPT_BUILTIN(33)     /* ckpt_proc_stats */
#define CKPT_NODE_STATS CKPT_BUILTIN(34)     /* ckpt_node_stats */
#define CKPT_CHAR CKPT_BUILTIN(35)           /* char: an array of them prints as text */

typedef struct {
    void *bytes;
    size_t size;
} ckpt_byte_object;

/* A key and `count` values of any type. Unpacked, `type` and `count` are those that ckpt_peek
 * would give for the values. */
typedef struct {
    char *key;
    const ckpt_type *type;
    size_t count;
    void *data;
} ckpt_keyed;

typedef struct {
    uint32_t job, rank;
} ckpt_proc_name;

typedef struct {
    char node[72];
    uint32_t rank;
    int32_t pid;
    char command[19];
    char state; /* as ps shows it: R, S, D, T or Z */
    int32_t priority, threads, processor;
    double cpu_seconds; /* user and system */
    uint64_t virtual_bytes, resident_bytes;
    uint64_t peak_bytes; /* the highest resident size so far */
    double sample_time;  /* seconds since 1970 */
} ckpt_proc_stats;

typedef struct {
    double load1, load5, load15;
    uint64_t total_bytes;
    uint64_t free_bytes; /* what programs can have without swapping */
    double sample_time;  /* seconds since 1970 */
} ckpt_node_stats;

/* Read from /proc. `rank` is only copied. CKPT_ENOENT: no such process. */
CKPT_API int ckpt_sample_process(int pid, uint32_t rank, ckpt_proc_stats *stats);
CKPT_API int ckpt_sample_node(ckpt_node_stats *stats);

/* ---- Derived types ---------------------------------------------------------------------------
 * These mean what their MPI namesakes do, and need no commit. A new type retains its parts, and
 * the caller owns one reference to it. On an error *type is NULL. Padding and gaps are never read
 * or written. CKPT_ELIMIT: a size passes 2^60, or one of these limits, which bound the stack
 * and the time that a stored description can claim. */

enum {
    CKPT_DEPTH_MAX = 32,     /* types within types, and values within values */
    CKPT_FIELDS_MAX = 65536, /* in one type, counting those of nested structs */
    CKPT_NAME_MAX = 255,     /* bytes in the name of a field or a type */
};

typedef enum { CKPT_ORDER_C, CKPT_ORDER_FORTRAN } ckpt_order;

typedef struct {
    const char *name;
    size_t offset, count;
    const ckpt_type *type;
} ckpt_field;

/* `extent` is the struct's sizeof. Fields lie within it and have distinct names. */
CKPT_API int ckpt_type_struct(const ckpt_field *fields, size_t n, size_t extent, ckpt_type **type);

CKPT_API int ckpt_type_contiguous(size_t count, const ckpt_type *base, ckpt_type **type);

/* `count` blocks of `block` elements. Strides and displacements count extents of `base`, and in
 * the h forms bytes. */
CKPT_API int ckpt_type_vector(size_t count, size_t block, ptrdiff_t stride, const ckpt_type *base,
                              ckpt_type **type);
CKPT_API int ckpt_type_hvector(size_t count, size_t block, ptrdiff_t stride, const ckpt_type *base,
                               ckpt_type **type);
CKPT_API int ckpt_type_indexed(size_t count, const size_t *blocks, const ptrdiff_t *displacements,
                               const ckpt_type *base, ckpt_type **type);
CKPT_API int ckpt_type_hindexed(size_t count, const size_t *blocks, const ptrdiff_t *displacements,
                                const ckpt_type *base, ckpt_type **type);
CKPT_API int ckpt_type_indexed_block(size_t count, size_t block, const ptrdiff_t *displacements,
                                     const ckpt_type *base, ckpt_type **type);

/* A box within an array of 1 to CKPT_DEPTH_MAX dimensions. Its extent is the whole array's. */
CKPT_API int ckpt_type_subarray(size_t ndims, const size_t *sizes, const size_t *subsizes,
                                const size_t *starts, ckpt_order order, const ckpt_type *base,
                                ckpt_type **type);

CKPT_API int ckpt_type_resized(const ckpt_type *base, ptrdiff_t lower_bound, size_t extent,
                               ckpt_type **type);
CKPT_API int ckpt_type_dup(const ckpt_type *base, ckpt_type **type);

/* A custom type's callbacks, each for one value. They return CKPT_OK or a negative error. What
 * `pack` puts in its buffer describes itself, so tools can print it without the program. An
 * `unpack` or `copy` that fails leaves nothing to release. */
typedef struct {
    int (*pack)(void *context, ckpt_buffer *buffer, const void *value);
    int (*unpack)(void *context, ckpt_buffer *buffer, void *value);
    void (*release)(void *context, void *value);                 /* NULL: it owns nothing */
    int (*copy)(void *context, void *to, const void *from);      /* NULL: pack, then unpack */
    int (*compare)(void *context, const void *a, const void *b); /* as strcmp; NULL: packed bytes */
    int (*print)(void *context, FILE *stream, const void *value); /* NULL: what `pack` packs */
    void *context;
} ckpt_callbacks;

/* A type whose values take `extent` bytes. Stored values are matched to it by `name`. */
CKPT_API int ckpt_type_custom(const char *name, size_t extent, const ckpt_callbacks *callbacks,
                              ckpt_type **type);

/* Both do nothing for NULL and built-in types. Retain returns its argument. */
CKPT_API const ckpt_type *ckpt_type_retain(const ckpt_type *type);
CKPT_API void ckpt_type_release(const ckpt_type *type);

/* The packed bytes of one element; 0 if that depends on the value, as for strings. */
CKPT_API size_t ckpt_type_size(const ckpt_type *type);

/* The distance between elements in memory, and where the first begins. */
CKPT_API size_t ckpt_type_extent(const ckpt_type *type);
CKPT_API ptrdiff_t ckpt_type_lower_bound(const ckpt_type *type);

/* "double", a custom type's name, or the constructor's, such as "vector". It lasts as the type. */
CKPT_API const char *ckpt_type_name(const ckpt_type *type);

/* What made a type, and the numbers that ckpt_type_contents gives for it. */
typedef enum {
    CKPT_COMBINER_BUILTIN,
    CKPT_COMBINER_CONTIGUOUS,    /* count */
    CKPT_COMBINER_VECTOR,        /* count, block, stride */
    CKPT_COMBINER_HVECTOR,       /* count, block, stride */
    CKPT_COMBINER_INDEXED,       /* count, blocks..., displacements... */
    CKPT_COMBINER_HINDEXED,      /* count, blocks..., displacements... */
    CKPT_COMBINER_INDEXED_BLOCK, /* count, block, displacements... */
    CKPT_COMBINER_STRUCT,        /* n, counts..., offsets..., extent; n types and names */
    CKPT_COMBINER_SUBARRAY,      /* ndims, sizes..., subsizes..., starts..., order */
    CKPT_COMBINER_RESIZED,       /* lower bound, extent */
    CKPT_COMBINER_DUP,
    CKPT_COMBINER_CUSTOM, /* extent; no type and one name */
} ckpt_combiner;

typedef struct {
    ckpt_combiner combiner;
    size_t numbers, types, names; /* how many of each the constructor took */
} ckpt_envelope;

CKPT_API int ckpt_type_envelope(const ckpt_type *type, ckpt_envelope *envelope);

/* Fills arrays of the given room with the constructor's arguments. The types come retained; the
 * names last as long as `type`. CKPT_EINVAL: it is built in. CKPT_ESPACE: an array is too small. */
CKPT_API int ckpt_type_contents(const ckpt_type *type, int64_t *numbers, size_t number_room,
                                const ckpt_type **types, size_t type_room, const char **names,
                                size_t name_room);

/* List, one a line, the copies that packing or unpacking `count` elements performs, starting at
 * the given offsets in memory and in the packed bytes. For types that hold no pointers. */
CKPT_API int ckpt_type_print_pack_actions(FILE *stream, const ckpt_type *type, size_t count,
                                          ptrdiff_t memory_offset, size_t packed_offset);
CKPT_API int ckpt_type_print_unpack_actions(FILE *stream, const ckpt_type *type, size_t count,
                                            ptrdiff_t memory_offset, size_t packed_offset);

/* ---- A registry of named types ---------------------------------------------------------------
 * Each registry starts with the built-in types, and NULL stands for one that has only those. The
 * types and names that it returns last until it is freed. Add from one thread at a time. */

typedef struct ckpt_registry ckpt_registry;

CKPT_API ckpt_registry *ckpt_registry_new(void); /* NULL: out of memory */
CKPT_API void ckpt_registry_free(ckpt_registry *registry);

/* CKPT_EINVAL: the name is taken. */
CKPT_API int ckpt_registry_add(ckpt_registry *registry, const char *name, const ckpt_type *type);
CKPT_API int ckpt_registry_find(const ckpt_registry *registry, const char *name,
                                const ckpt_type **type);

/* Lists the built-in types, then the others as they were added. CKPT_ENOENT: past the last. */
CKPT_API size_t ckpt_registry_count(const ckpt_registry *registry);
CKPT_API int ckpt_registry_at(const ckpt_registry *registry, size_t index, const char **name,
                              const ckpt_type **type);

/* ---- Buffers ---------------------------------------------------------------------------------
 * A buffer is a queue of items, one for each ckpt_pack. An item records what its values are, but
 * not where they lay: a strided vector of doubles unpacks as plain doubles, and struct fields are
 * matched by name. A call that fails leaves the buffer as it was. One thread at a time uses it. */

CKPT_API ckpt_buffer *ckpt_buffer_new(void);          /* NULL: out of memory */
CKPT_API void ckpt_buffer_clear(ckpt_buffer *buffer); /* empties it, and keeps its memory */
CKPT_API void ckpt_buffer_free(ckpt_buffer *buffer);  /* takes NULL */

/* `data` points at the elements: for CKPT_STRING, it is a char **. */
CKPT_API int ckpt_pack(ckpt_buffer *buffer, const void *data, size_t count, const ckpt_type *type);

/* Takes the next item. *count is the room going in, and the elements found coming out. The caller
 * owns what they point to: see ckpt_release. CKPT_EMISMATCH: the item has another type.
 * CKPT_ESPACE: *count is now the room needed. CKPT_EEND: no item is left. CKPT_EDAMAGED. */
CKPT_API int ckpt_unpack(ckpt_buffer *buffer, void *data, size_t *count, const ckpt_type *type);

/* ckpt_unpack of an item that must hold `count` elements, or CKPT_EMISMATCH. */
CKPT_API int ckpt_unpack_exact(ckpt_buffer *buffer, void *data, size_t count,
                               const ckpt_type *type);

/* The next item's type, retained, and count; either may be NULL. The type is built in, or a struct
 * laid out as a C compiler would, or stands for a custom type with a ckpt_buffer * as its value. */
CKPT_API int ckpt_peek(const ckpt_buffer *buffer, const ckpt_type **type, size_t *count);

CKPT_API int ckpt_skip(ckpt_buffer *buffer);           /* passes over the next item */
CKPT_API void ckpt_buffer_rewind(ckpt_buffer *buffer); /* makes every item unread */

/* Adds a copy of the unread items of `from`. */
CKPT_API int ckpt_buffer_append(ckpt_buffer *buffer, const ckpt_buffer *from);

/* All its bytes, read or not: valid until it changes. And how many of them are unread. */
CKPT_API const void *ckpt_buffer_bytes(const ckpt_buffer *buffer, size_t *size);
CKPT_API size_t ckpt_buffer_unread(const ckpt_buffer *buffer);

/* Load replaces the contents with a copy of `bytes`, which are checked as they are unpacked.
 * Unload hands over all the bytes, for the caller to free(), and leaves the buffer empty. */
CKPT_API int ckpt_buffer_load(ckpt_buffer *buffer, const void *bytes, size_t size);
CKPT_API int ckpt_buffer_unload(ckpt_buffer *buffer, void **bytes, size_t *size);

/* Prints every item, read or not, as ckpt_print does. */
CKPT_API int ckpt_buffer_print(FILE *stream, const char *prefix, const ckpt_buffer *buffer);

/* ---- Values of any type ---------------------------------------------------------------------- */

/* A deep copy, into memory that does not overlap the source. */
CKPT_API int ckpt_copy(void *to, const void *from, size_t count, const ckpt_type *type);

/* Sets *order to -1, 0 or 1 by the first values that differ. The order is total: NULL comes first,
 * and floats run -NaN, -inf, -0, +0, inf, NaN, and are equal only if their bits are. */
CKPT_API int ckpt_compare(const void *a, const void *b, size_t count, const ckpt_type *type,
                          int *order);

/* The bytes that ckpt_pack would add to a buffer. */
CKPT_API int ckpt_packed_size(const void *data, size_t count, const ckpt_type *type, size_t *size);

/* Frees what unpacked or copied elements point to, and zeroes those pointers; not `data` itself. */
CKPT_API void ckpt_release(void *data, size_t count, const ckpt_type *type);

/* Prints the type's name and the values, with nested ones indented and `prefix` (or NULL) before
 * each line. Floats read back exactly, and control characters are escaped. `data` may be NULL.
 * ckpt_format gives the same as a string, for the caller to free(). */
CKPT_API int ckpt_print(FILE *stream, const char *prefix, const void *data, size_t count,
                        const ckpt_type *type);
CKPT_API int ckpt_format(char **text, const char *prefix, const void *data, size_t count,
                         const ckpt_type *type);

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

/* ---- A job's state ---------------------------------------------------------------------------
 * The state is a set of named regions: memory, what callbacks pack, files, logs and fixed
 * parameters. Order does not matter. ckpt_resume wants the program's regions and the stored ones
 * to match, name for name, unless told otherwise with CKPT_OPTIONAL, ckpt_defer or ckpt_ignore.
 * A region protected after the resume is saved from then on.
 *
 * A name is any text without control characters. Protecting one twice is CKPT_EINVAL; naming a
 * region that does not exist is CKPT_ENOENT. A call that fails leaves the regions as they were. */

enum {
    CKPT_REGION_NAME_MAX = 1023, /* bytes, which messages quote whole */
    CKPT_REGIONS_MAX = 1000000,  /* on one rank: their description travels as one message */
    CKPT_DIMS_MAX = 15,          /* Fortran's limit */
};

/* Makes `count` elements at `data` part of the state. The memory must stay valid until
 * ckpt_close, ckpt_update or ckpt_unprotect. Values that own memory, such as strings, are restored
 * as by ckpt_unpack: the old ones are overwritten, not freed, and the program owns the new ones. */
CKPT_API int ckpt_protect(ckpt_job *job, const char *name, void *data, size_t count,
                          const ckpt_type *type);

/* Takes the addresses of a pointer and a count, and reads them at each save and at the resume:
 * for buffers that are swapped or reallocated. */
CKPT_API int ckpt_protect_ref(ckpt_job *job, const char *name, void *address_of_pointer,
                              size_t *count, const ckpt_type *type);

/* Declares a parameter that must be equal on resume. The value is copied. A program that
 * declares none has its arguments compared instead. CKPT_EORDER after the resume. */
CKPT_API int ckpt_fixed(ckpt_job *job, const char *name, const void *value, size_t count,
                        const ckpt_type *type);

/* Gives a region of ckpt_protect another address and count. Its type, shape and flags stay. */
CKPT_API int ckpt_update(ckpt_job *job, const char *name, void *data, size_t count);

/* Takes any region out of the state, a deferred one too. Later snapshots lack it. */
CKPT_API int ckpt_unprotect(ckpt_job *job, const char *name);

enum {
    /* A snapshot may lack it; it then keeps its value. A file or log may be missing at a save. */
    CKPT_OPTIONAL = 1,
    /* The same on all ranks. Only rank 0, which must have it, stores it, and every rank of any
     * later run gets it. A save fails with CKPT_ERANK if it finds that the ranks differ: it
     * compares memory of a type without pointers, whole up to 64 KiB and beyond that in samples. A
     * shared file or log is put back or cut by rank 0 alone. */
    CKPT_SHARED = 2,
    /* A promise that it keeps its value until ckpt_changed. Once a snapshot holds it, saves do not
     * call its callback, nor copy it unless it is under 64 KiB. Not for logs. */
    CKPT_UNCHANGED = 4,
    /* For ckpt_protect_ref, with a pointer that is NULL or from malloc: the resume reallocates it
     * to the stored count, and sets the count. Not for blocks. */
    CKPT_RESIZE = 8,
};

/* Replaces a region's flags, which start as 0. */
CKPT_API int ckpt_set_flags(ckpt_job *job, const char *name, unsigned flags);

/* Says that a CKPT_UNCHANGED region has a new value, so that it is copied again. A new address,
 * count or shape says so too. */
CKPT_API int ckpt_changed(ckpt_job *job, const char *name);

/* After the resume: CKPT_RESTORED if the region got its value from the snapshot, else CKPT_FRESH.
 */
CKPT_API int ckpt_restored(ckpt_job *job, const char *name);

/* ---- Shapes, and blocks of global arrays ---- */

/* For one extent of ckpt_shape: whatever the region's count makes it, at each save. */
#define CKPT_AUTO SIZE_MAX

/* Says that a region of memory is an array of these extents, whose product is its count. The tools
 * show and export it so, and a resume refuses another shape. Replaces an earlier shape or block;
 * `ndims` 0 removes it. */
CKPT_API int ckpt_shape(ckpt_job *job, const char *name, size_t ndims, const size_t *extents,
                        ckpt_order order);

/* Says that a region of memory is this rank's block of a global array: `extents` cells from
 * `start`, which counts from 0. The run may then resume with any other blocks, on any number of
 * ranks. A block may be empty, but together they must cover the array: a gap fails ckpt_resume.
 * Where stored blocks overlap, a rank takes the cells from its own if it can, else from the lowest
 * rank's.
 *
 * In memory each dimension has `ghosts_before` cells, the block's, then `ghosts_after`; NULL means
 * none. The region's count includes them, but they are neither saved nor restored. The type must
 * be flat. Replaces an earlier shape or block. */
CKPT_API int ckpt_block(ckpt_job *job, const char *name, size_t ndims, const size_t *global,
                        const size_t *start, const size_t *extents, const size_t *ghosts_before,
                        const size_t *ghosts_after, ckpt_order order);

/* ---- Callbacks ----
 * They run on the thread that called into the job. One that returns a negative value fails that
 * call with CKPT_ECALLBACK. They may not step, save, resume or close. */

typedef int ckpt_save_fn(void *context, ckpt_buffer *buffer);
typedef int ckpt_load_fn(void *context, ckpt_buffer *buffer);

/* For lists, trees and tables. At each save, `save` packs the state into an empty buffer. `load`
 * unpacks all of it, once, after the whole snapshot has been verified and plain memory restored.
 * The library owns the buffer. Neither may change the job's regions (CKPT_EORDER). */
CKPT_API int ckpt_protect_callbacks(ckpt_job *job, const char *name, ckpt_save_fn *save,
                                    ckpt_load_fn *load, void *context);

typedef int ckpt_capture_fn(void *context);

/* Calls `hook` each time the library is about to read the state: at every save, and at a first
 * ckpt_step that repeats the restored step. It may write files, and protect, update and unprotect
 * regions. Replaces the earlier hook; NULL removes it. */
CKPT_API int ckpt_on_capture(ckpt_job *job, ckpt_capture_fn *hook, void *context);

/* ---- Files ----
 * A relative path is resolved at the call. A snapshot records no path, so a resume writes only
 * where the resuming program says. */

/* A file that the program writes itself. Each save stores it whole, and fails with CKPT_EIO if it
 * is missing or changes meanwhile. The resume puts it back in one rename, so open it afterwards. */
CKPT_API int ckpt_protect_file(ckpt_job *job, const char *name, const char *path);

/* A file that only grows. Each save flushes stdio with fflush(NULL), syncs the file, and stores its
 * length and last bytes; flush other buffers in the capture hook. The resume checks both, and cuts
 * the file back, keeping the cut part as PATH.cut-1, PATH.cut-2 and so on. A fresh start likewise
 * sets aside what the file held at this call. The log may be open already, but open it for
 * appending: mode "w" empties it, and the resume then fails with CKPT_EMISMATCH. */
CKPT_API int ckpt_protect_log(ckpt_job *job, const char *name, const char *path);

/* ---- Stored regions that the program does not protect before the resume ---- */

/* Says that `name` will be protected after the resume; NULL says so of every stored region of
 * memory or callbacks that is not protected by then. The resume reads it into the library's
 * memory, and saves carry it on. The later ckpt_protect, ckpt_protect_ref or
 * ckpt_protect_callbacks restores it at once, or fails with CKPT_EMISMATCH. A name that is not
 * stored is no error. Blocks, files and logs cannot be deferred. CKPT_EORDER after the resume. */
CKPT_API int ckpt_defer(ckpt_job *job, const char *name);

/* Makes the resume neither check nor restore `name`: the program drops it, or reads it itself with
 * ckpt_read. If it is protected as well, it is saved as usual. CKPT_EORDER after the resume. */
CKPT_API int ckpt_ignore(ckpt_job *job, const char *name);

/* ---- What is stored ----
 * These calls look at the snapshot that ckpt_resume will restore or has restored. Before the
 * resume, the first of them waits for all ranks to make such a call or to resume. After the first
 * step or save, only listing CKPT_MY_RANK still works, and the rest is CKPT_EORDER. */

enum { CKPT_MY_RANK = -1 }; /* this rank; rank 0 if the snapshot has too few */

typedef enum {
    CKPT_REGION_MEMORY,
    CKPT_REGION_CALLBACKS,
    CKPT_REGION_FILE,
    CKPT_REGION_LOG,
    CKPT_REGION_FIXED,
} ckpt_region_kind;

/* `name` and `type` are borrowed: for CKPT_MY_RANK after the resume until ckpt_close, otherwise
 * until the resume, the first step or save, or a call that names another rank. */
typedef struct {
    size_t struct_size; /* set it to sizeof(ckpt_region_info) */
    const char *name;
    const ckpt_type *type; /* CKPT_BYTE for callbacks, files and logs */
    size_t count;          /* for a block, without ghost cells */
    ckpt_region_kind kind;
    ckpt_order order;
    bool shared, block;
    size_t ndims; /* 0: no shape */
    size_t extents[CKPT_DIMS_MAX];
    size_t global[CKPT_DIMS_MAX], start[CKPT_DIMS_MAX]; /* of a block */
} ckpt_region_info;

/* How many ranks saved the snapshot: 0 on a fresh start. */
CKPT_API int ckpt_stored_ranks(ckpt_job *job);

/* How many regions a saved rank has: 0 on a fresh start. */
CKPT_API int ckpt_stored_count(ckpt_job *job, int rank);

/* Describe a saved rank's region, by its index from 0 or by name. CKPT_ENOENT: there is none. */
CKPT_API int ckpt_stored_at(ckpt_job *job, int rank, size_t index, ckpt_region_info *info);
CKPT_API int ckpt_stored_find(ckpt_job *job, int rank, const char *name, ckpt_region_info *info);

/* Reads a saved rank's memory region, fixed parameter or (as CKPT_BYTE) file. *count is the room
 * at `data`, and becomes the stored count, also with CKPT_ESPACE. Best called after the resume: if
 * that has to fall back from a snapshot that was read from, it fails rather than mix the two. */
CKPT_API int ckpt_read(ckpt_job *job, int rank, const char *name, void *data, size_t *count,
                       const ckpt_type *type);

/* Passes what a saved rank's save callback packed to `load`. */
CKPT_API int ckpt_read_with(ckpt_job *job, int rank, const char *name, ckpt_load_fn *load,
                            void *context);

#ifdef __cplusplus
}
#endif
#endif
