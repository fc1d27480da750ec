/* One trigger, as its text describes it. */
#ifndef CKPTD_RULES_TRIGGER_RULE_H
#define CKPTD_RULES_TRIGGER_RULE_H

#include <ckpt.h>

enum { TRIGGER_NAME_MAX = 63, TRIGGER_TEXT_MAX = 127 }; /* each fits a column of a table */

typedef enum {
    TRIGGER_INTERVAL, /* `seconds` after the last save */
    TRIGGER_DALY,     /* likewise, for failures that come `seconds` apart */
    TRIGGER_STEPS,    /* each multiple of `step` */
    TRIGGER_STEP,
    TRIGGER_SIGNAL,
    TRIGGER_AT,
    TRIGGER_DEADLINE,
} trigger_kind;

/* How `seconds` names the moment of an AT or a DEADLINE. */
typedef enum { MOMENT_UNIX, MOMENT_FROM_NOW, MOMENT_LOCAL_DAY, MOMENT_UTC_DAY } trigger_moment;

typedef struct {
    char name[TRIGGER_NAME_MAX + 1]; /* empty if none was given */
    char text[TRIGGER_TEXT_MAX + 1]; /* without the name, "once" and "stop" */
    const char *keyword;
    trigger_kind kind;
    trigger_moment moment;
    double seconds;
    int64_t step;
    uint64_t signals; /* bit N-1 for signal N */
    bool once, stop;
} trigger_rule;

/* Reads "[NAME:] RULE [once] [stop]", and overwrites the text. */
int trigger_rule_parse(char *text, trigger_rule *rule);

/* The Unix time that the rule's moment means at the time `wall`. */
double trigger_rule_moment(const trigger_rule *rule, double wall);

/* Rewrites a rule that fires once so that it means the same whenever it is read again. */
void trigger_rule_anchor(trigger_rule *rule, double wall, int64_t next_step);

#endif
