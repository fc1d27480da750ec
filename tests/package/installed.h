#ifndef TESTS_PACKAGE_INSTALLED_H
#define TESTS_PACKAGE_INSTALLED_H

#include "tests/support/harness.h"

/* Installs the build, moves it to ./moved, and puts its programs on PATH. */
int install_and_move(void **state);
#define INSTALLED(test) cmocka_unit_test_setup_teardown(test, install_and_move, scratch_teardown)

/* Runs a bash script that must not fail, and gives what it printed. */
#define SHELL(...) output(RUN_OK("bash", "-euo", "pipefail", "-c", text(__VA_ARGS__)))

/* Takes the next line off a text, or gives nullptr at its end. */
char *next_line(char **lines);

/* The calls that an installed header declares, sorted, one a line. */
char *declared_calls(const char *header);

/* Every command and subcommand, one a line: "ckptd", "ckpt ls". */
char *all_commands(void);

/* The long options in its --help, one a line. */
char *options_of(const char *command);

#endif
