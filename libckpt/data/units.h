/* Durations, sizes and counts as people type them, in any locale. Errors quote the text and show
 * a form that works. */
#ifndef CKPT_DATA_UNITS_H
#define CKPT_DATA_UNITS_H

#include <signal.h>

#include <ckpt.h>

/* "90s", "10 min", "1h30m", "0,5s", "1:30:00", or Slurm's "2-12:00:00". */
int ckpt__parse_duration(const char *text, double *seconds);

/* "64M", "1.5 GiB", "2gb". Every unit is a power of 1024, as in the schedulers. */
int ckpt__parse_size(const char *text, uint64_t *bytes);

/* A whole number: "1000", "1_000", "1e3", "1k". */
int ckpt__parse_count(const char *text, uint64_t *count);

/* "TERM,USR1", "sigterm 10" or "none": only signals that a job can catch and go on after. */
int ckpt__parse_signals(const char *text, sigset_t *signals);

/* Whether `text` is `word`, apart from case and the blanks around it. */
bool ckpt__is_word(const char *text, const char *word);

/* "1.5 GiB", "2m 5s": for people. Both return `text`. */
enum { CKPT__UNIT_TEXT = 32 };
char *ckpt__format_size(uint64_t bytes, char text[CKPT__UNIT_TEXT]);
char *ckpt__format_duration(double seconds, char text[CKPT__UNIT_TEXT]);

#endif
