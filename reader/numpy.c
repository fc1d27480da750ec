/* Packed types as NumPy describes them. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "libckpt/data/node.h"
#include "reader/snapshot.h"

static const char *const codes[] = {
    [CKPT__CLASS_BYTE] = "|u",    [CKPT__CLASS_CHAR] = "|S",     [CKPT__CLASS_BOOL] = "|b",
    [CKPT__CLASS_SIGNED] = "<i",  [CKPT__CLASS_UNSIGNED] = "<u", [CKPT__CLASS_FLOAT] = "<f",
    [CKPT__CLASS_COMPLEX] = "<c", [CKPT__CLASS_NULL] = "|V",
};

/* Returns the bytes that it took. One that is not UTF-8 is written as Python's own codecs do. */
static size_t print_character(FILE *out, const char *text)
{
    size_t length = ckpt__printable(text, strlen(text));
    unsigned code = (unsigned char)*text;
    if (length > 1)
        code &= 0x7fU >> length;
    for (size_t i = 1; i < length; i++)
        code = code << 6 | ((unsigned char)text[i] & 0x3fU);
    if (length == 1 && code != '\'' && code != '\\')
        fputc(*text, out);
    else
        fprintf(out, "\\U%08x", !length && code >= 0x80 ? 0xdc00 + code : code);
    return length ? length : 1;
}

static void print_type(FILE *out, ckpt__form form);

static void print_member(FILE *out, ckpt__member member)
{
    fputs("('", out);
    while (*member.name)
        member.name += print_character(out, member.name);
    fputs("', ", out);
    if (member.form.kind == CKPT__CLASS_CHAR && member.form.count) {
        member.form.width = member.form.count;
        member.form.count = 1;
    }
    print_type(out, member.form);
    if (member.form.count != 1)
        fprintf(out, ", (%" PRIu64 ",)", member.form.count);
    fputc(')', out);
}

static void print_type(FILE *out, ckpt__form form)
{
    if (form.kind == CKPT__CLASS_BFLOAT) {
        fputs("[('bfloat16', '<u2')]", out);
    } else if (form.kind != CKPT__CLASS_STRUCT) {
        fprintf(out, "'%s%zu'", codes[form.kind], form.width);
    } else {
        fputc('[', out);
        for (size_t i = 0; i < ckpt__type_members(form.element); i++) {
            fputs(i ? ", " : "", out);
            print_member(out, ckpt__type_member(form.element, i));
        }
        fputc(']', out);
    }
}

int ckpt_type_numpy(const ckpt_type *type, char **text)
{
    if (!text)
        return ckpt__null_argument();
    *text = nullptr;
    char name[CKPT__TYPE_TEXT];
    int rc = ckpt__type_check(type);
    if (rc < 0)
        return rc;
    if (!ckpt__type_is_flat(type))
        return ckpt__fail(CKPT_EMISMATCH, "%s has no fixed size, so NumPy has no dtype for it",
                          ckpt__type_text(type, name));
    size_t size;
    FILE *out = open_memstream(text, &size);
    if (!out)
        return ckpt__no_memory();
    print_type(out, ckpt__type_form(type));
    if (fclose(out) == 0 && *text)
        return CKPT_OK;
    free(*text);
    *text = nullptr;
    return ckpt__no_memory();
}
