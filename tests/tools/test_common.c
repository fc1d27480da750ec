#include <locale.h>

#include "tests/support/harness.h"
#include "tools/common/table.h"
#include "tools/common/text.h"
#include "tools/common/words.h"

static char *random_word(void)
{
    static const char letters[] = "a '\"\\$`*;=~#\n\t\xff";
    char word[8] = "";
    for (uint64_t i = random_below(sizeof word); i > 0; i--)
        word[i - 1] = letters[random_below(sizeof letters - 1)];
    return text("%s", word);
}

static void quoted_words_read_back_here_and_in_a_shell(void **)
{
    enum { COUNT = 300 };
    char *words[COUNT + 1] = {}, **split;
    const char *expected = "";
    for (size_t i = 0; i < COUNT; i++)
        expected = text("%s<%s>", expected, words[i] = random_word());
    char *line = at_test_end(words_quote(words), free);
    assert_string_equal(output(RUN_OK("sh", "-c", text("printf '<%%s>' %s", line))), expected);
    assert_int_equal(words_split(line, &split), CKPT_OK);
    for (size_t i = 0; i < COUNT; i++)
        assert_string_equal(split[i], words[i]);
    assert_null(split[COUNT]);
    words_free(split);
    assert_int_equal(words_split("a 'b", &split), CKPT_EINVAL);
}

static void text_cannot_steer_a_terminal(void **)
{
    static const char reversal[] = {'\xe2', '\x80', '\xae', '\0'};
    char shown[128] = "";
    setlocale(LC_CTYPE, "C.UTF-8");
    FILE *stream = fmemopen(shown, sizeof shown, "w");
    text_print(stream, text("é\033[2J\r\xc2\x9b\xff%s", reversal));
    fclose(stream);
    assert_string_equal(shown, "é\\x1b[2J\\x0d\\xc2\\x9b\\xff\\xe2\\x80\\xae");
    assert_int_equal(text_print(nullptr, "é日本"), 5);
}

static void any_bytes_make_a_json_string(void **)
{
    setlocale(LC_CTYPE, "C.UTF-8");
    json_t *string = text_json("é\xff\xed\xa0\x80\xf4\x90\x80\x80!");
    assert_string_equal(json_string_value(string), "é��������!");
    json_decref(string);
}

static int print_a_table(void *)
{
    setlocale(LC_CTYPE, "C.UTF-8");
    table rows = table_new("NAME|EMPTY|>N|NOTE");
    for (const char *const *cell = WORDS("日本語", "", "1", "x", "b", "", "200"); *cell; cell++)
        table_cell(&rows, "%s", *cell);
    return table_print(&rows) < 0 || fflush(stdout) != 0;
}

static void tables_align_by_columns_on_the_screen(void **)
{
    assert_string_equal(output(expect_exit(start_function(print_a_table, nullptr), 0)),
                        "NAME      N  NOTE\n"
                        "日本語    1  x\n"
                        "b       200\n");
}

TEST_MAIN(TEST(quoted_words_read_back_here_and_in_a_shell), TEST(text_cannot_steer_a_terminal),
          TEST(any_bytes_make_a_json_string), TEST(tables_align_by_columns_on_the_screen))
