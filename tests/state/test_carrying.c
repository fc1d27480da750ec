/* Regions that saves carry on: unchanged ones, and deferred ones. */
#include "tests/state/rig.h"

enum { LARGE = 2 * CKPT__CHUNK };

static bool carried(ckpt_job *job)
{
    return RIG(job)->layout->entries[0].carried;
}

static bool capture_carries(ckpt_job *job)
{
    OK(capture(job, new_snapshot(1)));
    return carried(job);
}

static void only_what_is_durable_is_carried(void **)
{
    char *table = random_bytes(LARGE);
    ckpt_job *job = new_job();
    OK(ckpt_protect(job, "table", table, LARGE, CKPT_BYTE));
    OK(ckpt_set_flags(job, "table", CKPT_UNCHANGED));
    assert_false(capture_carries(job));
    save(job);
    assert_false(carried(job));
    assert_true(capture_carries(job));
    ckpt__state_settled(STATE(job), RIG(job)->captures, false);
    save(job);
    assert_false(carried(job));
    OK(ckpt_update(job, "table", table, LARGE));
    assert_true(capture_carries(job));

    OK(ckpt_changed(job, "table"));
    assert_false(capture_carries(job));
    ckpt__state_settled(STATE(job), RIG(job)->captures - 1, true);
    save(job);
    assert_false(carried(job));
    OK(ckpt_update(job, "table", random_bytes(LARGE), LARGE));
    assert_false(capture_carries(job));
}

static void a_settled_layout_follows_every_later_change(void **)
{
    char first[] = "first", second[] = "second", *moving = first;
    size_t count = 1;
    ckpt_job *job = new_job();
    OK(ckpt_protect(job, "plain", first, 5, CKPT_CHAR));
    OK(ckpt_protect_ref(job, "moving", &moving, &count, CKPT_CHAR));
    OK(ckpt_protect_file(job, "file", "file"));
    OK(ckpt_set_flags(job, "file", CKPT_OPTIONAL));
    OK(ckpt_protect(job, "last", second, 3, CKPT_CHAR));
    assert_memory_equal(save(job)->streams[0], "firstfsec", 9);
    const ckpt__layout *layout = RIG(job)->layout;
    moving = second;
    assert_memory_equal(save(job)->streams[0], "firstssec", 9);
    OK(ckpt_update(job, "plain", second, 5));
    assert_memory_equal(save(job)->streams[0], "seconssec", 9);
    assert_ptr_equal(RIG(job)->layout, layout);

    OK(ckpt_update(job, "plain", first, 2));
    assert_memory_equal(save(job)->streams[0], "fissec", 6);
    count = 2;
    assert_memory_equal(save(job)->streams[0], "fisesec", 7);
    write_file("file", "FILE");
    assert_memory_equal(save(job)->streams[0], "fiseFILEsec", 11);
    assert_int_equal(remove("file"), 0);
    assert_memory_equal(save(job)->streams[0], "fisesec", 7);
    OK(ckpt_unprotect(job, "moving"));
    assert_memory_equal(save(job)->streams[0], "fisec", 5);
    OK(ckpt_shape(job, "last", 2, (size_t[]){3, 1}, CKPT_ORDER_C));
    assert_int_equal(save(job)->layouts[0]->entries[1].ndims, 2);
}

static void regions_are_found_in_any_order(void **)
{
    enum { REGIONS = 200 };
    int saved[REGIONS], restored[REGIONS] = {};
    ckpt_job *before = new_job(), *after = new_job();
    for (int i = 0; i < REGIONS; i++) {
        int other = i * 7 % REGIONS;
        saved[i] = i;
        OK(ckpt_protect(before, text("r%d", i), &saved[i], 1, CKPT_INT));
        OK(ckpt_protect(after, text("r%d", other), &restored[other], 1, CKPT_INT));
    }
    OK(resume(after, save(before)));
    assert_memory_equal(restored, saved, sizeof saved);
}

static int save_large(void *calls, ckpt_buffer *buffer)
{
    ++*(int *)calls;
    return ckpt_pack(buffer, random_bytes(LARGE), LARGE, CKPT_BYTE);
}

static void an_unchanged_callback_runs_only_when_its_bytes_are_needed(void **)
{
    int calls = 0;
    ckpt_job *job = new_job();
    OK(ckpt_protect_callbacks(job, "mesh", save_large, load_int, &calls));
    OK(ckpt_set_flags(job, "mesh", CKPT_UNCHANGED));
    for (int i = 0; i < 3; i++)
        save(job);
    assert_true(calls == 1 && carried(job));
    ckpt__state_settled(STATE(job), RIG(job)->captures, false);
    save(job);
    assert_true(calls == 2 && !carried(job));
}

static void an_unchanged_file_that_changes_is_stored_again(void **)
{
    ckpt_job *job = new_job();
    write_file("input", text("%*d", LARGE, 1));
    OK(ckpt_protect_file(job, "input", "input"));
    OK(ckpt_set_flags(job, "input", CKPT_UNCHANGED));
    save(job);
    assert_true(capture_carries(job));
    write_file("input", text("%*d", LARGE + 1, 2));
    assert_false(capture_carries(job));
}

static snapshot *save_optimiser(char *moments)
{
    static int rate = 3;
    ckpt_job *job = new_job();
    OK(resume(job, nullptr));
    OK(ckpt_protect(job, "moments", moments, LARGE, CKPT_BYTE));
    OK(ckpt_shape(job, "moments", 2, (size_t[]){2, LARGE / 2}, CKPT_ORDER_C));
    OK(ckpt_protect_callbacks(job, "rate", save_int, load_int, &rate));
    assert_ckpt(ckpt_restored(job, "moments"), CKPT_FRESH);
    return save(job);
}

static void deferred_regions_outlive_saves_until_they_are_protected(void **)
{
    char *moments = random_bytes(LARGE), *restored = random_bytes(LARGE);
    ckpt_job *idle = new_job(), *job = new_job();
    OK(ckpt_defer(idle, nullptr));
    OK(resume(idle, save_optimiser(moments)));
    save(idle);
    snapshot *saved = save(idle);
    assert_true(carried(idle));

    OK(ckpt_defer(job, "moments"));
    OK(ckpt_defer(job, "never stored"));
    REFUSED(resume(job, saved), CKPT_EMISMATCH, "\"rate\"");
    OK(ckpt_defer(job, "rate"));
    OK(resume(job, saved));
    RIG(job)->offer = nullptr;

    int rate = 0;
    ckpt_region_info info = {.struct_size = sizeof info};
    assert_ckpt(ckpt_stored_count(job, CKPT_MY_RANK), 2);
    OK(ckpt_stored_at(job, CKPT_MY_RANK, 0, &info));
    assert_true(info.type == CKPT_BYTE && info.ndims == 2 && info.extents[1] == LARGE / 2);
    REFUSED(ckpt_protect(job, info.name, restored, 5, CKPT_BYTE), CKPT_EMISMATCH, "5 x byte");
    REFUSED(ckpt_protect_file(job, info.name, "file"), CKPT_EMISMATCH, "a file");
    OK(ckpt_protect(job, info.name, restored, info.count, info.type));
    OK(ckpt_protect_callbacks(job, "rate", save_int, load_int, &rate));
    assert_ckpt(ckpt_restored(job, "moments"), CKPT_RESTORED);
    assert_memory_equal(restored, moments, LARGE);
    assert_int_equal(rate, 3);
}

static void a_deferred_region_can_be_dropped_or_protected_early(void **)
{
    char *moments = random_bytes(LARGE), *restored = random_bytes(LARGE);
    snapshot *saved = save_optimiser(moments);
    ckpt_job *job = new_job();
    OK(ckpt_defer(job, nullptr));
    saved->damaged_after = 10;
    assert_ckpt(resume(job, saved), CKPT_EDAMAGED);
    saved->damaged_after = UINT64_MAX;
    OK(ckpt_protect(job, "moments", restored, LARGE, CKPT_BYTE));
    OK(resume(job, saved));
    assert_memory_equal(restored, moments, LARGE);
    OK(ckpt_unprotect(job, "rate"));
    assert_int_equal(save(job)->layouts[0]->count, 1);
}

TEST_MAIN(TEST(only_what_is_durable_is_carried), TEST(a_settled_layout_follows_every_later_change),
          TEST(regions_are_found_in_any_order),
          TEST(an_unchanged_callback_runs_only_when_its_bytes_are_needed),
          TEST(an_unchanged_file_that_changes_is_stored_again),
          TEST(deferred_regions_outlive_saves_until_they_are_protected),
          TEST(a_deferred_region_can_be_dropped_or_protected_early))
