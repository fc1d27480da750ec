/* The public constructors, which turn their arguments into a recipe, and the way back. */
#include "libckpt/data/node.h"

#include <stdlib.h>
#include <string.h>

/* Some of a recipe's numbers, as an array of size_t or ptrdiff_t. */
typedef struct {
    const void *numbers;
    size_t count;
} span;

/* A list of spans and its length. */
#define SPANS(...) (const span[]){__VA_ARGS__}, sizeof((const span[]){__VA_ARGS__}) / sizeof(span)

static int refuse(int code, ckpt_combiner combiner, ckpt_type **type)
{
    if (type)
        *type = nullptr;
    return ckpt__context(code, "cannot make a type with ckpt_type_%s",
                         ckpt__combiner_name(combiner));
}

static int make(const ckpt__recipe *recipe, ckpt_type **type)
{
    int rc = type ? ckpt__type_make(recipe, type)
                  : ckpt__fail(CKPT_EINVAL, "the place for the result is NULL");
    return rc < 0 ? refuse(rc, recipe->envelope.combiner, type) : rc;
}

static int join(const span *spans, size_t n, int64_t **numbers, size_t *count)
{
    *count = 0;
    for (size_t i = 0; i < n; i++) {
        if (spans[i].count > CKPT__SIZE_MAX / sizeof **numbers)
            return ckpt__too_large();
        if (spans[i].count && !spans[i].numbers)
            return ckpt__fail(CKPT_EINVAL, "an array is NULL");
        *count += spans[i].count;
    }
    int64_t *to = *numbers = malloc((*count + 1) * sizeof *to);
    if (!to)
        return ckpt__no_memory();
    for (size_t i = 0; i < n; i++)
        if (spans[i].count)
            to = mempcpy(to, spans[i].numbers, spans[i].count * sizeof *to);
    return CKPT_OK;
}

static int derive(ckpt_combiner combiner, const span *spans, size_t n, const ckpt_type *base,
                  ckpt_type **type)
{
    int64_t *numbers = nullptr;
    size_t count;
    int rc = join(spans, n, &numbers, &count);
    if (rc != CKPT_OK)
        return refuse(rc, combiner, type);
    rc = make(&(ckpt__recipe){{combiner, count, 1, 0}, numbers, &base, nullptr}, type);
    free(numbers);
    return rc;
}

int ckpt_type_contiguous(size_t count, const ckpt_type *base, ckpt_type **type)
{
    return derive(CKPT_COMBINER_CONTIGUOUS, SPANS({&count, 1}), base, type);
}

int ckpt_type_vector(size_t count, size_t block, ptrdiff_t stride, const ckpt_type *base,
                     ckpt_type **type)
{
    return derive(CKPT_COMBINER_VECTOR, SPANS({&count, 1}, {&block, 1}, {&stride, 1}), base, type);
}

int ckpt_type_hvector(size_t count, size_t block, ptrdiff_t stride, const ckpt_type *base,
                      ckpt_type **type)
{
    return derive(CKPT_COMBINER_HVECTOR, SPANS({&count, 1}, {&block, 1}, {&stride, 1}), base, type);
}

int ckpt_type_indexed(size_t count, const size_t *blocks, const ptrdiff_t *displacements,
                      const ckpt_type *base, ckpt_type **type)
{
    return derive(CKPT_COMBINER_INDEXED,
                  SPANS({&count, 1}, {blocks, count}, {displacements, count}), base, type);
}

int ckpt_type_hindexed(size_t count, const size_t *blocks, const ptrdiff_t *displacements,
                       const ckpt_type *base, ckpt_type **type)
{
    return derive(CKPT_COMBINER_HINDEXED,
                  SPANS({&count, 1}, {blocks, count}, {displacements, count}), base, type);
}

int ckpt_type_indexed_block(size_t count, size_t block, const ptrdiff_t *displacements,
                            const ckpt_type *base, ckpt_type **type)
{
    return derive(CKPT_COMBINER_INDEXED_BLOCK,
                  SPANS({&count, 1}, {&block, 1}, {displacements, count}), base, type);
}

int ckpt_type_subarray(size_t ndims, const size_t *sizes, const size_t *subsizes,
                       const size_t *starts, ckpt_order order, const ckpt_type *base,
                       ckpt_type **type)
{
    size_t wide_order = order;
    return derive(
        CKPT_COMBINER_SUBARRAY,
        SPANS({&ndims, 1}, {sizes, ndims}, {subsizes, ndims}, {starts, ndims}, {&wide_order, 1}),
        base, type);
}

int ckpt_type_resized(const ckpt_type *base, ptrdiff_t lower_bound, size_t extent, ckpt_type **type)
{
    return derive(CKPT_COMBINER_RESIZED, SPANS({&lower_bound, 1}, {&extent, 1}), base, type);
}

int ckpt_type_dup(const ckpt_type *base, ckpt_type **type)
{
    return derive(CKPT_COMBINER_DUP, nullptr, 0, base, type);
}

int ckpt_type_struct(const ckpt_field *fields, size_t n, size_t extent, ckpt_type **type)
{
    if (n > CKPT_FIELDS_MAX)
        return refuse(ckpt__too_many_fields(), CKPT_COMBINER_STRUCT, type);
    if (n && !fields)
        return refuse(ckpt__fail(CKPT_EINVAL, "the fields are NULL"), CKPT_COMBINER_STRUCT, type);
    int64_t *numbers = malloc((4 * n + 2) * sizeof *numbers); /* the types and names follow */
    if (!numbers)
        return refuse(ckpt__no_memory(), CKPT_COMBINER_STRUCT, type);
    const ckpt_type **types = (void *)(numbers + 2 * n + 2);
    const char **names = (void *)(types + n);
    numbers[0] = (int64_t)n;
    numbers[1 + 2 * n] = (int64_t)extent;
    for (size_t i = 0; i < n; i++) {
        numbers[1 + i] = (int64_t)fields[i].count;
        numbers[1 + n + i] = (int64_t)fields[i].offset;
        types[i] = fields[i].type;
        names[i] = fields[i].name;
    }
    ckpt__recipe recipe = {{CKPT_COMBINER_STRUCT, 2 * n + 2, n, n}, numbers, types, names};
    int rc = make(&recipe, type);
    free(numbers);
    return rc;
}

int ckpt_type_custom(const char *name, size_t extent, const ckpt_callbacks *callbacks,
                     ckpt_type **type)
{
    if (!callbacks || !callbacks->pack || !callbacks->unpack)
        return refuse(ckpt__fail(CKPT_EINVAL, "it needs the callbacks pack and unpack"),
                      CKPT_COMBINER_CUSTOM, type);
    int64_t number = (int64_t)extent;
    int rc = make(&(ckpt__recipe){{CKPT_COMBINER_CUSTOM, 1, 0, 1}, &number, nullptr, &name}, type);
    if (rc == CKPT_OK)
        (*type)->callbacks = *callbacks;
    return rc;
}

int ckpt_type_envelope(const ckpt_type *type, ckpt_envelope *envelope)
{
    int rc = envelope ? ckpt__type_check(type) : ckpt__fail(CKPT_EINVAL, "the envelope is NULL");
    if (rc == CKPT_OK)
        *envelope = ckpt__node(type)->recipe.envelope;
    return rc;
}

static bool lacks_room(const void *array, size_t room, size_t needed)
{
    return needed != 0 && (!array || room < needed);
}

int ckpt_type_contents(const ckpt_type *type, int64_t *numbers, size_t number_room,
                       const ckpt_type **types, size_t type_room, const char **names,
                       size_t name_room)
{
    int rc = ckpt__type_check(type);
    if (rc < 0)
        return rc;
    ckpt_envelope n = ckpt__node(type)->recipe.envelope;
    if (n.combiner == CKPT_COMBINER_BUILTIN)
        return ckpt__fail(CKPT_EINVAL, "%s is built in, and has no contents", ckpt_type_name(type));
    if (lacks_room(numbers, number_room, n.numbers) || lacks_room(types, type_room, n.types) ||
        lacks_room(names, name_room, n.names))
        return ckpt__fail(CKPT_ESPACE,
                          "the contents need room for %zu numbers, %zu types and %zu names",
                          n.numbers, n.types, n.names);
    for (size_t i = 0; i < n.numbers; i++)
        numbers[i] = type->recipe.numbers[i];
    for (size_t i = 0; i < n.types; i++)
        types[i] = ckpt_type_retain(type->recipe.types[i]);
    for (size_t i = 0; i < n.names; i++)
        names[i] = type->recipe.names[i];
    return CKPT_OK;
}
