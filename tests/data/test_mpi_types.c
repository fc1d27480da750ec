/* Random nested types against a real MPI: sizes, bounds, contents and packed bytes. */
#include "tests/data/model.h"
#include "tests/data/samples.h"

#include <mpi.h>
#include <sanitizer/lsan_interface.h>

enum { NUMBERS = 1 + 2 * MODEL_BLOCKS };

static const int mpi_combiners[] = {
    MPI_COMBINER_NAMED,         MPI_COMBINER_CONTIGUOUS, MPI_COMBINER_VECTOR,
    MPI_COMBINER_HVECTOR,       MPI_COMBINER_INDEXED,    MPI_COMBINER_HINDEXED,
    MPI_COMBINER_INDEXED_BLOCK, MPI_COMBINER_STRUCT,     MPI_COMBINER_SUBARRAY,
    MPI_COMBINER_RESIZED,       MPI_COMBINER_DUP};

static void free_type(MPI_Datatype type)
{
    int integers, addresses, types, combiner;
    MPI_Type_get_envelope(type, &integers, &addresses, &types, &combiner);
    if (combiner != MPI_COMBINER_NAMED)
        MPI_Type_free(&type);
}

static int construct(const model *m, MPI_Datatype *parts, MPI_Datatype *type)
{
    int ints[NUMBERS] = {}, n = (int)m->numbers[0];
    MPI_Aint bytes[NUMBERS] = {};
    for (size_t i = 0; i < m->number_count; i++)
        ints[i] = (int)(bytes[i] = m->numbers[i]);
    switch (m->combiner) {
    case CKPT_COMBINER_CONTIGUOUS:
        return MPI_Type_contiguous(n, *parts, type);
    case CKPT_COMBINER_VECTOR:
        return MPI_Type_vector(n, ints[1], ints[2], *parts, type);
    case CKPT_COMBINER_HVECTOR:
        return MPI_Type_create_hvector(n, ints[1], bytes[2], *parts, type);
    case CKPT_COMBINER_INDEXED:
        return MPI_Type_indexed(n, ints + 1, ints + 1 + n, *parts, type);
    case CKPT_COMBINER_HINDEXED:
        return MPI_Type_create_hindexed(n, ints + 1, bytes + 1 + n, *parts, type);
    case CKPT_COMBINER_INDEXED_BLOCK:
        return MPI_Type_create_indexed_block(n, ints[1], ints + 2, *parts, type);
    case CKPT_COMBINER_STRUCT:
        return MPI_Type_create_struct(n, ints + 1, bytes + 1 + n, parts, type);
    case CKPT_COMBINER_SUBARRAY:
        return MPI_Type_create_subarray(
            n, ints + 1, ints + 1 + n, ints + 1 + 2 * n,
            ints[1 + 3 * n] == CKPT_ORDER_C ? MPI_ORDER_C : MPI_ORDER_FORTRAN, *parts, type);
    case CKPT_COMBINER_RESIZED:
        return MPI_Type_create_resized(*parts, bytes[0], bytes[1], type);
    default:
        return MPI_Type_dup(*parts, type);
    }
}

/* Our numbers are MPI's integers and then its addresses, and for a struct the extent too. */
static void check_contents(const ckpt_type *ours, MPI_Datatype theirs)
{
    int n, naddresses, ntypes, combiner, integers[NUMBERS];
    MPI_Aint addresses[NUMBERS];
    MPI_Datatype their_parts[MODEL_PARTS];
    MPI_Type_get_envelope(theirs, &n, &naddresses, &ntypes, &combiner);
    MPI_Type_get_contents(theirs, n, naddresses, ntypes, integers, addresses, their_parts);
    if (combiner == MPI_COMBINER_SUBARRAY)
        integers[n - 1] = integers[n - 1] == MPI_ORDER_C ? CKPT_ORDER_C : CKPT_ORDER_FORTRAN;

    ckpt_envelope envelope;
    int64_t numbers[NUMBERS];
    const ckpt_type *parts[MODEL_PARTS];
    const char *names[MODEL_PARTS];
    OK(ckpt_type_envelope(ours, &envelope));
    OK(ckpt_type_contents(ours, numbers, NUMBERS, parts, MODEL_PARTS, names, MODEL_PARTS));
    assert_int_equal(mpi_combiners[envelope.combiner], combiner);
    assert_int_equal(envelope.numbers, n + naddresses + (combiner == MPI_COMBINER_STRUCT));
    assert_int_equal(envelope.types, ntypes);
    for (int i = 0; i < n + naddresses; i++)
        assert_int_equal(numbers[i], i < n ? integers[i] : addresses[i - n]);
    for (int i = 0; i < ntypes; i++) {
        int size;
        MPI_Type_size(their_parts[i], &size);
        assert_int_equal(ckpt_type_size(parts[i]), size);
        ckpt_type_release(parts[i]);
        free_type(their_parts[i]);
    }
}

static MPI_Datatype translate(const model *m)
{
    if (m->combiner == CKPT_COMBINER_BUILTIN)
        return m->size == 1   ? MPI_INT8_T
               : m->size == 2 ? MPI_INT16_T
               : m->size == 4 ? MPI_INT32_T
                              : MPI_DOUBLE;
    MPI_Datatype parts[MODEL_PARTS] = {}, type;
    for (size_t i = 0; i < m->part_count; i++)
        parts[i] = translate(m->parts[i]);
    assert_int_equal(construct(m, parts, &type), MPI_SUCCESS);
    for (size_t i = 0; i < m->part_count; i++)
        free_type(parts[i]);
    check_contents(m->type, type);
    if (m->combiner == CKPT_COMBINER_STRUCT) { /* ours takes the extent with the fields */
        MPI_Datatype fields = type;
        MPI_Type_create_resized(fields, 0, m->upper, &type);
        free_type(fields);
    }
    MPI_Aint lower, extent;
    int size;
    MPI_Type_get_extent(type, &lower, &extent);
    MPI_Type_size(type, &size);
    assert_int_equal(ckpt_type_size(m->type), size);
    assert_int_equal(ckpt_type_lower_bound(m->type), lower);
    assert_int_equal(ckpt_type_extent(m->type), extent);
    return type;
}

static void check_bytes(const model *m, MPI_Datatype type, int count)
{
    int size = count * (int)m->size, position = 0;
    arena source = arena_new(m, (size_t)count), target = arena_new(m, (size_t)count);
    char *theirs = malloc((size_t)size);
    ckpt_buffer buffer = {};
    MPI_Pack(source.origin, count, type, theirs, size, &position, MPI_COMM_SELF);
    OK(ckpt_pack(&buffer, source.origin, (size_t)count, m->type));
    assert_int_equal(memcmp(buffer.bytes + buffer.size - size, theirs, (size_t)size), 0);

    memcpy(source.bytes, target.bytes, target.size);
    position = 0;
    MPI_Unpack(theirs, size, &position, source.origin, count, type, MPI_COMM_SELF);
    OK(ckpt_unpack_exact(&buffer, target.origin, (size_t)count, m->type));
    assert_int_equal(memcmp(source.bytes, target.bytes, target.size), 0);
    ckpt__buffer_destroy(&buffer);
    free(theirs), free(source.bytes), free(target.bytes);
}

static void types_agree_with_mpi(void **)
{
    random_reset();
    for (int round = 0; round < campaign(1500); round++) {
        model *m = random_model(1 + round % 3, true);
        MPI_Datatype type = translate(m);
        MPI_Type_commit(&type);
        check_bytes(m, type, 1 + (int)random_below(4));
        free_type(type);
        model_free(m);
    }
}

/* The MPIs keep memory to the end, which LeakSanitizer would report. */
[[gnu::visibility("default")]] int __lsan_is_turned_off(void)
{
    return 1;
}

int main(int argc, char **argv)
{
    /* One process on its own, with no network. */
    setenv("OMPI_MCA_btl", "self", 1);
    setenv("OMPI_MCA_pml", "ob1", 1);
    setenv("OMPI_MCA_oob_tcp_if_include", "lo", 1);
    setenv("OMPI_MCA_ess_singleton_isolated", "1", 1);
    setenv("UCX_TLS", "self", 1);
    MPI_Init(&argc, &argv);
    const struct CMUnitTest tests[] = {cmocka_unit_test(types_agree_with_mpi)};
    int failures = cmocka_run_group_tests(tests, nullptr, nullptr);
    MPI_Finalize();
    return failures;
}
