/* One host's part of a save. */
#ifndef STORE_WRITER_H
#define STORE_WRITER_H

#include "libckpt/data/layout.h"
#include "store/job.h"

typedef struct {
    uint64_t epoch;      /* the owner's */
    bool embedded;       /* the owner's own part, which goes inside the snapshot's file */
    uint64_t base;       /* whose chunks may be referenced, or 0; a damaged one is passed over */
    uint64_t newest;     /* where carried entries come from, or 0 */
    bool self_contained; /* with `embedded`: every chunk goes inside the snapshot's file too */
} store_save;

typedef struct store_writer store_writer;

/* No I/O. `job` must outlive the writer. */
int store_writer_new(const store_job *job, const store_save *save, store_writer **writer);

/* Any number of threads may make the next three calls at once; a rank's comes before its others.
 * Ranks need not be neighbours, and slabs may come in any order. */
int store_writer_add_rank(store_writer *writer, uint32_t rank, ckpt__layout *layout);

/* Stores the slab that covers the rank's stream from `offset`. The slab is free on return. */
int store_writer_put(store_writer *writer, uint32_t rank, uint64_t offset, const void *slab);

/* Stores the rank's carried entries: by reference where the base has them, else by copying. */
int store_writer_carry(store_writer *writer, uint32_t rank);

/* Checks that every chunk came, makes the part durable, and packs a description for store_commit
 * whose size does not grow with the chunks. `statistics`, which may be nullptr, is kept as it is: a
 * CKPT_NODE_STATS, then a CKPT_PROC_STATS for each rank. */
int store_writer_finish(store_writer *writer, const ckpt_buffer *statistics, ckpt_buffer *part);

/* Deletes the files of a part that was not finished. Takes nullptr. */
void store_writer_free(store_writer *writer);

#endif
