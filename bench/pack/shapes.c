#include "bench/pack/shapes.h"
#include "bench/common/bench.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define INLINE [[gnu::always_inline]] static inline

/* A hand loop is compiled once for each direction, with its sizes as constants. */
#define BY_HAND(name, loop, ...)                                            \
    static void name(const shape *s, char *memory, char *packed, bool pack) \
    {                                                                       \
        if (pack)                                                           \
            loop(s, memory, packed, true, __VA_ARGS__);                     \
        else                                                                \
            loop(s, memory, packed, false, __VA_ARGS__);                    \
    }

INLINE char *move(char *memory, char *packed, bool pack, size_t size)
{
    memcpy(pack ? packed : memory, pack ? memory : packed, size);
    return packed + size;
}

/* ---- Padded structs ---- */

typedef struct {
    int8_t tag;
    double value;
    int32_t id;
} record;

typedef struct {
    int32_t id;
    double position[3], velocity[3];
    int8_t species;
    double mass;
    float charge;
} particle;

#define FIELD(owner, name, count, type) {#name, offsetof(owner, name), count, type}

static const ckpt_field record_fields[] = {
    FIELD(record, tag, 1, CKPT_INT8),
    FIELD(record, value, 1, CKPT_DOUBLE),
    FIELD(record, id, 1, CKPT_INT32),
};

static const ckpt_field particle_fields[] = {
    FIELD(particle, id, 1, CKPT_INT32),        FIELD(particle, position, 3, CKPT_DOUBLE),
    FIELD(particle, velocity, 3, CKPT_DOUBLE), FIELD(particle, species, 1, CKPT_INT8),
    FIELD(particle, mass, 1, CKPT_DOUBLE),     FIELD(particle, charge, 1, CKPT_FLOAT),
};

static void describe_struct(shape *s, size_t bytes, const ckpt_field *fields, int n, size_t extent)
{
    int counts[8];
    MPI_Aint offsets[8];
    MPI_Datatype types[8];
    for (int i = 0; i < n; i++) {
        counts[i] = (int)fields[i].count;
        offsets[i] = (MPI_Aint)fields[i].offset;
        types[i] = fields[i].type == CKPT_INT8    ? MPI_INT8_T
                   : fields[i].type == CKPT_INT32 ? MPI_INT32_T
                   : fields[i].type == CKPT_FLOAT ? MPI_FLOAT
                                                  : MPI_DOUBLE;
    }
    MPI_Type_create_struct(n, counts, offsets, types, &s->mpi);
    check(ckpt_type_struct(fields, (size_t)n, extent, &s->type));
    s->n = bytes / extent;
    s->count = (int)s->n;
}

static void describe_records(shape *s, size_t bytes)
{
    describe_struct(s, bytes, record_fields, 3, sizeof(record));
}

static void describe_particles(shape *s, size_t bytes)
{
    describe_struct(s, bytes, particle_fields, 6, sizeof(particle));
}

/* Both structs are three runs, of which the first starts the struct. */
INLINE void struct_loop(const shape *s, char *memory, char *packed, bool pack, size_t extent,
                        size_t size1, size_t at2, size_t size2, size_t at3, size_t size3)
{
    for (char *end = memory + s->n * extent; memory < end; memory += extent) {
        packed = move(memory, packed, pack, size1);
        packed = move(memory + at2, packed, pack, size2);
        packed = move(memory + at3, packed, pack, size3);
    }
}

BY_HAND(move_records, struct_loop, sizeof(record), 1, offsetof(record, value), 8,
        offsetof(record, id), 4)
BY_HAND(move_particles, struct_loop, sizeof(particle), 4, offsetof(particle, position), 49,
        offsetof(particle, mass), 12)

/* ---- Strided vectors of doubles ---- */

static void describe_vector(shape *s, size_t bytes, int block, int stride)
{
    s->n = bytes / sizeof(double) / (size_t)stride;
    MPI_Type_vector((int)s->n, block, stride, MPI_DOUBLE, &s->mpi);
    check(ckpt_type_vector(s->n, (size_t)block, stride, CKPT_DOUBLE, &s->type));
}

static void describe_alternate(shape *s, size_t bytes)
{
    describe_vector(s, bytes, 1, 2);
}

static void describe_triples(shape *s, size_t bytes)
{
    describe_vector(s, bytes, 3, 8);
}

INLINE void vector_loop(const shape *s, char *memory, char *packed, bool pack, size_t block,
                        size_t stride)
{
    for (size_t i = 0, n = s->n; i < n; i++)
        packed = move(memory + i * stride * sizeof(double), packed, pack, block * sizeof(double));
}

BY_HAND(move_alternate, vector_loop, 1, 2)
BY_HAND(move_triples, vector_loop, 3, 8)

/* ---- Parts of a cube of doubles with one layer of ghost cells ---- */

enum { INTERIOR = -1, ROWS = 1, CELLS = 2 }; /* the dimension in which the box is one cell thick */

static void describe_box(shape *s, size_t bytes, int thin)
{
    s->n = (size_t)cbrt((double)bytes / sizeof(double));
    size_t sizes[3], subsizes[3], starts[3] = {1, 1, 1};
    int mpi_sizes[3], mpi_subsizes[3], mpi_starts[3] = {1, 1, 1};
    for (int i = 0; i < 3; i++) {
        mpi_sizes[i] = (int)(sizes[i] = s->n);
        mpi_subsizes[i] = (int)(subsizes[i] = i == thin ? 1 : s->n - 2);
    }
    MPI_Type_create_subarray(3, mpi_sizes, mpi_subsizes, mpi_starts, MPI_ORDER_C, MPI_DOUBLE,
                             &s->mpi);
    check(ckpt_type_subarray(3, sizes, subsizes, starts, CKPT_ORDER_C, CKPT_DOUBLE, &s->type));
}

static void describe_interior(shape *s, size_t bytes)
{
    describe_box(s, bytes, INTERIOR);
}

static void describe_row_face(shape *s, size_t bytes)
{
    describe_box(s, bytes, ROWS);
}

static void describe_cell_face(shape *s, size_t bytes)
{
    describe_box(s, bytes, CELLS);
}

INLINE void box_loop(const shape *s, char *memory, char *packed, bool pack, int thin)
{
    size_t n = s->n;
    for (size_t i = 1; i < n - 1; i++)
        for (size_t j = 1; j < (thin == ROWS ? 2 : n - 1); j++)
            packed = move(memory + ((i * n + j) * n + 1) * sizeof(double), packed, pack,
                          (thin == CELLS ? 1 : n - 2) * sizeof(double));
}

BY_HAND(move_interior, box_loop, INTERIOR)
BY_HAND(move_row_face, box_loop, ROWS)
BY_HAND(move_cell_face, box_loop, CELLS)

/* ---- Blocks of doubles with gaps of 1 to 8 between them ---- */

enum { UNEQUAL = 0, LONGEST = 8 };

static void describe_indexed(shape *s, size_t bytes, int block)
{
    size_t doubles = bytes / sizeof(double), room = doubles / 2;
    size_t *lengths = malloc(room * sizeof *lengths);
    ptrdiff_t *displacements = malloc(room * sizeof *displacements);
    s->lengths = malloc(room * sizeof(int));
    s->displacements = malloc(room * sizeof(int));
    if (!lengths || !displacements || !s->lengths || !s->displacements)
        die("out of memory");
    unsigned short seed[3] = {1, 2, 3};
    for (int at = 0; (size_t)at + LONGEST <= doubles; s->n++) {
        int length = block == UNEQUAL ? 1 + (int)(nrand48(seed) % LONGEST) : block;
        lengths[s->n] = (size_t)(s->lengths[s->n] = length);
        displacements[s->n] = s->displacements[s->n] = at;
        at += length + 1 + (int)(nrand48(seed) % LONGEST);
    }
    if (block == UNEQUAL) {
        MPI_Type_indexed((int)s->n, s->lengths, s->displacements, MPI_DOUBLE, &s->mpi);
        check(ckpt_type_indexed(s->n, lengths, displacements, CKPT_DOUBLE, &s->type));
    } else {
        MPI_Type_create_indexed_block((int)s->n, block, s->displacements, MPI_DOUBLE, &s->mpi);
        check(ckpt_type_indexed_block(s->n, (size_t)block, displacements, CKPT_DOUBLE, &s->type));
    }
    free(lengths);
    free(displacements);
}

static void describe_equal(shape *s, size_t bytes)
{
    describe_indexed(s, bytes, 3);
}

static void describe_unequal(shape *s, size_t bytes)
{
    describe_indexed(s, bytes, UNEQUAL);
}

INLINE void indexed_loop(const shape *s, char *memory, char *packed, bool pack, int block)
{
    const int *lengths = s->lengths, *displacements = s->displacements;
    for (size_t i = 0, n = s->n; i < n; i++)
        packed = move(memory + (size_t)displacements[i] * sizeof(double), packed, pack,
                      (size_t)(block == UNEQUAL ? lengths[i] : block) * sizeof(double));
}

BY_HAND(move_equal, indexed_loop, 3)
BY_HAND(move_unequal, indexed_loop, UNEQUAL)

#define SHAPE(name, id) {name, describe_##id, move_##id, .count = 1}

const shape shapes[] = {
    SHAPE("struct, 13 of 24 bytes", records),
    SHAPE("struct, 65 of 80 bytes", particles),
    SHAPE("vector, 1 of 2 doubles", alternate),
    SHAPE("vector, 3 of 8 doubles", triples),
    SHAPE("3-D interior", interior),
    SHAPE("3-D face, of rows", row_face),
    SHAPE("3-D face, of cells", cell_face),
    SHAPE("indexed, 3 doubles", equal),
    SHAPE("indexed, 1 to 8 doubles", unequal),
};

const size_t shape_count = sizeof shapes / sizeof *shapes;

void shape_free(shape *s)
{
    ckpt_type_release(s->type);
    MPI_Type_free(&s->mpi);
    free(s->lengths);
    free(s->displacements);
}
