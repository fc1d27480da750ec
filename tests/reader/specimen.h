/* What the program `specimen` saves, for the tests to expect. */
#ifndef TESTS_READER_SPECIMEN_H
#define TESTS_READER_SPECIMEN_H

#include <stddef.h>
#include <stdint.h>

/* The global array: over a cursor's batch in size, with planes that lie over a chunk apart. */
enum { NX = 40, NY = 50, NZ = 300, PARTICLES = 20000 };

static inline double cell_value(size_t x, size_t y, size_t z)
{
    return (double)(x * 1000000 + y * 1000 + z);
}

enum { CROWD = 1000, CROWD_CELLS = 77 };

static inline int32_t crowd_cell(int rank, int region, int index)
{
    return (rank * CROWD + region) * CROWD_CELLS + index;
}

#endif
