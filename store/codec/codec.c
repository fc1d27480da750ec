#include "store/codec/codec.h"

#include "store/codec/kernels.h"

#include <lz4.h>

enum { HEADER = 3, PLANE_HEADER = 3, LZ4_ACCELERATION = 4, ZSTD_LEVEL = 1 };

/* How a chunk divides: seeds, `count` words in planes, and a tail that fills no row. */
typedef struct {
    size_t rows, seeds, count, tail;
} division;

static bool divide(store_grid grid, size_t bytes, division *parts)
{
    size_t rows = bytes / (grid.width * grid.columns), words = rows * grid.columns;
    *parts = (division){rows, STORE_SEED_WORDS * grid.width, words - STORE_SEED_WORDS,
                        bytes - words * grid.width};
    return words > STORE_SEED_WORDS;
}

static inline void transpose_words(const unsigned char *from, size_t rows, size_t columns,
                                   size_t width, unsigned char *to)
{
    /* The long side is the inner loop. */
    if (rows >= columns)
        for (size_t column = 0; column < columns; column++)
            for (size_t row = 0; row < rows; row++)
                memcpy(to + (column * rows + row) * width, from + (row * columns + column) * width,
                       width);
    else
        for (size_t row = 0; row < rows; row++)
            for (size_t column = 0; column < columns; column++)
                memcpy(to + (column * rows + row) * width, from + (row * columns + column) * width,
                       width);
}

/* A constant width lets each copy be one instruction. */
static void transpose(const unsigned char *from, size_t rows, size_t columns, size_t width,
                      unsigned char *to)
{
    if (width == 8)
        transpose_words(from, rows, columns, 8, to);
    else if (width == 4)
        transpose_words(from, rows, columns, 4, to);
    else if (width == 2)
        transpose_words(from, rows, columns, 2, to);
    else
        transpose_words(from, rows, columns, 1, to);
}

void store_codec_init(store_codec *codec)
{
    codec->compressor = nullptr;
    codec->decompressor = nullptr;
}

void store_codec_destroy(store_codec *codec)
{
    ZSTD_freeCCtx(codec->compressor);
    ZSTD_freeDCtx(codec->decompressor);
}

/* Returns 0 if the result does not fit. */
static size_t compress(store_codec *codec, store_method method, const unsigned char *plane,
                       size_t count, unsigned char *out, size_t room)
{
    if (method == STORE_LZ4)
        return (size_t)LZ4_compress_fast((const char *)plane, (char *)out, (int)count, (int)room,
                                         LZ4_ACCELERATION);
    if (!codec->compressor && !(codec->compressor = ZSTD_createCCtx()))
        return 0;
    size_t size = ZSTD_compressCCtx(codec->compressor, out, room, plane, count, ZSTD_LEVEL);
    return ZSTD_isError(size) ? 0 : size;
}

/* Returns the size written, or 0 if there is no room. */
static size_t encode_plane(store_codec *codec, store_method method, const unsigned char *plane,
                           size_t count, unsigned char *out, size_t room)
{
    if (room <= PLANE_HEADER)
        return 0;
    room -= PLANE_HEADER;
    if (method == STORE_CONSTANT && memcmp(plane, plane + 1, count - 1))
        method = STORE_LZ4;
    size_t size = method == STORE_CONSTANT ? 1 : count;
    if (method >= STORE_LZ4 &&
        !(size = compress(codec, method, plane, count, out + PLANE_HEADER, MIN(room, count - 1)))) {
        method = STORE_RAW;
        size = count;
    }
    if (size > room)
        return 0;
    if (method < STORE_LZ4)
        memcpy(out + PLANE_HEADER, plane, size);
    out[0] = (unsigned char)method;
    store_put(out + 1, 2, size);
    return PLANE_HEADER + size;
}

size_t store_encode(store_codec *codec, const store_plan *plan, const unsigned char *data,
                    size_t bytes, unsigned char *out)
{
    store_grid grid = plan->grid;
    division parts;
    size_t room = bytes - bytes / 32 - 1;
    if (!divide(grid, bytes, &parts) || HEADER + parts.seeds + parts.tail > room)
        return 0;
    const unsigned char *words = data;
    if (grid.columns > 1) {
        transpose(data, parts.rows, grid.columns, grid.width, codec->columns);
        words = codec->columns;
    }
    out[0] = (unsigned char)grid.width;
    out[1] = (unsigned char)grid.columns;
    out[2] = (unsigned char)plan->order;
    memcpy(out + HEADER, words, parts.seeds);
    memcpy(out + HEADER + parts.seeds, data + bytes - parts.tail, parts.tail);
    size_t size = HEADER + parts.seeds + parts.tail;
    store_best_kernels()->split(words, parts.count, grid.width, plan->order, codec->scratch,
                                codec->planes);
    for (size_t i = 0; i < grid.width; i++) {
        size_t added = encode_plane(codec, plan->methods[i], codec->planes + i * parts.count,
                                    parts.count, out + size, room - size);
        if (!added)
            return 0;
        size += added;
    }
    return size;
}

static int decode_plane(store_codec *codec, unsigned method, const unsigned char *in, size_t size,
                        unsigned char *plane, size_t count)
{
    size_t got = 0;
    if (method == STORE_RAW && size == count) {
        memcpy(plane, in, got = count);
    } else if (method == STORE_CONSTANT && size == 1) {
        memset(plane, *in, got = count);
    } else if (method == STORE_LZ4) {
        got = (size_t)LZ4_decompress_safe((const char *)in, (char *)plane, (int)size, (int)count);
    } else if (method == STORE_ZSTD) {
        if (!codec->decompressor && !(codec->decompressor = ZSTD_createDCtx()))
            return ckpt__no_memory();
        got = ZSTD_decompressDCtx(codec->decompressor, plane, count, in, size);
    }
    return got == count ? CKPT_OK : CKPT_EDAMAGED;
}

static int decode_planes(store_codec *codec, const unsigned char *in, size_t size, size_t width,
                         size_t count)
{
    for (size_t i = 0; i < width; i++) {
        if (size < PLANE_HEADER)
            return CKPT_EDAMAGED;
        size_t length = PLANE_HEADER + store_get(in + 1, 2);
        int rc = length > size
                     ? CKPT_EDAMAGED
                     : decode_plane(codec, in[0], in + PLANE_HEADER, length - PLANE_HEADER,
                                    codec->planes + i * count, count);
        if (rc < 0)
            return rc;
        in += length;
        size -= length;
    }
    return size ? CKPT_EDAMAGED : CKPT_OK;
}

int store_decode(store_codec *codec, const unsigned char *in, size_t size, unsigned char *data,
                 size_t bytes)
{
    if (size < HEADER)
        return CKPT_EDAMAGED;
    store_grid grid = {in[0], in[1]};
    unsigned order = in[2];
    division parts;
    if (!grid.width || grid.width > STORE_WIDTH_MAX || !powerof2(grid.width) || !grid.columns ||
        order > 2 || !divide(grid, bytes, &parts) || HEADER + parts.seeds + parts.tail > size)
        return CKPT_EDAMAGED;
    size_t lead = HEADER + parts.seeds + parts.tail;
    int rc = decode_planes(codec, in + lead, size - lead, grid.width, parts.count);
    if (rc < 0)
        return rc;
    unsigned char *words = grid.columns > 1 ? codec->columns : data;
    memcpy(words, in + HEADER, parts.seeds);
    store_best_kernels()->join(codec->planes, parts.count, grid.width, order, words);
    if (grid.columns > 1)
        transpose(words, grid.columns, parts.rows, grid.width, data);
    memcpy(data + bytes - parts.tail, in + HEADER + parts.seeds, parts.tail);
    return CKPT_OK;
}
