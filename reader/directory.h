/* For going through thousands of small regions. The store searches its file for each name, and
 * decodes a chunk for each read, so a snapshot that has been listed keeps both in memory. */
#ifndef READER_DIRECTORY_H
#define READER_DIRECTORY_H

#include "reader/snapshot.h"

/* Leaves the snapshot without a directory if that would be too large, or cannot be read. */
void ckpt__directory_make(ckpt_snapshot *snapshot);
void ckpt__directory_free(ckpt__directory *directory);

/* As store_reader_holders. */
int ckpt__directory_holders(ckpt_snapshot *snapshot, const char *name, ckpt__holders *holders);

/* As store_reader_stats. */
int ckpt__directory_stats(ckpt_snapshot *snapshot, uint32_t rank, const char *name,
                          store_stats *stats);

/* As store_reader_read, for bytes that `entry` holds. */
int ckpt__directory_read(ckpt_snapshot *snapshot, uint32_t rank, const ckpt__entry *entry,
                         uint64_t offset, size_t bytes, void *out);

#endif
