/* ckpt-request: asks a running job for a checkpoint, and waits until it is durable. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "libckpt/data/clock.h"
#include "libckpt/data/units.h"
#include "store/owner.h"
#include "tools/common/cli.h"
#include "tools/common/daemon.h"
#include "tools/common/progress.h"
#include "tools/common/target.h"
#include "tools/common/text.h"

static constexpr int ATTEMPTS = 3;
static constexpr double TIME_TO_REJOIN = 2;
static constexpr double TIME_TO_ANSWER = 10; /* for a ckptd that lives */

static const struct {
    const char *stage, *meaning;
} stages[] = {
    {"queued", "queued: the job is starting, or another save is under way"},
    {"requested", "requested: waiting for the job's next ckpt_step"},
    {"writing", "writing"},
    {"committing", "committing"},
};

typedef struct {
    const cli *line;
    const char *job;
    progress meter;
    const char *stage;
    uint64_t done, total;
    bool warned;
} request_view;

static void show_stage(request_view *view, const char *stage)
{
    char elapsed[CKPT__UNIT_TEXT];
    view->stage = stage;
    progress_clear(&view->meter);
    if (cli_flag(view->line, "status"))
        cli_say(view->line, "%s [%6s] %s", view->job,
                ckpt__format_duration(ckpt__now() - view->meter.start, elapsed), stage);
}

static void note_progress(request_view *view, const ckpt__progress *news)
{
    if (strcmp(news->stage, "suspended") == 0 && !view->warned) {
        view->warned = true;
        progress_clear(&view->meter);
        cli_say(view->line, "%s is suspended; waiting until its processes get SIGCONT", view->job);
    }
    view->done = news->done;
    view->total = news->total;
    for (size_t i = 0; i < CKPT__COUNT(stages); i++)
        if (strcmp(news->stage, stages[i].stage) == 0 && view->stage != stages[i].meaning)
            show_stage(view, stages[i].meaning);
}

static int await_result(request_view *view, ckpt__link *link, uint64_t *seq)
{
    for (;;) {
        do
            progress_update(&view->meter, view->stage, view->done, view->total);
        while (!daemon_has_message(link, 0.25));
        ckpt__message message = {};
        int rc = ckpt__link_receive(link, &message);
        if (rc < 0)
            return rc;
        bool over = message.command != CKPT_CMD_PROGRESS;
        if (!over)
            note_progress(view, &message.progress);
        else if ((rc = daemon_result(&message)) >= 0)
            *seq = message.result.seq;
        ckpt__message_clear(&message);
        if (over)
            return rc;
    }
}

static int print_result(const cli *line, const char *job, uint64_t seq)
{
    if (line->json)
        return text_print_json_line(json_pack("{so so}", "job", text_json(job), "seq",
                                              seq ? json_integer((json_int_t)seq) : json_null()));
    if (seq) {
        text_print(stdout, job);
        printf("@%" PRIu64 "\n", seq);
    }
    return CKPT_OK;
}

static int request(const cli *line, const char *job, ckpt__link *link)
{
    const char *label = cli_value(line, "label");
    ckpt__request wish = {.stop = cli_flag(line, "term"),
                          .suspend = cli_flag(line, "stop"),
                          .nowait = cli_flag(line, "nowait"),
                          .label = label ? label : "",
                          .reason = "request"};
    request_view view = {.line = line, .job = job, .meter = progress_start(), .stage = "asking"};
    uint64_t seq = 0;
    int rc = ckpt__link_send(link, CKPT__MESSAGE(REQUEST, .request = wish));
    if (rc == CKPT_OK)
        rc = await_result(&view, link, &seq);
    progress_clear(&view.meter);
    if (rc < 0)
        return ckpt__context(rc, "cannot checkpoint %s", job);
    show_stage(&view, wish.nowait ? "accepted" : "durable");
    if (wish.suspend && !wish.nowait)
        cli_say(line, "%s is suspended; SIGCONT to its processes lets it go on", job);
    return print_result(line, job, wish.nowait ? 0 : seq);
}

static int check_line(const cli *line)
{
    const char *label = cli_value(line, "label");
    if (cli_flag(line, "term") && cli_flag(line, "stop"))
        return cli_misuse(line, "--term ends the job and --stop suspends it; give only one");
    if (label && strlen(label) > CKPT__LABEL_MAX)
        return cli_misuse(line,
                          "the label has %zu bytes; every listing shows it, so %d is the most",
                          strlen(label), CKPT__LABEL_MAX);
    if (strchr(line->operands[0], '@'))
        return cli_misuse(line, "'%s' names a snapshot; give the job's name alone",
                          line->operands[0]);
    return CKPT_OK;
}

static bool runs_here(const store_holder *holder)
{
    return holder->held && holder->local && *holder->description;
}

/* A job whose ckptd has just died is about to start another, one that has just ended may not have
 * said so yet, and a deleted socket is about to be made anew. Leaves in `holder` what the store
 * said before the last try. */
static int attach_patiently(const target *aim, store_holder *holder, ckpt__link **link)
{
    double start = ckpt__now();
    for (;;) {
        store_holder_clear(holder);
        bool awaited = store_holder_read(aim->job, holder) == CKPT_OK &&
                       (holder->abandoned || runs_here(holder));
        int rc = daemon_attach(aim->store, aim->name, false, link);
        double patience = runs_here(holder) ? TIME_TO_ANSWER : TIME_TO_REJOIN;
        if (rc != CKPT_ENOENT || !awaited || ckpt__now() >= start + patience)
            return rc;
        cli_sleep(0.01);
    }
}

static int attach(const target *aim, ckpt__link **link)
{
    store_holder holder = {};
    int rc = attach_patiently(aim, &holder, link);
    if (rc == CKPT_ENOENT && runs_here(&holder))
        rc = ckpt__fail(CKPT_EBUSY,
                        "%s is running, as %s, but its ckptd (process %" PRId64 ") does not "
                        "answer at %s; is it suspended?",
                        aim->name, holder.description, holder.pid, holder.socket);
    store_holder_clear(&holder);
    if (rc != CKPT_ENOENT)
        return rc;
    return ckpt__fail(rc,
                      "%s is not running; 'ckpt ls %s' lists its snapshots, and "
                      "'ckpt-restart %s' resumes it",
                      aim->name, aim->name, aim->name);
}

/* The launch's last snapshot answers a request that it outran. Otherwise `rc` stands. */
static int answer_from_store(const cli *line, target *aim, int rc)
{
    store_holder holder = {};
    const store_info *last = nullptr;
    if (store_holder_read(aim->job, &holder) == CKPT_OK && target_read_catalog(aim) == CKPT_OK)
        last = store_catalog_last_of(&aim->catalog, holder.session);
    store_holder_clear(&holder);
    return last && (last->stop || last->final) ? print_result(line, aim->name, last->seq) : rc;
}

/* The answer dies with its ckptd, so the request is made again. */
static int request_until_answered(const cli *line, target *aim)
{
    int rc = CKPT_EDAEMON;
    for (int attempt = 0; rc == CKPT_EDAEMON && attempt < ATTEMPTS; attempt++) {
        ckpt__link *link = nullptr;
        if (attempt > 0) {
            cli_say(line, "%s; asking again", ckpt_error());
            cli_sleep(0.1);
        }
        if ((rc = attach(aim, &link)) != CKPT_OK)
            return attempt > 0 ? answer_from_store(line, aim, rc) : rc;
        rc = request(line, aim->name, link);
        ckpt__link_close(link);
    }
    return rc;
}

static int run(const cli *line)
{
    int rc = check_line(line);
    if (rc != CKPT_OK)
        return rc;
    target aim;
    if ((rc = target_open(line->store, line->operands[0], &aim)) == CKPT_OK)
        rc = request_until_answered(line, &aim);
    target_close(&aim);
    return rc;
}

static const cli_option options[] = {
    {"term", 0, nullptr, "then end the job: its ckpt_step returns CKPT_STOP"},
    {"stop", 0, nullptr, "then suspend the job's processes with SIGSTOP"},
    {"nowait", 'w', nullptr, "return as soon as the request is accepted"},
    {"status", 's', nullptr, "show the stages as they pass"},
    {"label", 0, "TEXT", "give the snapshot a label"},
    {},
};

static const cli_command command = {
    .name = "ckpt-request",
    .operands = "JOB",
    .summary = "Checkpoint a running job, and print JOB@SEQ once the snapshot is durable",
    .least = 1,
    .most = 1,
    .json = true,
    .options = options,
    .run = run,
};

int main(int argc, char **argv)
{
    return cli_main(&command, argc, argv);
}
