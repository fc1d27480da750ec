/* Jobs that span hosts, which are network namespaces that share the store. */
#include <arpa/inet.h>
#include <linux/if_ether.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tests/parallel/cluster.h"

typedef struct {
    process *rank[2];
    int64_t step; /* that both restored */
} pair;

static pair start_pair(const char *first, const char *second, const char *launch,
                       const char *options)
{
    pair p = {{start_rank(first, launch, 0, 2, options), start_rank(second, launch, 1, 2, options)},
              0};
    p.step = resumed_step(p.rank[0]);
    assert_int_equal(resumed_step(p.rank[1]), p.step);
    return p;
}

static int64_t request_from_login(void)
{
    assert_contains(output(RUN_OK_ON("login", "ckpt-request job")), "job@");
    return newest("job", "step");
}

static void heat_spans_two_hosts_under_both_launchers(void **)
{
    for (size_t i = 0; i < 2; i++)
        resume_heat_on(mpis[i], true, (const int[]){4, 3}, 2);
}

static int64_t bytes_sent_by(const char *host)
{
    json_t *link =
        json_array_get(RUN_JSON("ip", "-json", "-stats", "link", "show", "dev", host), 0);
    return json_number_at(json_object_get(json_object_get(link, "stats64"), "rx"), "bytes");
}

static void each_host_s_daemon_writes_its_own_ranks(void **)
{
    pid_t daemons[3];
    start_pair("alpha", "beta", "one", "--bytes=20000000 --pace=20");
    assert_int_equal(find_processes("*ckptd *", daemons, 3), 2);
    request_from_login();
    assert_in_range(newest("job", "bytes"), 40000000, 40001000);
    assert_in_range(bytes_sent_by("beta"), 1, 200000);
}

static void a_partition_fails_the_save_with_the_host_s_name(void **)
{
    setenv("CKPT_TIMEOUT", "4s", 1);
    pair p = start_pair("alpha", "beta", "one", "");
    int64_t durable = request_from_login();
    unplug("beta");
    assert_contains(errors(expect_failure(start_on("login", "ckpt-request job"))), "beta");
    assert_contains(errors(expect_exit(p.rank[0], 1)), "beta");
    assert_contains(errors(expect_exit(p.rank[1], 1)), "alpha");
    plug_in("beta");
    assert_int_equal(start_pair("alpha", "beta", "two", "--check").step, durable);
}

static void a_job_requeued_after_its_hosts_died_takes_over(void **)
{
    setenv("CKPT_TIMEOUT", "4s", 1);
    pair p = start_pair("alpha", "beta", "one", "");
    int64_t durable = request_from_login();
    power_off("alpha");
    assert_contains(errors(expect_exit(p.rank[1], 1)), "alpha");
    power_off("beta");

    setenv("CKPT_TIMEOUT", "1m", 1);
    assert_int_equal(start_pair("gamma", "login", "two", "").step, durable);
    assert_true(request_from_login() > durable);
}

static void a_killed_daemon_of_either_host_is_replaced(void **)
{
    pid_t daemons[2];
    pair p = start_pair("alpha", "beta", "one", "");
    assert_int_equal(find_processes("*ckptd *", daemons, 2), 2);
    for (int i = 0; i < 2; i++) {
        kill_pid(daemons[i]);
        WAIT_UNTIL(wait_for_exit(start_on("login", "ckpt-request job"))->status == 0 ||
                   has_ended(p.rank[0]));
    }
    RUN_OK_ON("login", "ckpt-request --term job");
    for (int rank = 0; rank < 2; rank++)
        assert_int_equal(last_number(output(expect_exit(p.rank[rank], 0)), "stopped "),
                         newest("job", "step"));
}

/* Each host has its own runtime folder, so no lock that ckptd takes is seen by the other. */
static void of_two_hosts_that_start_one_job_one_is_refused(void **)
{
    for (int round = 0; round < campaign(3); round++) {
        const char *command = text("testjob --name job%d", round);
        process *a = start_on("alpha", command), *b = start_on("beta", command);
        WAIT_UNTIL(has_ended(a) || has_ended(b));
        process *loser = a->ended ? a : b, *winner = a->ended ? b : a;
        assert_string_equal(output(loser), text("error %d\n", CKPT_EBUSY));
        assert_contains(errors(loser), winner == a ? "alpha" : "beta");
        assert_int_equal(resumed_step(winner), 0);
        RUN_OK_ON(winner == a ? "alpha" : "beta", text("ckpt-request --term job%d", round));
        expect_exit(winner, 0);
    }
}

static void a_job_on_one_host_opens_no_port(void **)
{
    start_pair("alpha", "alpha", "one", "");
    assert_string_equal(output(RUN_OK_ON("alpha", "ss -Hltn")), "");
}

/* Sends random bytes to the owner's port, and returns how many came back before it hung up. */
static size_t send_rubbish(size_t length)
{
    char bytes[4096];
    int64_t port = last_number(output(RUN_OK_ON("alpha", "ss -Hltn")), ":");
    struct sockaddr_in owner = {.sin_family = AF_INET, .sin_port = htons((uint16_t)port)};
    inet_pton(AF_INET, address_of("alpha"), &owner.sin_addr);
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    assert_true(fd >= 0);
    assert_int_equal(connect(fd, (struct sockaddr *)&owner, sizeof owner), 0);
    for (size_t i = 0; i < length; i++)
        bytes[i] = (char)random_below(256);
    assert_int_equal(send(fd, bytes, length, MSG_NOSIGNAL), length);
    shutdown(fd, SHUT_WR);
    size_t answered = 0;
    for (ssize_t n = 1; n > 0; answered += n > 0 ? (size_t)n : 0) {
        assert_int_equal(poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, TIME_LIMIT * 1000),
                         1);
        n = read(fd, bytes, sizeof bytes);
    }
    close(fd);
    return answered;
}

static void a_peer_without_the_key_changes_nothing(void **)
{
    pair p = start_pair("alpha", "beta", "one", "");
    for (size_t length = 1; length <= 4096; length *= 4)
        assert_in_range(send_rubbish(length), 0, 128); /* a greeting's nonce at the most */

    /* The job's own records, but for the key, which comes from another job. */
    RUN_OK_ON("login", "testjob --name other --check");
    RUN_OK("sh", "-c", "mv " STORE "/job/key real && cp " STORE "/other/key " STORE "/job/key");
    assert_contains(errors(expect_failure(start_on("login", "ckpt-request --term job"))), "key");
    RUN_OK("mv", "-f", "real", STORE "/job/key");

    assert_int_equal(newest("job", "seq"), -1);
    assert_false(has_ended(p.rank[0]) || has_ended(p.rank[1]));
    request_from_login();
}

static void nothing_on_the_network_is_in_the_clear(void **)
{
    int tap = socket(AF_PACKET, SOCK_RAW | SOCK_NONBLOCK | SOCK_CLOEXEC, htons(ETH_P_ALL));
    assert_true(tap >= 0);
    setenv("CKPT_JOB", "secret-job", 1);
    process *ranks[] = {start_rank("alpha", "secret-launch", 0, 2, ""),
                        start_rank("beta", "secret-launch", 1, 2, "")};
    resumed_step(ranks[0]);
    RUN_OK_ON("login", "ckpt-request --term --label secret-label secret-job");
    expect_exit(ranks[1], 0);

    char packet[65536];
    int packets = 0;
    for (ssize_t n; (n = read(tap, packet, sizeof packet)) > 0; packets++)
        assert_null(memmem(packet, (size_t)n, "secret", strlen("secret")));
    close(tap);
    assert_in_range(packets, 40, INT32_MAX);
}

TEST_MAIN(CLUSTER_TEST(heat_spans_two_hosts_under_both_launchers),
          CLUSTER_TEST(each_host_s_daemon_writes_its_own_ranks),
          CLUSTER_TEST(a_partition_fails_the_save_with_the_host_s_name),
          CLUSTER_TEST(a_job_requeued_after_its_hosts_died_takes_over),
          CLUSTER_TEST(a_killed_daemon_of_either_host_is_replaced),
          CLUSTER_TEST(of_two_hosts_that_start_one_job_one_is_refused),
          CLUSTER_TEST(a_job_on_one_host_opens_no_port),
          CLUSTER_TEST(a_peer_without_the_key_changes_nothing),
          CLUSTER_TEST(nothing_on_the_network_is_in_the_clear))
