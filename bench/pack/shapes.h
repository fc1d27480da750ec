/* The layouts that are timed, each described to ckpt, to MPI, and as a loop in plain C. */
#ifndef BENCH_PACK_SHAPES_H
#define BENCH_PACK_SHAPES_H

#include <mpi.h>

#include <ckpt.h>

typedef struct shape shape;
struct shape {
    const char *name;
    void (*describe)(shape *, size_t bytes); /* within that much memory */
    void (*by_hand)(const shape *, char *memory, char *packed, bool pack);

    ckpt_type *type;
    MPI_Datatype mpi;
    int count; /* of the type */
    size_t n;  /* for by_hand: structs, blocks, or the cube's side */
    int *lengths, *displacements;
};

extern const shape shapes[];
extern const size_t shape_count;

void shape_free(shape *);

#endif
