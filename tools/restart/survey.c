#include "tools/restart/survey.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "tools/common/words.h"

int survey_read_holder(const char *store, const char *job, survey *seen)
{
    survey_clear(seen);
    if (access(store, F_OK) < 0 && errno == ENOENT)
        return CKPT_OK;
    int rc = store_job_open(store, job, false, &seen->job);
    if (rc == CKPT_OK)
        return store_holder_read(seen->job, &seen->holder);
    seen->job = nullptr;
    return rc == CKPT_ENOENT ? CKPT_OK : rc;
}

int survey_read(const char *store, const char *job, survey *seen)
{
    int rc = survey_read_holder(store, job, seen);
    return rc == CKPT_OK && seen->job ? store_catalog_read(seen->job, &seen->catalog) : rc;
}

void survey_clear(survey *seen)
{
    store_catalog_clear(&seen->catalog);
    store_holder_clear(&seen->holder);
    if (seen->job)
        store_job_close(seen->job);
    *seen = (survey){};
}

const store_snapshot *survey_newest(const survey *seen)
{
    for (size_t i = seen->catalog.count; i > 0; i--)
        if (seen->catalog.snapshots[i - 1].status == CKPT_OK)
            return &seen->catalog.snapshots[i - 1];
    return nullptr;
}

char *recorded_variable(const store_snapshot *snapshot, const char *name)
{
    char **entries, *value = nullptr;
    if (!snapshot || words_unpack(snapshot->info.variables, &entries) < 0)
        return nullptr;
    size_t length = strlen(name);
    for (size_t i = 0; entries[i] && !value; i++)
        if (strncmp(entries[i], name, length) == 0 && entries[i][length] == '=')
            value = strdup(entries[i] + length + 1);
    words_free(entries);
    return value;
}
