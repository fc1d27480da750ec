/* Text and flat values on one line, safe for a terminal. */
#include "libckpt/data/node.h"

#include <string.h>

size_t ckpt__printable(const char *text, size_t length)
{
    /* The lowest character of each length: below lie overlong forms and control characters. */
    static const uint32_t lowest[] = {0, 0, 0xa0, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    if (bytes[0] < 0x80)
        return bytes[0] >= ' ' && bytes[0] != 0x7f;
    size_t size = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4 || size > length)
        return 0;
    uint32_t code = bytes[0] & (0x7fU >> size);
    for (size_t i = 1; i < size; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3f);
    }
    bool surrogate = code >= 0xd800 && code <= 0xdfff;
    return code >= lowest[size] && code <= 0x10ffff && !surrogate ? size : 0;
}

void ckpt__print_quoted(FILE *stream, const char *text, size_t length)
{
    static const char special[] = "\"\\\n\t\r", letters[] = "\"\\ntr";
    fputc('"', stream);
    for (size_t at = 0, size; at < length; at += size ? size : 1) {
        const char *escape = memchr(special, text[at], sizeof special - 1);
        size = ckpt__printable(text + at, length - at);
        if (escape)
            fprintf(stream, "\\%c", letters[escape - special]);
        else if (size)
            fwrite(text + at, 1, size, stream);
        else
            fprintf(stream, "\\x%02x", (unsigned char)text[at]);
    }
    fputc('"', stream);
}

static void print_struct(FILE *stream, const ckpt_type *element, const char *packed)
{
    fputc('{', stream);
    for (size_t i = 0; i < ckpt__type_members(element); i++) {
        ckpt__member member = ckpt__type_member(element, i);
        bool list = member.form.count != 1 && member.form.kind != CKPT__CLASS_CHAR;
        fprintf(stream, "%s%s: %s", i ? ", " : "", member.name, list ? "[" : "");
        ckpt__print_packed(stream, member.form.element, packed + member.offset, member.form.count);
        fputs(list ? "]" : "", stream);
    }
    fputc('}', stream);
}

void ckpt__print_packed(FILE *stream, const ckpt_type *type, const void *packed, uint64_t count)
{
    ckpt__form form = ckpt__type_form(type);
    const char *bytes = packed;
    count *= form.count;
    if (form.kind == CKPT__CLASS_CHAR) {
        while (count && !bytes[count - 1])
            count--;
        ckpt__print_quoted(stream, bytes, count);
        return;
    }
    if (form.width == 0) { /* however many there are, they say nothing */
        fputs(count ? "null" : "", stream);
        return;
    }
    for (uint64_t i = 0; i < count; i++, bytes += form.width) {
        char text[CKPT__SCALAR_TEXT];
        fputs(i ? ", " : "", stream);
        if (form.kind == CKPT__CLASS_STRUCT)
            print_struct(stream, form.element, bytes);
        else
            fputs(ckpt__scalar_text(form.element, bytes, text), stream);
    }
}
