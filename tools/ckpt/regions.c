#include "tools/ckpt/regions.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "libckpt/data/type.h"
#include "tools/common/progress.h"
#include "tools/common/table.h"
#include "tools/common/text.h"

static const char *const kinds[] = {
    [CKPT__ARRAY] = "array", [CKPT__BUFFER] = "buffer", [CKPT__FILE] = "file",
    [CKPT__LOG] = "log",     [CKPT__FIXED] = "fixed",
};

static const char *const spreads[] = {
    [CKPT__PRIVATE] = "private", [CKPT__SHARED] = "shared", [CKPT__BLOCK] = "block"};

static bool is_below(store_range_kind kind, store_number a, store_number b)
{
    return kind == STORE_SIGNED ? a.i < b.i : kind == STORE_UNSIGNED ? a.u < b.u : a.real < b.real;
}

static void merge_stats(store_stats *all, const store_stats *one)
{
    all->nans += one->nans;
    if (all->kind == STORE_NO_RANGE) {
        *all = (store_stats){one->kind, one->min, one->max, all->nans};
    } else if (one->kind == all->kind) {
        all->min = is_below(all->kind, one->min, all->min) ? one->min : all->min;
        all->max = is_below(all->kind, all->max, one->max) ? one->max : all->max;
    }
}

/* `places` maps each name to its index in the list. NULL for lack of memory. */
static region_summary *find_or_add(region_list *list, json_t *places, ckpt__layout *layout,
                                   const ckpt__entry *entry)
{
    const json_t *place = json_object_get(places, entry->name);
    if (place)
        return &list->regions[json_integer_value(place)];
    if (list->count == list->capacity) {
        region_summary *grown = reallocarray(list->regions, 2 * list->capacity + 8, sizeof *grown);
        if (!grown)
            return NULL;
        list->regions = grown;
        list->capacity = 2 * list->capacity + 8;
    }
    if (json_object_set_new_nocheck(places, entry->name, json_integer((json_int_t)list->count)) < 0)
        return NULL;
    list->regions[list->count] =
        (region_summary){.entry = entry, .layout = ckpt__layout_retain(layout)};
    return &list->regions[list->count++];
}

static void add_entry(region_summary *region, const ckpt__entry *entry)
{
    bool repeated = region->ranks++ && entry->spread == CKPT__SHARED;
    region->count += repeated ? 0 : entry->count * ckpt__type_form(entry->type).count;
    region->bytes += entry->bytes;
    region->mixed |= ckpt__type_adapt(region->entry->type, entry->type, NULL) < 0;
}

static int add_rank(store_reader *reader, uint32_t rank, region_list *list, json_t *places)
{
    ckpt__layout *layout;
    int rc = store_reader_layout(reader, rank, &layout);
    if (rc < 0)
        return rc;
    for (size_t i = 0; rc == CKPT_OK && i < layout->count; i++) {
        const ckpt__entry *entry = &layout->entries[i];
        region_summary *region = find_or_add(list, places, layout, entry);
        store_stats stats;
        rc = region ? store_reader_stats(reader, rank, entry->name, &stats) : ckpt__no_memory();
        if (rc == CKPT_OK) {
            add_entry(region, entry);
            merge_stats(&region->stats, &stats);
        }
    }
    ckpt__layout_release(layout);
    return rc;
}

int regions_read(store_reader *reader, uint32_t first, uint32_t count, region_list *list)
{
    json_t *places = json_object();
    progress meter = progress_start();
    int rc = CKPT_OK;
    *list = (region_list){0};
    for (uint32_t i = 0; rc == CKPT_OK && i < count; i++) {
        progress_update(&meter, "reading the ranks' regions", 0, 0);
        rc = add_rank(reader, first + i, list, places);
    }
    progress_clear(&meter);
    json_decref(places);
    return rc;
}

void regions_clear(region_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        ckpt__layout_release(list->regions[i].layout);
    free(list->regions);
    *list = (region_list){0};
}

typedef struct {
    uint64_t extents[CKPT__DIMS_MAX];
    uint32_t ndims; /* 0: it is no array */
} shape;

/* A block's is that of its global array. Other arrays of several ranks are counted together. */
static shape shape_of(const region_summary *region)
{
    const ckpt__entry *entry = region->entry;
    shape found = {.extents = {region->count}, .ndims = entry->kind == CKPT__ARRAY};
    if (entry->ndims && (entry->spread != CKPT__PRIVATE || region->ranks == 1)) {
        found.ndims = entry->ndims;
        memcpy(found.extents, entry->spread == CKPT__BLOCK ? entry->global : entry->shape,
               entry->ndims * sizeof *entry->shape);
    }
    return found;
}

static const char *type_text(const region_summary *region, char text[CKPT__TYPE_TEXT])
{
    const ckpt__entry *entry = region->entry;
    if (entry->kind != CKPT__ARRAY || region->mixed)
        return region->mixed ? "mixed" : kinds[entry->kind];
    /* A shape counts whole values of the type, and a bare count its elements. */
    bool shaped = entry->ndims && (entry->spread != CKPT__PRIVATE || region->ranks == 1);
    ckpt__form form = ckpt__type_form(entry->type);
    if (form.kind == CKPT__CLASS_STRUCT && (!shaped || form.count == 1))
        return ckpt_type_name(form.element);
    return ckpt__type_text(shaped ? entry->type : form.element, text);
}

static void add_shape_cell(table *rows, const region_summary *region)
{
    shape found = shape_of(region);
    char text[CKPT__DIMS_MAX * 24] = "";
    for (size_t i = 0, length = 0; i < found.ndims; i++)
        length += (size_t)snprintf(text + length, sizeof text - length, "%s%" PRIu64,
                                   i ? " x " : "", found.extents[i]);
    bool fortran = found.ndims > 1 && region->entry->order == CKPT_ORDER_FORTRAN;
    table_cell(rows, "%s%s", text, fortran ? " (Fortran)" : "");
}

static void add_number_cell(table *rows, store_range_kind kind, store_number number)
{
    if (kind == STORE_SIGNED)
        table_cell(rows, "%" PRId64, number.i);
    else if (kind == STORE_UNSIGNED)
        table_count(rows, number.u);
    else if (kind == STORE_REAL)
        table_cell(rows, "%.6g", number.real);
    else
        table_cell(rows, "%s", "");
}

static void add_field_rows(table *rows, const ckpt_type *type, int depth)
{
    for (size_t i = 0; i < ckpt__type_members(type); i++) {
        ckpt__member member = ckpt__type_member(type, i);
        table_cell(rows, "%*s.%s", 2 * depth, "", member.name);
        table_cell(rows, "%s", ckpt_type_name(member.form.element));
        table_cell(rows, "%.0" PRIu64, member.form.count == 1 ? 0 : member.form.count);
        table_end_row(rows);
        add_field_rows(rows, member.form.element, depth + 1);
    }
}

static void add_region_rows(table *rows, const region_summary *region)
{
    const ckpt__entry *entry = region->entry;
    char type[CKPT__TYPE_TEXT];
    table_cell(rows, "%s", entry->name);
    table_cell(rows, "%s", type_text(region, type));
    add_shape_cell(rows, region);
    table_size(rows, region->bytes);
    table_cell(rows, "%.0u", region->ranks > 1 ? region->ranks : 0);
    table_cell(rows, "%s", entry->spread == CKPT__PRIVATE ? "" : spreads[entry->spread]);
    add_number_cell(rows, region->stats.kind, region->stats.min);
    add_number_cell(rows, region->stats.kind, region->stats.max);
    table_cell(rows, "%.0" PRIu64, region->stats.nans);
    if (entry->kind == CKPT__ARRAY && !region->mixed)
        add_field_rows(rows, entry->type, 1);
}

int regions_print(const region_list *list)
{
    table rows = table_new("REGION|TYPE|>SHAPE|>SIZE|>RANKS|SPREAD|>MIN|>MAX|>NANS");
    for (size_t i = 0; i < list->count; i++)
        add_region_rows(&rows, &list->regions[i]);
    return table_print(&rows);
}

/* jansson's integers end at 63 bits, and a float would round, so larger ones are strings. */
static json_t *number_json(store_range_kind kind, store_number number)
{
    if (kind == STORE_UNSIGNED && number.u > INT64_MAX)
        return json_sprintf("%" PRIu64, number.u);
    if (kind == STORE_REAL)
        return text_json_number(number.real);
    return kind == STORE_NO_RANGE ? json_null() : json_integer(number.i);
}

static json_t *fields_json(const ckpt_type *type)
{
    json_t *fields = json_array();
    for (size_t i = 0; i < ckpt__type_members(type); i++) {
        ckpt__member member = ckpt__type_member(type, i);
        text_json_append(&fields, json_pack("{so so sI so}", "name", text_json(member.name), "type",
                                            text_json(ckpt_type_name(member.form.element)), "count",
                                            (json_int_t)member.form.count, "fields",
                                            fields_json(member.form.element)));
    }
    return fields;
}

static json_t *region_json(const region_summary *region)
{
    const ckpt__entry *entry = region->entry;
    const store_stats *stats = &region->stats;
    char type[CKPT__TYPE_TEXT];
    shape found = shape_of(region);
    json_t *extents = json_array();
    for (size_t i = 0; i < found.ndims; i++)
        text_json_append(&extents, json_integer((json_int_t)found.extents[i]));
    return json_pack("{so ss ss so so so ss sI sI sI so so sI}", "name", text_json(entry->name),
                     "kind", kinds[entry->kind], "spread", spreads[entry->spread], "type",
                     text_json(type_text(region, type)), "fields", fields_json(entry->type),
                     "shape", extents, "order", entry->order == CKPT_ORDER_FORTRAN ? "F" : "C",
                     "count", (json_int_t)region->count, "bytes", (json_int_t)region->bytes,
                     "ranks", (json_int_t)region->ranks, "min",
                     number_json(stats->kind, stats->min), "max",
                     number_json(stats->kind, stats->max), "nans", (json_int_t)stats->nans);
}

json_t *regions_json(const region_list *list)
{
    json_t *regions = json_array();
    for (size_t i = 0; i < list->count; i++)
        text_json_append(&regions, region_json(&list->regions[i]));
    return regions;
}
