#include "store/io/ahead.h"

#include "store/io/buffers.h"
#include "store/io/queue.h"

enum {
    BLOCK = 1 << 20,
    BLOCKS = 20,
    EARLY_MAX = BLOCKS / 2, /* blocks that nobody needs yet */
    EARLY_GRACE = 256,      /* loads for which such a block is kept in preference to others */
    OPEN_PACKS = 16,
};

typedef struct {
    uint64_t id; /* 0: unused */
    int fd;
    _Atomic size_t loading;
} open_pack;

typedef struct {
    store_task task;
    open_pack *source;
    unsigned char *memory;
    uint64_t pack, number; /* pack 0: unused */
    uint64_t last_use;
    size_t bytes, pins;
    bool early;
} block;

struct store_ahead {
    const store_folder *folder;
    pthread_mutex_t lock;
    unsigned char *memory;
    uint64_t loads;
    size_t early, next_to_close;
    block blocks[BLOCKS];
    open_pack packs[OPEN_PACKS];
    store_queue queue;
};

static void load(store_task *task)
{
    block *b = (block *)task;
    ssize_t got = store_disk_read(b->source->fd, b->memory, BLOCK, b->number * BLOCK);
    b->bytes = got > 0 ? (size_t)got : 0;
    b->source->loading--;
}

store_ahead *store_ahead_new(const store_folder *folder)
{
    store_ahead *ahead = calloc(1, sizeof *ahead);
    if (!ahead)
        return nullptr;
    ahead->folder = folder;
    pthread_mutex_init(&ahead->lock, nullptr);
    store_queue_init(&ahead->queue);
    return ahead;
}

static void close_pack(open_pack *pack)
{
    if (pack->id && pack->fd >= 0)
        store_disk_close(pack->fd);
}

void store_ahead_free(store_ahead *ahead)
{
    if (!ahead)
        return;
    store_queue_destroy(&ahead->queue);
    for (size_t i = 0; i < OPEN_PACKS; i++)
        close_pack(&ahead->packs[i]);
    store_io_memory_free(ahead->memory, BLOCKS * BLOCK);
    free(ahead);
}

static open_pack *find_pack(store_ahead *ahead, uint64_t id)
{
    for (size_t i = 0; i < OPEN_PACKS; i++)
        if (ahead->packs[i].id == id)
            return &ahead->packs[i];
    open_pack *pack = &ahead->packs[ahead->next_to_close++ % OPEN_PACKS];
    if (pack->loading)
        return nullptr;
    close_pack(pack);
    char name[STORE_FILE_NAME];
    store_file_name(&(store_file){STORE_PACK_FILE, id, 0}, name);
    pack->id = id;
    pack->fd = store_disk_open(ahead->folder->fd, name, O_RDONLY | O_DIRECT | O_NONBLOCK);
    return pack;
}

static block *find_block(store_ahead *ahead, uint64_t pack, uint64_t number)
{
    for (block *b = ahead->blocks; b < ahead->blocks + BLOCKS; b++)
        if (b->pack == pack && b->number == number)
            return b;
    return nullptr;
}

static uint64_t worth(const block *b)
{
    return b->last_use + (b->early ? EARLY_GRACE : 0);
}

static block *least_worth(store_ahead *ahead)
{
    block *least = nullptr;
    for (block *b = ahead->blocks; b < ahead->blocks + BLOCKS; b++)
        if (!b->pins && !b->task.busy && (!least || worth(b) < worth(least)))
            least = b;
    return least;
}

static void use(store_ahead *ahead, block *b, bool early)
{
    ahead->early = ahead->early - b->early + early;
    b->early = early;
    b->last_use = ahead->loads;
}

static void request_block(store_ahead *ahead, uint64_t pack, uint64_t number, bool now)
{
    block *b = find_block(ahead, pack, number);
    if (b) {
        use(ahead, b, b->early && !now);
        return;
    }
    open_pack *source = now || ahead->early < EARLY_MAX ? find_pack(ahead, pack) : nullptr;
    if (!source || source->fd < 0 || !(b = least_worth(ahead)))
        return;
    ahead->loads++;
    source->loading++;
    use(ahead, b, !now);
    b->task.run = load;
    b->source = source;
    b->memory = ahead->memory + (b - ahead->blocks) * BLOCK;
    b->pack = pack;
    b->number = number;
    store_queue_submit(&ahead->queue, &b->task);
}

void store_ahead_request(store_ahead *ahead, uint64_t pack, uint64_t start, uint64_t end, bool now)
{
    pthread_mutex_lock(&ahead->lock);
    if (!ahead->memory)
        ahead->memory = store_io_memory(BLOCKS * BLOCK);
    for (uint64_t number = start / BLOCK; ahead->memory && number * BLOCK < end; number++)
        request_block(ahead, pack, number, now);
    pthread_mutex_unlock(&ahead->lock);
}

const unsigned char *store_ahead_pin(store_ahead *ahead, uint64_t pack, uint64_t offset,
                                     size_t bytes)
{
    pthread_mutex_lock(&ahead->lock);
    block *b = find_block(ahead, pack, offset / BLOCK);
    if (b) {
        b->pins++;
        use(ahead, b, false);
    }
    pthread_mutex_unlock(&ahead->lock);
    if (!b)
        return nullptr;
    store_queue_wait(&ahead->queue, &b->task);
    if (offset % BLOCK + bytes <= b->bytes)
        return b->memory + offset % BLOCK;
    store_ahead_unpin(ahead, b->memory);
    return nullptr;
}

void store_ahead_unpin(store_ahead *ahead, const unsigned char *bytes)
{
    pthread_mutex_lock(&ahead->lock);
    ahead->blocks[(bytes - ahead->memory) / BLOCK].pins--;
    pthread_mutex_unlock(&ahead->lock);
}
