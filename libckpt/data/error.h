/* The calling thread's error text. Each function returns the code, to be returned in turn. */
#ifndef CKPT_DATA_ERROR_H
#define CKPT_DATA_ERROR_H

#include <ckpt.h>

#define CKPT__PRINTF(at) [[gnu::format(printf, at, (at) + 1)]]
#define CKPT__COUNT(array) (sizeof(array) / sizeof((array)[0]))

enum { CKPT__ERROR_MAX = 2048 };

/* Sets the text. An argument may be ckpt_error() itself. */
CKPT__PRINTF(2) void ckpt__set_error(int errnum, const char *format, ...);

/* Puts "context: " before the text. */
CKPT__PRINTF(1) void ckpt__add_context(const char *format, ...);

/* Macros, so that the static analyser sees which code comes back. */
#define ckpt__fail(code, ...) (ckpt__set_error(0, __VA_ARGS__), (code))
#define ckpt__fail_errno(code, errnum, ...) (ckpt__set_error(errnum, __VA_ARGS__), (code))
#define ckpt__context(code, ...) (ckpt__add_context(__VA_ARGS__), (code))
#define ckpt__no_memory() ckpt__fail(CKPT_ENOMEM, "out of memory")

/* An error that is kept for later, or for another thread. */
typedef struct {
    int code;
    char text[CKPT__ERROR_MAX];
} ckpt__failure;

/* The first failure stands. */
void ckpt__failure_set(ckpt__failure *failure, int code, const char *text);

#endif
