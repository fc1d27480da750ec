/* A job's named rules for starting a checkpoint. No I/O and no clock of its own. */
#ifndef CKPTD_RULES_TRIGGERS_H
#define CKPTD_RULES_TRIGGERS_H

#include "libckpt/wire/page.h"

typedef struct triggers triggers;

typedef struct {
    double now;  /* monotonic seconds */
    double wall; /* Unix time */
} trigger_clock;

typedef struct {
    const char *name; /* valid until the next call */
    bool stop;
} trigger_firing;

/* From CKPT_EVERY and CKPT_TRIGGERS, either of which may be empty. */
int triggers_new(const char *every, const char *rules, triggers **set);
void triggers_free(triggers *set);

/* The job has resumed at `step`: time counts from here. */
void triggers_start(triggers *set, trigger_clock clock, int64_t step);

/* A few times a second: the step calls that every rank has made, and the state's size. */
void triggers_observe(triggers *set, trigger_clock clock, uint64_t steps, uint64_t bytes);

/* A snapshot of `step` has committed, whatever asked for it. */
void triggers_saved(triggers *set, trigger_clock clock, int64_t step, double stall,
                    double duration);

/* Seconds until a rule is due: 0 if one is, INFINITY if none will be. */
double triggers_wait(const triggers *set, trigger_clock clock);

/* Takes one rule that is due, if any. */
bool triggers_fire(triggers *set, trigger_clock clock, trigger_firing *firing);

/* Whether a rule answers to this signal, which a rank has got. */
bool triggers_signal(triggers *set, int signal, trigger_firing *firing);

/* What the ranks apply by themselves. */
void triggers_rank_rules(const triggers *set, ckpt__rules *rules);

/* The rules now in force as text. triggers_new takes it back as `rules`, with `every` "off". The
 * caller frees it. */
int triggers_text(const triggers *set, char **text);

/* Adds all of these rules to a job that is at `step`, or none. */
int triggers_add(triggers *set, const char *rules, trigger_clock clock, int64_t step);
int triggers_remove(triggers *set, const char *name_or_id);

typedef struct {
    uint64_t id, fired;
    const char *name, *rule; /* valid until the set changes */
    bool once, stop;
    double wait;       /* seconds until it is due, or INFINITY */
    int64_t next_step; /* for a rule on steps, else INT64_MAX */
} trigger_view;

/* The rule at `index`, in order of id. False past the last. */
bool triggers_view(const triggers *set, size_t index, trigger_clock clock, trigger_view *view);

#endif
