/* The job's record: the little about it that changes. It names the run, the next SEQ, and the
 * snapshots that should exist, with their marks. It is kept twice, so that either may be lost. */
#ifndef STORE_READ_RECORD_H
#define STORE_READ_RECORD_H

#include "store/io/folder.h"

enum { STORE_RECORD_COPIES = 2 };
extern const char *const store_record_names[STORE_RECORD_COPIES];

/* Leaves out the snapshots whose SEQs are keys of `omitted`. */
int store_record_pack(const store_catalog *catalog, const store_map *omitted, ckpt_buffer *content);

/* Fills a catalog whose snapshots have only their SEQs and marks. With no sound copy its generation
 * is 0, and it has a problem unless there is no copy at all. */
int store_record_read(const store_job *job, store_catalog *record);

/* ---- catalog.c ---- */

/* With `files`, as an owner needs it. */
int store_catalog_load(const store_job *job, bool files, store_catalog *catalog);

/* Reads a snapshot that the catalog does not have, or could not read, for an owner. */
int store_catalog_refresh(const store_job *job, store_catalog *catalog, uint64_t seq);

/* The snapshot with that SEQ, which is made if there is none. Others may move. */
int store_catalog_place(store_catalog *catalog, uint64_t seq, store_snapshot **snapshot);

void store_snapshot_clear(store_snapshot *snapshot);

#endif
