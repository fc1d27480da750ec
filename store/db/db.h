/* One SQLite file of the store, open either to be written once or to be read. One thread at a time.
 */
#ifndef STORE_DB_DB_H
#define STORE_DB_DB_H

#include "store/db/schema.h"
#include "store/db/vfs.h"

#include <limits.h>

/* What writing leaves for a job's next save. Threads may share it, and all zeroes is empty. */
typedef struct store_spares {
    store_shelf buffers;
    store_shelf connections;          /* with the schema parsed and the inserts compiled */
    store_bytes *_Atomic blank_image; /* a file of metadata with no rows */
} store_spares;

void store_spares_free(store_spares *spares); /* takes nullptr */

typedef struct store_db {
    const store_folder *folder; /* must outlive it */
    char name[NAME_MAX + 1];
    uint64_t identity; /* enters every row's digest but the header's; the opener sets it */
    store_channel channel;
    sqlite3 *connection;
    store_shelf *home;                      /* where it goes once finished and freed, or nullptr */
    sqlite3_stmt *statements[STORE_TABLES]; /* they insert, or they select */

    /* The stream of chunks: see segments.c. */
    sqlite3_stmt *append;
    unsigned char *tail;
    uint64_t stream_bytes;
    sqlite3_blob *segment;
    uint64_t segment_number;
} store_db;

/* A large pack has large pages, and is written past the page cache. */
int store_db_create_pack(const store_job *job, const char *name, bool large, store_db **db);

/* Begins a snapshot's or a part's file. Without `create`, goes on with one that was finished, but
 * has no name that readers look for yet. */
int store_db_write_metadata(store_spares *spares, const store_folder *folder, const char *name,
                            bool create, store_db **db);

/* Ends the writing, and starts what is held back on its way to the disk. */
int store_db_complete(store_db *db);

/* Completes and closes the file, and gives its size. The caller still frees `db`. */
int store_db_finish(store_db *db, bool sync, uint64_t *size);

/* The size that the file would have if it were finished now. */
int store_db_size(store_db *db, uint64_t *size);

/* Trusts nothing in the file. CKPT_ENOENT if there is none. */
int store_db_open(const store_folder *folder, const char *name, store_db **db);

/* Serves this pack's pages from `ahead` where it has them. */
int store_db_use_ahead(store_db *db, store_ahead *ahead, uint64_t pack);

void store_db_free(store_db *db); /* takes nullptr */

/* Turns SQLite's code into ours, with the error's text. */
int store_db_check(store_db *db, int code);

#define store_db_damaged(db, why) store_damaged((db)->folder, (db)->name, why)

/* ---- Rows, each sealed by a digest of its file, table, key and values (rows.c) ---- */

void store_append_table_sql(sqlite3_str *sql, store_table_id table);
int store_db_insert(store_db *db, store_table_id table, uint64_t key, const void *row);

/* The row must exist. Its texts and bytes last until the table's next fetch. */
int store_db_fetch(store_db *db, store_table_id table, uint64_t key, void *row);

/* ---- The stream of chunks (segments.c) ---- */

int store_db_append(store_db *db, const void *data, size_t bytes);
int store_db_end_stream(store_db *db);
int store_db_read(store_db *db, uint64_t offset, size_t bytes, void *data);

/* Roughly where bytes [*start, *end) of a large pack's stream lie in its file. */
void store_locate_in_pack(uint64_t *start, uint64_t *end);

#endif
