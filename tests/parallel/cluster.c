#include "tests/parallel/cluster.h"

#include <sched.h>
#include <sys/mount.h>

#define ON_HOST SOURCE_DIR "/tests/parallel/on-host"
#define NETWORK "10.77.0."

static const char *const hosts[] = {"alpha", "beta", "gamma", "login"};
enum { HOST_COUNT = sizeof hosts / sizeof *hosts };

const char *const mpis[2] = {"openmpi", "mpich"};

const char *address_of(const char *host)
{
    for (int i = 0; i < HOST_COUNT; i++)
        if (strcmp(host, hosts[i]) == 0)
            return text(NETWORK "%d", i + 1);
    fail_with("there is no host %s", host);
}

int loopback_setup(void **state)
{
    int rc = scratch_setup(state);
    enter_namespaces(CLONE_NEWNET | CLONE_NEWNS | CLONE_NEWUTS);
    RUN_OK("sh", "-c", "ip link set lo up && hostname localhost");
    /* Both MPIs leak, and UCX hooks the allocator that ASan has replaced. */
    setenv("ASAN_OPTIONS", text("%s:detect_leaks=0", getenv("ASAN_OPTIONS")), 1);
    setenv("UCX_MEM_EVENTS", "no", 1);
    /* Over TCP, MPICH 4.0 can hang in MPI_Finalize. */
    setenv("UCX_TLS", "self,sm", 1);
    return rc;
}

static void add_host(const char *host)
{
    RUN_OK("sh", "-ec",
           "mkdir -m 700 \"$HOME/$0\"\n"
           "echo \"$1 $0\" >>/etc/hosts\n"
           "ip netns add \"$0\"\n"
           "ip link add name \"$0\" type veth peer name eth0 netns \"$0\"\n"
           "ip link set dev \"$0\" master switch up\n"
           "printf '%s\\n' 'link set lo up' \"address add $1/24 dev eth0\" 'link set eth0 up' |\n"
           "    nsenter --net=\"/run/netns/$0\" ip -batch -",
           host, address_of(host));
}

int cluster_setup(void **state)
{
    int rc = loopback_setup(state);
    write_file(".harness/hosts", "127.0.0.1 localhost\n");
    mount_for_test(".harness/hosts", "/etc/hosts", nullptr, MS_BIND, nullptr);
    mount_for_test("tmpfs", "/run", "tmpfs", 0, nullptr);
    RUN_OK("sh", "-c",
           "ip link add name switch type bridge && ip address add " NETWORK "254/24 dev switch && "
           "ip link set dev switch up");
    for (int i = 0; i < HOST_COUNT; i++)
        add_host(hosts[i]);
    unsetenv("CKPT_LISTEN");
    return rc;
}

/* The host's own link stays up, so its packets vanish with no error. */
void unplug(const char *host)
{
    RUN_OK("ip", "link", "set", "dev", host, "nomaster");
}

void plug_in(const char *host)
{
    RUN_OK("ip", "link", "set", "dev", host, "master", "switch");
}

static bool kill_all_on(const char *host)
{
    char *pids = output(RUN_OK("ip", "netns", "pids", host));
    bool found = *pids;
    for (char *pid; (pid = strsep(&pids, "\n")) && *pid;)
        kill_pid((pid_t)strtol(pid, nullptr, 10));
    return found;
}

void power_off(const char *host)
{
    unplug(host);
    WAIT_UNTIL(!kill_all_on(host));
}

process *start_on(const char *host, const char *command)
{
    const char *line = text("exec env %s", command);
    return host ? START(ON_HOST, host, line) : START("sh", "-c", line);
}

process *start_rank(const char *host, const char *launch, int rank, int size, const char *options)
{
    return start_on(host, text("CKPT_LAUNCH=%s CKPT_RANK=%d CKPT_SIZE=%d testjob %s", launch, rank,
                               size, options));
}

static const char *launcher(const char *mpi, int ranks, bool spread)
{
    const char *open_mpi = "mpirun.openmpi --allow-run-as-root --oversubscribe --bind-to none "
                           "--mca mpi_yield_when_idle 1 --mca pml ob1";
    const char *slots = text("alpha:%d,beta:%d", (ranks + 1) / 2, ranks / 2);
    if (strcmp(mpi, "mpich") == 0)
        return spread ? text("mpirun.mpich -launcher ssh -launcher-exec '" ON_HOST "' -hosts %s",
                             slots)
                      : "mpirun.mpich";
    if (spread)
        return text("%s --mca btl self,tcp --mca plm_rsh_agent on-host -H %s", open_mpi, slots);
    return text("%s --mca btl self,tcp --mca btl_tcp_if_include lo --mca oob_tcp_if_include lo",
                open_mpi);
}

process *launch(const char *mpi, int ranks, bool spread, const char *program, const char *arguments)
{
    return start_on(spread ? "alpha" : nullptr,
                    text("PATH=\"$PATH:" SOURCE_DIR "/tests/parallel\" %s -n %d %s-%s %s",
                         launcher(mpi, ranks, spread), ranks, program, mpi, arguments));
}

void resume_heat_on(const char *mpi, bool spread, const int *counts, size_t launches)
{
    long long step = 0;
    setenv("CKPT_JOB", mpi, 1);
    for (size_t i = 0; i + 1 < launches; i++) {
        process *heat = launch(mpi, counts[i], spread, "heat", "301 1000000000");
        wait_for_output(heat, text("ed at step %lld of", step));
        RUN_OK_ON(spread ? "login" : nullptr, text("ckpt-request --term %s", mpi));
        step = last_number(output(expect_exit(heat, 0)), "stopped at step ");
        assert_int_equal(newest(mpi, "step"), step);
        assert_int_equal(newest(mpi, "ranks"), counts[i]);
    }
    process *last =
        launch(mpi, counts[launches - 1], spread, "heat", text("301 %lld resumed", step + 20));
    assert_contains(output(expect_exit(last, 0)), text("resumed at step %lld of", step));
    RUN_OK("CKPT_STORE=serial", "heat", "301", text("%lld", step + 20), "straight");
    RUN_OK("cmp", "resumed", "straight");
}
