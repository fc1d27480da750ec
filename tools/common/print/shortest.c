#include "tools/common/print/shortest.h"

#include <string.h>

/* std::to_chars, by the names that the platform's C++ ABI fixes, so that the commands build with no
 * C++ compiler. */
typedef struct {
    char *end;
    int error;
} written;
enum chars_format { SCIENTIFIC = 1 };
written double_to_chars(char *first, char *last, double value,
                        enum chars_format format) __asm__("_ZSt8to_charsPcS_dSt12chars_format");
written float_to_chars(char *first, char *last, float value,
                       enum chars_format format) __asm__("_ZSt8to_charsPcS_fSt12chars_format");

/* Turns "1.25e+01" into "12.5", for numbers of everyday size. The library's own fixed format is
 * slower, and gives large numbers more digits than they need. */
static char *drop_exponent(char *text, char *end)
{
    text += *text == '-';
    if (end - text < (int)strlen("0e+00") || end[-4] != 'e')
        return end;
    char *mark = end - 4;
    int places = 10 * (mark[2] - '0') + mark[3] - '0';
    int digits = (int)(mark - text) - (text[1] == '.');
    if (places > (mark[1] == '-' ? 4 : 15))
        return end;
    if (mark[1] == '-') {
        text[1] = *text;
        memmove(text + 1 + places, text + 1, (size_t)digits);
        memset(text, '0', (size_t)places + 1);
        text[1] = '.';
        return text + 1 + places + digits;
    }
    for (int i = 1; i <= places; i++)
        text[i] = (char)(i < digits ? text[i + 1] : '0');
    text[places + 1] = '.';
    return digits > places + 1 ? mark : text + places + 1;
}

char *shortest_double(char *text, double value)
{
    return drop_exponent(text, double_to_chars(text, text + SHORTEST_ROOM, value, SCIENTIFIC).end);
}

char *shortest_float(char *text, float value)
{
    return drop_exponent(text, float_to_chars(text, text + SHORTEST_ROOM, value, SCIENTIFIC).end);
}
