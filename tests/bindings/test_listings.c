/* Builds and runs each listing of the languages' pages, against a prefix that has been moved. */
#include "tests/support/harness.h"

static int install_and_move(void **state)
{
    int rc = scratch_setup(state);
    RUN_OK("cmake", "--install", BUILD_DIR, "--prefix", scratch_path("first"));
    RUN_OK("mv", "first", "moved");
    setenv("PKG_CONFIG_PATH", scratch_path("moved/" LIBDIR "/pkgconfig"), 1);
    return rc;
}

/* Writes the page's next listing in that language to `path`; false if there is none. */
static bool next_listing(char **page, const char *language, const char *path)
{
    const char *fence = text("\n```%s\n", language);
    char *start = strstr(*page, fence);
    if (!start)
        return false;
    start += strlen(fence);
    *page = strstr(start, "```\n");
    write_file(path, text("%.*s", (int)(*page - start), start));
    return true;
}

/* A listing that a `text` block follows at once has to print that. */
static void run_listings(const char *language, const char *file, const char *command)
{
    char *page = read_file(text(SOURCE_DIR "/docs/%s.md", language));
    int count = 0;
    for (; next_listing(&page, language, file); count++) {
        const char *printed = output(RUN_OK("sh", "-c", command));
        const char *fences = "```\n\n```text\n";
        if (strncmp(page, fences, strlen(fences)) == 0 && next_listing(&page, "text", "expected"))
            assert_string_equal(printed, read_file("expected"));
    }
    assert_true(count > 0);
}

#define AND_RUN " -Wall -Werror -o listing " FLAGS " && LD_LIBRARY_PATH=moved/" LIBDIR " ./listing"

static void the_fortran_page_works(void **state UNUSED)
{
    run_listings("fortran", "listing.f90",
                 FC " listing.f90 $(pkg-config --cflags --libs ckpt-fortran)" AND_RUN);

    char *page = read_file(SOURCE_DIR "/docs/fortran.md");
    assert_true(next_listing(&page, "fortran", "walk.f90"));
    assert_true(next_listing(&page, "cmake", "CMakeLists.txt"));
    RUN_OK("FC=" FC, "FFLAGS=" FLAGS, "cmake", "-G", "Ninja", "-B", "user",
           text("-DCMAKE_PREFIX_PATH=%s", scratch_path("moved")));
    RUN_OK("cmake", "--build", "user");
    RUN_OK("user/walk");
}

static void the_cpp_page_works(void **state UNUSED)
{
    run_listings("cpp", "listing.cpp",
                 CXX " -std=c++17 listing.cpp $(pkg-config --cflags --libs ckpt)" AND_RUN);
}

static void the_python_page_works(void **state UNUSED)
{
    run_listings(
        "python", "listing.py",
        "PYTHONPATH=$(echo \"$PWD\"/moved/lib/python3*/*-packages) test-python listing.py");
}

#define INSTALLED(test) cmocka_unit_test_setup_teardown(test, install_and_move, scratch_teardown)

TEST_MAIN(INSTALLED(the_fortran_page_works), INSTALLED(the_cpp_page_works),
          INSTALLED(the_python_page_works))
