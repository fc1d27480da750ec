/* A rank's shared memory: one memfd that holds its page and then its slabs. The rank creates and
 * grows it, so it outlives a ckptd. It is sealed against shrinking, so ckptd cannot fault on it. */
#ifndef CKPT_WIRE_STAGING_H
#define CKPT_WIRE_STAGING_H

#include "libckpt/data/layout.h"
#include "libckpt/wire/page.h"

enum { CKPT__SLABS_MAX = 1 << 20 }; /* 2 TiB for a rank */

typedef struct {
    int descriptor;
    ckpt__page *page; /* nullptr: not open */
    uint8_t **slabs;  /* the array moves as it grows; the slabs do not */
    size_t count;
} ckpt__staging;

/* The rank's side. Growing takes address space but no memory, and may stop short at a limit. */
int ckpt__staging_create(ckpt__staging *staging);
int ckpt__staging_grow(ckpt__staging *staging, size_t count);

/* ckptd's side, which trusts nothing. Adopting takes the descriptor, on an error too. */
int ckpt__staging_adopt(ckpt__staging *staging, int descriptor);
int ckpt__staging_slab(ckpt__staging *staging, uint32_t index, uint8_t **slab);

/* Whether the process that created it has ended. Its forked children may hold its socket open. */
bool ckpt__staging_orphaned(const ckpt__staging *staging);

void ckpt__staging_close(ckpt__staging *staging);

#endif
