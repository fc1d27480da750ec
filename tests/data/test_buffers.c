/* Buffers as queues of items, and their bytes, which are stored and so may never change. */
#include "tests/data/samples.h"

#include <sys/mman.h>

static void assert_bytes(ckpt_buffer *buffer, const char *expected, size_t expected_size)
{
    size_t size;
    const void *bytes = ckpt_buffer_bytes(buffer, &size);
    assert_int_equal(size, expected_size);
    assert_memory_equal(bytes, expected, size);
    ckpt_buffer_clear(buffer);
}

#define PACKS_AS(data, count, type, bytes)              \
    do {                                                \
        OK(ckpt_pack(buffer, data, count, type));       \
        assert_bytes(buffer, bytes, sizeof(bytes) - 1); \
    } while (0)

static void the_format_is_as_documented(void **)
{
    typedef struct {
        int8_t k;
        int16_t v[2];
    } pair;
    const ckpt_type *pairs =
        STRUCT(pair, FIELD(pair, k, 1, CKPT_INT8), FIELD(pair, v, 2, CKPT_INT16));
    ckpt_type *vector;
    OK(ckpt_type_vector(2, 1, -3, CKPT_DOUBLE, &vector));
    kept(vector);
    ckpt_buffer *buffer = new_buffer();
    PACKS_AS(((int32_t[]){1, -2}), 2, CKPT_INT32, "\x0a\x02\x01\0\0\0\xfe\xff\xff\xff");
    PACKS_AS(nullptr, 300, CKPT_NULL, "\x18\xac\x02");
    PACKS_AS(((char *[]){"hi", "", nullptr}), 3, CKPT_STRING, "\x03\x03\x06\x03hi\x01\x00");
    PACKS_AS((&(pair){7, {1, 2}}), 1, pairs,
             "\x47\x02\x02k\x01\x08\x02v\x02\x09\x01\x07\x01\0\x02\0");
    PACKS_AS(&vector, 1, CKPT_TYPE, "\x1a\x01\x0a\x09\x42\x03\x00\x01\x04\x02\x05\x11");
    PACKS_AS((&(ckpt_keyed){"k", CKPT_BOOL, 1, &(bool){true}}), 1, CKPT_KEYED,
             "\x1c\x01\x07\x06\x02k\x02\x01\x01");
    PACKS_AS(&(char *){"w"}, 1, word_type(false), "\x4b\x05word\x01\x07\x06\x03\x01\x03\x02w");
}

static ckpt_buffer *counting(int first, int last)
{
    ckpt_buffer *buffer = new_buffer();
    for (int i = first; i <= last; i++)
        OK(ckpt_pack(buffer, &i, 1, CKPT_INT));
    return buffer;
}

static void expect_counting(ckpt_buffer *buffer, int first, int last)
{
    for (int i = first, found; i <= last; i++) {
        OK(ckpt_unpack_exact(buffer, &found, 1, CKPT_INT));
        assert_int_equal(found, i);
    }
}

static void append_takes_the_unread_items(void **)
{
    ckpt_buffer *buffer = counting(1, 100), *more = counting(100, 200);
    OK(ckpt_skip(more));
    OK(ckpt_buffer_append(buffer, more));
    OK(ckpt_buffer_append(buffer, buffer));
    expect_counting(buffer, 1, 200);
    expect_counting(buffer, 1, 200);
    expect_counting(more, 101, 200);
    assert_ckpt(ckpt_skip(buffer), CKPT_EEND);
    ckpt_buffer_rewind(buffer);
    expect_counting(buffer, 1, 2);
}

static void bytes_are_unloaded_and_loaded(void **)
{
    ckpt_buffer *from = counting(1, 3), *to = counting(9, 9);
    void *bytes;
    size_t size;
    OK(ckpt_buffer_unload(from, &bytes, &size));
    assert_ckpt(ckpt_peek(from, nullptr, nullptr), CKPT_EEND);
    OK(ckpt_buffer_load(to, bytes, size));
    free(bytes);
    OK(ckpt_buffer_load(to, ckpt_buffer_bytes(to, nullptr), size));
    expect_counting(to, 1, 3);
    OK(ckpt_buffer_unload(from, &bytes, &size));
    assert_int_equal(size, 0);
    free(bytes);
}

static void borrowed_bytes_are_copied_before_a_change(void **)
{
    static const unsigned char constant[] = {6, 1, 1, 0, 0, 0};
    ckpt_buffer view = ckpt__buffer_view(constant, sizeof constant);
    const void *packed;
    size_t count;
    OK(ckpt__unpack_view(&view, &packed, &count, CKPT_INT));
    assert_true(packed == constant + 2 && count == 1);
    OK(ckpt_pack(&view, &(int){2}, 1, CKPT_INT));
    ckpt_buffer_rewind(&view);
    expect_counting(&view, 1, 2);
    ckpt__buffer_destroy(&view);
}

static void aliases_agree_and_other_types_do_not(void **)
{
    ckpt_buffer *buffer = counting(1, 1);
    int32_t value[2];
    FAILS(ckpt_unpack_exact(buffer, value, 1, CKPT_UINT32), CKPT_EMISMATCH,
          "stored as int, but the program has uint32");
    FAILS(ckpt_unpack_exact(buffer, value, 2, CKPT_INT), CKPT_EMISMATCH, "1 elements, not 2");
    OK(ckpt_unpack_exact(buffer, value, 1, CKPT_INT32));
    assert_int_equal(*value, 1);
    OK(ckpt__type_adapt(CKPT_SIZE, CKPT_UINT64, nullptr));
    OK(ckpt__type_adapt(CKPT_CHAR, CKPT_BYTE, nullptr));
    assert_ckpt(ckpt__type_adapt(CKPT_UINT32, CKPT_CMD, nullptr), CKPT_EMISMATCH);
}

static void an_item_of_any_length_gets_its_own_array(void **)
{
    ckpt_buffer *buffer = new_buffer();
    OK(ckpt_pack(buffer, (char *[]){"a", "b"}, 2, CKPT_STRING));
    OK(ckpt_pack(buffer, nullptr, 0, CKPT_STRING));
    void *data;
    size_t count;
    OK(ckpt__unpack_new(buffer, &data, &count, CKPT_STRING));
    assert_int_equal(count, 2);
    assert_string_equal(((char **)data)[1], "b");
    ckpt_release(data, count, CKPT_STRING);
    free(data);
    OK(ckpt__unpack_new(buffer, &data, &count, CKPT_STRING));
    assert_true(!data && count == 0);
}

/* The pages are never touched but for the last, so this takes no memory. */
static void sizes_pass_32_bits(void **)
{
    size_t size = (size_t)5 << 30, count;
    unsigned char *bytes = mmap(nullptr, size + 8, PROT_READ | PROT_WRITE,
                                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    assert_ptr_not_equal(bytes, MAP_FAILED);
    memcpy(bytes, (unsigned char[]){1, 0x80, 0x80, 0x80, 0x80, 20}, 6);
    ckpt_buffer view = ckpt__buffer_view(bytes, size + 6);
    OK(ckpt_peek(&view, nullptr, &count));
    assert_int_equal(count, size);

    ckpt_type *even;
    unsigned char last[2];
    OK(ckpt_type_vector(size / 8, 7, 8, CKPT_BYTE, &even));
    bytes[size - 2] = 42;
    ckpt__gather(kept(even), bytes, size / 8 * 7 - 2, 2, last);
    assert_true(last[0] == 0 && last[1] == 42);
    munmap(bytes, size + 8);
}

static void bad_arguments_are_errors(void **)
{
    ckpt_buffer *buffer = counting(1, 1);
    int value = 0;
    FAILS(ckpt_pack(nullptr, &value, 1, CKPT_INT), CKPT_EINVAL, "buffer is NULL");
    FAILS(ckpt_pack(buffer, nullptr, 1, CKPT_INT), CKPT_EINVAL, "data is NULL");
    FAILS(ckpt_pack(buffer, &value, 1, nullptr), CKPT_EINVAL, "type is NULL");
    FAILS(ckpt_pack(buffer, &value, 1, CKPT_BUILTIN(99)), CKPT_EINVAL, "number 99");
    FAILS(ckpt_pack(buffer, &value, (size_t)-1, CKPT_INT), CKPT_ELIMIT, "negative");
    FAILS(ckpt_pack(buffer, &(ckpt_byte_object){nullptr, 3}, 1, CKPT_BYTE_OBJECT), CKPT_EINVAL,
          "NULL");
    FAILS(ckpt_unpack(buffer, &value, nullptr, CKPT_INT), CKPT_EINVAL, "count is NULL");
    FAILS(ckpt_unpack_exact(buffer, nullptr, 1, CKPT_INT), CKPT_EINVAL, "data is NULL");
    expect_counting(buffer, 1, 1);
    assert_int_equal(ckpt_buffer_unread(buffer), 0);
    ckpt_buffer_free(nullptr);
}

TEST_MAIN(TEST(the_format_is_as_documented), TEST(append_takes_the_unread_items),
          TEST(bytes_are_unloaded_and_loaded), TEST(borrowed_bytes_are_copied_before_a_change),
          TEST(aliases_agree_and_other_types_do_not),
          TEST(an_item_of_any_length_gets_its_own_array), TEST(sizes_pass_32_bits),
          TEST(bad_arguments_are_errors))
