#include "tools/ckpt/regions.h"

#include <inttypes.h>
#include <sys/param.h>

#include "reader/tally.h"
#include "tools/common/progress.h"
#include "tools/common/table.h"
#include "tools/common/text.h"

static const char *const kinds[] = {
    [CKPT__ARRAY] = "array", [CKPT__BUFFER] = "buffer", [CKPT__FILE] = "file",
    [CKPT__LOG] = "log",     [CKPT__FIXED] = "fixed",
};

static const char *const spreads[] = {
    [CKPT__PRIVATE] = "private", [CKPT__SHARED] = "shared", [CKPT__BLOCK] = "block"};

typedef struct {
    const ckpt_view *view;
    ckpt_view_info info;
    ckpt_stats stats;
    bool array;
    uint64_t bytes;
    ckpt__tally tally; /* with no fields unless they were read */
} region_summary;

typedef void region_fn(void *context, const region_summary *region);

/* Unasked, structs are read only until this is spent, so that the time does not grow with the data.
 * A rank's part costs a chunk at least. */
static constexpr uint64_t GLANCE_BYTES = 1 << 20;

typedef struct {
    const regions_query *query;
    region_fn *visit;
    void *context;
    uint64_t spent;
    bool skipped;
} visiting;

static int tally_fields(visiting *self, region_summary *region)
{
    if (!ckpt__type_members(region->info.type) || region->info.mixed)
        return CKPT_OK;
    if (self->query->scan)
        return ckpt__view_tally(region->view, &region->tally);
    uint64_t cost = MAX(region->bytes, region->view->pieces * CKPT__CHUNK);
    bool affordable = cost <= GLANCE_BYTES - self->spent;
    self->spent += affordable ? cost : 0;
    /* A snapshot whose data is damaged can still be described. */
    if (!affordable || ckpt__view_tally(region->view, &region->tally) < 0) {
        ckpt__tally_clear(&region->tally);
        self->skipped = true;
    }
    return CKPT_OK;
}

static int visit_region(visiting *self, const char *name)
{
    ckpt_view *view;
    region_summary region = {.info.struct_size = sizeof region.info,
                             .stats.struct_size = sizeof region.stats};
    int rc = ckpt_view_open(self->query->snapshot, name, self->query->rank, &view);
    if (rc == CKPT_OK && (rc = ckpt_view_describe(view, &region.info)) == CKPT_OK &&
        (rc = ckpt_view_stats(view, &region.stats)) == CKPT_OK) {
        region.view = view;
        region.array = view->entries->kind == CKPT__ARRAY;
        for (size_t i = 0; i < view->pieces; i++)
            region.bytes += view->entries[i].bytes;
        if ((rc = tally_fields(self, &region)) == CKPT_OK)
            self->visit(self->context, &region);
    }
    ckpt__tally_clear(&region.tally);
    ckpt_view_close(view);
    return rc;
}

static int visit_regions(visiting *self)
{
    char **names;
    progress meter = progress_start();
    int rc = ckpt_snapshot_regions(self->query->snapshot, self->query->rank, &names);
    for (size_t i = 0; rc == CKPT_OK && names[i]; i++) {
        progress_update(&meter, "reading the ranks' regions", 0, 0);
        rc = visit_region(self, names[i]);
    }
    progress_clear(&meter);
    ckpt_names_free(names);
    return rc;
}

/* Of a field that may not have been read. */
static const ckpt__tally *field_tally(const ckpt__tally *tally, size_t index)
{
    static const ckpt__tally unread;
    return tally->count ? &tally->fields[index] : &unread;
}

static const char *type_text(const region_summary *region)
{
    if (region->info.mixed)
        return "mixed";
    return region->array ? ckpt_type_name(region->info.type) : kinds[region->view->entries->kind];
}

static void add_shape_cell(table *rows, const region_summary *region)
{
    char text[CKPT__SHAPE_TEXT];
    bool fortran = region->info.ndims > 1 && region->info.order == CKPT_ORDER_FORTRAN;
    table_cell(rows, "%s%s", region->array ? ckpt__view_shape_text(region->view, text) : "",
               fortran ? " (Fortran)" : "");
}

static void add_number_cell(table *rows, ckpt_number_kind kind, ckpt_number number)
{
    if (kind == CKPT_NUMBER_SIGNED)
        table_cell(rows, "%" PRId64, number.i);
    else if (kind == CKPT_NUMBER_UNSIGNED)
        table_count(rows, number.u);
    else if (kind == CKPT_NUMBER_REAL)
        table_cell(rows, "%.6g", number.real);
    else
        table_cell(rows, "%s", "");
}

static void add_stats_cells(table *rows, const ckpt_stats *stats)
{
    add_number_cell(rows, stats->kind, stats->min);
    add_number_cell(rows, stats->kind, stats->max);
    table_cell(rows, "%.0" PRIu64, stats->nans);
}

static void add_field_rows(table *rows, const ckpt_type *type, const ckpt__tally *tally, int depth)
{
    for (size_t i = 0; i < ckpt__type_members(type); i++) {
        ckpt__member member = ckpt__type_member(type, i);
        table_cell(rows, "%*s.%s", 2 * depth, "", member.name);
        table_cell(rows, "%s", ckpt_type_name(member.form.element));
        table_cell(rows, "%.0" PRIu64, member.form.count == 1 ? 0 : member.form.count);
        for (int blank = 0; blank < 3; blank++) /* size, ranks and spread */
            table_cell(rows, "%s", "");
        add_stats_cells(rows, &field_tally(tally, i)->stats);
        add_field_rows(rows, member.form.element, field_tally(tally, i), depth + 1);
    }
}

static void add_region_rows(void *rows, const region_summary *region)
{
    const ckpt_view_info *info = &region->info;
    ckpt__spread spread = region->view->entries->spread;
    table_cell(rows, "%s", info->name);
    table_cell(rows, "%s", type_text(region));
    add_shape_cell(rows, region);
    table_size(rows, region->bytes);
    table_cell(rows, "%.0zu", info->rank_count > 1 ? info->rank_count : 0);
    table_cell(rows, "%s", spread == CKPT__PRIVATE ? "" : spreads[spread]);
    add_stats_cells(rows, &region->stats);
    if (!info->mixed)
        add_field_rows(rows, info->type, &region->tally, 1);
}

int regions_print(const regions_query *query)
{
    table rows = table_new("REGION|TYPE|>SHAPE|>SIZE|>RANKS|SPREAD|>MIN|>MAX|>NANS");
    visiting self = {query, add_region_rows, &rows};
    int rc = visit_regions(&self);
    if (rc < 0)
        table_free(&rows);
    else if ((rc = table_print(&rows)) == CKPT_OK && self.skipped)
        puts("Some structs were not read; --scan gives their fields' ranges and NaNs.");
    return rc;
}

/* jansson's integers end at 63 bits, and a float would round, so larger ones are strings. */
static json_t *number_json(ckpt_number_kind kind, ckpt_number number)
{
    if (kind == CKPT_NUMBER_UNSIGNED && number.u > INT64_MAX)
        return json_sprintf("%" PRIu64, number.u);
    if (kind == CKPT_NUMBER_REAL)
        return text_json_number(number.real);
    return kind == CKPT_NUMBER_NONE ? json_null() : json_integer(number.i);
}

static json_t *fields_json(const ckpt_type *type, const ckpt__tally *tally)
{
    json_t *fields = json_array();
    for (size_t i = 0; i < ckpt__type_members(type); i++) {
        ckpt__member member = ckpt__type_member(type, i);
        const ckpt__tally *field = field_tally(tally, i);
        const ckpt_stats *stats = &field->stats;
        text_json_append(
            &fields, json_pack("{so so sI so so so so}", "name", text_json(member.name), "type",
                               text_json(ckpt_type_name(member.form.element)), "count",
                               (json_int_t)member.form.count, "fields",
                               fields_json(member.form.element, field), "min",
                               number_json(stats->kind, stats->min), "max",
                               number_json(stats->kind, stats->max), "nans",
                               tally->count ? json_integer((json_int_t)stats->nans) : json_null()));
    }
    return fields;
}

static void add_region_json(void *regions, const region_summary *region)
{
    const ckpt__entry *entry = region->view->entries;
    const ckpt_view_info *info = &region->info;
    const ckpt_stats *stats = &region->stats;
    text_json_append(
        regions,
        json_pack("{so ss ss so so so ss sI sI sI so so sI}", "name", text_json(info->name), "kind",
                  kinds[entry->kind], "spread", spreads[entry->spread], "type",
                  text_json(type_text(region)), "fields", fields_json(info->type, &region->tally),
                  "shape", text_json_counts(info->shape, region->array ? info->ndims : 0), "order",
                  info->order == CKPT_ORDER_FORTRAN ? "F" : "C", "count",
                  (json_int_t)info->stored_count, "bytes", (json_int_t)region->bytes, "ranks",
                  (json_int_t)info->rank_count, "min", number_json(stats->kind, stats->min), "max",
                  number_json(stats->kind, stats->max), "nans", (json_int_t)stats->nans));
}

int regions_json(const regions_query *query, json_t **regions)
{
    *regions = json_array();
    int rc = visit_regions(&(visiting){query, add_region_json, regions});
    if (rc < 0)
        json_decref(*regions);
    return rc;
}
