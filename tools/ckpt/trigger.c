/* ckpt trigger: lists and changes the rules of a running job. */
#include <stdlib.h>
#include <string.h>

#include "tools/ckpt/commands.h"
#include "tools/ckpt/dump.h"
#include "tools/common/live.h"
#include "tools/common/target.h"
#include "tools/common/text.h"

/* So that a rule needs no quotes. */
static char *join_words(const char *const *words, size_t count)
{
    size_t size = 1;
    for (size_t i = 0; i < count; i++)
        size += strlen(words[i]) + 1;
    char *text = calloc(size, 1), *end = text;
    for (size_t i = 0; text && i < count; i++)
        end = stpcpy(stpcpy(end, i ? " " : ""), words[i]);
    return text;
}

static int ask(const cli *line, const ckpt__message *question)
{
    target aim;
    json_t *answer = nullptr;
    int rc = target_open(line->store, line->operands[1], &aim);
    if (rc == CKPT_OK && aim.seq)
        rc = ckpt__fail(CKPT_EINVAL, "triggers belong to a whole job; write %s", aim.name);
    if (rc == CKPT_OK)
        rc = live_ask(aim.store, aim.name, question, &answer);
    if (rc == CKPT_OK && line->json)
        rc = text_print_json(json_incref(json_object_get(answer, "triggers")));
    else if (rc == CKPT_OK)
        rc = dump_print(answer);
    json_decref(answer);
    target_close(&aim);
    return rc;
}

static int add(const cli *line)
{
    char *rule = join_words(line->operands + 2, line->count - 2);
    int rc = rule ? ask(line, CKPT__MESSAGE(ADD_TRIGGER, .text = rule)) : ckpt__no_memory();
    free(rule);
    return rc;
}

static int run(const cli *line)
{
    const char *action = line->operands[0];
    if (strcmp(action, "ls") == 0 && line->count == 2)
        return ask(line, CKPT__MESSAGE(DUMP_TRIGGERS, .dump = {}));
    if (strcmp(action, "add") == 0 && line->count >= 3)
        return add(line);
    if (strcmp(action, "rm") == 0 && line->count == 3)
        return ask(line, CKPT__MESSAGE(REMOVE_TRIGGER, .text = line->operands[2]));
    return cli_misuse(line, "write 'ls JOB', 'add JOB RULE' or 'rm JOB NAME'");
}

const cli_command trigger_command = {
    .name = "ckpt trigger",
    .operands = "ls JOB | add JOB RULE | rm JOB NAME|ID",
    .summary = "List or change the rules on which a running job saves",
    .details =
        "Each prints the rules that are then in force. A change lasts until the launch ends.\n"
        "A RULE is [NAME:] then one of these, then perhaps 'once' and 'stop':\n"
        "  every 10m    every 100 steps   step 500   daly 24h\n"
        "  signal USR2  at 03:00          after 2h   deadline in 4h",
    .least = 2,
    .most = CLI_ANY,
    .json = true,
    .run = run,
};
