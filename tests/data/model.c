#include "tests/data/model.h"
#include "tests/support/harness.h"

enum { SIZE_BUDGET = 6000, SPAN_BUDGET = 200000 };

static int64_t between(int64_t low, int64_t high)
{
    return low + (int64_t)random_below((uint64_t)(high - low + 1));
}

static int64_t note(model *m, int64_t number)
{
    return m->numbers[m->number_count++] = number;
}

static ptrdiff_t extent_of(const model *m)
{
    return m->upper - m->lower;
}

static void set_bounds(model *m, ptrdiff_t lower, ptrdiff_t upper)
{
    m->lower = lower;
    m->upper = upper;
    m->bounded = true;
}

static void add_byte(model *m, ptrdiff_t offset)
{
    m->first = m->size == 0 || offset < m->first ? offset : m->first;
    m->end = m->size == 0 || offset >= m->end ? offset + 1 : m->end;
    m->map[m->size++] = offset;
}

static void place(model *m, const model *part, ptrdiff_t offset, int64_t count)
{
    m->map = reallocarray(m->map, m->size + (size_t)count * part->size + 1, sizeof *m->map);
    assert_non_null(m->map);
    for (; count > 0; count--, offset += extent_of(part)) {
        ptrdiff_t lower = offset + part->lower, upper = offset + part->upper;
        set_bounds(m, m->bounded && m->lower < lower ? m->lower : lower,
                   m->bounded && m->upper > upper ? m->upper : upper);
        for (size_t i = 0; i < part->size; i++)
            add_byte(m, offset + part->map[i]);
    }
}

typedef struct {
    model *m, *base;
    int64_t least, most; /* repeats that the budgets allow */
    int64_t unit;        /* of byte offsets */
    int depth;
    bool portable;
    ckpt_type *made;
} maker;

static int64_t repeats(const maker *k, int64_t most)
{
    return between(random_below(8) ? 1 : k->least, most < 1 ? 1 : most);
}

static int make_contiguous(maker *k)
{
    int64_t count = note(k->m, repeats(k, k->most));
    place(k->m, k->base, 0, count);
    return ckpt_type_contiguous((size_t)count, k->base->type, &k->made);
}

static int make_vector(maker *k)
{
    bool bytes = k->m->combiner == CKPT_COMBINER_HVECTOR;
    int64_t count = note(k->m, repeats(k, k->most));
    int64_t block = note(k->m, repeats(k, random_below(2) ? 3 : k->most / (count + 1)));
    int64_t stride = bytes ? block * extent_of(k->base) + k->unit * between(0, 9)
                           : block + between(k->portable ? 0 : -1, 3);
    stride = note(k->m, random_below(5) || (k->portable && stride == 1) ? stride : -stride);
    for (int64_t i = 0; i < count; i++)
        place(k->m, k->base, i * stride * (bytes ? 1 : extent_of(k->base)), block);
    return (bytes ? ckpt_type_hvector : ckpt_type_vector)((size_t)count, (size_t)block, stride,
                                                          k->base->type, &k->made);
}

static int make_indexed(maker *k)
{
    bool bytes = k->m->combiner == CKPT_COMBINER_HINDEXED;
    bool equal = k->m->combiner == CKPT_COMBINER_INDEXED_BLOCK, ascending = random_below(3);
    size_t count = (size_t)note(k->m, repeats(k, k->most)), blocks[MODEL_BLOCKS];
    ptrdiff_t displacements[MODEL_BLOCKS], at = between(-4, 4) * (bytes ? k->unit : 1);
    size_t same = equal ? (size_t)note(k->m, repeats(k, 6)) : 0;
    for (size_t i = 0; i < count; i++)
        blocks[i] = equal ? same : (size_t)note(k->m, repeats(k, 4));
    for (size_t i = 0; i < count; i++) {
        ptrdiff_t length = (ptrdiff_t)blocks[i] * (bytes ? extent_of(k->base) : 1);
        ptrdiff_t gap = between(0, 2) * (bytes ? k->unit : 1);
        displacements[i] = note(k->m, ascending ? at : at - length);
        at += ascending ? length + gap : -length - gap;
        place(k->m, k->base, displacements[i] * (bytes ? 1 : extent_of(k->base)),
              (int64_t)blocks[i]);
    }
    if (equal)
        return ckpt_type_indexed_block(count, same, displacements, k->base->type, &k->made);
    return (bytes ? ckpt_type_hindexed : ckpt_type_indexed)(count, blocks, displacements,
                                                            k->base->type, &k->made);
}

static int make_struct(maker *k)
{
    static const char *const names[MODEL_PARTS] = {"e", "b", "c", "a", "d"};
    model *m = k->m;
    ckpt_field fields[MODEL_PARTS];
    size_t n = (size_t)note(m, between(1, MODEL_PARTS)), turn = random_below(4) ? 0 : 1;
    ptrdiff_t end = 0;
    while (m->part_count < n)
        m->parts[m->part_count++] =
            random_model((int)random_below((uint64_t)k->depth), k->portable);
    for (size_t j = 0; j < n; j++) { /* with a turn, the first field lies last in memory */
        size_t i = (j + turn) % n;
        const model *part = m->parts[i];
        int64_t count = repeats(k, part->size > 100 ? 1 : 3);
        end += k->unit * between(0, 3) - (part->first < 0 ? part->first : 0);
        end += (k->unit - end % k->unit) % k->unit;
        fields[i] = (ckpt_field){names[i], (size_t)end, (size_t)count, part->type};
        end += count * extent_of(part) + (part->end > extent_of(part) ? part->end : 0);
    }
    for (size_t i = 0; i < n; i++) {
        note(m, (int64_t)fields[i].count);
        place(m, m->parts[i], (ptrdiff_t)fields[i].offset, (int64_t)fields[i].count);
    }
    for (size_t i = 0; i < n; i++)
        note(m, (int64_t)fields[i].offset);
    set_bounds(m, 0, note(m, end + (k->unit - end % k->unit) % k->unit + k->unit * between(0, 2)));
    return ckpt_type_struct(fields, n, (size_t)m->upper, &k->made);
}

static int make_subarray(maker *k)
{
    size_t ndims = (size_t)note(k->m, between(1, k->most > 8 ? 3 : 1)), all = 1;
    size_t sizes[3] = {}, subsizes[3] = {}, starts[3] = {};
    for (size_t i = 0; i < ndims; i++)
        all *= sizes[i] = (size_t)note(k->m, between(1, k->most > 100 ? 8 : 3));
    for (size_t i = 0; i < ndims; i++)
        subsizes[i] = (size_t)note(k->m, repeats(k, (int64_t)sizes[i]));
    for (size_t i = 0; i < ndims; i++)
        starts[i] = (size_t)note(k->m, between(0, (int64_t)(sizes[i] - subsizes[i])));
    ckpt_order order = (ckpt_order)note(k->m, between(0, 1));
    for (size_t cell = 0; cell < all; cell++) {
        bool inside = true;
        for (size_t i = 0, rest = cell; i < ndims; i++) {
            size_t dim = order == CKPT_ORDER_C ? ndims - 1 - i : i;
            inside &= rest % sizes[dim] - starts[dim] < subsizes[dim];
            rest /= sizes[dim];
        }
        place(k->m, k->base, (ptrdiff_t)cell * extent_of(k->base), inside);
    }
    set_bounds(k->m, 0, (ptrdiff_t)all * extent_of(k->base));
    return ckpt_type_subarray(ndims, sizes, subsizes, starts, order, k->base->type, &k->made);
}

static int make_resized(maker *k)
{
    ptrdiff_t lower = note(k->m, k->base->lower + k->unit * between(-2, 2));
    ptrdiff_t extent = extent_of(k->base) + k->unit * between(k->portable ? 0 : -2, 5);
    extent = note(k->m, extent < 0 ? 0 : extent);
    place(k->m, k->base, 0, 1);
    set_bounds(k->m, lower, lower + extent);
    return ckpt_type_resized(k->base->type, lower, (size_t)extent, &k->made);
}

static int make_dup(maker *k)
{
    place(k->m, k->base, 0, 1);
    return ckpt_type_dup(k->base->type, &k->made);
}

static void make_builtin(model *m)
{
    static const ckpt_type *const types[] = {CKPT_INT8, CKPT_INT16, CKPT_INT32, CKPT_DOUBLE};
    size_t which = random_below(4);
    m->type = types[which];
    m->map = malloc(8 * sizeof *m->map);
    assert_non_null(m->map);
    set_bounds(m, 0, 1 << which);
    for (ptrdiff_t i = 0; i < m->upper; i++)
        add_byte(m, i);
}

model *random_model(int depth, bool portable)
{
    static int (*const makers[])(maker *) = {
        nullptr,      make_contiguous, make_vector,   make_vector,  make_indexed, make_indexed,
        make_indexed, make_struct,     make_subarray, make_resized, make_dup};
    model *m = calloc(1, sizeof *m);
    assert_non_null(m);
    if (depth == 0) {
        make_builtin(m);
        return m;
    }
    model *base = m->parts[m->part_count++] = random_model(depth - 1, portable);
    int64_t most = random_below(4) ? 6 : MODEL_BLOCKS;
    while (most > 1 &&
           (most * (int64_t)base->size > SIZE_BUDGET || most * extent_of(base) > SPAN_BUDGET))
        most /= 2;
    maker k = {m, base, portable, most, portable ? 8 : 1, depth, portable, nullptr};
    m->combiner = (ckpt_combiner)between(CKPT_COMBINER_CONTIGUOUS, CKPT_COMBINER_DUP);
    assert_ckpt(makers[m->combiner](&k), CKPT_OK);
    m->type = k.made;
    return m;
}

void model_free(model *m)
{
    for (size_t i = 0; i < m->part_count; i++)
        model_free(m->parts[i]);
    ckpt_type_release(m->type);
    free(m->map);
    free(m);
}

void fill_randomly(char *bytes, size_t size)
{
    for (size_t at = 0; at < size; at += 8) {
        uint64_t word = random_below(UINT64_MAX);
        memcpy(bytes + at, &word, size - at < 8 ? size - at : 8);
    }
}

arena arena_new(const model *m, size_t count)
{
    enum { MARGIN = 64 };
    ptrdiff_t before = MARGIN + (m->first < 0 ? -m->first : 0);
    size_t size =
        (size_t)(before + (m->end > 0 ? m->end : 0) + MARGIN) + count * (size_t)extent_of(m);
    char *bytes = malloc(size);
    assert_non_null(bytes);
    fill_randomly(bytes, size);
    return (arena){bytes, bytes + before, size};
}

ptrdiff_t model_offset(const model *m, size_t packed_offset)
{
    return (ptrdiff_t)(packed_offset / m->size) * extent_of(m) + m->map[packed_offset % m->size];
}
