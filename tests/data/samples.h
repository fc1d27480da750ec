/* Values of every built-in type, and helpers whose results live until the test ends. */
#ifndef TESTS_DATA_SAMPLES_H
#define TESTS_DATA_SAMPLES_H

#include "libckpt/data/buffer.h"
#include "libckpt/data/error.h"
#include "libckpt/data/type.h"
#include "tests/support/harness.h"

#define OK(call) assert_ckpt(call, CKPT_OK)
#define FAILS(call, code, words)              \
    do {                                      \
        assert_ckpt(call, code);              \
        assert_contains(ckpt_error(), words); \
    } while (0)

#define FIELD(owner, name, count, type) {#name, offsetof(owner, name), count, type}

typedef struct {
    const ckpt_type *type;
    const void *values;  /* two, of which the first sorts first */
    const char *printed; /* the second, or its start */
} sample;

enum { SAMPLES = 35 };
const sample *samples(void);

ckpt_buffer *new_buffer(void);
const ckpt_type *kept(const ckpt_type *type);
const ckpt_type *struct_of(const ckpt_field *fields, size_t n, size_t extent);
#define STRUCT(owner, ...)                                                                         \
    struct_of((const ckpt_field[]){__VA_ARGS__}, CKPT__COUNT(((const ckpt_field[]){__VA_ARGS__})), \
              sizeof(owner))

const char *formatted(const void *data, size_t count, const ckpt_type *type);
int order_of(const void *a, const void *b, size_t count, const ckpt_type *type);

/* What was written to a stream that capture_start opened. */
typedef struct {
    char *text;
    size_t size;
    FILE *stream;
} capture;

FILE *capture_start(capture *);
const char *capture_end(capture *);

/* A custom type "word", whose value is a char * that must not be "bad". */
const ckpt_type *word_type(bool with_every_callback);

#endif
