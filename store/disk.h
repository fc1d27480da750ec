/* The one seam between the store and the disk. Each call is the system call of the same meaning,
 * retried when a signal interrupts it, and returns a negative errno on failure. Names are relative
 * to an open folder. Tests replace these functions when they link. */
#ifndef STORE_DISK_H
#define STORE_DISK_H

#include <fcntl.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/types.h>

/* Returns a descriptor. What it creates is private. */
int store_disk_open(int folder, const char *name, int flags);
int store_disk_close(int fd);

/* These may move fewer bytes than asked. */
ssize_t store_disk_read(int fd, void *data, size_t bytes, uint64_t offset);
ssize_t store_disk_write(int fd, const void *data, size_t bytes, uint64_t offset);

int store_disk_allocate(int fd, uint64_t offset, uint64_t bytes);
int store_disk_resize(int fd, uint64_t bytes);
int store_disk_sync(int fd);

/* The name "" stands for the descriptor itself. */
int store_disk_stat(int folder, const char *name, struct stat *status);

int store_disk_mkdir(int folder, const char *name);
int store_disk_link(int from_folder, const char *from, int to_folder, const char *to);
int store_disk_rename(int from_folder, const char *from, int to_folder, const char *to);
int store_disk_unlink(int folder, const char *name, int flags);

/* Visits every name but "." and "..". Stops at a result that is not 0, and returns it. */
typedef int store_visit_fn(void *context, const char *name);
int store_disk_list(int folder, store_visit_fn *visit, void *context);

#endif
