#include "store/db/db.h"

#include <errno.h>
#include <stdatomic.h>

/* Fields of SQLite's file header. */
enum { HEADER_BYTES = 100, PAGE_SIZE_AT = 16, PAGES_AT = 28, STAMP_AT = 60, MAGIC_AT = 68 };

enum {
    SMALL_PAGE = 4096,
    SQL_MAX = 16 << 10, /* bounds what a stranger's schema can make SQLite compile */
};

/* The whole file is one transaction, with nothing to roll back to. */
#define WRITE_ONCE "PRAGMA journal_mode=OFF;PRAGMA synchronous=OFF;BEGIN;"

int store_db_check(store_db *db, int code)
{
    if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE)
        return CKPT_OK;
    bool writing = db->connection && !sqlite3_db_readonly(db->connection, "main");
    int error = db->channel.error;
    db->channel.error = 0;
    if (error == -ENOMEM || (!error && code == SQLITE_NOMEM))
        return ckpt__no_memory();
    if (error)
        return store_io_error(db->folder, db->name, writing ? "write" : "read", error);
    if (writing)
        return ckpt__fail(CKPT_EIO, "cannot write %s/%s: %s", db->folder->path, db->name,
                          sqlite3_errstr(code));
    /* Not sqlite3_errmsg, which may quote the file's own bytes. */
    return store_db_damaged(db, code == SQLITE_ERROR ? "a table or a row is missing"
                                                     : sqlite3_errstr(code));
}

static int execute(store_db *db, const char *sql)
{
    return store_db_check(db, sqlite3_exec(db->connection, sql, nullptr, nullptr, nullptr));
}

/* Takes a connection from `shelf` if there is one. */
static int new_db(store_shelf *shelf, const store_folder *folder, const char *name, store_db **db)
{
    if (!(shelf && (*db = store_shelf_take(shelf))) && !(*db = calloc(1, sizeof **db)))
        return ckpt__no_memory();
    (*db)->folder = folder;
    (*db)->home = shelf;
    (*db)->channel.fd = -1;
    snprintf((*db)->name, sizeof(*db)->name, "%s", name);
    return CKPT_OK;
}

static void destroy(store_db *db)
{
    if (!db)
        return;
    for (size_t i = 0; i < STORE_TABLES; i++)
        sqlite3_finalize(db->statements[i]);
    sqlite3_finalize(db->append);
    sqlite3_blob_close(db->segment);
    sqlite3_close(db->connection);
    store_channel_close(&db->channel);
    free(db->tail);
    free(db);
}

static int keep_if_sound(store_db **db, int rc)
{
    if (rc < 0) {
        destroy(*db);
        *db = nullptr;
    }
    return rc;
}

void store_db_free(store_db *db)
{
    /* Only a file that was finished is closed already. Without its pages, SQLite takes the next
     * file for this one, changed by someone else, and keeps the schema. */
    if (db && db->home && db->channel.fd < 0) {
        sqlite3_db_release_memory(db->connection);
        db = store_shelf_put(db->home, db);
    }
    destroy(db);
}

void store_spares_free(store_spares *spares)
{
    if (!spares)
        return;
    for (store_db *db; (db = store_shelf_take(&spares->connections));)
        destroy(db);
    store_spool_clear_shelf(&spares->buffers);
    free(spares->blank_image);
    free(spares);
}

/* ---- Writing ---- */

static int open_to_write(store_db *db, bool create)
{
    db->channel.fd =
        store_disk_open(db->folder->fd, db->name, O_RDWR | (create ? O_CREAT | O_EXCL : 0));
    struct stat status = {};
    int error = MIN(db->channel.fd, 0);
    if (!error && !create)
        error = store_disk_stat(db->channel.fd, "", &status);
    if (error)
        return store_io_error(db->folder, db->name, create ? "create" : "open", error);
    db->channel.size = (uint64_t)status.st_size;
    return CKPT_OK;
}

static int connect_to_write(store_db *db)
{
    return store_db_check(db, store_vfs_connect(&db->channel, true, &db->connection));
}

static int create_schema(store_db *db, bool metadata, bool large)
{
    sqlite3_str *sql = sqlite3_str_new(nullptr);
    /* With a small cache, a large page is still in the processor's when it is written out. */
    if (large)
        sqlite3_str_appendf(sql, "PRAGMA page_size=%d;PRAGMA cache_size=6;", STORE_LARGE_PAGE);
    else
        sqlite3_str_appendf(sql, "PRAGMA page_size=%d;", SMALL_PAGE);
    sqlite3_str_appendf(sql, WRITE_ONCE "PRAGMA application_id=%d;PRAGMA user_version=%d;%s",
                        STORE_MAGIC, STORE_STAMP(STORE_FORMAT), store_segments_sql);
    for (store_table_id table = 0; metadata && table < STORE_TABLES; table++)
        store_append_table_sql(sql, table);
    sqlite3_str_appendall(sql, metadata ? store_views_sql : "");
    char *text = sqlite3_str_finish(sql);
    int rc = text ? connect_to_write(db) : ckpt__no_memory();
    if (rc >= 0)
        rc = execute(db, text);
    sqlite3_free(text);
    return rc;
}

int store_db_create_pack(const store_job *job, const char *name, bool large, store_db **db)
{
    int rc = new_db(nullptr, &job->folder, name, db);
    if (rc < 0 || (rc = open_to_write(*db, true)) < 0)
        return keep_if_sound(db, rc);
    store_channel *channel = &(*db)->channel;
    if (large && store_spool_pays(channel->fd) &&
        !(channel->spool = store_spool_new(channel->fd, &job->spares->buffers)))
        return keep_if_sound(db, ckpt__no_memory());
    return keep_if_sound(db, create_schema(*db, false, large));
}

/* The schema alone is still held back in the channel. */
static void keep_blank_image(store_spares *spares, const store_channel *channel)
{
    store_bytes *image = malloc(sizeof *image + channel->size), *none = nullptr;
    if (image && channel->run_bytes == channel->size) {
        *image = (store_bytes){memcpy(image + 1, channel->run, channel->size), channel->size};
        if (atomic_compare_exchange_strong(&spares->blank_image, &none, image))
            return;
    }
    free(image);
}

static int write_blank(store_spares *spares, store_db *db)
{
    const store_bytes *image = spares->blank_image;
    if (image) {
        int error = store_channel_write(&db->channel, image->data, image->size, 0);
        return error ? store_io_error(db->folder, db->name, "write", error) : CKPT_OK;
    }
    int rc = create_schema(db, true, false);
    if (rc >= 0 && (rc = execute(db, "COMMIT")) >= 0)
        keep_blank_image(spares, &db->channel);
    return rc;
}

int store_db_write_metadata(store_spares *spares, const store_folder *folder, const char *name,
                            bool create, store_db **db)
{
    bool can_reuse = !create || spares->blank_image;
    int rc = new_db(can_reuse ? &spares->connections : nullptr, folder, name, db);
    if (rc < 0 || (rc = open_to_write(*db, create)) < 0 ||
        (create && (rc = write_blank(spares, *db)) < 0))
        return keep_if_sound(db, rc);
    (*db)->home = &spares->connections;
    if ((*db)->connection)
        rc = execute(*db, "BEGIN");
    else if ((rc = connect_to_write(*db)) >= 0)
        rc = execute(*db, WRITE_ONCE);
    return keep_if_sound(db, rc);
}

int store_db_size(store_db *db, uint64_t *size)
{
    sqlite3_stmt *query;
    int code = sqlite3_prepare_v2(db->connection, "PRAGMA page_count", -1, &query, nullptr);
    if (code == SQLITE_OK)
        code = sqlite3_step(query);
    *size = (uint64_t)sqlite3_column_int64(query, 0) * SMALL_PAGE;
    sqlite3_finalize(query);
    return store_db_check(db, code);
}

int store_db_complete(store_db *db)
{
    if (sqlite3_get_autocommit(db->connection))
        return CKPT_OK;
    int rc = store_db_end_stream(db);
    if (rc < 0 || (rc = execute(db, "COMMIT")) < 0)
        return rc;
    free(db->tail);
    db->tail = nullptr;
    if (db->channel.spool)
        store_spool_send(db->channel.spool);
    return CKPT_OK;
}

int store_db_finish(store_db *db, bool sync, uint64_t *size)
{
    int rc = store_db_complete(db);
    if (rc < 0)
        return rc;
    *size = db->channel.size;
    int error = store_channel_flush(&db->channel);
    if (!error && sync && (error = store_disk_sync(db->channel.fd)))
        return store_io_error(db->folder, db->name, "sync", error);
    if (error || (error = store_channel_close(&db->channel)))
        return store_io_error(db->folder, db->name, "write", error);
    return CKPT_OK;
}

/* ---- Reading ---- */

static int check_file_header(store_db *db)
{
    unsigned char header[HEADER_BYTES];
    ssize_t got = store_read_fully(db->channel.fd, header, sizeof header, 0);
    if (got < 0)
        return store_io_error(db->folder, db->name, "read", (int)got);
    if (got < HEADER_BYTES)
        return store_db_damaged(db, "it is cut short");
    int rc = store_check_stamp(db->folder, db->name, store_get(header + MAGIC_AT, 4),
                               store_get(header + STAMP_AT, 4));
    uint64_t page = store_get(header + PAGE_SIZE_AT, 2);
    uint64_t size = (page == 1 ? 65536 : page) * store_get(header + PAGES_AT, 4);
    if (rc >= 0 && db->channel.size < size)
        return store_db_damaged(db, "it is cut short");
    return rc;
}

static int distrust(store_db *db)
{
    static const int settings[][2] = {{SQLITE_DBCONFIG_DEFENSIVE, 1},
                                      {SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0},
                                      {SQLITE_DBCONFIG_ENABLE_VIEW, 0},
                                      {SQLITE_DBCONFIG_ENABLE_TRIGGER, 0}};
    for (size_t i = 0; i < CKPT__COUNT(settings); i++)
        sqlite3_db_config(db->connection, settings[i][0], settings[i][1], nullptr);
    sqlite3_drop_modules(db->connection, nullptr);
    sqlite3_limit(db->connection, SQLITE_LIMIT_LENGTH, (int)MIN(db->channel.size, INT_MAX));
    sqlite3_limit(db->connection, SQLITE_LIMIT_SQL_LENGTH, SQL_MAX);
    return execute(db, "PRAGMA cell_size_check=ON;PRAGMA cache_size=-256");
}

int store_db_open(const store_folder *folder, const char *name, store_db **db)
{
    int rc = new_db(nullptr, folder, name, db);
    if (rc < 0)
        return rc;
    store_channel *channel = &(*db)->channel;
    if ((rc = store_open_file(folder, name, &channel->fd, &channel->size)) >= 0 &&
        (rc = check_file_header(*db)) >= 0 &&
        (rc = store_db_check(*db, store_vfs_connect(channel, false, &(*db)->connection))) >= 0)
        rc = distrust(*db);
    return keep_if_sound(db, rc);
}

int store_db_use_ahead(store_db *db, store_ahead *ahead, uint64_t pack)
{
    db->channel.ahead = ahead;
    db->channel.pack = pack;
    /* Nothing is mapped: any size makes SQLite ask the VFS to lend it pages. */
    return execute(db, "PRAGMA mmap_size=1");
}
