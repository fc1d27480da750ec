/* A rule is armed when the job starts or the rule is added. One that fires once is then spent, and
 * leaves with the next commit: if ckptd dies before that, the next owner fires it again. */
#include "ckptd/rules/triggers.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "ckptd/rules/pace.h"
#include "ckptd/rules/phrase.h"
#include "ckptd/rules/trigger_rule.h"
#include "libckpt/data/error.h"
#include "libckpt/data/units.h"

enum {
    TRIGGERS_MAX = CKPT__STEP_RULES_MAX, /* so that they always fit in the ranks' page */
    GRACE = 60,          /* seconds for which a missed moment still fires: ckptd was restarting */
    MEASURE_WITHIN = 600 /* seconds */
};

typedef struct {
    trigger_rule rule;
    uint64_t id, fired;
    bool spent;
    bool overtaken;    /* the ranks may have learnt of its step too late to stop there */
    double since;      /* monotonic: when it was armed, or its interval began */
    double moment;     /* Unix time, for AT and DEADLINE */
    double span;       /* from its arming to that moment */
    int64_t next_step; /* INT64_MAX unless it counts steps */
} trigger;

struct triggers {
    trigger all[TRIGGERS_MAX];
    size_t count;
    uint64_t last_id;
    bool started, measuring;
    pace pace;
};

static const trigger *find_name(const triggers *set, const char *name)
{
    for (size_t i = 0; i < set->count; i++)
        if (ckpt__is_word(name, set->all[i].rule.name))
            return &set->all[i];
    return nullptr;
}

static void make_name(const triggers *set, trigger_rule *rule)
{
    snprintf(rule->name, sizeof rule->name, "%s", rule->keyword);
    for (unsigned n = 2; find_name(set, rule->name); n++)
        snprintf(rule->name, sizeof rule->name, "%s-%u", rule->keyword, n);
}

static int append(triggers *set, const char *text)
{
    trigger added = {.id = set->last_id + 1, .next_step = INT64_MAX};
    char *copy = strdup(text);
    int rc = copy ? trigger_rule_parse(copy, &added.rule) : ckpt__no_memory();
    free(copy);
    if (rc < 0)
        return rc;
    if (set->count == TRIGGERS_MAX)
        return ckpt__fail(CKPT_EINVAL, "a job has at most %d triggers, which its ranks share",
                          TRIGGERS_MAX);
    if (!*added.rule.name)
        make_name(set, &added.rule);
    else if (find_name(set, added.rule.name))
        return ckpt__fail(CKPT_EINVAL, "another trigger has the name '%s'", added.rule.name);
    set->all[set->count++] = added;
    set->last_id++;
    return CKPT_OK;
}

static int append_all(triggers *set, const char *rules)
{
    char *copy = strdup(rules), *rest = copy;
    int rc = copy ? CKPT_OK : ckpt__no_memory();
    while (rc == CKPT_OK && rest) {
        const char *text = phrase_trim(strsep(&rest, ";\n"));
        if (*text && (rc = append(set, text)) < 0)
            ckpt__add_context("the trigger '%.100s'", text);
    }
    free(copy);
    return rc;
}

static int append_every(triggers *set, const char *every)
{
    static const char *const off[] = {"off", "never", "none"};
    for (size_t i = 0; i < CKPT__COUNT(off); i++)
        if (ckpt__is_word(every, off[i]))
            return CKPT_OK;
    if (ckpt__is_word(every, "") || ckpt__is_word(every, "auto"))
        return append(set, "every: auto");
    char text[2 * TRIGGER_TEXT_MAX];
    if (snprintf(text, sizeof text, "every: every %s", every) >= (int)sizeof text)
        return ckpt__fail(CKPT_EINVAL, "CKPT_EVERY has at most %d characters", TRIGGER_TEXT_MAX);
    if (append(set, text) < 0)
        return ckpt__fail(CKPT_EINVAL, "CKPT_EVERY: %s; it may also be 'auto' or 'off'",
                          ckpt_error());
    return CKPT_OK;
}

int triggers_new(const char *every, const char *rules, triggers **set)
{
    if (!(*set = calloc(1, sizeof **set)))
        return ckpt__no_memory();
    int rc = append_every(*set, every);
    if (rc == CKPT_OK && (rc = append_all(*set, rules)) < 0)
        ckpt__add_context("CKPT_TRIGGERS");
    if (rc < 0) {
        free(*set);
        *set = nullptr;
    }
    return rc;
}

void triggers_free(triggers *set)
{
    free(set);
}

static void add_rank_rule(const trigger_rule *rule, ckpt__rules *rules)
{
    rules->signals |= rule->signals;
    if (rule->kind != TRIGGER_STEP && rule->kind != TRIGGER_STEPS)
        return;
    rules->steps[rules->count].step = rule->step;
    rules->steps[rules->count].repeat = rule->kind == TRIGGER_STEPS;
    rules->steps[rules->count++].stop = rule->stop;
}

static int64_t step_after(const trigger_rule *rule, int64_t step)
{
    ckpt__rules rules = {};
    add_rank_rule(rule, &rules);
    return ckpt__rules_next(&rules, step, false);
}

/* False if its step or moment has passed. A deadline that has passed is only more urgent. */
static bool arm(trigger *t, trigger_clock clock, int64_t step)
{
    t->next_step = step_after(&t->rule, step);
    trigger_rule_anchor(&t->rule, clock.wall, t->next_step);
    t->since = clock.now;
    t->moment = trigger_rule_moment(&t->rule, clock.wall);
    t->span = t->moment - clock.wall;
    if (t->rule.kind == TRIGGER_STEP)
        return t->next_step < INT64_MAX;
    return t->rule.kind != TRIGGER_AT || t->span > -GRACE;
}

static void drop(triggers *set, size_t index)
{
    set->count--;
    memmove(&set->all[index], &set->all[index + 1], (set->count - index) * sizeof *set->all);
}

void triggers_start(triggers *set, trigger_clock clock, int64_t step)
{
    set->started = true;
    for (size_t i = set->count; i--;)
        if (!arm(&set->all[i], clock, step))
            drop(set, i);
}

static int arm_added(trigger *t, trigger_clock clock, int64_t step)
{
    bool ahead = arm(t, clock, step);
    if (!ahead && t->rule.kind == TRIGGER_STEP)
        return ckpt__fail(CKPT_EINVAL, "'%s' has passed: the job is at step %" PRId64, t->rule.text,
                          step);
    if ((t->rule.kind == TRIGGER_AT || t->rule.kind == TRIGGER_DEADLINE) && t->span < 0)
        return ckpt__fail(CKPT_EINVAL, "'%s' has passed; ckpt-request saves now", t->rule.text);
    return CKPT_OK;
}

int triggers_add(triggers *set, const char *rules, trigger_clock clock, int64_t step)
{
    size_t before = set->count;
    int rc = append_all(set, rules);
    if (rc == CKPT_OK && set->count == before)
        rc = ckpt__fail(CKPT_EINVAL, "the rule is empty; write one such as 'every 10m'");
    for (size_t i = before; rc == CKPT_OK && set->started && i < set->count; i++)
        rc = arm_added(&set->all[i], clock, step);
    if (rc < 0) {
        set->last_id -= set->count - before;
        set->count = before;
    }
    return rc;
}

int triggers_remove(triggers *set, const char *name_or_id)
{
    const trigger *named = find_name(set, name_or_id);
    uint64_t id = named ? named->id : 0;
    if (named || ckpt__parse_count(name_or_id, &id) == CKPT_OK)
        for (size_t i = 0; i < set->count; i++)
            if (set->all[i].id == id) {
                drop(set, i);
                return CKPT_OK;
            }
    return ckpt__fail(CKPT_ENOENT, "no trigger has the name or id '%.100s'", name_or_id);
}

void triggers_observe(triggers *set, trigger_clock clock, uint64_t steps, uint64_t bytes)
{
    if (set->started)
        pace_observe(&set->pace, clock.now, steps, bytes);
}

static void count_firing(trigger *t)
{
    t->fired++;
    t->spent = t->rule.once;
}

/* An interval bounds the work at risk, so any save restarts it; unless it is there to stop. */
void triggers_saved(triggers *set, trigger_clock clock, int64_t step, double stall, double duration)
{
    pace_saved(&set->pace, stall, duration);
    for (size_t i = set->count; i--;) {
        trigger *t = &set->all[i];
        if (t->next_step < INT64_MAX && step >= t->next_step) {
            t->overtaken = t->rule.stop && t->rule.kind == TRIGGER_STEP;
            if (!t->overtaken)
                count_firing(t);
            t->next_step = step_after(&t->rule, step);
        }
        if (!t->rule.stop && t->rule.kind != TRIGGER_DEADLINE)
            t->since = clock.now;
        if (t->spent && !t->rule.stop)
            drop(set, i);
    }
}

static double time_to_fire(const triggers *set, const trigger *t, trigger_clock clock)
{
    if (!set->started || t->spent)
        return INFINITY;
    switch (t->rule.kind) {
    case TRIGGER_INTERVAL:
        return t->since + t->rule.seconds - clock.now;
    case TRIGGER_DALY:
        return t->since + pace_interval(&set->pace, t->rule.seconds) - clock.now;
    case TRIGGER_AT:
        return t->moment - clock.wall;
    case TRIGGER_DEADLINE:
        return t->moment - pace_lead(&set->pace, t->span) - clock.wall;
    default:
        return t->overtaken ? 0 : INFINITY;
    }
}

/* A deadline must know how long a save takes, and asks for one early if nothing else has. */
static double time_to_measure(const triggers *set, const trigger *t, trigger_clock clock)
{
    bool known = set->pace.saves || set->measuring;
    if (!set->started || t->spent || known || t->rule.kind != TRIGGER_DEADLINE)
        return INFINITY;
    return t->since + fmin(t->span / 10, MEASURE_WITHIN) - clock.now;
}

double triggers_wait(const triggers *set, trigger_clock clock)
{
    double wait = INFINITY;
    for (const trigger *t = set->all; t < set->all + set->count; t++)
        wait = fmin(wait, fmin(time_to_fire(set, t, clock), time_to_measure(set, t, clock)));
    return fmax(wait, 0);
}

static bool fire(trigger *t, trigger_firing *firing)
{
    if (!t)
        return false;
    count_firing(t);
    *firing = (trigger_firing){t->rule.name, t->rule.stop};
    return true;
}

/* Of two rules that fire together, one that stops says all that the other does. */
static trigger *stronger(trigger *chosen, trigger *other)
{
    return !chosen || other->rule.stop > chosen->rule.stop ? other : chosen;
}

bool triggers_fire(triggers *set, trigger_clock clock, trigger_firing *firing)
{
    trigger *due = nullptr, *unmeasured = nullptr;
    for (trigger *t = set->all; t < set->all + set->count; t++)
        if (time_to_fire(set, t, clock) <= 0)
            due = stronger(due, t);
        else if (time_to_measure(set, t, clock) <= 0)
            unmeasured = t;
    if (!due && !unmeasured)
        return false;
    set->measuring = true;
    if (!due) {
        *firing = (trigger_firing){unmeasured->rule.name, false};
        return true;
    }
    due->since = clock.now;
    due->moment = trigger_rule_moment(&due->rule, clock.wall);
    return fire(due, firing);
}

bool triggers_signal(triggers *set, int signal, trigger_firing *firing)
{
    trigger *chosen = nullptr;
    uint64_t bit = signal >= 1 && signal <= 64 ? UINT64_C(1) << (signal - 1) : 0;
    for (trigger *t = set->all; t < set->all + set->count; t++)
        if (!t->spent && (t->rule.signals & bit))
            chosen = stronger(chosen, t);
    return fire(chosen, firing);
}

void triggers_rank_rules(const triggers *set, ckpt__rules *rules)
{
    memset(rules, 0, sizeof *rules);
    for (size_t i = 0; i < set->count; i++)
        add_rank_rule(&set->all[i].rule, rules);
}

int triggers_text(const triggers *set, char **text)
{
    size_t room = 1 + set->count * (sizeof(trigger_rule) + sizeof "; :  once stop"), used = 0;
    if (!(*text = calloc(room, 1)))
        return ckpt__no_memory();
    for (size_t i = 0; i < set->count; i++) {
        const trigger_rule *rule = &set->all[i].rule;
        used +=
            (size_t)snprintf(*text + used, room - used, "%s%s: %s%s%s", i ? "; " : "", rule->name,
                             rule->text, rule->once ? " once" : "", rule->stop ? " stop" : "");
    }
    return CKPT_OK;
}

bool triggers_view(const triggers *set, size_t index, trigger_clock clock, trigger_view *view)
{
    if (index >= set->count)
        return false;
    const trigger *t = &set->all[index];
    *view = (trigger_view){.id = t->id,
                           .fired = t->fired,
                           .name = t->rule.name,
                           .rule = t->rule.text,
                           .once = t->rule.once,
                           .stop = t->rule.stop,
                           .wait = fmax(time_to_fire(set, t, clock), 0),
                           .next_step = t->next_step};
    return true;
}
