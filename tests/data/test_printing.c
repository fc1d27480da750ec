#include "tests/data/samples.h"

#include <float.h>
#include <locale.h>
#include <math.h>

static const char *scalar(const ckpt_type *type, const void *value)
{
    static char line[CKPT__SCALAR_TEXT];
    return ckpt__scalar_text(type, value, line);
}

static void floats_are_shortest(void **)
{
    static const struct {
        double value;
        const char *text;
    } cases[] = {
        {0.1, "0.1"},
        {-0.0, "-0"},
        {100, "100"},
        {1e15, "1000000000000000"},
        {1e16, "1e+16"},
        {1e23, "1e+23"},
        {1e-4, "0.0001"},
        {1.5e-5, "1.5e-05"},
        {5e-324, "5e-324"},
        {0.1 + 0.2, "0.30000000000000004"},
        {DBL_MAX, "1.7976931348623157e+308"},
        {0x1p-44, "5.684341886080802e-14"},
        {-INFINITY, "-inf"},
    };
    for (size_t i = 0; i < CKPT__COUNT(cases); i++)
        assert_string_equal(scalar(CKPT_DOUBLE, &cases[i].value), cases[i].text);
    assert_string_equal(scalar(CKPT_FLOAT, &(float){FLT_MAX}), "3.4028235e+38");
    assert_string_equal(scalar(CKPT_HALF, &(uint16_t){0x2e66}), "0.1");
    assert_string_equal(scalar(CKPT_HALF, &(uint16_t){0x7bff}), "65500");
    assert_string_equal(scalar(CKPT_BFLOAT16, &(uint16_t){0x4049}), "3.14");
    assert_true(ckpt__scalar_to_double(CKPT__CLASS_FLOAT, 2, &(uint16_t){0x7bff}) == 65504);
    assert_true(ckpt__scalar_to_double(CKPT__CLASS_FLOAT, 2, &(uint16_t){0x8001}) == -0x1p-24);
    assert_true(ckpt__scalar_to_double(CKPT__CLASS_SIGNED, 2, &(int16_t){-5}) == -5);
}

static void floats_read_back(void **)
{
    for (int round = 0; round < campaign(20000); round++) {
        union {
            uint64_t bits;
            double wide;
            float narrow;
        } number = {random_below(UINT64_MAX)};
        assert_true(isnan(number.wide) ||
                    strtod(scalar(CKPT_DOUBLE, &number), nullptr) == number.wide);
        assert_true(isnan(number.narrow) ||
                    strtof(scalar(CKPT_FLOAT, &number), nullptr) == number.narrow);
    }
}

static void every_short_float_reads_back(void **)
{
    for (int half = 0; half < 2; half++) {
        ckpt__form form = ckpt__type_form(half ? CKPT_HALF : CKPT_BFLOAT16);
        for (uint16_t bits = 1, infinity = half ? 0x7c00 : 0x7f80; bits < infinity; bits++) {
            double read = strtod(scalar(form.element, &bits), nullptr), distances[3];
            for (int i = 0; i < 3; i++)
                distances[i] =
                    fabs(read - ckpt__scalar_to_double(form.kind, 2,
                                                       &(uint16_t){(uint16_t)(bits + i - 1)}));
            assert_true(distances[1] <= distances[0] && distances[1] <= distances[2]);
        }
    }
}

static void the_locale_does_not_matter(void **)
{
    RUN_OK("localedef", "-i", "de_DE", "-f", "ISO-8859-1", scratch_path("commas"));
    setenv("LOCPATH", scratch_path(""), 1);
    assert_non_null(setlocale(LC_NUMERIC, "commas"));
    const char *theirs = text("%.1f", 1.5), *ours = scalar(CKPT_DOUBLE, &(double){1234.1});
    setlocale(LC_NUMERIC, "C");
    assert_string_equal(theirs, "1,5");
    assert_string_equal(ours, "1234.1");
}

static void text_is_safe_for_a_terminal(void **)
{
    const char *value = "\33[1m\"\\\n caf\xc3\xa9 \xc2\x9b \xc0\xaf \xed\xa0\x80 \xe2\x82";
    assert_string_equal(formatted(&value, 1, CKPT_STRING),
                        "string: \"\\x1b[1m\\\"\\\\\\n caf\xc3\xa9 \\xc2\\x9b \\xc0\\xaf "
                        "\\xed\\xa0\\x80 \\xe2\\x82\"\n");
}

typedef struct {
    char name[4];
    float x[2];
} atom;

static void a_buffer_prints_without_its_types(void **)
{
    const ckpt_type *type =
        STRUCT(atom, FIELD(atom, name, 4, CKPT_CHAR), FIELD(atom, x, 2, CKPT_FLOAT));
    atom atoms[] = {{"H", {1, 2}}, {"He", {3, 4.5F}}};
    ckpt_buffer *outer = new_buffer(), *inner = new_buffer();
    OK(ckpt_pack(inner, atoms, 2, type));
    OK(ckpt_pack(outer, &(uint32_t){9999}, 1, CKPT_CMD));
    OK(ckpt_pack(outer, (ckpt_buffer *[]){nullptr, inner}, 2, CKPT_BUFFER));
    OK(ckpt_pack(outer, &type, 1, CKPT_TYPE));
    capture c;
    OK(ckpt_buffer_print(capture_start(&c), "# ", outer));
    OK(ckpt_buffer_print(c.stream, nullptr, nullptr));
    OK(ckpt_print(c.stream, "> ", nullptr, 3, CKPT_INT));
    ckpt__print_packed(c.stream, type, atoms, 2);
    assert_string_equal(capture_end(&c), "# cmd: 9999\n"
                                         "# buffer[2]:\n"
                                         "#   [0] NULL\n"
                                         "#   [1]\n"
                                         "#     struct[2]:\n"
                                         "#       [0]\n"
                                         "#         name = char[4]: \"H\"\n"
                                         "#         x = float[2]: 1, 2\n"
                                         "#       [1]\n"
                                         "#         name = char[4]: \"He\"\n"
                                         "#         x = float[2]: 3, 4.5\n"
                                         "# type: {name: char[4], x: float[2]}\n"
                                         "buffer: NULL\n"
                                         "> int[3]: NULL\n"
                                         "{name: \"H\", x: [1, 2]}, {name: \"He\", x: [3, 4.5]}");
}

static void a_failed_stream_is_an_error(void **)
{
    FILE *full = fopen("/dev/full", "w");
    assert_non_null(full);
    assert_int_equal(setvbuf(full, nullptr, _IONBF, 0), 0);
    FAILS(ckpt_print(full, nullptr, &(int){1}, 1, CKPT_INT), CKPT_EIO, "No space");
    fclose(full);
}

TEST_MAIN(TEST(floats_are_shortest), TEST(floats_read_back), TEST(every_short_float_reads_back),
          TEST(the_locale_does_not_matter), TEST(text_is_safe_for_a_terminal),
          TEST(a_buffer_prints_without_its_types), TEST(a_failed_stream_is_an_error))
