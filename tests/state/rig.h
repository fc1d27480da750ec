/* Regions with no daemon: ranks that capture into, and restore from, snapshots in memory. All that
 * these functions return lives until the test ends. */
#ifndef TESTS_STATE_RIG_H
#define TESTS_STATE_RIG_H

#include "libckpt/state/state.h"
#include "tests/support/harness.h"

enum { RANKS_MAX = 32 };

typedef struct snapshot {
    ckpt__source source;
    ckpt__layout *layouts[RANKS_MAX];
    unsigned char *streams[RANKS_MAX];
    uint64_t fetched;       /* bytes so far */
    uint64_t damaged_after; /* fetches fail past this many bytes */
    int holders_asked;
} snapshot;

typedef struct {
    ckpt__job_head head;
    uint32_t rank;
    snapshot *offer;  /* what listing and reading see */
    snapshot *newest; /* what carried entries come from */
    uint64_t captures, announced;
    ckpt__layout *layout; /* as the latest capture gave it */
    const char *log;
} rig;

#define RIG(job) ((rig *)(job))
#define STATE(job) (RIG(job)->head.state)

ckpt_job *new_rank(uint32_t rank, uint32_t size);
ckpt_job *new_job(void);
snapshot *new_snapshot(uint32_t ranks);

/* Leaves the capture unsettled. */
int capture(ckpt_job *job, snapshot *into);

/* A durable capture of a job of one rank. */
snapshot *save(ckpt_job *job);

/* The three stages; `from` may be nullptr. */
int resume(ckpt_job *job, snapshot *from);

/* The name that ckpt__state_find_change gives, or "". */
const char *changed_region(ckpt_job *job, snapshot *since);

void *random_bytes(size_t count);

/* Callbacks whose context is an int. */
ckpt_save_fn save_int;
ckpt_load_fn load_int;

#define OK(call) assert_ckpt(call, CKPT_OK)

/* The call fails with that code, and its text has each of the parts. */
void assert_error_has(const char *const *parts);
#define REFUSED(call, code, ...)              \
    do {                                      \
        assert_ckpt(call, code);              \
        assert_error_has(WORDS(__VA_ARGS__)); \
    } while (0)

#endif
