/* A snapshot's regions: by rank, and by name. */
#include "libckpt/data/type.h"
#include "store/read/snapshot.h"

static int describe_type(store_db *db, uint64_t id, const ckpt_type **type)
{
    store_types_row row;
    int rc = store_db_fetch(db, STORE_TYPES, id, &row);
    if (rc < 0)
        return rc;
    ckpt_buffer description = ckpt__buffer_view(row.description.data, row.description.size);
    rc = ckpt_unpack_exact(&description, type, 1, CKPT_TYPE);
    if (rc == CKPT_ENOMEM)
        return rc;
    return rc < 0 || !*type ? store_db_damaged(db, "a type makes no sense") : CKPT_OK;
}

/* The type lasts as long as the reader. */
static int find_type(store_reader *reader, store_db *db, uint64_t id, const ckpt_type **type)
{
    int rc = CKPT_OK;
    pthread_mutex_lock(&reader->lock);
    *type = (const ckpt_type *)(uintptr_t)store_map_get(&reader->types, id);
    if (!*type && (rc = describe_type(db, id, type)) >= 0 &&
        (rc = store_map_set(&reader->types, id, (uintptr_t)*type)) < 0)
        ckpt_type_release(*type);
    pthread_mutex_unlock(&reader->lock);
    return rc;
}

/* An entry that borrows from its row and from itself. */
typedef struct {
    ckpt__entry entry;
    uint64_t extents[3 * CKPT__DIMS_MAX];
} borrowed_entry;

static int entry_from_row(store_reader *reader, store_db *db, const store_entries_row *row,
                          borrowed_entry *out)
{
    size_t lists = row->spread == CKPT__BLOCK ? 3 : 1, numbers = row->extents.size / 8;
    size_t ndims = numbers / lists;
    if (ndims > CKPT__DIMS_MAX || row->extents.size != ndims * lists * 8)
        return store_db_damaged(db, "a shape makes no sense");
    for (size_t i = 0; i < numbers; i++)
        out->extents[i] = store_get(row->extents.data + 8 * i, 8);
    out->entry = (ckpt__entry){.name = row->name,
                               .kind = row->kind,
                               .spread = row->spread,
                               .count = row->count,
                               .offset = row->offset,
                               .bytes = row->bytes,
                               .order = row->order,
                               .ndims = (uint32_t)ndims,
                               .shape = out->extents,
                               .global = out->extents + ndims,
                               .start = out->extents + 2 * ndims};
    return find_type(reader, db, row->type, &out->entry.type);
}

static int refused(store_db *db, int rc)
{
    return rc >= 0 || rc == CKPT_ENOMEM ? rc : store_db_damaged(db, "a region makes no sense");
}

static int fill_layout(store_reader *reader, store_db *db, const store_rank *rank,
                       ckpt__layout *layout)
{
    for (uint64_t i = 0; i < rank->row.entries; i++) {
        store_entries_row row;
        borrowed_entry found;
        int rc = store_db_fetch(db, STORE_ENTRIES, rank->row.first_entry + i, &row);
        if (rc < 0 || (rc = entry_from_row(reader, db, &row, &found)) < 0 ||
            (rc = refused(db, ckpt__layout_add(layout, &found.entry))) < 0)
            return rc;
        if (row.rank != rank->rank || layout->entries[i].offset != row.offset)
            return store_db_damaged(db, "a region is out of place");
    }
    return layout->end == rank->row.end ? CKPT_OK : store_db_damaged(db, "a region is missing");
}

int store_reader_layout(store_reader *reader, uint32_t rank, ckpt__layout **layout)
{
    store_rank found;
    store_db *db = NULL;
    *layout = ckpt__layout_new();
    int rc = *layout ? store_find_rank(reader, rank, &found) : ckpt__no_memory();
    if (rc >= 0 && (rc = store_borrow(reader, store_file_of(reader, found.part, 0), &db)) >= 0)
        rc = fill_layout(reader, db, &found, *layout);
    if (rc < 0) {
        ckpt__layout_release(*layout);
        *layout = NULL;
    }
    return store_give_back(reader, db, rc);
}

/* ---- By name ---- */

typedef struct search {
    const char *name;
    uint64_t first, count; /* the ids of the entries to look among */
    int (*found)(struct search *search, store_db *db, const store_entries_row *row);
    store_reader *reader;
    void *result;
} search;

static int search_bucket(store_db *db, const store_part *part, search *s)
{
    uint32_t key = store_name_key(s->name);
    store_list_row bucket = {0};
    int rc = store_db_fetch(db, STORE_NAMES, key % part->buckets, &bucket);
    for (size_t at = 0; rc >= 0 && at + STORE_NAME_RECORD <= bucket.list.size;
         at += STORE_NAME_RECORD) {
        uint64_t id = store_get(bucket.list.data + at + 4, 8);
        store_entries_row row;
        if (store_get(bucket.list.data + at, 4) == key && id - s->first < s->count &&
            (rc = store_db_fetch(db, STORE_ENTRIES, id, &row)) >= 0 && !strcmp(row.name, s->name))
            rc = s->found(s, db, &row);
    }
    return rc;
}

static int search_part(store_part *part, search *s)
{
    store_db *db = NULL;
    int rc = store_load_part(s->reader, part);
    if (rc >= 0 && (rc = store_borrow(s->reader, store_file_of(s->reader, part, 0), &db)) >= 0)
        rc = search_bucket(db, part, s);
    return store_give_back(s->reader, db, rc);
}

static int keep_row(search *s, store_db *db, const store_entries_row *row)
{
    (void)db;
    store_entries_row *kept = s->result;
    *kept = *row;
    kept->name = kept->shape = NULL;
    kept->extents = (store_bytes){0};
    s->count = 0;
    return CKPT_OK;
}

int store_find_entry(store_reader *reader, const store_rank *rank, const char *name,
                     store_entries_row *row)
{
    search s = {name, rank->row.first_entry, rank->row.entries, keep_row, reader, row};
    *row = (store_entries_row){0};
    int rc = search_part(rank->part, &s);
    if (rc >= 0 && (s.count || !rank->row.entries))
        return ckpt__fail(CKPT_ENOENT, "rank %" PRIu32 " has no region \"%s\"", rank->rank, name);
    return rc;
}

int store_reader_stats(store_reader *reader, uint32_t rank, const char *name, store_stats *stats)
{
    store_rank found;
    store_entries_row row;
    int rc = store_find_rank(reader, rank, &found);
    if (rc >= 0 && (rc = store_find_entry(reader, &found, name, &row)) >= 0)
        *stats = (store_stats){row.range <= STORE_REAL ? row.range : STORE_NO_RANGE, row.min.number,
                               row.max.number, row.nans};
    return rc;
}

/* Parts hold any ranks, so holders are collected apart, and then put in order. */
typedef struct {
    uint64_t rank;
    ckpt__holders one;
} holder;

typedef struct {
    holder *items;
    size_t count;
} holder_list;

static int keep_holder(search *s, store_db *db, const store_entries_row *row)
{
    holder_list *list = s->result;
    borrowed_entry found;
    int rc = entry_from_row(s->reader, db, row, &found);
    if (rc < 0 || (rc = store_grow(&list->items, list->count, sizeof *list->items)) < 0)
        return rc;
    holder *next = &list->items[list->count++];
    next->rank = row->rank;
    return refused(db, row->rank < s->reader->header.info.ranks
                           ? ckpt__holders_add(&next->one, row->rank, &found.entry)
                           : CKPT_EINVAL);
}

int store_reader_holders(store_reader *reader, const char *name, ckpt__holders *holders)
{
    holder_list list = {0};
    search s = {name, 0, UINT64_MAX, keep_holder, reader, &list};
    int rc = CKPT_OK;
    *holders = (ckpt__holders){0};
    for (size_t i = 0; i < reader->part_count && rc >= 0; i++)
        rc = search_part(&reader->parts[i], &s);
    if (list.count)
        qsort(list.items, list.count, sizeof *list.items, store_compare_keys);
    for (holder *next = list.items; list.count; list.count--, next++) {
        if (rc >= 0 && (rc = ckpt__holders_add(holders, (uint32_t)next->rank, next->one.entries)) ==
                           CKPT_EINVAL)
            rc = store_damaged(reader->folder, reader->name, "a rank has two regions of one name");
        ckpt__holders_clear(&next->one);
    }
    free(list.items);
    if (rc < 0)
        ckpt__holders_clear(holders);
    return rc;
}
