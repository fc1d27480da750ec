#include "libckpt/job/variables.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "libckpt/data/error.h"

#define PREFIX "CKPT_"

enum { NAME_MAX_BYTES = 40, PREFIX_BYTES = sizeof PREFIX - 1, SHORT_WORD = 4 };

const char *const ckpt__launch_variables[] = {
    "CKPT_STORE",    "CKPT_JOB",     "CKPT_SIGNALS", "CKPT_EVERY", "CKPT_KEEP", "CKPT_TRIGGERS",
    "CKPT_DEADLINE", "CKPT_STAGING", "CKPT_TIMEOUT", "CKPT_ARGS",  "CKPT_FROM", "CKPT_FROM_ONCE",
    "CKPT_LAUNCH",   "CKPT_COMMAND", "CKPT_FOLDER",  nullptr,
};

static const char *const local_variables[] = {
    "CKPT_RANK", "CKPT_SIZE", "CKPT_LISTEN", "CKPT_DAEMON", "CKPT_RUNTIME_DIR", nullptr,
};

static const struct {
    const char *guess, *real;
} guesses[] = {
    {"CKPT_INTERVAL", "CKPT_EVERY"},
    {"CKPT_PERIOD", "CKPT_EVERY"},
    {"CKPT_RETENTION", "CKPT_KEEP"},
};

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* How many letters must be added, dropped, replaced or swapped with a neighbour. */
static size_t slips_between(const char *a, const char *b)
{
    unsigned char slips[NAME_MAX_BYTES + 1][NAME_MAX_BYTES + 1] = {};
    size_t rows = strlen(a), columns = strlen(b);
    for (size_t i = 0; i <= rows; i++)
        for (size_t k = 0; k <= columns; k++) {
            size_t fewest = i + k;
            if (i && k) {
                fewest = MIN(slips[i - 1][k], slips[i][k - 1]) + 1U;
                fewest = MIN(fewest, slips[i - 1][k - 1] + (size_t)(a[i - 1] != b[k - 1]));
            }
            if (i > 1 && k > 1 && a[i - 1] == b[k - 2] && a[i - 2] == b[k - 1])
                fewest = MIN(fewest, slips[i - 2][k - 2] + 1U);
            slips[i][k] = (unsigned char)fewest;
        }
    return slips[rows][columns];
}

/* A name that only goes on, like CKPT_KEEP_LAST, is near too. */
static bool is_near(const char *name, const char *real, size_t slips)
{
    return slips <= (strlen(real) - PREFIX_BYTES > SHORT_WORD ? 2 : 1) || starts_with(name, real);
}

/* `name` is in capitals. nullptr if none is near. */
static const char *nearest_variable(const char *name)
{
    static const char *const *const lists[] = {ckpt__launch_variables, local_variables};
    const char *nearest = nullptr;
    size_t fewest = SIZE_MAX;
    for (size_t i = 0; i < CKPT__COUNT(guesses); i++)
        if (strcmp(name, guesses[i].guess) == 0)
            return guesses[i].real;
    for (size_t i = 0; i < CKPT__COUNT(lists); i++)
        for (const char *const *real = lists[i]; *real; real++) {
            size_t slips = slips_between(name, *real);
            if (slips < fewest && is_near(name, *real, slips)) {
                nearest = *real;
                fewest = slips;
            }
        }
    return nearest;
}

/* Copies the name of a NAME=VALUE in capitals. False if it cannot be meant for a setting. */
static bool read_name(const char *entry, char name[NAME_MAX_BYTES + 1])
{
    size_t length = 0;
    for (; length < NAME_MAX_BYTES && isgraph((unsigned char)entry[length]) && entry[length] != '=';
         length++)
        name[length] = (char)toupper((unsigned char)entry[length]);
    name[length] = '\0';
    /* `ckpt watch` gives its command the CKPT_EVENT ones. */
    return entry[length] == '=' && entry[length + 1] && name[0] == PREFIX[0] &&
           !starts_with(name, "CKPT_EVENT");
}

void ckpt__warn_of_misspellings(void (*warn)(void *context, const char *line), void *context)
{
    char name[NAME_MAX_BYTES + 1], line[4 * NAME_MAX_BYTES];
    for (char **entry = environ; entry && *entry; entry++) {
        const char *real = read_name(*entry, name) ? nearest_variable(name) : nullptr;
        if (!real || (strcmp(name, real) == 0 && starts_with(*entry, real)))
            continue;
        snprintf(line, sizeof line, "%.*s is no setting, and is ignored; did you mean %s?",
                 (int)strlen(name), *entry, real);
        warn(context, line);
    }
}
