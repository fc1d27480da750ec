#include "libckpt/data/move.h"

const ckpt__kernels *ckpt__best_kernels(void)
{
    return &ckpt__plain_kernels;
}
