/* libc judges by one call's size whether the destination is worth caching, and a slab looks as if
 * it were. Storing past the cache saves reading each line first: a third of the time. */
#include "libckpt/data/stream.h"

#include <stdint.h>
#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>

enum { LINE = 64, PAGE = 4096, WORTH_STREAMING = 1 << 20 };

/* All loads come first. On Intel's cores a load waits for an unfinished streaming store at the same
 * place in another page. With loads and stores in turn, a copy to 16 bytes past a page, where
 * malloc puts a large array, takes 16 times as long. */
static void stream_line(__m128i *out, const __m128i_u *in)
{
    __m128i a = in[0], b = in[1], c = in[2], d = in[3];
    _mm_stream_si128(out, a);
    _mm_stream_si128(out + 1, b);
    _mm_stream_si128(out + 2, c);
    _mm_stream_si128(out + 3, d);
}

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
    for (; bytes - at >= LINE; at += LINE) {
        /* The processor's own prefetching stops at the end of each page. */
        if (bytes - at > PAGE)
            _mm_prefetch(in + at + PAGE, _MM_HINT_T1);
        stream_line((void *)(out + at), (const void *)(in + at));
    }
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
