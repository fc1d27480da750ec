/* Numbers as text, in bulk: what ckpt__scalar_text gives, many times faster, and with no NUL. Any
 * thread may call. */
#ifndef TOOLS_COMMON_PRINT_NUMERAL_H
#define TOOLS_COMMON_PRINT_NUMERAL_H

#include <string.h>

#include "libckpt/data/type.h"

/* The longest takes 24 chars. The rest lets them be written and copied in whole words. */
typedef struct {
    char text[31];
    uint8_t length;
} numeral;

/* Integers and real floats. */
static inline bool numeral_suits(const ckpt__form *form)
{
    return form->kind >= CKPT__CLASS_SIGNED && form->kind <= CKPT__CLASS_BFLOAT &&
           form->element != CKPT_CMD;
}

/* Of either part of a complex number. */
ckpt__form numeral_part(const ckpt__form *form);

/* Of `count` numbers that lie `stride` bytes apart, into every `out_step`th numeral. Also takes
 * bytes and commands, as the unsigned integers that they are. */
void numerals_make(numeral *out, size_t out_step, const ckpt__form *form, const char *packed,
                   size_t stride, size_t count);

/* Needs the room of a numeral, and returns the text's end. */
char *numeral_write_count(char *text, uint64_t count);

/* Likewise. */
static inline char *numeral_copy(char *text, const numeral *made)
{
    return (char *)memcpy(text, made, sizeof *made) + made->length;
}

#endif
