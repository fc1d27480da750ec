/* The error text's one home in a process. libckpt-reader carries its own copy of the hidden
 * functions but not of this file, so they must reach the text through ckpt_error(). */
#include "libckpt/data/error.h"

static thread_local char error_text[CKPT__ERROR_MAX];

const char *ckpt_error(void)
{
    return error_text;
}

const char *ckpt_strerror(int code)
{
    switch (code) {
#define DESCRIBE(name, value, text) \
    case CKPT_##name:               \
        return text;
        CKPT_ERRORS(DESCRIBE)
#undef DESCRIBE
    default:
        return code < 0 ? "unknown error" : "success";
    }
}

const char *ckpt_version(void)
{
    return CKPT_VERSION;
}
