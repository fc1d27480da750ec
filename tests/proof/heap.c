#include "tests/proof/heap.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/support/harness.h"

enum { BYTES = HEAP_COUNT * sizeof(heap) };

static void unmap(void *heaps)
{
    munmap(heaps, BYTES);
}

heap *watch_heaps(void)
{
    const char *path = scratch_path(".harness/heaps");
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    assert_int_equal(ftruncate(fd, BYTES), 0);
    heap *heaps = mmap(nullptr, BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
    assert_ptr_not_equal(heaps, MAP_FAILED);
    setenv(HEAP_VARIABLE, path, 1);
    setenv("CKPT_DAEMON", WATCHED_DAEMON, 1);
    setenv("LD_PRELOAD", HEAP_SHIM, 1);
    return at_test_end(heaps, unmap);
}
