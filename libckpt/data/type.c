/* The life of a derived type: made from a recipe, counted, and freed. */
#include "libckpt/data/node.h"

#include <stdatomic.h>
#include <stdckdint.h>
#include <stdlib.h>
#include <string.h>

/* No address is this low, so anything below it was meant as a built-in's number. */
enum { LOWEST_ADDRESS = 4096 };

typedef union allocation {
    union allocation *next;
    max_align_t alignment;
} allocation;

int ckpt__type_check(const ckpt_type *type)
{
    if (ckpt__is_builtin(type) || (uintptr_t)type >= LOWEST_ADDRESS)
        return CKPT_OK;
    if (!type)
        return ckpt__fail(CKPT_EINVAL, "the type is NULL");
    return ckpt__fail(CKPT_EINVAL, "this version of libckpt has no built-in type number %zu",
                      (size_t)type);
}

void *ckpt__type_allocate(ckpt_type *type, const void *from, size_t size)
{
    allocation *header = calloc(1, sizeof *header + size);
    if (!header)
        return nullptr;
    header->next = type->allocations;
    type->allocations = header;
    return from ? memcpy(header + 1, from, size) : header + 1;
}

const ckpt_type *ckpt_type_retain(const ckpt_type *type)
{
    if ((uintptr_t)type >= LOWEST_ADDRESS)
        atomic_fetch_add_explicit(&((ckpt_type *)type)->references, 1, memory_order_relaxed);
    return type;
}

void ckpt_type_release(const ckpt_type *type)
{
    ckpt_type *node = (ckpt_type *)type;
    if ((uintptr_t)type < LOWEST_ADDRESS || atomic_fetch_sub(&node->references, 1) > 1)
        return;
    for (size_t i = 0; node->recipe.types && i < node->recipe.envelope.types; i++)
        ckpt_type_release(node->recipe.types[i]);
    ckpt_type_release(node->box);
    for (allocation *header = node->allocations, *next; header; header = next) {
        next = header->next;
        free(header);
    }
    free(node);
}

static int keep_recipe(ckpt_type *type, const ckpt__recipe *recipe)
{
    ckpt_envelope n = recipe->envelope;
    int64_t *numbers = ckpt__type_allocate(type, recipe->numbers, n.numbers * sizeof *numbers);
    const ckpt_type **types = ckpt__type_allocate(type, recipe->types, n.types * sizeof(void *));
    const char **names = ckpt__type_allocate(type, nullptr, n.names * sizeof *names);
    if (!numbers || !types || !names)
        return ckpt__no_memory();
    for (size_t i = 0; i < n.names; i++)
        if (!(names[i] = ckpt__type_allocate(type, recipe->names[i], strlen(recipe->names[i]) + 1)))
            return ckpt__no_memory();
    for (size_t i = 0; i < n.types; i++)
        ckpt_type_retain(types[i]);
    type->recipe = (ckpt__recipe){n, numbers, types, names};
    return CKPT_OK;
}

/* What a type takes over from its parts, whatever their places. */
static int inherit(ckpt_type *type)
{
    type->flat = true;
    type->alignment = 1;
    type->all_fields = type->recipe.envelope.names;
    for (size_t i = 0; i < type->recipe.envelope.types; i++) {
        const ckpt_type *part = ckpt__node(type->recipe.types[i]);
        type->flat &= part->flat;
        type->all_fields += part->all_fields;
        if (type->depth < part->depth)
            type->depth = part->depth;
        if (type->alignment < part->alignment)
            type->alignment = part->alignment;
    }
    return type->all_fields > CKPT_FIELDS_MAX ? ckpt__too_many_fields() : CKPT_OK;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp((*(const ckpt_field *const *)a)->name, (*(const ckpt_field *const *)b)->name);
}

const ckpt_field *ckpt__type_field(const ckpt_type *type, const char *name)
{
    const ckpt_field *key = &(ckpt_field){.name = name};
    const ckpt_field *const *found =
        bsearch(&key, type->by_name, type->nfields, sizeof(void *), compare_names);
    return found ? *found : nullptr;
}

static int index_fields(ckpt_type *type)
{
    size_t n = type->recipe.envelope.names, start = 0;
    const int64_t *counts = type->recipe.numbers + 1, *offsets = counts + n;
    ckpt_field *fields = ckpt__type_allocate(type, nullptr, n * sizeof *fields);
    ckpt__place *members = ckpt__type_allocate(type, nullptr, n * sizeof *members);
    type->by_name = ckpt__type_allocate(type, nullptr, n * sizeof(void *));
    if (!fields || !members || !type->by_name)
        return ckpt__no_memory();
    for (size_t i = 0; i < n; i++) {
        uint64_t bytes;
        fields[i] = (ckpt_field){type->recipe.names[i], (size_t)offsets[i], (size_t)counts[i],
                                 type->recipe.types[i]};
        if (ckpt__type_bytes(fields[i].type, fields[i].count, &bytes) < 0)
            return ckpt__context(CKPT_ELIMIT, "field '%s'", fields[i].name);
        type->by_name[i] = &fields[i];
        if (bytes)
            members[type->nmembers++] = (ckpt__place){i, start};
        start += bytes;
    }
    type->fields = fields;
    type->members = members;
    type->nfields = n;
    return CKPT_OK;
}

static int set_up_struct(ckpt_type *type)
{
    int rc = index_fields(type);
    if (rc < 0)
        return rc;
    qsort(type->by_name, type->nfields, sizeof(void *), compare_names);
    for (size_t i = 1; i < type->nfields; i++)
        if (compare_names(&type->by_name[i - 1], &type->by_name[i]) == 0)
            return ckpt__fail(CKPT_EINVAL, "two fields are named '%s'", type->by_name[i]->name);
    type->element = type;
    type->elements = 1;
    type->kind = CKPT__CLASS_STRUCT;
    return ckpt__signature_build(type);
}

/* NOLINTBEGIN(clang-analyzer-security.ArrayBound): the combiner fixes how many numbers there are */
static int set_up_custom(ckpt_type *type)
{
    type->element = type;
    type->elements = type->size = 1;
    type->extent = type->end = type->recipe.numbers[0];
    type->alignment = alignof(void *);
    type->flat = false;
    type->name = type->recipe.names[0];
    type->kind = CKPT__CLASS_VARIABLE;
    type->methods = &ckpt__custom_methods;
    return ckpt__signature_build(type);
}

static int build(const ckpt__recipe *recipe, ckpt_type **result);

/* Nests one vector for each dimension, the fastest first. */
static int set_up_subarray(ckpt_type *type)
{
    int64_t ndims = type->recipe.numbers[0];
    const int64_t *sizes = type->recipe.numbers + 1, *subsizes = sizes + ndims;
    const int64_t *starts = subsizes + ndims;
    type->box = ckpt_type_retain(type->recipe.types[0]);
    type->extent = ckpt__node(type->box)->extent;
    for (int64_t i = 0; i < ndims; i++) {
        int64_t dim = starts[ndims] == CKPT_ORDER_C ? ndims - 1 - i : i, stride = type->extent;
        if (ckd_mul(&type->extent, stride, sizes[dim]) || type->extent > CKPT__SIZE_MAX)
            return ckpt__too_large();
        type->box_offset += starts[dim] * stride;
        ckpt__recipe row = {{CKPT_COMBINER_HVECTOR, 3, 1, 0},
                            (int64_t[]){subsizes[dim], 1, stride},
                            &type->box,
                            nullptr};
        ckpt_type *box;
        int rc = type->box_offset > CKPT__SIZE_MAX ? ckpt__too_large() : build(&row, &box);
        if (rc != CKPT_OK)
            return rc;
        box->depth = 0; /* the subarray counts as one level */
        ckpt_type_release(type->box);
        type->box = box;
    }
    return CKPT_OK;
}
/* NOLINTEND(clang-analyzer-security.ArrayBound) */

static int set_up(ckpt_type *type)
{
    int rc = CKPT_OK;
    ckpt_combiner combiner = type->recipe.envelope.combiner;
    type->name = ckpt__combiner_name(combiner);
    if (++type->depth > CKPT_DEPTH_MAX)
        return ckpt__too_deep();
    if (combiner == CKPT_COMBINER_CUSTOM)
        return set_up_custom(type);
    if (combiner == CKPT_COMBINER_STRUCT)
        rc = set_up_struct(type);
    if (combiner == CKPT_COMBINER_SUBARRAY)
        rc = set_up_subarray(type);
    if (rc == CKPT_OK)
        rc = ckpt__type_measure(type);
    return rc == CKPT_OK && type->flat ? ckpt__plan_compile(type) : rc;
}

static int build(const ckpt__recipe *recipe, ckpt_type **result)
{
    ckpt_type *type = calloc(1, sizeof *type);
    if (!type)
        return ckpt__no_memory();
    atomic_init(&type->references, 1);
    int rc;
    if ((rc = keep_recipe(type, recipe)) < 0 || (rc = inherit(type)) < 0 ||
        (rc = set_up(type)) < 0) {
        ckpt_type_release(type);
        return rc;
    }
    *result = type;
    return CKPT_OK;
}

int ckpt__type_make(const ckpt__recipe *recipe, ckpt_type **type)
{
    *type = nullptr;
    int rc = ckpt__recipe_check(recipe);
    return rc < 0 ? rc : build(recipe, type);
}
