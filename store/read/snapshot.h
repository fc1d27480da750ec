/* A reader's insides: the snapshot's parts, and connections to its files that threads take turns
 * with. */
#ifndef STORE_READ_SNAPSHOT_H
#define STORE_READ_SNAPSHOT_H

#include "store/read/header.h"

#include <pthread.h>

enum { STORE_IDLE_FILES = 48 }; /* bounds the descriptors that a reader keeps */

typedef struct {
    uint64_t identity;
    /* The rest is read when first needed, and then never changes. */
    bool loaded;
    uint64_t buckets;
    store_pack *packs; /* rising by id */
    size_t pack_count;
    uint64_t used;
} store_part;

struct store_reader {
    const store_folder *folder;
    store_folder own_folder; /* when opened by path */
    char name[NAME_MAX + 1];
    store_header header;
    store_part *parts;
    size_t part_count;
    uint32_t *part_of_rank;
    store_ahead *ahead;

    pthread_mutex_t lock;             /* for the parts' loading, and for what follows */
    store_db *idle[STORE_IDLE_FILES]; /* the latest used comes last */
    size_t idle_count;
    store_map types; /* from ids to retained types */
};

/* The file that holds a part, or with a `pack` that is not 0, that pack. */
store_file store_file_of(const store_reader *reader, const store_part *part, uint64_t pack);

/* A connection for this thread alone. Giving it back takes nullptr, and passes `rc` through. */
int store_borrow(store_reader *reader, store_file file, store_db **db);
int store_give_back(store_reader *reader, store_db *db, int rc);

int store_load_part(store_reader *reader, store_part *part);

/* A rank's row and its loaded part. */
typedef struct {
    uint32_t rank;
    store_part *part;
    store_ranks_row row;
} store_rank;

int store_find_rank(store_reader *reader, uint32_t rank, store_rank *found);
int store_read_slab(store_reader *reader, const store_rank *rank, uint64_t index, store_slab *slab);

/* nullptr if the part does not list it. */
const store_pack *store_find_pack(const store_part *part, uint64_t id);

typedef struct {
    uint64_t offset, bytes;
    store_stats stats;
} store_region;

/* CKPT_ENOENT if the rank has no region of that name. */
int store_find_entry(store_reader *reader, const store_rank *rank, const char *name,
                     store_region *region);

#endif
