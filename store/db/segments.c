/* A file's chunks form one stream, cut into rows of a fixed size. A row for each chunk would waste
 * an eighth of every large page; a segment fills two overflow pages and a quarter of a leaf. */
#include "store/db/db.h"

enum {
    SEGMENT = 147424,
    GROUP_SEGMENTS = 4, /* share a leaf, */
    GROUP_PAGES = 9,    /* and take this many pages with it */
};

static int insert_segment(store_db *db, const void *data, size_t bytes, uint64_t number)
{
    int code = SQLITE_OK;
    if (!db->append)
        code = sqlite3_prepare_v2(db->connection, "INSERT INTO segments VALUES(?,?)", -1,
                                  &db->append, nullptr);
    if (code == SQLITE_OK) {
        sqlite3_bind_int64(db->append, 1, (int64_t)number);
        sqlite3_bind_blob(db->append, 2, data, (int)bytes, SQLITE_STATIC);
        code = sqlite3_step(db->append);
        sqlite3_reset(db->append);
    }
    return store_db_check(db, code);
}

int store_db_append(store_db *db, const void *data, size_t bytes)
{
    if (!db->tail && !(db->tail = malloc(SEGMENT)))
        return ckpt__no_memory();
    int rc = CKPT_OK;
    for (const unsigned char *next = data; bytes && rc >= 0;) {
        size_t held = db->stream_bytes % SEGMENT, piece = MIN(bytes, SEGMENT - held);
        if (piece < SEGMENT)
            memcpy(db->tail + held, next, piece);
        if (held + piece == SEGMENT)
            rc = insert_segment(db, held ? db->tail : next, SEGMENT, db->stream_bytes / SEGMENT);
        db->stream_bytes += piece;
        next += piece;
        bytes -= piece;
    }
    return rc;
}

int store_db_end_stream(store_db *db)
{
    uint64_t bytes = db->stream_bytes;
    db->stream_bytes = 0;
    return bytes % SEGMENT ? insert_segment(db, db->tail, bytes % SEGMENT, bytes / SEGMENT)
                           : CKPT_OK;
}

static int seek_segment(store_db *db, uint64_t number)
{
    if (db->segment && db->segment_number == number)
        return SQLITE_OK;
    db->segment_number = number;
    return db->segment ? sqlite3_blob_reopen(db->segment, (int64_t)number)
                       : sqlite3_blob_open(db->connection, "main", "segments", "data",
                                           (int64_t)number, 0, &db->segment);
}

int store_db_read(store_db *db, uint64_t offset, size_t bytes, void *data)
{
    int code = SQLITE_OK;
    for (size_t done = 0, piece; done < bytes && code == SQLITE_OK; done += piece) {
        size_t within = (offset + done) % SEGMENT;
        piece = MIN(bytes - done, SEGMENT - within);
        if ((code = seek_segment(db, (offset + done) / SEGMENT)) == SQLITE_OK)
            code = sqlite3_blob_read(db->segment, (char *)data + done, (int)piece, (int)within);
    }
    if (code != SQLITE_OK) {
        sqlite3_blob_close(db->segment);
        db->segment = nullptr;
    }
    return store_db_check(db, code);
}

void store_locate_in_pack(uint64_t *start, uint64_t *end)
{
    /* Two pages lead the file. Two more allow for the lock page and the tree's inner pages. */
    uint64_t first = *start / SEGMENT / GROUP_SEGMENTS, last = *end / SEGMENT / GROUP_SEGMENTS;
    *start = (first * GROUP_PAGES + 2) * STORE_LARGE_PAGE;
    *end = ((last + 1) * GROUP_PAGES + 4) * STORE_LARGE_PAGE;
}
