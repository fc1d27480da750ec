/* The snapshot that a save builds on: which chunks it has, and which of its packs may be referenced
 * again. It only ever saves work, so whatever cannot be read is treated as absent. Threads may
 * share it. */
#ifndef STORE_WRITE_BASE_H
#define STORE_WRITE_BASE_H

#include "store/read/snapshot.h"

typedef struct {
    store_pack pack;  /* with what this save uses of it */
    uint64_t to_move; /* bytes to write anew rather than reference, so that it ages out */
    bool present;
} store_base_pack;

typedef struct {
    const store_job *job;
    uint64_t seq;
    pthread_mutex_t lock;
    store_reader *reader;
    store_map planned_parts;
    store_map pack_numbers; /* from an id to its place in `packs`, plus one */
    store_base_pack *packs;
    size_t pack_count;
} store_base;

/* Where one rank's chunks are listed in the base. All zeroes is an index of none. */
typedef struct {
    store_rank rank;
    store_map chunks; /* from the start of a hash to the chunk's number, plus one */
} store_base_index;

/* A thread's latest list of chunks. Only `index` needs to start as nullptr. */
typedef struct {
    const store_base_index *index;
    uint64_t number;
    store_slab slab;
} store_base_cursor;

void store_base_init(store_base *base, const store_job *job, uint64_t seq);
void store_base_destroy(store_base *base);

void store_base_index_rank(store_base *base, uint32_t rank, store_base_index *index);

/* The base's record of a chunk with this hash and length, or nullptr. */
const store_chunk *store_base_find(store_base *base, const store_base_index *index,
                                   store_base_cursor *cursor, const store_chunk *chunk);

/* Whether this save may refer to a chunk that was found. If so, that is counted as done. */
bool store_base_refer(store_base *base, const store_chunk *found);

#endif
