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

/* A daemon that leaves deletes its lock file, so ours counts only if it is still the named one. */
static int take_lock(instance *self)
{
    for (;;) {
        self->lock = open(self->lock_path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
        if (self->lock < 0)
            return ckpt__fail_errno(CKPT_EIO, errno, "cannot create %s", self->lock_path);
        if (flock(self->lock, LOCK_EX | LOCK_NB) != 0)
            return errno == EWOULDBLOCK
                       ? ckpt__fail(CKPT_EBUSY, "another ckptd already serves this store")
                       : ckpt__fail_errno(CKPT_EIO, errno, "cannot lock %s", self->lock_path);
        struct stat held;
        if (fstat(self->lock, &held) != 0 || held.st_nlink > 0)
            return CKPT_OK;
        close(self->lock);
    }
}

int instance_claim(instance *self, const char *store)
{
    const char *path = self->address.sun_path;
    int rc = ckpt__daemon_address(store, &self->address);
    if (rc != CKPT_OK)
        return rc;
    snprintf(self->lock_path, sizeof self->lock_path, "%s.lock", path);
    if ((rc = take_lock(self)) != CKPT_OK)
        return rc;
    unlink(path); /* a killed daemon's */
    self->socket = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (self->socket < 0 ||
        bind(self->socket, (struct sockaddr *)&self->address, sizeof self->address) != 0 ||
        listen(self->socket, SOMAXCONN) != 0)
        return ckpt__fail_errno(CKPT_EIO, errno, "cannot listen at %s", path);
    return CKPT_OK;
}

void instance_release(const instance *self)
{
    unlink(self->address.sun_path);
    unlink(self->lock_path);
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
