/* The installed man pages, as man shows them. */
#include "tests/package/installed.h"

/* man finds the moved prefix through PATH. */
static char *manual(const char *section, const char *name)
{
    process *man = RUN_OK("LC_ALL=C.UTF-8", "MANWIDTH=80", "man", "--warnings=w", section, name);
    assert_string_equal(errors(man), "");
    return output(man);
}

static void every_command_has_a_page_with_its_options(void **)
{
    const char *overview = manual("1", "ckpt"), *docs = SHELL("cat moved/share/doc/ckpt/*.md");
    char *commands = all_commands();
    assert_contains(commands, "ckpt export\n");
    for (char *command; (command = next_line(&commands));) {
        char *name = text("%s", command), *options = options_of(command);
        if (strchr(name, ' '))
            *strchr(name, ' ') = '-';
        assert_contains(overview, text("%s(1)", name));
        assert_contains(docs, command);
        const char *page = manual("1", name);
        assert_contains(page, text("SYNOPSIS\n       %s [OPTION...]", command));
        assert_contains(page, "\nOPTIONS\n");
        for (char *option; (option = next_line(&options));)
            assert_contains(strstr(page, "\nOPTIONS\n"), text(" %s", option));
    }
}

static void every_call_has_a_page(void **)
{
    const char *const *libraries = WORDS("ckpt", "ckpt_reader");
    for (; *libraries; libraries++) {
        const char *page = manual("3", *libraries);
        char *calls = declared_calls(text("%s.h", *libraries));
        for (char *call; (call = next_line(&calls));) {
            assert_contains(page, text("%s(", call));
            assert_string_equal(read_file(text("moved/share/man/man3/%s.3", call)),
                                text(".so man3/%s.3\n", *libraries));
        }
    }
    assert_contains(manual("3", "ckpt_step"), "A safe point");
    assert_contains(manual("3", "ckpt_open_mpi"), "#include <ckpt_mpi.h>");
}

static void the_settings_have_a_page(void **)
{
    assert_contains(manual("7", "ckpt-settings"), "CKPT_STORE\n              Option: store\n");
}

static void whatis_can_read_every_page(void **)
{
    assert_contains(SHELL("cd moved/share/man; lexgrog $(grep -L '^.so ' */*)"),
                    "\"ckpt-ls - list the store's jobs");
}

TEST_MAIN(INSTALLED(every_command_has_a_page_with_its_options), INSTALLED(every_call_has_a_page),
          INSTALLED(the_settings_have_a_page), INSTALLED(whatis_can_read_every_page))
