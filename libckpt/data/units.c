#include "libckpt/data/units.h"

#include <inttypes.h>
#include <string.h>

#include "libckpt/data/error.h"

/* <ctype.h>, strtod and strcasecmp follow the program's locale, so none of them is used here. */
#define BLANKS " \t\r\n"
#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

static constexpr int MINUTE = 60;
static constexpr int HOUR = 60 * MINUTE;
static constexpr int DAY = 24 * HOUR;
static constexpr int MIB = 1 << 20;

/* Keeps every duration within the 64-bit nanoseconds that timers use. */
static constexpr long double LONGEST_DURATION = 100.0L * 366 * DAY;
static const long double PAST_UINT64 = 0x1p64L;

typedef struct {
    const char *names; /* separated by spaces */
    long double value;
} unit;

static const unit time_units[] = {
    {"ms msec millisecond milliseconds", 0.001L},
    {"s sec secs second seconds", 1},
    {"m min mins minute minutes", MINUTE},
    {"h hr hrs hour hours", HOUR},
    {"d day days", DAY},
    {"w week weeks", 7 * DAY},
    {nullptr, 0},
};

static const unit size_units[] = {
    {"b byte bytes", 1},
    {"k kb ki kib", 0x1p10L},
    {"m mb mi mib", 0x1p20L},
    {"g gb gi gib", 0x1p30L},
    {"t tb ti tib", 0x1p40L},
    {"p pb pi pib", 0x1p50L},
    {nullptr, 0},
};

static const unit count_units[] = {{"k", 1000}, {nullptr, 0}};

static const struct {
    const char *name;
    int number;
} signal_names[] = {
    {"hup", SIGHUP},   {"int", SIGINT},   {"quit", SIGQUIT}, {"usr1", SIGUSR1},
    {"usr2", SIGUSR2}, {"alrm", SIGALRM}, {"term", SIGTERM}, {"tstp", SIGTSTP},
    {"urg", SIGURG},   {"xcpu", SIGXCPU}, {"pwr", SIGPWR},
};

static const char *skip_blanks(const char *at)
{
    return at + strspn(at, BLANKS);
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static int lower(char c)
{
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

static bool same_letters(const char *a, const char *b, size_t length)
{
    for (size_t i = 0; i < length; i++)
        if (lower(a[i]) != lower(b[i]))
            return false;
    return true;
}

bool ckpt__is_word(const char *text, const char *word)
{
    size_t length = strlen(word);
    text = skip_blanks(text);
    return same_letters(text, word, length) && !*skip_blanks(text + length);
}

static bool is_listed(const char *word, size_t length, const char *names)
{
    while (*names) {
        size_t name = strcspn(names, " ");
        if (name == length && same_letters(word, names, length))
            return true;
        names = skip_blanks(names + name);
    }
    return false;
}

/* The value of the unit at *at, or 0. */
static long double scan_unit(const char **at, const unit *units)
{
    size_t length = strspn(*at, LETTERS);
    /* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): each table ends with nullptr */
    for (; units->names; units++)
        if (is_listed(*at, length, units->names)) {
            *at = skip_blanks(*at + length);
            return units->value;
        }
    return 0;
}

/* Appends the digits at *at to *value, and returns how many there were. */
static size_t scan_digits(const char **at, long double *value)
{
    size_t count = 0;
    for (; is_digit(**at) || (count && **at == '_' && is_digit((*at)[1])); ++*at)
        if (**at != '_') {
            *value = *value * 10 + (**at - '0');
            count++;
        }
    return count;
}

static size_t count_thousands(const char *at)
{
    size_t groups = 0;
    for (; *at == ',' && strspn(at + 1, DIGITS) == 3; at += 4)
        groups++;
    return groups;
}

static long double scale_by_ten(long double value, long double exponent)
{
    long double scale = 1;
    for (int i = 0; i < 100 && (i < exponent || i < -exponent); i++)
        scale *= 10;
    return exponent < 0 ? value / scale : value * scale;
}

static long double scan_exponent(const char **at)
{
    const char *mark = *at;
    if (lower(*mark) != 'e')
        return 0;
    const char *digits = mark + 1 + (mark[1] == '+' || mark[1] == '-');
    long double exponent = 0;
    if (scan_digits(&digits, &exponent))
        *at = digits;
    return mark[1] == '-' ? -exponent : exponent;
}

static int scan_number(const char **at, long double *value)
{
    enum { MOST_DIGITS = 60 };
    *value = 0;
    if (**at == '-')
        return ckpt__fail(CKPT_EINVAL, "it cannot be negative");
    size_t whole = scan_digits(at, value), fraction = 0;
    size_t groups = whole <= 3 && *value > 0 ? count_thousands(*at) : 0;
    if (groups == 1 && (*at)[4] != '.')
        return ckpt__fail(CKPT_EINVAL, "its comma is ambiguous, marking decimals or thousands");
    for (; groups; groups--) {
        ++*at;
        scan_digits(at, value);
    }
    if ((**at == '.' || **at == ',') && is_digit((*at)[1])) {
        ++*at;
        fraction = scan_digits(at, value);
    }
    if (whole + fraction == 0)
        return ckpt__fail(CKPT_EINVAL, "a number is missing");
    if (whole + fraction > MOST_DIGITS)
        return ckpt__fail(CKPT_EINVAL, "it has too many digits");
    *value = scale_by_ten(*value, scan_exponent(at) - (long double)fraction);
    *at = skip_blanks(*at);
    return CKPT_OK;
}

static int refuse(const char *text, const char *kind, const char *examples)
{
    return ckpt__fail(CKPT_EINVAL, "cannot read '%.100s' as %s: %s; write %s", text, kind,
                      ckpt_error(), examples);
}

/* H:MM:SS, or Slurm's D-H, D-H:MM and D-H:MM:SS. */
static int scan_clock(const char *at, long double *seconds)
{
    static const int scales[] = {HOUR, MINUTE, 1};
    long double days = 0;
    bool dated = at[strspn(at, DIGITS)] == '-' && scan_digits(&at, &days);
    *seconds = days * DAY;
    size_t fields = 0;
    for (at += dated;; at++) {
        long double value = 0;
        if (!scan_digits(&at, &value) || (fields && value >= 60))
            return ckpt__fail(CKPT_EINVAL, "hours, then minutes and seconds below 60, must follow");
        *seconds += value * scales[fields++];
        if (*at != ':' || fields == CKPT__COUNT(scales))
            break;
    }
    if (*skip_blanks(at))
        return ckpt__fail(CKPT_EINVAL, "'%.20s' follows the time", at);
    if (!dated && fields < CKPT__COUNT(scales))
        return ckpt__fail(CKPT_EINVAL, "it is ambiguous, being hours:minutes or minutes:seconds");
    return CKPT_OK;
}

static int scan_terms(const char *at, long double *seconds)
{
    *seconds = 0;
    do {
        long double value;
        if (scan_number(&at, &value) < 0)
            return CKPT_EINVAL;
        if (!*at && value > 0)
            return ckpt__fail(CKPT_EINVAL, "a number without a unit is ambiguous");
        long double scale = *at ? scan_unit(&at, time_units) : 1;
        if (scale == 0)
            return ckpt__fail(CKPT_EINVAL, "'%.20s' is none of ms, s, m, h, d and w", at);
        *seconds += value * scale;
    } while (*at);
    return CKPT_OK;
}

int ckpt__parse_duration(const char *text, double *seconds)
{
    const char *at = skip_blanks(text);
    size_t digits = strspn(at, DIGITS);
    bool clock = digits && (at[digits] == ':' || at[digits] == '-');
    long double value;
    int rc = clock ? scan_clock(at, &value) : scan_terms(at, &value);
    if (rc == CKPT_OK && value > LONGEST_DURATION)
        rc = ckpt__fail(CKPT_EINVAL, "it is longer than a century");
    if (rc < 0)
        return refuse(text, "a duration", "90s, 10m, 1h30m or 1:30:00");
    *seconds = (double)value;
    return CKPT_OK;
}

/* One number and at most one unit. */
static int scan_quantity(const char *at, const unit *units, long double *value, bool *bare)
{
    at = skip_blanks(at);
    if (scan_number(&at, value) < 0)
        return CKPT_EINVAL;
    const char *rest = at;
    *bare = !*at;
    long double scale = *bare ? 1 : scan_unit(&at, units);
    if (scale == 0 || *at)
        return ckpt__fail(CKPT_EINVAL, "'%.20s' is not a known unit", rest);
    *value *= scale;
    return *value < PAST_UINT64 ? CKPT_OK : ckpt__fail(CKPT_EINVAL, "it does not fit in 64 bits");
}

int ckpt__parse_size(const char *text, uint64_t *bytes)
{
    long double value;
    bool bare;
    int rc = scan_quantity(text, size_units, &value, &bare);
    /* Slurm reads a bare 512 as megabytes, but nobody counts a million of those. */
    if (rc == CKPT_OK && bare && value > 0 && value < MIB)
        rc = ckpt__fail(CKPT_EINVAL, "a small number without a unit is ambiguous");
    if (rc < 0)
        return refuse(text, "a size", "4096B, 64M or 1.5GiB");
    *bytes = (uint64_t)value;
    return CKPT_OK;
}

int ckpt__parse_count(const char *text, uint64_t *count)
{
    long double value;
    bool bare;
    int rc = scan_quantity(text, count_units, &value, &bare);
    /* Through double, so that the rounding of 1.1 does not make 1.1k a fraction. */
    if (rc == CKPT_OK && !bare && value < 0x1p53L)
        value = (double)value;
    if (rc == CKPT_OK && value != (long double)(uint64_t)value)
        rc = ckpt__fail(CKPT_EINVAL, "it has a fraction");
    if (rc < 0)
        return refuse(text, "a whole number", "3 or 1000");
    *count = (uint64_t)value;
    return CKPT_OK;
}

static int find_signal(const char *word, size_t length)
{
    const char *end = word;
    long double number = 0;
    if (scan_digits(&end, &number) != length)
        number = 0;
    size_t prefix = length > 3 && same_letters(word, "sig", 3) ? 3 : 0;
    for (size_t i = 0; i < CKPT__COUNT(signal_names); i++)
        if (number == signal_names[i].number ||
            is_listed(word + prefix, length - prefix, signal_names[i].name))
            return signal_names[i].number;
    return 0;
}

int ckpt__parse_signals(const char *text, sigset_t *signals)
{
    static const char separators[] = BLANKS ",;";
    sigemptyset(signals);
    if (ckpt__is_word(text, "none") || ckpt__is_word(text, "off"))
        return CKPT_OK;
    while (*(text += strspn(text, separators))) {
        size_t length = strcspn(text, separators);
        int number = find_signal(text, length);
        if (!number)
            return ckpt__fail(CKPT_EINVAL,
                              "'%.*s' is not a signal that a job can save on; choose from TERM, "
                              "USR1, USR2, INT, HUP, QUIT, ALRM, TSTP, URG, XCPU and PWR",
                              length < 40 ? (int)length : 40, text);
        sigaddset(signals, number);
        text += length;
    }
    return CKPT_OK;
}

char *ckpt__format_size(uint64_t bytes, char text[CKPT__UNIT_TEXT])
{
    static const char *const names[] = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    double value = (double)bytes / 1024;
    size_t i = 0;
    for (; value >= 1023.95; i++)
        value /= 1024;
    unsigned tenths = (unsigned)(value * 10 + 0.5);
    if (bytes < 1024)
        snprintf(text, CKPT__UNIT_TEXT, "%" PRIu64 " B", bytes);
    else
        snprintf(text, CKPT__UNIT_TEXT, "%u.%u %s", tenths / 10, tenths % 10, names[i]);
    return text;
}

static void format_long_duration(unsigned seconds, char text[CKPT__UNIT_TEXT])
{
    static const unsigned scales[] = {DAY, HOUR, MINUTE, 1};
    size_t i = seconds >= DAY ? 0 : seconds >= HOUR ? 1 : 2;
    unsigned rest = seconds % scales[i] / scales[i + 1];
    if (rest)
        snprintf(text, CKPT__UNIT_TEXT, "%u%c %u%c", seconds / scales[i], "dhm"[i], rest, "hms"[i]);
    else
        snprintf(text, CKPT__UNIT_TEXT, "%u%c", seconds / scales[i], "dhm"[i]);
}

static void format_tenths(double value, const char *suffix, char text[CKPT__UNIT_TEXT])
{
    unsigned tenths = (unsigned)(value * 10 + 0.5);
    if (tenths % 10 && tenths < 100)
        snprintf(text, CKPT__UNIT_TEXT, "%u.%u%s", tenths / 10, tenths % 10, suffix);
    else
        snprintf(text, CKPT__UNIT_TEXT, "%u%s", (unsigned)(value + 0.5), suffix);
}

char *ckpt__format_duration(double seconds, char text[CKPT__UNIT_TEXT])
{
    if (!(seconds > 0))
        format_tenths(0, "s", text);
    else if (seconds < 0.0009995)
        format_tenths(seconds * 1e6, "us", text);
    else if (seconds < 0.9995)
        format_tenths(seconds * 1e3, "ms", text);
    else if (seconds < MINUTE - 0.5)
        format_tenths(seconds, "s", text);
    else
        format_long_duration(
            (unsigned)(seconds < LONGEST_DURATION ? seconds + 0.5 : LONGEST_DURATION), text);
    return text;
}
