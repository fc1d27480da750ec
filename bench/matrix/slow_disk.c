/* All threads of a process queue for one disk. A direct write pays at once, and a sync pays for the
 * rest of its file, since both sides write a file once. The real disk works meanwhile, so its own
 * time is not added. Reads keep their speed. */
#include "bench/matrix/slow_disk.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static constexpr int DESCRIPTORS = 65536;
static constexpr int BILLION = 1000000000;

static _Atomic int64_t idle_at;           /* nanoseconds */
static _Atomic int64_t paid[DESCRIPTORS]; /* bytes */

/* Returns when the disk will have written them. */
static int64_t enqueue(int fd, int64_t bytes)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    int64_t now = time.tv_sec * BILLION + time.tv_nsec, before = idle_at, end;
    do
        end = (before > now ? before : now) + (int64_t)((double)bytes / SLOW_DISK_RATE * BILLION);
    while (!atomic_compare_exchange_weak(&idle_at, &before, end));
    paid[fd] += bytes;
    return end;
}

static long return_at(int64_t end, long result)
{
    struct timespec time = {end / BILLION, end % BILLION};
    while (end && clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, nullptr) == EINTR)
        continue;
    return result;
}

static int is_slow(int fd)
{
    return fd >= 0 && fd < DESCRIPTORS && getenv(SLOW_DISK_VARIABLE);
}

ssize_t pwrite64(int fd, const void *data, size_t bytes, off64_t at)
{
    int64_t end = is_slow(fd) && (fcntl(fd, F_GETFL) & O_DIRECT) ? enqueue(fd, (int64_t)bytes) : 0;
    return return_at(end, syscall(SYS_pwrite64, fd, data, bytes, at));
}

ssize_t pwrite(int fd, const void *data, size_t bytes, off_t at)
{
    return pwrite64(fd, data, bytes, at);
}

int fsync(int fd)
{
    struct stat file;
    int64_t end = 0;
    if (is_slow(fd) && fstat(fd, &file) == 0 && S_ISREG(file.st_mode) && file.st_size > paid[fd])
        end = enqueue(fd, file.st_size - paid[fd]);
    return (int)return_at(end, syscall(SYS_fsync, fd));
}

int close(int fd)
{
    if (is_slow(fd))
        paid[fd] = 0;
    return (int)syscall(SYS_close, fd);
}
