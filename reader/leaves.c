#include "reader/leaves.h"

#include <stdlib.h>
#include <string.h>

#include "libckpt/data/array.h"
#include "libckpt/data/error.h"

static int add_leaf(void *context, const ckpt__leaf *leaf)
{
    ckpt__leaf_list *list = context;
    if (ckpt__grow(&list->leaves, list->count, sizeof *list->leaves) < 0)
        return CKPT_ENOMEM;
    ckpt__leaf *copy = &list->leaves[list->count++];
    *copy = *leaf;
    return (copy->name = strdup(leaf->name)) ? CKPT_OK : ckpt__no_memory();
}

/* Dots in fields' names can give two leaves one name; their sizes then keep the pairs alike. */
static int by_name(const void *a, const void *b)
{
    const ckpt__leaf *x = a, *y = b;
    uint64_t keys[2][4] = {{x->form.width, x->form.count, x->repeats, x->offset},
                           {y->form.width, y->form.count, y->repeats, y->offset}};
    int order = strcmp(x->name, y->name);
    return order ? order : memcmp(keys[0], keys[1], sizeof *keys);
}

int ckpt__leaves_list(const ckpt_type *element, ckpt__leaf_list *list)
{
    *list = (ckpt__leaf_list){};
    int rc = ckpt__type_leaves(element, add_leaf, list);
    if (rc == CKPT_OK && list->count)
        qsort(list->leaves, list->count, sizeof *list->leaves, by_name);
    return rc;
}

void ckpt__leaves_clear(ckpt__leaf_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free((char *)list->leaves[i].name);
    free(list->leaves);
    *list = (ckpt__leaf_list){};
}
