/* States to save, and the store driven as ckptd drives it. The job is ./ckpt-store/job. */
#ifndef TESTS_STORE_FIXTURE_H
#define TESTS_STORE_FIXTURE_H

#include "store/owner.h"
#include "store/reader.h"
#include "store/writer.h"
#include "tests/store/spy.h"
#include "tests/support/harness.h"

#include <inttypes.h>

#define JOB STORE "/job"
#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)

void expect_at(int expected, int rc, const char *call, const char *file, int line);
#define EXPECT(expected, call) expect_at(expected, call, #call, __FILE__, __LINE__)
#define OK(call) EXPECT(CKPT_OK, call)

/* ---- States, which last until the test ends ---- */

typedef struct {
    ckpt__layout *layout;
    unsigned char *stream;
} rank_state;

typedef struct {
    rank_state *ranks;
    uint32_t count;
    uint32_t parts; /* rank r goes to part r % parts; part 0 is embedded */
    bool self_contained;
} job_state;

job_state *new_state(uint32_t ranks, uint32_t parts);

/* Both return the region's zeroed bytes, which stay in place until the rank's next region. */
void *add_entry(job_state *state, uint32_t rank, ckpt__entry entry);
void *add_array(job_state *state, uint32_t rank, const char *name, size_t count,
                const ckpt_type *type);

void fill_random(void *data, size_t bytes, uint64_t seed);

/* Each rank has `bytes` of noise, of which half depends on `version`, and a smooth field. */
job_state *mixed_state(uint32_t ranks, uint32_t parts, size_t bytes, uint64_t version);

/* ---- The store ---- */

typedef struct {
    store_job *job;
    store_owner *owner;
} session;

/* Opens the job, creating it, and takes it over. On an error the session is closed. */
int try_session(session *s);
session open_session(void);
void close_session(session *s);

/* Returns the SEQ, which is also the step; or an error. */
int save(const session *s, const job_state *state);

/* Keeps the newest `keep` snapshots and the pinned ones, and empties the trash. */
int keep_newest(const session *s, size_t keep);

/* Returns an error from the store, or fails the test if what is read differs from `state`. */
int compare_reader(store_reader *reader, const job_state *state);
int restore(const store_job *job, uint64_t seq, const job_state *state);

const store_snapshot *snapshot_of(const session *s, uint64_t seq);
bool share_files(const session *s, uint64_t a, uint64_t b);

/* Fails unless the folder holds just what the owner's snapshots and the job itself need. */
void assert_no_leftovers(const session *s);

/* ---- Files ---- */

/* The paths that match, sorted; nullptr ends them. */
char **find_files(const char *pattern);
size_t count_files(const char *pattern);
uint64_t size_of_files(const char *pattern);
const char *snapshot_path(uint64_t seq);
void remove_tree(const char *path);
void flip_bit(const char *path, uint64_t bit);

/* Runs SQL with plain SQLite, and returns its rows as lines of values joined by '|'. */
char *query(const char *path, const char *sql);

#endif
