/* What a snapshot's file says of the snapshot as a whole. */
#ifndef STORE_READ_HEADER_H
#define STORE_READ_HEADER_H

#include "store/db/db.h"

typedef struct {
    store_info info;
    /* The run and marks at the commit, which stand in for the job's record if that is lost. */
    uint64_t run_start, origin;
    char *once;
    unsigned marks;
    uint64_t identity, parts, needs;
} store_header;

/* Makes a copy that owns its strings and buffers. */
int store_header_from_row(const store_header_row *row, store_header *header);
void store_header_clear(store_header *header);

/* Opens a snapshot's file and reads its header. With `seq` 0, it may be any snapshot. */
int store_header_open(const store_folder *folder, const char *name, uint64_t seq, store_db **db,
                      store_header *header);
int store_header_open_seq(const store_job *job, uint64_t seq, store_db **db, store_header *header);

/* The snapshot's own file, then those that it needs, rising by id. The caller frees the array. */
int store_header_files(store_db *db, const store_header *header, store_file **files, size_t *count);

#endif
