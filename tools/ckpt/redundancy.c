#include "tools/ckpt/redundancy.h"

#include <stdlib.h>
#include <string.h>

#include "libckpt/data/error.h"
#include "store/reader.h"
#include "tools/common/summary.h"

/* The files that each snapshot so far needs. */
typedef struct {
    store_file *files;
    size_t count, snapshots;
} common_files;

static bool is_doomed(const target *doomed, size_t count, const char *job, uint64_t seq)
{
    for (size_t i = 0; i < count; i++)
        if (doomed[i].seq == seq && strcmp(doomed[i].name, job) == 0)
            return true;
    return false;
}

static void keep_only(common_files *common, const store_file *files, size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < common->count; i++)
        for (size_t k = 0; k < count; k++)
            if (files[k].kind == common->files[i].kind && files[k].id == common->files[i].id) {
                common->files[kept++] = files[k];
                break;
            }
    common->count = kept;
}

/* A snapshot that cannot be read backs nothing up. */
static void add_snapshot(common_files *common, const store_job *job, uint64_t seq)
{
    store_reader *reader = nullptr;
    store_file *files = nullptr;
    size_t count = 0;
    int rc = store_reader_open(job, seq, &reader);
    if (rc == CKPT_OK)
        rc = store_reader_files(reader, &files, &count);
    store_reader_close(reader);
    if (rc == CKPT_OK && common->snapshots == 0) {
        *common = (common_files){files, count, 1};
        return;
    }
    if (rc == CKPT_OK) {
        keep_only(common, files, count);
        common->snapshots++;
    }
    free(files);
}

/* Whether two or more snapshots that a resume may use would stay, all needing one file. */
static bool hangs_on_one_file(const target *aim, const target *doomed, size_t count,
                              store_file *file)
{
    common_files common = {};
    for (const store_snapshot *s = nullptr;
         (common.count || !common.snapshots) && (s = summary_resume_point(&aim->catalog, s));)
        if (!is_doomed(doomed, count, aim->name, s->info.seq))
            add_snapshot(&common, aim->job, s->info.seq);
    bool hangs = common.snapshots > 1 && common.count > 0;
    if (hangs)
        *file = common.files[0];
    free(common.files);
    return hangs;
}

static int check_job(target *aim, const target *doomed, size_t count)
{
    store_file file;
    char name[STORE_FILE_NAME];
    int rc = target_read_catalog(aim);
    if (rc < 0 || !hangs_on_one_file(aim, doomed, count, &file) ||
        hangs_on_one_file(aim, nullptr, 0, &file))
        return rc;
    return ckpt__fail(CKPT_EINVAL,
                      "nothing was removed: all that %s could then resume from would need the one "
                      "file %s, and be lost with it. Remove the oldest snapshots first, or add "
                      "--force",
                      aim->name, store_file_name(&file, name));
}

int redundancy_check(target *doomed, size_t count)
{
    int rc = CKPT_OK;
    for (size_t i = 0; rc == CKPT_OK && i < count; i++) {
        size_t first = 0;
        while (strcmp(doomed[first].name, doomed[i].name) != 0)
            first++;
        if (first == i && doomed[i].seq)
            rc = check_job(&doomed[i], doomed, count);
    }
    return rc;
}
