/* Reads a snapshot, checking all that it returns. Any number of threads may share a reader. Time
 * and memory follow what is asked for, not the snapshot's size. */
#ifndef STORE_READER_H
#define STORE_READER_H

#include "libckpt/data/layout.h"
#include "store/job.h"

typedef struct store_reader store_reader;

/* `job` must outlive the reader. */
int store_reader_open(const store_job *job, uint64_t seq, store_reader **reader);

/* Opens a snapshot's file under any name. The files that it needs, if any, lie beside it. */
int store_reader_open_path(const char *path, store_reader **reader);
void store_reader_close(store_reader *reader);

const store_info *store_reader_info(const store_reader *reader);

/* The caller releases the layout, and clears the holders. */
int store_reader_layout(store_reader *reader, uint32_t rank, ckpt__layout **layout);
int store_reader_holders(store_reader *reader, const char *name, ckpt__holders *holders);

/* Any range of a rank's stream. Holes are left as they were. Whole slabs are the fast case. */
int store_reader_read(store_reader *reader, uint32_t rank, uint64_t offset, size_t bytes,
                      void *out);

/* ---- For tools that look inside ---- */

typedef enum { STORE_NO_RANGE, STORE_SIGNED, STORE_UNSIGNED, STORE_REAL } store_range_kind;

typedef union {
    int64_t i;
    uint64_t u;
    double real;
} store_number;

/* Arrays of integers, booleans and real floats have a range, unless they hold nothing but NaNs.
 * NaNs are counted in every float: in fields of structs, and in each half of a complex number. */
typedef struct {
    store_range_kind kind;
    store_number min, max;
    uint64_t nans;
} store_stats;

/* As kept at the save. CKPT_ENOENT: the rank has no such region. */
int store_reader_stats(store_reader *reader, uint32_t rank, const char *name, store_stats *stats);

/* Those of all the layout's entries. `*stats` starts as nullptr; free it after an error too. */
int store_reader_layout_with_stats(store_reader *reader, uint32_t rank, ckpt__layout **layout,
                                   store_stats **stats);

enum { STORE_HASH_BYTES = 16 };

/* Two chunks hold the same bytes if `hash` and `bytes` are equal. */
typedef struct {
    unsigned char hash[STORE_HASH_BYTES];
    uint32_t bytes;
    uint32_t stored_bytes; /* 0: all zeroes, which take no room */
    store_file file;       /* where it lives */
} store_chunk_info;

/* Describes `count` chunks of a rank's stream, from the one at `first` * CKPT__CHUNK. */
int store_reader_chunks(store_reader *reader, uint32_t rank, uint64_t first, size_t count,
                        store_chunk_info *chunks);

/* A part is what one host saved. Replaces the contents of `statistics` with what
 * store_writer_finish was given. */
size_t store_reader_parts(const store_reader *reader);
int store_reader_statistics(store_reader *reader, size_t part, ckpt_buffer *statistics);

/* The snapshot's own file, then all that it needs. The caller frees the array. */
int store_reader_files(store_reader *reader, store_file **files, size_t *count);

typedef struct {
    const char *file, *problem; /* these and `region` are valid during the call */
    int status;
    int64_t rank;       /* -1: no one rank */
    const char *region; /* nullptr: all that the file describes */
} store_damage;

typedef void store_damage_fn(void *context, const store_damage *damage);

/* Reads everything, and reports each region that a file spoils, once. Returns the first error. */
int store_reader_verify(store_reader *reader, store_damage_fn *report, void *context);

#endif
