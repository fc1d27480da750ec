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

/* An entry with no name or place yet. Its shape is to be freed, on an error too. */
typedef struct {
    ckpt__entry entry;
    store_range_kind range;
} pattern;

static int read_shape(store_db *db, const store_patterns_row *row, ckpt__entry *entry)
{
    size_t lists = row->spread == CKPT__BLOCK ? 3 : 1, numbers = row->extents.size / 8;
    size_t ndims = numbers / lists;
    if (ndims > CKPT__DIMS_MAX || row->extents.size != ndims * lists * 8)
        return store_db_damaged(db, "a shape makes no sense");
    if (!(entry->shape = calloc(3 * ndims + 1, sizeof *entry->shape)))
        return ckpt__no_memory();
    for (size_t i = 0; i < numbers; i++)
        entry->shape[i] = store_get(row->extents.data + 8 * i, 8);
    entry->ndims = (uint32_t)ndims;
    entry->global = entry->shape + ndims;
    entry->start = entry->global + ndims;
    return CKPT_OK;
}

static int read_pattern(store_reader *reader, store_db *db, uint64_t id, pattern *out)
{
    store_patterns_row row;
    int rc = store_db_fetch(db, STORE_PATTERNS, id, &row);
    if (rc < 0)
        return rc;
    *out = (pattern){{.kind = row.kind,
                      .spread = row.spread,
                      .count = row.count,
                      .bytes = row.bytes,
                      .order = row.order},
                     row.range <= STORE_REAL ? row.range : STORE_NO_RANGE};
    rc = read_shape(db, &row, &out->entry);
    return rc < 0 ? rc : find_type(reader, db, row.type, &out->entry.type);
}

/* A row of `entries`, and one of its regions. */
typedef struct {
    store_entries_row row;
    size_t count, taken;
    const char *names; /* of those not yet taken */
    char name[CKPT_REGION_NAME_MAX + 2];
    uint64_t pattern, offset;
} group;

static int open_group(store_db *db, uint64_t id, group *g)
{
    int rc = store_db_fetch(db, STORE_ENTRIES, id, &g->row);
    g->count = rc < 0 ? 0 : g->row.list.size / STORE_REGION_RECORD;
    g->taken = 0;
    g->names = rc < 0 ? nullptr : g->row.names;
    return rc;
}

/* A name that is missing or too long stays so, for the layout to refuse. */
static bool next_region(group *g)
{
    if (g->taken == g->count)
        return false;
    const unsigned char *record = g->row.list.data + g->taken++ * STORE_REGION_RECORD;
    g->pattern = store_get(record, STORE_REGION_FIELD);
    g->offset = g->row.offset + store_get(record + STORE_REGION_FIELD, STORE_REGION_FIELD);
    size_t length = 0;
    for (; *g->names && *g->names != '\n' && length < sizeof g->name - 1; g->names++)
        g->name[length++] = *g->names;
    g->name[length] = '\0';
    g->names += *g->names == '\n';
    return true;
}

static const ckpt__entry *entry_of(group *g, pattern *p)
{
    p->entry.name = g->name;
    p->entry.offset = g->offset;
    return &p->entry;
}

static uint64_t statistic(const group *g, store_bytes column)
{
    return 8 * g->taken <= column.size ? store_get(column.data + 8 * (g->taken - 1), 8) : 0;
}

static store_stats stats_of(const group *g, const pattern *p)
{
    store_stats stats = {p->range,
                         {.u = statistic(g, g->row.min)},
                         {.u = statistic(g, g->row.max)},
                         statistic(g, g->row.nans)};
    return stats.min.u == 1 && stats.max.u == 0 ? (store_stats){.nans = stats.nans} : stats;
}

static int refused(store_db *db, int rc)
{
    return rc >= 0 || rc == CKPT_ENOMEM ? rc : store_db_damaged(db, "a region makes no sense");
}

/* ---- By rank ---- */

static int add_group(store_db *db, const store_rank *rank, uint64_t id, pattern *patterns,
                     ckpt__layout *layout, store_stats **stats)
{
    group g;
    int rc = open_group(db, id, &g);
    while (rc >= 0 && next_region(&g)) {
        if (g.row.rank != rank->rank || g.pattern >= rank->row.patterns)
            return refused(db, CKPT_EINVAL);
        rc = refused(db, ckpt__layout_add(layout, entry_of(&g, &patterns[g.pattern])));
        if (rc >= 0 && layout->entries[layout->count - 1].offset != g.offset)
            return store_db_damaged(db, "a region is out of place");
        if (rc >= 0 && stats && (rc = ckpt__grow(stats, layout->count - 1, sizeof **stats)) >= 0)
            (*stats)[layout->count - 1] = stats_of(&g, &patterns[g.pattern]);
    }
    return rc;
}

static int fill_layout(store_reader *reader, store_db *db, const store_rank *rank,
                       ckpt__layout *layout, store_stats **stats)
{
    pattern *patterns = nullptr;
    size_t count = 0;
    int rc = CKPT_OK;
    while (rc >= 0 && count < rank->row.patterns &&
           (rc = ckpt__grow(&patterns, count, sizeof *patterns)) >= 0) {
        rc = read_pattern(reader, db, store_rank_key(rank->rank, count), &patterns[count]);
        count++;
    }
    for (uint64_t i = 0; rc >= 0 && i < rank->row.entries; i++)
        rc = add_group(db, rank, rank->row.first_entry + i, patterns, layout, stats);
    while (count)
        free(patterns[--count].entry.shape);
    free(patterns);
    if (rc >= 0 && layout->end != rank->row.end)
        return store_db_damaged(db, "a region is missing");
    return rc;
}

int store_reader_layout_with_stats(store_reader *reader, uint32_t rank, ckpt__layout **layout,
                                   store_stats **stats)
{
    store_rank found;
    store_db *db = nullptr;
    *layout = ckpt__layout_new();
    int rc = *layout ? store_find_rank(reader, rank, &found) : ckpt__no_memory();
    if (rc >= 0 && (rc = store_borrow(reader, store_file_of(reader, found.part, 0), &db)) >= 0)
        rc = fill_layout(reader, db, &found, *layout, stats);
    if (rc < 0) {
        ckpt__layout_release(*layout);
        *layout = nullptr;
    }
    return store_give_back(reader, db, rc);
}

int store_reader_layout(store_reader *reader, uint32_t rank, ckpt__layout **layout)
{
    return store_reader_layout_with_stats(reader, rank, layout, nullptr);
}

/* ---- By name ---- */

typedef struct search {
    const char *name;
    uint64_t first, count; /* the rows of `entries` to look among */
    int (*found)(struct search *search, store_db *db, group *g, pattern *p);
    store_reader *reader;
    void *result;
} search;

static int search_group(store_db *db, uint64_t id, search *s)
{
    group g;
    int rc = open_group(db, id, &g);
    while (rc >= 0 && s->count && next_region(&g)) {
        if (strcmp(g.name, s->name))
            continue;
        pattern p = {};
        if ((rc = read_pattern(s->reader, db, store_rank_key(g.row.rank, g.pattern), &p)) >= 0)
            rc = s->found(s, db, &g, &p);
        free(p.entry.shape);
    }
    return rc;
}

static int search_bucket(store_db *db, const store_part *part, search *s)
{
    uint32_t key = store_name_key(s->name);
    uint64_t searched = UINT64_MAX; /* two names of a group may have the same record */
    store_list_row bucket = {};
    int rc = store_db_fetch(db, STORE_NAMES, store_bucket_of(key, part->buckets), &bucket);
    for (size_t at = 0; rc >= 0 && at + STORE_NAME_RECORD <= bucket.list.size;
         at += STORE_NAME_RECORD) {
        uint64_t id = store_get(bucket.list.data + at + 2, 4);
        if (store_get(bucket.list.data + at, 2) == (uint16_t)key && id - s->first < s->count &&
            id != searched)
            rc = search_group(db, searched = id, s);
    }
    return rc;
}

static int search_part(store_part *part, search *s)
{
    store_db *db = nullptr;
    int rc = store_load_part(s->reader, part);
    if (rc >= 0 && (rc = store_borrow(s->reader, store_file_of(s->reader, part, 0), &db)) >= 0)
        rc = search_bucket(db, part, s);
    return store_give_back(s->reader, db, rc);
}

static int keep_region(search *s, store_db *, group *g, pattern *p)
{
    *(store_region *)s->result = (store_region){g->offset, p->entry.bytes, stats_of(g, p)};
    s->count = 0;
    return CKPT_OK;
}

int store_find_entry(store_reader *reader, const store_rank *rank, const char *name,
                     store_region *region)
{
    search s = {name, rank->row.first_entry, rank->row.entries, keep_region, reader, region};
    *region = (store_region){};
    int rc = search_part(rank->part, &s);
    if (rc >= 0 && (s.count || !rank->row.entries))
        return ckpt__fail(CKPT_ENOENT, "rank %" PRIu32 " has no region \"%s\"", rank->rank, name);
    return rc;
}

int store_reader_stats(store_reader *reader, uint32_t rank, const char *name, store_stats *stats)
{
    store_rank found;
    store_region region;
    int rc = store_find_rank(reader, rank, &found);
    if (rc >= 0 && (rc = store_find_entry(reader, &found, name, &region)) >= 0)
        *stats = region.stats;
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

static int keep_holder(search *s, store_db *db, group *g, pattern *p)
{
    holder_list *list = s->result;
    int rc = ckpt__grow(&list->items, list->count, sizeof *list->items);
    if (rc < 0)
        return rc;
    holder *next = &list->items[list->count++];
    next->rank = g->row.rank;
    return refused(db, g->row.rank < s->reader->header.info.ranks
                           ? ckpt__holders_add(&next->one, g->row.rank, entry_of(g, p))
                           : CKPT_EINVAL);
}

int store_reader_holders(store_reader *reader, const char *name, ckpt__holders *holders)
{
    holder_list list = {};
    search s = {name, 0, UINT64_MAX, keep_holder, reader, &list};
    int rc = CKPT_OK;
    *holders = (ckpt__holders){};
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
