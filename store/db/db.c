#include "store/db/db.h"

#include <errno.h>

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
    return store_db_check(db, sqlite3_exec(db->connection, sql, NULL, NULL, NULL));
}

static int new_db(const store_folder *folder, const char *name, store_db **db)
{
    if (!(*db = calloc(1, sizeof **db)))
        return ckpt__no_memory();
    (*db)->folder = folder;
    (*db)->channel.fd = -1;
    snprintf((*db)->name, sizeof(*db)->name, "%s", name);
    return CKPT_OK;
}

static int keep_if_sound(store_db **db, int rc)
{
    if (rc < 0) {
        store_db_free(*db);
        *db = NULL;
    }
    return rc;
}

static int open_to_write(store_db *db, int flags)
{
    db->channel.fd = store_disk_open(db->folder->fd, db->name, O_RDWR | flags);
    struct stat status = {0};
    int error = MIN(db->channel.fd, 0);
    if (!error && !(flags & O_CREAT))
        error = store_disk_stat(db->channel.fd, "", &status);
    if (error)
        return store_io_error(db->folder, db->name, flags & O_CREAT ? "create" : "open", error);
    db->channel.size = (uint64_t)status.st_size;
    return store_db_check(db, store_vfs_connect(&db->channel, true, &db->connection));
}

static int create_schema(store_db *db, store_db_kind kind)
{
    sqlite3_str *sql = sqlite3_str_new(NULL);
    /* With a small cache, a large page is still in the processor's when it is written out. */
    if (kind == STORE_LARGE_PACK)
        sqlite3_str_appendf(sql, "PRAGMA page_size=%d;PRAGMA cache_size=6;", STORE_LARGE_PAGE);
    else
        sqlite3_str_appendf(sql, "PRAGMA page_size=%d;", SMALL_PAGE);
    sqlite3_str_appendf(sql, WRITE_ONCE "PRAGMA application_id=%d;PRAGMA user_version=%d;%s",
                        STORE_MAGIC, STORE_STAMP(STORE_FORMAT), store_segments_sql);
    if (kind == STORE_METADATA) {
        for (store_table_id table = 0; table < STORE_TABLES; table++)
            store_append_table_sql(sql, table);
        sqlite3_str_appendall(sql, store_views_sql);
    }
    char *text = sqlite3_str_finish(sql);
    int rc = text ? execute(db, text) : ckpt__no_memory();
    sqlite3_free(text);
    return rc;
}

int store_db_create(const store_folder *folder, const char *name, store_db_kind kind, store_db **db)
{
    int rc = new_db(folder, name, db);
    if (rc < 0 || (rc = open_to_write(*db, O_CREAT | O_EXCL)) < 0)
        return keep_if_sound(db, rc);
    if (kind == STORE_LARGE_PACK && !((*db)->channel.spool = store_spool_new((*db)->channel.fd)))
        return keep_if_sound(db, ckpt__no_memory());
    return keep_if_sound(db, create_schema(*db, kind));
}

int store_db_reopen(const store_folder *folder, const char *name, store_db **db)
{
    int rc = new_db(folder, name, db);
    if (rc >= 0 && (rc = open_to_write(*db, 0)) >= 0)
        rc = execute(*db, WRITE_ONCE);
    return keep_if_sound(db, rc);
}

static void disconnect(store_db *db)
{
    for (size_t i = 0; i < STORE_TABLES; i++) {
        sqlite3_finalize(db->statements[i]);
        db->statements[i] = NULL;
    }
    sqlite3_finalize(db->append);
    sqlite3_blob_close(db->segment);
    sqlite3_close(db->connection);
    db->append = NULL;
    db->segment = NULL;
    db->connection = NULL;
}

int store_db_size(store_db *db, uint64_t *size)
{
    sqlite3_stmt *query;
    int code = sqlite3_prepare_v2(db->connection, "PRAGMA page_count", -1, &query, NULL);
    if (code == SQLITE_OK)
        code = sqlite3_step(query);
    *size = (uint64_t)sqlite3_column_int64(query, 0) * SMALL_PAGE;
    sqlite3_finalize(query);
    return store_db_check(db, code);
}

int store_db_finish(store_db *db, bool sync, uint64_t *size)
{
    int rc = store_db_end_stream(db);
    if (rc < 0 || (rc = execute(db, "COMMIT")) < 0)
        return rc;
    disconnect(db);
    *size = db->channel.size;
    int error = store_channel_flush(&db->channel);
    if (!error && sync && (error = store_disk_sync(db->channel.fd)))
        return store_io_error(db->folder, db->name, "sync", error);
    if (error || (error = store_channel_close(&db->channel)))
        return store_io_error(db->folder, db->name, "write", error);
    return CKPT_OK;
}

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
        sqlite3_db_config(db->connection, settings[i][0], settings[i][1], NULL);
    sqlite3_drop_modules(db->connection, NULL);
    sqlite3_limit(db->connection, SQLITE_LIMIT_LENGTH, (int)MIN(db->channel.size, INT_MAX));
    sqlite3_limit(db->connection, SQLITE_LIMIT_SQL_LENGTH, SQL_MAX);
    return execute(db, "PRAGMA cell_size_check=ON;PRAGMA cache_size=-256");
}

int store_db_open(const store_folder *folder, const char *name, store_db **db)
{
    int rc = new_db(folder, name, db);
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

void store_db_free(store_db *db)
{
    if (!db)
        return;
    disconnect(db);
    store_channel_close(&db->channel);
    free(db->tail);
    free(db);
}
