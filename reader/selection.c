#include "reader/selection.h"

#include <inttypes.h>
#include <sys/param.h>

static bool fits(const ckpt_range *range, uint64_t extent)
{
    if (range->count == 0)
        return true;
    __int128 last = (__int128)range->start + (__int128)(range->count - 1) * range->step;
    return range->step != 0 && range->start < extent && last >= 0 && last < extent;
}

int ckpt__select(const ckpt_view *view, const ckpt_range *ranges, ckpt__selection *selection)
{
    int rc = ckpt__view_readable(view);
    if (rc < 0)
        return rc;
    *selection = (ckpt__selection){.naxes = view->naxes, .count = 1};
    for (size_t i = 0; i < view->naxes; i++) {
        size_t axis = ckpt__view_axis(view, i);
        uint64_t extent = view->extents[i];
        ckpt_range range = ranges ? ranges[axis] : (ckpt_range){0, extent, 1};
        if (range.count > extent || !fits(&range, extent)) {
            ckpt__set_error(0,
                            "%" PRIu64 " indices from %" PRIu64 " in steps of %" PRId64
                            " do not fit axis %zu, which has %" PRIu64,
                            range.count, range.start, range.step, axis, extent);
            return ckpt__view_about(CKPT_EINVAL, view);
        }
        range.step = range.count > 1 ? range.step : 1;
        selection->ranges[i] = range;
        selection->count *= range.count;
    }
    return CKPT_OK;
}

static size_t stored_axis(const ckpt__selection *selection, size_t place)
{
    return selection->transposed ? selection->naxes - 1 - place : place;
}

static uint64_t count_at(const ckpt__selection *selection, size_t place)
{
    return selection->ranges[stored_axis(selection, place)].count;
}

static uint64_t cuts_of(const ckpt__batches *batches)
{
    return (count_at(&batches->whole, batches->axis) - 1) / batches->rows + 1;
}

void ckpt__batches_plan(const ckpt__selection *selection, size_t width, size_t bytes,
                        ckpt__batches *batches)
{
    *batches = (ckpt__batches){.whole = *selection, .axis = selection->naxes - 1};
    if (selection->count == 0)
        return;
    uint64_t room = bytes / MAX(1, width), row = 1;
    while (batches->axis > 0 && count_at(selection, batches->axis) <= room / row)
        row *= count_at(selection, batches->axis--);
    batches->rows = MAX(1, MIN(count_at(selection, batches->axis), room / row));
    batches->most = batches->rows * row;
    batches->count = cuts_of(batches);
    for (size_t place = 0; place < batches->axis; place++)
        batches->count *= count_at(selection, place);
}

static void narrow(ckpt__selection *batch, size_t place, uint64_t skipped, uint64_t most)
{
    ckpt_range *range = &batch->ranges[stored_axis(batch, place)];
    uint64_t count = range->count - skipped < most ? range->count - skipped : most;
    batch->count = batch->count / range->count * count;
    range->start += skipped * (uint64_t)range->step;
    range->count = count;
}

void ckpt__batch_at(const ckpt__batches *batches, uint64_t index, ckpt__selection *batch)
{
    *batch = batches->whole;
    narrow(batch, batches->axis, index % cuts_of(batches) * batches->rows, batches->rows);
    index /= cuts_of(batches);
    for (size_t place = batches->axis; place-- > 0; index /= count_at(&batches->whole, place))
        narrow(batch, place, index % count_at(&batches->whole, place), 1);
}
