/* Which arguments make a type. Constructors and stored descriptions both pass through here. */
#include "libckpt/data/node.h"

#include <inttypes.h>
#include <string.h>

/* A recipe has `fixed` numbers, and `each` more for every entry that its first number counts. */
static const struct {
    const char *name;
    size_t fixed, each;
} combiners[] = {
    [CKPT_COMBINER_CONTIGUOUS] = {"contiguous", 1, 0},
    [CKPT_COMBINER_VECTOR] = {"vector", 3, 0},
    [CKPT_COMBINER_HVECTOR] = {"hvector", 3, 0},
    [CKPT_COMBINER_INDEXED] = {"indexed", 1, 2},
    [CKPT_COMBINER_HINDEXED] = {"hindexed", 1, 2},
    [CKPT_COMBINER_INDEXED_BLOCK] = {"indexed_block", 2, 1},
    [CKPT_COMBINER_STRUCT] = {"struct", 2, 2},
    [CKPT_COMBINER_SUBARRAY] = {"subarray", 2, 3},
    [CKPT_COMBINER_RESIZED] = {"resized", 2, 0},
    [CKPT_COMBINER_DUP] = {"dup", 0, 0},
    [CKPT_COMBINER_CUSTOM] = {"custom", 1, 0},
};

const char *ckpt__combiner_name(ckpt_combiner combiner)
{
    return combiners[combiner].name;
}

int ckpt__check_name(const char *name)
{
    if (!name || !*name)
        return ckpt__fail(CKPT_EINVAL, "a field or type has no name");
    size_t length = strnlen(name, CKPT_NAME_MAX + 1);
    if (length > CKPT_NAME_MAX)
        return ckpt__fail(CKPT_ELIMIT, "a name is longer than %d bytes", CKPT_NAME_MAX);
    for (size_t at = 0, step; at < length; at += step)
        if (!(step = ckpt__printable(name + at, length - at)))
            return ckpt__fail(CKPT_EINVAL, "byte %zu of a name is not printable UTF-8", at + 1);
    return CKPT_OK;
}

static bool has_right_counts(const ckpt__recipe *recipe)
{
    ckpt_envelope envelope = recipe->envelope;
    if (envelope.combiner == CKPT_COMBINER_BUILTIN || envelope.combiner >= CKPT__COUNT(combiners))
        return false;
    size_t fixed = combiners[envelope.combiner].fixed, each = combiners[envelope.combiner].each;
    size_t entries = each && envelope.numbers ? (size_t)recipe->numbers[0] : 0;
    if (entries > envelope.numbers || envelope.numbers != fixed + each * entries)
        return false;
    if (envelope.combiner == CKPT_COMBINER_STRUCT)
        return envelope.types == entries && envelope.names == entries;
    bool custom = envelope.combiner == CKPT_COMBINER_CUSTOM;
    return envelope.types == !custom && envelope.names == custom;
}

static bool may_be_negative(const ckpt__recipe *recipe, size_t index)
{
    switch (recipe->envelope.combiner) {
    case CKPT_COMBINER_VECTOR:
    case CKPT_COMBINER_HVECTOR:
    case CKPT_COMBINER_INDEXED_BLOCK:
        return index >= 2;
    case CKPT_COMBINER_INDEXED:
    case CKPT_COMBINER_HINDEXED:
        return index > (size_t)recipe->numbers[0];
    case CKPT_COMBINER_RESIZED:
        return index == 0;
    default:
        return false;
    }
}

static int check_subarray(const int64_t *numbers)
{
    int64_t ndims = numbers[0], order = numbers[1 + 3 * ndims];
    if (ndims < 1 || ndims > CKPT_DEPTH_MAX)
        return ckpt__fail(ndims ? CKPT_ELIMIT : CKPT_EINVAL, "a subarray has 1 to %d dimensions",
                          CKPT_DEPTH_MAX);
    if (order != CKPT_ORDER_C && order != CKPT_ORDER_FORTRAN)
        return ckpt__fail(CKPT_EINVAL, "the order is neither CKPT_ORDER_C nor CKPT_ORDER_FORTRAN");
    const int64_t *sizes = numbers + 1, *subsizes = sizes + ndims, *starts = subsizes + ndims;
    for (int i = 0; i < ndims; i++)
        if (starts[i] + subsizes[i] > sizes[i])
            return ckpt__fail(CKPT_EINVAL,
                              "in dimension %d, %" PRId64 " elements from index %" PRId64
                              " do not fit in %" PRId64,
                              i, subsizes[i], starts[i], sizes[i]);
    return CKPT_OK;
}

int ckpt__recipe_check(const ckpt__recipe *recipe)
{
    int rc = CKPT_OK;
    if (!has_right_counts(recipe))
        return ckpt__fail(CKPT_EINVAL, "the arguments fit no constructor");
    for (size_t i = 0; i < recipe->envelope.numbers; i++) {
        int64_t least = may_be_negative(recipe, i) ? -CKPT__SIZE_MAX : 0;
        if (recipe->numbers[i] < least || recipe->numbers[i] > CKPT__SIZE_MAX)
            return ckpt__too_large();
    }
    for (size_t i = 0; rc == CKPT_OK && i < recipe->envelope.names; i++)
        rc = ckpt__check_name(recipe->names[i]);
    for (size_t i = 0; rc == CKPT_OK && i < recipe->envelope.types; i++)
        if ((rc = ckpt__type_check(recipe->types[i])) < 0 && recipe->envelope.names)
            ckpt__add_context("field '%s'", recipe->names[i]);
    if (rc == CKPT_OK && recipe->envelope.combiner == CKPT_COMBINER_SUBARRAY)
        rc = check_subarray(recipe->numbers);
    return rc;
}
