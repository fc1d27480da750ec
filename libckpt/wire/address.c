#include "libckpt/wire/address.h"

#include <errno.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "libckpt/data/error.h"
#include "libckpt/wire/launcher.h"
#include "libckpt/wire/message.h"

#define WAY_ON "; set CKPT_RUNTIME_DIR to a local folder of your own"

char *ckpt__host_name(char name[CKPT__HOST_MAX])
{
    memset(name, 0, CKPT__HOST_MAX);
    gethostname(name, CKPT__HOST_MAX - 1);
    return name;
}

/* FNV-1a, only to shorten a name: the greeting compares the store's whole path. */
static uint64_t shorten(uint64_t hash, const char *text)
{
    do
        hash = (hash ^ (uint8_t)*text) * 0x100000001b3U;
    while (*text++);
    return hash;
}

int ckpt__make_runtime_folder(const struct sockaddr_un *address)
{
    struct sockaddr_un copy = *address;
    const char *folder = dirname(copy.sun_path);
    struct stat status;
    if ((mkdir(folder, 0700) != 0 && errno != EEXIST) || lstat(folder, &status) != 0)
        return ckpt__fail(CKPT_EDAEMON, "cannot create the runtime folder %s: %m" WAY_ON, folder);
    if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid() || (status.st_mode & 077))
        return ckpt__fail(CKPT_EDAEMON, "%s is not a folder that only you can use" WAY_ON, folder);
    return CKPT_OK;
}

int ckpt__daemon_address(const char *store, struct sockaddr_un *address)
{
    /* Not TMPDIR or XDG_RUNTIME_DIR: they differ between a job and its user's shell, and vanish
     * at logout. */
    const char *parent = ckpt__variable("CKPT_RUNTIME_DIR");
    if (!parent)
        parent = "/tmp";
    char host[CKPT__HOST_MAX];
    uint64_t hash = shorten(0xcbf29ce484222325U, store);
    hash = shorten(shorten(hash, ckpt__host_name(host)), ckpt__allocation());

    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    char *path = address->sun_path;
    int length = snprintf(path, sizeof address->sun_path, "%s/ckpt-%u/%016" PRIx64 ".%d", parent,
                          (unsigned)geteuid(), hash, CKPT__PROTOCOL);
    if (*parent != '/' || length >= (int)sizeof address->sun_path)
        return ckpt__fail(CKPT_EINVAL,
                          "CKPT_RUNTIME_DIR is \"%s\", but a socket needs an absolute path of "
                          "70 bytes at most",
                          parent);
    return ckpt__make_runtime_folder(address);
}

bool ckpt__peer_is_me(int socket, int *pid)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0)
        return false;
    if (pid)
        *pid = peer.pid;
    return peer.uid == geteuid();
}
