/* What a snapshot says about its regions. */
#include "tests/store/fixture.h"

#include <math.h>

static store_stats stats_of(const session *s, uint64_t seq, const char *name)
{
    store_reader *reader;
    store_stats stats;
    OK(store_reader_open(s->job, seq, &reader));
    OK(store_reader_stats(reader, 0, name, &stats));
    store_reader_close(reader);
    return stats;
}

#define ADD(name, type, element, ...)                                                             \
    memcpy(                                                                                       \
        add_array(saved, 0, name, sizeof((element[]){__VA_ARGS__}) / ckpt_type_size(type), type), \
        (element[]){__VA_ARGS__}, sizeof((element[]){__VA_ARGS__}))

static void ranges_are_exact_for_every_number(void **)
{
    job_state *saved = new_state(1, 1);
    ADD("int8", CKPT_INT8, int8_t, 5, -128, 127);
    ADD("uint64", CKPT_UINT64, uint64_t, UINT64_MAX, 3);
    ADD("uint16", CKPT_UINT16, uint16_t, 65535, 9);
    ADD("int64", CKPT_INT64, int64_t, INT64_MAX);
    ADD("float", CKPT_FLOAT, float, -2.5F, NAN, -INFINITY, -NAN, -0.5F);
    ADD("half", CKPT_HALF, uint16_t, 0x3c00, 0x7e00, 0xc000);
    ADD("nans", CKPT_DOUBLE, double, NAN, NAN);
    ADD("complex", CKPT_DOUBLE_COMPLEX, double, 1, NAN, 2, 3);
    add_array(saved, 0, "empty", 0, CKPT_DOUBLE);
    add_array(saved, 0, "zeroes", 100000, CKPT_UINT32);
    session s = open_session();
    EXPECT(1, save(&s, saved));
    assert_string_equal(query(snapshot_path(1), "SELECT name,min,max,nans FROM regions"),
                        "int8|-128|127|0\nuint64|3|18446744073709551615|0\nuint16|9|65535|0\n"
                        "int64|9223372036854775807|9223372036854775807|0\nfloat|-Inf|-0.5|2\n"
                        "half|-2.0|1.0|1\nnans|||2\ncomplex|||1\nempty|||0\nzeroes|0|0|0\n");
    store_stats stats = stats_of(&s, 1, "uint64");
    assert_true(stats.kind == STORE_UNSIGNED && stats.min.u == 3 && stats.max.u == UINT64_MAX);
    assert_int_equal(stats_of(&s, 1, "nans").kind, STORE_NO_RANGE);
    assert_int_equal(snapshot_of(&s, 1)->info.nans, 6);
    close_session(&s);
}

static void statistics_are_inherited_only_under_the_same_type(void **)
{
    enum { COUNT = 100000 };
    session s = open_session();
    for (int seq = 1; seq <= 4; seq++) {
        job_state *saved = new_state(1, 1);
        double *values = add_array(saved, 0, "x", COUNT, seq < 4 ? CKPT_DOUBLE : CKPT_INT64);
        for (int i = 0; i < COUNT; i++)
            values[i] = i % 20000 == 7 ? (double)NAN : i - 50;
        values[0] = -100 * seq;
        EXPECT(seq, save(&s, saved));
        store_stats stats = stats_of(&s, (uint64_t)seq, "x");
        assert_int_equal(stats.nans, seq < 4 ? 5 : 0);
        assert_true(seq == 4 || (stats.min.real == -100 * seq && stats.max.real == COUNT - 51));
    }
    assert_true(share_files(&s, 1, 3) && share_files(&s, 2, 4));
    close_session(&s);
}

/* With 8 * `values` + 1 packed bytes, doubles lie across chunks and slabs in every way. */
static void count_nans_in_structs(size_t values, int seq)
{
    ckpt_field fields[] = {{"flag", 0, 1, CKPT_UINT8}, {"x", 8, values, CKPT_DOUBLE}};
    ckpt_type *type;
    OK(ckpt_type_struct(fields, 2, 8 + 8 * values, &type));
    size_t size = 1 + 8 * values, count = 5 * MIB / size, nans = 0;
    job_state *saved = new_state(1, 1);
    unsigned char *bytes = add_array(saved, 0, "particles", count, type);
    ckpt_type_release(type);
    for (size_t i = 0; i < count * values; i++) {
        double value = random_below(4) ? (double)NAN : (double)INFINITY;
        nans += isnan(value) != 0;
        bytes[i / values * size] = 0xff;
        memcpy(bytes + i / values * size + 1 + i % values * 8, &value, 8);
    }
    session s = open_session();
    EXPECT(seq, save(&s, saved));
    assert_int_equal(stats_of(&s, (uint64_t)seq, "particles").nans, nans);
    OK(restore(s.job, (uint64_t)seq, saved));
    close_session(&s);
}

static void nans_in_structs_are_counted_across_seams(void **)
{
    count_nans_in_structs(3, 1);
    count_nans_in_structs(100, 2);
    count_nans_in_structs(20000, 3);
}

static void a_name_is_found_among_many(void **)
{
    enum { RANKS = 600, REGIONS = 20000 };
    job_state *saved = new_state(RANKS, 60);
    for (int i = 0; i < REGIONS; i++)
        memcpy(add_array(saved, 1, text("r%d", i), 1, CKPT_INT), &i, sizeof i);
    for (uint32_t rank = 0; rank < RANKS; rank += 2)
        add_entry(saved, rank,
                  (ckpt__entry){.name = "grid",
                                .spread = CKPT__BLOCK,
                                .type = CKPT_FLOAT,
                                .count = 6,
                                .ndims = 2,
                                .shape = (uint64_t[]){1, 6},
                                .global = (uint64_t[]){RANKS, 6},
                                .start = (uint64_t[]){rank, 0}});
    session s = open_session();
    EXPECT(1, save(&s, saved));
    store_reader *reader;
    ckpt__holders holders;
    store_stats stats;
    OK(store_reader_open(s.job, 1, &reader));
    OK(store_reader_holders(reader, "grid", &holders));
    assert_int_equal(holders.count, RANKS / 2);
    for (size_t i = 0; i < holders.count; i++)
        assert_true(holders.ranks[i] == 2 * i && holders.entries[i].start[0] == 2 * i);
    ckpt__holders_clear(&holders);
    OK(store_reader_holders(reader, "absent", &holders));
    assert_int_equal(holders.count, 0);
    uint64_t before = spy_bytes_read();
    OK(store_reader_stats(reader, 1, "r12345", &stats));
    assert_true(stats.max.i == 12345 && spy_bytes_read() - before < 100 * KIB);
    EXPECT(CKPT_ENOENT, store_reader_stats(reader, 1, "grid", &stats));
    OK(compare_reader(reader, saved));
    store_reader_close(reader);
    assert_string_equal(query(snapshot_path(1), "SELECT kind,spread,type,shape FROM regions "
                                                "WHERE rank=60"),
                        "array|block|float|1 x 6 of 600 x 6 at 60, 0\n");
    close_session(&s);
}

static void the_view_lists_every_region_of_every_group(void **)
{
    enum { REGIONS = 1000 };
    job_state *saved = new_state(1, 1);
    for (int i = 0; i < REGIONS; i++) {
        double *values =
            add_array(saved, 0, text("\"\\n\\%d\\", i), 1 + (size_t)i % 3 * 20, CKPT_DOUBLE);
        values[0] = i % 300 ? i * -0.125 : NAN;
    }
    add_array(saved, 0, "wide", 17 * MIB, CKPT_BYTE);
    ADD("tiny", CKPT_DOUBLE, double, 0x1p-1074, 0x1.fffffffffffffp1023);
    session s = open_session();
    EXPECT(1, save(&s, saved));
    assert_string_equal(query(snapshot_path(1), "SELECT count(DISTINCT name),count(DISTINCT start),"
                                                "sum(min),sum(nans),count(max)FROM regions"),
                        "1002|1002|-62212.5|4|997\n");
    assert_string_equal(query(snapshot_path(1), "SELECT name,count,start,min,max FROM regions "
                                                "WHERE name LIKE '%\\301\\'"),
                        "\"\\n\\301\\|21|50408|-37.625|0.0\n");
    assert_string_equal(query(snapshot_path(1), "SELECT start,min=pow(2,-1074),max FROM regions "
                                                "WHERE name='tiny'"),
                        "18022400|1|1.79769313486232e+308\n");
    OK(restore(s.job, 1, saved));
    close_session(&s);
}

static void views_agree_with_the_reader(void **)
{
    session s = open_session();
    EXPECT(1, save(&s, mixed_state(1, 1, 3 * MIB, 1)));
    const char *path = snapshot_path(1), *hash = "";
    assert_string_equal(query(path, "SELECT seq,step,time,command FROM snapshot"),
                        "1|1|1970-01-02 00:00:00|solver --fast\n");
    store_reader *reader;
    store_chunk_info chunks[4];
    store_file *files;
    size_t count;
    char name[STORE_FILE_NAME];
    OK(store_reader_open(s.job, 1, &reader));
    OK(store_reader_chunks(reader, 0, 30, 4, chunks));
    for (size_t i = 0; i < STORE_HASH_BYTES; i++)
        hash = text("%s%02x", hash, chunks[3].hash[i]);
    assert_string_equal(query(path, "SELECT hash,zero,file FROM chunks WHERE start=33*65536"),
                        text("%s|0|%s\n", hash, store_file_name(&chunks[3].file, name)));
    EXPECT(CKPT_EINVAL, store_reader_chunks(reader, 0, 50, 2, chunks));
    OK(store_reader_files(reader, &files, &count));
    assert_int_equal(count, 2);
    assert_string_equal(query(path, "SELECT * FROM files"),
                        text("%s|%" PRIu64 "\n", name, files[1].bytes));
    assert_int_equal(size_of_files(text(JOB "/%s", name)), files[1].bytes);
    free(files);
    store_reader_close(reader);
    close_session(&s);
}

TEST_MAIN(TEST(ranges_are_exact_for_every_number),
          TEST(statistics_are_inherited_only_under_the_same_type),
          TEST(nans_in_structs_are_counted_across_seams), TEST(a_name_is_found_among_many),
          TEST(nans_in_structs_are_counted_across_seams),
          TEST(the_view_lists_every_region_of_every_group), TEST(views_agree_with_the_reader))
