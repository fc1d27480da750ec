/* Builds and runs each listing of the README and of docs/, as a test named PAGE:LINE. ./play sets
 * the scene for each. */
#include <glob.h>
#include <sched.h>
#include <stdio.h>

#include "tests/docs/listings.h"
#include "tests/support/harness.h"

enum { MOST_EXAMPLES = 200 };

typedef struct {
    char name[64];
    listing found;
} example;

/* tests/package and tests/bindings follow these pages. */
static bool is_tested_elsewhere(const char *page)
{
    static const char *const pages[] = {"install.md", "cpp.md", "fortran.md", "python.md"};
    for (size_t i = 0; i < sizeof pages / sizeof *pages; i++)
        if (strcmp(page, pages[i]) == 0)
            return true;
    return false;
}

static int enter_scene(void **state)
{
    void *shown = *state;
    int rc = scratch_setup(state);
    *state = shown;
    return rc;
}

static void it_works(void **state)
{
    const listing *found = &((example *)*state)->found;
    write_file("example", found->body);
    write_file("walk.c", listing_with("docs/guide.md", "int main"));
    RUN_OK("ip", "link", "set", "lo", "up");
    RUN_OK("CC=" COMPILER, "CFLAGS=" FLAGS, "BUILD=" BUILD_DIR, "LIBDIR=" LIBDIR,
           SOURCE_DIR "/tests/docs/play", found->language);
}

/* A listing with no language, or "text", is not code. `page` is cut up. */
static size_t add_examples(const char *name, char *page, example *examples, size_t count)
{
    for (listing at = {.rest = page}; next_listing(&at);) {
        if (!*at.language || strcmp(at.language, "text") == 0)
            continue;
        if (count == MOST_EXAMPLES)
            abort();
        snprintf(examples[count].name, sizeof examples->name, "%s:%d", name, at.line);
        examples[count++].found = at;
    }
    return count;
}

static size_t find_examples(example *examples)
{
    /* Not read_file, whose result ends with the first test. */
    static char pages[1 << 20];
    size_t count = 0, used = 0;
    glob_t paths;
    if (glob(SOURCE_DIR "/{README,docs/*}.md", GLOB_BRACE, nullptr, &paths) != 0)
        abort();
    for (size_t i = 0; i < paths.gl_pathc; i++) {
        const char *name = strrchr(paths.gl_pathv[i], '/') + 1;
        FILE *file = fopen(paths.gl_pathv[i], "re");
        char *page = pages + used;
        if (!file || (used += fread(page, 1, sizeof pages - used, file) + 1) >= sizeof pages)
            abort();
        fclose(file);
        if (!is_tested_elsewhere(name))
            count = add_examples(name, page, examples, count);
    }
    globfree(&paths);
    return count;
}

int main(int argc, char **argv)
{
    static example examples[MOST_EXAMPLES];
    static struct CMUnitTest tests[MOST_EXAMPLES];
    size_t count = find_examples(examples);
    for (size_t i = 0; i < count; i++)
        tests[i] = (struct CMUnitTest){examples[i].name, it_works, enter_scene, scratch_teardown,
                                       &examples[i]};
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    enter_namespaces(CLONE_NEWNET); /* MPI and Slurm listen on every address */
    return !count || _cmocka_run_group_tests("docs", tests, count, nullptr, nullptr);
}
