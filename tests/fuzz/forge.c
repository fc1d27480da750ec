/* Each edit takes FORGE_EDIT_BYTES: a table, a row, a column, a way, a place and a value. A table
 * past the last stands for the file's raw bytes. */
#include <fcntl.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "store/db/db.h"
#include "tests/fuzz/fuzz.h"

typedef struct {
    uint8_t table, row, column, way, place[3], value;
} edit;
static_assert(sizeof(edit) == FORGE_EDIT_BYTES, "an edit has no padding");

typedef union {
    store_header_row header; /* the largest */
    store_patterns_row patterns;
    store_entries_row entry;
} any_row;

static store_table_id table_of(const edit *e)
{
    return (store_table_id)(e->table % (STORE_TABLES + 1));
}

static size_t place_within(const edit *e, size_t size)
{
    return store_get(e->place, sizeof e->place) % size;
}

static uint64_t changed_number(const edit *e, uint64_t number)
{
    uint64_t power = UINT64_C(1) << e->value % 64;
    const uint64_t ways[] = {e->value, number + 1, number - 1, number ^ power,
                             power,    power - 1,  -power};
    return ways[e->way % CKPT__COUNT(ways)];
}

/* The caller frees the copy, which ends in a zero. */
static uint8_t *changed_bytes(const edit *e, const void *bytes, size_t *size)
{
    size_t before = *size;
    uint8_t *copy = calloc(before + UINT8_MAX + 1, 1);
    if (before)
        memcpy(copy, bytes, before);
    size_t at = place_within(e, before + 1);
    if (e->way % 8 == 0)
        *size = at;
    else if (e->way % 8 == 1)
        *size += e->value;
    else if (at < before)
        copy[at] = e->value;
    copy[*size] = 0;
    return copy;
}

/* Returns memory to free once the row is written. */
static void *change_member(const edit *e, store_column_kind kind, void *member)
{
    store_bytes *bytes = member;
    char **text = member;
    switch (kind) {
    case STORE_COLUMN_TEXT:
        return *text = (char *)changed_bytes(e, *text, &(size_t){strlen(*text)});
    case STORE_COLUMN_BYTES:
        return (void *)(bytes->data = changed_bytes(e, bytes->data, &bytes->size));
    case STORE_COLUMN_BOOL:
        *(bool *)member ^= true;
        return nullptr;
    case STORE_COLUMN_UINT32:
        *(uint32_t *)member = (uint32_t)changed_number(e, *(uint32_t *)member);
        return nullptr;
    default:
        *(uint64_t *)member = changed_number(e, *(uint64_t *)member);
        return nullptr;
    }
}

static void execute(store_db *db, const char *sql)
{
    REQUIRE(sqlite3_exec(db->connection, sql, nullptr, nullptr, nullptr) == SQLITE_OK);
}

/* False if the table is empty. */
static bool pick_key(store_db *db, const char *table, unsigned index, uint64_t *key)
{
    char *sql = sqlite3_mprintf("SELECT id FROM %s LIMIT 1 OFFSET %u %% (SELECT max(count(*), 1) "
                                "FROM %s)",
                                table, index, table);
    sqlite3_stmt *query;
    REQUIRE(sqlite3_prepare_v2(db->connection, sql, -1, &query, nullptr) == SQLITE_OK);
    bool found = sqlite3_step(query) == SQLITE_ROW;
    *key = (uint64_t)sqlite3_column_int64(query, 0);
    sqlite3_finalize(query);
    sqlite3_free(sql);
    return found;
}

/* It reads with a second handle on the same connection, so that edits of one row add up. */
static void edit_row(store_db *db, const edit *e, store_table_id id)
{
    const store_table *table = &store_tables[id];
    const store_column *column = &table->columns[e->column % table->count];
    store_db reader = {
        .folder = db->folder, .identity = db->identity, .connection = db->connection};
    any_row row = {};
    uint64_t key;
    if (pick_key(db, table->name, e->row, &key) &&
        store_db_fetch(&reader, id, key, &row) == CKPT_OK) {
        void *copy = change_member(e, column->kind, (char *)&row + column->offset);
        char *sql = sqlite3_mprintf("DELETE FROM %s WHERE id = %lld", table->name, (long long)key);
        execute(db, sql);
        REQUIRE(store_db_insert(db, id, key, &row) == CKPT_OK);
        sqlite3_free(sql);
        free(copy);
    }
    sqlite3_finalize(reader.statements[id]);
}

static uint64_t identity_of(const store_folder *folder, const char *name)
{
    store_db *db;
    store_header_row header;
    REQUIRE(store_db_open(folder, name, &db) == CKPT_OK);
    REQUIRE(store_db_fetch(db, STORE_HEADER, 0, &header) == CKPT_OK);
    store_db_free(db);
    return header.identity;
}

static int copy_sample(const store_folder *folder, const char *name)
{
    int in = open(SAMPLE_SNAPSHOT, O_RDONLY | O_CLOEXEC);
    int out = openat(folder->fd, name, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    REQUIRE(in >= 0 && out >= 0 && sendfile(out, in, nullptr, INT32_MAX) > 0);
    close(in);
    return out;
}

static void edit_rows(const store_folder *folder, const char *name, const edit *e, const edit *end)
{
    store_db db = {.folder = folder, .identity = identity_of(folder, name)};
    char *path = sqlite3_mprintf("%s/%s", folder->path, name);
    REQUIRE(sqlite3_open(path, &db.connection) == SQLITE_OK);
    sqlite3_free(path);
    execute(&db, "PRAGMA journal_mode=OFF; PRAGMA synchronous=OFF; BEGIN");
    for (; e < end; e++)
        if (table_of(e) < STORE_TABLES)
            edit_row(&db, e, table_of(e));
    execute(&db, "COMMIT");
    for (size_t i = 0; i < STORE_TABLES; i++)
        sqlite3_finalize(db.statements[i]);
    sqlite3_close(db.connection);
}

void forge_snapshot(const char *path, const char *name, const uint8_t *bytes, size_t size)
{
    size_t count = size / FORGE_EDIT_BYTES;
    const edit *edits = (const edit *)bytes, *end = edits + count;
    store_folder folder;
    REQUIRE(store_folder_open(nullptr, path, &folder) == CKPT_OK);
    int fd = copy_sample(&folder, name);
    edit_rows(&folder, name, edits, end);
    size_t file_size = (size_t)lseek(fd, 0, SEEK_END);
    for (const edit *e = edits; e < end; e++)
        if (table_of(e) == STORE_TABLES)
            REQUIRE(pwrite(fd, &e->value, 1, (off_t)place_within(e, file_size)) == 1);
    close(fd);
    store_folder_close(&folder);
}
