/* One self-contained snapshot file: the only snapshot of a store in the scratch folder. */
#include <errno.h>
#include <stdlib.h>

#include "tools/common/copy.h"
#include "tools/export/export.h"

#define JOB "export"

static int tick(void *export, uint64_t done, uint64_t total)
{
    return export_tick(export, done, total);
}

int export_sqlite(exporting *export)
{
    if (export->region_count || export->rank != CKPT_ALL_RANKS)
        return ckpt__fail(CKPT_EINVAL,
                          "this format holds the whole snapshot, so give no region and no rank");
    copy_order order = {export->out.scratch, JOB, .self_contained = true, .tick = tick,
                        .context = export};
    store_file file = {.kind = STORE_SNAPSHOT_FILE};
    char name[STORE_FILE_NAME], *path;
    int rc = copy_snapshot(export->snapshot, &order, &file.id);
    if (rc < 0)
        return rc;
    if (asprintf(&path, "%s/" JOB "/%s", export->out.scratch, store_file_name(&file, name)) < 0)
        return ckpt__no_memory();
    if (rename(path, export->out.draft) < 0)
        rc = ckpt__fail_errno(CKPT_EIO, errno, "cannot move %s", path);
    free(path);
    return rc;
}
