/* Random nested types against their naive models, with the plain kernels and the fastest. */
#include "libckpt/data/move.h"
#include "tests/data/model.h"
#include "tests/data/samples.h"

static void check_shape(const model *m, const ckpt_type *type)
{
    assert_int_equal(ckpt_type_size(type), m->size);
    assert_int_equal(ckpt_type_lower_bound(type), m->lower);
    assert_int_equal(ckpt_type_extent(type), m->upper - m->lower);
    ckpt_envelope envelope;
    OK(ckpt_type_envelope(type, &envelope));
    assert_int_equal(envelope.combiner, m->combiner);
    if (m->combiner == CKPT_COMBINER_BUILTIN)
        return;
    int64_t numbers[CKPT__COUNT(m->numbers)];
    const ckpt_type *parts[MODEL_PARTS];
    const char *names[MODEL_PARTS];
    assert_true(envelope.numbers == m->number_count && envelope.types == m->part_count);
    OK(ckpt_type_contents(type, numbers, m->number_count, parts, MODEL_PARTS, names, MODEL_PARTS));
    assert_memory_equal(numbers, m->numbers, m->number_count * sizeof *numbers);
    for (size_t i = 0; i < m->part_count; i++) {
        check_shape(m->parts[i], parts[i]);
        ckpt_type_release(parts[i]);
    }
}

/* Moves the packed form in pieces of up to `most` bytes, each with an allocation to itself. */
static void move_pieces(const ckpt__kernels *kernels, bool pack, const ckpt_type *type,
                        char *memory, char *packed, size_t size, size_t most)
{
    enum { GUARD = 0x5a };
    for (size_t at = 0, length; at < size; at += length) {
        length = most >= size ? size : 1 + random_below(most < size - at ? most : size - at);
        char *piece = malloc(length + 1);
        assert_non_null(piece);
        if (!pack)
            memcpy(piece, packed + at, length);
        piece[length] = GUARD;
        ckpt__move(kernels, pack, type, memory, at, length, piece);
        assert_int_equal(piece[length], GUARD);
        memcpy(packed + at, piece, length);
        free(piece);
    }
}

static void check_moves(const model *m, const ckpt_type *type, size_t count, size_t most)
{
    size_t size = count * m->size;
    arena source = arena_new(m, count), target = arena_new(m, count);
    char *expected = malloc(2 * size + 1), *packed = expected + size;
    char *before = malloc(2 * target.size), *after = before + target.size;
    assert_true(expected && before);
    memcpy(before, target.bytes, target.size);
    memcpy(after, target.bytes, target.size);
    for (size_t i = 0; i < size; i++)
        after[target.origin - target.bytes + model_offset(m, i)] = expected[i] =
            source.origin[model_offset(m, i)];
    const ckpt__kernels *sets[] = {&ckpt__plain_kernels, ckpt__best_kernels()};
    for (size_t i = 0; i < CKPT__COUNT(sets); i++) {
        memset(packed, 0, size);
        memcpy(target.bytes, before, target.size);
        move_pieces(sets[i], true, type, source.origin, packed, size, most);
        assert_int_equal(memcmp(packed, expected, size), 0);
        move_pieces(sets[i], false, type, target.origin, packed, size, most);
        assert_int_equal(memcmp(target.bytes, after, target.size), 0);
    }
    memcpy(target.bytes, before, target.size);
    OK(ckpt_copy(target.origin, source.origin, count, type));
    assert_int_equal(memcmp(target.bytes, after, target.size), 0);
    assert_int_equal(order_of(target.origin, source.origin, count, type), 0);
    assert_true(ckpt__matches(type, source.origin, 0, size, expected));
    if (size) {
        target.origin[model_offset(m, random_below(size))] ^= 1;
        assert_false(ckpt__matches(type, target.origin, 0, size, expected));
        assert_int_not_equal(order_of(target.origin, source.origin, count, type), 0);
    }
    free(expected), free(before), free(source.bytes), free(target.bytes);
}

static void types_agree_with_their_models(void **)
{
    ckpt_buffer *buffer = new_buffer();
    for (int round = 0; round < campaign(2500); round++) {
        model *m = random_model(1 + round % 4, false);
        size_t count = 1 + random_below(m->end - m->first + m->upper - m->lower < 600 ? 500 : 3);
        check_shape(m, m->type);
        check_moves(m, m->type, count, SIZE_MAX);

        const ckpt_type *described;
        OK(ckpt_pack(buffer, &m->type, 1, CKPT_TYPE));
        OK(ckpt_unpack_exact(buffer, &described, 1, CKPT_TYPE));
        check_shape(m, described);
        check_moves(m, described, count, round % 3 ? 1000 : 30);
        ckpt_type_release(described);
        model_free(m);
    }
}

static void an_item_unpacks_as_the_type_that_peek_gives(void **)
{
    ckpt_buffer *first = new_buffer(), *second = new_buffer();
    for (int round = 0; round < campaign(500); round++) {
        model *m = random_model(3, false);
        arena source = arena_new(m, 2);
        const ckpt_type *element;
        void *data;
        size_t count;
        OK(ckpt_pack(first, source.origin, 2, m->type));
        OK(ckpt_peek(first, &element, nullptr));
        OK(ckpt__unpack_new(first, &data, &count, element));
        OK(ckpt_pack(second, data, count, element));
        ckpt_type_release(element);
        free(data), free(source.bytes);
        model_free(m);
    }
    assert_int_equal(order_of(&first, &second, 1, CKPT_BUFFER), 0);
}

TEST_MAIN(TEST(types_agree_with_their_models), TEST(an_item_unpacks_as_the_type_that_peek_gives))
