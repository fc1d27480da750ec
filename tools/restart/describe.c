/* --info and --showme: what would be run, without running it. */
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "tools/common/summary.h"
#include "tools/common/table.h"
#include "tools/common/text.h"
#include "tools/common/words.h"
#include "tools/restart/environment.h"
#include "tools/restart/modes.h"

static const char *next_action(const plan *work, const survey *seen)
{
    if (plan_is_finished(work, seen))
        return "nothing";
    if (plan_start(work, seen))
        return work->seq ? "rewind" : "resume";
    return work->fresh || !store_catalog_next(&seen->catalog, nullptr) ? "fresh" : "error";
}

static int print_info_json(const plan *work, const survey *seen, const char *problem)
{
    const store_snapshot *start = plan_start(work, seen);
    json_t *snapshot =
        start ? summary_json(start, onset_find(work->store, work->job, &seen->catalog, start))
              : json_null();
    return text_print_json(json_pack(
        "{so so ss ss so so so so}", "job", text_json(work->job), "store", text_json(work->store),
        "state", summary_state(&seen->catalog, &seen->holder), "action", next_action(work, seen),
        "snapshot", snapshot, "command", problem ? json_null() : text_json_words(work->words),
        "folder", text_json(work->folder), "problem", text_json(problem)));
}

int print_info(plan *work, survey *seen)
{
    int rc = plan_find_command(work, seen);
    if (rc < 0 && !seen->job)
        return rc;
    const char *problem = rc < 0 ? ckpt_error() : nullptr;
    if (work->line->json)
        return print_info_json(work, seen, problem);
    const store_snapshot *start = plan_start(work, seen);
    char time[TEXT_TIME];
    table rows = table_new("|");
    table_pair(&rows, "Job", "%s", work->job);
    table_pair(&rows, "Store", "%s", work->store);
    table_pair(&rows, "State", "%s", summary_state(&seen->catalog, &seen->holder));
    table_pair(&rows, "Action", "%s", next_action(work, seen));
    if (start)
        table_pair(&rows, "Snapshot", "%s@%" PRIu64 ": step %" PRId64 ", %u rank%s, saved %s",
                   work->job, start->info.seq, start->info.step, start->info.ranks,
                   text_plural(start->info.ranks), text_time(start->info.time, time));
    if (!problem) {
        table_words(&rows, "Command", work->words);
        table_pair(&rows, "Folder", "%s", work->folder);
    }
    rc = table_print(&rows);
    if (problem)
        cli_say(work->line, "%s", problem);
    return rc;
}

/* For a shell to read, so only a terminal gets control characters escaped. */
static int print_words(const char *before, char *const *words)
{
    char *line = words_quote(words);
    if (!line)
        return ckpt__no_memory();
    fputs(before, stdout);
    if (isatty(STDOUT_FILENO))
        text_print(stdout, line);
    else
        fputs(line, stdout);
    free(line);
    return CKPT_OK;
}

int print_command(plan *work, survey *)
{
    char **variables;
    int rc = plan_export(work);
    environment_unset("CKPT_LAUNCH"); /* the line may be run more than once */
    environment_unset("CKPT_FROM_ONCE");
    if (rc < 0 || (rc = environment_list(&variables)) < 0)
        return rc;
    if ((rc = print_words("cd ", (char *[]){work->folder, nullptr})) == CKPT_OK &&
        (rc = print_words(" && env ", variables)) == CKPT_OK)
        rc = print_words(" ", work->words);
    putchar('\n');
    words_free(variables);
    return rc;
}
