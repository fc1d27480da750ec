/* A job's regions: how they become a capture, and how a snapshot becomes them again.
 * No sockets and no threads: the job supplies slabs to fill and a source to read. */
#ifndef CKPT_STATE_STATE_H
#define CKPT_STATE_STATE_H

#include "libckpt/data/layout.h"

/* A snapshot on offer. Each call may fail with CKPT_EDAMAGED, which makes all ranks fall back. */
typedef struct {
    uint32_t rank;
    uint64_t offset, bytes;
} ckpt__extent;

/* Takes verified bytes of extents[index], starting `at` bytes into it. Pieces come in order, and
 * may end inside an element. */
typedef int ckpt__sink(void *context, size_t index, uint64_t at, const void *data, size_t bytes);

typedef struct ckpt__source {
    uint64_t seq;
    int64_t step;
    uint32_t ranks;
    /* The caller releases the layout, and clears the holders. */
    int (*layout)(struct ckpt__source *, uint32_t rank, ckpt__layout **layout);
    int (*holders)(struct ckpt__source *, const char *name, ckpt__holders *holders);
    /* Reads ahead, and joins neighbouring extents of a rank: pass many at once, rising. */
    int (*fetch)(struct ckpt__source *, const ckpt__extent *, size_t count, ckpt__sink *, void *);
} ckpt__source;

/* What the regions need from their job. */
typedef struct {
    uint32_t rank, size;
    void *job;
    /* The snapshot that ckpt_resume will restore or has restored; nullptr for a fresh start. Before
     * the resume the first call is collective. CKPT_EORDER after the first step or save. */
    int (*source)(void *job, ckpt__source **source);
    /* The state now takes about this many bytes of stream: staging can be made ready. */
    void (*resized)(void *job, uint64_t bytes);
    void (*log)(void *job, ckpt_log_level level, const char *line);
    /* A capture of several ranks is described, and has shared memory to compare. May be nullptr. */
    int (*compare_shared)(void *job);
} ckpt__state_hooks;

typedef struct ckpt__state ckpt__state;

/* A ckpt_job starts with this, so the public calls on regions need know no more of it. */
typedef struct {
    ckpt__state *state;
} ckpt__job_head;

int ckpt__state_new(const ckpt__state_hooks *hooks, ckpt__state **state);
void ckpt__state_free(ckpt__state *state);

/* Whether ckpt_fixed was called; if not, the job compares arguments. */
bool ckpt__state_has_fixed(const ckpt__state *state);

/* For each block: its name, then its cells and its global array's as two CKPT_UINT64. Only all
 * ranks together can tell a gap. */
int ckpt__state_pack_blocks(const ckpt__state *state, ckpt_buffer *buffer);

/* Runs the program's callbacks and describes capture number `capture` (from 1). The layout is
 * borrowed, and is the very same object as last time if nothing in it changed. */
int ckpt__state_begin(ckpt__state *state, uint64_t capture, ckpt__layout **layout);

/* For the hook compare_shared. For each shared array: its name, then a digest as a CKPT_UINT64.
 * `seed` picks the part of a large one that is read, and must be the same on all ranks. */
int ckpt__state_pack_shared(const ckpt__state *state, uint64_t seed, ckpt_buffer *buffer);

/* Fills the slab that covers the stream from `offset`, a multiple of CKPT__SLAB. Leaves holes and
 * carried entries alone. Called with rising offsets, skipping slabs that would stay empty. */
int ckpt__state_fill(ckpt__state *state, uint64_t offset, void *slab);

/* Follows every ckpt__state_begin that succeeded. */
void ckpt__state_end(ckpt__state *state);

/* The fate of an earlier capture, told before the next begins. Only what a durable capture holds
 * may be carried, and nothing may after a failure until another is durable. */
void ckpt__state_settled(ckpt__state *state, uint64_t capture, bool durable);

/* Has the next capture carry nothing, as if every region had changed. */
void ckpt__state_recopy(ckpt__state *state);

/* A restore has three stages, and all ranks agree after each. Check touches nothing. Load fills
 * memory, and may be followed by a check of an older snapshot. Apply runs load callbacks and puts
 * files in place; with a nullptr source it marks a fresh start. */
int ckpt__state_check(ckpt__state *state, ckpt__source *source);
int ckpt__state_load(ckpt__state *state, ckpt__source *source);
int ckpt__state_apply(ckpt__state *state, ckpt__source *source);

/* Names a region whose memory differs from the restored snapshot, or nullptr if none does. */
int ckpt__state_find_change(ckpt__state *state, ckpt__source *source, const char **name);

#endif
