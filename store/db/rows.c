/* Moves structs to and from rows, as the tables in schema.c direct. */
#include "store/db/db.h"

#include <math.h>

/* A column's value as SQLite sees it. */
typedef struct {
    int type;
    store_number number;
    store_bytes bytes;
} cell;

static cell integer_cell(int64_t value)
{
    return (cell){.type = SQLITE_INTEGER, .number.i = value};
}

static cell real_cell(double value)
{
    /* SQLite would turn a NaN into nullptr. */
    return (cell){.type = SQLITE_FLOAT, .number.real = isnan(value) ? 0 : value};
}

static cell text_cell(const char *text)
{
    return (cell){.type = SQLITE_TEXT,
                  .bytes = {(const unsigned char *)text, text ? strlen(text) : 0}};
}

static cell cell_from_member(store_column_kind kind, const void *member)
{
    switch (kind) {
    case STORE_COLUMN_INT64:
        return integer_cell(*(const int64_t *)member);
    case STORE_COLUMN_UINT32:
        return integer_cell(*(const uint32_t *)member);
    case STORE_COLUMN_BOOL:
        return integer_cell(*(const bool *)member);
    case STORE_COLUMN_DOUBLE:
        return real_cell(*(const double *)member);
    case STORE_COLUMN_TEXT:
        return text_cell(*(char *const *)member);
    default:
        return (cell){.type = SQLITE_BLOB, .bytes = *(const store_bytes *)member};
    }
}

/* False if the column cannot hold such a value. */
static bool cell_to_member(const cell *value, store_column_kind kind, void *member)
{
    switch (kind) {
    case STORE_COLUMN_INT64:
        *(int64_t *)member = value->number.i;
        return value->type == SQLITE_INTEGER;
    case STORE_COLUMN_UINT32:
        *(uint32_t *)member = (uint32_t)value->number.u;
        return value->type == SQLITE_INTEGER && value->number.u <= UINT32_MAX;
    case STORE_COLUMN_BOOL:
        *(bool *)member = value->number.i;
        return value->type == SQLITE_INTEGER;
    case STORE_COLUMN_DOUBLE:
        *(double *)member = value->number.real;
        return value->type == SQLITE_FLOAT;
    case STORE_COLUMN_TEXT:
        *(char **)member = (char *)value->bytes.data;
        return value->type == SQLITE_TEXT;
    default:
        *(store_bytes *)member = value->bytes;
        return value->type == SQLITE_BLOB;
    }
}

static int bind_cell(sqlite3_stmt *statement, int at, const cell *value)
{
    const void *data = value->bytes.size ? (const void *)value->bytes.data : "";
    switch (value->type) {
    case SQLITE_INTEGER:
        return sqlite3_bind_int64(statement, at, value->number.i);
    case SQLITE_FLOAT:
        return sqlite3_bind_double(statement, at, value->number.real);
    case SQLITE_TEXT:
        return sqlite3_bind_text64(statement, at, data, value->bytes.size, SQLITE_STATIC,
                                   SQLITE_UTF8);
    default:
        return sqlite3_bind_blob64(statement, at, data, value->bytes.size, SQLITE_STATIC);
    }
}

static cell read_cell(sqlite3_stmt *statement, int at)
{
    cell value = {.type = sqlite3_column_type(statement, at)};
    if (value.type == SQLITE_INTEGER)
        return integer_cell(sqlite3_column_int64(statement, at));
    if (value.type == SQLITE_FLOAT)
        return real_cell(sqlite3_column_double(statement, at));
    value.bytes.data = value.type == SQLITE_TEXT ? sqlite3_column_text(statement, at)
                                                 : sqlite3_column_blob(statement, at);
    value.bytes.size = value.bytes.data ? (size_t)sqlite3_column_bytes(statement, at) : 0;
    return value;
}

static store_hash digest_of(const store_db *db, store_table_id table, uint64_t key,
                            const cell *cells, size_t count)
{
    unsigned char summary[24 + STORE_COLUMNS_MAX * (1 + sizeof(store_hash))];
    store_put(summary, 8, table == STORE_HEADER ? 0 : db->identity);
    store_put(summary + 8, 8, table);
    store_put(summary + 16, 8, key);
    size_t size = 24;
    for (const cell *value = cells; value < cells + count; value++) {
        summary[size++] = (unsigned char)value->type;
        if (value->type == SQLITE_INTEGER || value->type == SQLITE_FLOAT) {
            store_put(summary + size, 8, value->number.u);
            size += 8;
        } else {
            store_hash hash = store_hash_of(value->bytes.data, value->bytes.size);
            memcpy(summary + size, &hash, sizeof hash);
            size += sizeof hash;
        }
    }
    return store_hash_of(summary, size);
}

static void append_columns(sqlite3_str *sql, const store_table *table, bool as_parameters)
{
    for (size_t i = 0; i < table->count; i++) {
        sqlite3_str_appendall(sql, as_parameters ? "?" : table->columns[i].name);
        sqlite3_str_appendchar(sql, 1, ',');
    }
}

void store_append_table_sql(sqlite3_str *sql, store_table_id table)
{
    sqlite3_str_appendf(sql, "CREATE TABLE %s(id INTEGER PRIMARY KEY,", store_tables[table].name);
    append_columns(sql, &store_tables[table], false);
    sqlite3_str_appendall(sql, "digest);");
}

/* Gives the table's statement, ready to run with `key`. */
static int prepare(store_db *db, store_table_id id, bool insert, uint64_t key, sqlite3_stmt **ready)
{
    const store_table *table = &store_tables[id];
    int code = SQLITE_OK;
    if (!db->statements[id]) {
        sqlite3_str *sql = sqlite3_str_new(nullptr);
        sqlite3_str_appendf(sql, insert ? "INSERT INTO %s VALUES(?," : "SELECT ", table->name);
        append_columns(sql, table, insert);
        sqlite3_str_appendf(sql, insert ? "?)" : "digest FROM %s WHERE rowid=?", table->name);
        char *text = sqlite3_str_finish(sql);
        code = text ? sqlite3_prepare_v2(db->connection, text, -1, &db->statements[id], nullptr)
                    : SQLITE_NOMEM;
        sqlite3_free(text);
    }
    *ready = db->statements[id];
    sqlite3_reset(*ready);
    return code == SQLITE_OK ? sqlite3_bind_int64(*ready, 1, (int64_t)key) : code;
}

int store_db_insert(store_db *db, store_table_id id, uint64_t key, const void *row)
{
    const store_table *table = &store_tables[id];
    size_t count = table->count;
    cell cells[STORE_COLUMNS_MAX + 1];
    for (size_t i = 0; i < count; i++)
        cells[i] =
            cell_from_member(table->columns[i].kind, (const char *)row + table->columns[i].offset);
    store_hash digest = digest_of(db, id, key, cells, count);
    cells[count] = (cell){.type = SQLITE_BLOB, .bytes = {digest.bytes, sizeof digest}};

    sqlite3_stmt *statement;
    int code = prepare(db, id, true, key, &statement);
    for (size_t i = 0; i <= count && code == SQLITE_OK; i++)
        code = bind_cell(statement, (int)i + 2, &cells[i]);
    return store_db_check(db, code == SQLITE_OK ? sqlite3_step(statement) : code);
}

static int bad_row(store_db *db, store_table_id table, uint64_t key, const char *fault)
{
    char why[128];
    snprintf(why, sizeof why, "row %" PRIu64 " of the table %s %s", key, store_tables[table].name,
             fault);
    return store_db_damaged(db, why);
}

int store_db_fetch(store_db *db, store_table_id id, uint64_t key, void *row)
{
    const store_table *table = &store_tables[id];
    sqlite3_stmt *statement;
    int code = prepare(db, id, false, key, &statement);
    if (code == SQLITE_OK)
        code = sqlite3_step(statement);
    if (code != SQLITE_ROW)
        return code == SQLITE_DONE ? bad_row(db, id, key, "is missing") : store_db_check(db, code);

    size_t count = table->count;
    cell cells[STORE_COLUMNS_MAX];
    bool sound = true;
    for (size_t i = 0; i < count; i++) {
        cells[i] = read_cell(statement, (int)i);
        sound &= cell_to_member(&cells[i], table->columns[i].kind,
                                (char *)row + table->columns[i].offset);
    }
    store_bytes stored = read_cell(statement, (int)count).bytes;
    if (sqlite3_errcode(db->connection) == SQLITE_NOMEM)
        return ckpt__no_memory();
    store_hash digest = digest_of(db, id, key, cells, count);
    if (!sound || stored.size != sizeof digest || memcmp(stored.data, &digest, sizeof digest))
        return bad_row(db, id, key, "does not match its digest");
    return CKPT_OK;
}
