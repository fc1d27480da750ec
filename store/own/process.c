#include "store/own/process.h"

#include "libckpt/data/proc.h"
#include "store/io/basics.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LINE = 1024 };

/* "" if it cannot be read. */
static char *read_text(const char *path, char text[LINE])
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? 0 : read(fd, text, LINE - 1);
    if (fd >= 0)
        close(fd);
    text[MAX(size, 0)] = '\0';
    return text;
}

static uint64_t inode_of(const char *path)
{
    struct stat status;
    return stat(path, &status) ? 0 : status.st_ino;
}

/* Inside a new namespace, /proc may still show the processes of the one outside. */
static bool proc_is_ours(void)
{
    char target[32] = "";
    return readlink("/proc/self", target, sizeof target - 1) > 0 &&
           strtol(target, nullptr, 10) == getpid();
}

static bool examine(int64_t pid, ckpt__proc *found)
{
    return proc_is_ours() && ckpt__proc_read((int)pid, found);
}

/* A process whose first thread has ended looks like a zombie while the others run. */
static bool is_zombie(const ckpt__proc *found)
{
    return (found->state == 'Z' || found->state == 'X') && found->threads <= 1;
}

int store_process_self(store_process *process)
{
    char host[HOST_NAME_MAX + 1] = "", text[LINE];
    ckpt__proc found;
    *process = (store_process){.pid = getpid(),
                               .pid_space = inode_of("/proc/self/ns/pid"),
                               .time_space = inode_of("/proc/self/ns/time")};
    process->start = examine(process->pid, &found) ? found.start_ticks : 0;
    gethostname(host, sizeof host - 1);
    if (store_copy_text(host, &process->host) >= 0 &&
        store_copy_text(read_text("/etc/machine-id", text), &process->machine) >= 0 &&
        store_copy_text(read_text("/proc/sys/kernel/random/boot_id", text), &process->boot) >= 0)
        return CKPT_OK;
    store_process_clear(process);
    return CKPT_ENOMEM;
}

void store_process_clear(store_process *process)
{
    free(process->host);
    free(process->machine);
    free(process->boot);
    *process = (store_process){};
}

static bool known_and_equal(const char *a, const char *b)
{
    return *a && !strcmp(a, b);
}

static store_fate fate_in_our_namespace(const store_process *process, const store_process *observer)
{
    if (kill((pid_t)process->pid, 0) < 0 && errno == ESRCH)
        return STORE_GONE;
    ckpt__proc found;
    if (!examine(process->pid, &found))
        return STORE_UNKNOWN;
    if (is_zombie(&found))
        return STORE_GONE;
    /* A start time reads differently from within another time namespace. */
    if (!process->start || process->time_space != observer->time_space)
        return STORE_UNKNOWN;
    return found.start_ticks == process->start ? STORE_ALIVE : STORE_GONE;
}

store_fate store_process_fate(const store_process *process, const store_process *observer)
{
    if (!*process->boot || !*observer->boot || process->pid <= 0 || process->pid > INT_MAX)
        return STORE_UNKNOWN;
    /* Nodes made from one image share a machine id, and containers may share a name. */
    if (strcmp(process->boot, observer->boot))
        return known_and_equal(process->machine, observer->machine) &&
                       known_and_equal(process->host, observer->host)
                   ? STORE_GONE
                   : STORE_UNKNOWN;
    if (!process->pid_space || process->pid_space != observer->pid_space)
        return STORE_UNKNOWN;
    return fate_in_our_namespace(process, observer);
}
