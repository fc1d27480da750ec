/* libc judges by one call's size whether the destination is worth caching, and a slab looks as if
 * it were. Storing past the cache saves reading each line first: a third of the time. */
#include "libckpt/data/stream.h"

#include <stdint.h>
#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>

enum { LINE = 64, WORTH_STREAMING = 1 << 20 };

void ckpt__stream_copy(void *to, const void *from, size_t bytes)
{
    char *out = to;
    const char *in = from;
    if (bytes < WORTH_STREAMING) {
        memcpy(to, from, bytes);
        return;
    }
    size_t at = -(uintptr_t)to % LINE;
    memcpy(out, in, at);
    for (; bytes - at >= LINE; at += LINE)
        for (size_t i = at; i < at + LINE; i += sizeof(__m128i))
            _mm_stream_si128((void *)(out + i), _mm_loadu_si128((const void *)(in + i)));
    _mm_sfence();
    memcpy(out + at, in + at, bytes - at);
}
#else
/* Arm's cores notice a stream of stores by themselves. */
void ckpt__stream_copy(void *to, const void *from, size_t bytes)
{
    memcpy(to, from, bytes);
}
#endif
