/* Regions of memory, fixed parameters and callbacks, on one rank. */
#include "tests/state/rig.h"

static snapshot *save_one(const char *name, void *data, size_t count, const ckpt_type *type)
{
    ckpt_job *job = new_job();
    OK(ckpt_protect(job, name, data, count, type));
    return save(job);
}

static void regions_of_any_size_return_in_another_order(void **)
{
    enum { REGIONS = 40 };
    static const size_t limits[] = {1, 100, 2 * CKPT__CHUNK, CKPT__SLAB + CKPT__CHUNK};
    ckpt_job *job = new_job(), *next = new_job();
    void *saved[REGIONS], *restored[REGIONS];
    size_t sizes[REGIONS];
    for (int i = 0; i < REGIONS; i++) {
        sizes[i] = random_below(limits[random_below(4)]);
        saved[i] = random_bytes(sizes[i]);
        OK(ckpt_protect(job, text("r%d", i), saved[i], sizes[i], CKPT_BYTE));
    }
    for (int i = REGIONS; i-- > 0;) {
        restored[i] = random_bytes(sizes[i]);
        OK(ckpt_protect(next, text("r%d", i), restored[i], sizes[i], CKPT_BYTE));
    }
    OK(resume(next, save(job)));
    for (int i = 0; i < REGIONS; i++)
        assert_memory_equal(saved[i], restored[i], sizes[i]);
    assert_in_range(RIG(job)->layout->bytes - RIG(job)->announced, 0, CKPT__SLAB);
}

static void a_mismatch_names_both_sides_and_touches_nothing(void **)
{
    double grid[120] = {1}, untouched[120] = {};
    int step = 7;
    ckpt_job *job = new_job();
    OK(ckpt_protect(job, "step", &step, 1, CKPT_INT));
    OK(ckpt_protect(job, "grid", grid, 100, CKPT_DOUBLE));
    OK(ckpt_shape(job, "grid", 2, (size_t[]){4, 25}, CKPT_ORDER_C));
    snapshot *saved = save(job);
    grid[0] = step = 0;

    job = new_job();
    OK(ckpt_protect(job, "step", &step, 1, CKPT_INT));
    REFUSED(resume(job, saved), CKPT_EMISMATCH, "\"grid\"", "100 x double", "ckpt_defer");
    OK(ckpt_protect(job, "grid", grid, 100, CKPT_INT64));
    REFUSED(resume(job, saved), CKPT_EMISMATCH, "\"grid\"", "100 x double", "100 x int64");
    OK(ckpt_unprotect(job, "grid"));
    OK(ckpt_protect(job, "grid", grid, 120, CKPT_DOUBLE));
    REFUSED(resume(job, saved), CKPT_EMISMATCH, "100 x double", "120 x double", "--fresh");
    OK(ckpt_update(job, "grid", grid, 100));
    OK(ckpt_shape(job, "grid", 2, (size_t[]){25, 4}, CKPT_ORDER_C));
    REFUSED(resume(job, saved), CKPT_EMISMATCH, "4 x 25", "25 x 4");
    OK(ckpt_shape(job, "grid", 2, (size_t[]){25, 4}, CKPT_ORDER_FORTRAN));
    OK(ckpt_protect(job, "extra", grid + 100, 3, CKPT_FLOAT));
    REFUSED(resume(job, saved), CKPT_EMISMATCH, "\"extra\"", "3 x float", "CKPT_OPTIONAL");
    assert_int_equal(step, 0);
    assert_memory_equal(grid, untouched, sizeof grid);

    OK(ckpt_set_flags(job, "extra", CKPT_OPTIONAL));
    OK(resume(job, saved));
    assert_true(step == 7 && grid[0] == 1);
    assert_ckpt(ckpt_restored(job, "grid"), CKPT_RESTORED);
    assert_ckpt(ckpt_restored(job, "extra"), CKPT_FRESH);
}

static int resume_with_fixed(const void *old, size_t old_count, const void *new, size_t new_count,
                             const ckpt_type *type)
{
    ckpt_job *job = new_job(), *next = new_job();
    static int cells[2];
    OK(ckpt_protect(job, "cells", cells, 1, CKPT_INT));
    OK(ckpt_protect(next, "cells", cells, old == new ? 1 : 2, CKPT_INT));
    assert_false(ckpt__state_has_fixed(STATE(job)));
    OK(ckpt_fixed(job, "mesh", old, old_count, type));
    OK(ckpt_fixed(next, "mesh", new, new_count, type));
    assert_true(ckpt__state_has_fixed(STATE(job)));
    return resume(next, save(job));
}

static void a_changed_parameter_is_refused_with_both_values(void **)
{
    const char *coarse = "coarse", *fine = "fine";
    int table[100] = {[50] = 1234}, other[100] = {[50] = 4321};
    OK(resume_with_fixed(table, 100, table, 100, CKPT_INT));
    OK(resume_with_fixed(&fine, 1, &fine, 1, CKPT_STRING));
    REFUSED(resume_with_fixed(&(double){0.25}, 1, &(double){0.125}, 1, CKPT_DOUBLE), CKPT_EMISMATCH,
            "fixed parameter \"mesh\"", "0.25", "0.125", "--fresh");
    REFUSED(resume_with_fixed(&coarse, 1, &fine, 1, CKPT_STRING), CKPT_EMISMATCH, coarse, fine);
    REFUSED(resume_with_fixed(coarse, 6, fine, 4, CKPT_CHAR), CKPT_EMISMATCH, coarse, fine);
    REFUSED(resume_with_fixed(table, 100, other, 100, CKPT_INT), CKPT_EMISMATCH, "number 50",
            "1234", "4321");
    REFUSED(resume_with_fixed(table, 100, other, 20, CKPT_INT), CKPT_EMISMATCH, "100 and 20");
}

static void a_reference_follows_swaps_and_resizes(void **)
{
    int *data = nullptr, *restored = nullptr;
    size_t count = 0, restored_count = 0;
    ckpt_job *job = new_job();
    OK(ckpt_protect_ref(job, "points", &data, &count, CKPT_INT));
    OK(ckpt_shape(job, "points", 2, (size_t[]){CKPT_AUTO, 2}, CKPT_ORDER_C));
    for (const size_t *n = (size_t[]){10, 10000, 0, 1}; *n != 1; n++) {
        data = random_bytes((count = *n) * sizeof *data);
        ckpt_job *next = new_job();
        OK(ckpt_protect_ref(next, "points", &restored, &restored_count, CKPT_INT));
        OK(ckpt_shape(next, "points", 2, (size_t[]){CKPT_AUTO, 2}, CKPT_ORDER_C));
        OK(ckpt_set_flags(next, "points", CKPT_RESIZE));
        OK(resume(next, save(job)));
        assert_int_equal(restored_count, count);
        assert_int_equal(RIG(job)->layout->entries[0].shape[0], count / 2);
        assert_memory_equal(restored, data, count * sizeof *data);
    }
    free(restored);
    count = 3;
    REFUSED(capture(job, new_snapshot(1)), CKPT_EINVAL, "\"points\"", "count is 3");
    data = nullptr;
    REFUSED(capture(job, new_snapshot(1)), CKPT_EINVAL, "NULL");
}

static void fields_are_matched_by_name(void **)
{
    struct old {
        char id;
        double x;
    } old[3] = {{1, 1.5}, {2, 2.5}, {3, 3.5}};
    struct new {
        double x;
        char id;
    } new[3] = {};
    ckpt_field fields[] = {{"id", offsetof(struct old, id), 1, CKPT_INT8},
                           {"x", offsetof(struct old, x), 1, CKPT_DOUBLE},
                           {"id", offsetof(struct new, id), 1, CKPT_INT8},
                           {"mass", 0, 1, CKPT_DOUBLE}};
    ckpt_type *types[3];
    OK(ckpt_type_struct(fields, 2, sizeof *old, &types[0]));
    fields[1].offset = offsetof(struct new, x);
    OK(ckpt_type_struct(fields + 1, 2, sizeof *new, &types[1]));
    OK(ckpt_type_struct(fields + 2, 2, sizeof *new, &types[2]));
    snapshot *saved = save_one("atoms", old, 3, types[0]);
    ckpt_job *job = new_job();
    OK(ckpt_protect(job, "atoms", new, 3, types[2]));
    REFUSED(resume(job, saved), CKPT_EMISMATCH, "\"atoms\"", "mass");
    OK(ckpt_unprotect(job, "atoms"));
    OK(ckpt_protect(job, "atoms", new, 3, types[1]));
    for (int i = 0; i < 3; i++)
        ckpt_type_release(types[i]);
    OK(resume(job, saved));
    assert_true(new[2].id == 3 && new[2].x == 3.5);
    assert_string_equal(changed_region(job, saved), "");
    new[1].id++;
    assert_string_equal(changed_region(job, saved), "atoms");
}

static void strings_are_restored_and_compared(void **)
{
    char *words[] = {"one", nullptr, ""}, **restored = nullptr;
    size_t count = 0;
    snapshot *saved = save_one("words", words, 3, CKPT_STRING);
    ckpt_job *job = new_job();
    OK(ckpt_protect_ref(job, "words", &restored, &count, CKPT_STRING));
    OK(ckpt_set_flags(job, "words", CKPT_RESIZE));
    OK(resume(job, saved));
    assert_true(count == 3 && !strcmp(restored[0], "one") && !restored[1] && !*restored[2]);
    assert_string_equal(changed_region(job, saved), "");
    restored[0][0] = 'O';
    assert_string_equal(changed_region(job, saved), "words");
    restored[0][0] = 'o';
    count = 2;
    assert_string_equal(changed_region(job, saved), "words");
    ckpt_release(restored, 3, CKPT_STRING);
    free(restored);
}

static int protect_late(void *job)
{
    static int late = 5;
    return ckpt_protect(job, "late", &late, 1, CKPT_INT);
}

static int protect_in_save(void *job, ckpt_buffer *)
{
    return protect_late(job);
}

static int return_context(void *result, ckpt_buffer *)
{
    return *(int *)result;
}

static void only_the_hook_may_change_regions(void **)
{
    ckpt_job *job = new_job();
    OK(ckpt_protect_callbacks(job, "list", protect_in_save, load_int, job));
    REFUSED(capture(job, new_snapshot(1)), CKPT_ECALLBACK, "\"list\"", "ckpt_on_capture");
    OK(ckpt_unprotect(job, "list"));
    OK(ckpt_on_capture(job, protect_late, job));
    assert_string_equal(save(job)->layouts[0]->entries[0].name, "late");
    REFUSED(capture(job, new_snapshot(1)), CKPT_ECALLBACK, "capture hook", "\"late\" already");
}

static void a_load_callback_must_succeed_and_take_everything(void **)
{
    int value = 9, result = -42;
    ckpt_job *job = new_job();
    OK(ckpt_protect_callbacks(job, "list", save_int, load_int, &value));
    snapshot *saved = save(job);
    value = 0;
    OK(resume(job, saved));
    assert_int_equal(value, 9);
    job = new_job();
    OK(ckpt_protect_callbacks(job, "list", save_int, return_context, &result));
    REFUSED(resume(job, saved), CKPT_ECALLBACK, "load callback returned -42");
    result = 0;
    REFUSED(resume(job, saved), CKPT_ECALLBACK, "unread");
    job = new_job();
    OK(ckpt_protect(job, "list", &value, 1, CKPT_INT));
    REFUSED(resume(job, saved), CKPT_EMISMATCH, "callbacks", "1 x int");
}

static void a_fallback_never_mixes_snapshots(void **)
{
    int a = 1, b = 2;
    snapshot *older = save_one("a", &a, 1, CKPT_INT);
    ckpt_job *job = new_job();
    OK(ckpt_protect(job, "b", &b, 1, CKPT_INT));
    OK(ckpt_protect(job, "a", &a, 1, CKPT_INT));
    OK(ckpt_set_flags(job, "b", CKPT_OPTIONAL));
    snapshot *newer = save(job);
    newer->damaged_after = sizeof b;
    assert_ckpt(resume(job, newer), CKPT_EDAMAGED);
    REFUSED(resume(job, older), CKPT_EMISMATCH, "\"b\"", "--seq");
    REFUSED(resume(job, nullptr), CKPT_EDAMAGED, "\"b\"");

    job = new_job();
    RIG(job)->offer = newer;
    newer->fetched = 0;
    OK(ckpt_read(job, 0, "b", &b, &(size_t){1}, CKPT_INT));
    OK(ckpt_ignore(job, "a"));
    REFUSED(resume(job, older), CKPT_EMISMATCH, "ckpt_read");
}

static void bad_calls_are_refused_and_change_nothing(void **)
{
    int data[6] = {};
    char *name = memset(random_bytes(2000), 'x', 2000);
    ckpt_job *job = new_job();
    name[CKPT_REGION_NAME_MAX + 1] = '\0';
    REFUSED(ckpt_protect(nullptr, "a", data, 6, CKPT_INT), CKPT_EINVAL, "NULL");
    REFUSED(ckpt_protect(job, "", data, 6, CKPT_INT), CKPT_EINVAL, "name");
    REFUSED(ckpt_protect(job, "a\n", data, 6, CKPT_INT), CKPT_EINVAL, "control");
    REFUSED(ckpt_protect(job, name, data, 6, CKPT_INT), CKPT_ELIMIT, "1023");
    REFUSED(ckpt_protect(job, "a", nullptr, 6, CKPT_INT), CKPT_EINVAL, "NULL");
    REFUSED(ckpt_protect(job, "a", data, 6, nullptr), CKPT_EINVAL, "\"a\"");
    REFUSED(ckpt_protect(job, "a", data, SIZE_MAX, CKPT_INT), CKPT_ELIMIT, "\"a\"");
    REFUSED(ckpt_fixed(job, "a", nullptr, 1, CKPT_INT), CKPT_EINVAL, "\"a\"");
    REFUSED(ckpt_changed(job, "a"), CKPT_ENOENT, "\"a\"");
    OK(ckpt_protect(job, "a", data, 6, CKPT_INT));
    OK(ckpt_shape(job, "a", 2, (size_t[]){2, 3}, CKPT_ORDER_C));
    save(job);
    const ckpt__layout *before = RIG(job)->layout;
    REFUSED(ckpt_protect(job, "a", data, 6, CKPT_INT), CKPT_EINVAL, "ckpt_update");
    REFUSED(ckpt_set_flags(job, "a", CKPT_RESIZE), CKPT_EINVAL, "ckpt_protect_ref");
    REFUSED(ckpt_set_flags(job, "a", 64), CKPT_EINVAL, "unknown");
    REFUSED(ckpt_shape(job, "a", 2, (size_t[]){2, 4}, CKPT_ORDER_C), CKPT_EINVAL, "6", "8");
    REFUSED(ckpt_shape(job, "a", 16, (size_t[16]){}, CKPT_ORDER_C), CKPT_ELIMIT, "15");
    REFUSED(ckpt_restored(job, "a"), CKPT_EORDER, "ckpt_resume");
    OK(resume(job, nullptr));
    REFUSED(ckpt_fixed(job, "n", data, 1, CKPT_INT), CKPT_EORDER, "before ckpt_resume");
    REFUSED(ckpt_defer(job, "n"), CKPT_EORDER, "before ckpt_resume");
    OK(ckpt_shape(job, "a", 2, (size_t[]){2, 3}, CKPT_ORDER_C));
    save(job);
    assert_ptr_equal(RIG(job)->layout, before);
}

static void a_hundred_thousand_regions_round_trip(void **)
{
    enum { REGIONS = 100000 };
    int *saved = random_bytes(REGIONS * sizeof(int)),
        *restored = random_bytes(REGIONS * sizeof(int));
    ckpt_job *job = new_job(), *next = new_job();
    char name[32];
    for (int i = 0; i < REGIONS; i++) {
        snprintf(name, sizeof name, "layer/%d", i);
        OK(ckpt_protect(job, name, saved + i, 1, CKPT_INT));
        snprintf(name, sizeof name, "layer/%d", REGIONS - 1 - i);
        OK(ckpt_protect(next, name, restored + REGIONS - 1 - i, 1, CKPT_INT));
    }
    OK(resume(next, save(job)));
    assert_memory_equal(saved, restored, REGIONS * sizeof(int));
}

TEST_MAIN(TEST(regions_of_any_size_return_in_another_order),
          TEST(a_mismatch_names_both_sides_and_touches_nothing),
          TEST(a_changed_parameter_is_refused_with_both_values),
          TEST(a_reference_follows_swaps_and_resizes), TEST(fields_are_matched_by_name),
          TEST(strings_are_restored_and_compared), TEST(only_the_hook_may_change_regions),
          TEST(a_load_callback_must_succeed_and_take_everything),
          TEST(a_fallback_never_mixes_snapshots), TEST(bad_calls_are_refused_and_change_nothing),
          TEST(a_hundred_thousand_regions_round_trip))
