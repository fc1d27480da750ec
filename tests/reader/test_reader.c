/* The public reader, through libckpt-reader.so. */
#include <math.h>

#include <ckpt_reader.h>

#include "tests/reader/samples.h"

static void close_view(void *view)
{
    ckpt_view_close(view);
}

/* The view outlives its snapshot's handle. */
static ckpt_view *open_view(const char *job, uint64_t seq, const char *name, int rank)
{
    ckpt_snapshot *snapshot;
    ckpt_view *view;
    assert_ckpt(ckpt_snapshot_open(nullptr, job, seq, &snapshot), CKPT_OK);
    assert_ckpt(ckpt_view_open(snapshot, name, rank, &view), CKPT_OK);
    ckpt_snapshot_close(snapshot);
    return at_test_end(view, close_view);
}

static ckpt_view *open_whole(const char *job, const char *name)
{
    return open_view(job, CKPT_NEWEST, name, CKPT_ALL_RANKS);
}

static ckpt_view_info describe(const ckpt_view *view)
{
    ckpt_view_info info = {.struct_size = sizeof info};
    assert_ckpt(ckpt_view_describe(view, &info), CKPT_OK);
    return info;
}

static void expect_slice(const ckpt_view *view, const ckpt_range *ranges, bool fortran)
{
    static double cells[NX * NY * NZ + 1];
    size_t total = ranges[0].count * ranges[1].count * ranges[2].count, count, position = 0;
    cells[total] = -1;
    assert_ckpt(ckpt_view_read(view, ranges, cells, total * sizeof *cells), CKPT_OK);
    expect_cells(cells, total, 0, ranges, fortran);
    assert_true(cells[total] == -1);
    ckpt_cursor *cursor;
    const void *batch;
    assert_ckpt(ckpt_cursor_open(view, ranges, &cursor), CKPT_OK);
    do {
        assert_ckpt(ckpt_cursor_next(cursor, &batch, &count), CKPT_OK);
        expect_cells(batch, count, position, ranges, fortran);
        position += count;
    } while (count);
    ckpt_cursor_close(cursor);
    assert_int_equal(position, total);
}

static void random_slices_of_blocks_match_the_global_array(void **)
{
    save_blocks("c", "C", false, TILES);
    save_blocks("f", "F", false, TILES);
    save_blocks("one", "C", false, WORDS("0,0,0,40,50,300"));
    const char *const jobs[] = {"c", "f", "one"};
    for (size_t job = 0; job < 3; job++) {
        ckpt_view *view = open_whole(jobs[job], "field");
        expect_slice(view, (ckpt_range[]){{NX - 1, NX, -1}, {0, NY, 1}, {0, NZ, 1}}, job == 1);
        for (int round = 0; round < campaign(120); round++)
            expect_slice(view, (ckpt_range[]){random_range(NX), random_range(NY), random_range(NZ)},
                         job == 1);
    }
}

static int read_doubles(const ckpt_view *view, const char *slice, double *out, size_t room)
{
    ckpt_range ranges[CKPT_AXES_MAX];
    assert_ckpt(ckpt_view_slice(view, slice, ranges), CKPT_OK);
    return ckpt_view_read_doubles(view, ranges, out, room);
}

static void gaps_are_reported_and_the_lowest_rank_wins_an_overlap(void **)
{
    /* The overlap is as large as the gap, so counting cells would not find either. */
    save_blocks("holed", "C", true, WORDS("0,0,0,20,50,300", "19,0,0,20,50,300"));
    ckpt_view *view = open_whole("holed", "field");
    double cells[2];
    assert_ckpt(read_doubles(view, "19:21, 0, 0", cells, 2), CKPT_OK);
    assert_true(cells[0] == cell_value(19, 0, 0) && cells[1] == cell_value(20, 0, 0) + 0.1);
    assert_ckpt(read_doubles(view, "38:, 0, 0", cells, 2), CKPT_GAPS);
    assert_true(cells[0] == cell_value(38, 0, 0) + 0.1 && cells[1] == 0);
}

static void a_private_region_needs_a_rank(void **)
{
    save_blocks("tiles", "F", false, TILES);
    int32_t values[4];
    ckpt_view *own = open_whole("tiles", "own");
    assert_true(describe(own).per_rank);
    assert_int_equal(describe(own).rank_count, 5);
    assert_ckpt(ckpt_view_read(own, nullptr, values, sizeof values), CKPT_EINVAL);
    assert_contains(ckpt_error(), "name a rank, from 0 to 4");
    assert_ckpt(ckpt_view_read(open_view("tiles", 1, "own", 3), nullptr, values, sizeof values),
                CKPT_OK);
    assert_int_equal(values[0], 3);
    assert_ckpt(ckpt_view_read(open_view("tiles", 1, "common", 3), nullptr, values, sizeof values),
                CKPT_OK);
    assert_int_equal(values[0], 42);
    assert_false(describe(open_whole("tiles", "mesh")).per_rank);

    ckpt_view *part = open_view("tiles", 1, "field", 4);
    double corner;
    assert_memory_equal(describe(part).start, ((uint64_t[]){13, 21, 101}), 3 * sizeof(uint64_t));
    assert_memory_equal(describe(part).shape, ((uint64_t[]){27, 29, 199}), 3 * sizeof(uint64_t));
    assert_ckpt(read_doubles(part, "1, 2, 3", &corner, 1), CKPT_OK);
    assert_true(corner == cell_value(14, 23, 104));

    ckpt_stats stats = {.struct_size = sizeof stats};
    assert_ckpt(ckpt_view_stats(open_whole("tiles", "field"), &stats), CKPT_OK);
    assert_true(stats.min.real == 0 && stats.max.real == cell_value(NX - 1, NY - 1, NZ - 1));
}

static void slices_mean_what_they_do_in_python(void **)
{
    save_zoo();
    ckpt_view *view = open_whole("zoo", "reals");
    const char *script = "v = ['', '-9', '-7', '-2', '0', '1', '6', '7', '9']\n"
                         "for s in (f'{a}:{b}:{c}' for a in v for b in v for c in v if c != '0'):\n"
                         "    print(s, list(eval(f'range(7)[{s}]')))";
    char *lines = output(RUN_OK("/usr/bin/python3", "-c", script));
    assert_contains(lines, "::-2 [6, 4, 2, 0]\n");
    for (char *line; (line = strsep(&lines, "\n")) && *line;) {
        ckpt_range range;
        const char *slice = strsep(&line, " "), *listed = "";
        assert_ckpt(ckpt_view_slice(view, slice, &range), CKPT_OK);
        for (uint64_t i = 0; i < range.count; i++)
            listed = text("%s%s%zu", listed, i ? ", " : "", range.start + i * (uint64_t)range.step);
        assert_string_equal(text("%s [%s]", slice, listed), text("%s %s", slice, line));
    }
}

static void bad_slices_and_arguments_are_refused(void **)
{
    save_zoo();
    ckpt_view *view = open_whole("zoo", "matrix"), *part;
    ckpt_range ranges[CKPT_AXES_MAX];
    int32_t out[6];
    assert_ckpt(ckpt_view_slice(view, " [ ... , -1 , ] ", ranges), CKPT_OK);
    assert_true(ranges[0].count == 2 && ranges[1].start == 2 && ranges[1].single);
    for (const char *const *bad =
             WORDS("2", "-3", "0,0,0", "::0", "1:2:1:1", "x", "0.5", ",1", "[0][1]", "[0",
                   "...,...", "--1", "99999999999999999999999");
         *bad; bad++)
        if (ckpt_view_slice(view, *bad, ranges) != CKPT_EINVAL)
            fail_with("the slice %s was taken", *bad);
    const ckpt_range outside[] = {{3, 1, 1}, {1, 3, 1},         {0, 2, -1},
                                  {0, 2, 0}, {0, 3, INT64_MIN}, {0, UINT64_MAX, 1}};
    for (size_t i = 0; i < sizeof outside / sizeof *outside; i++)
        assert_ckpt(ckpt_view_read(view, (ckpt_range[]){{0, 1, 1}, outside[i]}, out, sizeof out),
                    CKPT_EINVAL);
    assert_ckpt(ckpt_view_read(view, nullptr, out, sizeof out - 1), CKPT_ESPACE);
    assert_ckpt(ckpt_view_field(view, "x", &part), CKPT_ENOENT);
    assert_ckpt(ckpt_view_describe(view, &(ckpt_view_info){}), CKPT_EINVAL);
    assert_ckpt(ckpt_view_read(nullptr, nullptr, out, sizeof out), CKPT_EINVAL);
    ckpt_snapshot *snapshot;
    assert_ckpt(ckpt_snapshot_open(nullptr, "../" STORE "/zoo", 1, &snapshot), CKPT_EINVAL);
    assert_ckpt(ckpt_snapshot_open(nullptr, "zoo", 2, &snapshot), CKPT_ENOENT);
    assert_null(snapshot);
}

static void fields_buffers_and_types_work_with_libckpt(void **)
{
    save_zoo();
    ckpt_view *particles = open_whole("zoo", "particles"), *part;
    static double values[PARTICLES];
    assert_int_equal(ckpt_type_size(describe(particles).type), 2 + 24 + 6 + 8);
    assert_ckpt(ckpt_view_field(particles, "position", &part), CKPT_OK);
    assert_ckpt(read_doubles(part, "::-1, 1", values, PARTICLES), CKPT_OK);
    ckpt_view_close(part);
    for (size_t i = 0; i < PARTICLES; i++)
        assert_true(values[PARTICLES - 1 - i] == (double)i + 0.5);
    assert_ckpt(ckpt_view_field(particles, "owner.rank", &part), CKPT_OK);
    assert_ckpt(read_doubles(part, "123", values, 1), CKPT_OK);
    ckpt_view_close(part);
    assert_true(values[0] == 123);
    assert_ckpt(read_doubles(particles, "0", values, 1), CKPT_EMISMATCH);
    assert_ckpt(read_doubles(open_whole("zoo", "waves"), nullptr, values, 1), CKPT_OK);
    assert_true(values[0] == 5);

    ckpt_buffer *buffer;
    int32_t mesh[2];
    assert_ckpt(ckpt_view_buffer(particles, &buffer), CKPT_EMISMATCH);
    assert_ckpt(ckpt_view_buffer(open_whole("zoo", "mesh"), &buffer), CKPT_OK);
    assert_ckpt(ckpt_unpack_exact(buffer, mesh, 2, CKPT_INT32), CKPT_OK);
    ckpt_buffer_free(buffer);
    assert_true(mesh[0] == 8 && mesh[1] == 9);
    assert_int_equal(describe(open_whole("zoo", "list")).kind, CKPT_REGION_CALLBACKS);
}

static void a_history_lists_headers_and_marks(void **)
{
    RUN_OK("specimen", "blowup");
    char **jobs;
    assert_ckpt(ckpt_store_jobs(STORE, &jobs), CKPT_OK);
    assert_string_equal(jobs[0], "blowup");
    assert_null(jobs[1]);
    ckpt_names_free(jobs);
    ckpt_history *history;
    ckpt_header header = {.struct_size = sizeof header};
    assert_ckpt(ckpt_history_open(STORE, "blowup", &history), CKPT_OK);
    assert_ckpt(ckpt_history_at(history, 0, &header), CKPT_OK);
    assert_true(header.pinned && header.step == 10 && header.nans == 0);
    assert_string_equal(header.command[1], "blowup");
    assert_ckpt(ckpt_history_at(history, ckpt_history_count(history) - 1, &header), CKPT_OK);
    assert_true(!header.pinned && header.seq == 10 && header.nans == 6);
    assert_ckpt(ckpt_history_at(history, ckpt_history_count(history), &header), CKPT_ENOENT);
    ckpt_history_close(history);
}

static ckpt_difference compare(const char *name, uint64_t a, uint64_t b, double absolute,
                               double relative)
{
    ckpt_difference found = {.struct_size = sizeof found};
    assert_ckpt(ckpt_view_compare(open_view("edits", a, name, 0), open_view("edits", b, name, 0),
                                  absolute, relative, &found),
                CKPT_OK);
    return found;
}

static void a_comparison_reads_only_what_differs(void **)
{
    RUN_OK("specimen", "edits");
    ckpt_difference found = compare("grid", 1, 2, 0, 0);
    assert_true(found.count == 2 && found.largest == 2);
    assert_true(found.first[0] == 500 && found.first[1] == 3 && found.largest_at[1] == 9);
    assert_in_range(found.compared, 2, 2000000 / 8);
    assert_int_equal(compare("grid", 1, 1, 0, 0).compared, 0);
    assert_int_equal(compare("grid", 1, 2, 0.25, 0).first[1], 9);
    assert_int_equal(compare("grid", 1, 2, 0, 1e-3).count, 1);
    assert_int_equal(compare("grid", 1, 2, 0, 1e-2).count, 0);
    assert_true(compare("counter", 1, 2, 0.5, 0).largest == 1);
    assert_true(isinf(compare("particles", 1, 2, 1e300, 1).largest));
    assert_int_equal(compare("particles", 2, 3, 0, 0).count, 0); /* its fields in another order */
    assert_int_equal(compare("particles", 1, 3, 0, 0).first[0], 12);
    uint64_t index;
    assert_ckpt(ckpt_view_find_nan(open_view("edits", 1, "particles", 0), &index), CKPT_ENOENT);
    assert_ckpt(ckpt_view_find_nan(open_view("edits", 3, "particles", 0), &index), CKPT_OK);
    assert_int_equal(index, 12);
}

static void damage_fails_only_the_reads_that_meet_it(void **)
{
    RUN_OK("specimen", "edits");
    RUN_OK("ckpt", "rm", "edits@2", "edits@3");
    const char *file = basename(damage_largest_file("edits"));
    ckpt_view *grid = open_whole("edits", "grid");
    double corners[4];
    assert_ckpt(read_doubles(grid, "::999, ::1999", corners, 4), CKPT_OK);
    ckpt_cursor *cursor;
    const void *batch;
    size_t count;
    assert_ckpt(ckpt_cursor_open(grid, nullptr, &cursor), CKPT_OK);
    while (ckpt_cursor_next(cursor, &batch, &count) == CKPT_OK)
        assert_int_not_equal(count, 0);
    assert_ckpt(ckpt_cursor_next(cursor, &batch, &count), CKPT_EDAMAGED);
    assert_contains(ckpt_error(), file);
    ckpt_cursor_close(cursor);
}

static void expect_crowd_region(ckpt_snapshot *snapshot, int rank, int region)
{
    ckpt_view *view;
    int32_t cells[CROWD_CELLS];
    assert_ckpt(ckpt_view_open(snapshot, text("r%d", region), rank, &view), CKPT_OK);
    assert_ckpt(ckpt_view_read(view, nullptr, cells, sizeof cells), CKPT_OK);
    for (int i = 0; i < CROWD_CELLS; i++)
        assert_int_equal(cells[i], crowd_cell(rank, region, i));
    ckpt_stats stats = {.struct_size = sizeof stats};
    assert_ckpt(ckpt_view_stats(view, &stats), CKPT_OK);
    assert_int_equal(stats.min.i, cells[0]);
    assert_int_equal(stats.max.i, cells[CROWD_CELLS - 1]);
    ckpt_view_close(view);
}

static void many_listed_regions_read_back_in_any_order(void **)
{
    save_two_ranks("crowd", "crowd", "");
    ckpt_snapshot *snapshot;
    ckpt_view *view;
    char **names;
    assert_ckpt(ckpt_snapshot_open(STORE, "crowd", CKPT_NEWEST, &snapshot), CKPT_OK);
    assert_ckpt(ckpt_snapshot_regions(snapshot, CKPT_ALL_RANKS, &names), CKPT_OK);
    for (int region = 0; region < CROWD; region++)
        expect_crowd_region(snapshot, 1, region);
    for (int i = 0; i < CROWD; i++)
        expect_crowd_region(snapshot, (int)random_below(2), (int)random_below(CROWD));
    assert_ckpt(ckpt_view_open(snapshot, "q", 0, &view), CKPT_ENOENT);
    assert_ckpt(ckpt_view_open(snapshot, "s", 0, &view), CKPT_ENOENT);
    ckpt_names_free(names);
    ckpt_snapshot_close(snapshot);
}

static void the_installed_library_builds_the_manuals_program(void **)
{
    RUN_OK("heat", "300", "5", "plate");
    RUN_OK("cmake", "--install", BUILD_DIR, "--prefix", scratch_path("prefix"));
    const char *listing = "/^```c$/ {inside = 1; next}  /^```$/ && inside {exit}  inside";
    write_file("mean.c", output(RUN_OK("awk", listing, SOURCE_DIR "/docs/inspect.md")));
    setenv("PKG_CONFIG_PATH", scratch_path("prefix/" LIBDIR "/pkgconfig"), 1);
    RUN_OK("sh", "-c",
           COMPILER " " FLAGS
                    " -Wall -Werror mean.c -o mean $(pkg-config --cflags --libs ckpt-reader)");
    const char *libraries = text("LD_LIBRARY_PATH=%s", scratch_path("prefix/" LIBDIR));
    assert_contains(output(RUN_OK(libraries, "./mean")), "step 5: ");
    assert_contains(errors(RUN_FAILS(libraries, "CKPT_STORE=nowhere", "./mean")), "nowhere");
    assert_contains(read_file("prefix/" LIBDIR "/cmake/ckpt/ckpt-targets.cmake"), "ckpt::reader");

    const char *header = read_file(SOURCE_DIR "/include/ckpt_reader.h");
    char *names = output(RUN_OK("nm", "-D", "--defined-only", "--format=just-symbols",
                                "prefix/" LIBDIR "/libckpt-reader.so"));
    assert_contains(names, "ckpt_view_open\n");
    for (char *name; (name = strsep(&names, "\n")) && *name;)
        assert_contains(header, text(" %s(", name));
}

TEST_MAIN(TEST(random_slices_of_blocks_match_the_global_array),
          TEST(gaps_are_reported_and_the_lowest_rank_wins_an_overlap),
          TEST(a_private_region_needs_a_rank), TEST(slices_mean_what_they_do_in_python),
          TEST(bad_slices_and_arguments_are_refused),
          TEST(fields_buffers_and_types_work_with_libckpt), TEST(a_history_lists_headers_and_marks),
          TEST(a_comparison_reads_only_what_differs),
          TEST(damage_fails_only_the_reads_that_meet_it),
          TEST(many_listed_regions_read_back_in_any_order),
          TEST(the_installed_library_builds_the_manuals_program))
