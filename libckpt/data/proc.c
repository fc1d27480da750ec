#include "libckpt/data/proc.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "libckpt/data/clock.h"

/* As proc(5) numbers them. */
enum {
    PARENT = 4,
    USER_TICKS = 14,
    SYSTEM_TICKS = 15,
    PRIORITY = 18,
    THREADS = 20,
    START_TICKS = 22,
    VIRTUAL_BYTES = 23,
    RESIDENT_PAGES = 24,
    PROCESSOR = 39,
};

enum { LINE = 2048 };

static bool read_line(int pid, char line[LINE])
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    ssize_t size = read(fd, line, LINE - 1);
    int errnum = errno;
    close(fd);
    errno = errnum;
    line[size < 0 ? 0 : size] = '\0';
    return size >= 0;
}

static bool scan_fields(const char *at, long long fields[PROCESSOR + 1])
{
    for (int i = PARENT; i <= PROCESSOR; i++) {
        char *end;
        fields[i] = strtoll(at, &end, 10);
        if (end == at)
            return false;
        at = end;
    }
    return true;
}

bool ckpt__proc_read(int pid, ckpt__proc *process)
{
    char line[LINE];
    if (!read_line(pid, line))
        return false;
    /* The command stands in brackets, and may itself hold brackets and spaces. */
    const char *left = strchr(line, '('), *right = left ? strrchr(left, ')') : nullptr;
    long long fields[PROCESSOR + 1];
    if (!right || strlen(right) < sizeof ") R" || !scan_fields(right + 3, fields)) {
        errno = EBADMSG;
        return false;
    }
    double ticks = (double)sysconf(_SC_CLK_TCK);
    *process = (ckpt__proc){
        .state = right[2],
        .parent = (int32_t)fields[PARENT],
        .priority = (int32_t)fields[PRIORITY],
        .threads = (int32_t)fields[THREADS],
        .processor = (int32_t)fields[PROCESSOR],
        .start_ticks = (uint64_t)fields[START_TICKS],
        .virtual_bytes = (uint64_t)fields[VIRTUAL_BYTES],
        .resident_bytes = (uint64_t)fields[RESIDENT_PAGES] * (uint64_t)sysconf(_SC_PAGESIZE),
        .cpu_seconds = (double)(fields[USER_TICKS] + fields[SYSTEM_TICKS]) / ticks,
        .age = ckpt__clock(CLOCK_BOOTTIME) - (double)fields[START_TICKS] / ticks,
    };
    snprintf(process->command, sizeof process->command, "%.*s", (int)(right - left - 1), left + 1);
    return true;
}
