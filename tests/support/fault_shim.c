/* Preloaded into a test's programs. In ckptd it fails, slows or holds the C library's writes and
 * syncs on the store, as fault.h describes. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "tests/support/fault.h"

static const char *trigger; /* nullptr in any other program */
static const char *store;

/* glibc passes a constructor the program's arguments. */
[[gnu::constructor]] static void find_store(int argc, char **argv)
{
    if (strcmp(program_invocation_short_name, "ckptd") != 0)
        return;
    for (int i = 1; i < argc; i++)
        if (strcmp(argv[i - 1], "--store") == 0)
            store = argv[i];
    if (store)
        trigger = getenv(FAULT_VARIABLE);
}

static bool read_fault(fault *current)
{
    int fd = open(trigger, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool whole = read(fd, current, sizeof *current) == sizeof *current;
    close(fd);
    return whole;
}

static bool covers(const fault *current, int fd)
{
    char name[32], path[PATH_MAX] = "";
    snprintf(name, sizeof name, "/proc/self/fd/%d", fd);
    if (readlink(name, path, sizeof path - 1) < 0 || strncmp(path, store, strlen(store)) != 0)
        return false;
    if (current->files[0])
        return fnmatch(current->files, path, 0) == 0;
    return !strstr(path, "/events.");
}

/* Appending is atomic, so this counts across threads and daemons. Returns the new count. */
static long tally(const char *suffix)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s%s", trigger, suffix);
    int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (fd < 0)
        return 0;
    long count = syscall(SYS_write, fd, ".", 1) == 1 ? lseek(fd, 0, SEEK_CUR) : 0;
    close(fd);
    return count;
}

static int apply(const fault *current)
{
    long nth = tally(FAULT_SEEN) - current->skip;
    if (nth < 1 || (current->count && nth > current->count))
        return 0;
    tally(FAULT_HIT);
    usleep((useconds_t)current->delay_ms * 1000);
    while (current->hold && access(trigger, F_OK) == 0)
        usleep(1000);
    return current->error;
}

static bool fails(unsigned call, int fd)
{
    int before = errno, error = 0;
    fault current;
    if (trigger && read_fault(&current) && (current.calls & call) && covers(&current, fd))
        error = apply(&current);
    errno = error ? error : before;
    return error != 0;
}

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define WRAP(call, result, name, parameters, arguments) \
    result name parameters                              \
    {                                                   \
        typeof(name) *real = dlsym(RTLD_NEXT, #name);   \
        return fails(call, fd) ? -1 : real arguments;   \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

WRAP(FAULT_WRITE, ssize_t, write, (int fd, const void *data, size_t n), (fd, data, n))
WRAP(FAULT_WRITE, ssize_t, writev, (int fd, const struct iovec *parts, int n), (fd, parts, n))
WRAP(FAULT_WRITE, ssize_t, pwrite, (int fd, const void *data, size_t n, off_t at),
     (fd, data, n, at))
WRAP(FAULT_WRITE, ssize_t, pwrite64, (int fd, const void *data, size_t n, off64_t at),
     (fd, data, n, at))
WRAP(FAULT_WRITE, ssize_t, pwritev, (int fd, const struct iovec *parts, int n, off_t at),
     (fd, parts, n, at))
WRAP(FAULT_WRITE, int, fallocate, (int fd, int mode, off_t at, off_t n), (fd, mode, at, n))
WRAP(FAULT_SYNC, int, fsync, (int fd), (fd))
WRAP(FAULT_SYNC, int, fdatasync, (int fd), (fd))
