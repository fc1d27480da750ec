#include "ckptd/rules/retention_policy.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "ckptd/rules/phrase.h"
#include "libckpt/data/error.h"
#include "libckpt/data/units.h"

enum { DEFAULT_NEWEST = 3 };

static int given_twice(const char *what)
{
    return ckpt__fail(CKPT_EINVAL, "it gives %s twice", what);
}

static int read_interval(char *text, retention *policy)
{
    uint64_t steps;
    double seconds;
    if (phrase_interval(text, &steps, &seconds) < 0)
        return CKPT_EINVAL;
    if (steps ? policy->every_steps > 0 : policy->every_seconds > 0)
        return given_twice(steps ? "an interval of steps" : "an interval of time");
    policy->every_steps += steps;
    policy->every_seconds += seconds;
    return CKPT_OK;
}

static int read_cap(const char *text, retention *policy)
{
    if (policy->cap)
        return given_twice("a size");
    if (ckpt__parse_size(text, &policy->cap) < 0)
        return CKPT_EINVAL;
    return policy->cap ? CKPT_OK : ckpt__fail(CKPT_EINVAL, "no snapshot fits in 0 bytes");
}

static int read_newest(char *text, retention *policy)
{
    if (policy->newest)
        return given_twice("the number to keep");
    if (!phrase_take_first(&text, "newest"))
        phrase_take_first(&text, "last");
    if (ckpt__is_word(text, "all"))
        policy->newest = UINT64_MAX;
    else if (ckpt__parse_count(text, &policy->newest) < 0)
        return ckpt__fail(CKPT_EINVAL, "'%.60s' is not a number of snapshots", text);
    if (policy->newest == 0)
        return ckpt__fail(CKPT_EINVAL, "0 is ambiguous, meaning none or all");
    return CKPT_OK;
}

static int read_part(char *text, retention *policy)
{
    if (!*text)
        return CKPT_OK;
    if (phrase_take_first(&text, "one"))
        phrase_take_first(&text, "for");
    if (phrase_take_first(&text, "every") || phrase_take_first(&text, "per"))
        return read_interval(text, policy);
    if (phrase_take_first(&text, "max"))
        return read_cap(text, policy);
    return read_newest(text, policy);
}

/* A comma between digits belongs to a number. */
static void mark_separators(char *text)
{
    for (char *at = text; *at; at++)
        if (*at == ',' &&
            !(at > text && isdigit((unsigned char)at[-1]) && isdigit((unsigned char)at[1])))
            *at = ';';
}

static int read_parts(const char *text, retention *policy)
{
    char *copy = strdup(text), *rest = copy;
    if (!copy)
        return ckpt__no_memory();
    mark_separators(copy);
    int rc = CKPT_OK;
    while (rc == CKPT_OK && rest)
        rc = read_part(phrase_trim(strsep(&rest, ";+")), policy);
    free(copy);
    return rc;
}

int retention_new(const char *text, retention **policy)
{
    retention parsed = {};
    *policy = nullptr;
    int rc = read_parts(text, &parsed);
    if (rc < 0)
        return ckpt__fail(rc,
                          "CKPT_KEEP '%.100s': %s; a policy looks like '3', 'all' or "
                          "'3, every 1000 steps, every 6h, max 100G'",
                          text, ckpt_error());
    if (!parsed.newest)
        parsed.newest = DEFAULT_NEWEST;
    if (!(*policy = malloc(sizeof **policy)))
        return ckpt__no_memory();
    **policy = parsed;
    return CKPT_OK;
}

void retention_free(retention *policy)
{
    free(policy);
}

bool retention_keeps_two(const retention *policy)
{
    return policy->newest >= 2;
}
