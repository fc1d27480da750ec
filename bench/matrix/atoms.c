/* Real data: the atoms of a LAMMPS run, protected array by array. */
#include "bench/matrix/atoms.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "bench/matrix/rows.h"

static void next_frame(state *s)
{
    memcpy(s->data, (const char *)s->source + s->seed++ % FRAMES * s->bytes, s->bytes);
}

static void protect_arrays(ckpt_job *job, const state *s)
{
    char *data = s->data;
    for (size_t i = 0; i < ATOM_ARRAYS; i++) {
        size_t shape[] = {s->bytes / ATOM_BYTES, atom_arrays[i].width}, count = shape[0] * shape[1];
        check(ckpt_protect(job, atom_arrays[i].name, data, count, atom_arrays[i].type));
        check(ckpt_shape(job, atom_arrays[i].name, 2, shape, CKPT_ORDER_C));
        data += count * ckpt_type_size(atom_arrays[i].type);
    }
}

trial record_atoms(size_t bytes)
{
    static const workload atoms = {"LAMMPS atoms", next_frame, nullptr, protect_arrays};
    size_t cells = (size_t)ceil(cbrt((double)bytes / ATOM_BYTES / ATOMS_IN_CELL));
    size_t frame = cells * cells * cells * ATOMS_IN_CELL * ATOM_BYTES;
    char *frames = malloc(FRAMES * frame), *line = format("bench-matrix-melt %zu", cells);
    FILE *melt = read_program(line);
    if (!frames || fread(frames, frame, FRAMES, melt) != FRAMES || pclose(melt) != 0)
        die("cannot get atoms from LAMMPS");
    free(line);
    return (trial){.work = &atoms, .bytes = frame, .source = frames};
}
