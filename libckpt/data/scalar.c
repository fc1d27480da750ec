/* Packed scalars as numbers and as text. No decimal point passes through the C library, so the
 * locale does not matter. */
#include "libckpt/data/commands.h"
#include "libckpt/data/node.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *const command_names[] = {
#define COMMAND_NAME(name) #name,
    CKPT__COMMANDS(COMMAND_NAME)
#undef COMMAND_NAME
};

static uint64_t load_bits(const void *packed, size_t width)
{
    uint64_t bits = 0;
    memcpy(&bits, packed, width);
    return bits;
}

static int64_t extend_sign(uint64_t bits, size_t width)
{
    uint64_t sign = UINT64_C(1) << (8 * width - 1);
    return (int64_t)((bits ^ sign) - sign);
}

static double half_to_double(uint64_t bits)
{
    uint64_t exponent = bits >> 10 & 31, fraction = bits & 1023;
    double magnitude = exponent == 31  ? (fraction ? (double)NAN : (double)INFINITY)
                       : exponent == 0 ? (double)fraction * 0x1p-24
                                       : (double)((1024 + fraction) << exponent) * 0x1p-25;
    return bits & 0x8000 ? -magnitude : magnitude;
}

static double float_to_double(ckpt__class kind, size_t width, uint64_t bits)
{
    if (width == 8)
        return ((union {
                   uint64_t bits;
                   double value;
               }){bits})
            .value;
    if (width == 2 && kind != CKPT__CLASS_BFLOAT)
        return half_to_double(bits);
    return ((union {
               uint32_t bits;
               float value;
           }){(uint32_t)bits << (32 - 8 * width)})
        .value;
}

double ckpt__scalar_to_double(ckpt__class kind, size_t width, const void *packed)
{
    if (kind == CKPT__CLASS_COMPLEX)
        return ckpt__scalar_to_double(CKPT__CLASS_FLOAT, width / 2, packed);
    uint64_t bits = load_bits(packed, width);
    if (kind == CKPT__CLASS_FLOAT || kind == CKPT__CLASS_BFLOAT)
        return float_to_double(kind, width, bits);
    return kind == CKPT__CLASS_SIGNED ? (double)extend_sign(bits, width) : (double)bits;
}

/* A positive, finite float of some width. */
typedef struct {
    ckpt__class kind;
    size_t width;
    uint64_t bits;
    double value;
} binary;

typedef struct {
    uint64_t digits;
    int exponent;
} decimal;

static decimal round_to(double value, int precision)
{
    char text[CKPT__SCALAR_TEXT], *at = text;
    decimal result = {};
    snprintf(text, sizeof text, "%.*e", precision - 1, value);
    for (; *at != 'e'; at++)
        if (*at >= '0' && *at <= '9')
            result.digits = 10 * result.digits + (uint64_t)(*at - '0');
    result.exponent = (int)strtol(at + 1, nullptr, 10) - (precision - 1);
    return result;
}

static bool reads_back(const binary *number, decimal candidate)
{
    char text[CKPT__SCALAR_TEXT];
    snprintf(text, sizeof text, "%" PRIu64 "e%d", candidate.digits, candidate.exponent);
    double read = strtod(text, nullptr);
    if (number->width == 8)
        return read == number->value;
    if (number->width == 4) /* some readers go through a double, and so round twice */
        return strtof(text, nullptr) == number->value && (float)read == number->value;
    double below = float_to_double(number->kind, 2, number->bits - 1);
    double above = float_to_double(number->kind, 2, number->bits + 1);
    double low = (below + number->value) / 2;
    double high = isinf(above) ? 2 * number->value - low : (above + number->value) / 2;
    return number->bits % 2 ? read > low && read < high : read >= low && read <= high;
}

/* The whole number in [low, high] with the most zeroes at its end, and of those the nearest to
 * `exact`, which has `shift` bits after its point. */
static decimal roundest(uint64_t low, uint64_t high, unsigned __int128 exact, int shift)
{
    uint64_t unit = 1;
    int exponent = 0;
    for (; (low + 9) / 10 <= high / 10; exponent++, unit *= 10) {
        low = (low + 9) / 10;
        high /= 10;
    }
    uint64_t digits = (uint64_t)(exact >> shift) / unit;
    unsigned __int128 halfway = (unsigned __int128)(2 * digits + 1) * unit << shift;
    digits += 2 * exact > halfway || (2 * exact == halfway && digits % 2);
    return (decimal){digits < low ? low : digits > high ? high : digits, exponent};
}

/* Doubles from about 1e-11 to 1e16, scaled to 17 digits, are exact in 128 bits. That spares most
 * numbers the trials below, which take ten times as long. */
static bool shortest_by_integers(uint64_t bits, decimal *result)
{
    enum { FRACTION = 52, BIAS = 1023, LARGEST_POWER_OF_5 = 27 };
    int exponent = (int)(bits >> FRACTION) - BIAS;
    int scale = 16 - (exponent * 78913 >> 18); /* the factor is log10(2) */
    int shift = FRACTION + 2 - exponent - scale;
    if (scale < 0 || scale > LARGEST_POWER_OF_5 || shift < 0)
        return false;
    uint64_t one = UINT64_C(1) << FRACTION, fraction = bits % one, odd = bits % 2, power = 1;
    for (int i = 0; i < scale; i++)
        power *= 5;
    /* In quarters of the last place. A tie reads back as the even neighbour. */
    unsigned __int128 exact = (unsigned __int128)(4 * (one + fraction)) * power;
    unsigned __int128 low = exact - (fraction ? 2 * power : power) + odd;
    unsigned __int128 high = exact + (unsigned __int128)2 * power - odd;
    *result = roundest((uint64_t)((low - 1) >> shift) + 1, (uint64_t)(high >> shift), exact, shift);
    result->exponent -= scale;
    return true;
}

static decimal shortest(const binary *number)
{
    decimal quick;
    if (number->width == 8 && shortest_by_integers(number->bits, &quick))
        return quick;
    /* A normal number rounded to this many digits shows any shorter form, padded with zeroes. */
    int precision = number->width == 8 && number->value >= DBL_MIN   ? DBL_DIG
                    : number->width == 4 && number->value >= FLT_MIN ? FLT_DIG
                                                                     : 1;
    for (; precision < DBL_DECIMAL_DIG; precision++) {
        decimal nearest = round_to(number->value, precision);
        if (reads_back(number, nearest))
            return nearest;
        nearest.digits++; /* above a power of two the gap is wider than below it */
        if (reads_back(number, nearest))
            return nearest;
    }
    return round_to(number->value, DBL_DECIMAL_DIG);
}

static char *write_decimal(char *text, decimal number)
{
    for (; number.digits % 10 == 0; number.digits /= 10)
        number.exponent++;
    static const char zeroes[] = "0000000000000000";
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRIu64, number.digits);
    int point = length + number.exponent;
    if (point < -3 || point > 16)
        return text +
               sprintf(text, "%c%s%se%+03d", *digits, length > 1 ? "." : "", digits + 1, point - 1);
    if (point <= 0)
        return text + sprintf(text, "0.%.*s%s", -point, zeroes, digits);
    if (point < length)
        return text + sprintf(text, "%.*s.%s", point, digits, digits + point);
    return text + sprintf(text, "%s%.*s", digits, point - length, zeroes);
}

/* Returns the text's end. */
static char *write_float(char *text, ckpt__class kind, size_t width, const void *packed, bool plus)
{
    uint64_t bits = load_bits(packed, width), sign = UINT64_C(1) << (8 * width - 1);
    binary number = {kind, width, bits & ~sign, float_to_double(kind, width, bits & ~sign)};
    if (plus || bits & sign)
        *text++ = bits & sign ? '-' : '+';
    if (!isfinite(number.value) || number.bits == 0)
        return stpcpy(text, number.bits == 0 ? "0" : isnan(number.value) ? "nan" : "inf");
    return write_decimal(text, shortest(&number));
}

static void write_integer(char *text, const ckpt_type *node, uint64_t bits)
{
    if (node->kind == CKPT__CLASS_BOOL)
        stpcpy(text, bits ? "true" : "false");
    else if (node->element == CKPT_CMD && bits < CKPT__COUNT(command_names))
        stpcpy(text, command_names[bits]);
    else if (node->kind == CKPT__CLASS_SIGNED)
        sprintf(text, "%" PRId64, extend_sign(bits, node->size));
    else
        sprintf(text, node->kind == CKPT__CLASS_BYTE ? "0x%02" PRIx64 : "%" PRIu64, bits);
}

char *ckpt__scalar_text(const ckpt_type *element, const void *packed, char text[CKPT__SCALAR_TEXT])
{
    const ckpt_type *node = ckpt__node(element);
    size_t half = node->size / 2;
    if (node->kind == CKPT__CLASS_COMPLEX) {
        char *end = write_float(text, CKPT__CLASS_FLOAT, half, packed, false);
        stpcpy(write_float(end, CKPT__CLASS_FLOAT, half, (const char *)packed + half, true), "i");
    } else if (node->kind == CKPT__CLASS_FLOAT || node->kind == CKPT__CLASS_BFLOAT) {
        write_float(text, node->kind, node->size, packed, false);
    } else if (node->kind >= CKPT__CLASS_STRUCT) {
        stpcpy(text, node->kind == CKPT__CLASS_NULL ? "null" : "...");
    } else {
        write_integer(text, node, load_bits(packed, node->size));
    }
    return text;
}
