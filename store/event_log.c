#include "store/event_log.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "libckpt/data/error.h"

enum { TAIL_BYTES = 32 << 10 }; /* more than the longest line */

typedef struct {
    char newer[PATH_MAX], older[PATH_MAX];
} log_paths;

static int find_paths(const char *store, const char *job, log_paths *paths)
{
    if (snprintf(paths->older, PATH_MAX, "%s/%s/events.1.jsonl", store, job) >= PATH_MAX ||
        snprintf(paths->newer, PATH_MAX, "%s/%s/" STORE_LOG_NAME, store, job) >= PATH_MAX)
        return ckpt__fail(CKPT_ELIMIT, "the path of the event log of %s is too long", job);
    return CKPT_OK;
}

static int cannot(const char *verb, const char *path)
{
    return ckpt__fail_errno(errno == ENOENT ? CKPT_ENOENT : CKPT_EIO, errno, "cannot %s %s", verb,
                            path);
}

static bool write_all(int file, const char *bytes, size_t size)
{
    for (ssize_t done; size; bytes += done, size -= (size_t)done)
        if ((done = write(file, bytes, size)) < 0)
            return false;
    return true;
}

/* A line that an earlier write left unfinished must not swallow the next. */
static bool append_lines(int file, const char *lines, size_t size, struct stat *before)
{
    char last = '\n';
    if (fstat(file, before) != 0 ||
        (before->st_size && pread(file, &last, 1, before->st_size - 1) < 0))
        return false;
    return (last == '\n' || write_all(file, "\n", 1)) && write_all(file, lines, size);
}

int store_log_append(const char *store, const char *job, const char *lines, size_t size)
{
    log_paths paths;
    struct stat before = {};
    int rc = find_paths(store, job, &paths);
    if (rc < 0)
        return rc;
    int file = open(paths.newer, O_RDWR | O_APPEND | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (file < 0)
        return cannot("open", paths.newer);
    if (!append_lines(file, lines, size, &before))
        rc = cannot("write", paths.newer);
    if (close(file) != 0 && rc == CKPT_OK)
        rc = cannot("write", paths.newer);
    if (rc == CKPT_OK && (size_t)before.st_size + size >= STORE_LOG_BYTES &&
        rename(paths.newer, paths.older) != 0)
        rc = cannot("rotate", paths.newer);
    return rc;
}

typedef struct {
    store_log_cursor *cursor;
    bool tail_only;
    store_log_visitor *visit;
    void *context;
} log_reading;

typedef struct {
    FILE *stream; /* nullptr if there is no file, or no head in it yet */
    const char *path;
    char head[STORE_LOG_HEAD];
} log_file;

/* Opened anew for each reading, which is what makes NFS show another host's writes. */
static int open_log(const char *path, log_file *file)
{
    *file = (log_file){.stream = fopen(path, "re"), .path = path};
    if (!file->stream)
        return errno == ENOENT ? CKPT_OK : cannot("open", path);
    if (fread(file->head, sizeof file->head, 1, file->stream) == 1)
        return CKPT_OK;
    int rc = ferror(file->stream) ? cannot("read", path) : CKPT_OK;
    fclose(file->stream);
    file->stream = nullptr;
    return rc;
}

static void close_log(log_file *file)
{
    if (file->stream)
        fclose(file->stream);
}

static bool stands_in(const store_log_cursor *cursor, const log_file *file)
{
    return file->stream && memcmp(cursor->head, file->head, sizeof file->head) == 0;
}

static int enter(const log_reading *reading, const log_file *file)
{
    store_log_cursor *cursor = reading->cursor;
    struct stat about;
    if (fstat(fileno(file->stream), &about) != 0)
        return cannot("read", file->path);
    if (!stands_in(cursor, file))
        cursor->offset = 0;
    if (reading->tail_only && about.st_size > TAIL_BYTES)
        cursor->offset = about.st_size - TAIL_BYTES;
    memcpy(cursor->head, file->head, sizeof cursor->head);
    return fseeko(file->stream, cursor->offset, SEEK_SET) ? cannot("read", file->path) : CKPT_OK;
}

static int visit_lines(const log_reading *reading, const log_file *file)
{
    if (!file->stream)
        return CKPT_OK;
    char *line = nullptr;
    size_t room = 0;
    ssize_t length;
    int rc = enter(reading, file);
    while (rc == CKPT_OK && (length = getline(&line, &room, file->stream)) > 0 &&
           line[length - 1] == '\n') {
        reading->cursor->offset += length;
        rc = reading->visit(reading->context, line);
    }
    free(line);
    return rc == CKPT_OK && ferror(file->stream) ? cannot("read", file->path) : rc;
}

/* The newer file is opened first. If it rotates just then, both are the same file, and the cursor
 * passes over it the second time. */
static int read_logs(const char *store, const char *job, const log_reading *reading)
{
    log_paths paths;
    log_file newer = {}, older = {};
    int rc = find_paths(store, job, &paths);
    if (rc == CKPT_OK)
        rc = open_log(paths.newer, &newer);
    if (rc == CKPT_OK && !stands_in(reading->cursor, &newer))
        rc = open_log(paths.older, &older);
    if (rc == CKPT_OK)
        rc = visit_lines(reading, &older);
    if (rc == CKPT_OK)
        rc = visit_lines(reading, &newer);
    close_log(&older);
    close_log(&newer);
    return rc;
}

int store_log_read(const char *store, const char *job, store_log_cursor *cursor,
                   store_log_visitor *visit, void *context)
{
    return read_logs(store, job, &(log_reading){cursor, false, visit, context});
}

int store_log_skip(const char *store, const char *job, store_log_cursor *cursor,
                   store_log_visitor *visit, void *context)
{
    return read_logs(store, job, &(log_reading){cursor, true, visit, context});
}
