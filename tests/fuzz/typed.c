/* Buffers, type descriptions, layouts and messages. What is accepted must also survive being packed
 * and read again. */
#include "libckpt/data/buffer.h"
#include "libckpt/data/layout.h"
#include "libckpt/data/type.h"
#include "libckpt/wire/message.h"
#include "libckpt/wire/page.h"
#include "store/reader.h"
#include "tests/fuzz/fuzz.h"

enum { ROOM = 1 << 16 };

static ckpt__layout *sample_layout(store_reader **reader)
{
    ckpt__layout *layout;
    REQUIRE(store_reader_open_path(SAMPLE_SNAPSHOT, reader) == CKPT_OK);
    REQUIRE(store_reader_layout(*reader, 0, &layout) == CKPT_OK);
    return layout;
}

static void repack(const void *values, size_t count, const ckpt_type *type)
{
    ckpt_buffer again = {};
    int order;
    void *copy = calloc(count + 1, ckpt_type_extent(type) + 1);
    REQUIRE(ckpt_pack(&again, values, count, type) == CKPT_OK);
    REQUIRE(ckpt_unpack_exact(&again, copy, count, type) == CKPT_OK);
    REQUIRE(ckpt_compare(values, copy, count, type, &order) == CKPT_OK && order == 0);
    ckpt_release(copy, count, type);
    free(copy);
    ckpt__buffer_destroy(&again);
}

static int take_item(ckpt_buffer *buffer)
{
    const ckpt_type *type;
    size_t count;
    int rc = ckpt_peek(buffer, &type, &count);
    if (rc != CKPT_OK)
        return rc;
    size_t extent = ckpt_type_extent(type) + 1;
    void *values =
        count < ROOM && extent < ROOM / (count + 1) ? calloc(count + 1, extent) : nullptr;
    rc = values ? ckpt_unpack(buffer, values, &count, type) : ckpt_skip(buffer);
    if (values && rc == CKPT_OK) {
        repack(values, count, type);
        ckpt_release(values, count, type);
    }
    free(values);
    ckpt_type_release(type);
    return rc;
}

static bool read_buffer(const uint8_t *bytes, size_t size)
{
    ckpt_buffer buffer = ckpt__buffer_view(bytes, size);
    FILE *nowhere = fuzz_nowhere();
    ckpt_buffer_print(nowhere, nullptr, &buffer);
    fclose(nowhere);
    int rc;
    while ((rc = take_item(&buffer)) == CKPT_OK) {
    }
    return rc == CKPT_EEND;
}

static void seed_buffers(fuzz_sink *sink, void *context)
{
    store_reader *reader;
    ckpt__layout *layout = sample_layout(&reader);
    for (const ckpt__entry *e = layout->entries; e < layout->entries + layout->count; e++) {
        ckpt_buffer *buffer = ckpt_buffer_new();
        uint8_t bytes[1024] = {};
        if (e->kind == CKPT__ARRAY) {
            REQUIRE(ckpt_pack(buffer, bytes, 1, e->type) == CKPT_OK);
        } else if (e->kind != CKPT__FILE) {
            REQUIRE(store_reader_read(reader, 0, e->offset, e->bytes, bytes) == CKPT_OK);
            REQUIRE(ckpt_buffer_load(buffer, bytes, e->bytes) == CKPT_OK);
        }
        fuzz_emit(buffer, sink, context);
    }
    ckpt__layout_release(layout);
    store_reader_close(reader);
}

const fuzz_target fuzz_buffer = {"buffer", read_buffer, seed_buffers, .rounds = 20000};

static int visit_leaf(void *context, const ckpt__leaf *leaf)
{
    REQUIRE(leaf->offset < ckpt__type_form(context).width);
    return 0;
}

static bool read_type(const uint8_t *bytes, size_t size)
{
    ckpt_buffer buffer = ckpt__buffer_view(bytes, size);
    const ckpt_type *type;
    if (ckpt_unpack_exact(&buffer, &type, 1, CKPT_TYPE) != CKPT_OK || !type)
        return false;
    repack(&type, 1, CKPT_TYPE);
    ckpt__type_text(type, (char[CKPT__TYPE_TEXT]){});
    REQUIRE(ckpt__type_adapt(type, type, nullptr) == CKPT_OK);
    if (ckpt__type_is_flat(type))
        ckpt__type_leaves(type, visit_leaf, (void *)type);
    ckpt_type_release(type);
    return true;
}

static void seed_types(fuzz_sink *sink, void *context)
{
    store_reader *reader;
    ckpt__layout *layout = sample_layout(&reader);
    for (const ckpt__entry *e = layout->entries; e < layout->entries + layout->count; e++) {
        if (e->type != CKPT_DOUBLE && strncmp(e->name, "derived", strlen("derived")) != 0)
            continue;
        ckpt_buffer *buffer = ckpt_buffer_new();
        REQUIRE(ckpt_pack(buffer, &e->type, 1, CKPT_TYPE) == CKPT_OK);
        fuzz_emit(buffer, sink, context);
    }
    ckpt__layout_release(layout);
    store_reader_close(reader);
}

const fuzz_target fuzz_type = {"type", read_type, seed_types, .rounds = 20000};

/* The buffers that travel inside messages. */
static bool read_layout(const uint8_t *bytes, size_t size)
{
    ckpt_buffer view = ckpt__buffer_view(bytes, size), views[] = {view, view, view};
    ckpt__rules rules;
    ckpt__holders holders = {};
    ckpt__layout *layout = nullptr;
    bool accepted = ckpt__layout_unpack(&views[0], &layout) == CKPT_OK;
    for (size_t i = 0; accepted && i < layout->count; i++)
        REQUIRE(layout->entries[i].bytes <= layout->end - layout->entries[i].offset);
    if (accepted)
        ckpt__layout_release(layout);
    accepted |= ckpt__holders_unpack(&views[1], &holders) == CKPT_OK;
    ckpt__holders_clear(&holders);
    if (ckpt__rules_unpack(&views[2], &rules) != CKPT_OK)
        return accepted;
    REQUIRE(ckpt__rules_next(&rules, -7, false) > -7);
    return true;
}

static void seed_layouts(fuzz_sink *sink, void *context)
{
    store_reader *reader;
    ckpt__layout *layout = sample_layout(&reader);
    ckpt__holders holders = {};
    ckpt_buffer *buffers[] = {ckpt_buffer_new(), ckpt_buffer_new(), ckpt_buffer_new()};
    REQUIRE(ckpt__layout_pack(layout, buffers[0]) == CKPT_OK);
    REQUIRE(store_reader_holders(reader, "field", &holders) == CKPT_OK);
    REQUIRE(ckpt__holders_pack(&holders, buffers[1]) == CKPT_OK);
    const ckpt__rules rules = {.signals = 5, .count = 1, .steps = {{10, true, false}}};
    REQUIRE(ckpt__rules_pack(&rules, buffers[2]) == CKPT_OK);
    for (size_t i = 0; i < CKPT__COUNT(buffers); i++)
        fuzz_emit(buffers[i], sink, context);
    ckpt__holders_clear(&holders);
    ckpt__layout_release(layout);
    store_reader_close(reader);
}

const fuzz_target fuzz_layout = {"layout", read_layout, seed_layouts, .rounds = 5000};

static bool read_message(const uint8_t *bytes, size_t size)
{
    ckpt__message message, copy, again;
    if (ckpt__message_decode(bytes, size, &message) != CKPT_OK)
        return false;
    ckpt_buffer encoded = {};
    REQUIRE(ckpt__message_copy(&message, &copy) == CKPT_OK);
    REQUIRE(ckpt__message_encode(&copy, &encoded) == CKPT_OK);
    REQUIRE(ckpt__message_decode(encoded.bytes, encoded.size, &again) == CKPT_OK);
    REQUIRE(again.command == message.command);
    ckpt__buffer_destroy(&encoded);
    ckpt__message_clear(&message);
    ckpt__message_clear(&copy);
    ckpt__message_clear(&again);
    return true;
}

static void seed_messages(fuzz_sink *sink, void *context)
{
    for (uint32_t command = 0; command < CKPT__COMMAND_COUNT; command++) {
        ckpt_buffer *buffer = ckpt_buffer_new();
        ckpt__message blank = {command, .join = {}};
        REQUIRE(ckpt__message_encode(&blank, buffer) == CKPT_OK);
        fuzz_emit(buffer, sink, context);
    }
}

const fuzz_target fuzz_message = {"message", read_message, seed_messages, .rounds = 20000};
