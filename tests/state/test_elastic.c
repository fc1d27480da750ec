/* Shared and private regions on another number of ranks, and reading any saved rank. */
#include <unistd.h>

#include "tests/state/rig.h"

typedef struct {
    int step, rate, own;
} values;

static ckpt_job *protect_values(values *v, uint32_t rank, uint32_t size)
{
    ckpt_job *job = new_rank(rank, size);
    OK(ckpt_fixed(job, "mesh", &(int){64}, 1, CKPT_INT));
    OK(ckpt_protect(job, "step", &v->step, 1, CKPT_INT));
    OK(ckpt_set_flags(job, "step", CKPT_SHARED));
    OK(ckpt_protect_callbacks(job, "rate", save_int, load_int, &v->rate));
    OK(ckpt_set_flags(job, "rate", CKPT_SHARED));
    OK(ckpt_protect(job, "own", &v->own, 1, CKPT_INT));
    return job;
}

static snapshot *save_four(void)
{
    snapshot *saved = new_snapshot(4);
    for (uint32_t rank = 0; rank < 4; rank++) {
        ckpt_job *job = protect_values(&(values){50, 7, 100 + (int)rank}, rank, 4);
        OK(capture(job, saved));
        assert_int_equal(saved->layouts[rank]->entries[1].bytes, rank ? 0 : sizeof(int));
    }
    return saved;
}

static void the_same_count_gives_each_rank_its_own(void **)
{
    snapshot *saved = save_four();
    for (uint32_t rank = 0; rank < 4; rank++) {
        values v = {};
        OK(resume(protect_values(&v, rank, 4), saved));
        assert_true(v.step == 50 && v.rate == 7 && v.own == 100 + (int)rank);
    }
}

static void a_private_region_needs_the_program_on_another_count(void **)
{
    snapshot *saved = save_four();
    for (uint32_t size = 3; size <= 6; size += 3)
        for (uint32_t rank = 0; rank < size; rank++) {
            values v = {};
            ckpt_job *job = protect_values(&v, rank, size);
            REFUSED(resume(job, saved), CKPT_EMISMATCH, "\"own\"", "has 4 ranks",
                    text("run has %u", size), "ckpt_read");
            assert_int_equal(v.step, 0);
            OK(ckpt_ignore(job, "own"));
            OK(resume(job, saved));
            assert_true(v.step == 50 && v.rate == 7 && v.own == 0);
            assert_ckpt(ckpt_restored(job, "own"), CKPT_FRESH);
            assert_ckpt(ckpt_stored_ranks(job), 4);
            for (int from = 0; from < 4; from++) {
                OK(ckpt_read(job, from, "own", &v.own, &(size_t){1}, CKPT_INT));
                assert_int_equal(v.own, 100 + from);
            }
        }
}

static void a_region_can_be_declared_shared_afterwards(void **)
{
    values v = {};
    ckpt_job *job = protect_values(&v, 1, 2);
    OK(ckpt_set_flags(job, "own", CKPT_SHARED));
    OK(resume(job, save_four()));
    assert_int_equal(v.own, 100);
}

static void what_only_a_vanished_rank_held_is_not_lost_in_silence(void **)
{
    snapshot *saved = new_snapshot(4);
    for (uint32_t rank = 0; rank < 4; rank++) {
        ckpt_job *job = new_rank(rank, 4);
        if (rank == 3)
            OK(ckpt_protect(job, "tail", random_bytes(1), 1, CKPT_BYTE));
        OK(capture(job, saved));
    }
    REFUSED(resume(new_rank(0, 3), saved), CKPT_EMISMATCH, "\"tail\"", "4 ranks");
}

static void a_deferred_shared_region_reaches_new_ranks(void **)
{
    int step = 0;
    ckpt_job *job = new_rank(5, 6);
    OK(ckpt_fixed(job, "mesh", &(int){64}, 1, CKPT_INT));
    OK(ckpt_defer(job, nullptr));
    OK(ckpt_ignore(job, "own"));
    OK(resume(job, save_four()));
    OK(capture(job, new_snapshot(6)));
    OK(ckpt_protect(job, "step", &step, 1, CKPT_INT));
    assert_int_equal(step, 50);
}

static void stored_regions_are_listed_and_read(void **)
{
    ckpt_region_info info = {.struct_size = sizeof info};
    ckpt_job *job = new_rank(2, 3);
    int value = 0;
    size_t count = 0;
    assert_ckpt(ckpt_stored_ranks(job), 0);
    assert_ckpt(ckpt_stored_count(job, CKPT_MY_RANK), 0);
    REFUSED(ckpt_stored_find(job, CKPT_MY_RANK, "own", &info), CKPT_ENOENT, "no snapshot");
    RIG(job)->offer = save_four();
    assert_ckpt(ckpt_stored_count(job, 3), 4);
    OK(ckpt_stored_at(job, 3, 0, &info));
    assert_true(info.kind == CKPT_REGION_FIXED && strcmp(info.name, "mesh") == 0);
    OK(ckpt_stored_find(job, CKPT_MY_RANK, "rate", &info));
    assert_true(info.kind == CKPT_REGION_CALLBACKS && info.shared && info.count > 0);
    REFUSED(ckpt_stored_at(job, 3, 4, &info), CKPT_ENOENT, "4 regions");
    REFUSED(ckpt_stored_count(job, 4), CKPT_ENOENT, "0 to 3");
    REFUSED(ckpt_stored_at(job, 0, 0, &(ckpt_region_info){}), CKPT_EINVAL, "struct_size");

    REFUSED(ckpt_read(job, 1, "step", nullptr, &count, CKPT_INT), CKPT_ESPACE, "\"step\"");
    OK(ckpt_read(job, 1, "step", &value, &count, CKPT_INT));
    assert_int_equal(value, 50);
    OK(ckpt_read(job, 1, "mesh", &value, &count, CKPT_INT));
    assert_int_equal(value, 64);
    OK(ckpt_read_with(job, 3, "rate", load_int, &value));
    assert_int_equal(value, 7);
    REFUSED(ckpt_read(job, 1, "own", &value, &count, CKPT_FLOAT), CKPT_EMISMATCH, "float");
    REFUSED(ckpt_read(job, 1, "rate", &value, &count, CKPT_INT), CKPT_EMISMATCH, "callbacks");
    REFUSED(ckpt_read_with(job, 1, "own", load_int, &value), CKPT_EMISMATCH, "1 x int");
}

static ckpt_job *protect_part(uint32_t rank, uint32_t size, const char *name)
{
    ckpt_job *job = new_rank(rank, size);
    OK(ckpt_protect_file(job, name, text("part.%u", rank)));
    return job;
}

static snapshot *save_parts(bool one_name)
{
    snapshot *saved = new_snapshot(3);
    for (uint32_t rank = 0; rank < 3; rank++) {
        write_file(text("part.%u", rank), text("of %u", rank));
        OK(capture(protect_part(rank, 3, one_name ? "part" : text("part %u", rank)), saved));
        unlink(text("part.%u", rank));
    }
    return saved;
}

static void files_alone_resume_on_any_count(void **)
{
    snapshot *saved = save_parts(true);
    ckpt_job *job = protect_part(0, 2, "part");
    char last[8] = "";
    OK(resume(job, saved));
    assert_string_equal(read_file("part.0"), "of 0");
    assert_contains(RIG(job)->log, "saved rank 2");
    OK(ckpt_read(job, 2, "part", last, &(size_t){sizeof last}, CKPT_BYTE));
    assert_string_equal(last, "of 2");
    OK(resume(job = protect_part(4, 5, "part"), saved));
    assert_ckpt(ckpt_restored(job, "part"), CKPT_FRESH);
    assert_false(file_exists("part.4"));
    REFUSED(resume(protect_part(4, 5, "typo"), saved), CKPT_EMISMATCH, "\"typo\"");
}

static void a_rank_takes_over_the_file_of_a_vanished_one(void **)
{
    snapshot *saved = save_parts(false);
    ckpt_job *job = protect_part(0, 2, "part 0");
    OK(ckpt_protect_file(job, "part 2", "part.2"));
    OK(resume(job, saved));
    assert_string_equal(read_file("part.2"), "of 2");
    assert_string_equal(RIG(job)->log, "");
}

TEST_MAIN(TEST(the_same_count_gives_each_rank_its_own),
          TEST(a_private_region_needs_the_program_on_another_count),
          TEST(a_region_can_be_declared_shared_afterwards),
          TEST(what_only_a_vanished_rank_held_is_not_lost_in_silence),
          TEST(a_deferred_shared_region_reaches_new_ranks),
          TEST(stored_regions_are_listed_and_read), TEST(files_alone_resume_on_any_count),
          TEST(a_rank_takes_over_the_file_of_a_vanished_one))
