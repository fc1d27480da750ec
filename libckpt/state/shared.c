/* Digests of shared memory, by which the owner sees whether the ranks hold the same. */
#include <sys/param.h>

#include "libckpt/state/region.h"

/* A larger region is sampled, since reading all of it would double rank 0's stall. */
enum { WINDOWS = 64, WINDOW_BYTES = 1024 };

/* One to one in each argument, so a single word that differs always shows. */
static uint64_t absorb(uint64_t digest, uint64_t word)
{
    digest = (digest ^ word) * 0x9e3779b97f4a7c15U;
    return digest ^ digest >> 32;
}

static uint64_t absorb_window(uint64_t digest, const ckpt__region *region, uint64_t at,
                              size_t bytes)
{
    uint64_t words[WINDOW_BYTES / sizeof(uint64_t)];
    size_t count = howmany(bytes, sizeof *words);
    words[count - 1] = 0;
    ckpt__gather(region->entry.type, region->data, at, bytes, words);
    for (size_t i = 0; i < count; i++)
        digest = absorb(digest, words[i]);
    return digest;
}

static uint64_t digest_of(const ckpt__region *region, uint64_t bytes, uint64_t seed)
{
    uint64_t stride = MAX(howmany(bytes, WINDOWS), WINDOW_BYTES), digest = absorb(seed, bytes);
    uint64_t first = digest % howmany(stride, WINDOW_BYTES) * WINDOW_BYTES;
    for (uint64_t at = first; at < bytes; at += stride)
        digest = absorb_window(digest, region, at, MIN(bytes - at, WINDOW_BYTES));
    return digest;
}

int ckpt__state_pack_shared(const ckpt__state *state, uint64_t seed, ckpt_buffer *buffer)
{
    int rc = CKPT_OK;
    for (const ckpt__region *region = state->shared; rc == CKPT_OK && region;
         region = region->next_shared) {
        uint64_t bytes;
        if ((rc = ckpt__type_bytes(region->entry.type, region->entry.count, &bytes)) == CKPT_OK &&
            (rc = ckpt_pack(buffer, &region->entry.name, 1, CKPT_STRING)) == CKPT_OK)
            rc = ckpt_pack(buffer, &(uint64_t){digest_of(region, bytes, seed)}, 1, CKPT_UINT64);
    }
    return rc;
}
