#include "store/own/work.h"

#include "libckpt/data/buffer.h"
#include "store/read/record.h"

#include <errno.h>

#define RESERVE_NAME "reserve"

enum {
    RESERVE_BYTES = 256 << 10, /* a work folder, and both records of 10,000 snapshots */
    REMOVAL_TRIES = 100,
};

static int note_epoch(void *context, const char *name)
{
    uint64_t *latest = context, epoch;
    if (store_parse_epoch_name(name, &epoch))
        *latest = MAX(*latest, epoch);
    return CKPT_OK;
}

int store_latest_epoch(const store_job *job, uint64_t *epoch)
{
    *epoch = 0;
    return store_folder_list(&job->folder, note_epoch, epoch);
}

int store_blame_successor(const store_owner *owner, int rc)
{
    uint64_t latest = 0;
    /* Straight to the disk, so that the error's text stands if this fails too. */
    if (rc < 0 && store_disk_list(owner->job->folder.fd, note_epoch, &latest) == 0 &&
        latest != owner->epoch)
        return store_superseded(owner->job);
    return rc;
}

int store_cannot_create(const store_folder *folder, const char *name, int error)
{
    if (error != -EROFS && error != -EACCES && error != -EPERM)
        return store_io_error(folder, name, "create", error);
    int rc = store_io_error(folder, "", "write to", error);
    return ckpt__fail(rc,
                      "%s; name a store that you can write with CKPT_STORE, and to resume there, "
                      "first copy the job's folder into it",
                      ckpt_error());
}

static int remove_entry(void *context, const char *name)
{
    int error = store_disk_unlink(*(const int *)context, name, 0);
    return error == -ENOENT ? 0 : error;
}

static int try_to_remove(int parent, const char *name)
{
    int fd = store_disk_open(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
    if (fd < 0)
        return fd == -ENOTDIR || fd == -ELOOP ? store_disk_unlink(parent, name, 0) : fd;
    int error = store_disk_list(fd, remove_entry, &fd);
    store_disk_close(fd);
    return error ? error : store_disk_unlink(parent, name, AT_REMOVEDIR);
}

int store_remove_folder(const store_job *job, const char *name)
{
    int error = -ENOTEMPTY;
    for (int i = 0; i < REMOVAL_TRIES && (error == -ENOTEMPTY || error == -EEXIST); i++)
        error = try_to_remove(job->folder.fd, name);
    return error && error != -ENOENT ? store_io_error(&job->folder, name, "remove", error)
                                     : CKPT_OK;
}

static int fill_reserve(int fd)
{
    int error = store_disk_allocate(fd, 0, RESERVE_BYTES);
    if (error != -EOPNOTSUPP)
        return error;
    void *zeroes = calloc(1, RESERVE_BYTES);
    error = zeroes ? store_write_fully(fd, zeroes, RESERVE_BYTES, 0) : -ENOMEM;
    free(zeroes);
    return error;
}

void store_keep_reserve(const store_job *job)
{
    struct stat status;
    if (!store_disk_stat(job->folder.fd, RESERVE_NAME, &status) && status.st_size >= RESERVE_BYTES)
        return;
    int fd =
        store_disk_open(job->folder.fd, RESERVE_NAME, O_WRONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK);
    if (fd < 0)
        return;
    /* If only part of it fits, that part is kept. */
    fill_reserve(fd);
    store_disk_close(fd);
}

bool store_spend_reserve(const store_job *job, int rc)
{
    if (!store_disk_was_full(rc))
        return false;
    int cause = errno;
    bool spent = store_disk_unlink(job->folder.fd, RESERVE_NAME, 0) == 0;
    errno = cause;
    return spent;
}

int store_publish(const store_owner *owner, const char *name, const store_folder *to,
                  const char *final_name)
{
    int error = store_disk_rename(owner->work.fd, name, to->fd, final_name);
    return error ? store_io_error(to, final_name, "replace", error) : CKPT_OK;
}

/* Both are written before either is replaced, so that a full disk changes neither. */
static int replace_records(const store_owner *owner, const ckpt_buffer *content)
{
    const char *const *names = store_record_names;
    int rc = CKPT_OK;
    for (size_t i = 0; i < STORE_RECORD_COPIES && rc >= 0; i++)
        rc = store_sealed_write(&owner->work, names[i], content, true);
    for (size_t i = 0; i < STORE_RECORD_COPIES && rc >= 0; i++)
        rc = store_publish(owner, names[i], &owner->job->folder, names[i]);
    return rc < 0 ? rc : store_folder_sync(&owner->job->folder);
}

int store_write_record(store_owner *owner, const store_map *omitted)
{
    store_catalog *catalog = &owner->catalog;
    ckpt_buffer content = {};
    catalog->generation++;
    int rc = store_record_pack(catalog, omitted ? omitted : &(store_map){}, &content);
    if (rc >= 0 && store_spend_reserve(owner->job, rc = replace_records(owner, &content)))
        rc = replace_records(owner, &content);
    ckpt__buffer_destroy(&content);
    owner->record_is_behind = rc < 0;
    if (rc >= 0)
        catalog->recorded_next_seq = catalog->next_seq;
    return rc;
}
