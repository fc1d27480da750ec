/* ckpt import: makes a job from a snapshot's file. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "libckpt/data/job_name.h"
#include "libckpt/job/folders.h"
#include "tools/ckpt/commands.h"
#include "tools/common/copy.h"
#include "tools/common/progress.h"
#include "tools/common/summary.h"
#include "tools/common/text.h"

static int tick(void *meter, uint64_t done, uint64_t total)
{
    progress_update(meter, "importing", done, total);
    return CKPT_OK;
}

static int import(const cli *line, const ckpt_snapshot *snapshot, const char *job)
{
    progress meter = progress_start();
    copy_order order = {line->store, job, SUMMARY_IMPORTED, .tick = tick, .context = &meter};
    uint64_t seq;
    int rc = ckpt__check_job_name(job);
    if (rc < 0 || (rc = ckpt__make_store(line->store)) < 0)
        return rc;
    rc = copy_snapshot(snapshot, &order, &seq);
    progress_clear(&meter);
    if (rc < 0)
        return rc;
    text_print(stdout, job);
    printf("@%" PRIu64 "\n", seq);
    return CKPT_OK;
}

static int run(const cli *line)
{
    const char *path = line->operands[0], *name = basename(path), *dot = strrchr(name, '.');
    size_t stem = dot ? (size_t)(dot - name) : strlen(name), before_seq = strcspn(name, "@");
    char *job = line->count > 1 ? strdup(line->operands[1])
                                : strndup(name, stem < before_seq ? stem : before_seq);
    ckpt_snapshot *snapshot = nullptr;
    int rc = job ? ckpt_snapshot_open_file(path, &snapshot) : ckpt__no_memory();
    if (rc == CKPT_OK)
        rc = import(line, snapshot, job);
    ckpt_snapshot_close(snapshot);
    free(job);
    return rc < 0 ? ckpt__context(rc, "cannot import %s", path) : rc;
}

const cli_command import_command = {
    .name = "ckpt import",
    .operands = "FILE [JOB]",
    .summary = "Make a job from a .sqlite file of ckpt export",
    .details =
        "JOB must have no snapshots yet; it defaults to the file's name without its suffix.\n"
        "Prints JOB@SEQ. ckpt-restart never runs an imported command: give it after --.",
    .least = 1,
    .most = 2,
    .run = run,
};
