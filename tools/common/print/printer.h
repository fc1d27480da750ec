/* Gathers small pieces of text, for which a call of stdio each would take most of the time. */
#ifndef TOOLS_COMMON_PRINT_PRINTER_H
#define TOOLS_COMMON_PRINT_PRINTER_H

#include "tools/common/print/numeral.h"

enum { PRINTER_ROOM = 1 << 18 };

typedef struct {
    FILE *stream;
    char *text, *end;
    const numeral *ready; /* those that come next, if they were made ahead */
} printer;

/* Closing passes the rest to the stream, whose errors are the caller's to check. */
int printer_open(printer *out, FILE *stream);
void printer_close(printer *out);

/* Passes on what is gathered, so that the caller can write to the stream itself. */
FILE *printer_stream(printer *out);

/* Where CKPT__SCALAR_TEXT chars may be written. Set `end` to keep them. */
static inline char *printer_room(printer *out)
{
    if (out->end - out->text > PRINTER_ROOM - 2 * CKPT__SCALAR_TEXT)
        printer_stream(out);
    return out->end;
}

static inline void printer_char(printer *out, char character)
{
    char *at = printer_room(out);
    *at = character;
    out->end = at + 1;
}

void printer_bytes(printer *out, const char *bytes, size_t size);

static inline void printer_text(printer *out, const char *text)
{
    while (*text)
        printer_char(out, *text++);
}

/* Spaces that bring `length` chars up to `width`. */
void printer_pad(printer *out, size_t length, size_t width);

/* The cases of printer_scalar. The first takes what numerals_make does. */
char *printer_number(char *text, const ckpt__form *form, const char *packed);
char *printer_other_scalar(printer *out, char *text, const ckpt__form *form, const char *packed);

/* Writes a scalar at `text` as ckpt__scalar_text does, but with no NUL, and returns its end. */
static inline char *printer_scalar(printer *out, char *text, const ckpt__form *form,
                                   const char *packed)
{
    if (!numeral_suits(form))
        return printer_other_scalar(out, text, form, packed);
    return out->ready ? numeral_copy(text, out->ready++) : printer_number(text, form, packed);
}

/* Whether the text is ASCII that no format has to escape. */
bool printer_is_plain(const char *text, size_t length);

/* Puts such text in double quotes. */
void printer_quoted(printer *out, const char *text, size_t length);

#endif
