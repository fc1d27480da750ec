#include "libckpt/job/settings.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "libckpt/data/error.h"
#include "libckpt/data/job_name.h"
#include "libckpt/data/units.h"

typedef int setting_parser(const char *text, ckpt__settings *settings);

/* Sets *text to the three strings, one after the other. */
static int join(char **text, const char *first, const char *middle, const char *last)
{
    if (asprintf(text, "%s%s%s", first, middle, last) >= 0)
        return CKPT_OK;
    *text = nullptr;
    return ckpt__no_memory();
}

static int copy(char **text, const char *value)
{
    return join(text, value, "", "");
}

static const char *choose(const char *variable, const char *option, const char *fallback)
{
    const char *value = ckpt__variable(variable);
    if (value)
        return value;
    return option && !ckpt__is_word(option, "") ? option : fallback;
}

static int make_absolute(const char *given, char **path)
{
    /* No shell expands the tilde in --store=~/runs, or in a program's own text. */
    const char *home = ckpt__variable("HOME");
    if (home && *home == '/' && given[0] == '~' && (given[1] == '/' || !given[1]))
        return join(path, home, "", given + 1);
    if (*given == '/')
        return copy(path, given);
    char *folder = getcwd(nullptr, 0);
    if (!folder)
        return ckpt__fail_errno(CKPT_EIO, errno, "cannot find the folder that holds '%s'", given);
    while (given[0] == '.' && given[1] == '/')
        given += 1 + strspn(given + 1, "/");
    int rc = join(path, folder, folder[1] ? "/" : "", given);
    free(folder);
    return rc;
}

int ckpt__store_path(const char *given, char **path)
{
    int rc = make_absolute(given ? given : CKPT__DEFAULT_STORE, path);
    if (rc < 0)
        return rc;
    char *real = realpath(*path, nullptr);
    if (real) {
        free(*path);
        *path = real;
    }
    for (size_t length = strlen(*path); length > 1 && (*path)[length - 1] == '/'; length--)
        (*path)[length - 1] = '\0';
    return CKPT_OK;
}

int ckpt__task_name(const char *name, char **job)
{
    const char *index = ckpt__array_index();
    *job = nullptr;
    int rc = ckpt__check_job_name(name);
    if (rc == CKPT_OK)
        rc = index ? join(job, name, ".", index) : copy(job, name);
    if (rc == CKPT_OK && (rc = ckpt__check_job_name(*job)) < 0) {
        free(*job);
        *job = nullptr;
    }
    return rc;
}

static int resolve_name(const char *name, ckpt__settings *settings)
{
    const char *chosen = ckpt__variable("CKPT_JOB");
    if (!chosen)
        return ckpt__task_name(name, &settings->job);
    if (ckpt__check_job_name(chosen) < 0)
        return ckpt__context(CKPT_EINVAL, "CKPT_JOB");
    return copy(&settings->job, chosen);
}

/* Leaves the size at 0 unless the program or the user gave one. */
static int read_given_rank(const ckpt_options *options, ckpt__placement *given)
{
    if (options->rank == 0 && options->size == 0) {
        bool set = ckpt__variable("CKPT_RANK") || ckpt__variable("CKPT_SIZE");
        return set ? ckpt__read_rank("CKPT_RANK", "CKPT_SIZE", given) : CKPT_OK;
    }
    if (options->rank < 0 || options->rank >= options->size)
        return ckpt__fail(CKPT_EINVAL, "the options give rank %d of %d; ranks count from 0",
                          options->rank, options->size);
    given->rank = (uint32_t)options->rank;
    given->size = (uint32_t)options->size;
    return CKPT_OK;
}

/* The launch is CKPT_LAUNCH, a slash and the launcher's id, or whichever of the two exists. */
static int resolve_ranks(const ckpt_options *options, ckpt__settings *settings)
{
    ckpt__placement given = {}, found;
    int rc = read_given_rank(options, &given);
    if (rc < 0)
        return rc;
    rc = ckpt__find_placement(&found);
    if (rc < 0 && !given.size)
        return rc;
    settings->rank = given.size ? given.rank : found.rank;
    settings->size = given.size ? given.size : found.size;
    /* A launcher that started fewer ranks than the job has does not name its whole launch. */
    const char *inner = rc == CKPT_OK && found.size >= settings->size ? found.id : "";
    if (options->size && options->launch)
        inner = options->launch;
    const char *outer = choose("CKPT_LAUNCH", nullptr, "");
    return join(&settings->launch, outer, *outer && *inner ? "/" : "", inner);
}

static int parse_staging(const char *text, ckpt__settings *settings)
{
    return ckpt__is_word(text, "auto") ? CKPT_OK : ckpt__parse_size(text, &settings->staging);
}

static int parse_timeout(const char *text, ckpt__settings *settings)
{
    int rc = ckpt__parse_duration(text, &settings->timeout);
    if (rc == CKPT_OK && settings->timeout <= 0)
        return ckpt__fail(CKPT_EINVAL, "no rank can arrive in no time; write 30s or 5m");
    return rc;
}

static int parse_signals(const char *text, ckpt__settings *settings)
{
    return ckpt__parse_signals(text, &settings->signals);
}

static int parse_arguments(const char *text, ckpt__settings *settings)
{
    settings->any_arguments = ckpt__is_word(text, "any");
    if (settings->any_arguments || ckpt__is_word(text, "same"))
        return CKPT_OK;
    return ckpt__fail(CKPT_EINVAL, "'%.100s' is neither 'same' nor 'any'", text);
}

static int parse_from(const char *text, ckpt__settings *settings)
{
    settings->fresh = ckpt__is_word(text, "fresh");
    if (settings->fresh || ckpt__is_word(text, "newest"))
        return CKPT_OK;
    if (ckpt__parse_count(text, &settings->from_seq) == CKPT_OK && settings->from_seq)
        return CKPT_OK;
    return ckpt__fail(CKPT_EINVAL, "'%.100s' is not 'newest', 'fresh' or a snapshot's number",
                      text);
}

static int parse_deadline(const char *text, ckpt__settings *settings)
{
    if (ckpt__is_word(text, "none") || ckpt__is_word(text, "off"))
        return CKPT_OK;
    const char *at = strchr(text, '@');
    uint64_t start = (uint64_t)time(nullptr);
    double left = 0;
    int rc = at ? ckpt__parse_count(at + 1, &start) : ckpt__parse_duration(text, &left);
    settings->deadline = (double)start + left;
    return rc;
}

static int resolve_values(const ckpt_options *options, ckpt__settings *settings)
{
    const struct {
        const char *variable, *option, *fallback;
        setting_parser *parse;
    } values[] = {
        {"CKPT_STAGING", options->staging, "auto", parse_staging},
        {"CKPT_TIMEOUT", options->timeout, "5m", parse_timeout},
        {"CKPT_SIGNALS", options->signals, "none", parse_signals},
        {"CKPT_ARGS", nullptr, "same", parse_arguments},
        {"CKPT_FROM", nullptr, "newest", parse_from},
        {"CKPT_DEADLINE", nullptr, "none", parse_deadline},
    };
    for (size_t i = 0; i < CKPT__COUNT(values); i++) {
        const char *name = values[i].variable;
        int rc = values[i].parse(choose(name, values[i].option, values[i].fallback), settings);
        if (rc < 0)
            return ckpt__context(rc, "%s%s", ckpt__variable(name) ? "" : "the option for ", name);
    }
    return CKPT_OK;
}

static int resolve_texts(const ckpt_options *options, ckpt__settings *settings)
{
    const struct {
        const char *variable, *option;
        char **text;
    } texts[] = {
        {"CKPT_EVERY", options->every, &settings->every},
        {"CKPT_KEEP", options->keep, &settings->keep},
        {"CKPT_TRIGGERS", options->triggers, &settings->triggers},
        {"CKPT_LISTEN", nullptr, &settings->listen},
        {"CKPT_FROM_ONCE", nullptr, &settings->from_once},
        {"CKPT_COMMAND", nullptr, &settings->command},
    };
    int rc = copy(&settings->allocation, ckpt__allocation());
    for (size_t i = 0; rc == CKPT_OK && i < CKPT__COUNT(texts); i++)
        rc = copy(texts[i].text, choose(texts[i].variable, texts[i].option, ""));
    return rc;
}

/* A variable of its own, because CKPT_TRIGGERS would replace the program's rules. */
static int add_deadline_rule(ckpt__settings *settings)
{
    char rule[64], *others = settings->triggers;
    snprintf(rule, sizeof rule, "deadline @%.0f stop", settings->deadline);
    int rc = join(&settings->triggers, others, *others ? "; " : "", rule);
    free(others);
    return rc;
}

static int resolve_folder(ckpt__settings *settings)
{
    char *here = getcwd(nullptr, 0);
    int rc = copy(&settings->folder, choose("CKPT_FOLDER", here, ""));
    free(here);
    return rc;
}

/* Fields that a program's older header lacks keep their defaults. */
static int read_options(const ckpt_options *options, ckpt_options *whole)
{
    const size_t first_size = offsetof(ckpt_options, log_context) + sizeof options->log_context;
    if (options->struct_size < first_size)
        return ckpt__fail(CKPT_EINVAL, "the options' struct_size is %zu; start from %s",
                          options->struct_size, "CKPT_OPTIONS_INIT");
    if (options->struct_size > sizeof *options)
        return ckpt__fail(
            CKPT_EVERSION,
            "the options are not those of libckpt " CKPT_VERSION "; start from "
            "CKPT_OPTIONS_INIT, and run with the library that the program was built for");
    memcpy(whole, options, options->struct_size);
    return CKPT_OK;
}

int ckpt__settings_resolve(const char *name, const ckpt_options *options, ckpt__settings *settings)
{
    ckpt_options whole = CKPT_OPTIONS_INIT;
    *settings = (ckpt__settings){};
    int rc = options ? read_options(options, &whole) : CKPT_OK;
    options = &whole;
    if (rc == CKPT_OK)
        rc = resolve_name(name, settings);
    if (rc == CKPT_OK)
        rc = ckpt__store_path(choose("CKPT_STORE", options->store, nullptr), &settings->store);
    if (rc == CKPT_OK)
        rc = resolve_ranks(options, settings);
    if (rc == CKPT_OK)
        rc = resolve_values(options, settings);
    if (rc == CKPT_OK)
        rc = resolve_texts(options, settings);
    if (rc == CKPT_OK)
        rc = resolve_folder(settings);
    if (rc == CKPT_OK && settings->deadline > 0)
        rc = add_deadline_rule(settings);
    if (rc < 0)
        ckpt__settings_clear(settings);
    return rc;
}

void ckpt__settings_clear(ckpt__settings *settings)
{
    char *texts[] = {settings->job,       settings->store,   settings->launch, settings->allocation,
                     settings->listen,    settings->every,   settings->keep,   settings->triggers,
                     settings->from_once, settings->command, settings->folder};
    for (size_t i = 0; i < CKPT__COUNT(texts); i++)
        free(texts[i]);
    *settings = (ckpt__settings){};
}
