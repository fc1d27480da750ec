/* The new packs of one part. SQLite writes a file from one thread at a time, so threads that meet
 * at one pack spread over a few. */
#ifndef STORE_WRITE_PACKS_H
#define STORE_WRITE_PACKS_H

#include "store/db/db.h"

#include <pthread.h>

enum { STORE_LANES = 4 };

typedef struct {
    pthread_mutex_t lock;
    store_pack pack; /* with id 0 until its file is begun */
    store_db *db;
    int status; /* after a failure, every thread gets the same error */
    char problem[CKPT__ERROR_MAX];
} store_lane;

typedef struct {
    const store_job *job;
    store_lane lanes[STORE_LANES];
    _Atomic uint64_t expected; /* the bytes of the ranks so far */
    _Atomic int64_t slack;     /* microseconds that a slow disk has left for compressing harder */
} store_packs;

/* A chunk's stored bytes, and the record that learns where they went. */
typedef struct {
    const unsigned char *data;
    store_chunk *chunk;
} store_piece;

void store_packs_init(store_packs *packs, const store_job *job);

/* Without `keep`, deletes the files. */
void store_packs_destroy(store_packs *packs, bool keep);

/* `lane` is where this thread wrote last, and starts as 0. */
int store_packs_write(store_packs *packs, size_t *lane, const store_piece *pieces, size_t count);

/* Adds the pieces to any file's stream. */
int store_append_pieces(store_db *db, uint64_t pack, const store_piece *pieces, size_t count);

/* Whether the disk is so slow that `bytes` are better compressed thoroughly. */
bool store_packs_spend_slack(store_packs *packs, size_t bytes);

/* Sets every pack's last pages on their way, so that the disk works while the caller does. */
int store_packs_complete(store_packs *packs);

/* Syncs each pack, but not their folder. */
int store_packs_finish(store_packs *packs);

#endif
