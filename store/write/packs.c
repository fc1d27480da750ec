#include "store/write/packs.h"

enum {
    LARGE_PART = 4 << 20,  /* below this, large pages would waste too much */
    LANE_BYTES = 32 << 20, /* of the part, for each further pack: each costs a sync */
    THOROUGH_BYTES_PER_MICROSECOND = 300,
    SLACK_MAX = 100000,
};

void store_packs_init(store_packs *packs, const store_job *job)
{
    packs->job = job;
    for (size_t i = 0; i < STORE_LANES; i++)
        pthread_mutex_init(&packs->lanes[i].lock, nullptr);
}

static char *name_of(const store_lane *lane, char name[STORE_FILE_NAME])
{
    return store_file_name(&(store_file){STORE_PACK_FILE, lane->pack.id, 0}, name);
}

void store_packs_destroy(store_packs *packs, bool keep)
{
    char name[STORE_FILE_NAME];
    for (store_lane *lane = packs->lanes; lane < packs->lanes + STORE_LANES; lane++) {
        store_db_free(lane->db);
        if (lane->pack.id && !keep)
            store_disk_unlink(packs->job->folder.fd, name_of(lane, name), 0);
    }
}

int store_append_pieces(store_db *db, uint64_t pack, const store_piece *pieces, size_t count)
{
    int rc = CKPT_OK;
    for (size_t i = 0; i < count && rc >= 0;) {
        /* Pieces that lie side by side go in at once, which spares copying them together. */
        const unsigned char *run = pieces[i].data;
        size_t bytes = 0;
        for (; i < count && pieces[i].data == run + bytes; i++) {
            pieces[i].chunk->pack = pack;
            pieces[i].chunk->offset = db->stream_bytes + bytes;
            bytes += pieces[i].chunk->stored_bytes;
        }
        rc = store_db_append(db, run, bytes);
    }
    return rc;
}

static size_t lock_a_lane(store_packs *packs, size_t last)
{
    if (!pthread_mutex_trylock(&packs->lanes[last].lock))
        return last;
    size_t lanes = MIN(1 + packs->expected / LANE_BYTES, STORE_LANES);
    for (size_t i = 0; i < lanes; i++)
        if (!pthread_mutex_trylock(&packs->lanes[i].lock))
            return i;
    pthread_mutex_lock(&packs->lanes[last].lock);
    return last;
}

static int begin_pack(store_packs *packs, store_lane *lane)
{
    char name[STORE_FILE_NAME];
    bool large = packs->expected >= LARGE_PART;
    int rc = store_new_id(&lane->pack.id);
    return rc < 0 ? rc : store_db_create_pack(packs->job, name_of(lane, name), large, &lane->db);
}

static int write_to_lane(store_packs *packs, store_lane *lane, const store_piece *pieces,
                         size_t count)
{
    int rc = lane->db ? CKPT_OK : begin_pack(packs, lane);
    if (rc < 0 || (rc = store_append_pieces(lane->db, lane->pack.id, pieces, count)) < 0)
        return rc;
    lane->pack.used = lane->db->stream_bytes;
    store_spool *spool = lane->db->channel.spool;
    uint64_t delay = spool ? store_spool_take_delay(spool) : 0;
    if (delay && packs->slack < SLACK_MAX)
        packs->slack += (int64_t)MIN(delay, SLACK_MAX);
    return CKPT_OK;
}

int store_packs_write(store_packs *packs, size_t *lane, const store_piece *pieces, size_t count)
{
    *lane = lock_a_lane(packs, *lane);
    store_lane *own = &packs->lanes[*lane];
    if (own->status >= 0 && (own->status = write_to_lane(packs, own, pieces, count)) < 0)
        snprintf(own->problem, sizeof own->problem, "%s", ckpt_error());
    int rc = own->status < 0 ? ckpt__fail(own->status, "%s", own->problem) : CKPT_OK;
    pthread_mutex_unlock(&own->lock);
    return rc;
}

bool store_packs_spend_slack(store_packs *packs, size_t bytes)
{
    if (packs->slack <= 0)
        return false;
    packs->slack -= (int64_t)(bytes / THOROUGH_BYTES_PER_MICROSECOND);
    return true;
}

int store_packs_complete(store_packs *packs)
{
    int rc = CKPT_OK;
    for (store_lane *lane = packs->lanes; lane < packs->lanes + STORE_LANES && rc >= 0; lane++)
        if (lane->db)
            rc = store_db_complete(lane->db);
    return rc;
}

int store_packs_finish(store_packs *packs)
{
    int rc = CKPT_OK;
    for (store_lane *lane = packs->lanes; lane < packs->lanes + STORE_LANES && rc >= 0; lane++)
        if (lane->db)
            rc = store_db_finish(lane->db, true, &lane->pack.bytes);
    return rc;
}
