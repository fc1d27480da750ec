#include "libckpt/data/sized.h"

#include <string.h>

#include "libckpt/data/error.h"

int ckpt__hand_over(void *to, const void *filled, size_t size)
{
    const size_t *room = to, head = sizeof *room;
    if (!room || *room <= head)
        return ckpt__fail(CKPT_EINVAL, "set the result's struct_size to its sizeof first");
    memcpy((char *)to + head, (const char *)filled + head, (*room < size ? *room : size) - head);
    return CKPT_OK;
}
