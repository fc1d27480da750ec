/*
 * Reads snapshots with no job and no daemon, from a read-only copy too.
 * pkg-config ckpt-reader;  CMake: ckpt::reader.
 *
 *     ckpt_snapshot *snapshot;
 *     ckpt_view *grid;
 *     ckpt_range ranges[CKPT_AXES_MAX];
 *     double row[100];
 *     check(ckpt_snapshot_open("ckpt-store", "heat", CKPT_NEWEST, &snapshot));
 *     check(ckpt_view_open(snapshot, "grid", CKPT_ALL_RANKS, &grid));
 *     check(ckpt_view_slice(grid, "7, 100:200", ranges));
 *     check(ckpt_view_read(grid, ranges, row, sizeof row));
 *     ckpt_view_close(grid);
 *     ckpt_snapshot_close(snapshot);
 *
 * Results, ckpt_error(), types and buffers are those of ckpt.h. All data is checked against its
 * hash. Time and memory follow what is asked for, not the snapshot's size.
 *
 * Handles never change, so threads may share them; only a cursor is for one thread at a time. A
 * view keeps its snapshot open, and a cursor its view, so they may be closed in any order. Closing
 * takes NULL, and an open that fails gives NULL. An open snapshot is not protected from pruning: a
 * read may then fail, but is never wrong. Set `struct_size` to the sizeof of a struct that has it.
 */
#ifndef CKPT_READER_H
#define CKPT_READER_H

#include <ckpt.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Jobs, and their snapshots ---------------------------------------------------------------
 * A NULL `store` means CKPT_STORE, or else ./ckpt-store. */

/* Sorted. A list of names ends in NULL, and is freed with ckpt_names_free. */
CKPT_API int ckpt_store_jobs(const char *store, char ***names);
CKPT_API void ckpt_names_free(char **names);

/* What it points to lasts as long as the history or snapshot that filled it. */
typedef struct {
    size_t struct_size;
    uint64_t seq, run;
    int64_t step;
    uint64_t bytes, stored_bytes; /* the state's size, and what this save wrote */
    uint64_t nans;
    double time;            /* of the capture, in seconds since 1970 */
    double stall, duration; /* seconds that it blocked the job, and until it was written */
    const char *reason, *label, *host, *folder; /* never NULL */
    const char *const *command;                 /* the program's arguments, ending in NULL */
    uint32_t ranks;
    bool final, stop; /* made by ckpt_finish; the job was told to stop after it */
    /* The rest is known only to a history. With a `problem`, all but `seq` may be blank. */
    bool pinned, damaged, suspect;
    const char *problem; /* or NULL */
} ckpt_header;

/* A job's snapshots, oldest first, as they were when it was opened. */
typedef struct ckpt_history ckpt_history;

CKPT_API int ckpt_history_open(const char *store, const char *job, ckpt_history **history);
CKPT_API size_t ckpt_history_count(const ckpt_history *history);
CKPT_API int ckpt_history_at(const ckpt_history *history, size_t index, ckpt_header *header);
CKPT_API void ckpt_history_close(ckpt_history *history);

typedef struct ckpt_snapshot ckpt_snapshot;

enum { CKPT_NEWEST = 0, CKPT_ALL_RANKS = -2 };

CKPT_API int ckpt_snapshot_open(const char *store, const char *job, uint64_t seq,
                                ckpt_snapshot **snapshot);

/* A snapshot's file under any name, such as one from `ckpt export`. */
CKPT_API int ckpt_snapshot_open_file(const char *path, ckpt_snapshot **snapshot);
CKPT_API void ckpt_snapshot_close(ckpt_snapshot *snapshot);

CKPT_API int ckpt_snapshot_header(const ckpt_snapshot *snapshot, ckpt_header *header);

/* The names of a rank's regions, or with CKPT_ALL_RANKS of any rank's, in the order stored. */
CKPT_API int ckpt_snapshot_regions(ckpt_snapshot *snapshot, int rank, char ***names);

/* ---- Views -----------------------------------------------------------------------------------
 * A view shows a region as an array of packed elements: built-in values, or structs whose fields
 * lie side by side with no padding. A region with no shape has one axis. Where each cell of a shape
 * holds several elements, they are one more axis, the fastest: the last, or in Fortran order the
 * first. Files, and the kinds that are typed buffers, are arrays of CKPT_BYTE. */

typedef struct ckpt_view ckpt_view;

enum { CKPT_AXES_MAX = 32 }; /* NumPy's limit */

/* With a rank, that rank's own part. With CKPT_ALL_RANKS, blocks form their global array, where the
 * lowest rank wins an overlap. A region that is shared or on one rank only is itself, and so is a
 * fixed parameter of up to 4 KiB that is equal on all ranks. Any other region gives a view with
 * `per_rank` set, which can be described but not read. */
CKPT_API int ckpt_view_open(ckpt_snapshot *snapshot, const char *name, int rank, ckpt_view **view);

/* One field of each struct, such as "position" or "cell.id". A field that is an array adds an axis,
 * the fastest. */
CKPT_API int ckpt_view_field(const ckpt_view *view, const char *field, ckpt_view **part);
CKPT_API void ckpt_view_close(ckpt_view *view);

typedef enum {
    CKPT_NUMBER_NONE,
    CKPT_NUMBER_SIGNED,
    CKPT_NUMBER_UNSIGNED,
    CKPT_NUMBER_REAL,
} ckpt_number_kind;

typedef union {
    int64_t i;
    uint64_t u;
    double real;
} ckpt_number;

/* What it points to lasts as long as the view. */
typedef struct {
    size_t struct_size;
    const char *name;
    const ckpt_type *type; /* of one element */
    size_t element_size;   /* packed */
    uint64_t count;        /* of elements */
    uint64_t stored_count; /* those that the ranks hold: another number with gaps or overlaps */
    size_t ndims;          /* 1 or more */
    uint64_t shape[CKPT_AXES_MAX];
    uint64_t start[CKPT_AXES_MAX]; /* where one rank's block lies in the global array; else 0 */
    const uint32_t *ranks;         /* that hold it, rising */
    size_t rank_count;
    ckpt_region_kind kind; /* memory that holds strings or custom types is CKPT_REGION_MEMORY too */
    ckpt_order order;
    bool buffer; /* its bytes are a typed buffer: see ckpt_view_buffer */
    bool shared, block;
    bool per_rank; /* the one axis then counts the elements of all ranks together */
    bool mixed;    /* per_rank, and the ranks' types differ: `type` is the first one's */
} ckpt_view_info;

CKPT_API int ckpt_view_describe(const ckpt_view *view, ckpt_view_info *info);

/* Arrays of integers, booleans and real floats have a range, unless they hold nothing but NaNs.
 * NaNs are counted in every float, those in structs and complex numbers too. */
typedef struct {
    size_t struct_size;
    ckpt_number min, max;
    uint64_t nans;
    ckpt_number_kind kind; /* of `min` and `max` */
} ckpt_stats;

/* As kept at the save, so no data is read. CKPT_ENOENT for a field: none are kept. */
CKPT_API int ckpt_view_stats(const ckpt_view *view, ckpt_stats *stats);

/* ---- Reading ---------------------------------------------------------------------------------
 * `ranges` has one range for each axis, or is NULL for everything. Elements come packed, in the
 * view's order: in Fortran order the first axis runs fastest. */

/* The `count` indices start, start + step, ... The step may be negative, but not 0. */
typedef struct {
    uint64_t start, count;
    int64_t step;
    bool single; /* it was written as one index, so NumPy drops the axis; reading ignores this */
} ckpt_range;

/* Parses NumPy's notation, with or without brackets: "5", "[-1, ::2]", "..., 10:20". Indices count
 * from 0. NULL and "" mean everything. Fills a range for each axis. */
CKPT_API int ckpt_view_slice(const ckpt_view *view, const char *text, ckpt_range *ranges);

/* A positive outcome: no rank's block holds some of these cells, and they read as zeroes. */
enum { CKPT_GAPS = 4 };

/* `size` is the room at `out`, in bytes: CKPT_ESPACE if it is too little. */
CKPT_API int ckpt_view_read(const ckpt_view *view, const ckpt_range *ranges, void *out,
                            size_t size);

/* Likewise as `count` doubles, for plots. A complex number gives its magnitude. CKPT_EMISMATCH for
 * structs. */
CKPT_API int ckpt_view_read_doubles(const ckpt_view *view, const ckpt_range *ranges, double *out,
                                    size_t count);

/* What a callback packed, a fixed parameter, a log's length and last bytes, or memory that holds
 * pointers. The caller frees it. CKPT_EMISMATCH unless the view has `buffer` set. */
CKPT_API int ckpt_view_buffer(const ckpt_view *view, ckpt_buffer **buffer);

/* Reads a slice of any size in batches of a few MiB, and ahead on threads of its own. */
typedef struct ckpt_cursor ckpt_cursor;

CKPT_API int ckpt_cursor_open(const ckpt_view *view, const ckpt_range *ranges,
                              ckpt_cursor **cursor);

/* The next *count elements, valid until the next call; 0 at the end. May return CKPT_GAPS. */
CKPT_API int ckpt_cursor_next(ckpt_cursor *cursor, const void **elements, size_t *count);
CKPT_API void ckpt_cursor_close(ckpt_cursor *cursor);

/* Fills `index`, which has room for each axis, with the place of the first element that holds a
 * NaN. CKPT_ENOENT: there is none. */
CKPT_API int ckpt_view_find_nan(const ckpt_view *view, uint64_t *index);

/* ---- Comparing ---- */

typedef struct {
    size_t struct_size;
    uint64_t count; /* of elements that differ; with none, the next three are 0 */
    double largest; /* |a - b|; infinite where only one is a NaN */
    uint64_t first[CKPT_AXES_MAX], largest_at[CKPT_AXES_MAX];
    uint64_t compared; /* elements that had to be read: the others lie in chunks of equal hash */
} ckpt_difference;

/* With both tolerances 0, elements are equal if their bits are. Otherwise numbers are equal if
 * |a - b| <= absolute + relative * max(|a|, |b|), and any NaN equals any other. The views may be
 * cut into different blocks. CKPT_EMISMATCH: their types, shapes or orders differ. */
CKPT_API int ckpt_view_compare(const ckpt_view *a, const ckpt_view *b, double absolute,
                               double relative, ckpt_difference *difference);

/* ---- NumPy ---- */

/* One packed element of a flat type as a Python literal in ASCII, as in the header of a .npy file:
 * `'<f8'` or `[('id', '<i4'), ('x', '<f8', (3,))]`. numpy.dtype(ast.literal_eval(text)) reads it.
 * NumPy has no bfloat16, so that is `[('bfloat16', '<u2')]`. The caller free()s the text. */
CKPT_API int ckpt_type_numpy(const ckpt_type *type, char **text);

#ifdef __cplusplus
}
#endif

#endif
