/* Takes the words of a rule off a string, in place, apart from case and blanks. */
#ifndef CKPTD_RULES_PHRASE_H
#define CKPTD_RULES_PHRASE_H

#include <ckpt.h>

/* Cuts the blanks at both ends, and turns those inside into spaces. */
char *phrase_trim(char *text);

/* Each takes its word only if it is there, and not as part of a longer word. */
bool phrase_take_first(char **text, const char *word);
bool phrase_take_last(char **text, const char *word);

/* What follows "every": "100 steps", "step", "10m" or "hour". The other result is set to 0. */
int phrase_interval(char *text, uint64_t *steps, double *seconds);

#endif
