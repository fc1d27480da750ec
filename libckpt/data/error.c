#include "libckpt/data/error.h"

#include <errno.h>
#include <stdarg.h>
#include <string.h>

static void compose(const char *format, va_list arguments, const char *cause)
{
    char text[CKPT__ERROR_MAX];
    vsnprintf(text, sizeof text, format, arguments);
    size_t length = strlen(text);
    if (cause && length + 3 < sizeof text)
        snprintf(text + length, sizeof text - length, ": %.*s", (int)(sizeof text - length - 3),
                 cause);
    memcpy((char *)ckpt_error(), text, strlen(text) + 1);
}

void ckpt__set_error(int errnum, const char *format, ...)
{
    char room[128];
    const char *cause = errnum == EMFILE ? "Too many open files (see ulimit -n)"
                        : errnum         ? strerror_r(errnum, room, sizeof room)
                                         : nullptr;
    va_list arguments;
    va_start(arguments, format);
    compose(format, arguments, cause);
    va_end(arguments);
}

void ckpt__add_context(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    compose(format, arguments, ckpt_error());
    va_end(arguments);
}

void ckpt__failure_set(ckpt__failure *failure, int code, const char *text)
{
    if (failure->code != CKPT_OK)
        return;
    failure->code = code;
    snprintf(failure->text, sizeof failure->text, "%s", text);
}
