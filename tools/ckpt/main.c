/* ckpt: finds the subcommand, and hands it the rest of the line. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tools/ckpt/commands.h"
#include "tools/common/text.h"

static const struct {
    const char *name;
    const cli_command *command;
} subcommands[] = {
#define LIST_SUBCOMMAND(name) {#name, &name##_command},
    SUBCOMMANDS(LIST_SUBCOMMAND)
#undef LIST_SUBCOMMAND
};

static int print_help(FILE *stream, int status)
{
    fputs("Usage: ckpt COMMAND [OPTION...] [OPERAND...]\n"
          "Look at and manage a store of checkpoints.\n\nCommands:\n",
          stream);
    for (size_t i = 0; i < CKPT__COUNT(subcommands); i++)
        fprintf(stream, "  %-8s %s\n", subcommands[i].name, subcommands[i].command->summary);
    fputs("\nJOB@SEQ names a snapshot, and JOB alone its newest. Every command takes --store DIR\n"
          "and --help. ckpt-request checkpoints a running job, and ckpt-restart resumes one.\n",
          stream);
    return status;
}

static bool has_argument(char **argv, const char *name, const char *letter)
{
    while (*++argv)
        if (strcmp(*argv, name) == 0 || strcmp(*argv, letter) == 0)
            return true;
    return false;
}

/* Shared options may stand before the subcommand. */
static int find_word(int argc, char **argv)
{
    int i = 1;
    while (i < argc && argv[i][0] == '-')
        i += strcmp(argv[i], "--store") == 0 ? 2 : 1;
    return i;
}

static int run_alone(char **argv)
{
    if (has_argument(argv, "--help", "-h"))
        return print_help(stdout, EXIT_SUCCESS);
    if (has_argument(argv, "--version", "-V")) {
        printf("ckpt %s\n", ckpt_version());
        return EXIT_SUCCESS;
    }
    fputs("ckpt: a command is missing\n", stderr);
    return print_help(stderr, CLI_EXIT_USAGE);
}

static int run_program(const char *name, char **argv)
{
    char *path = argv[0] = cli_sibling(name);
    if (path)
        execv(path, argv);
    fprintf(stderr,
            "ckpt: cannot run %s, which belongs beside ckpt: %m\n"
            "It is an optional part of the build: see install.md in ckpt's manual.\n",
            name);
    free(path);
    return EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    int at = find_word(argc, argv);
    if (at < argc && strcmp(argv[at], "help") == 0) {
        argv[at] = "--help";
        at = find_word(argc, argv);
    }
    if (at >= argc)
        return cli_conclude(&(cli){.command = &(cli_command){.name = "ckpt"}}, run_alone(argv));
    const char *word = argv[at];
    for (size_t i = 0; i < CKPT__COUNT(subcommands); i++)
        if (strcmp(word, subcommands[i].name) == 0) {
            memmove(argv + 1, argv, (size_t)at * sizeof *argv);
            const cli_command *command = subcommands[i].command;
            return command->program ? run_program(command->program, argv + 1)
                                    : cli_main(command, argc - 1, argv + 1);
        }
    if (strcmp(word, "request") == 0 || strcmp(word, "restart") == 0) {
        fprintf(stderr, "ckpt: '%s' is a program of its own; write ckpt-%s\n", word, word);
        return CLI_EXIT_USAGE;
    }
    fputs("ckpt: there is no command '", stderr);
    text_print(stderr, word);
    fputs("'\n", stderr);
    return print_help(stderr, CLI_EXIT_USAGE);
}
