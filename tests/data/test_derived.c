/* Derived types by example: matching, introspection, the registry, and refusals. */
#include "tests/data/samples.h"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct {
    int8_t tag;
    double x[2];
} point;

typedef struct {
    int id;
    point corners[2];
} box;

static const ckpt_type *point_type(void)
{
    return STRUCT(point, FIELD(point, tag, 1, CKPT_INT8), FIELD(point, x, 2, CKPT_DOUBLE));
}

static const ckpt_type *box_type(void)
{
    const ckpt_type *corner = point_type();
    return STRUCT(box, FIELD(box, id, 1, CKPT_INT), FIELD(box, corners, 2, corner));
}

static void fields_are_matched_by_name(void **)
{
    typedef struct {
        double x[2];
        int8_t spare, tag;
    } new_point;
    typedef struct {
        new_point corners[2];
        int32_t id;
    } new_box;
    const ckpt_type *corner =
        STRUCT(new_point, FIELD(new_point, x, 2, CKPT_DOUBLE), FIELD(new_point, tag, 1, CKPT_INT8));
    const ckpt_type *one =
        STRUCT(new_box, FIELD(new_box, corners, 2, corner), FIELD(new_box, id, 1, CKPT_INT32));
    ckpt_type *alternate;
    OK(ckpt_type_vector(2, 1, 2, one, &alternate));
    box old[2] = {{1, {{2, {3, 4}}, {5, {6, 7}}}}, {8, {{9, {10, 11}}, {12, {13, 14}}}}};
    new_box found[3] = {[2].corners[1].spare = 99};
    ckpt_buffer *buffer = new_buffer();
    OK(ckpt_pack(buffer, old, 2, box_type()));
    OK(ckpt_unpack_exact(buffer, found, 1, kept(alternate)));
    assert_true(found[0].id == 1 && found[1].id == 0 && found[2].id == 8);
    assert_true(found[0].corners[0].tag == 2 && found[0].corners[1].x[0] == 6);
    assert_true(found[2].corners[1].tag == 12 && found[2].corners[1].x[1] == 14);
    assert_int_equal(found[2].corners[1].spare, 99);
}

static void other_fields_are_refused_by_name(void **)
{
    const ckpt_field tag = FIELD(point, tag, 1, CKPT_INT8), x = FIELD(point, x, 2, CKPT_DOUBLE);
    const ckpt_type *stored = point_type(), *shorter = STRUCT(point, tag);
    const ckpt_type *renamed = STRUCT(point, tag, {"y", 8, 2, CKPT_DOUBLE});
    const ckpt_type *fewer = STRUCT(point, tag, {"x", 8, 1, CKPT_DOUBLE});
    const ckpt_type *retyped = STRUCT(point, {"tag", 0, 1, CKPT_UINT8}, x);
    const ckpt_type *outer =
        STRUCT(box, FIELD(box, id, 1, CKPT_INT), FIELD(box, corners, 2, retyped));
    FAILS(ckpt__type_adapt(stored, shorter, nullptr), CKPT_EMISMATCH, "lacks the stored field 'x'");
    FAILS(ckpt__type_adapt(shorter, stored, nullptr), CKPT_EMISMATCH, "field 'x' is not stored");
    FAILS(ckpt__type_adapt(stored, renamed, nullptr), CKPT_EMISMATCH, "'x', and its field 'y'");
    FAILS(ckpt__type_adapt(stored, fewer, nullptr), CKPT_EMISMATCH,
          "field 'x': stored as double[2], but the program has double");
    FAILS(ckpt__type_adapt(box_type(), outer, nullptr), CKPT_EMISMATCH,
          "field 'corners': field 'tag': stored as int8, but the program has uint8");
    FAILS(ckpt__type_adapt(stored, CKPT_DOUBLE, nullptr), CKPT_EMISMATCH,
          "{tag: int8, x: double[2]}");
}

static void counts_are_converted(void **)
{
    ckpt_type *triple;
    uint64_t count;
    OK(ckpt_type_vector(3, 1, 5, CKPT_DOUBLE, &triple));
    OK(ckpt__type_recount(kept(triple), 4, CKPT_DOUBLE, &count));
    assert_int_equal(count, 12);
    FAILS(ckpt__type_recount(CKPT_DOUBLE, 10, triple, &count), CKPT_EMISMATCH, "3 at a time");
}

static void a_derived_type_checks_its_room(void **)
{
    ckpt_type *triple;
    OK(ckpt_type_vector(3, 1, 2, CKPT_INT, &triple));
    int values[10] = {1, 2, 3, 4, 5, 6}, found[10] = {};
    ckpt_buffer *buffer = new_buffer();
    size_t count = 1;
    OK(ckpt_pack(buffer, values, 6, CKPT_INT));
    OK(ckpt_pack(buffer, values, 4, CKPT_INT));
    FAILS(ckpt_unpack(buffer, found, &count, kept(triple)), CKPT_ESPACE, "holds 2");
    FAILS(ckpt_unpack_exact(buffer, found, 3, triple), CKPT_EMISMATCH, "not 3");
    assert_int_equal(found[0], 0);
    OK(ckpt_unpack(buffer, found, &count, triple));
    assert_memory_equal(found, ((int[]){1, 0, 2, 0, 3, 4, 0, 5, 0, 6}), sizeof found);
    FAILS(ckpt_unpack(buffer, found, &count, triple), CKPT_EMISMATCH, "3 at a time");
    ckpt_buffer cut = ckpt__buffer_view(buffer->bytes, 2 + sizeof(int[6]) - 1);
    assert_ckpt(ckpt_unpack(&cut, found, &count, triple), CKPT_EDAMAGED);
}

static int list_leaf(void *stream, const ckpt__leaf *leaf)
{
    fprintf(stream, "%s %s*%d at", leaf->name, ckpt_type_name(leaf->form.element),
            (int)leaf->form.count);
    for (uint64_t i = 0; i < leaf->repeats; i++)
        fprintf(stream, " %d", (int)ckpt__leaf_offset(leaf, i));
    return fputc(';', stream) < 0;
}

static void leaves_have_dotted_names(void **)
{
    capture c;
    OK(ckpt__type_leaves(box_type(), list_leaf, capture_start(&c)));
    OK(ckpt__type_leaves(CKPT_FLOAT, list_leaf, c.stream));
    assert_string_equal(capture_end(&c), "id int*1 at 0;corners.tag int8*1 at 4 21;"
                                         "corners.x double*2 at 5 22; float*1 at 0;");
}

static void actions_list_merged_copies(void **)
{
    capture c;
    OK(ckpt_type_print_pack_actions(capture_start(&c), point_type(), 2, 100, 7));
    OK(ckpt_type_print_unpack_actions(c.stream, CKPT_INT, 1000, -8, 0));
    FAILS(ckpt_type_print_pack_actions(c.stream, CKPT_STRING, 1, 0, 0), CKPT_EINVAL, "pointers");
    assert_string_equal(capture_end(&c), "copy 1 bytes from memory 100 to packed 7\n"
                                         "copy 17 bytes from memory 108 to packed 8\n"
                                         "copy 16 bytes from memory 132 to packed 25\n"
                                         "copy 4000 bytes from packed 0 to memory -8\n");
}

static void contents_need_room_and_retain_types(void **)
{
    ckpt_type *inner, *outer;
    OK(ckpt_type_contiguous(3, CKPT_INT, &inner));
    OK(ckpt_type_struct(&(ckpt_field){"a", 4, 1, inner}, 1, 16, &outer));
    ckpt_type_release(inner);
    int64_t numbers[4];
    const ckpt_type *part;
    const char *name;
    FAILS(ckpt_type_contents(CKPT_INT, numbers, 4, &part, 1, &name, 1), CKPT_EINVAL, "built in");
    FAILS(ckpt_type_contents(outer, numbers, 3, &part, 1, &name, 1), CKPT_ESPACE, "4 numbers");
    FAILS(ckpt_type_contents(outer, numbers, 4, &part, 1, nullptr, 0), CKPT_ESPACE, "1 names");
    OK(ckpt_type_contents(outer, numbers, 4, &part, 1, &name, 1));
    assert_string_equal(name, "a");
    ckpt_type_release(outer);
    assert_int_equal(ckpt_type_size(kept(part)), 12);
}

static void *retain_and_release(void *type)
{
    for (int i = 0; i < 100000; i++)
        ckpt_type_release(ckpt_type_retain(type));
    return nullptr;
}

static void threads_share_a_type(void **)
{
    const ckpt_type *type = point_type();
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, nullptr, retain_and_release, (void *)type), 0);
    retain_and_release((void *)type);
    pthread_join(thread, nullptr);
    assert_int_equal(ckpt_type_size(type), 17);
}

/* The gap after the last field is a page that cannot be touched. */
static void padding_is_never_touched(void **)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *pages =
        mmap(nullptr, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_int_equal(mprotect(pages + page, page, PROT_NONE), 0);
    const ckpt_type *type = STRUCT(char[12], {"a", 0, 1, CKPT_INT8}, {"b", 2, 1, CKPT_INT16});
    for (size_t count = 1; count < 40; count++) {
        ckpt_buffer *buffer = new_buffer();
        OK(ckpt_pack(buffer, pages + page + 8 - 12 * count, count, type));
        OK(ckpt_unpack_exact(buffer, pages + page + 8 - 12 * count, count, type));
    }
    munmap(pages, 2 * page);
}

static void the_registry_names_types(void **)
{
    ckpt_registry *registry = ckpt_registry_new();
    const ckpt_type *word = word_type(false), *found;
    const char *name;
    OK(ckpt_registry_add(registry, "word", word));
    OK(ckpt_registry_add(registry, "point", point_type()));
    FAILS(ckpt_registry_add(registry, "word", CKPT_INT), CKPT_EINVAL, "already");
    FAILS(ckpt_registry_add(registry, "double", word), CKPT_EINVAL, "already");
    OK(ckpt_registry_find(registry, "word", &found));
    assert_ptr_equal(found, word);
    FAILS(ckpt_registry_find(nullptr, "word", &found), CKPT_ENOENT, "'word'");
    assert_int_equal(ckpt_registry_count(registry), SAMPLES + 2);
    for (size_t i = 0; i < SAMPLES + 2; i++) {
        const ckpt_type *listed;
        OK(ckpt_registry_at(registry, i, &name, &listed));
        OK(ckpt_registry_find(registry, name, &found));
        assert_ptr_equal(found, listed);
    }
    assert_string_equal(name, "point");
    assert_ckpt(ckpt_registry_at(registry, SAMPLES + 2, nullptr, nullptr), CKPT_ENOENT);
    ckpt_registry_free(registry);
}

static void mistakes_are_refused(void **)
{
    ckpt_type *type;
    ckpt_field twice[] = {{"a", 0, 1, CKPT_INT}, {"a", 4, 1, CKPT_INT}};
    size_t ten = 10, five = 5, six = 6;
    FAILS(ckpt_type_struct(twice, 2, 8, &type), CKPT_EINVAL, "two fields are named 'a'");
    assert_null(type);
    FAILS(ckpt_type_struct(twice + 1, 1, 7, &type), CKPT_EINVAL, "'a' takes bytes 4 to 7");
    FAILS(ckpt_type_struct(&(ckpt_field){"a", 0, 1, nullptr}, 1, 8, &type), CKPT_EINVAL,
          "field 'a'");
    FAILS(ckpt_type_struct(&(ckpt_field){}, 1, 8, &type), CKPT_EINVAL, "no name");
    FAILS(ckpt_type_struct(&(ckpt_field){"\33[2J", 0, 1, CKPT_INT}, 1, 8, &type), CKPT_EINVAL,
          "printable");
    FAILS(ckpt_type_indexed(1, nullptr, nullptr, CKPT_INT, &type), CKPT_EINVAL, "NULL");
    FAILS(ckpt_type_subarray(1, &ten, &five, &six, CKPT_ORDER_C, CKPT_INT, &type), CKPT_EINVAL,
          "5 elements from index 6 do not fit in 10");
    FAILS(ckpt_type_custom("x", 8, nullptr, &type), CKPT_EINVAL, "pack and unpack");
    FAILS(ckpt_type_dup(CKPT_INT, nullptr), CKPT_EINVAL, "NULL");
}

static void limits_are_refused(void **)
{
    ckpt_type *type;
    size_t huge = (size_t)1 << 40, sizes[] = {huge, huge}, zeroes[] = {0, 0};
    assert_ckpt(ckpt_type_contiguous((size_t)-1, CKPT_BYTE, &type), CKPT_ELIMIT);
    assert_ckpt(ckpt_type_vector(huge, huge, 0, CKPT_BYTE, &type), CKPT_ELIMIT);
    assert_ckpt(ckpt_type_vector(huge, 1, -(ptrdiff_t)huge, CKPT_INT, &type), CKPT_ELIMIT);
    assert_ckpt(ckpt_type_subarray(2, sizes, zeroes, zeroes, CKPT_ORDER_C, CKPT_INT, &type),
                CKPT_ELIMIT);

    const ckpt_type *nest = CKPT_BYTE, *wide = CKPT_BYTE;
    for (int i = 0; i < CKPT_DEPTH_MAX; i++) { /* 2^32 runs, which the plan must not list */
        ptrdiff_t displacements[] = {(ptrdiff_t)ckpt_type_extent(nest) + 1, 0};
        OK(ckpt_type_hindexed(2, (size_t[]){1, 1}, displacements, nest, &type));
        nest = kept(type);
    }
    assert_int_equal(ckpt_type_size(nest), (size_t)1 << 32);
    FAILS(ckpt_type_dup(nest, &type), CKPT_ELIMIT, "32 deep");
    for (int i = 0; i < 15; i++)
        wide = STRUCT(char, {"a", 0, 1, wide}, {"b", 0, 1, wide});
    FAILS(ckpt_type_struct((ckpt_field[]){{"a", 0, 1, wide}, {"b", 0, 1, wide}}, 2, 1, &type),
          CKPT_ELIMIT, "65536 fields");
    char line[CKPT__TYPE_TEXT];
    assert_string_equal(ckpt__type_text(wide, line) + CKPT__TYPE_TEXT - 4, "...");
}

TEST_MAIN(TEST(fields_are_matched_by_name), TEST(other_fields_are_refused_by_name),
          TEST(a_derived_type_checks_its_room), TEST(counts_are_converted),
          TEST(leaves_have_dotted_names), TEST(actions_list_merged_copies),
          TEST(contents_need_room_and_retain_types), TEST(threads_share_a_type),
          TEST(padding_is_never_touched), TEST(the_registry_names_types),
          TEST(mistakes_are_refused), TEST(limits_are_refused))
