#include "store/db/vfs.h"

#include <errno.h>
#include <pthread.h>

enum { RUN_MAX = 120 << 10 }; /* small enough for malloc to reuse, rather than map afresh */

typedef struct {
    sqlite3_file base;
    store_channel *channel;
    bool writable;
} vfs_file;

static store_channel *channel_of(sqlite3_file *file)
{
    return ((vfs_file *)file)->channel;
}

static int write_run(store_channel *channel)
{
    size_t bytes = channel->run_bytes;
    channel->run_bytes = 0;
    return store_write_fully(channel->fd, channel->run, bytes, channel->run_offset);
}

static bool run_holds(const store_channel *channel, size_t bytes, uint64_t offset)
{
    return offset >= channel->run_offset &&
           offset + bytes <= channel->run_offset + channel->run_bytes;
}

static int gather(store_channel *channel, const void *data, size_t bytes, uint64_t offset)
{
    if (!channel->run && !(channel->run = malloc(RUN_MAX)))
        return -ENOMEM;
    if (!run_holds(channel, 0, offset) || offset + bytes > channel->run_offset + RUN_MAX) {
        int error = write_run(channel);
        if (error)
            return error;
        channel->run_offset = offset;
    }
    size_t within = offset - channel->run_offset;
    memcpy(channel->run + within, data, bytes);
    channel->run_bytes = MAX(channel->run_bytes, within + bytes);
    return 0;
}

int store_channel_write(store_channel *channel, const void *data, size_t bytes, uint64_t offset)
{
    channel->size = MAX(channel->size, offset + bytes);
    if (channel->spool)
        return store_spool_write(channel->spool, data, offset);
    return bytes == STORE_LARGE_PAGE ? store_write_fully(channel->fd, data, bytes, offset)
                                     : gather(channel, data, bytes, offset);
}

int store_channel_flush(store_channel *channel)
{
    return channel->spool ? store_spool_flush(channel->spool, channel->size) : write_run(channel);
}

int store_channel_close(store_channel *channel)
{
    store_spool_free(channel->spool);
    free(channel->run);
    int error = channel->fd >= 0 ? store_disk_close(channel->fd) : 0;
    *channel = (store_channel){.fd = -1};
    return error;
}

static const unsigned char *pin(const store_channel *channel, uint64_t offset, size_t bytes)
{
    return channel->ahead ? store_ahead_pin(channel->ahead, channel->pack, offset, bytes) : nullptr;
}

static ssize_t read_channel(store_channel *channel, void *data, size_t bytes, uint64_t offset)
{
    if (run_holds(channel, bytes, offset)) {
        memcpy(data, channel->run + (offset - channel->run_offset), bytes);
        return (ssize_t)bytes;
    }
    const unsigned char *ready = pin(channel, offset, bytes);
    if (ready) {
        memcpy(data, ready, bytes);
        store_ahead_unpin(channel->ahead, ready);
        return (ssize_t)bytes;
    }
    int error =
        channel->spool ? store_spool_read(channel->spool, data, bytes, offset) : write_run(channel);
    if (error)
        return error;
    return channel->spool ? (ssize_t)bytes : store_read_fully(channel->fd, data, bytes, offset);
}

static int file_read(sqlite3_file *file, void *data, int bytes, sqlite3_int64 offset)
{
    store_channel *channel = channel_of(file);
    ssize_t got = 0;
    if ((uint64_t)offset < channel->size)
        got = read_channel(channel, data, (size_t)bytes, (uint64_t)offset);
    if (got < 0) {
        channel->error = (int)got;
        return SQLITE_IOERR_READ;
    }
    memset((char *)data + got, 0, (size_t)(bytes - got));
    return got < bytes ? SQLITE_IOERR_SHORT_READ : SQLITE_OK;
}

static int file_write(sqlite3_file *file, const void *data, int bytes, sqlite3_int64 offset)
{
    store_channel *channel = channel_of(file);
    int error = store_channel_write(channel, data, (size_t)bytes, (uint64_t)offset);
    if (error)
        channel->error = error;
    return error ? SQLITE_IOERR_WRITE : SQLITE_OK;
}

/* Lends SQLite a page that was read ahead, which spares a copy. Only overflow pages, whose first
 * byte is 0, are lent: SQLite returns those at once, and parses nothing in them. */
static int file_fetch(sqlite3_file *file, sqlite3_int64 offset, int bytes, void **page)
{
    const store_channel *channel = channel_of(file);
    const unsigned char *ready = pin(channel, (uint64_t)offset, (size_t)bytes);
    if (ready && ready[0]) {
        store_ahead_unpin(channel->ahead, ready);
        ready = nullptr;
    }
    *page = (void *)ready;
    return SQLITE_OK;
}

static int file_unfetch(sqlite3_file *file, sqlite3_int64, void *page)
{
    if (page)
        store_ahead_unpin(channel_of(file)->ahead, page);
    return SQLITE_OK;
}

static int file_size(sqlite3_file *file, sqlite3_int64 *size)
{
    *size = (sqlite3_int64)channel_of(file)->size;
    return SQLITE_OK;
}

static int file_traits(sqlite3_file *file)
{
    return ((vfs_file *)file)->writable ? SQLITE_IOCAP_POWERSAFE_OVERWRITE : SQLITE_IOCAP_IMMUTABLE;
}

/* The rest of SQLite's interface has nothing to do here. */

static int file_nothing(sqlite3_file *)
{
    return SQLITE_OK;
}

static int file_ignore(sqlite3_file *, int)
{
    return SQLITE_OK;
}

static int file_truncate(sqlite3_file *, sqlite3_int64)
{
    return SQLITE_IOERR_TRUNCATE;
}

static int file_reserved(sqlite3_file *, int *reserved)
{
    *reserved = 0;
    return SQLITE_OK;
}

static int file_control(sqlite3_file *, int, void *)
{
    return SQLITE_NOTFOUND;
}

static const sqlite3_io_methods methods = {
    .iVersion = 3,
    .xClose = file_nothing,
    .xRead = file_read,
    .xWrite = file_write,
    .xTruncate = file_truncate,
    .xSync = file_ignore,
    .xFileSize = file_size,
    .xLock = file_ignore,
    .xUnlock = file_ignore,
    .xCheckReservedLock = file_reserved,
    .xFileControl = file_control,
    .xSectorSize = file_nothing,
    .xDeviceCharacteristics = file_traits,
    .xFetch = file_fetch,
    .xUnfetch = file_unfetch,
};

/* A file's name is its channel's address: SQLite measures an immutable file only as it opens it. */
static int vfs_open(sqlite3_vfs *, const char *name, sqlite3_file *file, int flags, int *granted)
{
    void *channel = nullptr;
    bool main_file = (flags & SQLITE_OPEN_MAIN_DB) && sscanf(name, "%p", &channel) == 1;
    *(vfs_file *)file = (vfs_file){.base.pMethods = main_file ? &methods : nullptr,
                                   .channel = channel,
                                   .writable = flags & SQLITE_OPEN_READWRITE};
    if (granted)
        *granted = flags;
    return main_file ? SQLITE_OK : SQLITE_CANTOPEN;
}

static int vfs_delete(sqlite3_vfs *, const char *, int)
{
    return SQLITE_OK;
}

static int vfs_access(sqlite3_vfs *, const char *, int, int *found)
{
    *found = 0;
    return SQLITE_OK;
}

static int vfs_path(sqlite3_vfs *, const char *name, int room, char *path)
{
    snprintf(path, (size_t)room, "%s", name);
    return SQLITE_OK;
}

/* SQLite finds a VFS only in its own list. This one is filled once and never changes. */
static sqlite3_vfs store_vfs;

static void register_vfs(void)
{
    store_vfs = *sqlite3_vfs_find(nullptr);
    store_vfs.zName = "ckpt";
    store_vfs.szOsFile = sizeof(vfs_file);
    store_vfs.xOpen = vfs_open;
    store_vfs.xDelete = vfs_delete;
    store_vfs.xAccess = vfs_access;
    store_vfs.xFullPathname = vfs_path;
    sqlite3_vfs_register(&store_vfs, 0);
}

int store_vfs_connect(store_channel *channel, bool writable, sqlite3 **connection)
{
    /* This can fail for lack of memory and succeed later, so it is not part of what runs once. */
    int code = sqlite3_initialize();
    if (code != SQLITE_OK)
        return code;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_vfs);
    int flags = (writable ? SQLITE_OPEN_READWRITE : SQLITE_OPEN_READONLY) | SQLITE_OPEN_NOMUTEX;
    char name[32];
    snprintf(name, sizeof name, "%p", (void *)channel);
    return sqlite3_open_v2(name, connection, flags | SQLITE_OPEN_PRIVATECACHE, "ckpt");
}
