/* Steps that the tests of running jobs share. */
#ifndef TESTS_RULES_LIVE_H
#define TESTS_RULES_LIVE_H

#include "tests/support/harness.h"

/* Each returns once the program is under way. */
#define START_JOB(...) once_it_says(START(__VA_ARGS__), "fresh")
#define START_WATCH(...) once_it_says(START("ckpt", "watch", __VA_ARGS__), "watching")
process *once_it_says(process *program, const char *part);

/* The records' values under `key`, separated by spaces. */
const char *column(const json_t *records, const char *key);

/* An array of the JSON lines that the program has printed. */
json_t *printed_lines(const process *program);

#endif
