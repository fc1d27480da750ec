/* Builds and runs each listing of the languages' pages, against a prefix that has been moved. */
#include "tests/docs/listings.h"
#include "tests/package/installed.h"

/* A `text` block is what the listing before it prints. */
static void run_listings(const char *language, const char *file, const char *command)
{
    const char *printed = nullptr;
    for (listing at = {.rest = read_file(text(SOURCE_DIR "/docs/%s.md", language))};
         next_listing(&at);) {
        if (strcmp(at.language, language) == 0) {
            write_file(file, at.body);
            printed = SHELL("%s", command);
        } else if (strcmp(at.language, "text") == 0) {
            assert_string_equal(printed ? printed : "", at.body);
        }
    }
    assert_non_null(printed);
}

#define AND_RUN " -Wall -Werror -o listing " FLAGS " && LD_LIBRARY_PATH=moved/" LIBDIR " ./listing"

static void the_fortran_page_works(void **)
{
    run_listings("fortran", "listing.f90",
                 FC " listing.f90 $(pkg-config --cflags --libs ckpt-fortran)" AND_RUN);

    write_file("walk.f90", listing_with("docs/fortran.md", "program walk"));
    write_file("CMakeLists.txt", listing_with("docs/fortran.md", "find_package"));
    RUN_OK("FC=" FC, "FFLAGS=" FLAGS, "cmake", "-G", "Ninja", "-B", "user",
           text("-DCMAKE_PREFIX_PATH=%s", scratch_path("moved")));
    RUN_OK("cmake", "--build", "user");
    RUN_OK("user/walk");
}

static void the_cpp_page_works(void **)
{
    run_listings("cpp", "listing.cpp",
                 CXX " -std=c++17 listing.cpp $(pkg-config --cflags --libs ckpt)" AND_RUN);
}

static void the_python_page_works(void **)
{
    run_listings("python", "listing.py",
                 "PYTHONPATH=$(echo \"$PWD\"/moved/lib/python3*/*-packages) " BUILD_DIR
                 "/bin/test-python listing.py");
}

TEST_MAIN(INSTALLED(the_fortran_page_works), INSTALLED(the_cpp_page_works),
          INSTALLED(the_python_page_works))
