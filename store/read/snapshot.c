#include "store/read/snapshot.h"

#include <errno.h>

/* ---- Connections ---- */

store_file store_file_of(const store_reader *reader, const store_part *part, uint64_t pack)
{
    if (pack)
        return (store_file){STORE_PACK_FILE, pack, 0};
    if (part->identity != reader->header.identity)
        return (store_file){STORE_PART_FILE, part->identity, 0};
    return (store_file){STORE_SNAPSHOT_FILE, reader->header.info.seq, 0};
}

static store_db *remove_idle(store_reader *reader, size_t index)
{
    store_db *db = reader->idle[index];
    for (reader->idle_count--; index < reader->idle_count; index++)
        reader->idle[index] = reader->idle[index + 1];
    return db;
}

static store_db *take_idle(store_reader *reader, uint64_t identity)
{
    store_db *db = nullptr;
    pthread_mutex_lock(&reader->lock);
    for (size_t i = reader->idle_count; !db && i-- > 0;)
        if (reader->idle[i]->identity == identity)
            db = remove_idle(reader, i);
    pthread_mutex_unlock(&reader->lock);
    return db;
}

/* A file that is gone is damage, unless the snapshot went with it. */
static int explain_missing(const store_reader *reader)
{
    struct stat status;
    int error = store_disk_stat(reader->folder->fd, reader->name, &status);
    if (error == -ENOENT)
        return ckpt__fail(CKPT_ENOENT, "%s/%s was removed while it was being read",
                          reader->folder->path, reader->name);
    return error ? store_io_error(reader->folder, reader->name, "examine", error) : CKPT_EDAMAGED;
}

int store_borrow(store_reader *reader, store_file file, store_db **db)
{
    bool own = file.kind == STORE_SNAPSHOT_FILE;
    uint64_t identity = own ? reader->header.identity : file.id;
    if ((*db = take_idle(reader, identity)))
        return CKPT_OK;
    char name[STORE_FILE_NAME];
    int rc = store_db_open(reader->folder, own ? reader->name : store_file_name(&file, name), db);
    if (rc < 0)
        return rc == CKPT_ENOENT ? explain_missing(reader) : rc;
    (*db)->identity = identity;
    return file.kind == STORE_PACK_FILE ? store_db_use_ahead(*db, reader->ahead, file.id) : rc;
}

int store_give_back(store_reader *reader, store_db *db, int rc)
{
    if (db && rc >= 0) {
        pthread_mutex_lock(&reader->lock);
        store_db *oldest =
            reader->idle_count == STORE_IDLE_FILES ? remove_idle(reader, 0) : nullptr;
        reader->idle[reader->idle_count++] = db;
        pthread_mutex_unlock(&reader->lock);
        db = oldest;
    }
    store_db_free(db);
    return rc;
}

/* ---- Opening ---- */

static int place_ranks(store_reader *reader, store_db *db, store_bytes ranks, uint64_t *placed)
{
    for (size_t at = 0; at + STORE_RANK_RECORD <= ranks.size; at += STORE_RANK_RECORD, ++*placed) {
        uint64_t rank = store_get(ranks.data + at, STORE_RANK_RECORD);
        if (rank >= reader->header.info.ranks || reader->part_of_rank[rank])
            return store_db_damaged(db, "its parts do not divide its ranks");
        reader->part_of_rank[rank] = (uint32_t)reader->part_count;
    }
    return CKPT_OK;
}

static int read_parts(store_reader *reader, store_db *db)
{
    uint64_t ranks = reader->header.info.ranks, placed = 0;
    if (ranks * STORE_RANK_RECORD > db->channel.size)
        return store_db_damaged(db, "it is too small for its ranks");
    if (!(reader->part_of_rank = calloc(ranks + 1, sizeof *reader->part_of_rank)))
        return ckpt__no_memory();
    while (reader->part_count < reader->header.parts) {
        store_parts_row row;
        int rc = store_db_fetch(db, STORE_PARTS, reader->part_count, &row);
        if (rc < 0 || (rc = ckpt__grow(&reader->parts, reader->part_count, sizeof(store_part))) < 0)
            return rc;
        reader->parts[reader->part_count++].identity = row.identity;
        if ((rc = place_ranks(reader, db, row.ranks, &placed)) < 0)
            return rc;
    }
    return placed == ranks ? CKPT_OK : store_db_damaged(db, "its parts lack some ranks");
}

static int open_in(store_reader *reader, const char *name, uint64_t seq)
{
    snprintf(reader->name, sizeof reader->name, "%s", name);
    if (!(reader->ahead = store_ahead_new(reader->folder)))
        return ckpt__no_memory();
    store_db *db;
    int rc = store_header_open(reader->folder, name, seq, &db, &reader->header);
    return rc < 0 ? rc : store_give_back(reader, db, read_parts(reader, db));
}

static int new_reader(const store_folder *folder, store_reader **reader)
{
    if (!(*reader = calloc(1, sizeof **reader)))
        return ckpt__no_memory();
    pthread_mutex_init(&(*reader)->lock, nullptr);
    (*reader)->folder = folder ? folder : &(*reader)->own_folder;
    return CKPT_OK;
}

static int keep_if_open(store_reader **reader, int rc)
{
    if (rc < 0) {
        store_reader_close(*reader);
        *reader = nullptr;
    }
    return rc;
}

int store_reader_open(const store_job *job, uint64_t seq, store_reader **reader)
{
    char name[STORE_FILE_NAME];
    store_file_name(&(store_file){STORE_SNAPSHOT_FILE, seq, 0}, name);
    int rc = new_reader(&job->folder, reader);
    return rc < 0 ? rc : keep_if_open(reader, open_in(*reader, name, seq));
}

int store_reader_open_path(const char *path, store_reader **reader)
{
    *reader = nullptr;
    const char *slash = strrchr(path, '/');
    char *folder = slash ? strndup(path, (size_t)MAX(slash - path, 1)) : strdup(".");
    int rc = folder ? new_reader(nullptr, reader) : ckpt__no_memory();
    if (rc >= 0 && (rc = store_folder_open(nullptr, folder, &(*reader)->own_folder)) >= 0)
        rc = open_in(*reader, slash ? slash + 1 : path, 0);
    free(folder);
    return keep_if_open(reader, rc);
}

void store_reader_close(store_reader *reader)
{
    if (!reader)
        return;
    for (size_t i = 0; i < reader->idle_count; i++)
        store_db_free(reader->idle[i]);
    for (size_t i = 0; i < reader->part_count; i++)
        free(reader->parts[i].packs);
    for (size_t i = 0; i < reader->types.capacity; i++)
        ckpt_type_release((const ckpt_type *)(uintptr_t)reader->types.slots[i].value);
    store_map_clear(&reader->types);
    store_ahead_free(reader->ahead);
    store_header_clear(&reader->header);
    store_folder_close(&reader->own_folder);
    free(reader->parts);
    free(reader->part_of_rank);
    free(reader);
}

const store_info *store_reader_info(const store_reader *reader)
{
    return &reader->header.info;
}

int store_reader_files(store_reader *reader, store_file **files, size_t *count)
{
    store_db *db;
    int rc = store_borrow(reader, (store_file){.kind = STORE_SNAPSHOT_FILE}, &db);
    if (rc >= 0)
        rc = store_header_files(db, &reader->header, files, count);
    return store_give_back(reader, db, rc);
}

/* ---- Parts and ranks ---- */

static int fill_part(store_part *part, const store_part_row *row)
{
    size_t count = row->packs.size / STORE_PACK_RECORD;
    if (!(part->packs = calloc(count + 1, sizeof *part->packs)))
        return ckpt__no_memory();
    for (size_t i = 0; i < count; i++) {
        part->packs[i] = store_pack_decode(row->packs.data + i * STORE_PACK_RECORD);
        part->used += part->packs[i].used;
    }
    part->pack_count = count;
    part->buckets = MAX(row->buckets, 1);
    part->loaded = true;
    return CKPT_OK;
}

int store_load_part(store_reader *reader, store_part *part)
{
    pthread_mutex_lock(&reader->lock);
    bool loaded = part->loaded;
    pthread_mutex_unlock(&reader->lock);
    if (loaded)
        return CKPT_OK;
    store_db *db;
    store_part_row row;
    int rc = store_borrow(reader, store_file_of(reader, part, 0), &db);
    if (rc >= 0 && (rc = store_db_fetch(db, STORE_PART, 0, &row)) >= 0) {
        pthread_mutex_lock(&reader->lock);
        rc = part->loaded ? CKPT_OK : fill_part(part, &row);
        pthread_mutex_unlock(&reader->lock);
    }
    return store_give_back(reader, db, rc);
}

const store_pack *store_find_pack(const store_part *part, uint64_t id)
{
    return bsearch(&id, part->packs, part->pack_count, sizeof *part->packs, store_compare_keys);
}

size_t store_reader_parts(const store_reader *reader)
{
    return reader->part_count;
}

int store_reader_statistics(store_reader *reader, size_t part, ckpt_buffer *statistics)
{
    if (part >= reader->part_count)
        return ckpt__fail(CKPT_ENOENT, "the snapshot has no part %zu", part);
    store_db *db;
    store_part_row row;
    int rc = store_borrow(reader, store_file_of(reader, &reader->parts[part], 0), &db);
    if (rc >= 0 && (rc = store_db_fetch(db, STORE_PART, 0, &row)) >= 0)
        rc = ckpt_buffer_load(statistics, row.statistics.data, row.statistics.size);
    return store_give_back(reader, db, rc);
}

int store_find_rank(store_reader *reader, uint32_t rank, store_rank *found)
{
    if (rank >= reader->header.info.ranks)
        return ckpt__fail(CKPT_ENOENT, "the snapshot has no rank %" PRIu32 ": it has %" PRIu32,
                          rank, reader->header.info.ranks);
    *found = (store_rank){.rank = rank, .part = &reader->parts[reader->part_of_rank[rank] - 1]};
    store_db *db = nullptr;
    int rc = store_load_part(reader, found->part);
    if (rc >= 0 && (rc = store_borrow(reader, store_file_of(reader, found->part, 0), &db)) >= 0 &&
        (rc = store_db_fetch(db, STORE_RANKS, rank, &found->row)) >= 0 &&
        found->row.end > STORE_STREAM_MAX)
        rc = store_db_damaged(db, "a rank's length is out of range");
    return store_give_back(reader, db, rc);
}

static bool decode_slab(const store_rank *rank, uint64_t index, store_bytes list, store_slab *slab)
{
    slab->count = store_slab_chunks(rank->row.end, index);
    if (list.size != slab->count * STORE_CHUNK_RECORD)
        return false;
    for (size_t i = 0; i < slab->count; i++) {
        store_chunk *chunk = &slab->chunks[i];
        *chunk = store_chunk_decode(list.data + i * STORE_CHUNK_RECORD);
        if (chunk->bytes > CKPT__CHUNK || chunk->stored_bytes > chunk->bytes ||
            chunk->offset > INT64_MAX || (chunk->pack && !store_find_pack(rank->part, chunk->pack)))
            return false;
    }
    return true;
}

int store_read_slab(store_reader *reader, const store_rank *rank, uint64_t index, store_slab *slab)
{
    if (index >= howmany(rank->row.end, CKPT__SLAB))
        return ckpt__fail(CKPT_EINVAL, "rank %" PRIu32 " holds only %" PRIu64 " bytes", rank->rank,
                          rank->row.end);
    store_db *db;
    store_list_row row;
    int rc = store_borrow(reader, store_file_of(reader, rank->part, 0), &db);
    if (rc >= 0 &&
        (rc = store_db_fetch(db, STORE_SLABS, store_rank_key(rank->rank, index), &row)) >= 0 &&
        !decode_slab(rank, index, row.list, slab))
        rc = store_db_damaged(db, "a list of chunks makes no sense");
    return store_give_back(reader, db, rc);
}
