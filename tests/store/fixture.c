#include "tests/store/fixture.h"

#include "libckpt/data/type.h"
#include "tests/support/mix.h"

#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <math.h>
#include <sqlite3.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

void expect_at(int expected, int rc, const char *call, const char *file, int line)
{
    if (rc != expected)
        fail_with("%s:%d: %s gave %d, not %d: %s", file, line, call, rc, expected, ckpt_error());
}

static void *must(void *memory)
{
    if (!memory)
        fail_with("out of memory");
    return memory;
}

/* ---- States ---- */

static void free_state(void *thing)
{
    job_state *state = thing;
    for (uint32_t i = 0; i < state->count; i++) {
        ckpt__layout_release(state->ranks[i].layout);
        free(state->ranks[i].stream);
    }
    free(state->ranks);
    free(state);
}

job_state *new_state(uint32_t ranks, uint32_t parts)
{
    job_state *state = must(malloc(sizeof *state));
    *state = (job_state){must(calloc(ranks, sizeof(rank_state))), ranks, parts, false};
    for (uint32_t i = 0; i < ranks; i++)
        state->ranks[i].layout = must(ckpt__layout_new());
    return at_test_end(state, free_state);
}

void *add_entry(job_state *state, uint32_t rank, ckpt__entry entry)
{
    rank_state *own = &state->ranks[rank];
    uint64_t before = own->layout->end;
    entry.bytes = entry.count * ckpt_type_size(entry.type);
    OK(ckpt__layout_add(own->layout, &entry));
    uint64_t end = own->layout->end;
    if (!own->stream || end / KIB != before / KIB)
        own->stream = must(realloc(own->stream, (end / KIB + 1) * KIB));
    memset(own->stream + before, 0, end - before);
    return own->stream + end - entry.bytes;
}

void *add_array(job_state *state, uint32_t rank, const char *name, size_t count,
                const ckpt_type *type)
{
    return add_entry(state, rank,
                     (ckpt__entry){.name = (char *)name, .count = count, .type = type});
}

void fill_random(void *data, size_t bytes, uint64_t seed)
{
    seed = mix(seed);
    for (size_t at = 0; at < bytes; at += 8) {
        uint64_t word = mix(seed + at);
        memcpy((char *)data + at, &word, MIN(8, bytes - at));
    }
}

job_state *mixed_state(uint32_t ranks, uint32_t parts, size_t bytes, uint64_t version)
{
    enum { FIELD = 9000 };
    job_state *state = new_state(ranks, parts);
    for (uint32_t rank = 0; rank < ranks; rank++) {
        memcpy(add_array(state, rank, "version", 1, CKPT_UINT64), &version, sizeof version);
        unsigned char *noise = add_array(state, rank, "noise", bytes, CKPT_BYTE);
        fill_random(noise, bytes, rank);
        fill_random(noise, bytes / 2, version << 32 | rank);
        double *field = add_array(state, rank, "field", FIELD, CKPT_DOUBLE);
        for (size_t i = 0; i < FIELD; i++)
            field[i] = 2 + sin((double)(i + version + rank) * 1e-5);
    }
    return state;
}

/* ---- The store ---- */

int try_session(session *s)
{
    *s = (session){};
    store_holder holder = {};
    mkdir(STORE, 0700);
    int rc = store_job_open(STORE, "job", true, &s->job);
    if (rc >= 0 && (rc = store_holder_read(s->job, &holder)) >= 0)
        rc = store_owner_take(s->job, holder.epoch, &(store_holder){.session = 7, .launch = "one"},
                              &s->owner);
    store_holder_clear(&holder);
    if (rc < 0)
        close_session(s);
    return rc;
}

session open_session(void)
{
    session s;
    OK(try_session(&s));
    return s;
}

void close_session(session *s)
{
    store_owner_release(s->owner);
    store_job_close(s->job);
    *s = (session){};
}

/* Slabs go last first, since their order must not matter. */
static int put_rank(store_writer *writer, uint32_t rank, const rank_state *state)
{
    int rc = store_writer_add_rank(writer, rank, state->layout);
    for (uint64_t slab = howmany(state->layout->end, CKPT__SLAB); rc >= 0 && slab-- > 0;)
        rc = store_writer_put(writer, rank, slab * CKPT__SLAB, state->stream + slab * CKPT__SLAB);
    return rc < 0 ? rc : store_writer_carry(writer, rank);
}

static int write_part(const session *s, const job_state *state, uint32_t part, ckpt_buffer *out)
{
    const store_snapshot *last = store_catalog_next(store_owner_catalog(s->owner), nullptr);
    store_save plan = {.epoch = store_owner_epoch(s->owner),
                       .embedded = part == 0,
                       .base = store_choose_base(s->owner, true),
                       .newest = last ? last->info.seq : 0,
                       .self_contained = state->self_contained};
    ckpt_buffer *statistics = must(ckpt_buffer_new());
    OK(ckpt_pack(statistics, &part, 1, CKPT_UINT32));
    store_writer *writer;
    int rc = store_writer_new(s->job, &plan, &writer);
    for (uint32_t rank = part; rank < state->count && rc >= 0; rank += state->parts)
        rc = put_rank(writer, rank, &state->ranks[rank]);
    if (rc >= 0)
        rc = store_writer_finish(writer, statistics, out);
    store_writer_free(writer);
    ckpt_buffer_free(statistics);
    return rc;
}

int save(const session *s, const job_state *state)
{
    ckpt_buffer **parts = must(calloc(state->parts, sizeof(ckpt_buffer *)));
    int rc = CKPT_OK;
    for (uint32_t i = 0; i < state->parts && rc >= 0; i++)
        rc = write_part(s, state, i, parts[i] = must(ckpt_buffer_new()));
    store_info info = {.step = (int64_t)store_owner_catalog(s->owner)->next_seq,
                       .ranks = state->count,
                       .time = 86400,
                       .label = "it's \"a\" label",
                       .command = must(ckpt_buffer_new())};
    OK(ckpt_pack(info.command, (const char *[]){"solver", "--fast"}, 2, CKPT_STRING));
    uint64_t seq = 0;
    if (rc >= 0)
        rc = store_commit(s->owner, &info, 0, parts, state->parts, &seq);
    for (uint32_t i = 0; i < state->parts; i++)
        ckpt_buffer_free(parts[i]);
    ckpt_buffer_free(info.command);
    free(parts);
    return rc < 0 ? rc : (int)seq;
}

int keep_newest(const session *s, size_t keep)
{
    const store_catalog *catalog = store_owner_catalog(s->owner);
    uint64_t *seqs = must(calloc(catalog->count + 1, sizeof *seqs));
    size_t count = 0;
    for (size_t i = 0; i + keep < catalog->count; i++)
        if (!(catalog->snapshots[i].marks & STORE_PINNED))
            seqs[count++] = catalog->snapshots[i].info.seq;
    int rc = store_prune(s->owner, seqs, count);
    store_empty_trash(s->owner);
    free(seqs);
    return rc;
}

static void compare_regions(const ckpt__layout *layout, const unsigned char *stream,
                            const rank_state *state)
{
    assert_int_equal(layout->count, state->layout->count);
    for (size_t i = 0; i < layout->count; i++) {
        const ckpt__entry *got = &layout->entries[i], *want = &state->layout->entries[i];
        assert_string_equal(got->name, want->name);
        assert_true(got->count == want->count && got->offset == want->offset &&
                    got->bytes == want->bytes && got->ndims == want->ndims);
        OK(ckpt__type_adapt(got->type, want->type, nullptr));
        if (memcmp(stream + got->offset, state->stream + got->offset, got->bytes))
            fail_with("the region %s came back wrong", got->name);
    }
}

static int compare_rank(store_reader *reader, uint32_t rank, const rank_state *state)
{
    ckpt__layout *layout;
    int rc = store_reader_layout(reader, rank, &layout);
    if (rc < 0)
        return rc;
    unsigned char *stream = must(malloc(layout->end + 1));
    memset(stream, 0xee, layout->end);
    for (uint64_t at = 0; at < layout->end && rc >= 0; at += CKPT__SLAB)
        rc = store_reader_read(reader, rank, at, MIN(CKPT__SLAB, layout->end - at), stream + at);
    if (rc >= 0)
        compare_regions(layout, stream, state);
    ckpt__layout_release(layout);
    free(stream);
    return rc;
}

int compare_reader(store_reader *reader, const job_state *state)
{
    const store_info *info = store_reader_info(reader);
    assert_int_equal(info->ranks, state->count);
    assert_int_equal(info->step, info->seq);
    assert_string_equal(info->label, "it's \"a\" label");
    int rc = CKPT_OK;
    for (uint32_t rank = 0; rank < state->count && rc >= 0; rank++)
        rc = compare_rank(reader, rank, &state->ranks[rank]);
    return rc;
}

int restore(const store_job *job, uint64_t seq, const job_state *state)
{
    store_reader *reader;
    int rc = store_reader_open(job, seq, &reader);
    if (rc >= 0)
        rc = compare_reader(reader, state);
    store_reader_close(reader);
    return rc;
}

const store_snapshot *snapshot_of(const session *s, uint64_t seq)
{
    const store_snapshot *snapshot = store_catalog_find(store_owner_catalog(s->owner), seq);
    if (!snapshot)
        fail_with("there is no snapshot %" PRIu64, seq);
    return snapshot;
}

bool share_files(const session *s, uint64_t a, uint64_t b)
{
    return store_footprint(s->owner, (uint64_t[]){a, b}, 2) <
           store_footprint(s->owner, &a, 1) + store_footprint(s->owner, &b, 1);
}

void assert_no_leftovers(const session *s)
{
    const store_catalog *catalog = store_owner_catalog(s->owner);
    uint64_t *seqs = at_test_end(must(calloc(catalog->count + 1, sizeof *seqs)), free);
    for (size_t i = 0; i < catalog->count; i++)
        seqs[i] = catalog->snapshots[i].info.seq;
    assert_int_equal(size_of_files(JOB "/*.db"), store_footprint(s->owner, seqs, catalog->count));
    assert_int_equal(count_files(JOB "/*/"), 1);
    assert_int_equal(count_files(JOB "/*/*"), 1); /* the holder */
}

/* ---- Files ---- */

char **find_files(const char *pattern)
{
    glob_t found = {};
    glob(pattern, 0, nullptr, &found);
    char **paths = at_test_end(must(calloc(found.gl_pathc + 1, sizeof *paths)), free);
    for (size_t i = 0; i < found.gl_pathc; i++)
        paths[i] = text("%s", found.gl_pathv[i]);
    globfree(&found);
    return paths;
}

size_t count_files(const char *pattern)
{
    size_t count = 0;
    for (char **path = find_files(pattern); *path; path++)
        count++;
    return count;
}

uint64_t size_of_files(const char *pattern)
{
    uint64_t bytes = 0;
    struct stat status;
    for (char **path = find_files(pattern); *path; path++)
        bytes += stat(*path, &status) ? 0 : (uint64_t)status.st_size;
    return bytes;
}

const char *snapshot_path(uint64_t seq)
{
    return text(JOB "/snapshot-%06" PRIu64 ".db", seq);
}

static int remove_one(const char *path, const struct stat *, int, struct FTW *)
{
    return remove(path);
}

void remove_tree(const char *path)
{
    if (file_exists(path))
        assert_int_equal(nftw(path, remove_one, 8, FTW_DEPTH | FTW_PHYS), 0);
}

void flip_bit(const char *path, uint64_t bit)
{
    int fd = open(path, O_RDWR);
    unsigned char byte = 0;
    assert_int_equal(pread(fd, &byte, 1, (off_t)(bit / 8)), 1);
    byte ^= (unsigned char)(1 << bit % 8);
    assert_int_equal(pwrite(fd, &byte, 1, (off_t)(bit / 8)), 1);
    close(fd);
}

static int append_row(void *rows, int count, char **values, char **)
{
    for (int i = 0; i < count; i++)
        *(char **)rows =
            text("%s%s%c", *(char **)rows, values[i] ? values[i] : "", i + 1 < count ? '|' : '\n');
    return 0;
}

char *query(const char *path, const char *sql)
{
    sqlite3 *db;
    char *rows = "";
    if (sqlite3_open_v2(path, &db, SQLITE_OPEN_READWRITE, nullptr) ||
        sqlite3_exec(db, "PRAGMA synchronous=OFF", nullptr, nullptr, nullptr) ||
        sqlite3_exec(db, sql, append_row, &rows, nullptr))
        fail_with("%s: %s: %s", path, sql, sqlite3_errmsg(db));
    sqlite3_close(db);
    return rows;
}
