#include "store/io/folder.h"

#include <errno.h>

void store_set_io_error(const store_folder *folder, const char *name, const char *verb, int error)
{
    ckpt__set_error(-error, "cannot %s %s%s%s", verb, folder->path, *name ? "/" : "", name);
    errno = -error;
}

bool store_disk_was_full(int rc)
{
    return rc == CKPT_EIO && (errno == ENOSPC || errno == EDQUOT);
}

int store_folder_open(const store_folder *parent, const char *name, store_folder *folder)
{
    store_folder opened;
    *folder = (store_folder){.fd = -1};
    if (asprintf(&opened.path, "%s%s%s", parent ? parent->path : "", parent ? "/" : "", name) < 0)
        return ckpt__no_memory();
    opened.fd = store_disk_open(parent ? parent->fd : AT_FDCWD, name, O_RDONLY | O_DIRECTORY);
    if (opened.fd >= 0) {
        *folder = opened;
        return CKPT_OK;
    }
    store_set_io_error(&opened, "", "open", opened.fd);
    free(opened.path);
    return opened.fd == -ENOENT ? CKPT_ENOENT : CKPT_EIO;
}

void store_folder_close(store_folder *folder)
{
    if (folder->path)
        store_disk_close(folder->fd);
    free(folder->path);
    *folder = (store_folder){.fd = -1};
}

int store_folder_sync(const store_folder *folder)
{
    int error = store_disk_sync(folder->fd);
    return error ? store_io_error(folder, "", "sync", error) : CKPT_OK;
}

typedef struct {
    store_visit_fn *visit;
    void *context;
    int rc;
} listing;

static int visit_name(void *context, const char *name)
{
    listing *list = context;
    list->rc = list->visit(list->context, name);
    return list->rc < 0;
}

int store_folder_list(const store_folder *folder, store_visit_fn *visit, void *context)
{
    listing list = {visit, context, CKPT_OK};
    int error = store_disk_list(folder->fd, visit_name, &list);
    return error < 0 ? store_io_error(folder, "", "list", error) : list.rc;
}

int store_open_file(const store_folder *folder, const char *name, int *fd, uint64_t *size)
{
    /* Without O_NONBLOCK, a pipe put in a file's place would hang the reader. */
    *fd = store_disk_open(folder->fd, name, O_RDONLY | O_NONBLOCK);
    if (*fd == -ENOENT)
        return ckpt__fail(CKPT_ENOENT, "%s/%s is missing", folder->path, name);
    if (*fd < 0)
        return store_io_error(folder, name, "open", *fd);
    struct stat status;
    int error = store_disk_stat(*fd, "", &status);
    if (!error && S_ISREG(status.st_mode)) {
        *size = (uint64_t)status.st_size;
        return CKPT_OK;
    }
    store_disk_close(*fd);
    *fd = -1;
    return error ? store_io_error(folder, name, "examine", error)
                 : store_damaged(folder, name, "it is not a regular file");
}

ssize_t store_read_fully(int fd, void *data, size_t bytes, uint64_t offset)
{
    size_t done = 0;
    while (done < bytes) {
        ssize_t moved = store_disk_read(fd, (char *)data + done, bytes - done, offset + done);
        if (moved < 0)
            return moved;
        if (moved == 0)
            break;
        done += (size_t)moved;
    }
    return (ssize_t)done;
}

int store_write_fully(int fd, const void *data, size_t bytes, uint64_t offset)
{
    for (size_t done = 0; done < bytes;) {
        ssize_t moved =
            store_disk_write(fd, (const char *)data + done, bytes - done, offset + done);
        if (moved <= 0)
            return moved ? (int)moved : -ENOSPC;
        done += (size_t)moved;
    }
    return 0;
}

char *store_file_name(const store_file *file, char name[STORE_FILE_NAME])
{
    if (file->kind == STORE_SNAPSHOT_FILE)
        snprintf(name, STORE_FILE_NAME, "snapshot-%06" PRIu64 ".db", file->id);
    else
        snprintf(name, STORE_FILE_NAME, "%s-%016" PRIx64 ".db",
                 file->kind == STORE_PART_FILE ? "part" : "pack", file->id);
    return name;
}

bool store_parse_file_name(const char *name, store_file *file)
{
    const char *dash = strchr(name, '-');
    char proper[STORE_FILE_NAME];
    for (store_file_kind kind = STORE_SNAPSHOT_FILE; dash && kind <= STORE_PACK_FILE; kind++) {
        *file = (store_file){kind,
                             strtoull(dash + 1, nullptr, kind == STORE_SNAPSHOT_FILE ? 10 : 16), 0};
        if (!strcmp(name, store_file_name(file, proper)))
            return file->id > 0 && file->id <= INT64_MAX;
    }
    return false;
}

bool store_parse_epoch_name(const char *name, uint64_t *epoch)
{
    const char *dash = strchr(name, '-');
    char proper[STORE_FILE_NAME];
    *epoch = dash ? strtoull(dash + 1, nullptr, 10) : 0;
    snprintf(proper, sizeof proper, STORE_EPOCH_NAME, *epoch);
    return !strcmp(name, proper) && *epoch <= INT64_MAX;
}

int store_check_stamp(const store_folder *folder, const char *name, uint64_t magic, uint64_t stamp)
{
    uint64_t version = stamp & 0x7fff;
    if (magic != STORE_MAGIC || stamp != STORE_STAMP(version) || version == 0)
        return store_damaged(folder, name, "it does not bear ckpt's stamp");
    if (version > STORE_FORMAT)
        return ckpt__fail(CKPT_EVERSION,
                          "%s/%s has format %" PRIu64 ", and this ckpt reads up to format %d; "
                          "use a newer ckpt",
                          folder->path, name, version, STORE_FORMAT);
    return CKPT_OK;
}
