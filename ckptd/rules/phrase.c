#include "ckptd/rules/phrase.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "libckpt/data/error.h"
#include "libckpt/data/units.h"

char *phrase_trim(char *text)
{
    for (char *at = text; *at; at++)
        if (isspace((unsigned char)*at))
            *at = ' ';
    for (size_t length = strlen(text); length && text[length - 1] == ' '; length--)
        text[length - 1] = '\0';
    return text + strspn(text, " ");
}

bool phrase_take_first(char **text, const char *word)
{
    size_t length = strlen(word);
    if (strncasecmp(*text, word, length) || isalpha((unsigned char)(*text)[length]))
        return false;
    *text = phrase_trim(*text + length);
    return true;
}

bool phrase_take_last(char **text, const char *word)
{
    size_t whole = strlen(*text), length = strlen(word);
    if (whole < length)
        return false;
    char *last = *text + whole - length;
    if (strcasecmp(last, word) || (last > *text && isalpha((unsigned char)last[-1])))
        return false;
    *last = '\0';
    *text = phrase_trim(*text);
    return true;
}

static int read_steps(const char *text, uint64_t *steps)
{
    *steps = 1;
    if (*text && ckpt__parse_count(text, steps) < 0)
        return CKPT_EINVAL;
    if (*steps == 0 || *steps > INT64_MAX)
        return ckpt__fail(CKPT_EINVAL, "the number of steps must be from 1 to 2^63 - 1");
    return CKPT_OK;
}

static int read_seconds(const char *text, double *seconds)
{
    char one[CKPT__UNIT_TEXT];
    bool whole = snprintf(one, sizeof one, "1 %s", text) < (int)sizeof one;
    if (whole && isalpha((unsigned char)*text) && ckpt__parse_duration(one, seconds) == CKPT_OK)
        return CKPT_OK;
    if (ckpt__parse_duration(text, seconds) < 0)
        return ckpt__fail(CKPT_EINVAL, "%s; or count steps, as in '100 steps'", ckpt_error());
    if (*seconds < 0.001)
        return ckpt__fail(CKPT_EINVAL, "an interval must be 1ms or more");
    return CKPT_OK;
}

int phrase_interval(char *text, uint64_t *steps, double *seconds)
{
    *steps = 0;
    *seconds = 0;
    if (phrase_take_last(&text, "steps") || phrase_take_last(&text, "step"))
        return read_steps(text, steps);
    return read_seconds(text, seconds);
}
