/* The chunk grid, and lists of regions in buffers. */
#include "libckpt/state/names.h"
#include "tests/state/rig.h"

static ckpt__entry bytes_entry(uint64_t bytes)
{
    return (ckpt__entry){.name = "a", .type = CKPT_BYTE, .count = bytes, .bytes = bytes};
}

static void entries_keep_to_the_grid(void **)
{
    static const uint64_t sizes[] = {1, 100, CKPT__CHUNK, 3 * CKPT__CHUNK};
    ckpt__layout *layout = ckpt__layout_new();
    uint64_t end = 0, free_from = 0;
    for (size_t i = 0; i < 2000; i++) {
        ckpt__entry wanted = bytes_entry(random_below(sizes[random_below(4)]) + random_below(2));
        OK(ckpt__layout_add(layout, &wanted));
        const ckpt__entry *entry = &layout->entries[i];
        assert_true(entry->offset >= free_from);
        assert_true(entry->offset == end || entry->offset % CKPT__CHUNK == 0);
        free_from = end = entry->offset + entry->bytes;
        if (entry->bytes >= CKPT__CHUNK) {
            assert_int_equal(entry->offset % CKPT__CHUNK, 0);
            free_from = (end + CKPT__CHUNK - 1) / CKPT__CHUNK * CKPT__CHUNK;
        } else if (entry->bytes) {
            assert_int_equal(entry->offset / CKPT__CHUNK, (end - 1) / CKPT__CHUNK);
        }
        if (entry->bytes)
            assert_int_equal(ckpt__layout_seek(layout, end - 1), i);
        assert_int_equal(ckpt__layout_seek(layout, end), i + 1);
    }
    ckpt__layout_release(layout);
}

static void entries_that_disagree_are_refused(void **)
{
    uint64_t three[] = {3}, four[] = {4}, two[] = {2};
    ckpt__entry bad[7];
    for (size_t i = 0; i < 7; i++)
        bad[i] = bytes_entry(4);
    bad[0].bytes = 5;
    bad[1].type = CKPT_STRING;
    bad[2].name = "";
    bad[3].spread = CKPT__BLOCK;
    bad[4].kind = CKPT__FILE;
    bad[4].bytes = 0;
    bad[5].ndims = bad[6].ndims = 1;
    bad[5].shape = three;
    bad[6].spread = CKPT__BLOCK;
    bad[6].shape = bad[6].global = four;
    bad[6].start = two;
    ckpt__layout *layout = ckpt__layout_new();
    for (size_t i = 0; i < 7; i++)
        assert_ckpt(ckpt__layout_add(layout, &bad[i]), CKPT_EINVAL);
    assert_int_equal(layout->count, 0);
    ckpt__layout_release(layout);
}

static ckpt__entry block_entry(void)
{
    static uint64_t numbers[] = {2, 3, 10, 20, 4, 5};
    return (ckpt__entry){.name = "field",
                         .spread = CKPT__BLOCK,
                         .type = CKPT_DOUBLE,
                         .count = 6,
                         .offset = 77,
                         .bytes = 48,
                         .order = CKPT_ORDER_FORTRAN,
                         .ndims = 2,
                         .shape = numbers,
                         .global = numbers + 2,
                         .start = numbers + 4};
}

static void holders_survive_a_buffer(void **)
{
    ckpt__entry entry = block_entry();
    ckpt__holders holders = {}, copy;
    ckpt_buffer *buffer = ckpt_buffer_new();
    for (uint32_t rank = 0; rank < 60; rank += 3)
        OK(ckpt__holders_add(&holders, rank, &entry));
    assert_ckpt(ckpt__holders_add(&holders, 57, &entry), CKPT_EINVAL);
    OK(ckpt__holders_pack(&holders, buffer));
    OK(ckpt__holders_unpack(buffer, &copy));
    assert_int_equal(copy.count, 20);
    for (size_t i = 0; i < copy.count; i++) {
        assert_int_equal(copy.ranks[i], 3 * i);
        assert_int_equal(copy.entries[i].offset, 77);
        assert_true(ckpt__entry_equal(&copy.entries[i], &entry));
    }
    ckpt__holders_clear(&holders);
    ckpt__holders_clear(&copy);
    ckpt_buffer_free(buffer);
}

static void entries_keep_their_types_however_many_there_are(void **)
{
    enum { TYPES = 50, ENTRIES = 400 };
    ckpt_type *types[TYPES];
    ckpt__layout *layout = ckpt__layout_new(), *copy;
    ckpt_buffer *buffer = ckpt_buffer_new();
    for (size_t i = 0; i < TYPES; i++)
        OK(ckpt_type_contiguous(i + 2, CKPT_BYTE, &types[i]));
    for (size_t i = 0; i < ENTRIES; i++) {
        size_t pick = random_below(TYPES);
        OK(ckpt__layout_add(
            layout,
            &(ckpt__entry){.name = "r", .type = types[pick], .count = 1, .bytes = pick + 2}));
    }
    OK(ckpt__layout_pack(layout, buffer));
    OK(ckpt__layout_unpack(buffer, &copy));
    assert_int_equal(copy->count, ENTRIES);
    for (size_t i = 0; i < ENTRIES; i++)
        assert_int_equal(ckpt_type_size(copy->entries[i].type), layout->entries[i].bytes);
    assert_ckpt(ckpt__layout_add(layout, &(ckpt__entry){.name = "two\nlines", .type = CKPT_BYTE}),
                CKPT_EINVAL);
    for (size_t i = 0; i < TYPES; i++)
        ckpt_type_release(types[i]);
    ckpt__layout_release(layout);
    ckpt__layout_release(copy);
    ckpt_buffer_free(buffer);
}

static int unpack_bytes(const unsigned char *bytes, size_t size)
{
    ckpt__layout *layout;
    ckpt_buffer *buffer = ckpt_buffer_new();
    OK(ckpt_buffer_load(buffer, bytes, size));
    int rc = ckpt__layout_unpack(buffer, &layout);
    assert_true((rc == CKPT_OK) == (layout != nullptr));
    ckpt__layout_release(layout);
    ckpt_buffer_free(buffer);
    return rc;
}

static void a_cut_or_garbled_layout_is_refused_or_sound(void **)
{
    ckpt__entry entries[] = {bytes_entry(9), block_entry(), bytes_entry(CKPT__CHUNK)};
    ckpt__layout *layout = ckpt__layout_new();
    ckpt_buffer *buffer = ckpt_buffer_new();
    for (size_t i = 0; i < 3; i++)
        OK(ckpt__layout_add(layout, &entries[i]));
    OK(ckpt__layout_pack(layout, buffer));
    void *packed;
    size_t size, refused = 0;
    OK(ckpt_buffer_unload(buffer, &packed, &size));
    unsigned char *bytes = packed;
    OK(unpack_bytes(bytes, size));
    for (size_t i = 0; i < size; i++) {
        assert_ckpt(unpack_bytes(bytes, i), CKPT_EDAMAGED);
        bytes[i] ^= 0x81;
        refused += unpack_bytes(bytes, size) < 0;
        bytes[i] ^= 0x81;
    }
    assert_true(refused > size / 2);
    free(bytes);
    ckpt_buffer_free(buffer);
    ckpt__layout_release(layout);
}

static void the_name_table_agrees_with_a_list(void **)
{
    enum { NAMES = 300 };
    ckpt__names names = {};
    char *keys[NAMES];
    bool present[NAMES] = {};
    for (int i = 0; i < NAMES; i++)
        keys[i] = text("key %d", i);
    for (int round = 0; round < 50000; round++) {
        size_t i = random_below(NAMES);
        assert_ptr_equal(ckpt__names_find(&names, keys[i]), present[i] ? keys[i] : nullptr);
        if (present[i])
            ckpt__names_remove(&names, keys[i]);
        else
            OK(ckpt__names_put(&names, keys[i], keys[i]));
        present[i] = !present[i];
    }
    ckpt__names_clear(&names, nullptr);
}

TEST_MAIN(TEST(entries_keep_to_the_grid), TEST(entries_that_disagree_are_refused),
          TEST(holders_survive_a_buffer), TEST(entries_keep_their_types_however_many_there_are),
          TEST(a_cut_or_garbled_layout_is_refused_or_sound),
          TEST(the_name_table_agrees_with_a_list))
