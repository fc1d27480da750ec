#include "libckpt/state/transfer.h"

#include <stdlib.h>

#include "libckpt/data/stream.h"
#include "libckpt/state/block.h"

/* Bounds the memory that a block of many short rows takes to restore. */
enum { REQUESTS_MAX = 1 << 17 };

static int deliver(void *context, size_t index, uint64_t at, const void *data, size_t bytes)
{
    ckpt__transfer *transfer = context;
    const ckpt__request *request = &transfer->requests[index];
    at += request->at;
    if (!request->type)
        return ckpt__file_write(request->memory, at, data, bytes);
    if (transfer->compare) {
        if (!transfer->differs && !ckpt__matches(request->type, request->memory, at, bytes, data))
            transfer->differs = request->name;
    } else if (ckpt__type_is_dense(request->type)) {
        ckpt__stream_copy((char *)request->memory + at, data, bytes);
    } else {
        ckpt__scatter(request->type, request->memory, at, bytes, data);
    }
    return CKPT_OK;
}

static int by_place(const void *first, const void *second)
{
    const ckpt__extent *a = &((const ckpt__request *)first)->from;
    const ckpt__extent *b = &((const ckpt__request *)second)->from;
    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

static bool in_order(const ckpt__request *requests, size_t count)
{
    for (size_t i = 1; i < count; i++)
        if (by_place(&requests[i - 1], &requests[i]) > 0)
            return false;
    return true;
}

static int fetch(ckpt__transfer *transfer)
{
    size_t count = transfer->count;
    transfer->count = 0;
    if (count == 0 || transfer->differs)
        return CKPT_OK;
    ckpt__extent *extents = calloc(count, sizeof *extents);
    if (!extents)
        return ckpt__no_memory();
    if (!in_order(transfer->requests, count))
        qsort(transfer->requests, count, sizeof *transfer->requests, by_place);
    for (size_t i = 0; i < count; i++)
        extents[i] = transfer->requests[i].from;
    int rc = transfer->source->fetch(transfer->source, extents, count, deliver, transfer);
    free(extents);
    return rc;
}

int ckpt__transfer_add(ckpt__transfer *transfer, const ckpt__request *request)
{
    if (request->from.bytes == 0)
        return CKPT_OK;
    if (transfer->count == transfer->capacity) {
        size_t capacity = transfer->capacity ? 2 * transfer->capacity : 16;
        ckpt__request *grown = reallocarray(transfer->requests, capacity, sizeof *grown);
        if (!grown)
            return ckpt__no_memory();
        transfer->requests = grown;
        transfer->capacity = capacity;
    }
    transfer->requests[transfer->count++] = *request;
    return transfer->count == REQUESTS_MAX ? fetch(transfer) : CKPT_OK;
}

static int add_whole(ckpt__transfer *transfer, const ckpt__region *region, const ckpt_type *type,
                     void *memory)
{
    const ckpt__origin *origin = &region->origin;
    return ckpt__transfer_add(
        transfer,
        &(ckpt__request){
            {origin->rank, origin->offset, origin->bytes}, type, memory, 0, region->entry.name});
}

int ckpt__transfer_array(ckpt__transfer *transfer, const ckpt__region *region)
{
    if (region->entry.spread == CKPT__BLOCK)
        return ckpt__block_request(transfer, region);
    if (region->file)
        return add_whole(transfer, region, nullptr, region->file);
    return add_whole(transfer, region, region->origin.view, region->data);
}

int ckpt__transfer_buffer(ckpt__transfer *transfer, ckpt__region *region)
{
    ckpt_buffer *loaded = &region->origin.loaded;
    ckpt_buffer_clear(loaded);
    int rc = ckpt__buffer_reserve(loaded, region->origin.bytes);
    if (rc < 0)
        return rc;
    loaded->size = region->origin.bytes;
    return add_whole(transfer, region, CKPT_BYTE, loaded->bytes);
}

int ckpt__transfer_end(ckpt__transfer *transfer, int rc)
{
    if (rc >= 0)
        rc = fetch(transfer);
    free(transfer->requests);
    transfer->requests = nullptr;
    return rc;
}
