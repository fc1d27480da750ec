#include "libckpt/data/buffer.h"
#include "libckpt/data/job_name.h"
#include "store/db/db.h"
#include "store/event_log.h"
#include "store/own/work.h"
#include "store/read/record.h"

#include <errno.h>

static int open_store(const char *path, store_folder *store)
{
    int rc = store_folder_open(nullptr, path, store);
    if (rc == CKPT_ENOENT)
        return ckpt__fail(rc, "there is no store at %s; name one with --store or CKPT_STORE", path);
    return rc;
}

static int create_folder(const store_folder *store, const char *name)
{
    int error = store_disk_mkdir(store->fd, name);
    if (error && error != -EEXIST)
        return store_cannot_create(store, name, error);
    /* Also when it exists: whoever made it may have been killed before this sync. */
    return store_folder_sync(store);
}

int store_job_open(const char *path, const char *name, bool create, store_job **job)
{
    store_folder store, folder;
    *job = nullptr;
    int rc = ckpt__check_job_name(name);
    if (rc < 0 || (rc = open_store(path, &store)) < 0)
        return rc;
    if (create)
        rc = create_folder(&store, name);
    if (rc >= 0 && (rc = store_folder_open(&store, name, &folder)) == CKPT_ENOENT)
        ckpt__set_error(0, "there is no job \"%s\" in %s; `ckpt ls` lists the jobs", name, path);
    store_folder_close(&store);
    if (rc < 0)
        return rc;
    store_spares *spares = calloc(1, sizeof *spares);
    if (!spares || !(*job = malloc(sizeof **job))) {
        free(spares);
        store_folder_close(&folder);
        return ckpt__no_memory();
    }
    **job = (store_job){folder, spares};
    return CKPT_OK;
}

void store_job_close(store_job *job)
{
    if (!job)
        return;
    store_spares_free(job->spares);
    store_folder_close(&job->folder);
    free(job);
}

typedef struct {
    store_folder store;
    char **names;
    size_t count;
} job_list;

static int note_name(void *foreign, const char *name)
{
    uint64_t epoch;
    store_file file;
    bool ours = store_parse_epoch_name(name, &epoch) || store_parse_file_name(name, &file) ||
                !strcmp(name, store_record_names[0]) || !strcmp(name, store_record_names[1]) ||
                !strcmp(name, STORE_LOG_NAME);
    *(bool *)foreign = !ours;
    return ours;
}

/* Whether it holds files, and none of them a job's. Whoever opens an unreadable one hears why. */
static bool is_foreign(const store_folder *store, const char *name)
{
    bool foreign = false;
    int fd = store_disk_open(store->fd, name, O_RDONLY | O_DIRECTORY);
    if (fd < 0)
        return false;
    int error = store_disk_list(fd, note_name, &foreign);
    store_disk_close(fd);
    return foreign && error >= 0;
}

static int add_job(void *context, const char *name)
{
    job_list *list = context;
    if (ckpt__check_job_name(name) < 0 || !strcmp(name, "lost+found"))
        return CKPT_OK;
    struct stat status;
    int error = store_disk_stat(list->store.fd, name, &status);
    if (error && error != -ENOENT)
        return store_io_error(&list->store, name, "examine", error);
    if (error || !S_ISDIR(status.st_mode) || is_foreign(&list->store, name))
        return CKPT_OK;
    int rc = ckpt__grow(&list->names, list->count, sizeof *list->names);
    return rc < 0 ? rc : store_copy_text(name, &list->names[list->count++]);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

int store_list_jobs(const char *store, char ***names, size_t *count)
{
    job_list list = {};
    int rc = open_store(store, &list.store);
    if (rc >= 0)
        rc = store_folder_list(&list.store, add_job, &list);
    store_folder_close(&list.store);
    while (rc < 0 && list.count)
        free(list.names[--list.count]);
    if (list.count)
        qsort(list.names, list.count, sizeof *list.names, compare_names);
    else
        free(list.names);
    *names = list.count ? list.names : nullptr;
    *count = list.count;
    return rc;
}

int store_job_key(const store_job *job, uint8_t key[STORE_KEY_BYTES])
{
    ckpt_buffer content = {};
    int rc = store_sealed_read(&job->folder, STORE_KEY_NAME, &content);
    if (rc >= 0 && ckpt_unpack_exact(&content, key, STORE_KEY_BYTES, CKPT_BYTE) < 0)
        rc = store_damaged(&job->folder, STORE_KEY_NAME, "it holds no key");
    ckpt__buffer_destroy(&content);
    return rc;
}
