/* usage: fuzz [-OPTION...] FOLDER, where the folder of the corpus bears a target's name. */
#include <limits.h>

#include "tests/fuzz/fuzz.h"

static const fuzz_target *target;

static void write_seed(void *folder, const void *bytes, size_t size)
{
    static unsigned count;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/seed-%u", (const char *)folder, count++);
    FILE *file = fopen(path, "we");
    REQUIRE(file && (!size || fwrite(bytes, size, 1, file) == 1) && fclose(file) == 0);
}

/* NOLINTBEGIN(misc-use-internal-linkage): libFuzzer calls these */

/* With no folder, lists the targets. */
int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    char *folder = (*argv)[*argc - 1];
    for (size_t i = 0; (target = fuzz_targets[i]); i++) {
        if (*argc == 1) {
            puts(target->name);
        } else if (strcmp(target->name, basename(folder)) == 0) {
            fuzz_seed(target, write_seed, folder);
            return 0;
        }
    }
    exit(*argc > 1);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    target->run(bytes, size);
    return 0;
}

/* NOLINTEND(misc-use-internal-linkage) */
