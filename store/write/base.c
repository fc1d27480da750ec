#include "store/write/base.h"

enum {
    /* A save moves at most this share of its part out of old packs. More would make the store
     * smaller and saves larger; at this rate, packs end when about a quarter is still alive. */
    MOVED_SHARE = 28,
    /* Beyond so many packs, the smallest are merged into the new one. */
    MANY_PACKS = 32,
};

void store_base_init(store_base *base, const store_job *job, uint64_t seq)
{
    *base = (store_base){.job = job, .seq = seq, .lock = PTHREAD_MUTEX_INITIALIZER};
}

void store_base_destroy(store_base *base)
{
    store_reader_close(base->reader);
    store_map_clear(&base->planned_parts);
    store_map_clear(&base->pack_numbers);
    free(base->packs);
}

static store_base_pack *find_pack(const store_base *base, uint64_t id)
{
    uint64_t number = store_map_get(&base->pack_numbers, id);
    return number ? &base->packs[number - 1] : nullptr;
}

/* A pack that was deleted or cut short since must not spoil a new snapshot. */
static bool is_whole(const store_base *base, const store_pack *pack)
{
    char name[STORE_FILE_NAME];
    struct stat status;
    store_file_name(&(store_file){STORE_PACK_FILE, pack->id, 0}, name);
    return store_disk_stat(base->job->folder.fd, name, &status) == 0 &&
           (uint64_t)status.st_size == pack->bytes;
}

static void add_pack(store_base *base, const store_pack *pack, uint64_t to_move)
{
    if (find_pack(base, pack->id) ||
        ckpt__grow(&base->packs, base->pack_count, sizeof *base->packs) < 0 ||
        store_map_set(&base->pack_numbers, pack->id, base->pack_count + 1) < 0)
        return;
    base->packs[base->pack_count++] =
        (store_base_pack){{pack->id, pack->bytes, 0}, to_move, is_whole(base, pack)};
}

static bool mostly_dead(const store_pack *pack)
{
    return pack->used < pack->bytes / 2;
}

/* Mostly dead packs come first, the deadest leading; then the others, the smallest leading. */
static int compare_urgency(const void *first, const void *second)
{
    const store_pack *a = first, *b = second;
    if (mostly_dead(a) != mostly_dead(b))
        return mostly_dead(a) ? -1 : 1;
    double x = (double)a->used / (mostly_dead(a) ? (double)a->bytes : 1);
    double y = (double)b->used / (mostly_dead(b) ? (double)b->bytes : 1);
    return (x > y) - (x < y);
}

static void plan_part(store_base *base, const store_part *part)
{
    store_pack *packs = calloc(part->pack_count + 1, sizeof *packs);
    if (!packs)
        return;
    memcpy(packs, part->packs, part->pack_count * sizeof *packs);
    qsort(packs, part->pack_count, sizeof *packs, compare_urgency);
    uint64_t budget = part->used / MOVED_SHARE;
    for (size_t i = 0; i < part->pack_count; i++) {
        bool wanted = mostly_dead(&packs[i]) || part->pack_count - i > MANY_PACKS;
        uint64_t to_move = wanted ? MIN(packs[i].used, budget) : 0;
        budget -= to_move;
        add_pack(base, &packs[i], to_move);
    }
    free(packs);
}

static bool find_rank(store_base *base, uint32_t rank, store_rank *found)
{
    pthread_mutex_lock(&base->lock);
    if (base->seq && !base->reader && store_reader_open(base->job, base->seq, &base->reader) < 0)
        base->seq = 0;
    bool present = base->reader && store_find_rank(base->reader, rank, found) >= 0;
    if (present && !store_map_get(&base->planned_parts, found->part->identity) &&
        store_map_set(&base->planned_parts, found->part->identity, 1) >= 0)
        plan_part(base, found->part);
    pthread_mutex_unlock(&base->lock);
    return present;
}

static uint64_t key_of(const store_chunk *chunk)
{
    return store_get(chunk->hash.bytes, 8);
}

void store_base_index_rank(store_base *base, uint32_t rank, store_base_index *index)
{
    if (!find_rank(base, rank, &index->rank))
        return;
    store_slab slab;
    for (uint64_t number = 0; number * CKPT__SLAB < index->rank.row.end &&
                              store_read_slab(base->reader, &index->rank, number, &slab) >= 0;
         number++)
        for (size_t i = 0; i < slab.count; i++)
            /* A chunk inside a snapshot's own file would go when that snapshot does. */
            if (slab.chunks[i].pack && store_map_set(&index->chunks, key_of(&slab.chunks[i]),
                                                     number * STORE_SLAB_CHUNKS + i + 1) < 0)
                return;
}

const store_chunk *store_base_find(store_base *base, const store_base_index *index,
                                   store_base_cursor *cursor, const store_chunk *chunk)
{
    uint64_t place = store_map_get(&index->chunks, key_of(chunk));
    if (!place--)
        return nullptr;
    uint64_t number = place / STORE_SLAB_CHUNKS;
    if (cursor->index != index || cursor->number != number) {
        cursor->index = nullptr;
        if (store_read_slab(base->reader, &index->rank, number, &cursor->slab) < 0)
            return nullptr;
        cursor->index = index;
        cursor->number = number;
    }
    const store_chunk *found = &cursor->slab.chunks[place % STORE_SLAB_CHUNKS];
    return store_hash_equal(&found->hash, &chunk->hash) && found->bytes == chunk->bytes ? found
                                                                                        : nullptr;
}

bool store_base_refer(store_base *base, const store_chunk *found)
{
    pthread_mutex_lock(&base->lock);
    store_base_pack *pack = find_pack(base, found->pack);
    bool refer = pack && pack->present && !pack->to_move;
    if (refer)
        pack->pack.used += found->stored_bytes;
    else if (pack)
        pack->to_move -= MIN(pack->to_move, found->stored_bytes);
    pthread_mutex_unlock(&base->lock);
    return refer;
}
