#include "store/io/spool.h"

#include "libckpt/data/clock.h"
#include "store/io/folder.h"
#include "store/io/queue.h"

#include <errno.h>
#include <linux/magic.h>
#include <sys/vfs.h>

enum {
    PAGE = STORE_LARGE_PAGE,
    WINDOW_PAGES = 64,
    WINDOW = WINDOW_PAGES * PAGE,
    WINDOWS = 4,
    STRAGGLING_PAGES = 16,
    MEMORY = WINDOWS * WINDOW + PAGE, /* the last page serves reads and writes that come late */
    FIRST_ALLOCATION = 16 << 20,
    LARGEST_ALLOCATION = 256 << 20,
    SLOW_MICROSECONDS = 3000, /* a fast disk frees a window sooner than this */
};

typedef struct {
    store_task task;
    store_spool *spool;
    unsigned char *memory;
    uint64_t number;
    uint64_t filled; /* a bit for each page */
    bool sent;
} window;

struct store_spool {
    int fd;
    _Atomic int error;
    bool allocating;
    uint64_t allocated, delay;
    store_shelf *shelf;
    unsigned char *memory, *spare_page;
    window windows[WINDOWS];
    store_queue queue;
};

/* Pages that never came are left out, since they may yet be written by themselves. */
static void write_window(store_task *task)
{
    window *w = (window *)task;
    for (size_t first = 0, end; first < WINDOW_PAGES && !w->spool->error; first = end + 1) {
        for (end = first; end < WINDOW_PAGES && (w->filled >> end & 1);)
            end++;
        int error = store_write_fully(w->spool->fd, w->memory + first * PAGE, (end - first) * PAGE,
                                      w->number * WINDOW + first * PAGE);
        if (error)
            w->spool->error = error;
    }
}

bool store_spool_pays(int fd)
{
    struct statfs system;
    return fstatfs(fd, &system) != 0 || system.f_type != TMPFS_MAGIC;
}

store_spool *store_spool_new(int fd, store_shelf *shelf)
{
    store_spool *spool = calloc(1, sizeof *spool);
    if (!spool || (!(spool->memory = store_shelf_take(shelf)) &&
                   !(spool->memory = store_io_memory(MEMORY)))) {
        free(spool);
        return nullptr;
    }
    spool->fd = fd;
    spool->shelf = shelf;
    spool->allocating = fcntl(fd, F_SETFL, O_DIRECT) == 0;
    spool->spare_page = spool->memory + WINDOWS * WINDOW;
    for (size_t i = 0; i < WINDOWS; i++)
        spool->windows[i] = (window){.task.run = write_window,
                                     .spool = spool,
                                     .memory = spool->memory + i * WINDOW,
                                     .number = i};
    store_queue_init(&spool->queue);
    return spool;
}

void store_spool_free(store_spool *spool)
{
    if (!spool)
        return;
    spool->error = -ECANCELED;
    store_queue_destroy(&spool->queue);
    store_io_memory_free(store_shelf_put(spool->shelf, spool->memory), MEMORY);
    free(spool);
}

void store_spool_clear_shelf(store_shelf *shelf)
{
    for (unsigned char *memory; (memory = store_shelf_take(shelf));)
        store_io_memory_free(memory, MEMORY);
}

/* Direct writes run side by side only within a file's size. A refusal here costs just speed. */
static void allocate(store_spool *spool, uint64_t end)
{
    while (spool->allocating && spool->allocated < end) {
        uint64_t step = MIN(MAX(spool->allocated, FIRST_ALLOCATION), LARGEST_ALLOCATION);
        spool->allocating = store_disk_allocate(spool->fd, spool->allocated, step) == 0;
        spool->allocated += step;
    }
}

static void send_window(store_spool *spool, window *w)
{
    if (w->sent || !w->filled)
        return;
    allocate(spool, (w->number + 1) * WINDOW);
    w->sent = true;
    store_queue_submit(&spool->queue, &w->task);
}

static void reuse(store_spool *spool, window *w, uint64_t number)
{
    send_window(spool, w);
    double start = ckpt__now();
    store_queue_wait(&spool->queue, &w->task);
    uint64_t waited = (uint64_t)((ckpt__now() - start) * 1e6);
    if (waited > SLOW_MICROSECONDS)
        spool->delay += waited - SLOW_MICROSECONDS;
    w->number = number;
    w->filled = 0;
    w->sent = false;
}

static window *window_at(store_spool *spool, uint64_t offset)
{
    return &spool->windows[offset / WINDOW % WINDOWS];
}

static uint64_t page_bit(uint64_t offset)
{
    return (uint64_t)1 << (offset % WINDOW / PAGE);
}

static int write_late_page(store_spool *spool, const void *page, uint64_t offset)
{
    window *w = window_at(spool, offset);
    if (w->number == offset / WINDOW) {
        store_queue_wait(&spool->queue, &w->task);
        w->filled &= ~page_bit(offset);
    }
    memcpy(spool->spare_page, page, PAGE);
    return store_write_fully(spool->fd, spool->spare_page, PAGE, offset);
}

int store_spool_write(store_spool *spool, const void *page, uint64_t offset)
{
    uint64_t number = offset / WINDOW;
    window *w = window_at(spool, offset);
    if (w->number < number)
        reuse(spool, w, number);
    if (w->number > number || w->sent)
        return write_late_page(spool, page, offset);
    /* What is still absent so far back is a page that SQLite holds to the end. */
    if (number > 0 && offset % WINDOW == STRAGGLING_PAGES * PAGE)
        send_window(spool, window_at(spool, offset - WINDOW));
    memcpy(w->memory + offset % WINDOW, page, PAGE);
    w->filled |= page_bit(offset);
    if (w->filled == UINT64_MAX)
        send_window(spool, w);
    return spool->error;
}

int store_spool_read(store_spool *spool, void *data, size_t bytes, uint64_t offset)
{
    const window *w = window_at(spool, offset);
    if (w->number == offset / WINDOW && (w->filled & page_bit(offset))) {
        memcpy(data, w->memory + offset % WINDOW, bytes);
        return 0;
    }
    if (spool->error)
        return spool->error;
    ssize_t got = store_read_fully(spool->fd, spool->spare_page, PAGE, offset - offset % PAGE);
    memcpy(data, spool->spare_page + offset % PAGE, bytes);
    return got == PAGE ? 0 : got < 0 ? (int)got : -EIO;
}

void store_spool_send(store_spool *spool)
{
    spool->allocating = false;
    for (size_t i = 0; i < WINDOWS; i++)
        send_window(spool, &spool->windows[i]);
}

int store_spool_flush(store_spool *spool, uint64_t size)
{
    store_spool_send(spool);
    for (size_t i = 0; i < WINDOWS; i++)
        store_queue_wait(&spool->queue, &spool->windows[i].task);
    if (spool->error)
        return spool->error;
    return spool->allocated > size ? store_disk_resize(spool->fd, size) : 0;
}

uint64_t store_spool_take_delay(store_spool *spool)
{
    uint64_t delay = spool->delay;
    spool->delay = 0;
    return delay;
}
