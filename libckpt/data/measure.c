/* A derived type as a list of blocks, and the bounds and packed size that follow from them.
 * Sums are taken in 128 bits, where they cannot overflow, and then held to the limit. */
#include "libckpt/data/node.h"

bool ckpt__is_vector(const ckpt_type *type)
{
    ckpt_combiner combiner = type->recipe.envelope.combiner;
    return combiner == CKPT_COMBINER_VECTOR || combiner == CKPT_COMBINER_HVECTOR;
}

size_t ckpt__blocks(const ckpt_type *type)
{
    switch (type->recipe.envelope.combiner) {
    case CKPT_COMBINER_CONTIGUOUS:
    case CKPT_COMBINER_SUBARRAY:
    case CKPT_COMBINER_RESIZED:
    case CKPT_COMBINER_DUP:
        return 1;
    default:
        return (size_t)type->recipe.numbers[0];
    }
}

ckpt__block ckpt__block_at(const ckpt_type *type, size_t index)
{
    const int64_t *numbers = type->recipe.numbers;
    const ckpt_type *base = type->recipe.types[0];
    __int128 extent = ckpt__node(base)->extent;
    switch (type->recipe.envelope.combiner) {
    case CKPT_COMBINER_CONTIGUOUS:
        return (ckpt__block){0, (size_t)numbers[0], base};
    case CKPT_COMBINER_VECTOR:
        return (ckpt__block){extent * numbers[2] * (int64_t)index, (size_t)numbers[1], base};
    case CKPT_COMBINER_HVECTOR:
        return (ckpt__block){(__int128)numbers[2] * (int64_t)index, (size_t)numbers[1], base};
    case CKPT_COMBINER_INDEXED:
        return (ckpt__block){extent * (numbers + 1 + numbers[0])[index], (size_t)numbers[1 + index],
                             base};
    case CKPT_COMBINER_HINDEXED:
        return (ckpt__block){(numbers + 1 + numbers[0])[index], (size_t)numbers[1 + index], base};
    case CKPT_COMBINER_INDEXED_BLOCK:
        return (ckpt__block){extent * numbers[2 + index], (size_t)numbers[1], base};
    case CKPT_COMBINER_STRUCT:
        return (ckpt__block){type->fields[index].offset, type->fields[index].count,
                             type->fields[index].type};
    case CKPT_COMBINER_SUBARRAY:
        return (ckpt__block){type->box_offset, 1, type->box};
    default:
        return (ckpt__block){0, 1, base};
    }
}

typedef struct {
    __int128 low, high;
    bool any;
} interval;

typedef struct {
    interval bounds, data;
    __int128 count, size;
} sums;

static bool fits(__int128 number)
{
    return number >= -CKPT__SIZE_MAX && number <= CKPT__SIZE_MAX;
}

static bool widen(interval *range, __int128 low, __int128 high)
{
    if (!range->any || low < range->low)
        range->low = low;
    if (!range->any || high > range->high)
        range->high = high;
    range->any = true;
    return fits(range->low) && fits(range->high) && fits(range->high - range->low);
}

/* Adds a block to the bounds once, and to the sizes `times` times. */
static bool add_block(sums *totals, ckpt__block block, size_t times)
{
    if (block.count == 0)
        return true;
    const ckpt_type *base = ckpt__node(block.type);
    __int128 last = block.offset + (__int128)(block.count - 1) * base->extent;
    __int128 count = (__int128)block.count * times;
    if (!fits(count) || !fits(block.offset) || !fits(last))
        return false;
    totals->count += count;
    totals->size += count * base->size;
    return fits(totals->count) && fits(totals->size) &&
           widen(&totals->bounds, block.offset + base->lower, last + base->lower + base->extent) &&
           (base->size == 0 || widen(&totals->data, block.offset + base->first, last + base->end));
}

static bool add_blocks(const ckpt_type *type, sums *totals)
{
    size_t blocks = ckpt__blocks(type);
    if (ckpt__is_vector(type) && blocks > 1)
        return fits((__int128)type->recipe.numbers[2] * ckpt__node(type->recipe.types[0])->extent *
                    (type->recipe.envelope.combiner == CKPT_COMBINER_VECTOR)) &&
               add_block(totals, ckpt__block_at(type, 0), blocks) &&
               add_block(totals, ckpt__block_at(type, blocks - 1), 0);
    for (size_t i = 0; i < blocks; i++)
        if (!add_block(totals, ckpt__block_at(type, i), 1))
            return false;
    return true;
}

static int check_fields_fit(const ckpt_type *type)
{
    for (size_t i = 0; i < type->nfields; i++) {
        sums field = {};
        add_block(&field, ckpt__block_at(type, i), 1);
        if (field.data.low < 0 || field.data.high > type->extent)
            return ckpt__fail(CKPT_EINVAL,
                              "field '%s' takes bytes %td to %td, outside the extent of %td; check "
                              "its offset, count and type",
                              type->fields[i].name, (ptrdiff_t)field.data.low,
                              (ptrdiff_t)field.data.high - 1, type->extent);
    }
    return CKPT_OK;
}

static void set_bounds(ckpt_type *type, const sums *totals)
{
    const int64_t *numbers = type->recipe.numbers;
    type->first = (ptrdiff_t)totals->data.low;
    type->end = (ptrdiff_t)totals->data.high;
    switch (type->recipe.envelope.combiner) {
    case CKPT_COMBINER_STRUCT:
        type->extent = numbers[type->recipe.envelope.numbers - 1];
        break;
    case CKPT_COMBINER_RESIZED:
        type->lower = numbers[0];
        type->extent = numbers[1];
        break;
    case CKPT_COMBINER_SUBARRAY: /* set with its box */
        break;
    default:
        type->lower = (ptrdiff_t)totals->bounds.low;
        type->extent = (ptrdiff_t)(totals->bounds.high - totals->bounds.low);
    }
}

int ckpt__type_measure(ckpt_type *type)
{
    sums totals = {};
    if (!add_blocks(type, &totals))
        return ckpt__too_large();
    set_bounds(type, &totals);
    type->size = (size_t)totals.size;
    if (type->element == type)
        return check_fields_fit(type);
    const ckpt_type *base = ckpt__node(type->box ? type->box : type->recipe.types[0]);
    __int128 elements = totals.count * base->elements;
    type->element = base->element;
    type->elements = (uint64_t)elements;
    return fits(elements) ? CKPT_OK : ckpt__too_large();
}

int ckpt__type_bytes(const ckpt_type *type, uint64_t count, uint64_t *bytes)
{
    const ckpt_type *node = ckpt__node(type);
    uint64_t largest = node->size > node->elements ? node->size : node->elements;
    if (largest < (uint64_t)node->extent)
        largest = (uint64_t)node->extent;
    if (!fits(count) || !fits((__int128)count * largest))
        return ckpt__too_large();
    *bytes = count * node->size;
    return CKPT_OK;
}
