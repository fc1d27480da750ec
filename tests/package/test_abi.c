/* What a program that is already built relies on: sonames, symbols and the sizes of structs. */
#include <ckpt.h>

#include "tests/package/installed.h"

#define LIBRARIES "moved/" LIBDIR

static void expect_interface(const char *library, const char *header)
{
    const char *path = text(LIBRARIES "/%s.so", library);
    assert_contains(SHELL("readelf -d %s", path), text("soname: [%s.so.0]", library));
    assert_true(file_exists(text("%s.%s", path, ckpt_version())));
    /* ASan adds a symbol of its own for each variable. */
    assert_string_equal(
        SHELL("nm -D --defined-only --format=just-symbols %s | grep -v ^__odr_asan | sort", path),
        declared_calls(header));
}

static void the_libraries_export_what_their_headers_declare(void **)
{
    expect_interface("libckpt", "ckpt.h");
    expect_interface("libckpt-reader", "ckpt_reader.h");
    assert_string_equal(SHELL("nm -g --defined-only --format=just-symbols " LIBRARIES "/libckpt.a |"
                              "sed -E '/^(ckpt_|__odr_asan|$)|:$/d'"),
                        "");
}

/* A later version, in which each struct that may grow has one more field. */
static void grow_headers(void)
{
    SHELL("mkdir later; sed '/struct_size;/,/^}/s/^}/    uint64_t grown;\\n}/' "
          "moved/include/ckpt.h >later/ckpt.h");
    assert_contains(read_file("later/ckpt.h"), "grown;\n} ckpt_options;");
}

static void build_sized(const char *include, const char *definition)
{
    SHELL("$CC $CFLAGS -I%s %s " SOURCE_DIR "/tests/package/user/sized.c -o sized -L" LIBRARIES
          " -lckpt",
          include, definition);
}

static void a_program_works_with_a_later_library(void **)
{
    grow_headers();
    SHELL("$CC $CFLAGS -O0 -shared -fPIC -pthread -Wl,-soname,libckpt.so.0 -o later/libckpt.so.0"
          " -Ilater -I" SOURCE_DIR " -D_GNU_SOURCE -DCKPT_VERSION='\"%s\"'"
          " -DCKPT_BINDIR_FROM_LIBDIR='\"../moved/bin\"' -DCKPT_INSTALLED_DAEMON='\"ckptd\"'"
          " " SOURCE_DIR "/libckpt/*/*.c",
          ckpt_version());
    build_sized("moved/include", "");
    assert_string_equal(SHELL("LD_LIBRARY_PATH=later ./sized options"), "chosen\n");
    assert_string_equal(SHELL("LD_LIBRARY_PATH=later ./sized options"), "chosen\nrestored 3\n");
}

static void a_later_program_works_or_is_refused(void **)
{
    grow_headers();
    build_sized("later", "-DGROWN");
    setenv("LD_LIBRARY_PATH", LIBRARIES, 1);
    assert_string_equal(SHELL("./sized"), STORE "\n");
    assert_string_equal(SHELL("./sized"), STORE "\nrestored 3\n");
    assert_contains(errors(expect_exit(START("./sized", "options"), -CKPT_EVERSION)),
                    "run with the library that the program was built for");
    assert_false(file_exists("chosen"));
}

TEST_MAIN(INSTALLED(the_libraries_export_what_their_headers_declare),
          INSTALLED(a_program_works_with_a_later_library),
          INSTALLED(a_later_program_works_or_is_refused))
