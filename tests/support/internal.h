/* Between the files of the harness. */
#ifndef TESTS_SUPPORT_INTERNAL_H
#define TESTS_SUPPORT_INTERNAL_H

/* Kills and reaps all that descends from this program. */
void end_processes(void);

/* A numeric variable of the environment that the test program was started in. */
long test_setting(const char *name, long fallback);

#endif
