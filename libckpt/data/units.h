/* Durations, sizes and names as people type them, in any locale. Errors quote the text and show
 * a form that works. */
#ifndef CKPT_DATA_UNITS_H
#define CKPT_DATA_UNITS_H

#include <ckpt.h>

int ckpt__parse_duration(const char *text, double *seconds);
int ckpt__parse_size(const char *text, uint64_t *bytes);
int ckpt__parse_count(const char *text, uint64_t *count);

/* A job's name is one folder name, and holds no '@'. */
int ckpt__check_job_name(const char *name);

/* "1.5 GiB", "2m 5s": for people. Both return `text`. */
enum { CKPT__UNIT_TEXT = 32 };
char *ckpt__format_size(uint64_t bytes, char text[CKPT__UNIT_TEXT]);
char *ckpt__format_duration(double seconds, char text[CKPT__UNIT_TEXT]);

#endif
