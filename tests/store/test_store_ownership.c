#include "store/own/process.h"
#include "tests/store/fixture.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static void clear_holder(void *holder)
{
    store_holder_clear(holder);
    free(holder);
}

static const store_holder *holder_of(const char *name)
{
    store_job *job;
    store_holder *holder = malloc(sizeof *holder);
    OK(store_job_open(STORE, name, false, &job));
    OK(store_holder_read(job, holder));
    store_job_close(job);
    return at_test_end(holder, clear_holder);
}

static void a_holder_is_seen_until_it_releases(void **)
{
    session s = open_session();
    const store_holder *holder = holder_of("job");
    assert_true(holder->epoch == 1 && holder->held && holder->local && holder->pid == getpid());
    OK(store_owner_beat(s.owner, &(store_holder){.socket = "/run/x"}));
    OK(store_owner_beat(s.owner, nullptr));
    assert_int_equal(holder_of("job")->beat, holder->beat + 2);
    RUN_OK("cp", "-a", JOB, STORE "/copy");
    assert_false(holder_of("copy")->held);
    close_session(&s);
    assert_false(holder_of("job")->held);
    assert_string_equal(holder_of("job")->socket, "/run/x");
}

static void one_claim_wins_each_epoch(void **)
{
    session first = open_session();
    uint8_t keys[2][STORE_KEY_BYTES];
    store_owner *late;
    OK(store_job_key(first.job, keys[0]));
    EXPECT(CKPT_EBUSY, store_owner_take(first.job, 0, nullptr, &late));
    session second = open_session();
    /* Epoch 1's folder is gone by now, and must not come back to life. */
    EXPECT(CKPT_EBUSY, store_owner_take(first.job, 0, nullptr, &late));
    EXPECT(CKPT_EBUSY, store_owner_beat(first.owner, nullptr));
    OK(store_owner_beat(second.owner, nullptr));
    OK(store_job_key(first.job, keys[1]));
    assert_memory_equal(keys[0], keys[1], STORE_KEY_BYTES);
    close_session(&first);
    assert_true(holder_of("job")->held);
    close_session(&second);
}

static session successor;
static const job_state *successors_state;
static int successors_seq;

static void take_over(void)
{
    successor = open_session();
    successors_seq = save(&successor, successors_state);
    OK(keep_newest(&successor, 2));
}

/* As if the owner were suspended before each of its changes to the disk in turn. */
static void a_superseded_owner_harms_nothing(void **)
{
    job_state *old = mixed_state(2, 2, 200 * KIB, 1);
    successors_state = mixed_state(2, 2, 200 * KIB, 2);
    for (long skip = 0;; skip++) {
        remove_tree(STORE);
        session s = open_session();
        EXPECT(1, save(&s, old));
        EXPECT(2, save(&s, old));
        spy_interrupt(skip, take_over);
        int rc = save(&s, old);
        if (rc >= 0 && (rc = store_mark(s.owner, 3, STORE_SUSPECT, 0, nullptr)) >= 0)
            rc = keep_newest(&s, 1);
        if (!spy_disarm()) {
            assert_true(rc == CKPT_OK && skip > 30);
            close_session(&s);
            return;
        }
        assert_true(rc == CKPT_OK || rc == CKPT_EBUSY || rc == CKPT_EIO);
        EXPECT(CKPT_EBUSY, save(&s, old));
        EXPECT(CKPT_EBUSY, keep_newest(&s, 0));
        EXPECT(CKPT_EBUSY, store_begin_run(s.owner, 0, ""));
        close_session(&s);
        close_session(&successor);

        s = open_session();
        const store_catalog *catalog = store_owner_catalog(s.owner);
        assert_true(catalog->count == 2 && catalog->run == 1 && !catalog->problem);
        OK(restore(s.job, catalog->snapshots[0].info.seq, old));
        OK(restore(s.job, (uint64_t)successors_seq, successors_state));
        OK(keep_newest(&s, 2));
        assert_no_leftovers(&s);
        close_session(&s);
    }
}

static void a_dead_owner_holds_nothing_even_as_a_zombie(void **)
{
    pid_t child = fork();
    session s;
    if (child == 0)
        _exit(try_session(&s) < 0);
    siginfo_t ended;
    assert_int_equal(waitid(P_PID, (id_t)child, &ended, WEXITED | WNOWAIT), 0);
    assert_true(holder_of("job")->pid == child && !holder_of("job")->held);
    assert_int_equal(waitpid(child, nullptr, 0), child);
    assert_false(holder_of("job")->held);
}

#define FATE_WITH(expected, ...)                                       \
    do {                                                               \
        store_process other = self;                                    \
        __VA_ARGS__;                                                   \
        assert_int_equal(store_process_fate(&other, &self), expected); \
    } while (0)

static void only_proof_makes_a_process_gone(void **)
{
    store_process real;
    OK(store_process_self(&real));
    store_process self = real;
    self.machine = "machine";
    FATE_WITH(STORE_ALIVE, (void)0);
    FATE_WITH(STORE_GONE, other.start--);
    FATE_WITH(STORE_UNKNOWN, other.start--, other.time_space++);
    FATE_WITH(STORE_UNKNOWN, other.pid = INT32_MAX, other.pid_space++);
    FATE_WITH(STORE_GONE, other.pid = INT32_MAX);
    FATE_WITH(STORE_GONE, other.boot = "earlier");
    FATE_WITH(STORE_UNKNOWN, other.boot = "another", other.host = "a twin node");
    FATE_WITH(STORE_UNKNOWN, other.boot = "another", other.machine = "a namesake");
    FATE_WITH(STORE_UNKNOWN, other.boot = "");
    store_process_clear(&real);
}

static void fill_the_disk(void)
{
    static const char block[4096];
    int fd = open(STORE "/filler", O_WRONLY | O_CREAT | O_APPEND, 0600);
    while (write(fd, block, sizeof block) > 0)
        continue;
    close(fd);
}

static void a_full_or_read_only_disk_still_serves(void **)
{
    enter_namespaces(CLONE_NEWNS);
    assert_int_equal(mkdir(STORE, 0700), 0);
    assert_int_equal(mount("none", STORE, "tmpfs", 0, "size=6m"), 0);
    session s = open_session();
    for (int seq = 1; seq <= 3; seq++)
        EXPECT(seq, save(&s, mixed_state(1, 1, MIB, (uint64_t)seq)));
    close_session(&s);

    fill_the_disk();
    s = open_session();
    job_state *fourth = mixed_state(1, 1, MIB, 4);
    EXPECT(CKPT_EIO, save(&s, fourth));
    assert_contains(ckpt_error(), "No space left");
    fill_the_disk(); /* now even the reserve is gone */
    OK(keep_newest(&s, 1));
    EXPECT(4, save(&s, fourth));
    close_session(&s);

    assert_int_equal(mount(nullptr, STORE, nullptr, MS_REMOUNT | MS_RDONLY, nullptr), 0);
    OK(store_job_open(STORE, "job", false, &s.job));
    OK(restore(s.job, 4, fourth));
    assert_false(holder_of("job")->held);
    close_session(&s);
    assert_int_equal(umount(STORE), 0);
}

TEST_MAIN(TEST(a_holder_is_seen_until_it_releases), TEST(one_claim_wins_each_epoch),
          TEST(a_superseded_owner_harms_nothing), TEST(a_dead_owner_holds_nothing_even_as_a_zombie),
          TEST(only_proof_makes_a_process_gone), TEST(a_full_or_read_only_disk_still_serves))
