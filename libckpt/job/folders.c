#include "libckpt/job/folders.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "libckpt/data/error.h"
#include "libckpt/state/file.h"

static int make_folders(char *path)
{
    struct stat status;
    if (stat(path, &status) == 0)
        return S_ISDIR(status.st_mode) ? CKPT_OK : ckpt__fail(CKPT_EIO, "%s", strerror(ENOTDIR));
    if (errno != ENOENT)
        return ckpt__fail(CKPT_EIO, "%m");
    char *slash = strrchr(path, '/');
    *slash = '\0';
    int rc = *path ? make_folders(path) : CKPT_OK;
    *slash = '/';
    if (rc == CKPT_OK && mkdir(path, 0700) != 0 && errno != EEXIST)
        return ckpt__fail(CKPT_EIO, "%m");
    return rc < 0 ? rc : ckpt__sync_folder_of(path);
}

int ckpt__make_store(char *path)
{
    if (make_folders(path) == CKPT_OK)
        return CKPT_OK;
    return ckpt__fail(CKPT_EIO, "cannot use %s as the store: %s; choose another with CKPT_STORE",
                      path, ckpt_error());
}
