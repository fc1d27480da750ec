#include "libckpt/state/file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "libckpt/data/error.h"

int ckpt__read_at(int fd, const char *path, uint64_t at, void *out, size_t bytes)
{
    for (size_t done = 0; done < bytes;) {
        ssize_t n = pread(fd, (char *)out + done, bytes - done, (off_t)(at + done));
        if (n == 0)
            return ckpt__fail(CKPT_EIO, "%s shrank while it was being read", path);
        if (n < 0 && errno != EINTR)
            return ckpt__fail_errno(CKPT_EIO, errno, "cannot read %s", path);
        done += n > 0 ? (size_t)n : 0;
    }
    return CKPT_OK;
}

int ckpt__write_at(int fd, const char *path, uint64_t at, const void *data, size_t bytes)
{
    for (size_t done = 0; done < bytes;) {
        ssize_t n = pwrite(fd, (const char *)data + done, bytes - done, (off_t)(at + done));
        if (n < 0 && errno != EINTR)
            return ckpt__fail_errno(CKPT_EIO, errno, "cannot write %s", path);
        done += n > 0 ? (size_t)n : 0;
    }
    return CKPT_OK;
}

int ckpt__sync_and_close(int fd, const char *path)
{
    int errnum = fsync(fd) == 0 ? 0 : errno;
    if (close(fd) != 0 && errnum == 0)
        errnum = errno;
    return errnum ? ckpt__fail_errno(CKPT_EIO, errnum, "cannot sync %s", path) : CKPT_OK;
}

int ckpt__sync_folder_of(const char *path)
{
    char *copy = strdup(path);
    if (!copy)
        return ckpt__no_memory();
    const char *folder = dirname(copy);
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    int rc = fd < 0 ? ckpt__fail_errno(CKPT_EIO, errno, "cannot open the folder %s", folder)
                    : ckpt__sync_and_close(fd, folder);
    free(copy);
    return rc;
}

static int make_absolute(const char *path, char **absolute)
{
    char *folder = path[0] == '/' ? nullptr : getcwd(nullptr, 0);
    if (path[0] != '/' && !folder)
        return ckpt__fail_errno(CKPT_EIO, errno, "cannot find the folder that %s lies in", path);
    int length = asprintf(absolute, "%s%s%s", folder ? folder : "", folder ? "/" : "", path);
    free(folder);
    if (length >= 0)
        return CKPT_OK;
    *absolute = nullptr;
    return ckpt__no_memory();
}

int ckpt__file_new(const char *path, ckpt__file **file)
{
    if (!path || !*path)
        return ckpt__fail(CKPT_EINVAL, "the path is empty");
    *file = calloc(1, sizeof **file);
    if (!*file)
        return ckpt__no_memory();
    (*file)->fd = -1;
    int rc = make_absolute(path, &(*file)->path);
    if (rc == CKPT_OK)
        rc = ckpt__file_look(*file, &(bool){false});
    if (rc == CKPT_OK || rc == CKPT_ENOENT)
        return CKPT_OK;
    ckpt__file_free(*file);
    *file = nullptr;
    return rc;
}

void ckpt__file_free(ckpt__file *file)
{
    if (!file)
        return;
    ckpt__file_discard(file);
    free(file->path);
    free(file);
}

static bool same_time(struct timespec a, struct timespec b)
{
    return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

static bool same_version(const struct stat *a, const struct stat *b)
{
    return a->st_ino == b->st_ino && a->st_size == b->st_size &&
           same_time(a->st_mtim, b->st_mtim) && same_time(a->st_ctim, b->st_ctim);
}

int ckpt__file_look(ckpt__file *file, bool *changed)
{
    struct stat before = file->seen;
    int errnum = stat(file->path, &file->seen) == 0 ? 0 : errno;
    if (errnum)
        memset(&file->seen, 0, sizeof file->seen);
    *changed = !same_version(&before, &file->seen);
    if (errnum)
        return ckpt__fail_errno(errnum == ENOENT ? CKPT_ENOENT : CKPT_EIO, errnum, "cannot find %s",
                                file->path);
    if (!S_ISREG(file->seen.st_mode))
        return ckpt__fail(CKPT_EINVAL, "%s is not a regular file; protect files one by one",
                          file->path);
    return CKPT_OK;
}

/* Opens the file anew for each piece, so that many files need no descriptors. */
int ckpt__file_read(const ckpt__file *file, uint64_t at, void *out, size_t bytes)
{
    int fd = open(file->path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return ckpt__fail_errno(CKPT_EIO, errno, "cannot open %s", file->path);
    struct stat now;
    int rc = ckpt__read_at(fd, file->path, at, out, bytes);
    if (fstat(fd, &now) != 0 || !same_version(&file->seen, &now))
        rc = ckpt__fail(CKPT_EIO,
                        "%s changed while it was being saved; finish writing it before the save, "
                        "or use ckpt_protect_log if it only grows",
                        file->path);
    close(fd);
    return rc;
}

/* The copy's name is always the same, so a killed resume leaves nothing that the next won't take
 * away. It gets the permissions of the file it replaces, or else is private, like the store. */
int ckpt__file_stage(ckpt__file *file, uint32_t rank)
{
    ckpt__file_discard(file);
    int found = ckpt__file_look(file, &(bool){false});
    if (found < 0 && found != CKPT_ENOENT)
        return found;
    file->target = found == CKPT_OK ? realpath(file->path, nullptr) : strdup(file->path);
    if (!file->target || asprintf(&file->staged, "%s.ckpt-%u", file->target, rank) < 0) {
        file->staged = nullptr;
        return ckpt__fail_errno(CKPT_EIO, errno, "cannot resolve %s", file->path);
    }
    unlink(file->staged);
    file->fd = open(file->staged, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file->fd < 0 || (found == CKPT_OK && fchmod(file->fd, file->seen.st_mode & 0777) != 0))
        return ckpt__fail_errno(CKPT_EIO, errno,
                                "cannot create %s; its folder must exist and be writable",
                                file->staged);
    return CKPT_OK;
}

int ckpt__file_write(ckpt__file *file, uint64_t at, const void *data, size_t bytes)
{
    return ckpt__write_at(file->fd, file->staged, at, data, bytes);
}

int ckpt__file_seal(ckpt__file *file)
{
    int fd = file->fd;
    file->fd = -1;
    return ckpt__sync_and_close(fd, file->staged);
}

int ckpt__file_install(ckpt__file *file)
{
    int rc = rename(file->staged, file->target) == 0
                 ? ckpt__sync_folder_of(file->target)
                 : ckpt__fail_errno(CKPT_EIO, errno, "cannot replace %s", file->target);
    ckpt__file_discard(file);
    return rc;
}

void ckpt__file_discard(ckpt__file *file)
{
    if (file->fd >= 0)
        close(file->fd);
    if (file->staged)
        unlink(file->staged);
    free(file->staged);
    free(file->target);
    file->fd = -1;
    file->staged = file->target = nullptr;
}
