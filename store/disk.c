#include "store/disk.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static ssize_t or_errno(ssize_t result)
{
    return result < 0 ? -errno : result;
}

#define CALL(call) or_errno(TEMP_FAILURE_RETRY(call))

int store_disk_open(int folder, const char *name, int flags)
{
    return (int)CALL(openat(folder, name, flags | O_CLOEXEC | O_NOCTTY, 0600));
}

int store_disk_close(int fd)
{
    return close(fd) < 0 && errno != EINTR ? -errno : 0;
}

ssize_t store_disk_read(int fd, void *data, size_t bytes, uint64_t offset)
{
    return CALL(pread(fd, data, bytes, (off_t)offset));
}

ssize_t store_disk_write(int fd, const void *data, size_t bytes, uint64_t offset)
{
    return CALL(pwrite(fd, data, bytes, (off_t)offset));
}

int store_disk_allocate(int fd, uint64_t offset, uint64_t bytes)
{
    return (int)CALL(fallocate(fd, 0, (off_t)offset, (off_t)bytes));
}

int store_disk_resize(int fd, uint64_t bytes)
{
    return (int)CALL(ftruncate(fd, (off_t)bytes));
}

int store_disk_sync(int fd)
{
    return (int)CALL(fsync(fd));
}

int store_disk_stat(int folder, const char *name, struct stat *status)
{
    return (int)CALL(fstatat(folder, name, status, AT_EMPTY_PATH));
}

int store_disk_mkdir(int folder, const char *name)
{
    return (int)CALL(mkdirat(folder, name, 0700));
}

int store_disk_link(int from_folder, const char *from, int to_folder, const char *to)
{
    return (int)CALL(linkat(from_folder, from, to_folder, to, 0));
}

int store_disk_rename(int from_folder, const char *from, int to_folder, const char *to)
{
    return (int)CALL(renameat(from_folder, from, to_folder, to));
}

int store_disk_unlink(int folder, const char *name, int flags)
{
    return (int)CALL(unlinkat(folder, name, flags));
}

static int visit_entries(DIR *entries, store_visit_fn *visit, void *context)
{
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(entries);
        if (!entry)
            return -errno;
        if (!strcmp(entry->d_name, ".") || !strcmp(entry->d_name, ".."))
            continue;
        int rc = visit(context, entry->d_name);
        if (rc)
            return rc;
    }
}

int store_disk_list(int folder, store_visit_fn *visit, void *context)
{
    /* A descriptor of its own, so that threads do not share a position. */
    int fd = store_disk_open(folder, ".", O_RDONLY | O_DIRECTORY);
    if (fd < 0)
        return fd;
    DIR *entries = fdopendir(fd);
    if (!entries) {
        close(fd);
        return -ENOMEM;
    }
    int rc = visit_entries(entries, visit, context);
    closedir(entries);
    return rc;
}
