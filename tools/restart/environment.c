#include "tools/restart/environment.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

#include "libckpt/job/variables.h"
#include "libckpt/wire/launcher.h"
#include "tools/common/words.h"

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
    for (const char *const *name = ckpt__launch_variables; rc == CKPT_OK && *name; name++) {
        const char *value = ckpt__variable(*name);
        variable_name copy = forwarded(*name);
        if (value)
            rc = environment_set(copy.text, "%s", value);
        else
            unsetenv(copy.text);
    }
    return rc;
}

int environment_list(char ***entries)
{
    const char *const *names = ckpt__launch_variables;
    size_t most = 0;
    while (names[most])
        most++;
    char **list = calloc(most + 1, sizeof *list);
    for (size_t i = 0, count = 0; list && i < most; i++) {
        const char *value = ckpt__variable(names[i]);
        if (value && asprintf(&list[count++], "%s=%s", names[i], value) < 0) {
            list[count - 1] = nullptr;
            words_free(list);
            list = nullptr;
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
