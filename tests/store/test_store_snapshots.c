/* What is saved comes back. */
#include "tests/store/fixture.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/param.h>
#include <sys/stat.h>

static void states_of_every_size_come_back(void **)
{
    static const size_t sizes[] = {0,      1,       64 * KIB - 1, 64 * KIB,
                                   147424, 2 * MIB, 2 * MIB + 1,  9 * MIB + 5};
    session s = open_session();
    for (int i = 0; i < (int)(sizeof sizes / sizeof *sizes); i++) {
        job_state *saved = new_state(1, 1);
        fill_random(add_array(saved, 0, "data", sizes[i], CKPT_BYTE), sizes[i], sizes[i]);
        uint64_t before = size_of_files(JOB "/*.db");
        EXPECT(i + 1, save(&s, saved));
        OK(restore(s.job, (uint64_t)i + 1, saved));
        const store_snapshot *snapshot = snapshot_of(&s, (uint64_t)i + 1);
        assert_int_equal(snapshot->info.bytes, sizes[i]);
        assert_int_equal(snapshot->info.stored_bytes, size_of_files(JOB "/*.db") - before);
        assert_int_equal(snapshot->file_count, sizes[i] < MIB ? 1 : 2);
        assert_true(snapshot->info.stored_bytes < sizes[i] + sizes[i] / 30 + 64 * KIB);
    }
    for (char **path = find_files(JOB "/*.db"); *path; path++)
        assert_string_equal(query(*path, "PRAGMA integrity_check"), "ok\n");
    close_session(&s);
}

typedef struct {
    store_writer *writer;
    store_reader *reader;
    const rank_state *rank;
    unsigned char *copy;
    _Atomic uint64_t next;
    _Atomic int failures;
} crew;

static void *move_slabs(void *context)
{
    crew *c = context;
    for (uint64_t at; (at = atomic_fetch_add(&c->next, CKPT__SLAB)) < c->rank->layout->end;)
        c->failures +=
            0 > (c->reader ? store_reader_read(c->reader, 0, at, CKPT__SLAB, c->copy + at)
                           : store_writer_put(c->writer, 0, at, c->rank->stream + at));
    return nullptr;
}

static void run_crew(crew *c)
{
    pthread_t threads[6];
    c->next = 0;
    for (size_t i = 0; i < 6; i++)
        assert_int_equal(pthread_create(&threads[i], nullptr, move_slabs, c), 0);
    for (size_t i = 0; i < 6; i++)
        pthread_join(threads[i], nullptr);
    assert_int_equal(c->failures, 0);
}

static void threads_share_a_writer_and_a_reader(void **)
{
    session s = open_session();
    crew c = {.rank = mixed_state(1, 1, 70 * MIB, 1)->ranks};
    ckpt_buffer *part = ckpt_buffer_new();
    uint64_t seq, end = c.rank->layout->end;
    OK(store_writer_new(s.job, &(store_save){.epoch = 1, .embedded = true}, &c.writer));
    OK(store_writer_add_rank(c.writer, 0, c.rank->layout));
    run_crew(&c);
    OK(store_writer_finish(c.writer, nullptr, part));
    OK(store_commit(s.owner, &(store_info){.ranks = 1}, 0, &part, 1, &seq));
    c.copy = at_test_end(calloc(1, end), free);
    OK(store_reader_open(s.job, seq, &c.reader));
    run_crew(&c);
    assert_int_equal(memcmp(c.copy, c.rank->stream, end), 0);
    store_reader_close(c.reader);
    store_writer_free(c.writer);
    ckpt_buffer_free(part);
    close_session(&s);
}

static void a_slice_reads_little_and_leaves_holes(void **)
{
    session s = open_session();
    job_state *saved = mixed_state(1, 1, 20 * MIB, 1);
    EXPECT(1, save(&s, saved));
    unsigned char slice[5000];
    for (int round = 0; round < campaign(40); round++) {
        uint64_t at = CKPT__CHUNK + random_below(20 * MIB), before = spy_bytes_read();
        store_reader *reader;
        OK(store_reader_open(s.job, 1, &reader));
        OK(store_reader_read(reader, 0, at, sizeof slice, slice));
        assert_memory_equal(slice, saved->ranks[0].stream + at, sizeof slice);
        assert_true(spy_bytes_read() - before < MIB);
        memset(slice, 7, sizeof slice);
        OK(store_reader_read(reader, 0, 0, sizeof slice, slice));
        assert_true(slice[0] == 1 && slice[7] == 0 && slice[8] == 7);
        EXPECT(CKPT_EINVAL, store_reader_read(reader, 0, 30 * MIB, 1, slice));
        EXPECT(CKPT_ENOENT, store_reader_read(reader, 1, 0, 1, slice));
        store_reader_close(reader);
    }
    close_session(&s);
}

static void zeroes_take_no_room(void **)
{
    session s = open_session();
    job_state *saved = new_state(1, 1);
    add_array(saved, 0, "zeroes", 2 * MIB, CKPT_DOUBLE);
    EXPECT(1, save(&s, saved));
    OK(restore(s.job, 1, saved));
    assert_int_equal(snapshot_of(&s, 1)->file_count, 1);
    assert_true(snapshot_of(&s, 1)->info.stored_bytes < 100 * KIB);
    close_session(&s);
}

static void ranks_may_move_between_parts(void **)
{
    session s = open_session();
    job_state *saved = mixed_state(7, 3, 300 * KIB, 1);
    EXPECT(1, save(&s, saved));
    EXPECT(2, save(&s, saved));
    saved->parts = 2;
    EXPECT(3, save(&s, saved));
    assert_true(snapshot_of(&s, 3)->info.stored_bytes < 300 * KIB);
    OK(keep_newest(&s, 1));
    assert_no_leftovers(&s);

    store_reader *reader;
    ckpt_buffer *statistics = ckpt_buffer_new();
    uint32_t part;
    OK(store_reader_open(s.job, 3, &reader));
    OK(compare_reader(reader, saved));
    assert_int_equal(store_reader_parts(reader), 2);
    OK(store_reader_statistics(reader, 1, statistics));
    OK(ckpt_unpack_exact(statistics, &part, 1, CKPT_UINT32));
    assert_int_equal(part, 1);
    ckpt_buffer_free(statistics);
    store_reader_close(reader);
    close_session(&s);
}

static job_state *with_file(size_t lead, bool carried)
{
    job_state *made = new_state(1, 1);
    fill_random(add_array(made, 0, "lead", lead, CKPT_BYTE), lead, lead);
    ckpt__entry file = {.name = "file", .kind = CKPT__FILE, .type = CKPT_BYTE, .carried = carried};
    file.count = 3 * MIB + 77;
    fill_random(add_entry(made, 0, file), file.count, 5);
    fill_random(add_array(made, 0, "tail", 100, CKPT_BYTE), 100, lead);
    return made;
}

static void carried_regions_are_copied_or_referenced(void **)
{
    session s = open_session();
    EXPECT(CKPT_ENOENT, save(&s, with_file(10, true)));
    EXPECT(1, save(&s, with_file(10, false)));
    for (int seq = 2; seq <= 4; seq++) {
        size_t lead = (size_t)seq * 70 * KIB;
        job_state *saved = with_file(lead, true);
        memset(saved->ranks[0].stream + saved->ranks[0].layout->entries[1].offset, 1, 3 * MIB);
        EXPECT(seq, save(&s, saved));
        OK(keep_newest(&s, 2));
        OK(restore(s.job, (uint64_t)seq, with_file(lead, false)));
        assert_false(share_files(&s, (uint64_t)seq, (uint64_t)seq - 1));
        assert_int_equal(snapshot_of(&s, (uint64_t)seq)->info.stored_bytes < MIB, seq > 2);
    }
    close_session(&s);
}

static void one_file_can_hold_everything(void **)
{
    session s = open_session();
    job_state *saved = mixed_state(2, 1, MIB, 1);
    EXPECT(1, save(&s, saved));
    EXPECT(2, save(&s, saved));
    saved->self_contained = true;
    EXPECT(3, save(&s, saved));
    close_session(&s);
    assert_int_equal(rename(snapshot_path(3), "any name?.db"), 0);
    remove_tree(STORE);
    store_reader *reader;
    OK(store_reader_open_path("any name?.db", &reader));
    OK(compare_reader(reader, saved));
    store_reader_close(reader);
    EXPECT(CKPT_ENOENT, store_reader_open_path("./absent.db", &reader));
}

static void an_incomplete_save_is_refused(void **)
{
    session s = open_session();
    const rank_state *rank = mixed_state(1, 1, 3 * MIB, 1)->ranks;
    ckpt_buffer *part = ckpt_buffer_new();
    for (int slabs = 1; slabs <= 2; slabs++) {
        store_writer *writer;
        OK(store_writer_new(s.job, &(store_save){.epoch = 1, .embedded = true}, &writer));
        OK(store_writer_add_rank(writer, 0, rank->layout));
        for (uint64_t at = 0; at < (uint64_t)slabs * CKPT__SLAB; at += CKPT__SLAB)
            OK(store_writer_put(writer, 0, at, rank->stream + at));
        EXPECT(slabs == 1 ? CKPT_EORDER : CKPT_OK, store_writer_finish(writer, nullptr, part));
        store_writer_free(writer);
        assert_int_equal(count_files(JOB "/pack-*"), slabs - 1);
    }
    uint64_t seq;
    EXPECT(CKPT_ERANK, store_commit(s.owner, &(store_info){.ranks = 2}, 0, &part, 1, &seq));
    OK(keep_newest(&s, 1));
    assert_no_leftovers(&s);
    ckpt_buffer_free(part);
    close_session(&s);
}

static void jobs_are_private_and_listed(void **)
{
    store_job *job;
    EXPECT(CKPT_ENOENT, store_job_open(STORE, "job", true, &job));
    assert_contains(ckpt_error(), "no store");
    session s = open_session();
    EXPECT(1, save(&s, mixed_state(2, 2, MIB, 1)));
    OK(keep_newest(&s, 1));
    struct stat status;
    for (char **path = find_files(JOB "/*"); *path; path++)
        assert_true(stat(*path, &status) == 0 && !(status.st_mode & 077));
    assert_true(stat(JOB, &status) == 0 && !(status.st_mode & 077));
    EXPECT(CKPT_ENOENT, store_job_open(STORE, "other", false, &job));
    EXPECT(CKPT_EINVAL, store_job_open(STORE, "../job", true, &job));
    mkdir(STORE "/a", 0700);
    write_file(STORE "/notes", "");
    char **names;
    size_t count;
    OK(store_list_jobs(STORE, &names, &count));
    assert_int_equal(count, 2);
    assert_string_equal(at_test_end(names[0], free), "a");
    assert_string_equal(at_test_end(names[1], free), "job");
    free(names);
    close_session(&s);
}

TEST_MAIN(TEST(states_of_every_size_come_back), TEST(threads_share_a_writer_and_a_reader),
          TEST(a_slice_reads_little_and_leaves_holes), TEST(zeroes_take_no_room),
          TEST(ranks_may_move_between_parts), TEST(carried_regions_are_copied_or_referenced),
          TEST(one_file_can_hold_everything), TEST(an_incomplete_save_is_refused),
          TEST(jobs_are_private_and_listed))
