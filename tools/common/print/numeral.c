#include "tools/common/print/numeral.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/param.h>

#include "libckpt/data/error.h"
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

[[gnu::always_inline]] static inline char *write_count(char *text, uint64_t count)
{
    uint64_t high = count / EIGHT_DIGITS;
    if (!high)
        return write_leading(text, count);
    /* Doubles have 16 or 17 digits at random, so no branch tells those apart. */
    if (high >= EIGHT_DIGITS / 10) {
        text = write_leading(text, high / EIGHT_DIGITS) - (high < EIGHT_DIGITS);
        text = write_digits(text, spread_digits(high % EIGHT_DIGITS), 0);
    } else {
        text = write_leading(text, high);
    }
    return write_digits(text, spread_digits(count % EIGHT_DIGITS), 0);
}

char *numeral_write_count(char *text, uint64_t count)
{
    return write_count(text, count);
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
    end_at(out, write_count(out->text + negative, magnitude));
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

#ifdef CKPT_DRAGONBOX
static const uint64_t powers[] = {1,
                                  10,
                                  100,
                                  1000,
                                  10000,
                                  100000,
                                  1000000,
                                  10000000,
                                  100000000,
                                  1000000000,
                                  10000000000,
                                  100000000000,
                                  1000000000000,
                                  10000000000000,
                                  100000000000000,
                                  1000000000000000,
                                  10000000000000000,
                                  100000000000000000};

static int count_digits(uint64_t number)
{
    int least = (64 - __builtin_clzll(number)) * 1233 >> 12; /* the factor is log10(2) */
    return least + (number >= powers[least]);
}

static char *write_with_point(char *text, uint64_t digits, int point)
{
    char *end = write_count(text + 1, digits);
    for (int i = 0; i < point; i++)
        *(volatile char *)&text[i] = text[i + 1]; /* a call of memmove would take longer */
    text[point] = '.';
    return end;
}

static char *write_decimal(char *text, const decimal *number)
{
    int length = count_digits(number->digits), point = length + number->exponent;
    *text = '-';
    text += number->negative;
    if (point < -3 || point > 16) {
        text = write_with_point(text, number->digits, 1) - (length == 1);
        *text++ = 'e';
        *text++ = point > 0 ? '+' : '-';
        int exponent = abs(point - 1);
        return write_digits(text, spread_digits((uint64_t)exponent), exponent < 100 ? 6 : 5);
    }
    if (point >= length)
        return write_count(text, number->digits * powers[number->exponent]);
    if (point > 0)
        return write_with_point(text, number->digits, point);
    memcpy(text, "0.000", sizeof "0.000");
    return write_count(text + 2 - point, number->digits);
}

static void make_float(numeral *out, const ckpt__form *form, const char *packed,
                       const decimal *shortest)
{
    /* The one float whose shortest decimal becomes another float when read by way of a double. */
    bool rounded_twice = shortest->digits == 7038531 && shortest->exponent == -32;
    if (shortest->digits && !rounded_twice)
        end_at(out, write_decimal(out->text, shortest));
    else if (ckpt__scalar_bits(packed, form->width) == 0)
        *out = (numeral){"0", 1};
    else
        make_plainly(out, form, packed);
}

/* In two passes, each of which lets the processor work on several numbers at once. */
static void make_floats(numeral *out, size_t out_step, const ckpt__form *form, const char *packed,
                        size_t stride, size_t count)
{
    decimal decimals[128];
    for (size_t done = 0, part; done < count; done += part) {
        part = MIN(count - done, CKPT__COUNT(decimals));
        (form->width == sizeof(float) ? shortest_floats : shortest_doubles)(
            decimals, packed + done * stride, stride, part);
        for (size_t i = 0; i < part; i++)
            make_float(&out[(done + i) * out_step], form, packed + (done + i) * stride,
                       &decimals[i]);
    }
}
#else
static void make_floats(numeral *out, size_t out_step, const ckpt__form *form, const char *packed,
                        size_t stride, size_t count)
{
    for (size_t i = 0; i < count; i++)
        make_plainly(&out[i * out_step], form, packed + i * stride);
}
#endif

void numerals_make(numeral *out, size_t out_step, const ckpt__form *form, const char *packed,
                   size_t stride, size_t count)
{
    if (form->kind < CKPT__CLASS_FLOAT)
        for (size_t i = 0; i < count; i++)
            make_integer(&out[i * out_step], form, packed + i * stride);
    else if (form->width == 2)
        for (size_t i = 0; i < count; i++)
            make_half(&out[i * out_step], form, packed + i * stride);
    else
        make_floats(out, out_step, form, packed, stride, count);
}

ckpt__form numeral_part(const ckpt__form *form)
{
    size_t width = form->width / 2;
    return (ckpt__form){width == sizeof(double) ? CKPT_DOUBLE : CKPT_FLOAT, 1, CKPT__CLASS_FLOAT,
                        width};
}
