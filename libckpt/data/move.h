/* Runs a plan: between memory and packed bytes, in either direction. */
#ifndef CKPT_DATA_MOVE_H
#define CKPT_DATA_MOVE_H

#include "libckpt/data/plan.h"

/* `count` pieces that lie `stride` apart in memory and side by side when packed. */
typedef struct {
    char *memory, *packed;
    size_t count;
    ptrdiff_t stride;
    bool pack;
} ckpt__batch;

/* Pieces that are one run each. The batch comes `rows` times, to spare short ones a call each. */
typedef struct {
    size_t size, packed_stride;
    size_t rows;
    ptrdiff_t row_stride;
} ckpt__grid;

/* The inner loops, for one instruction set. None touches a byte outside its runs. */
typedef struct {
    void (*strided)(const ckpt__batch *batch, const ckpt__grid *grid);
    /* Runs [first, end) of a RUNS plan, from one piece. */
    void (*listed)(const ckpt__batch *batch, const ckpt__plan *plan, size_t first, size_t end);
    /* Pieces that windows cover; nullptr where the processor has no byte masks. */
    void (*masked)(const ckpt__batch *batch, const ckpt__window *windows, size_t nwindows);
} ckpt__kernels;

extern const ckpt__kernels ckpt__plain_kernels;

/* The fastest that this processor runs. */
const ckpt__kernels *ckpt__best_kernels(void);

/* ckpt__gather or ckpt__scatter, with the given kernels. */
void ckpt__move(const ckpt__kernels *kernels, bool pack, const ckpt_type *type, void *memory,
                uint64_t offset, size_t bytes, void *packed);

#endif
