/* Writing a snapshot anew, through the store's writer, so that every byte is checked on the way. */
#ifndef TOOLS_COMMON_COPY_H
#define TOOLS_COMMON_COPY_H

#include <ckpt_reader.h>

#include "store/owner.h"

typedef struct {
    const char *store, *job; /* the store exists, and the job has no snapshot */
    const char *reason;      /* in place of the snapshot's own, or nullptr */
    bool self_contained;
    /* Called often. An error ends the copy, and nothing is committed. */
    int (*tick)(void *context, uint64_t done, uint64_t total);
    void *context;
} copy_order;

/* Owns the job meanwhile: CKPT_EBUSY if another does. */
int copy_snapshot(const ckpt_snapshot *snapshot, const copy_order *order, uint64_t *seq);

#endif
