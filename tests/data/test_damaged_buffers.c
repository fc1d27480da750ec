/* Any bytes give values or a quick error, and an error leaves the buffer as it was. */
#include "tests/data/model.h"
#include "tests/data/samples.h"

static void exercise(const ckpt_type *type)
{
    char line[CKPT__TYPE_TEXT];
    assert_true(strlen(ckpt__type_text(type, line)) > 0);
    OK(ckpt__type_adapt(type, type, nullptr));
}

static int unpack_next(ckpt_buffer *reader)
{
    const ckpt_type *type;
    int rc = ckpt_peek(reader, &type, nullptr);
    if (rc < 0)
        return rc;
    void *data;
    size_t count, unread = ckpt_buffer_unread(reader);
    if ((rc = ckpt__unpack_new(reader, &data, &count, type)) < 0) {
        assert_int_equal(ckpt_buffer_unread(reader), unread);
    } else {
        assert_int_equal(order_of(data, data, count, type), 0);
        if (type == CKPT_TYPE && count && *(const ckpt_type **)data)
            exercise(*(const ckpt_type **)data);
    }
    ckpt_release(data, count, type);
    ckpt_type_release(type);
    free(data);
    return rc;
}

/* Prints and unpacks an exact copy, so that a sanitizer sees any read past its end. */
static int read_all(const void *bytes, size_t size)
{
    void *copy = malloc(size ? size : 1);
    FILE *sink = fopen("/dev/null", "w");
    assert_true(copy && sink);
    ckpt_buffer reader = ckpt__buffer_view(memcpy(copy, bytes, size), size);
    int rc = ckpt_buffer_print(sink, nullptr, &reader);
    assert_true(rc == CKPT_OK || rc == CKPT_EDAMAGED || rc == CKPT_ELIMIT);
    while ((rc = unpack_next(&reader)) == CKPT_OK)
        continue;
    assert_true(rc == CKPT_EEND || rc == CKPT_EDAMAGED || rc == CKPT_ELIMIT);
    fclose(sink);
    free(copy);
    return rc;
}

static void pack_random_item(ckpt_buffer *buffer)
{
    model *m = random_model(1 + (int)random_below(3), false);
    arena memory = arena_new(m, 1);
    const sample *s = &samples()[random_below(SAMPLES)];
    ckpt_keyed choices[] = {{"sample", s->type, 2, (void *)s->values},
                            {"description", CKPT_TYPE, 1, &m->type},
                            {"data", m->type, m->size < 200, memory.origin}};
    ckpt_keyed *one = &choices[random_below(3)];
    if (random_below(3))
        OK(ckpt_pack(buffer, one->data, one->count, one->type));
    else
        OK(ckpt_pack(buffer, choices, 3, CKPT_KEYED));
    free(memory.bytes);
    model_free(m);
}

static void every_truncation_is_found(void **)
{
    ckpt_buffer *buffer = new_buffer();
    for (int round = 0; round < campaign(100); round++) {
        ckpt_buffer_clear(buffer);
        pack_random_item(buffer);
        assert_int_equal(read_all(buffer->bytes, buffer->size), CKPT_EEND);
        for (size_t size = 1; size < buffer->size; size++)
            assert_int_equal(read_all(buffer->bytes, size), CKPT_EDAMAGED);
    }
}

static void changed_bytes_do_no_harm(void **)
{
    ckpt_buffer *buffer = new_buffer();
    int refused = 0;
    for (int round = 0; round < campaign(3000); round++) {
        ckpt_buffer_clear(buffer);
        pack_random_item(buffer);
        for (int change = 0; change < 6; change++) {
            unsigned char *byte = &buffer->bytes[random_below(buffer->size)], old = *byte;
            *byte = (unsigned char)random_below(change % 2 ? 256 : 80);
            refused += read_all(buffer->bytes, buffer->size) != CKPT_EEND;
            if (change % 3)
                *byte = old;
        }
    }
    assert_true(refused > 1000);
}

#define READS_AS(bytes, code) assert_int_equal(read_all(bytes, sizeof(bytes) - 1), code)
#define HUGE "\x80\x80\x80\x80\x80\x80\x80\x01"

static void false_sizes_allocate_nothing(void **)
{
    READS_AS("\x11" HUGE "12345678", CKPT_EDAMAGED);                     /* doubles */
    READS_AS("\x11\x80\x80\x80\x80\x80\x80\x80\x80\x20", CKPT_EDAMAGED); /* 2^64 bytes of them */
    READS_AS("\x11\xff\xff\xff\xff\xff\xff\xff\xff\xff\x7f", CKPT_EDAMAGED); /* a 70-bit count */
    READS_AS("\x03" HUGE "\x02\x00", CKPT_EDAMAGED);                         /* strings */
    READS_AS("\x03\x01\x09" HUGE, CKPT_EDAMAGED);                    /* one string's length */
    READS_AS("\x03\x01\x04\x03x\x00", CKPT_EDAMAGED);                /* a zero in a string */
    READS_AS("\x47" HUGE, CKPT_ELIMIT);                              /* fields */
    READS_AS("\x1a\x01\x0d\x0c\x44" HUGE "\x00\x01", CKPT_EDAMAGED); /* a type's numbers */
    READS_AS("\x18" HUGE, CKPT_EEND);                                /* nulls take no time */
    READS_AS("\x47\x01\x02x\x00\x03" HUGE "\x01", CKPT_EEND);        /* nor empty structs */
}

static void deep_nests_are_refused(void **)
{
    ckpt_buffer *buffer = new_buffer(), *outer = new_buffer();
    for (int i = 0; i < 100000; i++)
        OK(ckpt_buffer_append(buffer,
                              &(ckpt_buffer){(unsigned char *)"\x47\x01\x02x\x01", .size = 5}));
    assert_int_equal(read_all(buffer->bytes, buffer->size), CKPT_ELIMIT);

    ckpt_buffer_clear(buffer);
    for (int i = 0; i < 100000; i++)
        OK(ckpt_buffer_append(buffer, &(ckpt_buffer){(unsigned char *)"\x4a\0\0\x01", .size = 4}));
    OK(ckpt_pack(outer, &buffer, 1, CKPT_BUFFER));
    outer->bytes[0] = (unsigned char)(uintptr_t)CKPT_TYPE;
    assert_int_equal(read_all(outer->bytes, outer->size), CKPT_ELIMIT);

    ckpt_buffer_clear(buffer);
    for (int i = 0; i < 1000; i++) {
        ckpt_buffer_clear(outer);
        OK(ckpt_pack(outer, &buffer, 1, CKPT_BUFFER));
        OK(ckpt_buffer_load(buffer, outer->bytes, outer->size));
    }
    char *printed;
    FAILS(ckpt_format(&printed, nullptr, &buffer, 1, CKPT_BUFFER), CKPT_ELIMIT, "32 deep");
}

static void empty_fields_cost_no_time(void **)
{
    enum { FIELDS = 60000, COUNT = 300000 }; /* a loop over their product would hang */
    static ckpt_field fields[FIELDS] = {{"text", 0, 1, CKPT_STRING}};
    static char names[FIELDS][12], *nulls[COUNT];
    for (int i = 1; i < FIELDS; i++) {
        snprintf(names[i], sizeof names[i], "%d", i);
        fields[i] = (ckpt_field){names[i], 0, 0, CKPT_INT8};
    }
    ckpt_buffer *buffer = new_buffer();
    OK(ckpt_pack(buffer, nulls, COUNT, struct_of(fields, FIELDS, sizeof(char *))));
    assert_int_equal(read_all(buffer->bytes, buffer->size), CKPT_EEND);
}

static void a_custom_value_must_be_read_whole(void **)
{
    char *word;
    ckpt_buffer none = ckpt__buffer_view("\x4b\x05word\x01\x02\x01", 9);
    ckpt_buffer more = ckpt__buffer_view("\x4b\x05word\x01\x09\x08\x03\x01\x03\x02w\x18\x01", 16);
    FAILS(ckpt_unpack_exact(&none, &word, 1, word_type(false)), CKPT_EMISMATCH, "no more values");
    FAILS(ckpt_unpack_exact(&more, &word, 1, word_type(false)), CKPT_EMISMATCH, "unread");
}

static void any_byte_is_a_valid_bool(void **)
{
    ckpt_buffer reader = ckpt__buffer_view("\x02\x01\x07", 3);
    unsigned char value;
    OK(ckpt_unpack_exact(&reader, &value, 1, CKPT_BOOL));
    assert_int_equal(value, 1);
    READS_AS("\x02\x00", CKPT_EEND);
}

TEST_MAIN(TEST(every_truncation_is_found), TEST(changed_bytes_do_no_harm),
          TEST(false_sizes_allocate_nothing), TEST(deep_nests_are_refused),
          TEST(empty_fields_cost_no_time), TEST(a_custom_value_must_be_read_whole),
          TEST(any_byte_is_a_valid_bool))
