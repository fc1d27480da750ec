/* Reads a snapshot, checking all that it returns. Any number of threads may share a reader. Time
 * and memory follow what is asked for, not the snapshot's size. */
#ifndef STORE_READER_H
#define STORE_READER_H

#include "libckpt/data/layout.h"
#include "store/job.h"

typedef struct store_reader store_reader;

/* `job` must outlive the reader. */
int store_reader_open(const store_job *job, uint64_t seq, store_reader **reader);
void store_reader_close(store_reader *reader);

const store_info *store_reader_info(const store_reader *reader);

/* The caller releases the layout, and clears the holders. */
int store_reader_layout(store_reader *reader, uint32_t rank, ckpt__layout **layout);
int store_reader_holders(store_reader *reader, const char *name, ckpt__holders *holders);

/* Any range of a rank's stream. Holes are left as they were. Whole slabs are the fast case. */
int store_reader_read(store_reader *reader, uint32_t rank, uint64_t offset, size_t bytes,
                      void *out);

#endif
