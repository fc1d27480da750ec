/* The tables of snapshot and part files, each with the struct that one of its rows fills.
 * docs/format.md is the specification. */
#ifndef STORE_DB_SCHEMA_H
#define STORE_DB_SCHEMA_H

#include "libckpt/data/buffer.h"
#include "store/io/basics.h"
#include "store/reader.h"

/* The numbers enter the digests. */
typedef enum {
    STORE_HEADER,
    STORE_PARTS,
    STORE_NEEDS,
    STORE_PART,
    STORE_RANKS,
    STORE_TYPES,
    STORE_PATTERNS,
    STORE_ENTRIES,
    STORE_NAMES,
    STORE_SLABS,
    STORE_TABLES,
} store_table_id;

typedef struct {
    const unsigned char *data;
    size_t size;
} store_bytes;

static inline store_bytes store_bytes_of(const ckpt_buffer *buffer)
{
    return buffer ? (store_bytes){buffer->bytes, buffer->size} : (store_bytes){};
}

typedef struct {
    store_info info; /* but for its buffers */
    store_bytes command, launcher, variables;
    char *command_line, *once;
    uint64_t identity, run_start, origin, parts, needs;
    uint32_t marks;
} store_header_row;

typedef struct {
    uint64_t identity;
    store_bytes ranks;
} store_parts_row;

typedef struct {
    uint64_t file, bytes;
    uint32_t kind;
} store_needs_row;

typedef struct {
    uint64_t buckets;
    store_bytes packs, statistics;
} store_part_row;

typedef struct {
    uint64_t first_entry, entries, patterns, end;
} store_ranks_row;

typedef struct {
    char *text;
    store_bytes description;
} store_types_row;

typedef struct {
    uint32_t kind, spread, order, range;
    uint64_t type, count, bytes;
    store_bytes extents;
    char *shape;
} store_patterns_row;

typedef struct {
    uint32_t rank;
    uint64_t offset;
    char *names;
    store_bytes list, min, max, nans;
} store_entries_row;

/* Of both `names` and `slabs`. */
typedef struct {
    store_bytes list;
} store_list_row;

typedef enum {
    STORE_COLUMN_INT64, /* or uint64_t, by its bits */
    STORE_COLUMN_UINT32,
    STORE_COLUMN_BOOL,
    STORE_COLUMN_DOUBLE,
    STORE_COLUMN_TEXT,
    STORE_COLUMN_BYTES,
} store_column_kind;

typedef struct {
    const char *name;
    store_column_kind kind;
    size_t offset;
} store_column;

enum { STORE_COLUMNS_MAX = 32 };

typedef struct {
    const char *name;
    const store_column *columns;
    size_t count;
} store_table;

extern const store_table store_tables[STORE_TABLES];
extern const char store_segments_sql[], store_views_sql[];

/* ---- What the blobs hold ---- */

enum {
    STORE_SLAB_CHUNKS = CKPT__SLAB / CKPT__CHUNK,
    STORE_CHUNK_RECORD = 64,
    STORE_PACK_RECORD = 24,
    STORE_NAME_RECORD = 6,
    STORE_RANK_RECORD = 4,
    STORE_REGION_FIELD = 3, /* a region's record has two: its pattern and its start */
    STORE_REGION_RECORD = 2 * STORE_REGION_FIELD,
    STORE_GROUP_MAX = 256, /* regions in a row of `entries`: looking one up reads them all */
};

/* Of some values. The ends are in a form that compares as int64_t whatever the type: see stats.h.
 */
typedef struct {
    int64_t min, max;
    uint64_t nans;
} store_tally;

typedef struct {
    store_hash hash;
    uint64_t pack; /* 0: the file that holds this record */
    uint64_t offset;
    uint32_t stored_bytes, bytes;
    uint32_t form; /* how the bytes were read for the tally; 0: there is none */
    store_tally tally;
} store_chunk;

typedef struct {
    store_chunk chunks[STORE_SLAB_CHUNKS];
    size_t count;
} store_slab;

typedef struct {
    uint64_t id, bytes;
    uint64_t used; /* by the part that lists it */
} store_pack;

void store_chunk_encode(const store_chunk *chunk, unsigned char *record);
store_chunk store_chunk_decode(const unsigned char *record);
void store_pack_encode(const store_pack *pack, unsigned char *record);
store_pack store_pack_decode(const unsigned char *record);

/* A slab's number takes 32 bits of its row's key. */
#define STORE_STREAM_MAX ((uint64_t)CKPT__SLAB << 32)

/* How many chunks a slab has, in a stream of `end` bytes that reaches it. */
static inline size_t store_slab_chunks(uint64_t end, uint64_t slab)
{
    return howmany(MIN(end - slab * CKPT__SLAB, CKPT__SLAB), CKPT__CHUNK);
}

static inline uint32_t store_name_key(const char *name)
{
    return (uint32_t)(store_key_of(name, strlen(name)) >> 32);
}

static inline size_t store_bucket_of(uint32_t key, uint64_t buckets)
{
    return key * buckets >> 32;
}

/* Of a slab's or a pattern's row. */
static inline uint64_t store_rank_key(uint32_t rank, uint64_t number)
{
    return (uint64_t)rank << 32 | number;
}

#endif
