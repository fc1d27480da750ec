#include "tools/common/cli.h"

#include <errno.h>
#include <locale.h>
#include <popt.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "libckpt/data/units.h"
#include "libckpt/job/settings.h"
#include "libckpt/job/variables.h"
#include "libckpt/wire/standard.h"
#include "tools/common/target.h"
#include "tools/common/text.h"

/* A command's own options come first in the table, and these follow. */
static const cli_option shared_options[] = {
    {"store", 0, "DIR", "the store's folder (default: $CKPT_STORE, else ./ckpt-store)"},
    {"help", 'h', nullptr, "show this help"},
    {"version", 'V', nullptr, "show the version"},
    {"json", 0, nullptr, "print JSON"},
};

/* nullptr past the last. */
static const cli_option *option_at(const cli_command *command, size_t index)
{
    size_t own = 0;
    while (command->options && command->options[own].name)
        own++;
    if (index < own)
        return &command->options[index];
    size_t shared = CKPT__COUNT(shared_options) - !command->json;
    return index - own < shared ? &shared_options[index - own] : nullptr;
}

static size_t count_options(const cli_command *command)
{
    size_t count = 0;
    while (option_at(command, count))
        count++;
    return count;
}

const char *cli_value(const cli *line, const char *name)
{
    const cli_option *option;
    for (size_t i = 0; (option = option_at(line->command, i)); i++)
        if (strcmp(option->name, name) == 0)
            return line->values[i];
    return nullptr;
}

bool cli_flag(const cli *line, const char *name)
{
    return cli_value(line, name) != nullptr;
}

int cli_count(const cli *line, const char *name, uint64_t *count)
{
    const char *text = cli_value(line, name);
    if (text && ckpt__parse_count(text, count) < 0)
        return ckpt__context(CKPT_EINVAL, "--%s", name);
    return CKPT_OK;
}

static void say(const cli *line, const char *format, va_list arguments)
{
    char text[2 * CKPT__ERROR_MAX];
    vsnprintf(text, sizeof text, format, arguments);
    fflush(stdout);
    fprintf(stderr, "%s: ", line->command->name);
    text_print_lines(stderr, text);
}

void cli_say(const cli *line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(line, format, arguments);
    va_end(arguments);
}

int cli_misuse(const cli *line, const char *format, ...)
{
    const cli_command *command = line->command;
    va_list arguments;
    va_start(arguments, format);
    say(line, format, arguments);
    va_end(arguments);
    fprintf(stderr, "Usage: %s [OPTION...] %s\nSee '%s --help'.\n", command->name,
            command->operands, command->name);
    return CLI_EXIT_USAGE;
}

char *cli_sibling(const char *name)
{
    char *own = realpath("/proc/self/exe", nullptr), *path = nullptr;
    if (own && asprintf(&path, "%.*s%s", (int)(basename(own) - own), own, name) < 0)
        path = nullptr;
    free(own);
    return path;
}

void cli_sleep(double seconds)
{
    time_t whole = (time_t)seconds;
    nanosleep(&(struct timespec){whole, (long)((seconds - (double)whole) * 1e9)}, nullptr);
}

static int print_help(const cli_command *command)
{
    printf("Usage: %s [OPTION...] %s\n%s.\n\nOptions:\n", command->name, command->operands,
           command->summary);
    const cli_option *option;
    for (size_t i = 0; (option = option_at(command, i)); i++) {
        char letter[] = {'-', option->letter, ',', '\0'}, form[64];
        snprintf(form, sizeof form, "--%s %s", option->name, option->value ? option->value : "");
        printf("  %-3s %-16s %s\n", option->letter ? letter : "", form, option->help);
    }
    if (command->details)
        printf("\n%s\n", command->details);
    return EXIT_SUCCESS;
}

static void fill_popt_table(const cli_command *command, struct poptOption *table)
{
    const cli_option *option;
    for (size_t i = 0; (option = option_at(command, i)); i++)
        table[i] = (struct poptOption){.longName = option->name,
                                       .shortName = option->letter,
                                       .argInfo = option->value ? POPT_ARG_STRING : POPT_ARG_NONE,
                                       .val = (int)i + 1};
}

static int read_options(cli *line, poptContext parser)
{
    int found;
    while ((found = poptGetNextOpt(parser)) > 0) {
        char **value = &line->values[found - 1];
        free(*value);
        bool flag = !option_at(line->command, (size_t)found - 1)->value;
        if (!(*value = flag ? strdup("") : poptGetOptArg(parser)))
            return ckpt__no_memory();
    }
    if (found < -1)
        return cli_misuse(line, "%s: %s%s", poptBadOption(parser, 0), poptStrerror(found),
                          found == POPT_ERROR_BADOPT && line->command->runs_command && !line->words
                              ? "; if it is the command's, put -- before the command"
                              : "");
    line->operands = poptGetArgs(parser);
    while (line->operands && line->operands[line->count])
        line->count++;
    line->json = cli_flag(line, "json");
    return CKPT_OK;
}

static int check_operands(const cli *line)
{
    const cli_command *command = line->command;
    if (line->count < (size_t)command->least)
        return cli_misuse(line, "an operand is missing");
    if (line->operands && command->most != CLI_ANY && line->count > (size_t)command->most)
        return cli_misuse(line, "unexpected operand '%s'%s", line->operands[command->most],
                          command->runs_command ? "; put -- before the command" : "");
    if (line->words && !line->words[0])
        return cli_misuse(line, "no command follows --");
    return CKPT_OK;
}

static int find_store(cli *line)
{
    const char *given = cli_value(line, "store");
    /* An unset shell variable must not send a command to the default store. */
    if (given && ckpt__is_word(given, ""))
        return cli_misuse(line, "--store is empty; give the store's folder");
    int rc = ckpt__store_path(given ? given : ckpt__variable("CKPT_STORE"), &line->store);
    return rc < 0 ? rc : target_refuse_job_as_store(line->store);
}

static void on_misspelling(void *line, const char *text)
{
    cli_say(line, "%s", text);
}

static int dispatch(cli *line, poptContext parser)
{
    int rc = read_options(line, parser);
    if (rc != CKPT_OK)
        return rc;
    if (cli_flag(line, "help"))
        return print_help(line->command);
    if (cli_flag(line, "version")) {
        printf("%s %s\n", line->command->name, ckpt_version());
        return EXIT_SUCCESS;
    }
    if (!line->command->runs_command) /* else the job does */
        ckpt__warn_of_misspellings(on_misspelling, line);
    if ((rc = check_operands(line)) != CKPT_OK || (rc = find_store(line)) != CKPT_OK)
        return rc;
    return line->command->run(line);
}

/* Returns how many arguments are the command's own. */
static int split_words(cli *line, int argc, char **argv)
{
    for (int i = 1; line->command->runs_command && i < argc; i++)
        if (strcmp(argv[i], "--") == 0) {
            line->words = argv + i + 1;
            return i;
        }
    return argc;
}

int cli_conclude(const cli *line, int rc)
{
    if (rc >= 0 && (fflush(stdout) != 0 || ferror(stdout)))
        rc = ckpt__fail_errno(CKPT_EIO, errno, "cannot write the output");
    if (rc >= 0)
        return rc;
    cli_say(line, "%s", ckpt_error());
    return line->command->failure ? line->command->failure : EXIT_FAILURE;
}

int cli_main(const cli_command *command, int argc, char **argv)
{
    ckpt__reserve_standard_streams();
    setlocale(LC_CTYPE, "C.UTF-8");
    setvbuf(stderr, nullptr, _IOLBF, BUFSIZ); /* whole lines, beside a job's own */
    size_t count = count_options(command);
    cli line = {.command = command, .values = calloc(count + 1, sizeof(char *))};
    struct poptOption *table = calloc(count + 1, sizeof *table);
    poptContext parser = nullptr;
    if (table && line.values) {
        fill_popt_table(command, table);
        argc = split_words(&line, argc, argv);
        parser = poptGetContext(command->name, argc, (const char **)argv, table, 0);
    }
    int status = cli_conclude(&line, parser ? dispatch(&line, parser) : ckpt__no_memory());
    for (size_t i = 0; line.values && i < count; i++)
        free(line.values[i]);
    poptFreeContext(parser);
    free(table);
    free(line.values);
    free(line.store);
    return status;
}
