/* Stored bytes on their way to memory or to a file. Requests gather, and are fetched together in
 * the snapshot's order, whatever order the program protected its regions in. */
#ifndef CKPT_STATE_TRANSFER_H
#define CKPT_STATE_TRANSFER_H

#include "libckpt/state/region.h"

typedef struct {
    ckpt__extent from;
    const ckpt_type *type; /* of the array at `memory`; nullptr if that is a ckpt__file */
    void *memory;
    uint64_t at; /* in the array's packed form */
    const char *name;
} ckpt__request;

/* Set the first two fields, and zero the rest. What requests point to must last until the end. */
typedef struct {
    ckpt__source *source;
    bool compare;        /* leave arrays as they are, and only look for a difference */
    const char *differs; /* the name of a request that found one */
    ckpt__request *requests;
    size_t count, capacity;
} ckpt__transfer;

int ckpt__transfer_add(ckpt__transfer *transfer, const ckpt__request *request);

/* Requests the bytes at a region's origin: for an array, or for the origin's own buffer. */
int ckpt__transfer_array(ckpt__transfer *transfer, const ckpt__region *region);
int ckpt__transfer_buffer(ckpt__transfer *transfer, ckpt__region *region);

/* Fetches what is left unless `rc` is an error, and frees the requests. */
int ckpt__transfer_end(ckpt__transfer *transfer, int rc);

#endif
