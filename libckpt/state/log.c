#include "libckpt/state/log.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "libckpt/data/error.h"
#include "libckpt/data/sigpipe.h"

enum { TAIL = 4096, COPY = 1 << 20 };

#define WAYS_ON                                                                               \
    "Open the log for appending (mode \"w\" empties it), put the right file back, choose an " \
    "older snapshot with `ckpt-restart --seq`, or leave the log as it is with ckpt_ignore"

/* A closed pipe on stdout is no concern of a save's: it raises no signal and is no error. */
int ckpt__flush_stdio(void)
{
    sigset_t mask = ckpt__hold_sigpipe();
    int errnum = fflush(nullptr) == 0 ? 0 : errno;
    ckpt__drop_sigpipe(&mask);
    if (errnum == ENOSPC || errnum == EDQUOT || errnum == EFBIG || errnum == EIO)
        return ckpt__fail_errno(CKPT_EIO, errnum, "cannot flush the program's open files");
    return CKPT_OK;
}

static int open_log(const ckpt__file *log, int mode, int *fd, struct stat *status)
{
    *fd = open(log->path, mode | O_CLOEXEC);
    if (*fd >= 0 && fstat(*fd, status) == 0)
        return CKPT_OK;
    int errnum = errno;
    if (*fd >= 0)
        close(*fd);
    return ckpt__fail_errno(errnum == ENOENT ? CKPT_ENOENT : CKPT_EIO, errnum, "cannot open %s",
                            log->path);
}

int ckpt__log_mark(ckpt__file *log, ckpt_buffer *mark)
{
    int fd, rc = open_log(log, O_RDONLY, &fd, &log->seen);
    if (rc < 0)
        return rc;
    char tail[TAIL];
    uint64_t length = (uint64_t)log->seen.st_size;
    size_t bytes = MIN(length, sizeof tail);
    rc = ckpt__read_at(fd, log->path, length - bytes, tail, bytes);
    if (rc == CKPT_OK && fdatasync(fd) != 0)
        rc = ckpt__fail_errno(CKPT_EIO, errno, "cannot sync %s", log->path);
    close(fd);
    if (rc == CKPT_OK && !log->folder_synced)
        rc = ckpt__sync_folder_of(log->path);
    if (rc < 0)
        return rc;
    log->folder_synced = true;
    rc = ckpt_pack(mark, &length, 1, CKPT_UINT64);
    return rc < 0 ? rc : ckpt_pack(mark, tail, bytes, CKPT_BYTE);
}

/* Ranks see different lengths of a log that they share, and the shortest would win the cut. They
 * find each other by locking a byte that no file has. Where locks are absent, they cannot. */
int ckpt__log_claim(ckpt__file *log)
{
    struct flock lock = {.l_type = F_WRLCK, .l_start = INT64_MAX - 1, .l_len = 1}, holder = lock;
    if (log->fd < 0)
        log->fd = open(log->path, O_RDWR | O_CLOEXEC);
    if (log->fd < 0 || fcntl(log->fd, F_OFD_SETLK, &lock) == 0 ||
        fcntl(log->fd, F_OFD_GETLK, &holder) != 0 || holder.l_type == F_UNLCK ||
        holder.l_start != lock.l_start)
        return CKPT_OK;
    return ckpt__fail(CKPT_EMISMATCH,
                      "several ranks protect %s as their own log. Mark it CKPT_SHARED, protect it "
                      "only on the rank that writes it, or give each rank a file",
                      log->path);
}

static int compare_tail(const ckpt__file *log, uint64_t length, const char *tail, size_t bytes)
{
    struct stat status;
    char found[TAIL];
    int fd, rc = open_log(log, O_RDWR, &fd, &status);
    if (rc == CKPT_ENOENT)
        return ckpt__fail(CKPT_EMISMATCH, "%s is missing. " WAYS_ON, log->path);
    if (rc < 0)
        return rc;
    if ((uint64_t)status.st_size < length)
        rc = ckpt__fail(CKPT_EMISMATCH,
                        "%s has %jd bytes, and had %" PRIu64 " at the save. " WAYS_ON, log->path,
                        (intmax_t)status.st_size, length);
    else
        rc = ckpt__read_at(fd, log->path, length - bytes, found, bytes);
    close(fd);
    if (rc == CKPT_OK && memcmp(found, tail, bytes) != 0)
        rc =
            ckpt__fail(CKPT_EMISMATCH, "%s holds other text than at the save. " WAYS_ON, log->path);
    return rc;
}

int ckpt__log_check(const ckpt__file *log, ckpt_buffer *mark)
{
    uint64_t length = 0;
    char tail[TAIL];
    size_t bytes = sizeof tail;
    if (ckpt_unpack(mark, &length, &(size_t){1}, CKPT_UINT64) < 0 ||
        ckpt_unpack(mark, tail, &bytes, CKPT_BYTE) < 0 || bytes > length)
        return ckpt__fail(CKPT_EDAMAGED, "the stored length of %s is unreadable", log->path);
    return length ? compare_tail(log, length, tail, bytes) : CKPT_OK;
}

/* Copies forwards, so it can also move bytes towards the start of one file. */
static int copy_range(int in, uint64_t from, uint64_t to, int out, uint64_t at, const char *path)
{
    char *block = malloc(COPY);
    int rc = block ? CKPT_OK : ckpt__no_memory();
    for (uint64_t done = 0; rc == CKPT_OK && from + done < to; done += COPY) {
        size_t bytes = MIN(to - from - done, COPY);
        rc = ckpt__read_at(in, path, from + done, block, bytes);
        if (rc == CKPT_OK)
            rc = ckpt__write_at(out, path, at + done, block, bytes);
    }
    free(block);
    return rc;
}

/* Takes the first free name, so that no earlier cut is overwritten. */
static int create_aside(const char *path, mode_t mode, char **aside, int *fd)
{
    for (unsigned number = 1;; number++) {
        char *name;
        if (asprintf(&name, "%s.cut-%u", path, number) < 0)
            return ckpt__no_memory();
        *fd = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode & 0666);
        if (*fd >= 0) {
            *aside = name;
            return CKPT_OK;
        }
        int rc = errno == EEXIST ? 0 : ckpt__fail_errno(CKPT_EIO, errno, "cannot create %s", name);
        free(name);
        if (rc < 0)
            return rc;
    }
}

static int keep_aside(const char *path, int in, mode_t mode, uint64_t from, uint64_t to,
                      char **aside)
{
    int out, rc = create_aside(path, mode, aside, &out);
    if (rc < 0)
        return rc;
    rc = copy_range(in, from, to, out, 0, *aside);
    int synced = ckpt__sync_and_close(out, *aside);
    if (rc == CKPT_OK)
        rc = synced < 0 ? synced : ckpt__sync_folder_of(*aside);
    if (rc < 0)
        unlink(*aside);
    return rc;
}

/* A writer without O_APPEND would go on from its old position, and leave a hole or overwrite. */
static void move_writers_to_end(const struct stat *log)
{
    DIR *descriptors = opendir("/proc/self/fd");
    if (!descriptors)
        return;
    for (const struct dirent *item; (item = readdir(descriptors));) {
        struct stat status;
        int fd = (int)strtol(item->d_name, nullptr, 10);
        if (fstat(fd, &status) == 0 && status.st_dev == log->st_dev &&
            status.st_ino == log->st_ino && (fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDONLY)
            lseek(fd, 0, SEEK_END);
    }
    closedir(descriptors);
}

/* In place, since the program may have the log open. */
static int close_gap(const char *path, int fd, uint64_t from, uint64_t to, uint64_t length)
{
    int rc = copy_range(fd, to, length, fd, from, path);
    if (rc == CKPT_OK && (ftruncate(fd, (off_t)(length - (to - from))) != 0 || fsync(fd) != 0))
        rc = ckpt__fail_errno(CKPT_EIO, errno, "cannot cut %s", path);
    return rc;
}

int ckpt__log_cut(const ckpt__file *log, uint64_t from, uint64_t to, char **aside)
{
    struct stat status;
    *aside = nullptr;
    int fd, rc = open_log(log, O_RDWR, &fd, &status);
    if (rc < 0)
        return rc == CKPT_ENOENT ? CKPT_OK : rc;
    uint64_t length = (uint64_t)status.st_size;
    to = MIN(to, length);
    if (from < to)
        rc = keep_aside(log->path, fd, status.st_mode, from, to, aside);
    if (from < to && rc == CKPT_OK)
        rc = close_gap(log->path, fd, from, to, length);
    close(fd);
    move_writers_to_end(&status);
    return rc;
}
