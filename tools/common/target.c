#include "tools/common/target.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "libckpt/data/error.h"
#include "libckpt/data/job_name.h"
#include "libckpt/data/units.h"
#include "libckpt/job/settings.h"
#include "store/owner.h"
#include "tools/common/words.h"

enum { MOST_LISTED = 8 };

static bool has_snapshots(const char *store, const char *name)
{
    target aim = {};
    bool found = store_job_open(store, name, false, &aim.job) == CKPT_OK &&
                 target_read_catalog(&aim) == CKPT_OK && aim.catalog.count > 0;
    target_close(&aim);
    return found;
}

static bool has_ever_run(const char *store, const char *name)
{
    store_job *job;
    store_holder holder = {};
    bool ran = store_job_open(store, name, false, &job) == CKPT_OK &&
               store_holder_read(job, &holder) == CKPT_OK && holder.epoch > 0;
    store_holder_clear(&holder);
    store_job_close(job);
    return ran || has_snapshots(store, name);
}

static bool is_in_use(const char *store)
{
    char **names = nullptr;
    size_t count = 0;
    bool used = false;
    store_list_jobs(store, &names, &count);
    for (size_t i = 0; i < count; i++) {
        used = used || has_ever_run(store, names[i]);
        free(names[i]);
    }
    free(names);
    return used;
}

static int refuse_parent_of_store(const char *store)
{
    char inner[PATH_MAX];
    snprintf(inner, sizeof inner, "%s/" CKPT__DEFAULT_STORE, store);
    if (!is_in_use(inner) || is_in_use(store))
        return CKPT_OK;
    return ckpt__fail(CKPT_ENOENT, "%s is not a store, but holds one; name %s instead", store,
                      inner);
}

static int check_store(const char *store)
{
    struct stat status;
    if (stat(store, &status) == 0)
        return S_ISDIR(status.st_mode)
                   ? refuse_parent_of_store(store)
                   : ckpt__fail(CKPT_EINVAL, "%s is a file, but a store is a folder of jobs",
                                store);
    if (errno != ENOENT)
        return ckpt__fail_errno(CKPT_EIO, errno, "cannot read the store %s", store);
    return ckpt__fail(
        CKPT_ENOENT,
        "there is no store at %s; run this where the job was started, or name the store "
        "with --store DIR or CKPT_STORE",
        store);
}

int target_refuse_job_as_store(const char *store)
{
    char path[PATH_MAX];
    if (!realpath(store, path))
        return CKPT_OK;
    char *name = strrchr(path, '/');
    *name++ = '\0';
    const char *parent = *path ? path : "/";
    if (!has_snapshots(parent, name))
        return CKPT_OK;
    return ckpt__fail(CKPT_EINVAL, "%s is the folder of the job '%s', not a store; its store is %s",
                      store, name, parent);
}

int target_list_jobs(const char *store, char ***names)
{
    char **found = nullptr;
    size_t count = 0;
    *names = nullptr;
    int rc = check_store(store);
    if (rc < 0 || (rc = store_list_jobs(store, &found, &count)) < 0)
        return rc;
    return words_terminate(found, count, names);
}

static int explain_missing_job(const target *aim)
{
    char **names;
    int rc = target_list_jobs(aim->store, &names);
    if (rc < 0)
        return rc;
    ckpt__set_error(0, "the store %s has no job '%s'; %s", aim->store, aim->name,
                    names[0] ? "it has" : "it is empty, so check --store and CKPT_STORE");
    for (size_t i = 0; names[i] && i <= MOST_LISTED; i++)
        ckpt__set_error(0, "%s%s %s", ckpt_error(), i ? "," : "",
                        i < MOST_LISTED ? names[i] : "and more, which 'ckpt ls' lists");
    words_free(names);
    return CKPT_ENOENT;
}

int target_parse(const char *store, const char *text, target *aim)
{
    const char *at = strchrnul(text, '@');
    *aim = (target){.store = store, .name = strndup(text, (size_t)(at - text))};
    if (!aim->name)
        return ckpt__no_memory();
    int rc = ckpt__check_job_name(aim->name);
    if (rc == CKPT_OK && *at && (ckpt__parse_count(at + 1, &aim->seq) < 0 || !aim->seq))
        return ckpt__fail(CKPT_EINVAL,
                          "'%s' names no snapshot; write %s@SEQ with a number from 1, or %s alone "
                          "for the newest",
                          text, aim->name, aim->name);
    return rc;
}

static int open_task_job(target *aim)
{
    char *name;
    if (!ckpt__array_index() || ckpt__task_name(aim->name, &name) < 0)
        return CKPT_ENOENT;
    int rc = store_job_open(aim->store, name, false, &aim->job);
    free(rc == CKPT_OK ? aim->name : name);
    if (rc == CKPT_OK)
        aim->name = name;
    return rc;
}

int target_open(const char *store, const char *text, target *aim)
{
    int rc = target_parse(store, text, aim);
    if (rc < 0 || (rc = check_store(store)) < 0)
        return rc;
    const char *own = ckpt__variable("CKPT_JOB");
    rc = own && strcmp(own, aim->name) == 0 ? CKPT_ENOENT : open_task_job(aim);
    if (rc == CKPT_ENOENT)
        rc = store_job_open(store, aim->name, false, &aim->job);
    return rc == CKPT_ENOENT ? explain_missing_job(aim) : rc;
}

void target_close(target *aim)
{
    store_catalog_clear(&aim->catalog);
    if (aim->job)
        store_job_close(aim->job);
    free(aim->name);
    *aim = (target){};
}

void target_forget_catalog(target *aim)
{
    store_catalog_clear(&aim->catalog);
    aim->catalog = (store_catalog){};
    aim->has_catalog = false;
}

int target_read_catalog(target *aim)
{
    target_forget_catalog(aim);
    int rc = store_catalog_read(aim->job, &aim->catalog);
    aim->has_catalog = rc == CKPT_OK;
    return rc;
}

int target_snapshot(target *aim, const store_snapshot **snapshot)
{
    const store_catalog *catalog = &aim->catalog;
    int rc = aim->has_catalog ? CKPT_OK : target_read_catalog(aim);
    if (rc < 0)
        return rc;
    if (!catalog->count)
        return ckpt__fail(CKPT_ENOENT,
                          "%s has no snapshot yet; while it runs, 'ckpt-request %s' makes one",
                          aim->name, aim->name);
    uint64_t newest = catalog->snapshots[catalog->count - 1].info.seq;
    if (!aim->seq)
        aim->seq = newest;
    if ((*snapshot = store_catalog_find(catalog, aim->seq)))
        return CKPT_OK;
    return ckpt__fail(
        CKPT_ENOENT, "%s@%" PRIu64 " %s; the newest is %s@%" PRIu64 ", and 'ckpt ls %s' lists all",
        aim->name, aim->seq, aim->seq < newest ? "has been removed" : "does not exist", aim->name,
        newest, aim->name);
}

onset target_onset(const target *aim, const store_snapshot *snapshot)
{
    return onset_find(aim->store, aim->name, &aim->catalog, snapshot);
}
