/* Matches a stored type to the program's. Where struct fields come in another order, the view is
 * the program's type made again with its fields in the stored order, each at its own offset. */
#include "libckpt/data/node.h"

#include <inttypes.h>
#include <stdckdint.h>
#include <stdlib.h>
#include <string.h>

static int mismatch(ckpt__form stored, ckpt__form mine)
{
    char texts[2][CKPT__TYPE_TEXT];
    return ckpt__fail(CKPT_EMISMATCH, "stored as %s, but the program has %s",
                      ckpt__form_text(stored, texts[0]), ckpt__form_text(mine, texts[1]));
}

static bool is_user_struct(const ckpt_type *element)
{
    return ckpt__node(element)->recipe.envelope.combiner == CKPT_COMBINER_STRUCT;
}

static const ckpt_type *canonical(const ckpt_type *builtin)
{
    return ckpt__node(builtin)->alias ? ckpt__node(builtin)->alias : builtin;
}

static bool same_element(const ckpt_type *a, const ckpt_type *b)
{
    if (ckpt__is_builtin(a) || ckpt__is_builtin(b))
        return canonical(a) == canonical(b);
    return a->signature_size == b->signature_size &&
           memcmp(a->signature, b->signature, a->signature_size) == 0;
}

/* `type` made again around another element of the same bounds. */
static int with_element(const ckpt_type *type, const ckpt_type *element, const ckpt_type **result)
{
    if (type == type->element) {
        *result = ckpt_type_retain(element);
        return CKPT_OK;
    }
    const ckpt_type *base;
    int rc = with_element(type->recipe.types[0], element, &base);
    if (rc < 0)
        return rc;
    ckpt_type *made;
    ckpt__recipe recipe = type->recipe;
    recipe.types = &base;
    rc = ckpt__type_make(&recipe, &made);
    ckpt_type_release(base);
    *result = made;
    return rc;
}

static int check_names(const ckpt_type *stored, const ckpt_type *mine)
{
    const char *lost = nullptr, *added = nullptr;
    for (size_t i = 0; !lost && i < stored->nfields; i++)
        if (!ckpt__type_field(mine, stored->fields[i].name))
            lost = stored->fields[i].name;
    for (size_t i = 0; !added && i < mine->nfields; i++)
        if (!ckpt__type_field(stored, mine->fields[i].name))
            added = mine->fields[i].name;
    if (lost && added)
        return ckpt__fail(
            CKPT_EMISMATCH,
            "the program lacks the stored field '%s', and its field '%s' is not stored", lost,
            added);
    if (lost)
        return ckpt__fail(CKPT_EMISMATCH, "the program lacks the stored field '%s'", lost);
    if (added)
        return ckpt__fail(CKPT_EMISMATCH, "the program's field '%s' is not stored", added);
    return CKPT_OK;
}

static int adapt_field(const ckpt_field *stored, const ckpt_field *mine, ckpt_field *view)
{
    ckpt__form theirs = ckpt__array_form(stored->type, stored->count);
    ckpt__form ours = ckpt__array_form(mine->type, mine->count);
    *view = (ckpt_field){mine->name, mine->offset, mine->count, nullptr};
    int rc = theirs.count == ours.count ? ckpt__type_adapt(stored->type, mine->type, &view->type)
                                        : mismatch(theirs, ours);
    return rc < 0 ? ckpt__context(rc, "field '%s'", mine->name) : rc;
}

static int adapt_struct(const ckpt_type *stored, const ckpt_type *mine, ckpt_type **view)
{
    int rc = check_names(stored, mine);
    if (rc < 0)
        return rc;
    ckpt_field *fields = calloc(stored->nfields + 1, sizeof *fields);
    if (!fields)
        return ckpt__no_memory();
    for (size_t i = 0; rc == CKPT_OK && i < stored->nfields; i++)
        rc = adapt_field(&stored->fields[i], ckpt__type_field(mine, stored->fields[i].name),
                         &fields[i]);
    if (rc == CKPT_OK)
        rc = ckpt_type_struct(fields, stored->nfields, (size_t)mine->extent, view);
    for (size_t i = 0; i < stored->nfields; i++)
        ckpt_type_release(fields[i].type);
    free(fields);
    return rc;
}

int ckpt__type_adapt(const ckpt_type *stored, const ckpt_type *mine, const ckpt_type **view)
{
    const ckpt_type *theirs = ckpt__node(stored)->element, *ours = ckpt__node(mine)->element;
    bool same = same_element(theirs, ours);
    if (view)
        *view = same ? ckpt_type_retain(mine) : nullptr;
    if (same)
        return CKPT_OK;
    if (!is_user_struct(theirs) || !is_user_struct(ours))
        return mismatch(ckpt__type_form(theirs), ckpt__type_form(ours));
    ckpt_type *reordered = nullptr;
    int rc = adapt_struct(theirs, ours, &reordered);
    if (rc == CKPT_OK && view)
        rc = with_element(mine, reordered, view);
    ckpt_type_release(reordered);
    return rc;
}

int ckpt__type_recount(const ckpt_type *stored, uint64_t count, const ckpt_type *mine,
                       uint64_t *my_count)
{
    uint64_t elements, each = ckpt__node(mine)->elements;
    if (ckd_mul(&elements, count, ckpt__node(stored)->elements))
        return ckpt__too_large();
    if (each ? elements % each : elements)
        return ckpt__fail(CKPT_EMISMATCH,
                          "%" PRIu64 " values are stored, but the program's type takes %" PRIu64
                          " at a time",
                          elements, each);
    *my_count = each ? elements / each : 0;
    return CKPT_OK;
}
