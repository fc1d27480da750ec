/* Types as bytes: signatures and descriptions, as docs/types.md lays them out. Both are read back
 * through the constructors' own checks, and allocate in step with the bytes that are there. */
#include "libckpt/data/bytes.h"
#include "libckpt/data/node.h"

#include <stdlib.h>

/* A tag below this is a built-in's number; from here on it is this plus a combiner. */
enum { DERIVED = 64 };

static int put_fields(ckpt_buffer *buffer, const ckpt_type *type)
{
    int rc = ckpt__put_number(buffer, type->nfields);
    for (size_t i = 0; rc == CKPT_OK && i < type->nfields; i++) {
        const ckpt_field *field = &type->fields[i];
        const ckpt_type *element = ckpt__element(field->type);
        if ((rc = ckpt__put_string(buffer, field->name)) == CKPT_OK &&
            (rc = ckpt__put_number(buffer, ckpt__array_form(field->type, field->count).count)) ==
                CKPT_OK)
            rc = ckpt__put(buffer, element->signature, element->signature_size);
    }
    return rc;
}

int ckpt__signature_build(ckpt_type *type)
{
    ckpt_buffer buffer = {};
    int rc = ckpt__put_number(&buffer, DERIVED + type->recipe.envelope.combiner);
    if (rc == CKPT_OK)
        rc = type->methods ? ckpt__put_string(&buffer, type->name) : put_fields(&buffer, type);
    if (rc == CKPT_OK && !(type->signature = ckpt__type_allocate(type, buffer.bytes, buffer.size)))
        rc = ckpt__no_memory();
    type->signature_size = buffer.size;
    ckpt__buffer_destroy(&buffer);
    return rc;
}

/* A constructor's refusal means here that the bytes are wrong. */
static int accept(int rc, ckpt_type *made, const ckpt_type **type)
{
    *type = made;
    return rc == CKPT_EINVAL ? ckpt__context(CKPT_EDAMAGED, "the buffer is damaged") : rc;
}

/* Gives a built-in in *type, or else nullptr and the combiner. */
static int take_tag(ckpt_buffer *reader, unsigned depth, const ckpt_type **type,
                    ckpt_combiner *combiner)
{
    uint64_t tag;
    *type = nullptr;
    int rc = ckpt__take_number(reader, &tag);
    if (rc < 0)
        return rc;
    if (ckpt__is_builtin(CKPT_BUILTIN(tag))) {
        *type = CKPT_BUILTIN(tag);
        return CKPT_OK;
    }
    if (tag <= DERIVED || tag > DERIVED + CKPT_COMBINER_CUSTOM)
        return ckpt__damaged("it names an unknown type");
    *combiner = (ckpt_combiner)(tag - DERIVED);
    return depth < CKPT_DEPTH_MAX ? CKPT_OK : ckpt__too_deep();
}

/* Appends to an array that lives in a buffer, so that a false length allocates nothing. */
#define PUSH(array, value) ckpt__put(array, &(value), sizeof(value))

static int read_signature(ckpt_buffer *reader, unsigned depth, const ckpt_type **element);

/* Places the field where a C compiler would, and moves *end past it. */
static int read_field(ckpt_buffer *reader, unsigned depth, ckpt_field *field, size_t *end)
{
    uint64_t bytes;
    int rc;
    if ((rc = ckpt__take_string(reader, (char **)&field->name)) < 0 ||
        (rc = ckpt__take_number(reader, &field->count)) < 0 ||
        (rc = read_signature(reader, depth + 1, &field->type)) < 0 ||
        (rc = ckpt__type_bytes(field->type, field->count, &bytes)) < 0)
        return rc;
    const ckpt_type *node = ckpt__node(field->type);
    field->offset = (*end + node->alignment - 1) & -node->alignment;
    *end = field->offset + field->count * (size_t)node->extent;
    return *end > CKPT__SIZE_MAX ? ckpt__too_large() : CKPT_OK;
}

static void free_field(const ckpt_field *field)
{
    free((char *)field->name);
    ckpt_type_release(field->type);
}

static int read_fields(ckpt_buffer *reader, unsigned depth, ckpt_buffer *fields, size_t *extent)
{
    uint64_t n;
    size_t alignment = 1;
    int rc = ckpt__take_number(reader, &n);
    if (rc == CKPT_OK && n > CKPT_FIELDS_MAX)
        return ckpt__too_many_fields();
    for (size_t i = 0; rc == CKPT_OK && i < n; i++) {
        ckpt_field field = {};
        if ((rc = read_field(reader, depth, &field, extent)) < 0 || (rc = PUSH(fields, field)) < 0)
            free_field(&field);
        else if (alignment < ckpt__node(field.type)->alignment)
            alignment = ckpt__node(field.type)->alignment;
    }
    *extent = (*extent + alignment - 1) & -alignment;
    return rc;
}

static int read_struct(ckpt_buffer *reader, unsigned depth, const ckpt_type **element)
{
    ckpt_buffer array = {};
    ckpt_type *made = nullptr;
    size_t extent = 0;
    int rc = read_fields(reader, depth, &array, &extent);
    const ckpt_field *fields = (void *)array.bytes;
    size_t n = array.size / sizeof *fields;
    if (rc == CKPT_OK)
        rc = ckpt_type_struct(fields, n, extent, &made);
    for (size_t i = 0; i < n; i++)
        free_field(&fields[i]);
    ckpt__buffer_destroy(&array);
    return accept(rc, made, element);
}

/* A custom value is packed just as a buffer is, so a buffer can stand in for it. */
static int read_custom(ckpt_buffer *reader, const ckpt_type **element)
{
    char *name;
    ckpt_type *made = nullptr;
    int64_t extent = sizeof(ckpt_buffer *);
    int rc = ckpt__take_string(reader, &name);
    ckpt__recipe recipe = {{CKPT_COMBINER_CUSTOM, 1, 0, 1}, &extent, nullptr, (const char **)&name};
    if (rc == CKPT_OK && (rc = ckpt__type_make(&recipe, &made)) == CKPT_OK)
        made->methods = &ckpt__buffer_methods;
    free(name);
    return accept(rc, made, element);
}

static int read_signature(ckpt_buffer *reader, unsigned depth, const ckpt_type **element)
{
    ckpt_combiner combiner = CKPT_COMBINER_BUILTIN;
    int rc = take_tag(reader, depth, element, &combiner);
    if (rc < 0 || *element)
        return rc;
    if (combiner == CKPT_COMBINER_STRUCT)
        return read_struct(reader, depth, element);
    if (combiner == CKPT_COMBINER_CUSTOM)
        return read_custom(reader, element);
    return ckpt__damaged("it names an unknown type");
}

int ckpt__signature_read(ckpt_buffer *reader, const ckpt_type **element)
{
    return read_signature(reader, 0, element);
}

int ckpt__description_write(ckpt_buffer *buffer, const ckpt_type *type)
{
    if (ckpt__is_builtin(type))
        return ckpt__put_number(buffer, (uintptr_t)type);
    const ckpt__recipe *recipe = &type->recipe;
    ckpt_envelope n = recipe->envelope;
    const uint64_t head[] = {DERIVED + n.combiner, n.numbers, n.names, n.types};
    int rc = CKPT_OK;
    for (size_t i = 0; rc == CKPT_OK && i < CKPT__COUNT(head); i++)
        rc = ckpt__put_number(buffer, head[i]);
    for (size_t i = 0; rc == CKPT_OK && i < n.numbers; i++) {
        uint64_t doubled = (uint64_t)recipe->numbers[i] << 1;
        rc = ckpt__put_number(buffer, recipe->numbers[i] < 0 ? ~doubled : doubled);
    }
    for (size_t i = 0; rc == CKPT_OK && i < n.names; i++)
        rc = ckpt__put_string(buffer, recipe->names[i]);
    for (size_t i = 0; rc == CKPT_OK && i < n.types; i++)
        rc = ckpt__description_write(buffer, recipe->types[i]);
    return rc;
}

/* A recipe's three arrays while they are read. */
typedef struct {
    ckpt_buffer numbers, names, types;
} arguments;

static int read_description(ckpt_buffer *reader, unsigned depth, const ckpt_type **type);

static int read_arguments(ckpt_buffer *reader, unsigned depth, ckpt_envelope *n, arguments *found)
{
    int rc;
    if ((rc = ckpt__take_number(reader, &n->numbers)) < 0 ||
        (rc = ckpt__take_number(reader, &n->names)) < 0 ||
        (rc = ckpt__take_number(reader, &n->types)) < 0)
        return rc;
    if (n->names > CKPT_FIELDS_MAX || n->types > CKPT_FIELDS_MAX)
        return ckpt__too_many_fields();
    for (size_t i = 0; rc == CKPT_OK && i < n->numbers; i++) {
        uint64_t number;
        rc = ckpt__take_number(reader, &number);
        number = number & 1 ? ~(number >> 1) : number >> 1;
        rc = rc < 0 ? rc : PUSH(&found->numbers, number);
    }
    for (size_t i = 0; rc == CKPT_OK && i < n->names; i++) {
        char *name;
        if ((rc = ckpt__take_string(reader, &name)) < 0 || (rc = PUSH(&found->names, name)) < 0)
            free(name);
    }
    for (size_t i = 0; rc == CKPT_OK && i < n->types; i++) {
        const ckpt_type *part[1];
        if ((rc = read_description(reader, depth + 1, part)) < 0 ||
            (rc = PUSH(&found->types, part)) < 0)
            ckpt_type_release(*part);
    }
    return rc;
}

static int read_description(ckpt_buffer *reader, unsigned depth, const ckpt_type **type)
{
    ckpt_envelope n = {};
    int rc = take_tag(reader, depth, type, &n.combiner);
    if (rc < 0 || *type)
        return rc;
    arguments found = {};
    ckpt_type *made = nullptr;
    rc = read_arguments(reader, depth, &n, &found);
    ckpt__recipe recipe = {n, (void *)found.numbers.bytes, (void *)found.types.bytes,
                           (void *)found.names.bytes};
    if (rc == CKPT_OK)
        rc = ckpt__type_make(&recipe, &made);
    for (size_t i = 0; i < found.names.size / sizeof(void *); i++)
        free((char *)recipe.names[i]);
    for (size_t i = 0; i < found.types.size / sizeof(void *); i++)
        ckpt_type_release(recipe.types[i]);
    ckpt__buffer_destroy(&found.numbers);
    ckpt__buffer_destroy(&found.names);
    ckpt__buffer_destroy(&found.types);
    return accept(rc, made, type);
}

int ckpt__description_read(ckpt_buffer *reader, const ckpt_type **type)
{
    return read_description(reader, 0, type);
}
