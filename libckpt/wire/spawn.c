#include "libckpt/wire/spawn.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "libckpt/data/error.h"
#include "libckpt/wire/launcher.h"

/* The folder of the file that holds this code: the shared library, or else the program. */
static bool find_own_folder(char folder[PATH_MAX])
{
    static const char anchor = 0;
    Dl_info info;
    struct link_map *map = nullptr;
    bool shared = dladdr1(&anchor, &info, (void **)&map, RTLD_DL_LINKMAP) && *map->l_name;
    char origin[PATH_MAX];
    /* The loader's own record, since the library's name may be relative to a folder since left. */
    if (shared && *map->l_name != '/' && dlinfo(map, RTLD_DI_ORIGIN, origin) == 0)
        return realpath(origin, folder) != nullptr;
    if (!realpath(shared ? map->l_name : "/proc/self/exe", folder))
        return false;
    *strrchr(folder, '/') = '\0';
    return true;
}

static const char *find_daemon(char path[PATH_MAX])
{
    const char *chosen = ckpt__variable("CKPT_DAEMON");
    if (chosen)
        return chosen;
    static const char *const places[] = {CKPT_BINDIR_FROM_LIBDIR, "../bin", "."};
    char folder[PATH_MAX];
    bool found = find_own_folder(folder);
    for (size_t i = 0; found && i < CKPT__COUNT(places); i++)
        if (snprintf(path, PATH_MAX, "%s/%s/ckptd", folder, places[i]) < PATH_MAX &&
            access(path, X_OK) == 0)
            return path;
    return access(CKPT_INSTALLED_DAEMON, X_OK) == 0 ? CKPT_INSTALLED_DAEMON : "ckptd";
}

/* Returns an errno value. The caller's blocked and ignored signals are not passed on. */
static int start(const char *program, const char *store, int complaints, pid_t *pid)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSID);
    char *arguments[] = {"ckptd", "--store", (char *)store, nullptr};
    int error = posix_spawn_file_actions_adddup2(&actions, complaints, STDERR_FILENO);
    if (!error)
        error = posix_spawnp(pid, program, &actions, &attributes, arguments, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

/* A program that reaps its own children leaves us no status. Connecting then shows the truth. */
static int await(pid_t pid, const char *program, int complaints)
{
    int status = 0;
    while (waitpid(pid, &status, 0) < 0 && errno == EINTR) {
    }
    if (!WIFEXITED(status) || WEXITSTATUS(status) == 0)
        return CKPT_OK;
    char said[512];
    ssize_t length = read(complaints, said, sizeof said);
    while (length > 0 && said[length - 1] == '\n')
        length--;
    return ckpt__fail(CKPT_EDAEMON, "%s exited with status %d: %.*s", program, WEXITSTATUS(status),
                      length > 0 ? (int)length : 0, said);
}

int ckpt__spawn_daemon(const char *store)
{
    char path[PATH_MAX];
    const char *program = find_daemon(path);
    int complaints[2];
    if (pipe2(complaints, O_CLOEXEC | O_NONBLOCK) != 0)
        return ckpt__fail_errno(CKPT_EDAEMON, errno, "cannot start ckptd");
    pid_t pid = 0;
    int error = start(program, store, complaints[1], &pid);
    int rc = error ? ckpt__fail_errno(CKPT_EDAEMON, error,
                                      "cannot start %s (put ckptd on PATH, or name it in "
                                      "CKPT_DAEMON)",
                                      program)
                   : await(pid, program, complaints[0]);
    close(complaints[0]);
    close(complaints[1]);
    return rc;
}
