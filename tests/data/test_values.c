/* Every operation on every built-in type, and on types that hold pointers. */
#include "tests/data/samples.h"

#include <math.h>
#include <sys/prctl.h>
#include <sys/sysinfo.h>
#include <time.h>
#include <unistd.h>

typedef union {
    ckpt_proc_stats largest[2];
    char bytes[1];
} room;

static void check_sample(const sample *s)
{
    const char *second = (const char *)s->values + ckpt_type_extent(s->type);
    assert_int_equal(order_of(s->values, second, 1, s->type), s->type == CKPT_NULL ? 0 : -1);
    assert_memory_equal(formatted(second, 1, s->type), s->printed, strlen(s->printed));

    ckpt_buffer *buffer = new_buffer();
    size_t size, count;
    const ckpt_type *found;
    OK(ckpt_pack(buffer, s->values, 2, s->type));
    OK(ckpt_packed_size(s->values, 2, s->type, &size));
    assert_int_equal(size, ckpt_buffer_unread(buffer));
    OK(ckpt_peek(buffer, &found, &count));
    assert_ptr_equal(found, s->type);
    assert_int_equal(count, 2);

    room unpacked, copied;
    count = 1;
    FAILS(ckpt_unpack(buffer, &unpacked, &count, s->type), CKPT_ESPACE, "holds 2");
    FAILS(ckpt_unpack(buffer, &unpacked, &count, s->type == CKPT_HALF ? CKPT_UINT16 : CKPT_HALF),
          CKPT_EMISMATCH, ckpt_type_name(s->type));
    assert_int_equal(size, ckpt_buffer_unread(buffer));
    OK(ckpt_unpack(buffer, &unpacked, &count, s->type));
    assert_int_equal(count, 2);
    assert_ckpt(ckpt_unpack(buffer, &unpacked, &count, s->type), CKPT_EEND);

    OK(ckpt_copy(&copied, &unpacked, 2, s->type));
    ckpt_release(&unpacked, 2, s->type);
    assert_int_equal(order_of(&copied, s->values, 2, s->type), 0);
    if (ckpt__type_is_flat(s->type))
        assert_memory_equal(&copied, s->values, 2 * ckpt_type_size(s->type));
    ckpt_release(&copied, 2, s->type);
    ckpt_release(&copied, 2, s->type);
}

static void every_builtin_takes_every_operation(void **)
{
    assert_int_equal(ckpt_registry_count(nullptr), SAMPLES);
    for (uintptr_t i = 0; i < SAMPLES; i++) {
        assert_ptr_equal(samples()[i].type, CKPT_BUILTIN(i + 1));
        check_sample(&samples()[i]);
    }
}

static void floats_have_a_total_order(void **)
{
    const double rising[] = {-NAN, -INFINITY, -1, -5e-324, -0.0, 0, 5e-324, 1, INFINITY, NAN};
    for (size_t i = 0; i < CKPT__COUNT(rising); i++)
        for (size_t j = 0; j < CKPT__COUNT(rising); j++)
            assert_int_equal(order_of(&rising[i], &rising[j], 1, CKPT_DOUBLE), (i > j) - (i < j));
}

static void the_first_difference_decides(void **)
{
    static int a[5000], b[5000];
    a[4000] = -1, b[4000] = 1, a[4001] = 9;
    assert_int_equal(order_of(a, b, 4000, CKPT_INT), 0);
    assert_int_equal(order_of(a, b, 5000, CKPT_INT), -1);
}

typedef struct {
    int16_t age;
    char *names[2];
    double height;
} person;

static const ckpt_type *person_type(void)
{
    return STRUCT(person, FIELD(person, age, 1, CKPT_INT16), FIELD(person, names, 2, CKPT_STRING),
                  FIELD(person, height, 1, CKPT_DOUBLE));
}

static void derived_types_may_hold_pointers(void **)
{
    person people[3] = {{1, {"a", nullptr}, 0.5}, {2, {"skipped", ""}, 1}, {3, {"b", "c"}, 2}},
           two[2];
    const ckpt_type *one = person_type();
    ckpt_type *alternate;
    OK(ckpt_type_vector(2, 1, 2, one, &alternate));
    ckpt_buffer *buffer = new_buffer();
    OK(ckpt_pack(buffer, people, 1, kept(alternate)));
    OK(ckpt_unpack_exact(buffer, two, 2, one));
    assert_int_equal(order_of(&two[0], &people[0], 1, one), 0);
    assert_string_equal(two[1].names[1], "c");
    assert_ptr_not_equal(two[1].names[1], people[2].names[1]);
    assert_int_equal(order_of(two, people, 2, one), 1);
    ckpt_release(two, 2, one);
    assert_null(two[1].names[0]);
}

static void a_keyed_value_holds_any_type(void **)
{
    double cells[] = {1, 0, 2, 0, 3};
    ckpt_type *backwards;
    OK(ckpt_type_vector(3, 1, -2, CKPT_DOUBLE, &backwards));
    person someone = {7, {"x", "y"}, 1.5};
    ckpt_keyed inner[] = {
        {"cells", kept(backwards), 1, cells + 4}, {nullptr, person_type(), 1, &someone}, {}};
    ckpt_keyed outer = {"all", CKPT_KEYED, 3, inner}, copied, unpacked;
    ckpt_buffer *buffer = new_buffer();
    OK(ckpt_copy(&copied, &outer, 1, CKPT_KEYED));
    OK(ckpt_pack(buffer, &copied, 1, CKPT_KEYED));
    OK(ckpt_unpack_exact(buffer, &unpacked, 1, CKPT_KEYED));
    const ckpt_keyed *found = unpacked.data;
    assert_ptr_equal(found[0].type, CKPT_DOUBLE);
    assert_memory_equal(found[0].data, ((double[]){3, 2, 1}), 3 * sizeof(double));
    assert_string_equal(((person *)found[1].data)->names[1], "y");
    assert_int_equal(order_of(&unpacked, &outer, 1, CKPT_KEYED), 0);
    ckpt_release(&copied, 1, CKPT_KEYED);
    ckpt_release(&unpacked, 1, CKPT_KEYED);
}

static void a_value_that_holds_itself_is_refused(void **)
{
    ckpt_keyed loop = {"loop", CKPT_KEYED, 1, &loop}, copied;
    ckpt_buffer *buffer = new_buffer();
    int order;
    FAILS(ckpt_pack(buffer, &loop, 1, CKPT_KEYED), CKPT_ELIMIT, "32 deep");
    FAILS(ckpt_copy(&copied, &loop, 1, CKPT_KEYED), CKPT_ELIMIT, "32 deep");
    FAILS(ckpt_compare(&loop, &loop, 1, CKPT_KEYED, &order), CKPT_ELIMIT, "32 deep");
    FAILS(ckpt_pack(buffer, &buffer, 1, CKPT_BUFFER), CKPT_EINVAL, "itself");
    assert_int_equal(ckpt_buffer_unread(buffer), 0);
}

static void a_custom_type_needs_only_pack_and_unpack(void **)
{
    const ckpt_type *word = word_type(false), *stand_in;
    char *words[] = {"one", "two", "bad"}, *found[3];
    ckpt_buffer *buffer = new_buffer(), *items[2];
    FAILS(ckpt_pack(buffer, words, 3, word), CKPT_ECALLBACK, "type 'word' returned -99");
    assert_ckpt(ckpt_copy(found, words, 3, word), CKPT_ECALLBACK);
    OK(ckpt_pack(buffer, words, 2, word));
    OK(ckpt_unpack_exact(buffer, found, 2, word_type(true)));
    assert_int_equal(order_of(found, words, 2, word), 0);
    assert_int_equal(order_of(found, words + 1, 1, word), -1);
    assert_string_equal(formatted(found, 1, word), "word:\n  string: \"one\"\n");
    ckpt_release(found, 2, word);

    ckpt_buffer_rewind(buffer);
    OK(ckpt_peek(buffer, &stand_in, nullptr));
    OK(ckpt_unpack_exact(buffer, items, 2, kept(stand_in)));
    OK(ckpt_unpack_exact(items[1], found, 1, CKPT_STRING));
    assert_string_equal(found[0], "two");
    free(found[0]);
    ckpt_release(items, 2, stand_in);
}

static void a_custom_type_may_have_every_callback(void **)
{
    const ckpt_type *word = word_type(true), *described;
    char *lower = "hi", *upper = "HI", *copied;
    assert_int_equal(order_of(&lower, &upper, 1, word), 0);
    OK(ckpt_copy(&copied, &lower, 1, word));
    assert_string_equal(formatted(&copied, 1, word), "word: <hi again>\n");
    ckpt_release(&copied, 1, word);

    ckpt_buffer *buffer = new_buffer();
    OK(ckpt_pack(buffer, &word, 1, CKPT_TYPE));
    OK(ckpt_unpack_exact(buffer, &described, 1, CKPT_TYPE));
    FAILS(ckpt_pack(buffer, &lower, 1, kept(described)), CKPT_EINVAL, "no callbacks");
}

static void statistics_are_really_sampled(void **)
{
    ckpt_proc_stats own;
    char host[sizeof own.node];
    assert_int_equal(prctl(PR_SET_NAME, "a) 1 (b"), 0);
    assert_int_equal(gethostname(host, sizeof host), 0);
    while (clock() < CLOCKS_PER_SEC / 20)
        continue;
    OK(ckpt_sample_process(getpid(), 5, &own));
    assert_string_equal(own.command, "a) 1 (b");
    assert_string_equal(own.node, host);
    assert_true(own.rank == 5 && own.pid == getpid() && own.state == 'R' && own.threads >= 1);
    assert_true(own.cpu_seconds > 0 && own.cpu_seconds <= (double)clock() / CLOCKS_PER_SEC + 0.02);
    assert_in_range(own.resident_bytes, 100000, own.peak_bytes);
    assert_true(own.virtual_bytes > own.resident_bytes && own.priority == 20 + nice(0));
    assert_in_range(own.processor, 0, get_nprocs_conf() - 1);
    assert_true(fabs(own.sample_time - (double)time(nullptr)) < TIME_LIMIT);
    assert_ckpt(ckpt_sample_process(INT32_MAX, 0, &own), CKPT_ENOENT);

    ckpt_node_stats node;
    OK(ckpt_sample_node(&node));
    assert_in_range(node.free_bytes, 1 << 20, node.total_bytes);
    assert_true(node.load1 >= 0 && node.load15 < 10000 && node.sample_time > 1e9);
}

TEST_MAIN(TEST(every_builtin_takes_every_operation), TEST(floats_have_a_total_order),
          TEST(the_first_difference_decides), TEST(derived_types_may_hold_pointers),
          TEST(a_keyed_value_holds_any_type), TEST(a_value_that_holds_itself_is_refused),
          TEST(a_custom_type_needs_only_pack_and_unpack),
          TEST(a_custom_type_may_have_every_callback), TEST(statistics_are_really_sampled))
