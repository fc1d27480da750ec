#include <math.h>
#include <time.h>

#include "ckptd/rules/triggers.h"
#include "tests/support/harness.h"

static constexpr double NOON =
    1901102400; /* 2030-03-30 12:00 UTC; Europe's clocks change that night */

static trigger_clock at(double seconds)
{
    return (trigger_clock){.now = 50 + seconds, .wall = NOON + seconds};
}

static void release_triggers(void *set)
{
    triggers_free(set);
}

static triggers *started_at(const char *every, const char *rules, double seconds, int64_t step)
{
    triggers *set;
    setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
    tzset();
    if (triggers_new(every, rules, &set) < 0)
        fail_with("%s", ckpt_error());
    assert_true(isinf(triggers_wait(set, at(seconds))));
    triggers_start(set, at(seconds), step);
    return at_test_end(set, release_triggers);
}

static triggers *started(const char *rules)
{
    return started_at("off", rules, 0, 0);
}

static const char *text_of(const triggers *set)
{
    char *rules;
    assert_int_equal(triggers_text(set, &rules), CKPT_OK);
    return at_test_end(rules, free);
}

static const char *fired(triggers *set, double seconds)
{
    trigger_firing firing;
    bool due = triggers_wait(set, at(seconds)) == 0;
    assert_int_equal(triggers_fire(set, at(seconds), &firing), due);
    return due ? text("%s%s", firing.name, firing.stop ? " stop" : "") : "";
}

#define assert_wait(set, seconds, expected) \
    assert_float_equal(triggers_wait(set, at(seconds)), expected, 0.5)

static void rules_are_read_as_typed_and_survive_a_new_owner(void **)
{
    static const char *const cases[][2] = {
        {" ; ", ""},
        {"every 10m;Every\t100 Steps STOP", "every: every 10m; every-2: Every 100 Steps stop"},
        {"last = at step 1e3 then stop\nstep 0", "last: at step 1e3 once stop"},
        {"every 100 steps once", "every: step 100 once"},
        {"every 1h stop once", "every: at @1901106000.000 once stop"},
        {"after 90s; at @5", "after: at @1901102490.000 once"},
        {"deadline @1901102500 stop", "deadline: deadline @1901102500 once stop"},
        {"deadline in 1:00:00", "deadline: deadline @1901106000.000 once"},
        {"deadline at 2 pm", "deadline: deadline @1901106000.000 once"},
        {"at 13:00 utc once", "at: at @1901106000.000 once"},
        {"x.1:signal usr2, HUP;daly mtbf 6h", "x.1: signal usr2, HUP; daly: daly mtbf 6h"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_string_equal(text_of(started(cases[i][0])), cases[i][1]);
        assert_string_equal(text_of(started_at("off", cases[i][1], 30, 7)), cases[i][1]);
    }
}

static void bad_rules_are_refused_with_their_cause(void **)
{
    static const char *const cases[][3] = {
        {"600", "", "CKPT_EVERY"},
        {":signal;2,HUP", "", "CKPT_EVERY"},
        {"= step 5", "", "CKPT_EVERY"},
        {"0", "", "'off'"},
        {"", "sometimes", "a rule is"},
        {"", "stop", "a rule is"},
        {"", "every 100", "100 steps"},
        {"", "every 0 steps", "from 1"},
        {"", "every 10m, every 5 steps", "CKPT_TRIGGERS"},
        {"", "step 1.5", "fraction"},
        {"", "signal KILL", "not a signal"},
        {"", "signal", "no signal"},
        {"", "at 25:00", "not a moment"},
        {"", "at 2030-02-30 10:00", "no day"},
        {"", "deadline 4:00:00", "ambiguous"},
        {"", "deadline @1901102400000", "seconds since 1970"},
        {"", "deadline @nan", "seconds since 1970"},
        {"", "7: step 1", "a name is"},
        {"", "a: step 1; A: step 2", "another trigger"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        triggers *set;
        assert_int_equal(triggers_new(cases[i][0], cases[i][1], &set), CKPT_EINVAL);
        assert_contains(ckpt_error(), cases[i][2]);
    }
}

static void any_save_restarts_an_interval_unless_it_stops(void **)
{
    triggers *set = started_at("90s", "end: every 5m stop", 0, 0);
    assert_string_equal(fired(set, 89), "");
    assert_string_equal(fired(set, 90), "every");
    assert_wait(set, 90, 90); /* should that save fail */
    triggers_saved(set, at(100), 1, 1, 10);
    assert_wait(set, 100, 90);
    assert_string_equal(fired(set, 300), "end stop");
}

static void the_automatic_interval_follows_the_cost_of_a_save(void **)
{
    /* Daly's formula for a day between failures, worked out apart; and its two floors. */
    static const double cases[][3] = {{60, 70, 3180.1}, {0.01, 1, 600}, {0.01, 900, 900}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        triggers *set = started_at("", "", 0, 0);
        assert_wait(set, 0, 600);
        triggers_saved(set, at(700), 1, cases[i][0], cases[i][1]);
        assert_wait(set, 700, cases[i][2]);
    }
}

static void a_time_of_day_follows_the_clocks(void **)
{
    triggers *set = started("at 14:00");
    assert_wait(set, 0, 3600);
    assert_string_equal(fired(set, 3600), "at");
    assert_wait(set, 3600, 23 * 3600);
    assert_wait(started("at 2030-03-30 15:00"), 0, 7200);
    assert_wait(started("at 2030-03-30T15:00:00Z"), 0, 10800);
}

static void a_rule_for_once_leaves_with_its_commit(void **)
{
    triggers *set = started("after 10s; step 50");
    assert_string_equal(fired(set, 10), "after");
    assert_string_equal(fired(set, 11), "");
    assert_string_equal(fired(started_at("off", text_of(set), 12, 0), 12), "after");
    triggers_saved(set, at(12), 49, 0, 1);
    assert_string_equal(text_of(set), "step: step 50 once");
    triggers_saved(set, at(13), 50, 0, 1);
    assert_string_equal(text_of(set), "");
}

static void ranks_get_the_steps_and_signals(void **)
{
    triggers *set = started("every 30 steps; step 100 stop; signal HUP,USR2; s: signal USR2 stop");
    ckpt__rules rules;
    trigger_firing firing;
    triggers_rank_rules(set, &rules);
    assert_int_equal(ckpt__rules_next(&rules, 30, false), 60);
    assert_int_equal(ckpt__rules_next(&rules, 30, true), 100);
    assert_int_equal(rules.signals, 1 << (SIGHUP - 1) | 1 << (SIGUSR2 - 1));
    assert_false(triggers_signal(set, SIGTERM, &firing));
    assert_true(triggers_signal(set, SIGHUP, &firing) && !firing.stop);
    assert_true(triggers_signal(set, SIGUSR2, &firing) && firing.stop);
}

static void a_live_change_is_whole_or_nothing(void **)
{
    triggers *set = started("a: every 1h");
    assert_int_equal(triggers_add(set, "b: every 1m; step 5", at(9), 10), CKPT_EINVAL);
    assert_contains(ckpt_error(), "at step 10");
    assert_int_equal(triggers_add(set, "deadline @1901102400", at(9), 10), CKPT_EINVAL);
    assert_int_equal(triggers_add(set, "b: every 1m; c: step 50", at(9), 10), CKPT_OK);
    assert_wait(set, 9, 60);
    assert_int_equal(triggers_remove(set, "2"), CKPT_OK);
    assert_int_equal(triggers_remove(set, "a"), CKPT_OK);
    assert_int_equal(triggers_remove(set, "b"), CKPT_ENOENT);
    assert_string_equal(text_of(set), "c: step 50 once");
    for (int i = 1; i < CKPT__STEP_RULES_MAX; i++)
        assert_int_equal(triggers_add(set, "every 5 steps", at(9), 10), CKPT_OK);
    assert_int_equal(triggers_add(set, "every 5 steps", at(9), 10), CKPT_EINVAL);
}

static void a_stop_at_a_step_that_the_ranks_ran_past_still_stops(void **)
{
    triggers *set = started("");
    assert_int_equal(triggers_add(set, "step 11 stop", at(1), 10), CKPT_OK);
    triggers_saved(set, at(2), 90, 0, 1);
    assert_string_equal(fired(set, 2), "step stop");
    assert_string_equal(fired(set, 3), "");
}

/* Plays a job whose requests are served `skew` steps late. Returns when its stop commits. */
static double play(double span, double step, double save, int skew)
{
    triggers *set = started(text("deadline in %.3fs stop", span));
    double commit = INFINITY;
    trigger_firing firing = {};
    for (int tick = 0; tick < 8 * span; tick++) {
        double time = tick / 4.0, steps = floor(time / step);
        triggers_observe(set, at(time), (uint64_t)steps, 1000);
        if (time >= commit) {
            if (firing.stop)
                return commit;
            triggers_saved(set, at(time), (int64_t)steps, 0, save);
            commit = INFINITY;
        }
        if (isinf(commit) && triggers_fire(set, at(time), &firing))
            commit = (steps + 1 + skew) * step + save;
    }
    return INFINITY;
}

static void a_deadline_stops_in_time_and_not_far_ahead(void **)
{
    assert_in_range(play(20, 3, 2, 0), 10, 19);
    for (int round = 0; round < campaign(300); round++) {
        double step = 0.01 * (double)(1 + random_below(3000)), save = (double)random_below(60);
        double span = 10 + 6 * (step + save) + (double)random_below(600);
        double left = span - play(span, step, save, (int)random_below(2));
        assert_true(left > 1 && left < 2 * step + save + span / 50 + 3);
    }
}

static void a_deadline_asks_for_one_save_to_measure(void **)
{
    triggers *set = started("deadline in 1000s stop");
    triggers_observe(set, at(0), 0, 1 << 30);
    assert_string_equal(fired(set, 100), "deadline");
    assert_string_equal(fired(set, 101), "");
    triggers_saved(set, at(110), 1, 1, 10);
    assert_wait(set, 110, 890 - 15 - 20);
    triggers_observe(set, at(0), 0, UINT64_C(4) << 30);
    assert_wait(set, 110, 890 - 60 - 20);
    assert_string_equal(fired(started("deadline @5 stop"), 0), "deadline stop");
}

TEST_MAIN(TEST(rules_are_read_as_typed_and_survive_a_new_owner),
          TEST(bad_rules_are_refused_with_their_cause),
          TEST(any_save_restarts_an_interval_unless_it_stops),
          TEST(the_automatic_interval_follows_the_cost_of_a_save),
          TEST(a_time_of_day_follows_the_clocks), TEST(a_rule_for_once_leaves_with_its_commit),
          TEST(ranks_get_the_steps_and_signals), TEST(a_live_change_is_whole_or_nothing),
          TEST(a_stop_at_a_step_that_the_ranks_ran_past_still_stops),
          TEST(a_deadline_stops_in_time_and_not_far_ahead),
          TEST(a_deadline_asks_for_one_save_to_measure))
