#ifndef CKPT_DATA_STREAM_H
#define CKPT_DATA_STREAM_H

#include <stddef.h>

/* memcpy, for one slab's share of a much larger copy. */
void ckpt__stream_copy(void *to, const void *from, size_t bytes);

#endif
