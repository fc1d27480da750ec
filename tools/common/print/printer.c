#include "tools/common/print/printer.h"

#include <stdlib.h>

#include "libckpt/data/error.h"

int printer_open(printer *out, FILE *stream)
{
    char *text = malloc(PRINTER_ROOM);
    *out = (printer){stream, text, text};
    return text ? CKPT_OK : ckpt__no_memory();
}

void printer_close(printer *out)
{
    if (out->text)
        printer_stream(out);
    free(out->text);
}

FILE *printer_stream(printer *out)
{
    fwrite(out->text, 1, (size_t)(out->end - out->text), out->stream);
    out->end = out->text;
    return out->stream;
}

void printer_bytes(printer *out, const char *bytes, size_t size)
{
    if (size > (size_t)(out->text + PRINTER_ROOM - out->end))
        fwrite(bytes, 1, size, printer_stream(out));
    else
        out->end = mempcpy(out->end, bytes, size);
}

void printer_pad(printer *out, size_t length, size_t width)
{
    for (size_t part; length < width; length += part) {
        part = width - length < CKPT__SCALAR_TEXT ? width - length : CKPT__SCALAR_TEXT;
        out->end = (char *)memset(printer_room(out), ' ', CKPT__SCALAR_TEXT) + part;
    }
}

char *printer_number(char *text, const ckpt__form *form, const char *packed)
{
    numeral made;
    numerals_make(&made, 1, form, packed, 0, 1);
    return numeral_copy(text, &made);
}

char *printer_other_scalar(printer *out, char *text, const ckpt__form *form, const char *packed)
{
    if (form->kind != CKPT__CLASS_COMPLEX)
        return text + strlen(ckpt__scalar_text(form->element, packed, text));
    ckpt__form part = numeral_part(form);
    char imaginary[CKPT__SCALAR_TEXT];
    text = printer_scalar(out, text, &part, packed);
    char *end = printer_scalar(out, imaginary, &part, packed + part.width);
    if (*imaginary != '-')
        *text++ = '+';
    *end++ = 'i';
    return mempcpy(text, imaginary, (size_t)(end - imaginary));
}

bool printer_is_plain(const char *text, size_t length)
{
    bool plain = true;
    for (size_t i = 0; i < length; i++)
        plain &= text[i] >= ' ' && text[i] <= '~' && text[i] != '"' && text[i] != '\\';
    return plain;
}

void printer_quoted(printer *out, const char *text, size_t length)
{
    printer_char(out, '"');
    printer_bytes(out, text, length);
    printer_char(out, '"');
}
