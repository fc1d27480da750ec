/* Records what a job's life does to the disk, then builds what a power loss could leave at each
 * moment: a file that was not synced is torn, and a change to a folder that was not synced may have
 * happened or not, whatever became of the others. */
#include "store/io/folder.h"
#include "tests/store/fixture.h"

#include <unistd.h>

enum { EVENTS_MAX = 1000, VERSIONS = 4, NONE = -1 };

typedef struct {
    uint64_t durable, pinned, recorded, run;
} promises;

typedef struct {
    spy_event_kind kind;
    ino_t inode;      /* that is written or synced, or that gets the name */
    ino_t folder;     /* in which the name comes or goes */
    const char *name; /* "job" is the job's folder in the store */
    promises made;    /* to the caller, before the next event */
} event;

static event events[EVENTS_MAX];
static int event_count;
static const job_state *versions[VERSIONS + 1];

static ino_t inode_at(int fd, const char *name)
{
    struct stat status;
    return fstatat(fd, name, &status, AT_EMPTY_PATH) ? 0 : status.st_ino;
}

static const char *kept_path(ino_t inode)
{
    return text("kept/%ju", (uintmax_t)inode);
}

/* Every file is kept by a link, which also stops its inode from being used again. Work folders are
 * left out, since nothing in them is needed after a restart. */
static void record(spy_event_kind kind, int fd, const char *name)
{
    event next = {kind, inode_at(fd, name), *name ? inode_at(fd, "") : 0, text("%s", name), {}};
    bool is_file = kind == SPY_NAME && (!linkat(fd, name, AT_FDCWD, kept_path(next.inode), 0) ||
                                        file_exists(kept_path(next.inode)));
    bool in_job = next.folder == inode_at(AT_FDCWD, JOB) && (is_file || kind == SPY_UNNAME);
    if (*name && !in_job && strcmp(name, "job"))
        return;
    assert_true(event_count < EVENTS_MAX);
    next.made = event_count ? events[event_count - 1].made : (promises){};
    events[event_count++] = next;
}

static promises *promise(void)
{
    return &events[event_count - 1].made;
}

static void save_and_prune(const session *s, int seq, size_t keep)
{
    EXPECT(seq, save(s, versions[seq]));
    promise()->durable = (uint64_t)seq;
    OK(keep_newest(s, keep));
    promise()->recorded = (uint64_t)seq;
}

static void record_a_life(void)
{
    versions[1] = mixed_state(1, 1, 300 * KIB, 1);
    versions[2] = mixed_state(2, 2, 70 * KIB, 2);
    versions[3] = mixed_state(1, 1, 300 * KIB, 3);
    versions[4] = mixed_state(1, 1, KIB, 4);
    event_count = 0;
    assert_int_equal(mkdir("kept", 0700), 0);
    spy_observe(record);
    session s = open_session();
    save_and_prune(&s, 1, 2);
    save_and_prune(&s, 2, 2);
    save_and_prune(&s, 3, 1);
    OK(store_mark(s.owner, 3, STORE_PINNED, 0, nullptr));
    promise()->pinned = 3;
    OK(store_begin_run(s.owner, 3, ""));
    promise()->run = 2;
    save_and_prune(&s, 4, 1);
    close_session(&s);
    spy_observe(nullptr);
}

typedef struct {
    int end;          /* events before this one happened */
    int removed_sync; /* an event that is treated as never made */
    int odd_one;      /* the unsynced change that fares unlike the others */
    bool others_survive;
} outage;

static bool synced_after(const outage *o, int index, ino_t inode)
{
    for (int i = index + 1; i < o->end; i++)
        if (events[i].kind == SPY_SYNC && events[i].inode == inode && i != o->removed_sync)
            return true;
    return false;
}

static bool is_unsynced_change(const outage *o, int index)
{
    return *events[index].name && !synced_after(o, index, events[index].folder);
}

static bool is_torn(const outage *o, ino_t inode)
{
    for (int i = event_count; i-- > 0;)
        if (events[i].kind == SPY_WRITE && events[i].inode == inode)
            return !synced_after(o, i, inode);
    return false;
}

static void build_remains(const outage *o)
{
    remove_tree(JOB);
    for (int i = 0; i < o->end; i++) {
        const event *e = &events[i];
        if (!*e->name || (is_unsynced_change(o, i) && o->others_survive == (i == o->odd_one)))
            continue;
        if (!strcmp(e->name, "job")) {
            assert_int_equal(mkdir(JOB, 0700), 0);
        } else if (file_exists(JOB)) {
            const char *path = text(JOB "/%s", e->name);
            unlink(path);
            if (e->kind == SPY_NAME && is_torn(o, e->inode))
                write_file(path, "torn");
            else if (e->kind == SPY_NAME)
                assert_int_equal(link(kept_path(e->inode), path), 0);
        }
    }
}

static bool keeps_promises(const store_job *job, const store_catalog *catalog, promises made)
{
    for (size_t i = 0; i < catalog->count; i++) {
        uint64_t seq = catalog->snapshots[i].info.seq;
        if (restore(job, seq, versions[seq]) < 0)
            return false;
    }
    const store_snapshot *last = store_catalog_next(catalog, nullptr);
    const store_snapshot *pinned = store_catalog_find(catalog, made.pinned);
    return !catalog->problem && (last ? last->info.seq : 0) >= made.durable &&
           (!made.pinned || (pinned && pinned->marks == STORE_PINNED)) &&
           catalog->recorded_next_seq > made.recorded && catalog->run >= made.run;
}

static bool survives(const outage *o)
{
    promises made = events[o->end - 1].made;
    build_remains(o);
    store_job *job;
    store_catalog catalog;
    if (store_job_open(STORE, "job", false, &job) < 0)
        return !made.durable;
    OK(store_catalog_read(job, &catalog));
    bool kept = keeps_promises(job, &catalog, made);
    store_catalog_clear(&catalog);
    store_job_close(job);
    return kept;
}

/* Returns the first moment that does harm, or NONE. A write alone changes nothing new. */
static int find_harm(int removed_sync)
{
    for (int end = MAX(removed_sync, 0) + 1; end <= event_count; end++)
        for (int odd = NONE; odd < end && events[end - 1].kind != SPY_WRITE; odd++) {
            outage o = {end, removed_sync, odd, false};
            if (odd != NONE && !is_unsynced_change(&o, odd))
                continue;
            if (!survives(&o) || !survives(&(outage){end, removed_sync, odd, true}))
                return end;
        }
    return NONE;
}

static void a_power_loss_at_any_moment_breaks_no_promise(void **)
{
    record_a_life();
    assert_int_equal(find_harm(NONE), NONE);
}

static void without_any_one_sync_it_would(void **)
{
    record_a_life();
    int syncs = 0;
    for (int i = 0; i < event_count; i++) {
        syncs += events[i].kind == SPY_SYNC;
        if (events[i].kind == SPY_SYNC && find_harm(i) == NONE)
            fail_with("nothing depends on sync %d, which is event %d", syncs, i);
    }
    assert_true(syncs > 30);
}

static void a_small_save_needs_two_syncs(void **)
{
    session s = open_session();
    event_count = 0;
    spy_observe(record);
    EXPECT(1, save(&s, mixed_state(1, 1, 64 * KIB, 1)));
    spy_observe(nullptr);
    int syncs = 0;
    for (int i = 0; i < event_count; i++)
        syncs += events[i].kind == SPY_SYNC;
    assert_int_equal(syncs, 2);
    close_session(&s);
}

TEST_MAIN(TEST(a_power_loss_at_any_moment_breaks_no_promise), TEST(without_any_one_sync_it_would),
          TEST(a_small_save_needs_two_syncs))
