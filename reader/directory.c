#include "reader/directory.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { ENTRIES_MAX = 1 << 19 }; /* about 100 MiB */

typedef struct {
    const ckpt__entry *entry;
    uint32_t rank;
} listed;

typedef struct {
    ckpt__layout *layout;
    store_stats *stats; /* of each entry */
} rank_listing;

struct ckpt__directory {
    rank_listing *listings;
    uint32_t ranks;
    listed *sorted; /* by name, then rank */
    size_t count;
    pthread_mutex_t lock; /* for the latest chunk, which follows */
    uint32_t rank;
    uint64_t start, end;
    char chunk[CKPT__CHUNK];
};

static int by_name_and_rank(const void *a, const void *b)
{
    const listed *x = a, *y = b;
    int order = strcmp(x->entry->name, y->entry->name);
    return order ? order : (x->rank > y->rank) - (x->rank < y->rank);
}

static bool load_layouts(ckpt__directory *self, store_reader *reader)
{
    uint32_t ranks = store_reader_info(reader)->ranks;
    if (!(self->listings = calloc(ranks, sizeof *self->listings)))
        return false;
    for (self->ranks = 0; self->ranks < ranks && self->count <= ENTRIES_MAX;) {
        rank_listing *next = &self->listings[self->ranks];
        if (store_reader_layout_with_stats(reader, self->ranks++, &next->layout, &next->stats) < 0)
            return false;
        self->count += next->layout->count;
    }
    return self->count && self->count <= ENTRIES_MAX;
}

static bool sort_entries(ckpt__directory *self)
{
    listed *next = self->sorted = calloc(self->count, sizeof *self->sorted);
    if (!next)
        return false;
    for (uint32_t rank = 0; rank < self->ranks; rank++)
        for (size_t i = 0; i < self->listings[rank].layout->count; i++)
            *next++ = (listed){&self->listings[rank].layout->entries[i], rank};
    qsort(self->sorted, self->count, sizeof *self->sorted, by_name_and_rank);
    return true;
}

void ckpt__directory_make(ckpt_snapshot *snapshot)
{
    ckpt__directory *none = nullptr,
                    *made = snapshot->directory ? nullptr : calloc(1, sizeof *made);
    if (!made)
        return;
    pthread_mutex_init(&made->lock, nullptr);
    if (!load_layouts(made, snapshot->reader) || !sort_entries(made) ||
        !atomic_compare_exchange_strong(&snapshot->directory, &none, made))
        ckpt__directory_free(made);
}

void ckpt__directory_free(ckpt__directory *directory)
{
    if (!directory)
        return;
    for (uint32_t rank = 0; rank < directory->ranks; rank++) {
        ckpt__layout_release(directory->listings[rank].layout);
        free(directory->listings[rank].stats);
    }
    pthread_mutex_destroy(&directory->lock);
    free(directory->listings);
    free(directory->sorted);
    free(directory);
}

static const listed *first_not_before(const ckpt__directory *self, const char *name)
{
    const listed *low = self->sorted, *high = low + self->count;
    while (low < high) {
        const listed *middle = low + (high - low) / 2;
        if (strcmp(middle->entry->name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

int ckpt__directory_holders(ckpt_snapshot *snapshot, const char *name, ckpt__holders *holders)
{
    const ckpt__directory *self = snapshot->directory;
    if (!self)
        return store_reader_holders(snapshot->reader, name, holders);
    int rc = CKPT_OK;
    *holders = (ckpt__holders){};
    for (const listed *at = first_not_before(self, name);
         rc == CKPT_OK && at < self->sorted + self->count && !strcmp(at->entry->name, name); at++)
        rc = ckpt__holders_add(holders, at->rank, at->entry);
    if (rc == CKPT_OK)
        return rc;
    ckpt__holders_clear(holders);
    return store_reader_holders(snapshot->reader, name, holders); /* which names the damage */
}

int ckpt__directory_stats(ckpt_snapshot *snapshot, uint32_t rank, const char *name,
                          store_stats *stats)
{
    const ckpt__directory *self = snapshot->directory;
    listed wanted = {&(ckpt__entry){.name = (char *)name}, rank};
    const listed *found =
        self ? bsearch(&wanted, self->sorted, self->count, sizeof wanted, by_name_and_rank)
             : nullptr;
    if (!found)
        return store_reader_stats(snapshot->reader, rank, name, stats);
    const rank_listing *listing = &self->listings[rank];
    *stats = listing->stats[found->entry - listing->layout->entries];
    return CKPT_OK;
}

static int load_chunk(ckpt__directory *self, store_reader *reader, uint32_t rank, uint64_t start)
{
    if (self->end && self->rank == rank && self->start == start)
        return CKPT_OK;
    uint64_t end = MIN(start + CKPT__CHUNK, self->listings[rank].layout->end);
    int rc = store_reader_read(reader, rank, start, end - start, self->chunk);
    self->rank = rank;
    self->start = start;
    self->end = rc < 0 ? 0 : end;
    return rc;
}

int ckpt__directory_read(ckpt_snapshot *snapshot, uint32_t rank, const ckpt__entry *entry,
                         uint64_t offset, size_t bytes, void *out)
{
    ckpt__directory *self = snapshot->directory;
    uint64_t within = offset % CKPT__CHUNK;
    if (!self || entry->bytes >= CKPT__CHUNK || within + bytes > CKPT__CHUNK)
        return store_reader_read(snapshot->reader, rank, offset, bytes, out);
    pthread_mutex_lock(&self->lock);
    int rc = load_chunk(self, snapshot->reader, rank, offset - within);
    if (rc >= 0)
        memcpy(out, self->chunk + within, bytes);
    pthread_mutex_unlock(&self->lock);
    return rc;
}
