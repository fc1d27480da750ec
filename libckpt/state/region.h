/* A region, and the state that holds the regions: what the files of this folder share. */
#ifndef CKPT_STATE_REGION_H
#define CKPT_STATE_REGION_H

#include <sys/queue.h>

#include "libckpt/data/buffer.h"
#include "libckpt/data/error.h"
#include "libckpt/data/type.h"
#include "libckpt/state/catalog.h"
#include "libckpt/state/file.h"

/* Where a region's value lies in the snapshot on offer. It lasts from the check to the apply. */
typedef struct {
    bool found;
    uint32_t rank;
    uint64_t offset, bytes;
    uint64_t count;             /* in the program's type; a log's length */
    const ckpt_type *view;      /* the program's type, with its fields in the stored order */
    struct ckpt__piece *pieces; /* for a block, in place of the five above */
    size_t npieces;
    ckpt_buffer loaded; /* the stored bytes of a region that is a buffer */
} ckpt__origin;

typedef struct ckpt__region {
    struct ckpt__region *previous, *next;
    TAILQ_ENTRY(ckpt__region) of_kind;
    ckpt_region_kind kind;
    unsigned flags;
    /* Owns the type and the shape. The rest is as of the latest capture. */
    ckpt__entry entry;

    void *data; /* with `pointer`, both are as last read */
    size_t count;
    void **pointer;
    size_t *counter;
    uint32_t auto_extent;         /* which extent follows the count, from 1; 0: none */
    uint64_t *before, *allocated; /* a block's leading ghosts and extents in memory; in the shape */
    const ckpt_type *interior;    /* all of a block's cells, if it has ghosts */

    ckpt_save_fn *save;
    ckpt_load_fn *load;
    void *context;

    ckpt__file *file;
    uint64_t inherited; /* a log's length when it was protected */

    ckpt_buffer packed; /* what a save stores, unless that comes from `data` or the file */
    uint64_t since;     /* the first capture that held the present value; 0: none did */
    uint64_t estimate;  /* its share of the state's */

    size_t place;  /* its entry in the state's layout, if it has one */
    bool left_out; /* of the latest capture: an optional file that is missing */
    bool steady;   /* only a call can change its entry, so captures do not look at it */
    bool restless; /* a call came while it was steady, and more are likely to */

    struct ckpt__region *next_shared;

    ckpt__origin origin;
    bool deferred;    /* a stored region that waits, in `packed`, to be protected */
    bool overwritten; /* by a load, which may have been abandoned */
    bool restored;
    char name[];
} ckpt__region;

/* An entry of the layout, in brief: filling a slab with small regions reads nothing else. */
typedef struct {
    uint64_t offset, bytes; /* no bytes if it is carried */
    const void *memory;     /* if it is steady, and small enough for one plain copy */
    ckpt__region *region;
} ckpt__captured;

enum { CKPT__REGION_KINDS = CKPT_REGION_FIXED + 1 };

struct ckpt__state {
    ckpt__state_hooks hooks;
    ckpt__region *first, *last;                                    /* in the order of protection */
    TAILQ_HEAD(ckpt__kin, ckpt__region) kinds[CKPT__REGION_KINDS]; /* likewise, for each kind */
    ckpt__names regions;
    ckpt__names ignored, deferred; /* each item is its own name */
    bool defer_all;
    bool resumed;
    bool locked;       /* a capture or a load callback is running: the regions must not change */
    bool hook_running; /* the regions may change, but no capture may begin */
    ckpt_capture_fn *hook;
    void *hook_context;
    uint64_t estimate, announced; /* bytes of stream: now, and as the job last heard */

    ckpt__layout *layout;     /* of the latest capture */
    bool listed;              /* the three lists below agree with the regions and the layout */
    ckpt__captured *captured; /* for each of its entries */
    ckpt__region **watched;   /* those that are not steady */
    size_t watched_count;
    ckpt__region *shared; /* the first of those that the ranks compare */
    uint64_t durable;     /* the capture that entries may be carried from; 0: none */

    ckpt__catalogs catalogs;
    bool checked;          /* a snapshot may have left something with the regions */
    uint64_t read_seq;     /* the snapshot that ckpt_read took data from before the resume */
    uint64_t restored_seq; /* 0: none */
};

/* ---- region.c ---- */

/* The job's state; the second refuses while the regions must not change. */
int ckpt__state_of(ckpt_job *job, ckpt__state **state);
int ckpt__state_to_change(ckpt_job *job, ckpt__state **state);

/* A region that the program has protected, to be changed. */
int ckpt__region_to_change(ckpt_job *job, const char *name, ckpt__state **state,
                           ckpt__region **region);

int ckpt__check_region_name(const char *name);

/* Copies `model`, taking its file and buffer, on an error too. */
int ckpt__region_new(const char *name, ckpt__region *model, ckpt__region **region);
void ckpt__region_free(ckpt__region *region);

/* Insertion frees and replaces a region of the same name; removal frees. */
int ckpt__region_insert(ckpt__state *state, ckpt__region *region);
void ckpt__region_remove(ckpt__state *state, ckpt__region *region);

/* Keeps the job informed of the state's size, after a change to this region. */
void ckpt__region_account(ckpt__state *state, ckpt__region *region);

/* Whether the region is shared, and so left to rank 0 by this rank. */
bool ckpt__region_left_to_first(const ckpt__state *state, const ckpt__region *region);

void ckpt__origin_clear(ckpt__origin *origin);

/* Puts the region's name before the error's text. Returns `rc`, which may be no error. */
int ckpt__about(int rc, const char *name);

/* Makes a call of the program's callback, and gives its result as ours. The error's text is emptied
 * first, so any text afterwards comes from a call that the callback made. */
#define ckpt__callback(call, which) \
    (ckpt__set_error(0, "%s", ""), ckpt__callback_result(call, which))
int ckpt__callback_result(int result, const char *which);

CKPT__PRINTF(3)
void ckpt__state_log(const ckpt__state *state, ckpt_log_level level, const char *format, ...);

/* ---- shape.c ---- */

/* Reads a memory region's address and count, checks them against its shape, and brings its entry
 * up to date. */
int ckpt__region_measure(ckpt__region *region);

/* A type that selects a box of a block's memory. Lists are slowest first, and `corner` counts from
 * the block's first cell. nullptr if the box is all of the memory. */
int ckpt__block_box_type(const ckpt__region *region, const uint64_t *corner,
                         const uint64_t *extents, const ckpt_type *cell, const ckpt_type **type);

/* ---- capture.c ---- */

int ckpt__run_capture_hook(ckpt__state *state);

/* ---- match.c ---- */

/* Sets the origin of a region. CKPT_EMISMATCH if the snapshot cannot give it a value. */
int ckpt__match(ckpt__state *state, ckpt__source *source, ckpt__region *region);

/* The same, given the stored entry. */
int ckpt__match_entry(ckpt__region *region, uint32_t rank, const ckpt__entry *stored);

int ckpt__refuse_rank_count(const ckpt__state *state, const ckpt__source *source);

/* ---- explain.c ---- */

#define CKPT__START_ANEW "start a new run with `ckpt-restart --fresh`"

/* "100 x double, shaped 10 x 10", "a file". Returns `text`. */
enum { CKPT__ENTRY_TEXT = 512 };
char *ckpt__entry_text(const ckpt__entry *entry, char text[CKPT__ENTRY_TEXT]);

/* CKPT_EMISMATCH, with both descriptions, the `detail` if any, and the ways on. */
int ckpt__mismatch(const ckpt__region *region, const ckpt__entry *stored, const char *detail);

/* Compares values with the origin's loaded ones: CKPT_EMISMATCH shows both. */
int ckpt__compare_loaded(ckpt__region *region, const void *data, size_t count);

/* ---- restore.c ---- */

/* Drops all that the check and the load of a snapshot left with the regions. */
void ckpt__forget_snapshot(ckpt__state *state);

/* Gives a new region the value of the deferred one that it is about to replace. */
int ckpt__region_adopt(ckpt__state *state, ckpt__region *region, const ckpt__region *deferred);

int ckpt__run_load(ckpt__state *state, ckpt_load_fn *load, void *context, ckpt_buffer *buffer);

#endif
