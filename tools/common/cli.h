/* A command's frame: its options, help, errors and exit status. A command is one constant, and its
 * `run` gets a command line that has been checked against it. */
#ifndef TOOLS_COMMON_CLI_H
#define TOOLS_COMMON_CLI_H

#include "libckpt/data/error.h"

enum { CLI_EXIT_USAGE = 2, CLI_ANY = -1 };

typedef struct {
    const char *name;  /* without the dashes */
    char letter;       /* or 0 */
    const char *value; /* what the help calls its value, such as "N"; nullptr for a flag */
    const char *help;
} cli_option;

typedef struct cli cli;

typedef struct {
    const char *name;          /* "ckpt ls" */
    const char *operands;      /* for the help: "[JOB]" */
    const char *summary;       /* one line, with no full stop */
    const char *details;       /* the help's last paragraphs, or nullptr */
    int least, most;           /* operands; `most` may be CLI_ANY */
    bool json;                 /* takes --json */
    bool runs_command;         /* what follows "--" is a command, not operands */
    int failure;               /* the exit status after an error; 0 stands for 1 */
    const cli_option *options; /* ends with {}; nullptr for none */
    /* Returns an exit status, or a negative error, whose text is then printed. */
    int (*run)(const cli *line);
    /* In place of all the above but the summary: a program beside this one, which gets the line. */
    const char *program;
} cli_command;

struct cli {
    const cli_command *command;
    char *store; /* absolute, from --store, CKPT_STORE or the default; it may not exist */
    bool json;
    const char **operands;
    size_t count;
    char **words;  /* the command after "--", ending in nullptr; else nullptr */
    char **values; /* one for each option; see cli_value */
};

/* Runs the command on argv[1...], and returns the process's exit status. */
int cli_main(const cli_command *command, int argc, char **argv);

/* The option's last value, "" for a flag, or nullptr if it was not given. */
const char *cli_value(const cli *line, const char *name);
bool cli_flag(const cli *line, const char *name);

/* Leaves the count alone if the option was not given. */
int cli_count(const cli *line, const char *name, uint64_t *count);

/* Prints "NAME: text" on stderr, safe for a terminal. Arguments may be ckpt_error(). */
CKPT__PRINTF(2) void cli_say(const cli *line, const char *format, ...);

/* Says what is wrong with the command line, shows the usage, and returns CLI_EXIT_USAGE. */
CKPT__PRINTF(2) int cli_misuse(const cli *line, const char *format, ...);

/* Flushes the output, says the error if there is one, and gives the exit status. */
int cli_conclude(const cli *line, int rc);

/* The path of a program beside this one, to be freed; or nullptr, with errno set. */
char *cli_sibling(const char *name);

/* A signal's handler may cut it short. */
void cli_sleep(double seconds);

#endif
