/* Walking a pick's elements for text, in which the last axis runs fastest, whatever the order. */
#ifndef TOOLS_COMMON_PRINT_ROWS_H
#define TOOLS_COMMON_PRINT_ROWS_H

#include "tools/common/pick.h"
#include "tools/common/print/printer.h"

/* Gets `count` packed elements, the first of which is the result's number `position`. Other threads
 * have made their numerals, so it has to pass each number to printer_scalar, in packed order. */
typedef int rows_fn(void *context, const char *elements, size_t count, uint64_t position);

/* Stops at an error, of `visit` or of `out`. May return CKPT_GAPS. */
int rows_walk(const pick *found, printer *out, rows_fn *visit, void *context);

/* The index in the region, for each of its axes, of the result's element number `position`. */
void rows_index(const pick *found, uint64_t position, uint64_t *index);

#endif
