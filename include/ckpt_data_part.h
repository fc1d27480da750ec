/* ---- Types -----------------------------------------------------------------------------------
 * A type says what values a piece of memory holds, and where. Types never change once made, and
 * threads may share them. */

typedef struct ckpt_type ckpt_type;
typedef struct ckpt_buffer ckpt_buffer;

/* A built-in type is a small number in a pointer's clothes. The numbers never change. */
#ifdef __cplusplus
#define CKPT_BUILTIN(number) (reinterpret_cast<const ckpt_type *>(number))
#else
#define CKPT_BUILTIN(number) ((const ckpt_type *)(number))
#endif

#define CKPT_BYTE CKPT_BUILTIN(1)            /* unsigned char, with no meaning */
#define CKPT_BOOL CKPT_BUILTIN(2)            /* bool */
#define CKPT_STRING CKPT_BUILTIN(3)          /* char *; NULL differs from "" */
#define CKPT_SIZE CKPT_BUILTIN(4)            /* size_t */
#define CKPT_PID CKPT_BUILTIN(5)             /* pid_t */
#define CKPT_INT CKPT_BUILTIN(6)             /* int */
#define CKPT_UINT CKPT_BUILTIN(7)            /* unsigned */
#define CKPT_INT8 CKPT_BUILTIN(8)            /* int8_t */
#define CKPT_INT16 CKPT_BUILTIN(9)           /* int16_t */
#define CKPT_INT32 CKPT_BUILTIN(10)          /* int32_t */
#define CKPT_INT64 CKPT_BUILTIN(11)          /* int64_t */
#define CKPT_UINT8 CKPT_BUILTIN(12)          /* uint8_t */
#define CKPT_UINT16 CKPT_BUILTIN(13)         /* uint16_t */
#define CKPT_UINT32 CKPT_BUILTIN(14)         /* uint32_t */
#define CKPT_UINT64 CKPT_BUILTIN(15)         /* uint64_t */
#define CKPT_FLOAT CKPT_BUILTIN(16)          /* float */
#define CKPT_DOUBLE CKPT_BUILTIN(17)         /* double */
#define CKPT_HALF CKPT_BUILTIN(18)           /* the 16 bits of an IEEE binary16 */
#define CKPT_BFLOAT16 CKPT_BUILTIN(19)       /* the upper 16 bits of a float */
#define CKPT_FLOAT_COMPLEX CKPT_BUILTIN(20)  /* float _Complex */
#define CKPT_DOUBLE_COMPLEX CKPT_BUILTIN(21) /* double _Complex */
#define CKPT_TIME CKPT_BUILTIN(22)           /* time_t */
#define CKPT_TIMEVAL CKPT_BUILTIN(23)        /* struct timeval */
#define CKPT_NULL CKPT_BUILTIN(24)           /* nothing: a marker, whose data may be NULL */
#define CKPT_BYTE_OBJECT CKPT_BUILTIN(25)    /* ckpt_byte_object */
#define CKPT_TYPE CKPT_BUILTIN(26)           /* const ckpt_type *, or NULL: its whole description */
#define CKPT_BUFFER CKPT_BUILTIN(27)         /* ckpt_buffer *, or NULL: all its bytes */
#define CKPT_KEYED CKPT_BUILTIN(28)          /* ckpt_keyed */
#define CKPT_PROC_NAME CKPT_BUILTIN(29)      /* ckpt_proc_name */
#define CKPT_JOB_ID CKPT_BUILTIN(30)         /* uint32_t */
#define CKPT_RANK CKPT_BUILTIN(31)           /* uint32_t */
#define CKPT_CMD CKPT_BUILTIN(32)            /* uint32_t: a command of ckptd, printed by name */
#define CKPT_PROC_STATS CKPT_BUILTIN(33)     /* ckpt_proc_stats */
#define CKPT_NODE_STATS CKPT_BUILTIN(34)     /* ckpt_node_stats */
#define CKPT_CHAR CKPT_BUILTIN(35)           /* char: an array of them prints as text */

typedef struct {
    void *bytes;
    size_t size;
} ckpt_byte_object;

/* A key and `count` values of any type. Unpacked, `type` and `count` are those that ckpt_peek
 * would give for the values. */
typedef struct {
    char *key;
    const ckpt_type *type;
    size_t count;
    void *data;
} ckpt_keyed;

typedef struct {
    uint32_t job, rank;
} ckpt_proc_name;

typedef struct {
    char node[72];
    uint32_t rank;
    int32_t pid;
    char command[19];
    char state; /* as ps shows it: R, S, D, T or Z */
    int32_t priority, threads, processor;
    double cpu_seconds; /* user and system */
    uint64_t virtual_bytes, resident_bytes;
    uint64_t peak_bytes; /* the highest resident size so far */
    double sample_time;  /* seconds since 1970 */
} ckpt_proc_stats;

typedef struct {
    double load1, load5, load15;
    uint64_t total_bytes;
    uint64_t free_bytes; /* what programs can have without swapping */
    double sample_time;  /* seconds since 1970 */
} ckpt_node_stats;

/* Read from /proc. `rank` is only copied. CKPT_ENOENT: no such process. */
CKPT_API int ckpt_sample_process(int pid, uint32_t rank, ckpt_proc_stats *stats);
CKPT_API int ckpt_sample_node(ckpt_node_stats *stats);

/* ---- Derived types ---------------------------------------------------------------------------
 * These mean what their MPI namesakes do, and need no commit. A new type retains its parts, and
 * the caller owns one reference to it. On an error *type is NULL. Padding and gaps are never read
 * or written. CKPT_ELIMIT: a size passes 2^60, or one of these limits, which bound the stack
 * and the time that a stored description can claim. */

enum {
    CKPT_DEPTH_MAX = 32,     /* types within types, and values within values */
    CKPT_FIELDS_MAX = 65536, /* in one type, counting those of nested structs */
    CKPT_NAME_MAX = 255,     /* bytes in the name of a field or a type */
};

typedef enum { CKPT_ORDER_C, CKPT_ORDER_FORTRAN } ckpt_order;

typedef struct {
    const char *name;
    size_t offset, count;
    const ckpt_type *type;
} ckpt_field;

/* `extent` is the struct's sizeof. Fields lie within it and have distinct names. */
CKPT_API int ckpt_type_struct(const ckpt_field *fields, size_t n, size_t extent, ckpt_type **type);

CKPT_API int ckpt_type_contiguous(size_t count, const ckpt_type *base, ckpt_type **type);

/* `count` blocks of `block` elements. Strides and displacements count extents of `base`, and in
 * the h forms bytes. */
CKPT_API int ckpt_type_vector(size_t count, size_t block, ptrdiff_t stride, const ckpt_type *base,
                              ckpt_type **type);
CKPT_API int ckpt_type_hvector(size_t count, size_t block, ptrdiff_t stride, const ckpt_type *base,
                               ckpt_type **type);
CKPT_API int ckpt_type_indexed(size_t count, const size_t *blocks, const ptrdiff_t *displacements,
                               const ckpt_type *base, ckpt_type **type);
CKPT_API int ckpt_type_hindexed(size_t count, const size_t *blocks, const ptrdiff_t *displacements,
                                const ckpt_type *base, ckpt_type **type);
CKPT_API int ckpt_type_indexed_block(size_t count, size_t block, const ptrdiff_t *displacements,
                                     const ckpt_type *base, ckpt_type **type);

/* A box within an array of 1 to CKPT_DEPTH_MAX dimensions. Its extent is the whole array's. */
CKPT_API int ckpt_type_subarray(size_t ndims, const size_t *sizes, const size_t *subsizes,
                                const size_t *starts, ckpt_order order, const ckpt_type *base,
                                ckpt_type **type);

CKPT_API int ckpt_type_resized(const ckpt_type *base, ptrdiff_t lower_bound, size_t extent,
                               ckpt_type **type);
CKPT_API int ckpt_type_dup(const ckpt_type *base, ckpt_type **type);

/* A custom type's callbacks, each for one value. They return CKPT_OK or a negative error. What
 * `pack` puts in its buffer describes itself, so tools can print it without the program. An
 * `unpack` or `copy` that fails leaves nothing to release. */
typedef struct {
    int (*pack)(void *context, ckpt_buffer *buffer, const void *value);
    int (*unpack)(void *context, ckpt_buffer *buffer, void *value);
    void (*release)(void *context, void *value);                 /* NULL: it owns nothing */
    int (*copy)(void *context, void *to, const void *from);      /* NULL: pack, then unpack */
    int (*compare)(void *context, const void *a, const void *b); /* as strcmp; NULL: packed bytes */
    int (*print)(void *context, FILE *stream, const void *value); /* NULL: what `pack` packs */
    void *context;
} ckpt_callbacks;

/* A type whose values take `extent` bytes. Stored values are matched to it by `name`. */
CKPT_API int ckpt_type_custom(const char *name, size_t extent, const ckpt_callbacks *callbacks,
                              ckpt_type **type);

/* Both do nothing for NULL and built-in types. Retain returns its argument. */
CKPT_API const ckpt_type *ckpt_type_retain(const ckpt_type *type);
CKPT_API void ckpt_type_release(const ckpt_type *type);

/* The packed bytes of one element; 0 if that depends on the value, as for strings. */
CKPT_API size_t ckpt_type_size(const ckpt_type *type);

/* The distance between elements in memory, and where the first begins. */
CKPT_API size_t ckpt_type_extent(const ckpt_type *type);
CKPT_API ptrdiff_t ckpt_type_lower_bound(const ckpt_type *type);

/* "double", a custom type's name, or the constructor's, such as "vector". It lasts as the type. */
CKPT_API const char *ckpt_type_name(const ckpt_type *type);

/* What made a type, and the numbers that ckpt_type_contents gives for it. */
typedef enum {
    CKPT_COMBINER_BUILTIN,
    CKPT_COMBINER_CONTIGUOUS,    /* count */
    CKPT_COMBINER_VECTOR,        /* count, block, stride */
    CKPT_COMBINER_HVECTOR,       /* count, block, stride */
    CKPT_COMBINER_INDEXED,       /* count, blocks..., displacements... */
    CKPT_COMBINER_HINDEXED,      /* count, blocks..., displacements... */
    CKPT_COMBINER_INDEXED_BLOCK, /* count, block, displacements... */
    CKPT_COMBINER_STRUCT,        /* n, counts..., offsets..., extent; n types and names */
    CKPT_COMBINER_SUBARRAY,      /* ndims, sizes..., subsizes..., starts..., order */
    CKPT_COMBINER_RESIZED,       /* lower bound, extent */
    CKPT_COMBINER_DUP,
    CKPT_COMBINER_CUSTOM, /* extent; no type and one name */
} ckpt_combiner;

typedef struct {
    ckpt_combiner combiner;
    size_t numbers, types, names; /* how many of each the constructor took */
} ckpt_envelope;

CKPT_API int ckpt_type_envelope(const ckpt_type *type, ckpt_envelope *envelope);

/* Fills arrays of the given room with the constructor's arguments. The types come retained; the
 * names last as long as `type`. CKPT_EINVAL: it is built in. CKPT_ESPACE: an array is too small. */
CKPT_API int ckpt_type_contents(const ckpt_type *type, int64_t *numbers, size_t number_room,
                                const ckpt_type **types, size_t type_room, const char **names,
                                size_t name_room);

/* List, one a line, the copies that packing or unpacking `count` elements performs, starting at
 * the given offsets in memory and in the packed bytes. For types that hold no pointers. */
CKPT_API int ckpt_type_print_pack_actions(FILE *stream, const ckpt_type *type, size_t count,
                                          ptrdiff_t memory_offset, size_t packed_offset);
CKPT_API int ckpt_type_print_unpack_actions(FILE *stream, const ckpt_type *type, size_t count,
                                            ptrdiff_t memory_offset, size_t packed_offset);

/* ---- A registry of named types ---------------------------------------------------------------
 * Each registry starts with the built-in types, and NULL stands for one that has only those. The
 * types and names that it returns last until it is freed. Add from one thread at a time. */

typedef struct ckpt_registry ckpt_registry;

CKPT_API ckpt_registry *ckpt_registry_new(void); /* NULL: out of memory */
CKPT_API void ckpt_registry_free(ckpt_registry *registry);

/* CKPT_EINVAL: the name is taken. */
CKPT_API int ckpt_registry_add(ckpt_registry *registry, const char *name, const ckpt_type *type);
CKPT_API int ckpt_registry_find(const ckpt_registry *registry, const char *name,
                                const ckpt_type **type);

/* Lists the built-in types, then the others as they were added. CKPT_ENOENT: past the last. */
CKPT_API size_t ckpt_registry_count(const ckpt_registry *registry);
CKPT_API int ckpt_registry_at(const ckpt_registry *registry, size_t index, const char **name,
                              const ckpt_type **type);

/* ---- Buffers ---------------------------------------------------------------------------------
 * A buffer is a queue of items, one for each ckpt_pack. An item records what its values are, but
 * not where they lay: a strided vector of doubles unpacks as plain doubles, and struct fields are
 * matched by name. A call that fails leaves the buffer as it was. One thread at a time uses it. */

CKPT_API ckpt_buffer *ckpt_buffer_new(void);          /* NULL: out of memory */
CKPT_API void ckpt_buffer_clear(ckpt_buffer *buffer); /* empties it, and keeps its memory */
CKPT_API void ckpt_buffer_free(ckpt_buffer *buffer);  /* takes NULL */

/* `data` points at the elements: for CKPT_STRING, it is a char **. */
CKPT_API int ckpt_pack(ckpt_buffer *buffer, const void *data, size_t count, const ckpt_type *type);

/* Takes the next item. *count is the room going in, and the elements found coming out. The caller
 * owns what they point to: see ckpt_release. CKPT_EMISMATCH: the item has another type.
 * CKPT_ESPACE: *count is now the room needed. CKPT_EEND: no item is left. CKPT_EDAMAGED. */
CKPT_API int ckpt_unpack(ckpt_buffer *buffer, void *data, size_t *count, const ckpt_type *type);

/* ckpt_unpack of an item that must hold `count` elements, or CKPT_EMISMATCH. */
CKPT_API int ckpt_unpack_exact(ckpt_buffer *buffer, void *data, size_t count,
                               const ckpt_type *type);

/* The next item's type, retained, and count; either may be NULL. The type is built in, or a struct
 * laid out as a C compiler would, or stands for a custom type with a ckpt_buffer * as its value. */
CKPT_API int ckpt_peek(const ckpt_buffer *buffer, const ckpt_type **type, size_t *count);

CKPT_API int ckpt_skip(ckpt_buffer *buffer);           /* passes over the next item */
CKPT_API void ckpt_buffer_rewind(ckpt_buffer *buffer); /* makes every item unread */

/* Adds a copy of the unread items of `from`. */
CKPT_API int ckpt_buffer_append(ckpt_buffer *buffer, const ckpt_buffer *from);

/* All its bytes, read or not: valid until it changes. And how many of them are unread. */
CKPT_API const void *ckpt_buffer_bytes(const ckpt_buffer *buffer, size_t *size);
CKPT_API size_t ckpt_buffer_unread(const ckpt_buffer *buffer);

/* Load replaces the contents with a copy of `bytes`, which are checked as they are unpacked.
 * Unload hands over all the bytes, for the caller to free(), and leaves the buffer empty. */
CKPT_API int ckpt_buffer_load(ckpt_buffer *buffer, const void *bytes, size_t size);
CKPT_API int ckpt_buffer_unload(ckpt_buffer *buffer, void **bytes, size_t *size);

/* Prints every item, read or not, as ckpt_print does. */
CKPT_API int ckpt_buffer_print(FILE *stream, const char *prefix, const ckpt_buffer *buffer);

/* ---- Values of any type ---------------------------------------------------------------------- */

/* A deep copy, into memory that does not overlap the source. */
CKPT_API int ckpt_copy(void *to, const void *from, size_t count, const ckpt_type *type);

/* Sets *order to -1, 0 or 1 by the first values that differ. The order is total: NULL comes first,
 * and floats run -NaN, -inf, -0, +0, inf, NaN, and are equal only if their bits are. */
CKPT_API int ckpt_compare(const void *a, const void *b, size_t count, const ckpt_type *type,
                          int *order);

/* The bytes that ckpt_pack would add to a buffer. */
CKPT_API int ckpt_packed_size(const void *data, size_t count, const ckpt_type *type, size_t *size);

/* Frees what unpacked or copied elements point to, and zeroes those pointers; not `data` itself. */
CKPT_API void ckpt_release(void *data, size_t count, const ckpt_type *type);

/* Prints the type's name and the values, with nested ones indented and `prefix` (or NULL) before
 * each line. Floats read back exactly, and control characters are escaped. `data` may be NULL.
 * ckpt_format gives the same as a string, for the caller to free(). */
CKPT_API int ckpt_print(FILE *stream, const char *prefix, const void *data, size_t count,
                        const ckpt_type *type);
CKPT_API int ckpt_format(char **text, const char *prefix, const void *data, size_t count,
                         const ckpt_type *type);
