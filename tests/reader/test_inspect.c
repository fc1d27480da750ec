/* ckpt cat, diff and verify, and the fields in ckpt show. */
#include <sched.h>
#include <sys/mount.h>

#include "tests/reader/samples.h"

#define CAT(...) output(RUN_OK("ckpt", "cat", __VA_ARGS__))
#define EXITS(status, ...) expect_exit(START("ckpt", __VA_ARGS__), status)

static void cat_prints_each_kind_of_region(void **)
{
    static const char *const cases[][2] = {
        {"reals", "0.1\n0.3333333333333333\n-0\n5e-324\n1.7976931348623157e+308\ninf\nnan\n"},
        {"wide", "18446744073709551615\n"},
        {"matrix", "  1    2    3\n  4    5  600\n"},
        {"columns", "  1    3    5\n  2    4  600\n"},
        {"columns[1, ::-1]", "600\n4\n2\n"},
        {"particles.position[3]", "3\n3.5\n-0.25\n"},
        {"particles[-1].owner", "job   rank\n  7  19999\n"},
        {"title", "\"@sum(1)\"\n"},
        {"empty", ""},
        {"a.npy", "4\n"},
        {"..[0]", "2\n"},
        {"mesh", "int32[2]: 8, 9\n"},
        {"list", "string: \"red\\x1b[31m\"\nint32[2]: 4, 5\n"},
        {"notes", NOTES},
    };
    save_zoo();
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_string_equal(CAT("zoo@1", cases[i][0]), cases[i][1]);
    assert_string_equal(CAT("zoo", "matrix", ":, 1", "--index"), "[0, 1]  2\n[1, 1]  5\n");
    assert_contains(CAT("zoo", "particles[:2]"), "\"=1+\\x1b[m\"");
    assert_string_equal(CAT("zoo", "title[:4]", "--raw"), "@sum");
    const char *shown = output(RUN_OK("script", "-qec", "ckpt cat zoo notes", "/dev/null"));
    assert_string_equal(shown, "two\r\nlines \\x1b[1m\r\n");
}

static void cat_says_what_is_wrong(void **)
{
    save_zoo();
    save_blocks("tiles", "C", false, WORDS("0,0,0,20,50,300", "19,0,0,20,50,300"));
    assert_contains(errors(EXITS(1, "cat", "zoo", "real")), "it has ../up, ..");
    assert_contains(errors(EXITS(1, "cat", "zoo@5", "reals")), "the newest is zoo@1");
    assert_contains(errors(EXITS(1, "cat", "zoo", "reals[7]")), "outside axis 0, which has 7");
    assert_contains(errors(EXITS(1, "cat", "zoo", "matrix[0][1]")), "commas");
    assert_contains(errors(EXITS(1, "cat", "zoo", "particles.x")), "no field \"x\" in {id: int16");
    assert_contains(errors(EXITS(1, "cat", "zoo", "list[0]")), "no slice");
    assert_contains(errors(EXITS(1, "cat", "tiles", "own")), "--rank");
    assert_contains(errors(EXITS(1, "cat", "tiles", "own", "--rank", "2")), "from 0 to 1");
    assert_string_equal(CAT("tiles", "own", "--rank", "1"), "1\n0\n");
    assert_contains(errors(EXITS(0, "cat", "tiles", "field[-1, 0, 0]")), "no rank's block holds");
    assert_contains(errors(RUN_FAILS("sh", "-c", "ckpt cat zoo particles >/dev/full")), "No space");
}

static void the_tools_show_where_nans_first_appear(void **)
{
    RUN_OK("CKPT_KEEP=6", "specimen", "blowup");
    const json_t *list = snapshots("blowup");
    assert_int_equal(json_number_at(json_array_get(list, 0), "step"), 10); /* pinned */
    assert_int_equal(json_number_at(json_array_get(list, 1), "step"), 40);
    assert_int_equal(json_number_at(json_array_get(list, 2), "nans"), 1);
    assert_contains(errors(EXITS(1, "cat", "blowup@4", "field", "--first-nan")), "no NaN");
    assert_string_equal(CAT("blowup", "field", "--first-nan"), "[ 5,  7]  nan\n");
    assert_contains(output(EXITS(1, "diff", "blowup@4", "blowup@5")), "1 of 600  [5, 7]");
}

static const json_t *shown_field(process *show, size_t index)
{
    const json_t *regions = json_object_get(parse_json(output(show)), "regions");
    return json_array_get(json_object_get(json_array_get(regions, 0), "fields"), index);
}

static void expect_range(const json_t *field, double min, double max, int64_t nans)
{
    assert_true(json_number_value(json_object_get(field, "min")) == min);
    assert_true(json_number_value(json_object_get(field, "max")) == max);
    assert_int_equal(json_number_at(field, "nans"), nans);
}

static void show_reads_small_structs_for_their_fields(void **)
{
    save_two_ranks("few", "swarm", "100");
    process *show = EXITS(0, "show", "few", "--json");
    expect_range(shown_field(show, 0), -11, 99, 0);
    expect_range(shown_field(show, 1), -0.25, 99.5, 2);
    assert_true(json_is_null(json_object_get(shown_field(show, 2), "min")));
    expect_range(json_array_get(json_object_get(shown_field(show, 3), "fields"), 0), 7, 7, 0);
    expect_range(shown_field(EXITS(0, "show", "few", "--json", "--rank", "0"), 0), -10, 99, 0);
    assert_contains(output(EXITS(0, "show", "few")), "-0.25  99.5     2\n");
}

static void show_reads_large_structs_only_when_asked(void **)
{
    save_two_ranks("many", "swarm", "20000");
    assert_contains(output(EXITS(0, "show", "many")), "--scan");
    assert_true(
        json_is_null(json_object_get(shown_field(EXITS(0, "show", "many", "--json"), 1), "nans")));
    expect_range(shown_field(EXITS(0, "show", "many", "--json", "--scan"), 1), -0.25, 19999.5, 2);
}

static void diff_names_what_a_resume_forgot(void **)
{
    RUN_OK("CKPT_STORE=straight", "specimen", "walk", "100");
    RUN_OK("specimen", "walk", "50");
    RUN_OK("specimen", "walk", "100");
    assert_string_equal(output(EXITS(0, "diff", "walk", "walk", "--other-store", "straight")), "");
    RUN_OK("CKPT_JOB=forgot", "specimen", "walk", "50", "forget");
    RUN_OK("CKPT_JOB=forgot", "specimen", "walk", "100", "forget");
    const json_t *found = json_object_get(
        parse_json(output(EXITS(1, "diff", "walk", "forgot", "--json"))), "regions");
    assert_int_equal(json_array_size(found), 2);
    assert_string_equal(json_text_at(json_array_get(found, 0), "name"), "places");
    assert_int_equal(json_number_at(json_array_get(found, 0), "count"), 100);
    assert_string_equal(json_text_at(json_array_get(found, 1), "note"), "only in A, walk@2");
}

static void diff_has_tolerances_fields_and_the_status_of_diff(void **)
{
    RUN_OK("specimen", "edits");
    assert_string_equal(output(EXITS(1, "diff", "edits@1", "edits@2", "grid")),
                        "REGION     DIFFERING  FIRST AT    A       B  LARGEST  AT\n"
                        "grid    2 of 2000000  [500, 3]  100  100.25        2  [500, 9]\n");
    EXITS(0, "diff", "edits@1", "edits@2", "grid", "counter", "particles.id", "--tolerance", "2");
    assert_contains(output(EXITS(1, "diff", "edits@1", "edits@2", "particles.position")),
                    "[12, 1]");
    assert_contains(output(EXITS(1, "diff", "edits@2", "edits@3")), "1000 x 2000 and 2000 x 1000");
    assert_contains(errors(EXITS(2, "diff", "edits@1", "edits@2", "gird")), "no region \"gird\"");
    assert_contains(errors(EXITS(2, "diff", "edits@1", "edits@2", "-t", "0,5")), "no tolerance");
    EXITS(2, "diff", "edits@1", "edits@9");
}

static void diff_compares_across_decompositions(void **)
{
    save_blocks("tiles", "C", false, TILES);
    save_blocks("halves", "C", false, WORDS("0,0,0,40,50,150", "0,0,150,40,50,150"));
    save_blocks("bumped", "C", true, WORDS("0,0,0,40,50,150", "0,0,150,40,50,150"));
    EXITS(0, "diff", "tiles", "halves", "field", "common", "mesh");
    assert_contains(output(EXITS(1, "diff", "tiles", "halves")),
                    "own        4  only in A, tiles@1");
    assert_contains(output(EXITS(1, "diff", "halves", "bumped")), "300000 of 600000  [0, 0, 150]");
    EXITS(0, "diff", "halves", "bumped", "--rank", "0");
}

static void verify_names_the_file_and_all_that_it_spoils(void **)
{
    save_zoo();
    RUN_OK("specimen", "edits");
    assert_contains(output(EXITS(0, "verify")), "4 snapshots read");
    RUN_OK("ckpt", "rm", "--force", "edits@2"); /* the other two share their grid's file */
    const char *path = damage_largest_file("edits"), *report = output(EXITS(1, "verify"));
    assert_contains(report, path);
    assert_contains(report, "  affects edits@1, rank 0, region grid\n  affects edits@3, rank 0, "
                            "region grid\n1 damaged");
    EXITS(0, "verify", "zoo");
    RUN_OK("rm", "-f", path);
    const json_t *found = parse_json(output(EXITS(1, "verify", "edits@3", "--json")));
    assert_int_equal(json_number_at(found, "affected"), 1);
    assert_contains(json_text_at(json_array_get(json_object_get(found, "damage"), 0), "file"),
                    path);
    RUN_OK("sh", "-c", "rm -f " STORE "/zoo/*1.db");
    assert_contains(output(EXITS(1, "verify", "zoo")), "affects zoo@1");
    EXITS(2, "verify", "nothing");
}

static void a_read_only_copy_needs_no_daemon(void **)
{
    RUN_OK("heat", "64", "20", "plate");
    kill_daemon(STORE);
    RUN_OK("cp", "-r", STORE, "copy");
    RUN_OK("rm", "-r", STORE);
    enter_namespaces(CLONE_NEWNS);
    mount_for_test("copy", "copy", nullptr, MS_BIND, nullptr);
    assert_int_equal(mount(nullptr, "copy", nullptr, MS_REMOUNT | MS_BIND | MS_RDONLY, nullptr), 0);
    RUN_FAILS("touch", "copy/heat/new");
    setenv("CKPT_STORE", "copy", 1);
    assert_contains(output(EXITS(0, "ls")), "heat");
    assert_contains(output(EXITS(0, "show", "heat")), "64 x 64");
    write_file("slice", CAT("heat", "grid", "1:30:2, 20:40"));
    EXITS(0, "export", "heat", "grid.npy");
    EXITS(0, "export", "heat", "heat.sqlite");
    EXITS(0, "verify");
    RUN_OK("/usr/bin/python3", "-c",
           "import numpy as np\n"
           "plate = np.fromfile('plate').reshape(64, 64)\n"
           "assert plate[1:30:2, 20:40].any() and (np.load('grid.npy') == plate).all()\n"
           "assert (np.loadtxt('slice') == plate[1:30:2, 20:40]).all()");
    pid_t daemon;
    assert_int_equal(find_processes("*ckptd*", &daemon, 1), 0);
}

TEST_MAIN(TEST(cat_prints_each_kind_of_region), TEST(cat_says_what_is_wrong),
          TEST(the_tools_show_where_nans_first_appear),
          TEST(show_reads_small_structs_for_their_fields),
          TEST(show_reads_large_structs_only_when_asked), TEST(diff_names_what_a_resume_forgot),
          TEST(diff_has_tolerances_fields_and_the_status_of_diff),
          TEST(diff_compares_across_decompositions),
          TEST(verify_names_the_file_and_all_that_it_spoils),
          TEST(a_read_only_copy_needs_no_daemon))
