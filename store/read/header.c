#include "store/read/header.h"

static int copy_buffer(store_bytes bytes, ckpt_buffer **copy)
{
    if (!(*copy = ckpt_buffer_new()))
        return ckpt__no_memory();
    /* A list that was not given reads as one with no strings. */
    return bytes.size ? ckpt_buffer_load(*copy, bytes.data, bytes.size)
                      : ckpt_pack(*copy, nullptr, 0, CKPT_STRING);
}

int store_header_from_row(const store_header_row *row, store_header *header)
{
    *header = (store_header){.info = row->info,
                             .run_start = row->run_start,
                             .origin = row->origin,
                             .marks = row->marks,
                             .identity = row->identity,
                             .parts = row->parts,
                             .needs = row->needs};
    store_info *info = &header->info;
    /* Each copy is tried whatever became of the others, so that none stays borrowed. */
    int results[] = {
        store_copy_text(row->once, &header->once),
        store_copy_text(row->info.reason, &info->reason),
        store_copy_text(row->info.label, &info->label),
        store_copy_text(row->info.host, &info->host),
        store_copy_text(row->info.folder, &info->folder),
        copy_buffer(row->command, &info->command),
        copy_buffer(row->launcher, &info->launcher),
        copy_buffer(row->variables, &info->variables),
    };
    for (size_t i = 0; i < CKPT__COUNT(results); i++)
        if (results[i] < 0) {
            store_header_clear(header);
            return ckpt__no_memory();
        }
    return CKPT_OK;
}

void store_info_clear(store_info *info)
{
    free(info->reason);
    free(info->label);
    free(info->host);
    free(info->folder);
    ckpt_buffer_free(info->command);
    ckpt_buffer_free(info->launcher);
    ckpt_buffer_free(info->variables);
    *info = (store_info){};
}

void store_header_clear(store_header *header)
{
    store_info_clear(&header->info);
    free(header->once);
    *header = (store_header){};
}

static int read_header(store_db *db, uint64_t seq, store_header *header)
{
    store_header_row row = {};
    int rc = store_db_fetch(db, STORE_HEADER, 0, &row);
    if (rc < 0)
        return rc;
    if (seq && row.info.seq != seq)
        return store_db_damaged(db, "it holds another snapshot");
    db->identity = row.identity;
    return store_header_from_row(&row, header);
}

int store_header_open(const store_folder *folder, const char *name, uint64_t seq, store_db **db,
                      store_header *header)
{
    *header = (store_header){};
    int rc = store_db_open(folder, name, db);
    if (rc >= 0 && (rc = read_header(*db, seq, header)) < 0) {
        store_db_free(*db);
        *db = nullptr;
    }
    return rc;
}

int store_header_open_seq(const store_job *job, uint64_t seq, store_db **db, store_header *header)
{
    char name[STORE_FILE_NAME];
    store_file_name(&(store_file){STORE_SNAPSHOT_FILE, seq, 0}, name);
    return store_header_open(&job->folder, name, seq, db, header);
}

static int read_need(store_db *db, uint64_t index, store_file *file)
{
    store_needs_row row;
    int rc = store_db_fetch(db, STORE_NEEDS, index, &row);
    if (rc < 0)
        return rc;
    if (row.kind != STORE_PART_FILE && row.kind != STORE_PACK_FILE)
        return store_db_damaged(db, "it needs a file of no known kind");
    *file = (store_file){row.kind, row.file, row.bytes};
    return CKPT_OK;
}

int store_header_files(store_db *db, const store_header *header, store_file **files, size_t *count)
{
    *files = nullptr;
    int rc = ckpt__grow(files, 0, sizeof **files);
    if (rc >= 0)
        **files = (store_file){STORE_SNAPSHOT_FILE, header->info.seq, db->channel.size};
    for (*count = 1; rc >= 0 && *count <= header->needs; ++*count)
        if ((rc = ckpt__grow(files, *count, sizeof **files)) >= 0)
            rc = read_need(db, *count - 1, *files + *count);
    if (rc < 0) {
        free(*files);
        *files = nullptr;
        *count = 0;
    }
    return rc;
}
