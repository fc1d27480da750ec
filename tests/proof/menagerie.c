/*
 * A job with every built-in type, every constructor and every kind of region. It made the store in
 * format-1/, so the values that it saves never change.
 *
 *     menagerie JOB [packs]
 *
 * With `packs`, it also has arrays that call for each way of encoding a chunk. It resumes, checks
 * all that was restored, and saves once. It prints and exits as testjob does. The files "notes"
 * and "log" of the current folder are part of its state.
 */
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

#include <ckpt.h>

#include "libckpt/data/error.h"
#include "tests/support/mix.h"

enum { WRONG_STATE = 126, REGIONS_MAX = 80, ROOM = 2 << 20, BUILTINS = 35, ARRAY_WORDS = 8192 };

/* `wanted` is what is saved. `live` is protected, and blank until the resume. */
typedef struct {
    const char *name;
    const ckpt_type *type;
    size_t count;
    const void *wanted;
    void *live;
} region;

typedef struct {
    ckpt_job *job;
    ckpt_status status;
    region regions[REGIONS_MAX];
    size_t count, used;
    int64_t step;
    bool list_loaded;
    alignas(16) unsigned char room[ROOM]; /* so that only ckpt allocates */
} zoo;

/* Skips the leak check: what a failed run holds is of no interest. */
static int check(int rc)
{
    if (rc < 0) {
        dprintf(STDERR_FILENO, "menagerie: %s\n", ckpt_error());
        _exit(1);
    }
    return rc;
}

static void expect(bool right, const char *name)
{
    if (!right) {
        printf("WRONG %s\n", name);
        _exit(WRONG_STATE);
    }
}

static void *take(zoo *z, size_t bytes)
{
    z->used += (bytes + 15) / 16 * 16;
    expect(z->used <= ROOM, "room");
    return z->room + ROOM - z->used;
}

static void add(zoo *z, const char *name, const void *wanted, size_t count, const ckpt_type *type)
{
    size_t bytes = count * ckpt_type_extent(type);
    region *r = &z->regions[z->count++];
    *r = (region){name, ckpt_type_retain(type), count, memcpy(take(z, bytes), wanted, bytes),
                  take(z, bytes)};
    check(ckpt_protect(z->job, name, r->live, count, type));
}

static void add_noise(zoo *z, const char *name, size_t count, const ckpt_type *type)
{
    uint64_t words[128];
    for (size_t i = 0; i < CKPT__COUNT(words); i++)
        words[i] = mix(i + 1000 * z->count);
    add(z, name, words, count, type);
}

static int pack_text(void *, ckpt_buffer *buffer, const void *value)
{
    return ckpt_pack(buffer, value, 8, CKPT_CHAR);
}

static int unpack_text(void *, ckpt_buffer *buffer, void *value)
{
    return ckpt_unpack_exact(buffer, value, 8, CKPT_CHAR);
}

static void add_builtins(zoo *z, ckpt_buffer *buffer)
{
    static double reals[] = {1.5, -0.0};
    add(z, "bool", (bool[]){true, false}, 2, CKPT_BOOL);
    add(z, "string", (const char *[]){"gr\xc3\xbcn", "", nullptr}, 3, CKPT_STRING);
    add(z, "byte object", &(ckpt_byte_object){"a\0b", 3}, 1, CKPT_BYTE_OBJECT);
    add(z, "type", (const ckpt_type *[]){CKPT_HALF, nullptr}, 2, CKPT_TYPE);
    add(z, "buffer", &buffer, 1, CKPT_BUFFER);
    add(z, "keyed", &(ckpt_keyed){"key", CKPT_DOUBLE, 2, reals}, 1, CKPT_KEYED);
    for (size_t i = 0; i < BUILTINS; i++) {
        const char *name;
        const ckpt_type *type;
        check(ckpt_registry_at(nullptr, i, &name, &type));
        if (type == CKPT_NULL || (type != CKPT_BOOL && ckpt_type_size(type) > 0))
            add_noise(z, name, 3, type);
    }
}

static void add_derived(zoo *z)
{
    static const size_t blocks[] = {2, 1}, sizes[] = {4, 5}, box[] = {2, 3}, corner[] = {1, 1};
    static const ptrdiff_t places[] = {4, 0}, byte_places[] = {16, 0};
    static const ckpt_field fields[] = {{"id", 0, 1, CKPT_INT16}, {"x", 8, 3, CKPT_DOUBLE}};
    static const ckpt_callbacks callbacks = {.pack = pack_text, .unpack = unpack_text};
    ckpt_type *types[11];
    check(ckpt_type_struct(fields, 2, 32, &types[0]));
    check(ckpt_type_contiguous(3, types[0], &types[1]));
    check(ckpt_type_vector(3, 2, 4, CKPT_INT32, &types[2]));
    check(ckpt_type_hvector(3, 2, 12, CKPT_INT32, &types[3]));
    check(ckpt_type_indexed(2, blocks, places, CKPT_FLOAT, &types[4]));
    check(ckpt_type_hindexed(2, blocks, byte_places, CKPT_FLOAT, &types[5]));
    check(ckpt_type_indexed_block(2, 3, places, CKPT_UINT8, &types[6]));
    check(ckpt_type_subarray(2, sizes, box, corner, CKPT_ORDER_FORTRAN, CKPT_INT64, &types[7]));
    check(ckpt_type_resized(CKPT_UINT16, 0, 6, &types[8]));
    check(ckpt_type_dup(types[2], &types[9]));
    check(ckpt_type_custom("word", 8, &callbacks, &types[10]));
    for (size_t i = 0; i < CKPT__COUNT(types); i++) {
        char *name = take(z, 32);
        snprintf(name, 32, "derived/%zu", i);
        add_noise(z, name, 2, types[i]);
        ckpt_type_release(types[i]);
    }
}

static void add_shapes(zoo *z)
{
    size_t rank = (size_t)z->status.rank, ranks = (size_t)z->status.size;
    add_noise(z, "matrix", 6, CKPT_INT32);
    check(ckpt_shape(z->job, "matrix", 2, (size_t[]){2, 3}, CKPT_ORDER_FORTRAN));
    add_noise(z, "common", 2, CKPT_INT32);
    check(ckpt_set_flags(z->job, "common", CKPT_SHARED));
    enum { CELLS = 3 * 4 * 5 };
    double cells[CELLS];
    for (size_t i = 0; i < CELLS; i++)
        cells[i] = (double)(rank * CELLS + i);
    add(z, "field", cells, CELLS, CKPT_DOUBLE);
    check(ckpt_block(z->job, "field", 3, (size_t[]){3 * ranks, 4, 5}, (size_t[]){3 * rank, 0, 0},
                     (size_t[]){3, 4, 5}, nullptr, nullptr, CKPT_ORDER_C));
}

static uint64_t array_word(size_t array, uint64_t i)
{
    const uint64_t words[] = {0,
                              mix(i),
                              mix(i / 64) % 200 * 0x0101010101010101U,
                              i * 1000003 + mix(i) % 2,
                              i * i * 1000003,
                              i % 4 == 0 ? i : mix(i % 4),
                              (mix(i) % 3) << 40,
                              0x6574206e69616c70U + mix(i % 7) % 16};
    return words[array];
}

static void add_arrays(zoo *z)
{
    static const char *const names[] = {"zeroes",   "noise", "runs",   "ramp",
                                        "parabola", "rows",  "digits", "text"};
    static uint64_t words[ARRAY_WORDS];
    for (size_t array = 0; array < CKPT__COUNT(names); array++) {
        for (size_t i = 0; i < CKPT__COUNT(words); i++)
            words[i] = array_word(array, i);
        bool text = array + 1 == CKPT__COUNT(names);
        add(z, names[array], words, text ? sizeof words : CKPT__COUNT(words),
            text ? CKPT_CHAR : CKPT_UINT64);
    }
    check(ckpt_shape(z->job, "rows", 2, (size_t[]){CKPT_AUTO, 4}, CKPT_ORDER_C));
}

static int save_list(void *, ckpt_buffer *buffer)
{
    return ckpt_pack(buffer, (int32_t[]){4, 5}, 2, CKPT_INT32);
}

static int load_list(void *context, ckpt_buffer *buffer)
{
    int32_t list[2];
    int rc = ckpt_unpack_exact(buffer, list, 2, CKPT_INT32);
    ((zoo *)context)->list_loaded = rc == CKPT_OK && list[0] == 4 && list[1] == 5;
    return rc;
}

static void put(const char *path, const char *content)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    expect(write(fd, content, strlen(content)) > 0 && close(fd) == 0, path);
}

static void expect_file(const char *path, const char *content)
{
    char found[32] = "";
    int fd = open(path, O_RDONLY);
    expect(read(fd, found, sizeof found - 1) > 0 && strcmp(found, content) == 0, path);
    close(fd);
}

static void add_other_kinds(zoo *z)
{
    check(ckpt_protect(z->job, "step", &z->step, 1, CKPT_INT64));
    check(ckpt_fixed(z->job, "mesh", (int32_t[]){8, 9}, 2, CKPT_INT32));
    check(ckpt_protect_callbacks(z->job, "list", save_list, load_list, z));
    if (z->status.rank != 0)
        return;
    put("notes", "stale\n");
    put("log", "a row\n");
    check(ckpt_protect_file(z->job, "notes", "notes"));
    check(ckpt_protect_log(z->job, "log", "log"));
}

static void verify(const zoo *z)
{
    for (const region *r = z->regions; r < z->regions + z->count; r++) {
        int order;
        check(ckpt_compare(r->live, r->wanted, r->count, r->type, &order));
        expect(order == 0, r->name);
    }
    expect(z->list_loaded, "list");
    if (z->status.rank == 0) {
        expect_file("notes", "some notes\n");
        expect_file("log", "a row\n");
    }
    printf("restored %" PRId64 "\n", z->step);
}

static void fill(const zoo *z)
{
    for (const region *r = z->regions; r < z->regions + z->count; r++)
        check(ckpt_copy(r->live, r->wanted, r->count, r->type));
    if (z->status.rank == 0) {
        put("notes", "some notes\n");
        put("log", "a row\n");
    }
    puts("fresh");
}

int main(int argc, char **argv)
{
    static zoo z = {.status.struct_size = sizeof z.status};
    setvbuf(stdout, nullptr, _IONBF, 0);
    ckpt_buffer *buffer = ckpt_buffer_new();
    check(buffer ? save_list(nullptr, buffer) : CKPT_ENOMEM);
    check(ckpt_open(argv[1], nullptr, &z.job));
    check(ckpt_get_status(z.job, &z.status));
    add_builtins(&z, buffer);
    add_derived(&z);
    add_shapes(&z);
    if (argc > 2)
        add_arrays(&z);
    add_other_kinds(&z);

    (check(ckpt_resume(z.job)) == CKPT_RESTORED ? verify : fill)(&z);
    check(ckpt_save_as(z.job, ++z.step, "menagerie", 0));
    check(ckpt_wait(z.job));
    printf("durable %" PRId64 "\n", z.step);
    check(ckpt_close(z.job));
    for (region *r = z.regions; r < z.regions + z.count; r++) {
        ckpt_release(r->live, r->count, r->type);
        ckpt_type_release(r->type);
    }
    ckpt_buffer_free(buffer);
    return 0;
}
