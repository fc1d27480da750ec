#include <locale.h>

#include "libckpt/data/error.h"
#include "libckpt/data/job_name.h"
#include "libckpt/data/units.h"
#include "tests/support/harness.h"

#define GIB (UINT64_C(1) << 30)

typedef struct {
    const char *text, *cause;
} refusal;

static void durations_read_as_typed(void **)
{
    static const struct {
        const char *text;
        double seconds;
    } cases[] = {
        {"10m", 600},     {"10min", 600},    {" 10 Minutes\n", 600}, {"1h30m", 5400},
        {"1h 30m", 5400}, {"1:30:00", 5400}, {"1.5h", 5400},         {"1,5h", 5400},
        {"0.5s", 0.5},    {"0,500s", 0.5},   {".5s", 0.5},           {"250ms", 0.25},
        {"2d", 172800},   {"1w", 604800},    {"48:00:00", 172800},   {"2-12:00:00", 216000},
        {"2-12", 216000}, {"1-0:30", 88200}, {"1e3s", 1000},         {"0", 0},
    };
    for (size_t i = 0; i < CKPT__COUNT(cases); i++) {
        double seconds = -1;
        if (ckpt__parse_duration(cases[i].text, &seconds) < 0 || seconds != cases[i].seconds)
            fail_with("'%s' gave %g: %s", cases[i].text, seconds, ckpt_error());
    }
}

static void unclear_durations_name_the_cause(void **)
{
    static const refusal cases[] = {
        {"1:30", "ambiguous"},   {"90", "ambiguous"},      {"1h30", "ambiguous"},
        {"1,500s", "ambiguous"}, {"-5s", "negative"},      {"", "missing"},
        {"soon", "missing"},     {"5 parsecs", "parsecs"}, {"1:75:00", "below 60"},
        {"1:2:3:4", "':4'"},     {"1e99d", "century"},     {"nan", "missing"},
    };
    for (size_t i = 0; i < CKPT__COUNT(cases); i++) {
        double seconds;
        assert_int_equal(ckpt__parse_duration(cases[i].text, &seconds), CKPT_EINVAL);
        assert_contains(ckpt_error(), cases[i].cause);
        assert_contains(ckpt_error(), "1h30m");
    }
}

static uint64_t parsed(int (*parse)(const char *, uint64_t *), const char *typed)
{
    uint64_t value;
    if (parse(typed, &value) < 0)
        fail_with("%s", ckpt_error());
    return value;
}

static void assert_refused(int (*parse)(const char *, uint64_t *), const char *typed,
                           const char *cause)
{
    uint64_t value;
    assert_int_equal(parse(typed, &value), CKPT_EINVAL);
    assert_contains(ckpt_error(), cause);
}

static void sizes_read_as_typed(void **)
{
    const char *const *forms =
        WORDS("2G", "2GiB", "2gb", " 2 Gi ", "2048M", "2147483648", "2,097,152k");
    for (; *forms; forms++)
        assert_int_equal(parsed(ckpt__parse_size, *forms), 2 * GIB);
    assert_int_equal(parsed(ckpt__parse_size, "1,5G"), 3 * GIB / 2);
    assert_int_equal(parsed(ckpt__parse_size, "512B"), 512);
    assert_refused(ckpt__parse_size, "512", "ambiguous");
    assert_refused(ckpt__parse_size, "1,024M", "ambiguous");
    assert_refused(ckpt__parse_size, "2 gallons", "gallons");
    assert_refused(ckpt__parse_size, "16384P", "64 bits");
}

static void counts_are_exact(void **)
{
    for (const char *const *forms = WORDS("1100", " 1_100 ", "1.1e3", "1.1k"); *forms; forms++)
        assert_int_equal(parsed(ckpt__parse_count, *forms), 1100);
    assert_int_equal(parsed(ckpt__parse_count, "010"), 10);
    assert_int_equal(parsed(ckpt__parse_count, "18446744073709551615"), UINT64_MAX);
    assert_refused(ckpt__parse_count, "18446744073709551616", "64 bits");
    assert_refused(ckpt__parse_count, "2.5", "fraction");
    assert_refused(ckpt__parse_count, "-1", "negative");
    assert_refused(ckpt__parse_count, "3 4", "'4'");
}

static void signals_are_named_in_any_form(void **)
{
    sigset_t set;
    assert_int_equal(ckpt__parse_signals(text("sigterm, Usr1 %d", SIGINT), &set), CKPT_OK);
    for (int number = 1; number < SIGRTMIN; number++)
        assert_int_equal(sigismember(&set, number) == 1,
                         number == SIGTERM || number == SIGUSR1 || number == SIGINT);
    assert_int_equal(ckpt__parse_signals("None", &set), CKPT_OK);
    assert_true(sigisemptyset(&set));
    assert_int_equal(ckpt__parse_signals("TERM,KILL", &set), CKPT_EINVAL);
    assert_contains(ckpt_error(), "'KILL'");
}

static void job_names_stay_inside_the_store(void **)
{
    const char *const *bad = WORDS("", ".", "..", "../x", "a/b", "a@1", "a\nb", text("%0256d", 1));
    for (; *bad; bad++)
        assert_int_equal(ckpt__check_job_name(*bad), CKPT_EINVAL);
    assert_int_equal(ckpt__check_job_name(nullptr), CKPT_EINVAL);
    for (const char *const *good = WORDS("heat", "run 2", "größe.3", text("%0255d", 1)); *good;
         good++)
        assert_int_equal(ckpt__check_job_name(*good), CKPT_OK);
}

static void formats_round_into_the_next_unit(void **)
{
    char out[CKPT__UNIT_TEXT];
    assert_string_equal(ckpt__format_size(1023, out), "1023 B");
    assert_string_equal(ckpt__format_size(3 * GIB / 2, out), "1.5 GiB");
    assert_string_equal(ckpt__format_size(GIB - 1, out), "1.0 GiB");
    assert_string_equal(ckpt__format_size(UINT64_MAX, out), "16.0 EiB");
    assert_string_equal(ckpt__format_duration(0.00002, out), "20us");
    assert_string_equal(ckpt__format_duration(0.9999, out), "1s");
    assert_string_equal(ckpt__format_duration(125, out), "2m 5s");
    assert_string_equal(ckpt__format_duration(3599.9, out), "1h");
}

static void a_locale_with_decimal_commas_changes_nothing(void **)
{
    char out[CKPT__UNIT_TEXT];
    RUN_OK("localedef", "-i", "de_DE", "-f", "ISO-8859-1", scratch_path("comma"));
    setenv("LOCPATH", scratch_path("."), 1);
    assert_non_null(setlocale(LC_NUMERIC, "comma"));
    assert_string_equal(text("%.1f", 1.5), "1,5");
    durations_read_as_typed(nullptr);
    assert_string_equal(ckpt__format_size(1536, out), "1.5 KiB");
    setlocale(LC_NUMERIC, "C");
}

TEST_MAIN(TEST(durations_read_as_typed), TEST(unclear_durations_name_the_cause),
          TEST(sizes_read_as_typed), TEST(counts_are_exact), TEST(signals_are_named_in_any_form),
          TEST(job_names_stay_inside_the_store), TEST(formats_round_into_the_next_unit),
          TEST(a_locale_with_decimal_commas_changes_nothing))
