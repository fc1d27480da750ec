#include "tools/restart/verdict.h"

#include <inttypes.h>
#include <stdlib.h>

#include "tools/common/text.h"

#define INDENT "    "

static const char unrepeatable[] =
    "two restarts from one snapshot disagree as well, so it depends on\n" INDENT
    "the clock, an address, a fresh random seed, uninitialised memory or the order of threads.";

static const char swapped[] =
    "only one of two neighbouring steps is affected, as when buffers are\n" INDENT
    "swapped by pointer. Protect the pointer with ckpt_protect_ref, not the memory behind it.";

static const char unprotected[] =
    "it is computed from state that is not protected, such as a random\n" INDENT
    "generator, or the program sets it or its inputs again after ckpt_resume.";

static const char downstream[] = "another region differs at an earlier step; mend that one first.";

static int64_t step_of(const json_t *difference)
{
    return json_integer_value(json_object_get(difference, "step"));
}

static int64_t earliest_step(json_t *differences)
{
    int64_t earliest = INT64_MAX;
    const char *name;
    json_t *difference;
    json_object_foreach(differences, name, difference) if (step_of(difference) < earliest)
        earliest = step_of(difference);
    return earliest;
}

static const char *likely_cause(const findings *found, const char *name, bool later)
{
    if (json_object_get(found->unrepeatable, name))
        return later ? downstream : unrepeatable;
    if (!json_object_get(found->differences[0], name) ||
        !json_object_get(found->differences[1], name))
        return swapped;
    return later ? downstream : unprotected;
}

static void print_region(const findings *found, const char *name, bool later)
{
    fputs("\nRegion '", stdout);
    text_print(stdout, name);
    fputs("' differs from the straight run's.\n", stdout);
    for (int i = 0; i < RESTARTS; i++) {
        const json_t *difference = json_object_get(found->differences[i], name);
        printf(INDENT "After a restart at step %" PRId64, found->steps[i]);
        if (difference)
            printf(", by step %" PRId64 ": %s.\n", step_of(difference),
                   json_string_value(json_object_get(difference, "detail")));
        else
            puts(", it is right.");
    }
    printf(INDENT "Likely cause: %s\n", likely_cause(found, name, later));
}

int verdict_print(const char *job, const findings *found)
{
    size_t regions = 0;
    for (int i = 0; i < RESTARTS; i++) {
        int64_t earliest = earliest_step(found->differences[i]);
        const char *name;
        json_t *difference;
        json_object_foreach(found->differences[i], name,
                            difference) if (i == 0 || !json_object_get(found->differences[0], name))
        {
            print_region(found, name, step_of(difference) > earliest);
            regions++;
        }
    }
    fputs(regions ? "\nFAILED: " : "PASSED: ", stdout);
    text_print(stdout, job);
    if (regions)
        printf(" does not resume exactly, in %zu region%s.\n", regions, text_plural(regions));
    else
        printf(", restarted at steps %" PRId64 " and %" PRId64
               ", equals a straight run bit for bit "
               "up to step %" PRId64 ".\n",
               found->steps[0], found->steps[1], found->last_step);
    return regions ? EXIT_FAILURE : EXIT_SUCCESS;
}
