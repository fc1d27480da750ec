/* A type's insides, for this folder alone. */
#ifndef CKPT_DATA_NODE_H
#define CKPT_DATA_NODE_H

#include "libckpt/data/buffer.h"
#include "libckpt/data/error.h"
#include "libckpt/data/plan.h"
#include "libckpt/data/type.h"

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ && sizeof(size_t) == 8,
              "scalars are packed as they lie in memory");

/* The bound on every size and offset. It leaves room to add a few without overflow. */
#define CKPT__SIZE_MAX (INT64_C(1) << 60)

#define ckpt__too_deep() ckpt__fail(CKPT_ELIMIT, "nested more than %d deep", CKPT_DEPTH_MAX)
#define ckpt__too_large() \
    ckpt__fail(CKPT_ELIMIT, "a count, size or offset passes 2^60, or a count is negative")
#define ckpt__too_many_fields() \
    ckpt__fail(CKPT_ELIMIT, "more than %d fields; give repeated ones a count", CKPT_FIELDS_MAX)

enum { CKPT__BUILTINS = 35 };

/* A constructor's arguments, as ckpt_type_contents returns them. */
typedef struct {
    ckpt_envelope envelope;
    const int64_t *numbers;
    const ckpt_type *const *types;
    const char *const *names;
} ckpt__recipe;

/* How to treat one value of a type that holds pointers. Packed, each is one blob (bytes.h). */
typedef struct {
    int (*pack)(const ckpt_type *type, ckpt_buffer *buffer, const void *value);
    int (*unpack)(const ckpt_type *type, ckpt_buffer *blob, void *value);
    int (*copy)(const ckpt_type *type, void *to, const void *from, unsigned depth);
    int (*compare)(const ckpt_type *type, const void *a, const void *b, unsigned depth, int *order);
    void (*release)(const ckpt_type *type, void *value);
} ckpt__methods;

extern const ckpt__methods ckpt__string_methods, ckpt__byte_object_methods, ckpt__type_methods,
    ckpt__buffer_methods, ckpt__keyed_methods, ckpt__custom_methods;

/* A field that holds something. Loops over values visit only these, or a struct with thousands of
 * empty fields would turn a few stored bytes into hours. */
typedef struct {
    size_t field;
    size_t start; /* packed */
} ckpt__place;

struct ckpt_type {
    /* The packed form. */
    const ckpt_type *element; /* a built-in's number, or a struct or custom type within this one */
    uint64_t elements;
    size_t size; /* if not flat, the least that it can be */
    bool flat, dense;
    ckpt__class kind; /* of an element */
    ckpt__plan plan;  /* if flat */

    /* Memory. Data lies in [first, end), whatever the extent says. */
    ptrdiff_t lower, extent, first, end;
    size_t alignment;

    /* Of an element. */
    const char *name;
    const ckpt_type *alias; /* the built-in that this one agrees with, if any */
    const unsigned char *signature;
    size_t signature_size;
    const ckpt__methods *methods;
    ckpt_callbacks callbacks;

    /* Of a struct. */
    const ckpt_field *fields;
    size_t nfields;
    const ckpt_field **by_name;
    const ckpt__place *members; /* nullptr in built-ins, which have no padding or empty field */
    size_t nmembers;

    /* Of a derived type. */
    ckpt__recipe recipe;
    const ckpt_type *box; /* a subarray as nested vectors */
    ptrdiff_t box_offset;
    size_t depth, all_fields;
    _Atomic size_t references;
    void *allocations;
};

extern const ckpt_type ckpt__builtins[CKPT__BUILTINS + 1];

static inline bool ckpt__is_builtin(const ckpt_type *type)
{
    return (uintptr_t)type - 1 < CKPT__BUILTINS;
}

/* The insides of a valid type. For a built-in this is not the type: never hand it out. */
static inline const ckpt_type *ckpt__node(const ckpt_type *type)
{
    return (uintptr_t)type <= CKPT__BUILTINS ? &ckpt__builtins[(uintptr_t)type] : type;
}

static inline const ckpt_type *ckpt__element(const ckpt_type *type)
{
    return ckpt__node(ckpt__node(type)->element);
}

/* Every derived type but a custom one is a list of blocks. */
typedef struct {
    __int128 offset;
    size_t count;
    const ckpt_type *type;
} ckpt__block;

size_t ckpt__blocks(const ckpt_type *type);
ckpt__block ckpt__block_at(const ckpt_type *type, size_t index);
bool ckpt__is_vector(const ckpt_type *type);

/* Checks a recipe, which may come from anywhere, and makes its type from a copy of it. */
int ckpt__type_make(const ckpt__recipe *recipe, ckpt_type **type);
int ckpt__recipe_check(const ckpt__recipe *recipe);
const char *ckpt__combiner_name(ckpt_combiner combiner);
int ckpt__check_name(const char *name);

/* Zeroed memory that lasts as long as the type; a copy of `from` unless that is nullptr. */
void *ckpt__type_allocate(ckpt_type *type, const void *from, size_t size);

/* Works out a new type's bounds and packed form. */
int ckpt__type_measure(ckpt_type *type);

ckpt__form ckpt__array_form(const ckpt_type *type, uint64_t count);
const ckpt_field *ckpt__type_field(const ckpt_type *type, const char *name);

/* A signature says what an element is; a description also says how a type lies in memory. */
int ckpt__signature_build(ckpt_type *type);
int ckpt__signature_read(ckpt_buffer *reader, const ckpt_type **element);
int ckpt__description_write(ckpt_buffer *buffer, const ckpt_type *type);
int ckpt__description_read(ckpt_buffer *reader, const ckpt_type **type);

/* The length of the printable UTF-8 character that starts `text`, or 0. */
size_t ckpt__printable(const char *text, size_t length);

#endif
