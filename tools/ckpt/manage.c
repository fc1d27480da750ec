/* ckpt pin, unpin, trust and rm: changes to a job, which only its owner may make. */
#include <inttypes.h>
#include <stdlib.h>

#include "tools/ckpt/commands.h"
#include "tools/ckpt/redundancy.h"
#include "tools/common/daemon.h"
#include "tools/common/summary.h"
#include "tools/common/target.h"
#include "tools/common/text.h"

typedef struct {
    ckpt__manage_action action;
    const char *done;
} change;

static int apply(const target *aim, ckpt__link *link, const change *wanted, uint64_t seq)
{
    int rc = ckpt__link_call(link, CKPT__MESSAGE(MANAGE, .manage = {wanted->action, seq}));
    if (rc < 0)
        return rc;
    printf("%s ", wanted->done);
    text_print(stdout, aim->name);
    printf("@%" PRIu64 "\n", seq);
    return CKPT_OK;
}

static int check_all_removable(const target *aim)
{
    store_holder holder = {};
    int rc = store_holder_read(aim->job, &holder);
    if (rc == CKPT_OK && holder.held && holder.local && *holder.description)
        rc = ckpt__fail(CKPT_EBUSY, "%s is running; stop it first with 'ckpt-request --term %s'",
                        aim->name, aim->name);
    store_holder_clear(&holder);
    for (size_t i = 0; rc == CKPT_OK && i < aim->catalog.count; i++) {
        uint64_t seq = aim->catalog.snapshots[i].info.seq;
        if (aim->catalog.snapshots[i].marks & STORE_PINNED)
            rc = ckpt__fail(CKPT_EINVAL,
                            "%s@%" PRIu64 " is pinned, so nothing was removed; run 'ckpt unpin "
                            "%s@%" PRIu64 "' first",
                            aim->name, seq, aim->name, seq);
    }
    return rc;
}

/* Settles which snapshots an operand means. Elsewhere JOB alone is the newest snapshot, but to rm
 * it could as well be the whole job. */
static int choose(const cli *line, const change *wanted, target *aim)
{
    const store_snapshot *snapshot;
    bool whole = wanted->action == CKPT__MANAGE_REMOVE && !aim->seq;
    if (cli_flag(line, "all") && !whole)
        return ckpt__fail(CKPT_EINVAL, "--all takes a job, such as %s, and no snapshot", aim->name);
    if (cli_flag(line, "all")) {
        int rc = target_read_catalog(aim);
        return rc < 0 ? rc : check_all_removable(aim);
    }
    int rc = target_snapshot(aim, &snapshot);
    if (rc == CKPT_OK && whole)
        return ckpt__fail(CKPT_EINVAL,
                          "'%s' is ambiguous here; write %s@%" PRIu64 " for its newest snapshot, "
                          "or add --all for every one",
                          aim->name, aim->name, aim->seq);
    return rc;
}

static int change_job(const target *aim, const change *wanted)
{
    ckpt__link *link;
    int rc = daemon_attach(aim->store, aim->name, true, &link);
    if (rc < 0)
        return rc;
    if (aim->seq)
        rc = apply(aim, link, wanted, aim->seq);
    for (size_t i = 0; !aim->seq && rc >= 0 && i < aim->catalog.count; i++)
        rc = apply(aim, link, wanted, aim->catalog.snapshots[i].info.seq);
    daemon_detach(link, aim->store, aim->name);
    return rc;
}

/* Every operand is checked before the first is changed. */
static int run(const cli *line, const change *wanted)
{
    target *aims = calloc(line->count, sizeof *aims);
    if (!aims)
        return ckpt__no_memory();
    int rc = CKPT_OK;
    for (size_t i = 0; rc >= 0 && i < line->count; i++) {
        if ((rc = target_open(line->store, line->operands[i], &aims[i])) == CKPT_OK)
            rc = choose(line, wanted, &aims[i]);
        if (aims[i].seq)
            target_forget_catalog(&aims[i]);
    }
    if (rc >= 0 && wanted->action == CKPT__MANAGE_REMOVE && !cli_flag(line, "force"))
        rc = redundancy_check(aims, line->count);
    for (size_t i = 0; rc >= 0 && i < line->count; i++)
        rc = change_job(&aims[i], wanted);
    for (size_t i = 0; i < line->count; i++)
        target_close(&aims[i]);
    free(aims);
    return rc;
}

static int run_pin(const cli *line)
{
    return run(line, &(change){CKPT__MANAGE_PIN, "pinned"});
}

static int run_unpin(const cli *line)
{
    return run(line, &(change){CKPT__MANAGE_UNPIN, "unpinned"});
}

static int run_trust(const cli *line)
{
    return run(line, &(change){CKPT__MANAGE_TRUST, "trusted"});
}

static int run_rm(const cli *line)
{
    return run(line, &(change){CKPT__MANAGE_REMOVE, "removed"});
}

const cli_command pin_command = {
    .name = "ckpt pin",
    .operands = "JOB[@SEQ]...",
    .summary = "Keep snapshots until they are unpinned",
    .least = 1,
    .most = CLI_ANY,
    .run = run_pin,
};

const cli_command unpin_command = {
    .name = "ckpt unpin",
    .operands = "JOB[@SEQ]...",
    .summary = "Let snapshots be pruned or removed again",
    .least = 1,
    .most = CLI_ANY,
    .run = run_unpin,
};

const cli_command trust_command = {
    .name = "ckpt trust",
    .operands = "JOB[@SEQ]...",
    .summary = "Let a resume try suspect or damaged snapshots again",
    .details = "For after the program is mended, or a file is back from a backup. A resume still\n"
               "checks every byte.",
    .least = 1,
    .most = CLI_ANY,
    .run = run_trust,
};

const cli_command rm_command = {
    .name = "ckpt rm",
    .operands = "JOB@SEQ...",
    .summary = "Remove snapshots, and free the space that only they need",
    .details = "A pinned snapshot is refused. So is a removal that leaves several snapshots which\n"
               "one lost file would all spoil.",
    .least = 1,
    .most = CLI_ANY,
    .options =
        (const cli_option[]){{"all", 0, nullptr, "remove every snapshot of each JOB"},
                             {"force", 0, nullptr, "even if those that stay all need one file"},
                             {}},
    .run = run_rm,
};
