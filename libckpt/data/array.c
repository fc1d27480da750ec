#include "libckpt/data/array.h"

#include <stdlib.h>
#include <string.h>

#include "libckpt/data/error.h"

int ckpt__grow(void *array, size_t count, size_t item_size)
{
    char *items;
    memcpy(&items, array, sizeof items);
    /* The room is the next power of two, so it needs no field of its own. */
    if (!(count & (count - 1))) {
        if (!(items = reallocarray(items, count ? 2 * count : 1, item_size)))
            return ckpt__no_memory();
        memcpy(array, &items, sizeof items);
    }
    memset(items + count * item_size, 0, item_size);
    return CKPT_OK;
}
