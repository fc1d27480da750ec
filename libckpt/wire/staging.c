#include "libckpt/wire/staging.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "libckpt/data/error.h"

/* The page has a slab's worth of the file to itself, which keeps the slabs aligned. */
static off_t slab_offset(size_t index)
{
    return (off_t)(index + 1) * CKPT__SLAB;
}

static size_t slabs_within(uint64_t file_size)
{
    uint64_t slots = file_size / CKPT__SLAB;
    return slots > CKPT__SLABS_MAX ? CKPT__SLABS_MAX : slots > 0 ? slots - 1 : 0;
}

/* Aligned to a slab, so that the kernel can back each with one huge page. */
static void *map_aligned(int descriptor, off_t offset, size_t bytes)
{
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    uint8_t *room = mmap(nullptr, bytes + CKPT__SLAB, PROT_NONE, flags, -1, 0);
    if (room == MAP_FAILED)
        return room;
    size_t lead = -(uintptr_t)room % CKPT__SLAB;
    if (lead > 0)
        munmap(room, lead);
    munmap(room + lead + bytes, CKPT__SLAB - lead);
    void *start = mmap(room + lead, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
                       descriptor, offset);
    if (start == MAP_FAILED)
        munmap(room + lead, bytes);
    return start;
}

static int map_slabs(ckpt__staging *staging, size_t count)
{
    if (count <= staging->count)
        return CKPT_OK;
    uint8_t **slabs = realloc(staging->slabs, count * sizeof *slabs);
    if (!slabs)
        return ckpt__no_memory();
    staging->slabs = slabs;
    size_t bytes = (count - staging->count) * CKPT__SLAB;
    uint8_t *next = map_aligned(staging->descriptor, slab_offset(staging->count), bytes);
    if (next == MAP_FAILED)
        return ckpt__fail_errno(CKPT_ENOMEM, errno, "cannot map %zu bytes of staging", bytes);
    madvise(next, bytes, MADV_DONTDUMP);
    for (; staging->count < count; next += CKPT__SLAB)
        slabs[staging->count++] = next;
    return CKPT_OK;
}

/* Closes the descriptor on an error, whose errno `usable` may already stand for. */
static int map_page(ckpt__staging *staging, int descriptor, bool usable)
{
    void *page = MAP_FAILED;
    if (usable)
        page = mmap(nullptr, sizeof(ckpt__page), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (page != MAP_FAILED) {
        *staging = (ckpt__staging){.descriptor = descriptor, .page = page};
        return CKPT_OK;
    }
    int rc = ckpt__fail_errno(CKPT_ENOMEM, errno, "cannot share memory between the job and ckptd");
    if (descriptor >= 0)
        close(descriptor);
    return rc;
}

/* A memfd counts as a file, and passing the limit on those would raise SIGXFSZ. */
static size_t slabs_allowed(void)
{
    struct rlimit limit;
    return slabs_within(getrlimit(RLIMIT_FSIZE, &limit) == 0 ? limit.rlim_cur : UINT64_MAX);
}

int ckpt__staging_create(ckpt__staging *staging)
{
    if (slabs_allowed() == 0)
        return ckpt__fail(CKPT_ELIMIT, "the limit on file size (ulimit -f) is below 4 MiB");
    int descriptor = memfd_create("ckpt-staging", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    struct flock alive = {.l_type = F_WRLCK}; /* children do not inherit it */
    return map_page(staging, descriptor,
                    descriptor >= 0 && ftruncate(descriptor, slab_offset(0)) == 0 &&
                        fcntl(descriptor, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_SEAL) == 0 &&
                        fcntl(descriptor, F_SETLK, &alive) == 0);
}

int ckpt__staging_grow(ckpt__staging *staging, size_t count)
{
    size_t allowed = slabs_allowed();
    if (count > allowed)
        count = allowed;
    if (count <= staging->count)
        return CKPT_OK;
    /* The seal refuses a size below that of an earlier try, which then serves as it is. */
    if (ftruncate(staging->descriptor, slab_offset(count)) != 0 && errno != EPERM)
        return ckpt__fail_errno(CKPT_ENOMEM, errno, "cannot grow the staging memory");
    return map_slabs(staging, count);
}

int ckpt__staging_adopt(ckpt__staging *staging, int descriptor)
{
    struct stat status;
    int seals = fcntl(descriptor, F_GET_SEALS);
    bool sound = seals > 0 && (seals & F_SEAL_SHRINK) && fstat(descriptor, &status) == 0 &&
                 status.st_size >= slab_offset(0);
    errno = EINVAL;
    return map_page(staging, descriptor, sound);
}

int ckpt__staging_slab(ckpt__staging *staging, uint32_t index, uint8_t **slab)
{
    struct stat status;
    int rc = CKPT_OK;
    if (index >= staging->count && fstat(staging->descriptor, &status) == 0) {
        size_t there = slabs_within((uint64_t)status.st_size), wanted = 2 * (size_t)index + 8;
        rc = map_slabs(staging, there < wanted ? there : wanted);
    }
    if (rc == CKPT_OK && index >= staging->count)
        rc = ckpt__fail(CKPT_EINVAL, "slab %u lies outside the staging memory", index);
    *slab = rc == CKPT_OK ? staging->slabs[index] : nullptr;
    return rc;
}

bool ckpt__staging_orphaned(const ckpt__staging *staging)
{
    struct flock alive = {.l_type = F_WRLCK};
    return fcntl(staging->descriptor, F_GETLK, &alive) == 0 && alive.l_type == F_UNLCK;
}

void ckpt__staging_close(ckpt__staging *staging)
{
    if (!staging->page)
        return;
    for (size_t i = 0; i < staging->count; i++)
        munmap(staging->slabs[i], CKPT__SLAB);
    munmap(staging->page, sizeof *staging->page);
    close(staging->descriptor);
    free(staging->slabs);
    *staging = (ckpt__staging){};
}
