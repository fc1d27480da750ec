/* The frames that bench-matrix-melt writes: these arrays of LAMMPS, one after the other. */
#ifndef BENCH_MATRIX_ATOMS_H
#define BENCH_MATRIX_ATOMS_H

#include <ckpt.h>

static constexpr int FRAMES = 3; /* played in a loop, so a save never equals the two before it */
static constexpr int ATOMS_IN_CELL = 4;
static constexpr int ATOM_ARRAYS = 5;
static constexpr size_t ATOM_BYTES = 6 * sizeof(double) + 3 * sizeof(int32_t);

static const struct {
    const char *name;
    const ckpt_type *type;
    size_t width;
} atom_arrays[ATOM_ARRAYS] = {{"x", CKPT_DOUBLE, 3},
                              {"v", CKPT_DOUBLE, 3},
                              {"id", CKPT_INT32, 1},
                              {"type", CKPT_INT32, 1},
                              {"image", CKPT_INT32, 1}};

#endif
