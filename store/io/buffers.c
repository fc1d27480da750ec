#include "store/io/buffers.h"

#include <stdatomic.h>
#include <stdint.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20 };

unsigned char *store_io_memory(size_t bytes)
{
    unsigned char *wide = mmap(nullptr, bytes + HUGE_PAGE, PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (wide == MAP_FAILED)
        return nullptr;
    size_t before = -(uintptr_t)wide % HUGE_PAGE;
    if (before)
        munmap(wide, before);
    munmap(wide + before + bytes, HUGE_PAGE - before);
    madvise(wide + before, bytes, MADV_HUGEPAGE);
    return wide + before;
}

void store_io_memory_free(unsigned char *memory, size_t bytes)
{
    if (memory)
        munmap(memory, bytes);
}

void *store_shelf_take(store_shelf *shelf)
{
    void *thing = nullptr;
    for (size_t i = 0; i < STORE_SHELF_PLACES && !thing; i++)
        thing = atomic_exchange(&shelf->places[i], nullptr);
    return thing;
}

void *store_shelf_put(store_shelf *shelf, void *thing)
{
    for (size_t i = 0; i < STORE_SHELF_PLACES && thing; i++)
        thing = atomic_exchange(&shelf->places[i], thing);
    return thing;
}
