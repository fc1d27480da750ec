/* ckpt diff: compares two snapshots, region by region. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "libckpt/job/settings.h"
#include "reader/view.h"
#include "tools/ckpt/commands.h"
#include "tools/common/pick.h"
#include "tools/common/progress.h"
#include "tools/common/table.h"
#include "tools/common/text.h"

enum { VALUE_TEXT = 48 };

typedef struct {
    const cli *line;
    ckpt_snapshot *sides[2];
    int rank;
    double absolute, relative;
    progress meter;
    uint64_t compared, differing; /* regions, with each rank's own counted apart */
    table rows;
    json_t *list;
} diffing;

typedef struct {
    const char *name;
    int rank;
    const char *note; /* where there are no elements to pair up; else nullptr */
    ckpt_difference difference;
    uint64_t elements;
    size_t naxes;
    char values[2][VALUE_TEXT]; /* at the first place */
} finding;

static void add_place_cell(table *rows, const uint64_t *index, size_t naxes)
{
    char text[CKPT__SHAPE_TEXT] = "", *end = text;
    for (size_t i = 0; i < naxes; i++)
        end += sprintf(end, "%s%" PRIu64, i ? ", " : "", index[i]);
    table_cell(rows, "[%s]", text);
}

static void add_row(table *rows, const finding *found)
{
    const ckpt_difference *difference = &found->difference;
    table_cell(rows, "%s", found->name);
    table_cell(rows, found->rank < 0 ? "%.0d" : "%d", found->rank < 0 ? 0 : found->rank);
    if (found->note) {
        for (int blank = 0; blank < 6; blank++)
            table_cell(rows, "%s", "");
        table_cell(rows, "%s", found->note);
        return;
    }
    table_cell(rows, "%" PRIu64 " of %" PRIu64, difference->count, found->elements);
    add_place_cell(rows, difference->first, found->naxes);
    table_cell(rows, "%s", found->values[0]);
    table_cell(rows, "%s", found->values[1]);
    table_cell(rows, "%.6g", difference->largest);
    add_place_cell(rows, difference->largest_at, found->naxes);
    table_end_row(rows);
}

static json_t *finding_json(const finding *found)
{
    const ckpt_difference *difference = &found->difference;
    json_t *rank = found->rank < 0 ? json_null() : json_integer(found->rank);
    if (found->note)
        return json_pack("{so so so}", "name", text_json(found->name), "rank", rank, "note",
                         text_json(found->note));
    return json_pack(
        "{so so sI sI so s[oo] so so}", "name", text_json(found->name), "rank", rank, "count",
        (json_int_t)difference->count, "elements", (json_int_t)found->elements, "first",
        text_json_counts(difference->first, found->naxes), "values", text_json(found->values[0]),
        text_json(found->values[1]), "largest", text_json_number(difference->largest), "largest_at",
        text_json_counts(difference->largest_at, found->naxes));
}

static int report(diffing *self, const finding *found)
{
    self->differing++;
    if (self->line->json)
        text_json_append(&self->list, finding_json(found));
    else
        add_row(&self->rows, found);
    return CKPT_OK;
}

static int report_note(diffing *self, const char *name, int rank, const char *note)
{
    return report(self, &(finding){.name = name, .rank = rank, .note = note});
}

static int describe_value(const pick *side, const uint64_t *index, char text[VALUE_TEXT])
{
    ckpt_range ranges[CKPT_AXES_MAX];
    for (size_t i = 0; i < side->info.ndims; i++)
        ranges[i] = (ckpt_range){index[i], 1, 1};
    void *element = malloc(side->info.element_size);
    FILE *out = fmemopen(text, VALUE_TEXT - 1, "w");
    int rc = element && out ? ckpt_view_read(side->view, ranges, element, side->info.element_size)
                            : ckpt__no_memory();
    if (rc >= 0)
        ckpt__print_packed(out, side->info.type, element, 1);
    if (out)
        fclose(out);
    if (strlen(text) >= VALUE_TEXT - 2)
        memcpy(text + VALUE_TEXT - sizeof "...", "...", sizeof "...");
    free(element);
    return rc;
}

static int compare_picks(diffing *self, const char *name, int rank, const pick *sides)
{
    const ckpt_view_info *a = &sides[0].info, *b = &sides[1].info;
    finding found = {name, rank, .difference.struct_size = sizeof found.difference,
                     .elements = a->count, .naxes = a->ndims};
    if (a->kind != b->kind || a->buffer != b->buffer)
        return report_note(self, name, rank, "the kinds of region differ");
    int rc = ckpt_view_compare(sides[0].view, sides[1].view, self->absolute, self->relative,
                               &found.difference);
    if (a->buffer && (rc == CKPT_EMISMATCH || found.difference.count))
        return report_note(self, name, rank, "the typed values differ; 'ckpt cat' prints them");
    if (rc == CKPT_EMISMATCH)
        return report_note(self, name, rank, ckpt_error());
    if (rc < 0 || !found.difference.count)
        return rc;
    for (size_t i = 0; rc >= 0 && i < 2; i++)
        rc = describe_value(&sides[i], found.difference.first, found.values[i]);
    return rc < 0 ? rc : report(self, &found);
}

static uint32_t ranks_of(const ckpt_snapshot *snapshot)
{
    return store_reader_info(snapshot->reader)->ranks;
}

/* Leaves no view if this side lacks it. What the user typed may name a field. */
static int open_side(ckpt_snapshot *snapshot, const char *name, int rank, bool typed, pick *side)
{
    *side = (pick){.info.struct_size = sizeof side->info};
    if (rank >= 0 && (uint32_t)rank >= ranks_of(snapshot))
        return CKPT_OK;
    int rc = typed ? pick_open(snapshot, name, nullptr, rank, side)
                   : ckpt_view_open(snapshot, name, rank, &side->view);
    if (rc == CKPT_OK && side->sliced)
        return ckpt__fail(CKPT_EINVAL,
                          "%s: regions and fields are compared whole, so give no slice", name);
    if (rc == CKPT_ENOENT)
        pick_close(side);
    return rc == CKPT_ENOENT ? CKPT_OK : rc < 0 ? rc : ckpt_view_describe(side->view, &side->info);
}

static int compare_region(diffing *self, const char *name, int rank, bool typed);

static int compare_ranks(diffing *self, const char *name, bool typed)
{
    int rc = CKPT_OK;
    for (uint32_t rank = 0;
         rc == CKPT_OK && (rank < ranks_of(self->sides[0]) || rank < ranks_of(self->sides[1]));
         rank++)
        rc = compare_region(self, name, (int)rank, typed);
    return rc;
}

static int compare_sides(diffing *self, const char *name, int rank, bool typed, const pick *sides)
{
    char note[CKPT__ERROR_MAX];
    if (!sides[0].view && !sides[1].view) /* a typo, unless just this rank lacks it */
        return typed && rank == self->rank ? CKPT_ENOENT : CKPT_OK;
    bool both = sides[0].view && sides[1].view;
    if (both && (sides[0].info.per_rank || sides[1].info.per_rank))
        return compare_ranks(self, name, typed);
    self->compared++;
    progress_update(&self->meter, "comparing", 0, 0);
    if (both)
        return compare_picks(self, name, rank, sides);
    snprintf(note, sizeof note, "only in %s, %s", sides[0].view ? "A" : "B",
             self->sides[!sides[0].view]->title);
    return report_note(self, name, rank, note);
}

static int compare_region(diffing *self, const char *name, int rank, bool typed)
{
    pick sides[2] = {};
    int rc;
    if ((rc = open_side(self->sides[0], name, rank, typed, &sides[0])) == CKPT_OK &&
        (rc = open_side(self->sides[1], name, rank, typed, &sides[1])) == CKPT_OK)
        rc = compare_sides(self, name, rank, typed, sides);
    pick_close(&sides[0]);
    pick_close(&sides[1]);
    return rc;
}

static int compare_unseen(diffing *self, char **names, json_t *seen)
{
    int rc = CKPT_OK;
    for (size_t i = 0; rc == CKPT_OK && names[i]; i++)
        if (!json_object_get(seen, names[i]))
            rc = json_object_set_new_nocheck(seen, names[i], json_true()) < 0
                     ? ckpt__no_memory()
                     : compare_region(self, names[i], self->rank, false);
    return rc;
}

/* Both sides are listed first, since that speeds up finding their regions. */
static int compare_every_region(diffing *self)
{
    char **names[2] = {};
    json_t *seen = json_object();
    int rc = CKPT_OK;
    for (size_t side = 0; rc == CKPT_OK && side < 2; side++)
        rc = ckpt_snapshot_regions(self->sides[side], self->rank, &names[side]);
    for (size_t side = 0; rc == CKPT_OK && side < 2; side++)
        rc = compare_unseen(self, names[side], seen);
    json_decref(seen);
    ckpt_names_free(names[0]);
    ckpt_names_free(names[1]);
    return rc;
}

static int compare_all(diffing *self)
{
    const cli *line = self->line;
    int rc = line->count == 2 ? compare_every_region(self) : CKPT_OK;
    for (size_t i = 2; rc == CKPT_OK && i < line->count; i++)
        rc = compare_region(self, line->operands[i], self->rank, true);
    progress_clear(&self->meter);
    return rc;
}

static int read_tolerance(const cli *line, const char *name, double *tolerance)
{
    const char *text = cli_value(line, name);
    char *end = nullptr;
    if (!text)
        return CKPT_OK;
    *tolerance = strtod(text, &end);
    if (end == text || end[strspn(end, " ")] || !isfinite(*tolerance) || *tolerance < 0)
        return ckpt__fail(CKPT_EINVAL,
                          "--%s: '%s' is no tolerance; write a number such as 0.001 or 1e-9", name,
                          text);
    return CKPT_OK;
}

static int open_sides(diffing *self)
{
    const cli *line = self->line;
    const char *other = cli_value(line, "other-store");
    char *second = nullptr;
    if (other && !*other)
        return ckpt__fail(CKPT_EINVAL, "--other-store is empty; give the store's folder");
    int rc = ckpt__store_path(other ? other : line->store, &second);
    for (size_t i = 0; rc == CKPT_OK && i < 2; i++)
        if ((rc = pick_snapshot(i ? second : line->store, line->operands[i], &self->sides[i])) ==
            CKPT_OK)
            rc = pick_rank(line, self->sides[i], &self->rank);
    free(second);
    return rc;
}

static int print_result(diffing *self)
{
    if (self->line->json)
        return text_print_json(json_pack("{so so sb sI sO}", "a", text_json(self->sides[0]->title),
                                         "b", text_json(self->sides[1]->title), "equal",
                                         !self->differing, "compared", (json_int_t)self->compared,
                                         "regions", self->list));
    if (!self->differing)
        return CKPT_OK;
    table rows = self->rows;
    self->rows = (table){};
    return table_print(&rows);
}

static int run(const cli *line)
{
    diffing self = {.line = line, .meter = progress_start(), .list = json_array()};
    self.rows = table_new("REGION|>RANK|>DIFFERING|FIRST AT|>A|>B|>LARGEST|AT|NOTE");
    int rc;
    if ((rc = read_tolerance(line, "tolerance", &self.absolute)) == CKPT_OK &&
        (rc = read_tolerance(line, "relative", &self.relative)) == CKPT_OK &&
        (rc = open_sides(&self)) == CKPT_OK && (rc = compare_all(&self)) == CKPT_OK)
        rc = print_result(&self);
    table_free(&self.rows);
    json_decref(self.list);
    ckpt_snapshot_close(self.sides[0]);
    ckpt_snapshot_close(self.sides[1]);
    return rc < 0 ? rc : self.differing > 0;
}

const cli_command diff_command = {
    .name = "ckpt diff",
    .operands = "A B [REGION[.FIELD]...]",
    .summary = "Say which regions of two snapshots differ, where and by how much",
    .details =
        "A and B are each JOB, JOB@SEQ or an exported .sqlite file. With no tolerance, values\n"
        "are equal only if their bits are. Exits 0 if nothing differs, 1 if something does,\n"
        "and 2 on trouble.",
    .least = 2,
    .most = CLI_ANY,
    .json = true,
    .failure = 2,
    .options = (const cli_option[]){{"tolerance", 't', "X", "numbers this close are equal"},
                                    {"relative", 0, "X", "also allow X times the larger magnitude"},
                                    {"rank", 'r', "N", "compare only what this rank holds"},
                                    {"other-store", 0, "DIR", "the store of B"},
                                    {}},
    .run = run,
};
