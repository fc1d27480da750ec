/* Reads the blocks of large packs before they are needed, past the page cache. It only ever saves
 * time: whatever it lacks, for any reason, the caller reads in the plain way. Threads may share it.
 */
#ifndef STORE_IO_AHEAD_H
#define STORE_IO_AHEAD_H

#include "store/io/folder.h"

typedef struct store_ahead store_ahead;

store_ahead *store_ahead_new(const store_folder *folder); /* nullptr: out of memory */
void store_ahead_free(store_ahead *ahead);                /* takes nullptr */

/* Starts to read bytes [start, end) of a pack. Those not needed `now` are read if there is room. */
void store_ahead_request(store_ahead *ahead, uint64_t pack, uint64_t start, uint64_t end, bool now);

/* Waits for bytes that were requested, and holds them in place until unpinned. Or gives nullptr. */
const unsigned char *store_ahead_pin(store_ahead *ahead, uint64_t pack, uint64_t offset,
                                     size_t bytes);
void store_ahead_unpin(store_ahead *ahead, const unsigned char *bytes);

#endif
