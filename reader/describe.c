/* What a view tells about itself, with no data read. */
#include <inttypes.h>

#include "libckpt/data/sized.h"
#include "reader/directory.h"
#include "reader/view.h"

int ckpt_view_describe(const ckpt_view *view, ckpt_view_info *info)
{
    if (!view)
        return ckpt__null_argument();
    const ckpt__entry *entry = view->entries;
    ckpt_view_info filled = {
        .name = entry->name,
        .type = view->form.element,
        .element_size = view->form.width,
        .count = view->count,
        .stored_count = view->assembled ? 0 : view->count,
        .ndims = view->naxes,
        .ranks = view->ranks,
        .rank_count = view->one_rank ? 1 : view->holders.count,
        .kind = ckpt__entry_kind(entry),
        .order = view->order,
        .buffer = entry->kind != CKPT__ARRAY && entry->kind != CKPT__FILE,
        .shared = entry->spread == CKPT__SHARED,
        .block = entry->spread == CKPT__BLOCK,
        .per_rank = view->per_rank,
        .mixed = view->mixed,
    };
    uint64_t per_cell = 1;
    for (size_t i = 0; i < view->naxes; i++) {
        size_t axis = ckpt__view_axis(view, i);
        filled.shape[axis] = view->extents[i];
        if (i >= view->cell_axes)
            per_cell *= view->extents[i];
        else if (filled.block && !view->assembled && !view->per_rank)
            filled.start[axis] = entry->start[ckpt__axis(entry, (uint32_t)i)];
    }
    for (size_t i = 0; view->assembled && i < view->pieces; i++)
        filled.stored_count += view->entries[i].count * per_cell;
    return ckpt__hand_over(info, &filled, sizeof filled);
}

static void merge_stats(ckpt_stats *all, const store_stats *one)
{
    static const ckpt_number_kind kinds[] = {
        [STORE_NO_RANGE] = CKPT_NUMBER_NONE,
        [STORE_SIGNED] = CKPT_NUMBER_SIGNED,
        [STORE_UNSIGNED] = CKPT_NUMBER_UNSIGNED,
        [STORE_REAL] = CKPT_NUMBER_REAL,
    };
    all->nans += one->nans;
    if (one->kind != STORE_NO_RANGE) {
        ckpt__stats_widen(all, kinds[one->kind], (ckpt_number){.u = one->min.u});
        ckpt__stats_widen(all, kinds[one->kind], (ckpt_number){.u = one->max.u});
    }
}

int ckpt_view_stats(const ckpt_view *view, ckpt_stats *stats)
{
    if (!view)
        return ckpt__null_argument();
    if (view->whole)
        return ckpt__fail(CKPT_ENOENT, "statistics are kept for whole regions, not for fields");
    ckpt_stats all = {};
    store_stats one;
    for (size_t i = 0; i < view->pieces; i++) {
        int rc = ckpt__directory_stats(view->snapshot, view->ranks[i], view->entries->name, &one);
        if (rc < 0)
            return ckpt__view_about(rc, view);
        merge_stats(&all, &one);
    }
    if (view->mixed)
        all = (ckpt_stats){.nans = all.nans};
    return ckpt__hand_over(stats, &all, sizeof all);
}

void ckpt__view_index(const ckpt_view *view, uint64_t position, uint64_t *index)
{
    for (size_t i = view->naxes; i-- > 0; position /= view->extents[i])
        index[ckpt__view_axis(view, i)] = position % view->extents[i];
}

char *ckpt__view_shape_text(const ckpt_view *view, char text[CKPT__SHAPE_TEXT])
{
    char *end = text;
    for (size_t i = 0; i < view->naxes; i++)
        end += sprintf(end, "%s%" PRIu64, i ? " x " : "", view->extents[ckpt__view_axis(view, i)]);
    return text;
}

int ckpt__view_about(int rc, const ckpt_view *view)
{
    if (rc < 0)
        ckpt__add_context("%s, region \"%s\"", view->snapshot->title, view->entries->name);
    return rc;
}

int ckpt__view_readable(const ckpt_view *view)
{
    if (!view)
        return ckpt__fail(CKPT_EINVAL, "the view is NULL");
    if (!view->per_rank)
        return CKPT_OK;
    ckpt__set_error(0, "each of %zu ranks has its own%s, so name a rank, from %u to %u",
                    view->pieces,
                    view->entries->spread == CKPT__BLOCK ? " block of a different array" : "",
                    view->ranks[0], view->ranks[view->pieces - 1]);
    return ckpt__view_about(CKPT_EINVAL, view);
}
