/* What one rank's capture holds, and where.
 *
 * A capture is a stream of packed bytes, cut into chunks on a fixed grid. A region of a chunk or
 * more starts on a grid line and has its chunks to itself, so that it hashes alike wherever it
 * lies. Smaller ones are packed tight and never cross a line. So each chunk is a filled prefix
 * followed by a hole, which nobody reads. */
#ifndef CKPT_DATA_LAYOUT_H
#define CKPT_DATA_LAYOUT_H

#include <ckpt.h>

enum {
    CKPT__CHUNK = 64 << 10,
    CKPT__SLAB = 2 << 20, /* the unit of staging: a whole number of chunks, on its own grid */
    CKPT__DIMS_MAX = CKPT_DIMS_MAX,
};

/* The numbers of both enums are stored. */
typedef enum {
    CKPT__ARRAY,  /* `count` packed elements of a flat type */
    CKPT__BUFFER, /* the bytes of a typed buffer: from a callback, or of a type that is not flat */
    CKPT__FILE,   /* a file's bytes */
    CKPT__LOG,    /* the bytes of a typed buffer: a growing file's length and last bytes */
    CKPT__FIXED,  /* the bytes of a typed buffer: a parameter's value */
} ckpt__kind;

typedef enum {
    CKPT__PRIVATE,
    CKPT__SHARED, /* the same on all ranks: only rank 0's entry has bytes */
    CKPT__BLOCK,  /* a block of a global array, without its ghost cells */
} ckpt__spread;

typedef struct {
    char *name;
    ckpt__kind kind;
    ckpt__spread spread;
    const ckpt_type *type; /* retained */
    uint64_t count;
    uint64_t offset, bytes; /* in the stream */
    ckpt_order order;
    uint32_t ndims;  /* 0: no shape was given */
    uint64_t *shape; /* one allocation: ndims extents, then for a block `global` and `start` */
    uint64_t *global, *start;
    bool carried; /* not in the slabs: the job's newest snapshot has it under this name and rank */
} ckpt__entry;

/* Callbacks, files and logs have the type CKPT_BYTE, and count the bytes of the buffer, the file
 * and the log. A job carries only entries of a chunk or more. */

/* Entries list extents in their own order. This is the index of the `i`th slowest in memory. */
uint32_t ckpt__axis(const ckpt__entry *entry, uint32_t i);

ckpt_region_kind ckpt__entry_kind(const ckpt__entry *entry);

/* Lists extents, then for a block global extents and starts. Returns how many numbers that is. */
size_t ckpt__list_shape(const ckpt__entry *entry, uint64_t *list);

/* Makes the entry borrow its shape from such a list, and returns the same. */
size_t ckpt__point_at_shape(ckpt__entry *entry, uint64_t *list);

/* Alike entries describe the same sort of value. Equal ones agree in all but their offsets. */
bool ckpt__entry_alike(const ckpt__entry *a, const ckpt__entry *b);
bool ckpt__entry_equal(const ckpt__entry *a, const ckpt__entry *b);

/* Holds the names and shapes of a list of entries, in a few large blocks. */
typedef struct ckpt__arena ckpt__arena;

/* Counted, and immutable once built, so threads may share it. Entries rise by offset. */
typedef struct {
    ckpt__entry *entries;
    size_t count;
    ckpt__arena *arena;
    uint64_t end;   /* of the stream */
    uint64_t bytes; /* without the holes */
    _Atomic size_t references;
    void *_Atomic memo; /* what the store has worked out from it; freed with it */
    void (*free_memo)(void *memo);
} ckpt__layout;

ckpt__layout *ckpt__layout_new(void);
ckpt__layout *ckpt__layout_retain(ckpt__layout *layout);
void ckpt__layout_release(ckpt__layout *layout);

/* Appends a copy of `entry` at the next offset that the grid allows. Refuses one whose kind, type,
 * count, shape and bytes do not agree. */
int ckpt__layout_add(ckpt__layout *layout, const ckpt__entry *entry);

/* The index of the first entry that ends after `offset`, or `count`. */
size_t ckpt__layout_seek(const ckpt__layout *layout, uint64_t offset);

/* Unpacking trusts nothing: it builds the layout again through ckpt__layout_add. */
int ckpt__layout_pack(const ckpt__layout *layout, ckpt_buffer *buffer);
int ckpt__layout_unpack(ckpt_buffer *buffer, ckpt__layout **layout);

/* One name across a snapshot's ranks, rising by rank. The entries keep their stored offsets. */
typedef struct {
    ckpt__entry *entries;
    uint32_t *ranks;
    size_t count;
    ckpt__arena *arena;
} ckpt__holders;

int ckpt__holders_add(ckpt__holders *holders, uint32_t rank, const ckpt__entry *entry);
int ckpt__holders_pack(const ckpt__holders *holders, ckpt_buffer *buffer);
int ckpt__holders_unpack(ckpt_buffer *buffer, ckpt__holders *holders);
void ckpt__holders_clear(ckpt__holders *holders);

#endif
