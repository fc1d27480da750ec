#include "ckptd/host/memory.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "libckpt/data/error.h"

typedef struct {
    const char *controller; /* as /proc/PID/cgroup lists it */
    const char *mount, *limits[2], *usage, *cache[2];
} cgroup_version;

static const cgroup_version versions[] = {
    {"::",
     "/sys/fs/cgroup",
     {"memory.max", "memory.high"},
     "memory.current",
     {"inactive_file ", "active_file "}},
    {":memory:",
     "/sys/fs/cgroup/memory",
     {"memory.limit_in_bytes"},
     "memory.usage_in_bytes",
     {"total_inactive_file ", "total_active_file "}},
};

/* The number after `key` on the first line that starts with it, or else `otherwise`. */
static uint64_t read_number(const char *folder, const char *name, const char *key,
                            uint64_t otherwise)
{
    char path[PATH_MAX], line[256];
    FILE *file = nullptr;
    if (snprintf(path, sizeof path, "%s/%s", folder, name) >= PATH_MAX ||
        !(file = fopen(path, "re")))
        return otherwise;
    uint64_t number = otherwise;
    while (fgets(line, sizeof line, file)) {
        if (strncmp(line, key, strlen(key)) != 0)
            continue;
        char *start = line + strlen(key), *end = nullptr;
        uint64_t found = strtoull(start, &end, 10);
        number = end > start ? found : otherwise;
        break;
    }
    fclose(file);
    return number;
}

static uint64_t within_cgroup(const cgroup_version *version, const char *folder, uint64_t headroom)
{
    for (size_t i = 0; i < CKPT__COUNT(version->limits) && version->limits[i]; i++) {
        uint64_t limit = read_number(folder, version->limits[i], "", UINT64_MAX);
        if (limit > INT64_MAX / 2)
            continue;
        for (size_t kind = 0; kind < CKPT__COUNT(version->cache); kind++)
            limit += read_number(folder, "memory.stat", version->cache[kind], 0);
        uint64_t usage = read_number(folder, version->usage, "", 0);
        uint64_t left = limit > usage ? limit - usage : 0;
        headroom = left < headroom ? left : headroom;
    }
    return headroom;
}

/* Up to the mount's root, which in a container is the container's own cgroup. */
static uint64_t within_ancestors(const cgroup_version *version, const char *path, uint64_t headroom)
{
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s%.*s/", version->mount, (int)strcspn(path, "\n"), path);
    for (char *slash; (slash = strrchr(folder, '/')) >= folder + strlen(version->mount);) {
        *slash = '\0';
        headroom = within_cgroup(version, folder, headroom);
    }
    return headroom;
}

uint64_t memory_headroom(int pid)
{
    uint64_t headroom = read_number("/proc", "meminfo", "MemAvailable:", 0) << 10;
    char path[64], line[PATH_MAX / 2];
    snprintf(path, sizeof path, "/proc/%d/cgroup", pid);
    FILE *file = fopen(path, "re");
    while (file && fgets(line, sizeof line, file)) {
        for (size_t i = 0; i < CKPT__COUNT(versions); i++) {
            const char *found = strstr(line, versions[i].controller);
            if (found && found == strchr(line, ':'))
                headroom = within_ancestors(&versions[i], found + strlen(versions[i].controller),
                                            headroom);
        }
    }
    if (file)
        fclose(file);
    return headroom;
}

uint64_t memory_private(int pid)
{
    char folder[32];
    snprintf(folder, sizeof folder, "/proc/%d", pid);
    return read_number(folder, "status", "RssAnon:", 0) << 10;
}
