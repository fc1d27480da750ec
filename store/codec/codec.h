/* Lossless compression of one chunk: differences between words, split into byte planes, each
 * compressed only if that pays. docs/format.md gives the encoding. */
#ifndef STORE_CODEC_CODEC_H
#define STORE_CODEC_CODEC_H

#include "store/codec/plan.h"

#include <zstd.h>

/* Working memory, for one thread at a time. Only the contexts need to start as nullptr. */
typedef struct {
    ZSTD_CCtx *compressor;
    ZSTD_DCtx *decompressor;
    unsigned char columns[CKPT__CHUNK], scratch[CKPT__CHUNK], planes[CKPT__CHUNK];
} store_codec;

void store_codec_init(store_codec *codec);
void store_codec_destroy(store_codec *codec);

/* Returns the size written to `out`, which has room for `bytes` and gets fewer; or 0 if the chunk
 * does not shrink. */
size_t store_encode(store_codec *codec, const store_plan *plan, const unsigned char *data,
                    size_t bytes, unsigned char *out);

/* Takes any input. CKPT_EDAMAGED, with no text, unless it gives exactly `bytes`, a chunk at most.
 */
int store_decode(store_codec *codec, const unsigned char *in, size_t size, unsigned char *data,
                 size_t bytes);

#endif
