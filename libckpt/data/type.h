/* Types as the rest of ckpt sees them: by their packed form.
 *
 * Packed, every type is a number of *elements* side by side, with no gaps and no alignment. An
 * element is a built-in type, a struct (its fields in the order declared) or a custom type.
 * Types passed to these calls are valid: see ckpt__type_check. */
#ifndef CKPT_DATA_TYPE_H
#define CKPT_DATA_TYPE_H

#include <ckpt.h>

/* Refuses nullptr, and a number that names no built-in type. */
int ckpt__type_check(const ckpt_type *type);

/* Flat: of a fixed packed size, with no pointers. Dense: memory is also the packed form. */
bool ckpt__type_is_flat(const ckpt_type *type);
bool ckpt__type_is_dense(const ckpt_type *type);

/* The packed bytes of `count` of a flat type. CKPT_ELIMIT if they, or the memory that they span,
 * pass 2^60. */
int ckpt__type_bytes(const ckpt_type *type, uint64_t count, uint64_t *bytes);

/* ---- Moving bytes [offset, offset + bytes) of the packed form of an array of a flat type ------
 * `memory` is the array's start, and `packed` holds just the range. The range may start and end
 * anywhere within the array's packed size. Nothing is allocated. */

void ckpt__gather(const ckpt_type *type, const void *memory, uint64_t offset, size_t bytes,
                  void *packed);
void ckpt__scatter(const ckpt_type *type, void *memory, uint64_t offset, size_t bytes,
                   const void *packed);
bool ckpt__matches(const ckpt_type *type, const void *memory, uint64_t offset, size_t bytes,
                   const void *packed);

/* ---- Stored data against the program's type ---- */

/* Checks that both types have the same element, or gives CKPT_EMISMATCH, naming the field. *view
 * (retained; `view` may be nullptr) has the size and memory layout of `mine` and the stored order
 * of fields: scatter stored bytes through it. It does not compare counts: the next call does. */
int ckpt__type_adapt(const ckpt_type *stored, const ckpt_type *mine, const ckpt_type **view);

/* How many of `mine` hold the elements of `count` of `stored`. CKPT_EMISMATCH: no whole number. */
int ckpt__type_recount(const ckpt_type *stored, uint64_t count, const ckpt_type *mine,
                       uint64_t *my_count);

/* "double", "double[100]", "{x: double[3], id: int32}"; cut with "..." to fit. Returns `text`. */
enum { CKPT__TYPE_TEXT = 160 };
char *ckpt__type_text(const ckpt_type *type, char text[CKPT__TYPE_TEXT]);

/* ---- The packed form ---- */

typedef enum {
    CKPT__CLASS_BYTE,
    CKPT__CLASS_CHAR,
    CKPT__CLASS_BOOL,
    CKPT__CLASS_SIGNED,
    CKPT__CLASS_UNSIGNED,
    CKPT__CLASS_FLOAT, /* IEEE, of width 2, 4 or 8 */
    CKPT__CLASS_BFLOAT,
    CKPT__CLASS_COMPLEX, /* two IEEE floats, each half the width */
    CKPT__CLASS_STRUCT,  /* also timeval, the process name and both statistics */
    CKPT__CLASS_NULL,    /* of width 0 */
    CKPT__CLASS_VARIABLE /* strings, buffers, custom types and the like; width 0 */
} ckpt__class;

typedef struct {
    const ckpt_type *element; /* borrowed */
    uint64_t count;           /* of elements */
    ckpt__class kind;
    size_t width; /* packed bytes of one element */
} ckpt__form;

ckpt__form ckpt__type_form(const ckpt_type *type);
char *ckpt__form_text(ckpt__form form, char text[CKPT__TYPE_TEXT]); /* as ckpt__type_text */

/* A field of a flat struct. Names and types are borrowed. */
typedef struct {
    const char *name;
    uint64_t offset; /* in the packed element */
    ckpt__form form; /* with the field's whole count */
} ckpt__member;

/* The direct fields of the type's element, in packed order, but for those with no bytes: 0 unless
 * it is a struct. */
size_t ckpt__type_members(const ckpt_type *type);
ckpt__member ckpt__type_member(const ckpt_type *type, size_t index);

/* A field that is no struct, at any depth. Within arrays of structs it comes `repeats` times. */
typedef struct {
    const char *name; /* dotted; "" if the element is no struct. Valid during the visit */
    uint64_t offset;  /* of the first repeat, in the packed element */
    ckpt__form form;  /* the scalars that lie side by side in each repeat */
    uint64_t repeats;
    size_t nloops; /* the arrays of structs around it, outermost first */
    struct {
        uint64_t count, stride;
    } loops[CKPT_DEPTH_MAX + 1];
} ckpt__leaf;

/* Visits the leaves of one element of a flat type in packed order, but for those with no bytes.
 * Stops at the first result that is not 0, and returns it. */
typedef int ckpt__leaf_fn(void *context, const ckpt__leaf *leaf);
int ckpt__type_leaves(const ckpt_type *type, ckpt__leaf_fn *visit, void *context);
uint64_t ckpt__leaf_offset(const ckpt__leaf *leaf, uint64_t repeat);

/* ---- Packed values, at any alignment ---- */

/* A scalar's value; a complex number's real part. */
double ckpt__scalar_to_double(ckpt__class kind, size_t width, const void *packed);

/* One scalar of a built-in type as text, in any locale: "-3", "true", "0x1f", "1.5-2i", "nan".
 * A float is the shortest decimal that reads back as the same value. Returns `text`. */
enum { CKPT__SCALAR_TEXT = 64 };
char *ckpt__scalar_text(const ckpt_type *element, const void *packed, char text[CKPT__SCALAR_TEXT]);

/* `count` packed values of a flat type on one line, with no newline: "1, 2" or "{x: [1, 2]}". */
void ckpt__print_packed(FILE *stream, const ckpt_type *type, const void *packed, uint64_t count);

/* Text in double quotes, with control characters and bytes that are not UTF-8 escaped. */
void ckpt__print_quoted(FILE *stream, const char *text, size_t length);

#endif
