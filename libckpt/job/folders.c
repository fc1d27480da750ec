#include "libckpt/job/folders.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "libckpt/data/error.h"

static int sync_parent(char *path)
{
    char *slash = strrchr(path, '/');
    *slash = '\0';
    int folder = open(*path ? path : "/", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    *slash = '/';
    int result = folder < 0 ? -1 : fsync(folder), error = errno;
    if (folder >= 0)
        close(folder);
    errno = error;
    return result;
}

/* Sets errno. */
static int make_folders(char *path)
{
    struct stat status;
    if (stat(path, &status) == 0) {
        errno = ENOTDIR;
        return S_ISDIR(status.st_mode) ? 0 : -1;
    }
    if (errno != ENOENT)
        return -1;
    char *slash = strrchr(path, '/');
    *slash = '\0';
    int result = *path ? make_folders(path) : 0;
    *slash = '/';
    if (result != 0 || (mkdir(path, 0700) != 0 && errno != EEXIST))
        return -1;
    return sync_parent(path);
}

int ckpt__make_store(char *path)
{
    if (make_folders(path) == 0)
        return CKPT_OK;
    return ckpt__fail(CKPT_EIO, "cannot use %s as the store: %m; choose another with CKPT_STORE",
                      path);
}
