/* ckpt watch: prints events as they happen, or runs a command on each. */
#include <errno.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "libckpt/data/units.h"
#include "libckpt/wire/events.h"
#include "tools/ckpt/commands.h"
#include "tools/ckpt/watch_feed.h"
#include "tools/common/target.h"
#include "tools/common/text.h"

enum { ENOUGH = 1 };

#define EVENT_NAME(name) name,
static const char *const kinds[] = {CKPT__EVENTS(EVENT_NAME)};

typedef struct {
    const cli *line;
    bool unwanted[CKPT__COUNT(kinds)];
    uint64_t remaining;
} watch;

static const char *text_at(const json_t *event, const char *key)
{
    const char *text = json_string_value(json_object_get(event, key));
    return text ? text : "";
}

static void print_event(const json_t *event)
{
    char when[TEXT_TIME];
    const json_t *seq = json_object_get(event, "seq"), *step = json_object_get(event, "step");
    printf("%s  ", text_time(json_number_value(json_object_get(event, "time")), when));
    text_print(stdout, text_at(event, "job"));
    if (json_is_integer(seq))
        printf("@%" JSON_INTEGER_FORMAT, json_integer_value(seq));
    fputs("  ", stdout);
    text_print(stdout, text_at(event, "event"));
    if (json_is_integer(step))
        printf(" at step %" JSON_INTEGER_FORMAT, json_integer_value(step));
    if (*text_at(event, "text"))
        fputs(": ", stdout);
    text_print(stdout, text_at(event, "text"));
    putchar('\n');
}

/* What an event lacks is set empty, so that nothing is left over from the one before. */
static int export_value(const char *name, const json_t *value)
{
    char *dumped = nullptr;
    const char *text = value && !json_is_null(value) ? json_string_value(value) : "";
    if (!text)
        text = dumped = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    int rc = text && setenv(name, text, true) == 0 ? CKPT_OK : ckpt__no_memory();
    free(dumped);
    return rc;
}

static int export_event(const json_t *event)
{
    static const char *const variables[][2] = {
        {"CKPT_EVENT", "event"},     {"CKPT_EVENT_JOB", "job"},   {"CKPT_EVENT_SEQ", "seq"},
        {"CKPT_EVENT_STEP", "step"}, {"CKPT_EVENT_TIME", "time"}, {"CKPT_EVENT_HOST", "host"},
        {"CKPT_EVENT_TEXT", "text"},
    };
    int rc = export_value("CKPT_EVENT_JSON", event);
    for (size_t i = 0; rc == CKPT_OK && i < CKPT__COUNT(variables); i++)
        rc = export_value(variables[i][0], json_object_get(event, variables[i][1]));
    return rc;
}

static int run_command(const cli *line, const char *command, const json_t *event)
{
    char *const words[] = {"sh", "-c", (char *)command, nullptr};
    pid_t child;
    int status = 0;
    if (export_event(event) < 0 || setenv("CKPT_STORE", line->store, true) != 0)
        return ckpt__no_memory();
    int error = posix_spawn(&child, "/bin/sh", nullptr, nullptr, words, environ);
    if (error)
        return ckpt__fail_errno(CKPT_EIO, error, "cannot start /bin/sh");
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    if (status)
        cli_say(line, "the command for '%s' of %s ended with %s %d", text_at(event, "event"),
                text_at(event, "job"), WIFEXITED(status) ? "status" : "signal",
                WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status));
    return CKPT_OK;
}

static size_t find_kind(const char *name)
{
    size_t i = 0;
    while (i < CKPT__COUNT(kinds) && !ckpt__is_word(name, kinds[i]))
        i++;
    return i;
}

/* "missed" is no kind of its own, so no filter hides it. */
static int on_event(void *context, const json_t *event)
{
    watch *w = context;
    size_t kind = find_kind(text_at(event, "event"));
    if (kind < CKPT__COUNT(kinds) && w->unwanted[kind])
        return CKPT_OK;
    const char *command = cli_value(w->line, "exec");
    int rc = CKPT_OK;
    if (w->line->json)
        rc = text_print_json_line(json_incref((json_t *)event));
    else
        print_event(event);
    if (rc == CKPT_OK && fflush(stdout) != 0)
        rc = ckpt__fail_errno(CKPT_EIO, errno, "cannot print");
    if (rc == CKPT_OK && command)
        rc = run_command(w->line, command, event);
    return rc == CKPT_OK && kind < CKPT__COUNT(kinds) && --w->remaining == 0 ? ENOUGH : rc;
}

static int choose_kind(watch *w, char *name)
{
#define EVENT_IN_LIST(name) ", " name
    static const char listed[] = CKPT__EVENTS(EVENT_IN_LIST);
    for (char *at = name; (at = strpbrk(at, "-_"));)
        *at = ' ';
    size_t kind = find_kind(name);
    if (kind == CKPT__COUNT(kinds))
        return ckpt__fail(CKPT_EINVAL, "--events: '%.40s' is none of %s", name, listed + 2);
    w->unwanted[kind] = false;
    return CKPT_OK;
}

static int choose_kinds(watch *w, const char *list)
{
    char *copy = strdup(list), *rest = copy;
    int rc = copy ? CKPT_OK : ckpt__no_memory();
    memset(w->unwanted, true, sizeof w->unwanted);
    while (rc == CKPT_OK && rest)
        rc = choose_kind(w, strsep(&rest, ","));
    free(copy);
    return rc;
}

/* The subscription comes second: an event between the two is then in the log's unread part. */
static int follow(const cli *line, feed *events)
{
    int rc = feed_read_logs(events, !cli_flag(line, "history"));
    if (rc != CKPT_OK)
        return rc;
    if (feed_subscribe(events) == CKPT_EINVAL)
        return CKPT_EINVAL;
    if (!events->link)
        cli_say(line, "%s", ckpt_error());
    cli_say(line, "watching %s", events->job ? events->job : line->store);
    while (rc == CKPT_OK)
        rc = feed_follow(events);
    return rc;
}

/* A watch may start before its job does, but a misspelt name should not pass in silence. */
static int find_job(const cli *line, bool must_exist, target *aim)
{
    if (!line->count)
        return CKPT_OK;
    int rc = target_open(line->store, line->operands[0], aim);
    if (rc == CKPT_ENOENT && !must_exist) {
        cli_say(line, "%s", ckpt_error());
        rc = CKPT_OK;
    }
    if (rc == CKPT_OK && aim->seq)
        return ckpt__fail(CKPT_EINVAL, "events belong to a whole job; write %s", aim->name);
    return rc;
}

static int read_options(watch *w)
{
    const char *wanted = cli_value(w->line, "events");
    int rc = cli_count(w->line, "count", &w->remaining);
    if (rc == CKPT_OK && w->remaining == 0)
        return ckpt__fail(CKPT_EINVAL, "--count must be 1 or more");
    return rc == CKPT_OK && wanted ? choose_kinds(w, wanted) : rc;
}

static int run(const cli *line)
{
    watch w = {.line = line, .remaining = UINT64_MAX};
    if (read_options(&w) < 0)
        return cli_misuse(line, "%s", ckpt_error());
    target aim = {};
    bool past_only = cli_flag(line, "no-follow");
    int rc = find_job(line, past_only, &aim);
    if (rc == CKPT_OK && past_only && access(line->store, F_OK) != 0)
        rc = ckpt__fail_errno(CKPT_ENOENT, errno, "cannot open the store %s", line->store);
    feed events = {.line = line,
                   .patient = !past_only,
                   .job = aim.name,
                   .name = cli_value(line, "name"),
                   .handle = on_event,
                   .context = &w};
    if (rc == CKPT_OK)
        rc = past_only ? feed_read_logs(&events, false) : follow(line, &events);
    feed_clear(&events);
    target_close(&aim);
    return rc < 0 ? rc : EXIT_SUCCESS;
}

const cli_command watch_command = {
    .name = "ckpt watch",
    .operands = "[JOB]",
    .summary = "Stream the events of jobs, or run a command on each",
    .details =
        "COMMAND is run by /bin/sh, once for each event and in order. It finds the event in\n"
        "CKPT_EVENT, CKPT_EVENT_JOB, _SEQ, _STEP, _TIME, _HOST, _TEXT and _JSON.",
    .most = 1,
    .json = true,
    .options =
        (const cli_option[]){
            {"exec", 0, "COMMAND", "also run this on each event"},
            {"events", 0, "LIST", "only these, such as committed,failed"},
            {"count", 'n', "N", "exit after this many"},
            {"history", 0, nullptr, "begin with the events in the log"},
            {"no-follow", 0, nullptr, "print the events in the log, and exit"},
            {"name", 0, "NAME", "the subscription's name in ckpt dump"},
            {},
        },
    .run = run,
};
