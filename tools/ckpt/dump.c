/* ckpt dump: ckptd's registry, one typed command for each view of it. */
#include "tools/ckpt/dump.h"

#include <string.h>

#include "libckpt/data/units.h"
#include "tools/ckpt/commands.h"
#include "tools/common/live.h"
#include "tools/common/records.h"
#include "tools/common/text.h"

#define COLUMNS(...) ((const record_column[]){__VA_ARGS__, {}})
#define JOB_COLUMN {"JOB", "job", RECORD_TEXT}

static const struct {
    const char *key, *part; /* with `part`, the table is of that array in each record */
    const record_column *columns;
} sections[] = {
    {"daemons", nullptr,
     COLUMNS({"HOST", "host", RECORD_TEXT}, {"PID", "pid", RECORD_NUMBER},
             {"VERSION", "version", RECORD_TEXT}, {"CONNECTIONS", "connections", RECORD_NUMBER},
             {"STORE", "store", RECORD_TEXT}, {"SOCKET", "socket", RECORD_TEXT})},
    {"segments", nullptr,
     COLUMNS(JOB_COLUMN, {"OWNED", "owned", RECORD_TEXT}, {"STATE", "state", RECORD_TEXT},
             {"RANKS", "size", RECORD_NUMBER}, {"LAUNCH", "launch", RECORD_TEXT})},
    {"segments", "ranks",
     COLUMNS(JOB_COLUMN, {"RANK", "rank", RECORD_NUMBER}, {"PID", "pid", RECORD_NUMBER},
             {"STEP", "step", RECORD_NUMBER}, {"STAGING", "staging_bytes", RECORD_SIZE})},
    {"segments", "regions",
     COLUMNS(JOB_COLUMN, {"RANK", "rank", RECORD_NUMBER}, {"REGION", "name", RECORD_TEXT},
             {"COUNT", "count", RECORD_NUMBER}, {"SIZE", "bytes", RECORD_SIZE})},
    {"segments", "snapshots",
     COLUMNS(JOB_COLUMN, {"SEQ", "seq", RECORD_NUMBER}, {"STEP", "step", RECORD_NUMBER},
             {"SIZE", "bytes", RECORD_SIZE}, {"STORED", "stored_bytes", RECORD_SIZE})},
    {"segment_sizes", nullptr,
     COLUMNS(JOB_COLUMN, {"RANKS", "ranks", RECORD_NUMBER}, {"REGIONS", "regions", RECORD_NUMBER},
             {"SNAPSHOTS", "snapshots", RECORD_NUMBER}, {"STATE", "bytes", RECORD_SIZE},
             {"STAGING", "staging_bytes", RECORD_SIZE})},
    {"triggers", nullptr,
     COLUMNS(JOB_COLUMN, {"ID", "id", RECORD_NUMBER}, {"NAME", "name", RECORD_TEXT},
             {"RULE", "rule", RECORD_TEXT}, {"ONCE", "once", RECORD_TEXT},
             {"STOP", "stop", RECORD_TEXT}, {"FIRED", "fired", RECORD_NUMBER},
             {"NEXT IN", "next_seconds", RECORD_DURATION},
             {"NEXT STEP", "next_step", RECORD_NUMBER})},
    {"subscriptions", nullptr,
     COLUMNS({"ID", "id", RECORD_NUMBER}, {"NAME", "name", RECORD_TEXT}, JOB_COLUMN,
             {"PID", "pid", RECORD_NUMBER}, {"DELIVERED", "delivered", RECORD_NUMBER},
             {"QUEUED", "queued", RECORD_NUMBER}, {"DROPPED", "dropped", RECORD_NUMBER})},
    {"callbacks", nullptr,
     COLUMNS({"SUBSCRIPTION", "subscription", RECORD_NUMBER}, {"TIME", "event.time", RECORD_TIME},
             {"JOB", "event.job", RECORD_TEXT}, {"EVENT", "event.event", RECORD_TEXT},
             {"SEQ", "event.seq", RECORD_NUMBER})},
};

static int print_section(size_t index, const json_t *records, bool titled, bool first)
{
    const char *title = sections[index].part ? sections[index].part : sections[index].key;
    if (!first)
        putchar('\n');
    if (json_array_size(records) == 0) {
        printf("%s: none\n", title);
        return CKPT_OK;
    }
    if (titled)
        printf("%s:\n", title);
    return records_print(records, sections[index].columns);
}

int dump_print(const json_t *answer)
{
    bool titled = json_object_get(answer, "segments"), first = true;
    int rc = CKPT_OK;
    for (size_t i = 0; rc == CKPT_OK && i < CKPT__COUNT(sections); i++) {
        json_t *records = json_object_get(answer, sections[i].key);
        if (!records || (sections[i].part && json_array_size(records) == 0))
            continue;
        records =
            sections[i].part ? records_gather(records, sections[i].part) : json_incref(records);
        rc = records ? print_section(i, records, titled, first) : ckpt__no_memory();
        json_decref(records);
        first = false;
    }
    return rc;
}

typedef enum { NOTHING, ANY_NAME, FIRST_ID, NAME_OR_ID } operand;

typedef struct {
    const char *word;
    ckpt__command command;
    operand takes;
} view;

static const view views[] = {
    {"all", CKPT_CMD_DUMP_ALL, NOTHING},
    {"segments", CKPT_CMD_DUMP_SEGMENTS, ANY_NAME},
    {"segment-size", CKPT_CMD_DUMP_SEGMENT_SIZE, ANY_NAME},
    {"triggers", CKPT_CMD_DUMP_TRIGGERS, FIRST_ID},
    {"subscriptions", CKPT_CMD_DUMP_SUBSCRIPTIONS, FIRST_ID},
    {"trigger", CKPT_CMD_DUMP_TRIGGER, NAME_OR_ID},
    {"subscription", CKPT_CMD_DUMP_SUBSCRIPTION, NAME_OR_ID},
    {"callbacks", CKPT_CMD_DUMP_CALLBACKS, NOTHING},
};

static int read_operand(const view *chosen, const char *text, ckpt__dump *dump)
{
    if (!text && chosen->takes == NAME_OR_ID)
        return ckpt__fail(CKPT_EINVAL, "'%s' needs a name or an id", chosen->word);
    if (!text)
        return CKPT_OK;
    if (chosen->takes == NOTHING)
        return ckpt__fail(CKPT_EINVAL, "nothing may follow '%s'", chosen->word);
    if (chosen->takes == FIRST_ID)
        return ckpt__parse_count(text, &dump->id);
    if (chosen->takes == ANY_NAME || ckpt__parse_count(text, &dump->id) < 0)
        dump->name = text;
    return CKPT_OK;
}

static int read_question(const cli *line, ckpt__message *question)
{
    const char *word = line->count ? line->operands[0] : "all";
    for (const view *v = views; v < views + CKPT__COUNT(views); v++)
        if (strcmp(word, v->word) == 0) {
            question->command = v->command;
            return read_operand(v, line->count > 1 ? line->operands[1] : nullptr, &question->dump);
        }
    return ckpt__fail(CKPT_EINVAL, "there is no view '%.40s'; --help lists them", word);
}

static int run(const cli *line)
{
    ckpt__message question = {.dump = {}};
    json_t *answer;
    if (read_question(line, &question) < 0)
        return cli_misuse(line, "%s", ckpt_error());
    int rc = live_ask(line->store, cli_value(line, "job"), &question, &answer);
    if (rc == CKPT_OK)
        rc = line->json ? text_print_json(json_incref(answer)) : dump_print(answer);
    json_decref(answer);
    return rc;
}

const cli_command dump_command = {
    .name = "ckpt dump",
    .operands = "[VIEW [NAME|ID]]",
    .summary = "Show what ckptd holds: jobs, triggers, subscriptions",
    .details = "Views:\n"
               "  all                   everything, which is the default\n"
               "  segments [NAME]       jobs, with their ranks, regions and snapshots\n"
               "  segment-size [NAME]   only their counts and sizes\n"
               "  triggers [ID]         all, or from that id on\n"
               "  subscriptions [ID]    likewise\n"
               "  trigger NAME|ID       one\n"
               "  subscription NAME|ID  likewise\n"
               "  callbacks             events that are queued and not yet delivered",
    .most = 2,
    .json = true,
    .options =
        (const cli_option[]){{"job", 0, "JOB", "ask this job's owner, and only about it"}, {}},
    .run = run,
};
