/* Gathers the pages of a large new file, which come nearly in order, into windows, and writes those
 * in the background. Calls return a negative errno, perhaps that of an earlier write. */
#ifndef STORE_IO_SPOOL_H
#define STORE_IO_SPOOL_H

#include "store/io/buffers.h"

#include <stdint.h>

enum { STORE_LARGE_PAGE = 64 << 10 };

typedef struct store_spool store_spool;

/* Not on tmpfs, where a write is itself just a copy. */
bool store_spool_pays(int fd);

/* Switches `fd` to direct I/O where the file system has it. Its memory comes from, and returns
 * to, `shelf`. nullptr: out of memory. */
store_spool *store_spool_new(int fd, store_shelf *shelf);
void store_spool_free(store_spool *spool); /* takes nullptr */
void store_spool_clear_shelf(store_shelf *shelf);

/* `offset` is that of a whole page. A read stays within one page that has been written. */
int store_spool_write(store_spool *spool, const void *page, uint64_t offset);
int store_spool_read(store_spool *spool, void *data, size_t bytes, uint64_t offset);

/* Starts to write what is held back. No page may follow. */
void store_spool_send(store_spool *spool);

/* Writes what is left, and gives the file its final size. */
int store_spool_flush(store_spool *spool, uint64_t size);

/* The microseconds spent waiting for a slow disk since the last call. */
uint64_t store_spool_take_delay(store_spool *spool);

#endif
