#include "ckptd/instance.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "libckpt/data/error.h"

static constexpr size_t LOCK_PATH_MAX = sizeof(struct sockaddr_un) + sizeof ".lock";

static char *lock_path(const instance *self, char path[LOCK_PATH_MAX])
{
    snprintf(path, LOCK_PATH_MAX, "%s.lock", self->path);
    return path;
}

static bool has_lock(const instance *self)
{
    struct stat held;
    return self->lock >= 0 && (fstat(self->lock, &held) != 0 || held.st_nlink > 0);
}

static bool has_socket(const instance *self)
{
    struct stat named;
    return lstat(self->path, &named) == 0 && named.st_ino == self->socket_inode;
}

static void drop_lock(instance *self)
{
    if (self->lock >= 0)
        close(self->lock);
    self->lock = -1;
}

/* A daemon that leaves deletes its lock file, so ours counts only if it is still the named one. */
static int take_lock(instance *self)
{
    char path[LOCK_PATH_MAX];
    while (!has_lock(self)) {
        drop_lock(self);
        self->lock = open(lock_path(self, path), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
        if (self->lock < 0)
            return ckpt__fail_errno(CKPT_EIO, errno, "cannot create %s", path);
        if (flock(self->lock, LOCK_EX | LOCK_NB) != 0) {
            int error = errno;
            drop_lock(self);
            return error == EWOULDBLOCK
                       ? ckpt__fail(CKPT_EBUSY, "another ckptd already serves this store")
                       : ckpt__fail_errno(CKPT_EIO, error, "cannot lock %s", path);
        }
    }
    return CKPT_OK;
}

static int listen_at(instance *self, const struct sockaddr_un *address)
{
    self->path = address->sun_path;
    int rc = take_lock(self);
    if (rc != CKPT_OK)
        return rc;
    unlink(self->path); /* a killed daemon's */
    struct stat named;
    int made = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (made >= 0 && bind(made, (const struct sockaddr *)address, sizeof *address) == 0 &&
        listen(made, SOMAXCONN) == 0 && lstat(self->path, &named) == 0) {
        self->socket = made;
        self->socket_inode = named.st_ino;
        return CKPT_OK;
    }
    rc = ckpt__fail_errno(CKPT_EIO, errno, "cannot listen at %s", self->path);
    if (made >= 0)
        close(made);
    return rc;
}

int instance_claim(instance *self, const char *store)
{
    *self = (instance){.lock = -1, .socket = -1};
    int rc = ckpt__daemon_address(store, &self->usual);
    if (rc != CKPT_OK)
        return rc;
    self->spare = self->usual;
    char *name = strrchr(self->spare.sun_path, '/') + 1;
    snprintf(name, strlen(name) + 1, "spare-%d", getpid());
    return listen_at(self, &self->usual);
}

/* Nobody looks for the spare address, but a job's holder names it, and other daemons relay. */
bool instance_mend(instance *self)
{
    if ((has_lock(self) && has_socket(self)) || ckpt__make_runtime_folder(&self->usual) != CKPT_OK)
        return false;
    if (has_lock(self) && self->path == self->spare.sun_path)
        return listen_at(self, &self->spare) == CKPT_OK;
    int rc = listen_at(self, &self->usual);
    return (rc == CKPT_EBUSY ? listen_at(self, &self->spare) : rc) == CKPT_OK;
}

void instance_release(const instance *self)
{
    char path[LOCK_PATH_MAX];
    if (has_socket(self))
        unlink(self->path);
    if (has_lock(self))
        unlink(lock_path(self, path));
}

static void allow_all_files(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

void instance_shed_inheritance(void)
{
    /* A launcher waits for as long as anyone holds one of its descriptors. */
    closefrom(STDERR_FILENO + 1);
    for (int standard = 0; standard <= STDERR_FILENO; standard++)
        if (fcntl(standard, F_GETFD) < 0)
            open("/dev/null", O_RDWR);

    cpu_set_t all; /* the kernel keeps it within the cgroup's */
    memset(&all, 0xff, sizeof all);
    sched_setaffinity(0, sizeof all, &all);
    allow_all_files();
    umask(077);

    /* Schedulers send their warnings to every process of a job. */
    static const int ignored[] = {SIGPIPE, SIGXFSZ, SIGXCPU, SIGHUP, SIGUSR1, SIGUSR2};
    for (size_t i = 0; i < CKPT__COUNT(ignored); i++)
        signal(ignored[i], SIG_IGN);
}

int instance_detach(void)
{
    int nothing = open("/dev/null", O_RDWR);
    pid_t child = nothing < 0 || chdir("/") != 0 ? -1 : fork();
    if (child < 0)
        return ckpt__fail_errno(CKPT_EIO, errno, "cannot detach");
    if (child > 0)
        _exit(0);
    setsid();
    for (int standard = 0; standard <= STDERR_FILENO; standard++)
        dup2(nothing, standard);
    close(nothing);
    return CKPT_OK;
}
