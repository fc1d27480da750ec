#include "tools/restart/environment.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

#include "libckpt/wire/launcher.h"
#include "tools/common/words.h"

/* Those that are alike on every host and rank. */
static const char *const settings[] = {
    "CKPT_STORE",    "CKPT_JOB",       "CKPT_SIGNALS", "CKPT_EVERY",   "CKPT_KEEP",
    "CKPT_TRIGGERS", "CKPT_DEADLINE",  "CKPT_STAGING", "CKPT_TIMEOUT", "CKPT_ARGS",
    "CKPT_FROM",     "CKPT_FROM_ONCE", "CKPT_LAUNCH",  "CKPT_COMMAND", "CKPT_FOLDER",
};

int environment_set(const char *name, const char *format, ...)
{
    char *value;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&value, format, arguments);
    va_end(arguments);
    if (length < 0)
        return ckpt__no_memory();
    int rc = setenv(name, value, 1) < 0 ? ckpt__no_memory() : CKPT_OK;
    free(value);
    return rc;
}

typedef struct {
    char text[64];
} variable_name;

static variable_name forwarded(const char *name)
{
    variable_name copy;
    snprintf(copy.text, sizeof copy.text, CKPT__FORWARDED "%s", name);
    return copy;
}

void environment_unset(const char *name)
{
    variable_name copy = forwarded(name);
    unsetenv(name);
    unsetenv(copy.text);
}

int environment_forward(void)
{
    int rc = CKPT_OK;
    for (size_t i = 0; rc == CKPT_OK && i < CKPT__COUNT(settings); i++) {
        const char *value = ckpt__variable(settings[i]);
        variable_name copy = forwarded(settings[i]);
        if (value)
            rc = environment_set(copy.text, "%s", value);
        else
            unsetenv(copy.text);
    }
    return rc;
}

int environment_list(char ***entries)
{
    char **list = calloc(CKPT__COUNT(settings) + 1, sizeof *list);
    for (size_t i = 0, count = 0; list && i < CKPT__COUNT(settings); i++) {
        const char *value = ckpt__variable(settings[i]);
        if (value && asprintf(&list[count++], "%s=%s", settings[i], value) < 0) {
            list[count - 1] = NULL;
            words_free(list);
            list = NULL;
        }
    }
    *entries = list;
    return list ? CKPT_OK : ckpt__no_memory();
}

int random_token(char text[TOKEN_TEXT])
{
    uint64_t number;
    if (getrandom(&number, sizeof number, 0) != sizeof number)
        return ckpt__fail_errno(CKPT_EIO, errno, "cannot get random bytes");
    snprintf(text, TOKEN_TEXT, "%016" PRIx64, number);
    return CKPT_OK;
}
