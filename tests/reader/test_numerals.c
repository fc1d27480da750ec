/* The commands' fast numerals, against libckpt's plain ones. */
#include <math.h>

#include "tests/support/harness.h"
#include "tools/common/print/printer.h"

static void expect_plain_text(const ckpt_type *type, const void *value)
{
    char fast[CKPT__SCALAR_TEXT], plain[CKPT__SCALAR_TEXT];
    ckpt__form form = ckpt__type_form(type);
    *printer_scalar(&(printer){}, fast, &form, value) = '\0';
    assert_string_equal(fast, ckpt__scalar_text(type, value, plain));
}

static void expect_neighbourhood(double value)
{
    float narrow = value < 1e38 ? (float)value : INFINITY;
    double wides[] = {value, -value, nextafter(value, 0), nextafter(value, INFINITY)};
    float narrows[] = {narrow, -narrow, nextafterf(narrow, 0), nextafterf(narrow, INFINITY)};
    for (size_t i = 0; i < 4; i++) {
        expect_plain_text(CKPT_DOUBLE, &wides[i]);
        expect_plain_text(CKPT_FLOAT, &narrows[i]);
    }
}

static void floats_agree_at_the_edges(void **)
{
    for (int exponent = -1075; exponent <= 1024; exponent++)
        expect_neighbourhood(ldexp(1, exponent));
    for (int exponent = -324; exponent <= 308; exponent++)
        expect_neighbourhood(pow(10, exponent));
    expect_neighbourhood(NAN);
    expect_neighbourhood(0x1.5c87fap-84); /* as a float, its shortest decimal is rounded twice */
}

static void decimals_of_every_length_agree(void **)
{
    for (uint64_t limit = 10; limit <= UINT64_C(100000000000000000); limit *= 10)
        for (int exponent = -25; exponent <= 20; exponent++)
            expect_neighbourhood((double)random_below(limit) * pow(10, exponent));
}

static void random_bits_agree(void **)
{
    const ckpt_type *types[] = {CKPT_DOUBLE, CKPT_FLOAT, CKPT_DOUBLE_COMPLEX, CKPT_INT8,
                                CKPT_UINT8,  CKPT_INT16, CKPT_UINT16,         CKPT_INT32,
                                CKPT_UINT32, CKPT_INT64, CKPT_UINT64,         CKPT_FLOAT_COMPLEX};
    for (int round = 0; round < campaign(10000); round++) {
        uint64_t bits[] = {random_below(UINT64_MAX) >> (round % 2 ? 0 : random_below(64)),
                           random_below(UINT64_MAX)};
        for (size_t i = 0; i < sizeof types / sizeof(const ckpt_type *); i++)
            expect_plain_text(types[i], bits);
    }
}

static void integers_agree_at_the_edges(void **)
{
    for (uint64_t power = 1, i = 0; i < 20; i++, power *= 10) {
        expect_plain_text(CKPT_UINT64, &power);
        expect_plain_text(CKPT_UINT64, &(uint64_t){power - 1});
    }
    expect_plain_text(CKPT_UINT64, &(uint64_t){UINT64_MAX});
    expect_plain_text(CKPT_INT64, &(int64_t){INT64_MIN});
    expect_plain_text(CKPT_INT32, &(int32_t){INT32_MIN});
}

static void short_floats_agree_when_remembered(void **)
{
    for (int pass = 0; pass < 2; pass++)
        for (uint32_t bits = 0; bits <= UINT16_MAX; bits += 7) {
            expect_plain_text(CKPT_HALF, &bits);
            expect_plain_text(CKPT_BFLOAT16, &bits);
        }
}

TEST_MAIN(TEST(floats_agree_at_the_edges), TEST(decimals_of_every_length_agree),
          TEST(random_bits_agree), TEST(integers_agree_at_the_edges),
          TEST(short_floats_agree_when_remembered))
