#include "tools/export/output.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "libckpt/data/error.h"
#include "store/job.h"
#include "tools/common/scratch.h"

static volatile sig_atomic_t caught;

static void catch_signal(int number)
{
    caught = number;
}

static void catch_signals(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    struct sigaction wanted = {.sa_handler = catch_signal, .sa_flags = SA_RESTART}, before;
    for (size_t i = 0; i < CKPT__COUNT(numbers); i++)
        if (sigaction(numbers[i], nullptr, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(numbers[i], &wanted, nullptr);
    signal(SIGXFSZ, SIG_IGN); /* the write then fails, and the scratch folder is still removed */
}

int output_check_signals(void)
{
    return caught ? ckpt__fail(CKPT_EIO, "interrupted") : CKPT_OK;
}

static char *path_in(const char *folder, size_t length, const char *name)
{
    char *path;
    return asprintf(&path, "%.*s%s", (int)length, folder, name) < 0 ? nullptr : path;
}

static char *path_beside(const char *path, const char *name)
{
    return path_in(path, (size_t)(basename(path) - path), name);
}

/* A link keeps pointing at the new file. */
static int find_place(const char *path, output *out)
{
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (exists && !S_ISREG(status.st_mode))
        return ckpt__fail(CKPT_EINVAL, "it is not a plain file; for a pipe, give - and --format");
    if (exists && access(path, W_OK) < 0)
        return ckpt__fail_errno(CKPT_EIO, errno, "it cannot be replaced");
    out->place = exists ? realpath(path, nullptr) : strdup(path);
    if (!out->place)
        return ckpt__fail_errno(CKPT_EIO, errno, "cannot find its folder");
    if (store_parse_file_name(basename(out->place), &(store_file){}))
        return ckpt__fail(CKPT_EINVAL, "a store gives its own files such names; choose another");
    return CKPT_OK;
}

static int make_scratch(output *out)
{
    if (!(out->scratch = scratch_make(out->place, ".ckpt-export-")) ||
        !(out->draft = path_in(out->scratch, strlen(out->scratch), "/draft")) ||
        !(out->stream = fopen(out->draft, "wxe")))
        return ckpt__fail_errno(CKPT_EIO, errno, "cannot write in its folder");
    return CKPT_OK;
}

int output_open(const char *path, output *out)
{
    *out = (output){};
    if (strcmp(path, "-") == 0) {
        out->stream = stdout;
        return CKPT_OK;
    }
    catch_signals();
    int rc = find_place(path, out);
    return rc < 0 ? rc : make_scratch(out);
}

int output_write(output *out, const void *bytes, size_t size)
{
    if (fwrite(bytes, 1, size, out->stream) < size)
        return ckpt__fail_errno(CKPT_EIO, errno, "cannot write");
    output_flow(out);
    return CKPT_OK;
}

void output_flow(output *out)
{
    enum { STRETCH = 4 << 20 };
    off_t from = (off_t)out->flowing, to = out->place ? ftello(out->stream) : 0;
    to -= to % STRETCH; /* a page that is still being filled would be written twice */
    if (to > from) {
        sync_file_range(fileno(out->stream), from, to - from, SYNC_FILE_RANGE_WRITE);
        out->flowing = (uint64_t)to;
    }
}

/* A file that is replaced keeps its permissions. */
static mode_t mode_for(const char *place)
{
    struct stat status;
    mode_t mask = umask(0);
    umask(mask);
    return stat(place, &status) == 0 ? status.st_mode & 0777 : 0666 & ~mask;
}

/* Returns 0, or the error's number. */
static int sync_path(const char *path)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return errno;
    int error = fsync(file) < 0 ? errno : 0;
    return close(file) < 0 ? errno : error;
}

/* A folder may be unreadable, and some file systems cannot sync one. */
static int sync_folder_of(const char *place)
{
    char *folder = path_beside(place, ".");
    int error = folder ? sync_path(folder) : ENOMEM;
    free(folder);
    if (error && error != EACCES && error != EINVAL)
        return ckpt__fail_errno(CKPT_EIO, error,
                                "the file is whole, but its folder cannot be synced");
    return CKPT_OK;
}

int output_commit(output *out)
{
    if (fflush(out->stream) != 0 || ferror(out->stream))
        return ckpt__fail_errno(CKPT_EIO, errno, "cannot write");
    if (!out->place)
        return CKPT_OK;
    int error = fsync(fileno(out->stream)) < 0 ? errno : sync_path(out->draft);
    if (error)
        return ckpt__fail_errno(CKPT_EIO, error, "cannot sync");
    chmod(out->draft, mode_for(out->place)); /* some file systems have no permissions */
    int rc = output_check_signals();
    if (rc == CKPT_OK && rename(out->draft, out->place) < 0)
        return ckpt__fail_errno(CKPT_EIO, errno, "cannot put the file in place");
    return rc < 0 ? rc : sync_folder_of(out->place);
}

void output_close(output *out)
{
    if (out->place && out->stream)
        fclose(out->stream);
    if (out->scratch)
        scratch_remove(out->scratch);
    free(out->place);
    free(out->scratch);
    free(out->draft);
    if (caught) {
        signal(caught, SIG_DFL);
        raise(caught);
    }
}
