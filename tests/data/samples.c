#include "tests/data/samples.h"
#include "libckpt/data/commands.h"

#include <math.h>
#include <sys/time.h>

#define PAIR(type, c_type, printed, ...) {type, (const c_type[2]){__VA_ARGS__}, printed}

static ckpt_buffer holds_true = {.bytes = (unsigned char[]){2, 1, 1}, .size = 3};
static int seven = 7, big = 256;

static const sample table[SAMPLES] = {
    PAIR(CKPT_BYTE, uint8_t, "byte: 0xfe\n", 1, 0xfe),
    PAIR(CKPT_BOOL, bool, "bool: true\n", false, true),
    {CKPT_STRING, (const char *const[]){nullptr, ""}, "string: \"\"\n"},
    PAIR(CKPT_SIZE, size_t, "size: 18446744073709551615\n", 255, SIZE_MAX),
    PAIR(CKPT_PID, pid_t, "pid: 42\n", -1, 42),
    PAIR(CKPT_INT, int, "int: 256\n", 255, 256),
    PAIR(CKPT_UINT, unsigned, "uint: 4294967295\n", 0, UINT32_MAX),
    PAIR(CKPT_INT8, int8_t, "int8: -1\n", INT8_MIN, -1),
    PAIR(CKPT_INT16, int16_t, "int16: 32767\n", INT16_MIN, INT16_MAX),
    PAIR(CKPT_INT32, int32_t, "int32: 0\n", -1, 0),
    PAIR(CKPT_INT64, int64_t, "int64: -9223372036854775807\n", INT64_MIN, INT64_MIN + 1),
    PAIR(CKPT_UINT8, uint8_t, "uint8: 128\n", 127, 128),
    PAIR(CKPT_UINT16, uint16_t, "uint16: 65535\n", 1, UINT16_MAX),
    PAIR(CKPT_UINT32, uint32_t, "uint32: 256\n", 1, 256),
    PAIR(CKPT_UINT64, uint64_t, "uint64: 9223372036854775808\n", 1, UINT64_C(1) << 63),
    PAIR(CKPT_FLOAT, float, "float: -0.1\n", -2, -0.1F),
    PAIR(CKPT_DOUBLE, double, "double: nan\n", INFINITY, NAN),
    PAIR(CKPT_HALF, uint16_t, "half: 1.5\n", 0xbc00, 0x3e00),
    PAIR(CKPT_BFLOAT16, uint16_t, "bfloat16: -1\n", 0xc000, 0xbf80),
    {CKPT_FLOAT_COMPLEX, (const float[]){1, -3, 1, -2}, "float_complex: 1-2i\n"},
    {CKPT_DOUBLE_COMPLEX, (const double[]){-1, 9, 0.5, 2}, "double_complex: 0.5+2i\n"},
    PAIR(CKPT_TIME, time_t, "time: 4294967296\n", -1, INT64_C(1) << 32),
    PAIR(CKPT_TIMEVAL, struct timeval, "timeval:\n  tv_sec = time: 2\n  tv_usec = int64: 3\n",
         {1, 999999}, {2, 3}),
    {CKPT_NULL, "", "null\n"},
    PAIR(CKPT_BYTE_OBJECT, ckpt_byte_object, "byte_object: (3) 61 00 62\n", {"a", 1}, {"a\0b", 3}),
    {CKPT_TYPE, (const ckpt_type *const[]){nullptr, CKPT_HALF}, "type: half\n"},
    {CKPT_BUFFER, (ckpt_buffer *const[]){nullptr, &holds_true}, "buffer:\n  bool: true\n"},
    PAIR(CKPT_KEYED, ckpt_keyed, "keyed: \"k\"\n  int: 256\n", {"k", CKPT_INT, 1, &seven},
         {"k", CKPT_INT, 1, &big}),
    PAIR(CKPT_PROC_NAME, ckpt_proc_name, "proc_name:\n  job = job_id: 2\n  rank = rank: 0\n",
         {1, 9}, {2, 0}),
    PAIR(CKPT_JOB_ID, uint32_t, "job_id: 6\n", 5, 6),
    PAIR(CKPT_RANK, uint32_t, "rank: 1000\n", 0, 1000),
    PAIR(CKPT_CMD, uint32_t, "cmd: RESULT\n", CKPT_CMD_HELLO, CKPT_CMD_RESULT),
    PAIR(CKPT_PROC_STATS, ckpt_proc_stats, "proc_stats:\n  node = char[72]: \"n1\"\n",
         {"n1", .sample_time = -1}, {"n1", .sample_time = 1}),
    PAIR(CKPT_NODE_STATS, ckpt_node_stats, "node_stats:\n  load1 = double: 0.25\n",
         {0.25, .free_bytes = 1}, {0.25, .free_bytes = 256}),
    PAIR(CKPT_CHAR, char, "char: \"b\"\n", 'a', 'b'),
};

const sample *samples(void)
{
    return table;
}

static void free_buffer(void *buffer)
{
    ckpt_buffer_free(buffer);
}

ckpt_buffer *new_buffer(void)
{
    return at_test_end(ckpt_buffer_new(), free_buffer);
}

static void release_type(void *type)
{
    ckpt_type_release(type);
}

const ckpt_type *kept(const ckpt_type *type)
{
    return at_test_end((void *)type, release_type);
}

const ckpt_type *struct_of(const ckpt_field *fields, size_t n, size_t extent)
{
    ckpt_type *type;
    OK(ckpt_type_struct(fields, n, extent, &type));
    return kept(type);
}

const char *formatted(const void *data, size_t count, const ckpt_type *type)
{
    char *result;
    OK(ckpt_format(&result, nullptr, data, count, type));
    return at_test_end(result, free);
}

int order_of(const void *a, const void *b, size_t count, const ckpt_type *type)
{
    int order, reverse;
    OK(ckpt_compare(a, b, count, type, &order));
    OK(ckpt_compare(b, a, count, type, &reverse));
    assert_int_equal(order, -reverse);
    return order;
}

FILE *capture_start(capture *c)
{
    return c->stream = open_memstream(&c->text, &c->size);
}

const char *capture_end(capture *c)
{
    assert_int_equal(fclose(c->stream), 0);
    return at_test_end(c->text, free);
}

static int pack_word(void *, ckpt_buffer *buffer, const void *value)
{
    return strcmp(*(char *const *)value, "bad") ? ckpt_pack(buffer, value, 1, CKPT_STRING) : -99;
}

static int unpack_word(void *, ckpt_buffer *buffer, void *value)
{
    return ckpt_unpack_exact(buffer, value, 1, CKPT_STRING);
}

static void release_word(void *, void *value)
{
    ckpt_release(value, 1, CKPT_STRING);
}

static int copy_word(void *context, void *to, const void *from)
{
    return asprintf(to, "%s%s", *(char *const *)from, (char *)context) < 0 ? -1 : 0;
}

static int compare_words(void *, const void *a, const void *b)
{
    return strcasecmp(*(char *const *)a, *(char *const *)b);
}

static int print_word(void *, FILE *stream, const void *value)
{
    return fprintf(stream, "<%s>", *(char *const *)value);
}

const ckpt_type *word_type(bool with_every_callback)
{
    ckpt_callbacks few = {pack_word, unpack_word, .release = release_word};
    ckpt_callbacks all = {pack_word,     unpack_word, release_word, copy_word,
                          compare_words, print_word,  " again"};
    ckpt_type *type;
    OK(ckpt_type_custom("word", sizeof(char *), with_every_callback ? &all : &few, &type));
    return kept(type);
}
