/* The chunk codec, and whole snapshot files. */
#include <ckpt_reader.h>

#include "store/codec/codec.h"
#include "store/db/schema.h"
#include "tests/fuzz/fuzz.h"

enum { SIZE_BYTES = 2 };

static store_codec *new_codec(void)
{
    store_codec *codec = malloc(sizeof *codec);
    REQUIRE(codec);
    store_codec_init(codec);
    return codec;
}

static void free_codec(store_codec *codec)
{
    store_codec_destroy(codec);
    free(codec);
}

static void round_trip(store_codec *codec, const uint8_t *data, size_t bytes, unsigned choice)
{
    store_hint hint = {{{(size_t)1 << choice % 4, 1 + choice / 4 % 5}}, 1};
    store_plan plan;
    if (!store_plan_chunk(data, bytes, &hint, choice & 128, &plan))
        return;
    uint8_t *packed = malloc(bytes), *back = malloc(bytes);
    size_t size = store_encode(codec, &plan, data, bytes, packed);
    REQUIRE(!size || (store_decode(codec, packed, size, back, bytes) == CKPT_OK &&
                      memcmp(back, data, bytes) == 0));
    free(packed);
    free(back);
}

/* The chunk's size less one, then its encoding. What that decodes to also tries the encoder. */
static bool read_chunk(const uint8_t *in, size_t size)
{
    if (size < SIZE_BYTES)
        return false;
    size_t bytes = store_get(in, SIZE_BYTES) + 1;
    uint8_t *data = malloc(bytes);
    store_codec *codec = new_codec();
    bool accepted = store_decode(codec, in + SIZE_BYTES, size - SIZE_BYTES, data, bytes) == CKPT_OK;
    if (accepted)
        round_trip(codec, data, bytes, in[size - 1]);
    free_codec(codec);
    free(data);
    return accepted;
}

static void seed_chunks(fuzz_sink *sink, void *context)
{
    uint32_t words[301];
    for (uint32_t i = 0; i < CKPT__COUNT(words); i++)
        words[i] = i / 8 * 3;
    store_codec *codec = new_codec();
    for (unsigned i = 0; i < 24; i++) {
        store_plan plan = {{(size_t)1 << i % 4, 1 + i / 12}, i % 3};
        for (unsigned plane = 0; plane < STORE_WIDTH_MAX; plane++)
            plan.methods[plane] = plane % 4 == 3        ? STORE_CONSTANT
                                  : (i / 4 + plane) % 2 ? STORE_LZ4
                                                        : STORE_ZSTD;
        uint8_t seed[SIZE_BYTES + sizeof words];
        store_put(seed, SIZE_BYTES, sizeof words - 1);
        size_t size = store_encode(codec, &plan, (uint8_t *)words, sizeof words, seed + SIZE_BYTES);
        if (size)
            sink(context, seed, SIZE_BYTES + size);
    }
    free_codec(codec);
}

const fuzz_target fuzz_codec = {"codec", read_chunk, seed_chunks, .rounds = 10000};

static void read_first_batch(const ckpt_view *view)
{
    ckpt_cursor *cursor;
    const void *elements;
    if (ckpt_cursor_open(view, nullptr, &cursor) != CKPT_OK)
        return;
    ckpt_cursor_next(cursor, &elements, &(size_t){});
    ckpt_cursor_close(cursor);
}

static void browse_view(const ckpt_view *view, FILE *nowhere)
{
    double values[256];
    char *text;
    ckpt_buffer *buffer;
    ckpt_view_info info = {.struct_size = sizeof info};
    REQUIRE(ckpt_view_describe(view, &info) == CKPT_OK);
    ckpt_view_stats(view, &(ckpt_stats){.struct_size = sizeof(ckpt_stats)});
    if (ckpt_view_read(view, nullptr, values, sizeof values) == CKPT_ESPACE)
        read_first_batch(view);
    ckpt_view_read_doubles(view, nullptr, values, CKPT__COUNT(values));
    if (ckpt_type_numpy(info.type, &text) == CKPT_OK)
        free(text);
    if (ckpt_view_buffer(view, &buffer) == CKPT_OK) {
        ckpt_buffer_print(nowhere, nullptr, buffer);
        ckpt_buffer_free(buffer);
    }
}

static void browse(ckpt_snapshot *snapshot)
{
    char **names;
    ckpt_snapshot_header(snapshot, &(ckpt_header){.struct_size = sizeof(ckpt_header)});
    if (ckpt_snapshot_regions(snapshot, CKPT_ALL_RANKS, &names) != CKPT_OK)
        return;
    FILE *nowhere = fuzz_nowhere();
    for (char **name = names; *name; name++) {
        ckpt_view *view;
        if (ckpt_view_open(snapshot, *name, CKPT_ALL_RANKS, &view) == CKPT_OK)
            browse_view(view, nowhere);
        ckpt_view_close(view);
    }
    fclose(nowhere);
    ckpt_names_free(names);
}

static void check_damage(void *, const store_damage *damage)
{
    REQUIRE(*damage->file && *damage->problem);
}

static bool read_snapshot(const uint8_t *bytes, size_t size)
{
    ckpt_snapshot *snapshot;
    store_reader *reader;
    forge_snapshot(".", "forged.db", bytes, size);
    if (ckpt_snapshot_open_file("forged.db", &snapshot) == CKPT_OK)
        browse(snapshot);
    ckpt_snapshot_close(snapshot);
    if (store_reader_open_path("forged.db", &reader) != CKPT_OK)
        return false;
    int rc = store_reader_verify(reader, check_damage, nullptr);
    store_reader_close(reader);
    return rc == CKPT_OK;
}

static void seed_snapshots(fuzz_sink *sink, void *context)
{
    for (unsigned table = 0; table <= STORE_TABLES; table++)
        for (uint8_t column = 0; column < 16; column += 3)
            sink(context,
                 (uint8_t[FORGE_EDIT_BYTES]){(uint8_t)table, 9 * column, column, 2, 0, 0, 5, 1},
                 FORGE_EDIT_BYTES);
}

const fuzz_target fuzz_snapshot = {"snapshot", read_snapshot, seed_snapshots, .rounds = 400};
