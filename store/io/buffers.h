/* Memory for direct I/O, on huge pages where the kernel allows. */
#ifndef STORE_IO_BUFFERS_H
#define STORE_IO_BUFFERS_H

#include <stddef.h>

unsigned char *store_io_memory(size_t bytes); /* nullptr if there is none */
void store_io_memory_free(unsigned char *memory, size_t bytes);

/* Keeps a few things from one save to the next, because making them costs more than a small save.
 * Threads may share it. All zeroes is an empty shelf. */
enum { STORE_SHELF_PLACES = 4 };

typedef struct {
    void *_Atomic places[STORE_SHELF_PLACES];
} store_shelf;

void *store_shelf_take(store_shelf *shelf); /* nullptr if it is empty */

/* Returns the thing if there is no place for it, else nullptr. */
void *store_shelf_put(store_shelf *shelf, void *thing);

#endif
