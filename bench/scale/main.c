/* Simulates large jobs with real daemons, one for each host, that talk TCP over loopback. All of
 * them share this machine's cores, so what tells is the owner's own processor time and memory. */
#include <dirent.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "bench/common/bench.h"
#include "bench/scale/ranks.h"
#include "libckpt/wire/address.h"
#include "libckpt/wire/link.h"

static void request(ckpt__link *link, bool stop)
{
    check(ckpt__link_send(link, CKPT__MESSAGE(REQUEST, .request = {.stop = stop})));
    for (bool done = false; !done;) {
        ckpt__message reply;
        check(ckpt__link_receive(link, &reply));
        done = reply.command == CKPT_CMD_RESULT;
        if (done && reply.result.code < 0)
            die("%s", reply.result.text);
        ckpt__message_clear(&reply);
    }
}

/* This process has the first host's name, so its daemon is the owner. */
static ckpt__link *attach(const cluster *c)
{
    ckpt__link *link = nullptr;
    check(ckpt__link_open(c->store, &link));
    int rc;
    while ((rc = ckpt__link_call(link, CKPT__MESSAGE(ATTACH, .attach = {JOB}))) == CKPT_ENOENT)
        usleep(10000);
    check(rc);
    return link;
}

/* A socket names the daemon's process only if it was connected after that had detached. */
static int find_owner(const cluster *c)
{
    int pid = 0;
    ckpt__link *link = attach(c);
    ckpt__peer_is_me(ckpt__link_descriptor(link), &pid);
    ckpt__link_close(link);
    return pid;
}

static double processor_seconds(int pid)
{
    clockid_t clock = 0;
    struct timespec time = {};
    check_system(clock_getcpuclockid(pid, &clock) == 0 && clock_gettime(clock, &time) == 0,
                 "reading ckptd's clock");
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static size_t count_files(const cluster *c)
{
    char *path = format("%s/" JOB, c->store);
    DIR *folder = opendir(path);
    if (!folder)
        die("cannot list %s", path);
    size_t count = 0;
    for (const struct dirent *entry; (entry = readdir(folder));)
        count += entry->d_type == DT_REG;
    closedir(folder);
    free(path);
    return count;
}

static void start_hosts(const cluster *c)
{
    fflush(stdout);
    for (uint32_t host = 0; host < c->hosts; host++) {
        pid_t child = fork();
        check_system(child >= 0, "fork");
        if (child == 0) {
            prctl(PR_SET_PDEATHSIG, SIGKILL);
            run_host(c, host);
            _exit(0);
        }
    }
}

static void measure(const bench_options *options, cluster c)
{
    char *folder = make_folder(options->dir);
    c.store = folder;
    start_hosts(&c);
    ckpt__link *link = attach(&c);
    int owner = find_owner(&c);
    request(link, false);
    size_t files = count_files(&c);
    double wall[SAMPLES_MAX], own[SAMPLES_MAX];
    for (int i = 0; i < options->saves; i++) {
        double start = now(), used = processor_seconds(owner);
        request(link, false);
        wall[i] = now() - start;
        own[i] = processor_seconds(owner) - used;
    }
    ckpt_proc_stats stats;
    check(ckpt_sample_process(owner, 0, &stats));
    request(link, true);
    ckpt__link_close(link);
    for (int status; wait(&status) > 0;)
        if (status != 0)
            die("a host failed");
    printf("%7u %6u %8zu %10.0f ms %10.1f ms %9.1f MiB %7zu\n", c.hosts * c.ranks_per_host, c.hosts,
           c.hosts * c.ranks_per_host * ((c.bytes + 65535) / 65536),
           1e3 * median(wall, (size_t)options->saves), 1e3 * median(own, (size_t)options->saves),
           (double)stats.peak_bytes / MIB, files);
    remove_folder(folder);
}

int main(int argc, char **argv)
{
    struct poptOption own[] = {POPT_TABLEEND};
    bench_options options = read_options(argc, argv, own);
    if (unshare(CLONE_NEWUTS) != 0)
        die("simulated hosts need names of their own; run this as root, or under `unshare -r`");
    check_system(sethostname("host0", strlen("host0")) == 0, "sethostname");
    printf("%7s %6s %8s %13s %13s %13s %7s\n", "ranks", "hosts", "chunks", "round", "owner's CPU",
           "owner's peak", "files");
    const cluster clusters[] = {{nullptr, 10, 100, 4096},
                                {nullptr, 30, 100, 4096},
                                {nullptr, 100, 100, 4096},
                                {nullptr, 100, 1, 4096},
                                {nullptr, 100, 1, 2 << 20}};
    for (size_t i = 0; i < sizeof clusters / sizeof *clusters; i++)
        measure(&options, clusters[i]);
    return 0;
}
