#include "tests/docs/listings.h"

#include "tests/support/harness.h"

/* Passes the next fence, ends the text before it, and returns the fence's line after the marks. */
static const char *pass_fence(listing *at)
{
    while (at->rest) {
        char *line = at->rest, *end = strchr(line, '\n'), *marks = line + strspn(line, " ");
        at->rest = end ? end + 1 : nullptr;
        at->lines_passed++;
        if (strncmp(marks, "```", 3) == 0) {
            marks[strcspn(marks, "\n")] = '\0';
            *line = '\0';
            return marks + 3;
        }
    }
    return nullptr;
}

bool next_listing(listing *at)
{
    at->language = pass_fence(at);
    at->line = at->lines_passed;
    at->body = at->rest;
    return at->language && pass_fence(at);
}

const char *listing_with(const char *page, const char *part)
{
    for (listing at = {.rest = read_file(text(SOURCE_DIR "/%s", page))}; next_listing(&at);)
        if (strstr(at.body, part))
            return at.body;
    fail_with("no listing of %s holds \"%s\"", page, part);
}
