#include "tests/store/spy.h"

#include "store/disk.h"

#include <stdatomic.h>

/* The store's own threads come through here too. */
static spy_fault armed;
static _Atomic long countdown;
static _Atomic bool struck;
static _Atomic uint64_t bytes_read, listings;
static void (*_Atomic interruption)(void);
static spy_observer *watcher;

void spy_inject(spy_fault fault)
{
    armed = fault;
    countdown = fault.skip;
    struck = false;
}

void spy_interrupt(long skip, void (*action)(void))
{
    spy_inject((spy_fault){.calls = SPY_CHANGES, .skip = skip});
    interruption = action;
}

bool spy_disarm(void)
{
    armed.calls = 0;
    interruption = nullptr;
    return struck;
}

uint64_t spy_bytes_read(void)
{
    return bytes_read;
}

uint64_t spy_listings(void)
{
    return listings;
}

void spy_observe(spy_observer *observer)
{
    watcher = observer;
}

static bool strikes(unsigned kind)
{
    if (!(armed.calls & kind))
        return false;
    long left = countdown--;
    if (left > 0 || (left < 0 && !armed.lasting))
        return false;
    struck = true;
    void (*action)(void) = atomic_exchange(&interruption, nullptr);
    if (action)
        action();
    return !action;
}

static int noted(int result, spy_event_kind kind, int fd, const char *name)
{
    if (watcher && result >= 0)
        watcher(kind, fd, name);
    return result;
}

#define OR_FAULT(kind, call)                                       \
    (!strikes(kind) || !armed.error ? (call)                       \
     : armed.after_all              ? ((void)(call), -armed.error) \
                                    : -armed.error)

#define SPY(name) typeof(store_disk_##name) __real_store_disk_##name, __wrap_store_disk_##name

/* NOLINTBEGIN(misc-use-internal-linkage): the linker calls them */
SPY(open);
SPY(close);
SPY(read);
SPY(write);
SPY(allocate);
SPY(resize);
SPY(sync);
SPY(stat);
SPY(mkdir);
SPY(link);
SPY(rename);
SPY(unlink);
SPY(list);
/* NOLINTEND(misc-use-internal-linkage) */

int __wrap_store_disk_open(int folder, const char *name, int flags)
{
    if (strikes(flags & O_CREAT ? SPY_CHANGES : SPY_READS) && armed.error)
        return -armed.error;
    int fd = __real_store_disk_open(folder, name, flags);
    return flags & O_CREAT ? noted(fd, SPY_NAME, folder, name) : fd;
}

int __wrap_store_disk_close(int fd)
{
    bool written = (fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDONLY;
    int result = __real_store_disk_close(fd);
    return written && strikes(SPY_CHANGES) ? -armed.error : result;
}

ssize_t __wrap_store_disk_read(int fd, void *data, size_t bytes, uint64_t offset)
{
    bool hit = strikes(SPY_READS);
    if (hit && armed.error)
        return -armed.error;
    bytes_read += bytes;
    return __real_store_disk_read(fd, data, hit ? (bytes + 1) / 2 : bytes, offset);
}

ssize_t __wrap_store_disk_write(int fd, const void *data, size_t bytes, uint64_t offset)
{
    bool hit = strikes(SPY_CHANGES);
    if (hit && armed.error)
        return -armed.error;
    noted(0, SPY_WRITE, fd, "");
    return __real_store_disk_write(fd, data, hit ? (bytes + 1) / 2 : bytes, offset);
}

int __wrap_store_disk_allocate(int fd, uint64_t offset, uint64_t bytes)
{
    return OR_FAULT(SPY_CHANGES, __real_store_disk_allocate(fd, offset, bytes));
}

int __wrap_store_disk_resize(int fd, uint64_t bytes)
{
    return OR_FAULT(SPY_CHANGES, noted(__real_store_disk_resize(fd, bytes), SPY_WRITE, fd, ""));
}

int __wrap_store_disk_sync(int fd)
{
    return OR_FAULT(SPY_CHANGES, noted(0, SPY_SYNC, fd, ""));
}

int __wrap_store_disk_stat(int folder, const char *name, struct stat *status)
{
    return OR_FAULT(SPY_READS, __real_store_disk_stat(folder, name, status));
}

int __wrap_store_disk_mkdir(int folder, const char *name)
{
    return OR_FAULT(SPY_CHANGES,
                    noted(__real_store_disk_mkdir(folder, name), SPY_NAME, folder, name));
}

int __wrap_store_disk_link(int from_folder, const char *from, int to_folder, const char *to)
{
    return OR_FAULT(
        SPY_CHANGES | SPY_LINKS,
        noted(__real_store_disk_link(from_folder, from, to_folder, to), SPY_NAME, to_folder, to));
}

static int rename_noted(int from_folder, const char *from, int to_folder, const char *to)
{
    int result = __real_store_disk_rename(from_folder, from, to_folder, to);
    return noted(noted(result, SPY_UNNAME, from_folder, from), SPY_NAME, to_folder, to);
}

int __wrap_store_disk_rename(int from_folder, const char *from, int to_folder, const char *to)
{
    return OR_FAULT(SPY_CHANGES, rename_noted(from_folder, from, to_folder, to));
}

int __wrap_store_disk_unlink(int folder, const char *name, int flags)
{
    return OR_FAULT(SPY_CHANGES,
                    noted(__real_store_disk_unlink(folder, name, flags), SPY_UNNAME, folder, name));
}

int __wrap_store_disk_list(int folder, store_visit_fn *visit, void *context)
{
    struct stat status;
    listings += fstatat(folder, "key", &status, 0) == 0;
    return OR_FAULT(SPY_READS, __real_store_disk_list(folder, visit, context));
}
