/* SQLite's way to the disk. The store opens, syncs and closes each file itself; SQLite only reads
 * and writes pages of it, with no lock, journal or other file. */
#ifndef STORE_DB_VFS_H
#define STORE_DB_VFS_H

#include "store/io/ahead.h"
#include "store/io/spool.h"

#include <sqlite3.h>

typedef struct {
    int fd;
    uint64_t size;
    int error; /* the negative errno behind SQLite's latest I/O error */

    store_spool *spool; /* or nullptr: then adjacent writes are gathered in `run` */
    unsigned char *run;
    uint64_t run_offset;
    size_t run_bytes;

    store_ahead *ahead; /* or nullptr */
    uint64_t pack;
} store_channel;

/* Returns SQLite's code. `channel` must outlive the connection, which the caller always closes. */
int store_vfs_connect(store_channel *channel, bool writable, sqlite3 **connection);

/* Takes a page, or without a spool a few. Returns a negative errno. */
int store_channel_write(store_channel *channel, const void *data, size_t bytes, uint64_t offset);

/* Writes all that is held back. Returns a negative errno. */
int store_channel_flush(store_channel *channel);

/* Frees the buffers and closes the file. Returns a negative errno. */
int store_channel_close(store_channel *channel);

#endif
