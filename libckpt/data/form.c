/* What a type tells about itself. */
#include "libckpt/data/node.h"

#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

/* The public getters cannot fail, so they take a bad type for one that holds nothing. */
static const ckpt_type *node_or_null(const ckpt_type *type)
{
    return ckpt__node(ckpt__type_check(type) == CKPT_OK ? type : CKPT_NULL);
}

size_t ckpt_type_size(const ckpt_type *type)
{
    const ckpt_type *node = node_or_null(type);
    return node->flat ? node->size : 0;
}

size_t ckpt_type_extent(const ckpt_type *type)
{
    return (size_t)node_or_null(type)->extent;
}

ptrdiff_t ckpt_type_lower_bound(const ckpt_type *type)
{
    return node_or_null(type)->lower;
}

const char *ckpt_type_name(const ckpt_type *type)
{
    return node_or_null(type)->name;
}

bool ckpt__type_is_flat(const ckpt_type *type)
{
    return ckpt__node(type)->flat;
}

bool ckpt__type_is_dense(const ckpt_type *type)
{
    return ckpt__node(type)->dense;
}

ckpt__form ckpt__type_form(const ckpt_type *type)
{
    const ckpt_type *node = ckpt__node(type), *element = ckpt__element(type);
    return (ckpt__form){node->element, node->elements, element->kind,
                        element->flat ? element->size : 0};
}

size_t ckpt__type_members(const ckpt_type *type)
{
    return ckpt__element(type)->nmembers;
}

ckpt__form ckpt__array_form(const ckpt_type *type, uint64_t count)
{
    ckpt__form form = ckpt__type_form(type);
    form.count *= count;
    return form;
}

ckpt__member ckpt__type_member(const ckpt_type *type, size_t index)
{
    const ckpt_type *element = ckpt__element(type);
    const ckpt__place *place = element->members ? &element->members[index] : nullptr;
    const ckpt_field *field = &element->fields[place ? place->field : index];
    return (ckpt__member){field->name, place ? place->start : field->offset,
                          ckpt__array_form(field->type, field->count)};
}

typedef struct {
    ckpt__leaf leaf;
    char name[(CKPT_DEPTH_MAX + 1) * (CKPT_NAME_MAX + 1)];
    ckpt__leaf_fn *visit;
    void *context;
} leaf_walk;

static int visit_member(leaf_walk *walk, ckpt__form form, uint64_t offset, char *name_end)
{
    ckpt__leaf *leaf = &walk->leaf;
    if (form.count == 0 || form.width == 0)
        return 0;
    if (form.kind != CKPT__CLASS_STRUCT) {
        leaf->form = form;
        leaf->offset = offset;
        return walk->visit(walk->context, leaf);
    }
    int rc = 0;
    leaf->loops[leaf->nloops].count = form.count;
    leaf->loops[leaf->nloops].stride = form.width;
    leaf->nloops += form.count > 1;
    leaf->repeats *= form.count;
    if (name_end > walk->name)
        *name_end++ = '.';
    for (size_t i = 0; rc == 0 && i < ckpt__type_members(form.element); i++) {
        ckpt__member member = ckpt__type_member(form.element, i);
        rc = visit_member(walk, member.form, offset + member.offset, stpcpy(name_end, member.name));
    }
    leaf->repeats /= form.count;
    leaf->nloops -= form.count > 1;
    return rc;
}

int ckpt__type_leaves(const ckpt_type *type, ckpt__leaf_fn *visit, void *context)
{
    leaf_walk walk = {
        .leaf = {.name = walk.name, .repeats = 1}, .visit = visit, .context = context};
    return visit_member(&walk, ckpt__type_form(ckpt__node(type)->element), 0, walk.name);
}

uint64_t ckpt__leaf_offset(const ckpt__leaf *leaf, uint64_t repeat)
{
    uint64_t offset = leaf->offset;
    for (size_t i = leaf->nloops; i-- > 0; repeat /= leaf->loops[i].count)
        offset += repeat % leaf->loops[i].count * leaf->loops[i].stride;
    return offset;
}

typedef struct {
    char *text;
    size_t length; /* may pass the room */
} text_line;

CKPT__PRINTF(2) static void add(text_line *line, const char *format, ...)
{
    if (line->length >= CKPT__TYPE_TEXT)
        return;
    va_list arguments;
    va_start(arguments, format);
    line->length += (size_t)vsnprintf(line->text + line->length, CKPT__TYPE_TEXT - line->length,
                                      format, arguments);
    va_end(arguments);
}

static void add_form(text_line *line, ckpt__form form)
{
    if (form.kind == CKPT__CLASS_STRUCT && !ckpt__is_builtin(form.element)) {
        add(line, "{");
        for (size_t i = 0; i < form.element->nmembers && line->length < CKPT__TYPE_TEXT; i++) {
            ckpt__member member = ckpt__type_member(form.element, i);
            add(line, "%s%s: ", i ? ", " : "", member.name);
            add_form(line, member.form);
        }
        add(line, "}");
    } else {
        add(line, "%s", ckpt_type_name(form.element));
    }
    if (form.count != 1)
        add(line, "[%" PRIu64 "]", form.count);
}

char *ckpt__form_text(ckpt__form form, char text[CKPT__TYPE_TEXT])
{
    text_line line = {text, 0};
    add_form(&line, form);
    if (line.length >= CKPT__TYPE_TEXT) {
        size_t cut = CKPT__TYPE_TEXT - sizeof "...";
        while ((text[cut] & 0xc0) == 0x80) /* not inside a character */
            cut--;
        memcpy(text + cut, "...", sizeof "...");
    }
    return text;
}

char *ckpt__type_text(const ckpt_type *type, char text[CKPT__TYPE_TEXT])
{
    return ckpt__form_text(ckpt__type_form(type), text);
}
