/* The names of a snapshot's regions, over its ranks. */
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "reader/snapshot.h"
#include "reader/words.h"

typedef struct {
    char **names; /* always ends in NULL */
    size_t count, capacity;
    void *seen; /* a search tree of the same strings */
} name_list;

static int by_text(const void *a, const void *b)
{
    return strcmp(a, b);
}

static void keep(void *name)
{
    (void)name;
}

static int add_name(name_list *list, const char *name)
{
    if (tfind(name, &list->seen, by_text))
        return CKPT_OK;
    if (list->count + 1 == list->capacity) {
        char **grown = reallocarray(list->names, 2 * list->capacity, sizeof *grown);
        if (!grown)
            return ckpt__no_memory();
        list->names = grown;
        list->capacity *= 2;
    }
    char *copy = list->names[list->count++] = strdup(name);
    list->names[list->count] = NULL;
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
    name_list list = {.names = calloc(1, sizeof(char *)), .capacity = 1};
    int rc = list.names ? ckpt__check_rank(snapshot, rank) : ckpt__no_memory();
    for (uint32_t i = all ? 0 : (uint32_t)rank; rc == CKPT_OK && i < end; i++)
        rc = add_rank(&list, snapshot->reader, i);
    tdestroy(list.seen, keep);
    if (rc < 0)
        words_free(list.names);
    *names = rc < 0 ? NULL : list.names;
    return rc;
}
