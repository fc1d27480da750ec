#include "ckptd/rules/trigger_rule.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "ckptd/rules/phrase.h"
#include "libckpt/data/error.h"
#include "libckpt/data/units.h"

enum { MINUTE = 60, HOUR = 60 * MINUTE, DAY = 24 * HOUR };

static constexpr double LAST_UNIX_TIME = 1e11; /* past it, somebody has counted milliseconds */

static int parse_every(char *text, trigger_rule *rule)
{
    uint64_t steps;
    int rc = phrase_interval(text, &steps, &rule->seconds);
    rule->kind = steps ? TRIGGER_STEPS : TRIGGER_INTERVAL;
    rule->step = (int64_t)steps;
    return rc;
}

static int parse_daly(char *text, trigger_rule *rule)
{
    rule->kind = TRIGGER_DALY;
    rule->seconds = DAY;
    phrase_take_first(&text, "mtbf");
    if (*text && ckpt__parse_duration(text, &rule->seconds) < 0)
        return CKPT_EINVAL;
    if (rule->seconds < 1)
        return ckpt__fail(CKPT_EINVAL, "the mean time between failures must be 1s or more");
    return CKPT_OK;
}

static int parse_step(char *text, trigger_rule *rule)
{
    uint64_t step;
    bool negative = *text == '-';
    if (ckpt__parse_count(text + negative, &step) < 0)
        return CKPT_EINVAL;
    if (step >= INT64_MAX)
        return ckpt__fail(CKPT_EINVAL, "steps lie below 2^63 - 1");
    rule->kind = TRIGGER_STEP;
    rule->step = negative ? -(int64_t)step : (int64_t)step;
    rule->once = true;
    return CKPT_OK;
}

static int parse_signal(char *text, trigger_rule *rule)
{
    sigset_t signals;
    if (ckpt__parse_signals(text, &signals) < 0)
        return CKPT_EINVAL;
    rule->kind = TRIGGER_SIGNAL;
    for (int number = 1; number <= 64; number++)
        if (sigismember(&signals, number) == 1)
            rule->signals |= UINT64_C(1) << (number - 1);
    return rule->signals ? CKPT_OK : ckpt__fail(CKPT_EINVAL, "it names no signal, such as USR1");
}

static int parse_unix_time(const char *text, trigger_rule *rule)
{
    char *end;
    rule->moment = MOMENT_UNIX;
    rule->seconds = strtod(text, &end);
    if (!isdigit((unsigned char)*text) || *end || rule->seconds > LAST_UNIX_TIME)
        return ckpt__fail(CKPT_EINVAL, "'@' needs seconds since 1970, as `date +%%s` prints them");
    return CKPT_OK;
}

static bool scan_time(const char *text, const char *const *formats, struct tm *fields)
{
    for (; *formats; formats++) {
        *fields = (struct tm){.tm_isdst = -1};
        const char *end = strptime(text, *formats, fields);
        if (end && !*end)
            return true;
    }
    return false;
}

static double to_unix_time(struct tm *fields, bool utc)
{
    return (double)(utc ? timegm(fields) : mktime(fields));
}

static int parse_date(char *text, bool utc, trigger_rule *rule)
{
    static const char *const formats[] = {"%Y-%m-%d %H:%M", "%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M",
                                          "%Y-%m-%dT%H:%M:%S", nullptr};
    struct tm fields;
    if (!scan_time(text, formats, &fields))
        return ckpt__fail(CKPT_EINVAL,
                          "'%.40s' is not a moment; write 18:30, 2030-05-17 18:30 (either may "
                          "end in UTC), @UNIXTIME or 'in 2h'",
                          text);
    int day = fields.tm_mday;
    rule->moment = MOMENT_UNIX;
    rule->seconds = to_unix_time(&fields, utc);
    if (fields.tm_mday != day || rule->seconds < 0)
        return ckpt__fail(CKPT_EINVAL, "no day since 1970 has that date");
    return CKPT_OK;
}

static int parse_moment(char *text, trigger_rule *rule)
{
    static const char *const formats[] = {"%H:%M", "%H:%M:%S", "%I:%M %p", "%I %p", nullptr};
    if (*text == '@')
        return parse_unix_time(text + 1, rule);
    rule->moment = MOMENT_FROM_NOW;
    if (phrase_take_first(&text, "in"))
        return ckpt__parse_duration(text, &rule->seconds);
    bool utc = phrase_take_last(&text, "utc") || phrase_take_last(&text, "z");
    struct tm fields;
    if (!scan_time(text, formats, &fields))
        return parse_date(text, utc, rule);
    rule->moment = utc ? MOMENT_UTC_DAY : MOMENT_LOCAL_DAY;
    rule->seconds = fields.tm_hour * HOUR + fields.tm_min * MINUTE + fields.tm_sec;
    return CKPT_OK;
}

static int parse_at(char *text, trigger_rule *rule)
{
    if (phrase_take_first(&text, "step"))
        return parse_step(text, rule);
    int rc = parse_moment(text, rule);
    rule->kind = TRIGGER_AT;
    rule->once |= rule->moment == MOMENT_UNIX || rule->moment == MOMENT_FROM_NOW;
    return rc;
}

static int parse_after(char *text, trigger_rule *rule)
{
    rule->kind = TRIGGER_AT;
    rule->moment = MOMENT_FROM_NOW;
    rule->once = true;
    return ckpt__parse_duration(text, &rule->seconds);
}

static int parse_deadline(char *text, trigger_rule *rule)
{
    rule->kind = TRIGGER_DEADLINE;
    rule->once = true;
    bool marked = phrase_take_first(&text, "at");
    int rc = parse_moment(text, rule);
    if (rc == CKPT_OK && !marked && rule->moment == MOMENT_LOCAL_DAY)
        return ckpt__fail(CKPT_EINVAL,
                          "it is ambiguous, being a time of day or a time limit; write "
                          "'deadline at 18:30' or 'deadline in 18h30m'");
    return rc;
}

static const struct {
    const char *keyword;
    int (*parse)(char *text, trigger_rule *rule);
} forms[] = {
    {"every", parse_every}, {"auto", parse_daly},         {"daly", parse_daly},
    {"step", parse_step},   {"signal", parse_signal},     {"at", parse_at},
    {"after", parse_after}, {"deadline", parse_deadline},
};

/* A name starts with a letter, so that it is never taken for an id. */
static int take_name(char **text, trigger_rule *rule)
{
    size_t length = strcspn(*text, " :=");
    char *mark = *text + length + strspn(*text + length, " ");
    if (*mark != ':' && *mark != '=')
        return CKPT_OK;
    bool plain = isalpha((unsigned char)**text) && length <= TRIGGER_NAME_MAX;
    for (size_t i = 0; i < length; i++)
        plain &= isalnum((unsigned char)(*text)[i]) || strchr("-_.", (*text)[i]);
    if (!plain)
        return ckpt__fail(CKPT_EINVAL,
                          "a name is a letter, then up to %d letters, digits, '-', '_' and '.'",
                          TRIGGER_NAME_MAX - 1);
    memcpy(rule->name, *text, length);
    *text = phrase_trim(mark + 1);
    return CKPT_OK;
}

static void take_flags(char **text, trigger_rule *rule)
{
    for (;;)
        if (phrase_take_last(text, "stop"))
            rule->stop = true;
        else if (phrase_take_last(text, "once"))
            rule->once = true;
        else if (!phrase_take_last(text, "then") && !phrase_take_last(text, "and"))
            return;
}

int trigger_rule_parse(char *text, trigger_rule *rule)
{
    *rule = (trigger_rule){};
    text = phrase_trim(text);
    if (take_name(&text, rule) < 0)
        return CKPT_EINVAL;
    take_flags(&text, rule);
    if (snprintf(rule->text, sizeof rule->text, "%s", text) > TRIGGER_TEXT_MAX)
        return ckpt__fail(CKPT_EINVAL, "a rule has at most %d characters", TRIGGER_TEXT_MAX);
    for (size_t i = 0; i < CKPT__COUNT(forms); i++)
        if (phrase_take_first(&text, forms[i].keyword)) {
            rule->keyword = forms[i].keyword;
            return forms[i].parse(text, rule);
        }
    return ckpt__fail(CKPT_EINVAL,
                      "a rule is 'every 10m', 'every 100 steps', 'daly 24h', 'step 500', "
                      "'signal USR1', 'at 03:00', 'after 2h' or 'deadline in 4h', then perhaps "
                      "'once' and 'stop'; ';' separates rules");
}

/* Through the calendar, since a day on which the clocks change does not have 24 hours. */
static double next_time_of_day(int seconds, bool utc, double wall)
{
    time_t now = (time_t)wall;
    struct tm today;
    if (!(utc ? gmtime_r(&now, &today) : localtime_r(&now, &today)))
        return INFINITY;
    for (int days = 0;; days++) {
        struct tm fields = {.tm_year = today.tm_year,
                            .tm_mon = today.tm_mon,
                            .tm_mday = today.tm_mday + days,
                            .tm_hour = seconds / HOUR,
                            .tm_min = seconds % HOUR / MINUTE,
                            .tm_sec = seconds % MINUTE,
                            .tm_isdst = -1};
        double moment = to_unix_time(&fields, utc);
        if (moment > wall || days == 2)
            return moment;
    }
}

double trigger_rule_moment(const trigger_rule *rule, double wall)
{
    if (rule->moment == MOMENT_UNIX)
        return rule->seconds;
    if (rule->moment == MOMENT_FROM_NOW)
        return wall + rule->seconds;
    return next_time_of_day((int)rule->seconds, rule->moment == MOMENT_UTC_DAY, wall);
}

void trigger_rule_anchor(trigger_rule *rule, double wall, int64_t next_step)
{
    if (!rule->once)
        return;
    if (rule->kind == TRIGGER_STEPS && next_step < INT64_MAX) {
        rule->kind = TRIGGER_STEP;
        rule->step = next_step;
        snprintf(rule->text, sizeof rule->text, "step %" PRId64, next_step);
    }
    if (rule->kind == TRIGGER_INTERVAL) {
        rule->kind = TRIGGER_AT;
        rule->moment = MOMENT_FROM_NOW;
    }
    if (rule->moment != MOMENT_UNIX) {
        rule->seconds = trigger_rule_moment(rule, wall);
        rule->moment = MOMENT_UNIX;
        snprintf(rule->text, sizeof rule->text, "%s @%.3f",
                 rule->kind == TRIGGER_AT ? "at" : "deadline", rule->seconds);
    }
}
