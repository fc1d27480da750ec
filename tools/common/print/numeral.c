#include "tools/common/print/numeral.h"

#include <math.h>
#include <stdatomic.h>

#include "reader/leaves.h"
#include "tools/common/print/shortest.h"

enum { EIGHT_DIGITS = 100000000 };

/* The digits of a number below 10^8, one in each byte, the first in the lowest. Each step halves
 * all the groups of digits at once, dividing by a multiplication and a shift. */
static inline uint64_t spread_digits(uint64_t number)
{
    uint64_t fours = number / 10000 | number % 10000 << 32;
    uint64_t hundreds = fours * 10486 >> 20 & 0x0000007f0000007f;
    uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
    uint64_t tens = twos * 103 >> 10 & 0x000f000f000f000f;
    return tens | (twos - 10 * tens) << 8;
}

static inline char *write_digits(char *text, uint64_t digits, unsigned skipped)
{
    uint64_t chars = (digits | 0x3030303030303030) >> 8 * skipped;
    memcpy(text, &chars, sizeof chars);
    return text + sizeof chars - skipped;
}

static inline char *write_leading(char *text, uint64_t number)
{
    uint64_t digits = spread_digits(number), last = UINT64_C(1) << 56;
    return write_digits(text, digits, (unsigned)__builtin_ctzll(digits | last) / 8);
}

char *numeral_write_count(char *text, uint64_t count)
{
    uint64_t high = count / EIGHT_DIGITS;
    if (!high)
        return write_leading(text, count);
    text = numeral_write_count(text, high);
    return write_digits(text, spread_digits(count % EIGHT_DIGITS), 0);
}

static inline void end_at(numeral *out, const char *end)
{
    out->length = (uint8_t)(end - out->text);
}

static void make_integer(numeral *out, const ckpt__form *form, const char *packed)
{
    uint64_t bits = ckpt__scalar_bits(packed, form->width);
    uint64_t sign = UINT64_C(1) << (8 * form->width - 1);
    uint64_t negative = (form->kind == CKPT__CLASS_SIGNED) & (bits >= sign);
    uint64_t magnitude = ((bits ^ -negative) + negative) & (2 * sign - 1);
    *out->text = '-';
    end_at(out, numeral_write_count(out->text + negative, magnitude));
}

static void make_plainly(numeral *out, const ckpt__form *form, const char *packed)
{
    char text[CKPT__SCALAR_TEXT];
    end_at(out, stpcpy(out->text, ckpt__scalar_text(form->element, packed, text)));
}

/* There are so few 16-bit floats that each is worked out once. */
static void make_half(numeral *out, const ckpt__form *form, const char *packed)
{
    enum { UNKNOWN, BEING_WRITTEN, KNOWN };
    static numeral known[2][UINT16_MAX + 1];
    static _Atomic uint8_t states[2][UINT16_MAX + 1];
    size_t kind = form->kind == CKPT__CLASS_BFLOAT, bits = ckpt__scalar_bits(packed, 2);
    if (states[kind][bits] == KNOWN) {
        *out = known[kind][bits];
        return;
    }
    make_plainly(out, form, packed);
    if (atomic_compare_exchange_strong(&states[kind][bits], &(uint8_t){UNKNOWN}, BEING_WRITTEN)) {
        known[kind][bits] = *out;
        states[kind][bits] = KNOWN;
    }
}

static void make_float(numeral *out, const ckpt__form *form, const char *packed)
{
    /* The one float whose shortest decimal becomes another float when read by way of a double. */
    constexpr float rounded_twice = 0x1.5c87fap-84F;
    float value;
    memcpy(&value, packed, sizeof value);
    if (fabsf(value) == rounded_twice)
        make_plainly(out, form, packed);
    else
        end_at(out, shortest_float(out->text, value));
}

static void make_double(numeral *out, const char *packed)
{
    double value;
    memcpy(&value, packed, sizeof value);
    end_at(out, shortest_double(out->text, value));
}

void numerals_make(numeral *out, size_t out_step, const ckpt__form *form, const char *packed,
                   size_t stride, size_t count)
{
    if (form->kind < CKPT__CLASS_FLOAT)
        for (size_t i = 0; i < count; i++)
            make_integer(&out[i * out_step], form, packed + i * stride);
    else if (form->width == 2)
        for (size_t i = 0; i < count; i++)
            make_half(&out[i * out_step], form, packed + i * stride);
    else if (form->width == sizeof(float))
        for (size_t i = 0; i < count; i++)
            make_float(&out[i * out_step], form, packed + i * stride);
    else
        for (size_t i = 0; i < count; i++)
            make_double(&out[i * out_step], packed + i * stride);
}

ckpt__form numeral_part(const ckpt__form *form)
{
    size_t width = form->width / 2;
    return (ckpt__form){width == sizeof(double) ? CKPT_DOUBLE : CKPT_FLOAT, 1, CKPT__CLASS_FLOAT,
                        width};
}
