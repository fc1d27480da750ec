/* The names of a snapshot's regions, over its ranks. */
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "libckpt/data/array.h"
#include "reader/directory.h"
#include "reader/words.h"

/* From this many on, whoever lists the regions is spared a search for each. */
enum { MANY_REGIONS = 256 };

typedef struct {
    char **names; /* always ends in nullptr */
    size_t count;
    void *seen; /* a search tree of the same strings */
} name_list;

static int by_text(const void *a, const void *b)
{
    return strcmp(a, b);
}

static void keep(void *)
{
}

static int add_name(name_list *list, const char *name)
{
    if (tfind(name, &list->seen, by_text))
        return CKPT_OK;
    if (ckpt__grow(&list->names, list->count + 1, sizeof *list->names) < 0)
        return CKPT_ENOMEM;
    char *copy = list->names[list->count++] = strdup(name);
    return copy && tsearch(copy, &list->seen, by_text) ? CKPT_OK : ckpt__no_memory();
}

static int add_rank(name_list *list, store_reader *reader, uint32_t rank)
{
    ckpt__layout *layout;
    int rc = store_reader_layout(reader, rank, &layout);
    if (rc < 0)
        return rc;
    for (size_t i = 0; rc == CKPT_OK && i < layout->count; i++)
        rc = add_name(list, layout->entries[i].name);
    ckpt__layout_release(layout);
    return rc;
}

int ckpt_snapshot_regions(ckpt_snapshot *snapshot, int rank, char ***names)
{
    if (!snapshot || !names)
        return ckpt__null_argument();
    bool all = rank == CKPT_ALL_RANKS;
    uint32_t end = all ? store_reader_info(snapshot->reader)->ranks : (uint32_t)rank + 1;
    name_list list = {};
    int rc = ckpt__grow(&list.names, 0, sizeof *list.names);
    if (rc == CKPT_OK)
        rc = ckpt__check_rank(snapshot, rank);
    for (uint32_t i = all ? 0 : (uint32_t)rank; rc == CKPT_OK && i < end; i++)
        rc = add_rank(&list, snapshot->reader, i);
    tdestroy(list.seen, keep);
    if (rc == CKPT_OK && list.count >= MANY_REGIONS)
        ckpt__directory_make(snapshot);
    if (rc < 0)
        words_free(list.names);
    *names = rc < 0 ? nullptr : list.names;
    return rc;
}
