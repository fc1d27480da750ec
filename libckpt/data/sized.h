/* Results whose structs may grow, so that a program's header and the library need not agree. */
#ifndef CKPT_DATA_SIZED_H
#define CKPT_DATA_SIZED_H

#include <stddef.h>

/* Copies as much of `filled` as the caller's struct holds. Both start with `struct_size`. */
int ckpt__hand_over(void *to, const void *filled, size_t size);

#endif
