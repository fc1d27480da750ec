/* A writer's insides.
 *
 * Chunks go to packs as they come, and each slab's list to the part's file once it is complete, so
 * memory does not grow with the state. Regions are written last, when their statistics are known.
 * An embedded part's file is a draft in the owner's work folder, which store_commit completes. */
#ifndef STORE_WRITE_PART_H
#define STORE_WRITE_PART_H

#include "store/write/base.h"
#include "store/write/listing.h"
#include "store/write/packs.h"
#include "store/writer.h"

/* A slab whose chunks have not all come. */
typedef struct {
    store_slab slab;
    uint32_t present; /* a bit for each chunk */
} store_open_slab;

typedef struct {
    uint64_t rank;
    ckpt__layout *layout;
    const store_listing *listing;
    uint64_t *type_ids;   /* for each pattern */
    store_tally *tallies; /* for each region */
    store_seam *seams;    /* before each chunk, if a region of structs spans chunks */
    store_open_slab **open_slabs;
    bool *slab_done;
    uint64_t slabs_left;
    store_base_index base;
} store_stream;

typedef struct store_workspace store_workspace;

struct store_writer {
    const store_job *job;
    store_save save;
    store_base base;
    store_packs packs;
    bool finished;

    pthread_mutex_t lock; /* for what follows, and for the streams' tallies and slabs */
    int status;           /* the first failure, which ends the part */
    char problem[CKPT__ERROR_MAX];
    uint64_t identity;
    store_folder work;
    const store_folder *folder; /* with `name`, the part's file, once it is begun */
    char name[STORE_FILE_NAME];
    store_db *db;
    store_stream **streams;
    size_t stream_count;
    store_map streams_by_rank, type_ids, written_types;
    store_reader *newest;
    store_workspace *workspaces;
};

/* Locking fails, and leaves the lock held, once the part has failed. Unlocking passes `rc` through,
 * and notes a failure. */
int store_writer_lock(store_writer *writer);
int store_writer_unlock(store_writer *writer, int rc);

/* Whether chunks go inside the snapshot's file. */
bool store_writer_inlines(const store_writer *writer);

/* ---- chunks.c ---- */

/* Both take a bit for each of the slab's chunks to deal with. The second stores those that need no
 * bytes, given their `known` records, and clears their bits. */
int store_put_slab(store_writer *writer, store_stream *stream, uint64_t number,
                   const unsigned char *slab, uint32_t chunks);
int store_refer_slab(store_writer *writer, store_stream *stream, uint64_t number,
                     const store_slab *known, uint32_t *chunks);

void store_free_workspaces(store_workspace *first);

/* ---- entries.c: called with the lock held ---- */

int store_write_patterns(store_writer *writer, store_stream *stream);

/* Writes every rank and region, and the index of their names. The streams are in order. */
int store_write_entries(store_writer *writer, uint64_t *buckets, uint64_t *nans);

#endif
