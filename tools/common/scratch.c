#include "tools/common/scratch.h"

#include <errno.h>
#include <ftw.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { DESCRIPTORS = 8 };

char *scratch_make(const char *neighbour, const char *prefix)
{
    char *copy = strdup(neighbour), *folder = nullptr;
    if (!copy || asprintf(&folder, "%s/%sXXXXXX", dirname(copy), prefix) < 0)
        folder = nullptr;
    char *made = folder ? mkdtemp(folder) : nullptr;
    int errnum = errno;
    free(copy);
    if (!made)
        free(folder);
    errno = errnum;
    return made;
}

static int remove_entry(const char *path, const struct stat *, int, struct FTW *)
{
    remove(path);
    return 0;
}

bool scratch_remove(const char *folder)
{
    nftw(folder, remove_entry, DESCRIPTORS, FTW_DEPTH | FTW_PHYS);
    return access(folder, F_OK) < 0 && errno == ENOENT;
}
