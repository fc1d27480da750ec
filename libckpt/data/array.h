/* Arrays that grow an item at a time. */
#ifndef CKPT_DATA_ARRAY_H
#define CKPT_DATA_ARRAY_H

#include <stddef.h>

/* Makes room for item number `count` in an array that has only ever grown through this call, and
 * zeroes it. `array` is the address of the array's pointer, which starts as nullptr. */
int ckpt__grow(void *array, size_t count, size_t item_size);

#endif
