/* Copies a selection out of the ranks' streams.
 *
 * What a piece gives is a nest of loops around a run of bytes, walked in rising order. Inner loops
 * whose gaps are too small to hold a chunk are read through a window; the others skip their gaps.
 * So only chunks that hold something wanted are fetched. */
#include <stdlib.h>
#include <string.h>

#include "reader/cover.h"
#include "reader/directory.h"
#include "reader/selection.h"

enum { WINDOW = 1 << 20, LONG_RUN = WINDOW / 4 };

typedef struct {
    uint64_t count, stride;
    ptrdiff_t out_stride;
} loop;

typedef struct {
    uint32_t rank;
    const ckpt__entry *entry;
    uint64_t offset, run;
    ptrdiff_t out_offset;
    size_t nloops;
    loop loops[CKPT_AXES_MAX + 1]; /* innermost first */
    ckpt__box box;                 /* which of the selection's indices, in rising order */
} nest;

static uint64_t steps_until(uint64_t first, uint64_t step, uint64_t count, uint64_t bound)
{
    uint64_t steps = bound > first ? (bound - first - 1) / step + 1 : 0;
    return steps < count ? steps : count;
}

static void add_loop(nest *plan, loop next)
{
    if (next.count == 1)
        return;
    if (plan->nloops == 0 && next.stride == plan->run && next.out_stride == (ptrdiff_t)plan->run)
        plan->run *= next.count;
    else
        plan->loops[plan->nloops++] = next;
}

static bool add_axis(nest *plan, const ckpt__share *share, size_t axis, const ckpt_range *range,
                     ptrdiff_t out_stride)
{
    bool falling = range->step < 0;
    uint64_t step = falling ? -(uint64_t)range->step : (uint64_t)range->step;
    uint64_t first = falling ? range->start - (range->count - 1) * step : range->start;
    uint64_t start = share->start[axis];
    uint64_t low = steps_until(first, step, range->count, start);
    uint64_t high = steps_until(first, step, range->count, start + share->extents[axis]);
    if (low >= high)
        return false;
    plan->box.low[axis] = low;
    plan->box.high[axis] = high;
    plan->offset += (first + low * step - start) * share->strides[axis];
    plan->out_offset += (ptrdiff_t)(falling ? range->count - 1 - low : low) * out_stride;
    add_loop(plan,
             (loop){high - low, step * share->strides[axis], falling ? -out_stride : out_stride});
    return true;
}

/* False if the piece holds nothing of the selection, which is not empty. */
static bool plan_nest(const ckpt_view *view, const ckpt__selection *selection, size_t piece,
                      nest *plan)
{
    ckpt__share share;
    ckpt__view_share(view, piece, &share);
    plan->rank = share.rank;
    plan->entry = &view->entries[piece];
    plan->offset = share.offset;
    plan->run = view->form.width;
    plan->out_offset = 0;
    plan->nloops = 0;
    uint64_t faster = 1;
    for (size_t i = view->naxes; i-- > 0;) {
        const ckpt_range *range = &selection->ranges[i];
        uint64_t apart = selection->transposed ? selection->count / faster / range->count : faster;
        if (!add_axis(plan, &share, i, range, (ptrdiff_t)(apart * view->form.width)))
            return false;
        faster *= range->count;
    }
    if (plan->nloops == 0)
        plan->loops[plan->nloops++] = (loop){1, plan->run};
    return true;
}

static uint64_t span_of(const nest *plan, size_t nloops)
{
    uint64_t span = plan->run;
    for (size_t i = 0; i < nloops; i++)
        span += (plan->loops[i].count - 1) * plan->loops[i].stride;
    return span;
}

bool ckpt__selection_span(const ckpt_view *view, const ckpt__selection *selection, size_t piece,
                          uint64_t *offset, uint64_t *bytes)
{
    nest plan;
    if (!plan_nest(view, selection, piece, &plan))
        return false;
    *offset = plan.offset;
    *bytes = span_of(&plan, plan.nloops);
    return *bytes > 0;
}

typedef struct {
    ckpt_snapshot *snapshot;
    const nest *plan;
    size_t dense;        /* how many inner loops are read through the window */
    uint64_t span, stop; /* the bytes that those span, and where their current turn ends */
    unsigned char *window;
    uint64_t start, end; /* of what it holds */
} walk;

static int fetch(const walk *self, uint64_t offset, size_t bytes, void *out)
{
    return ckpt__directory_read(self->snapshot, self->plan->rank, self->plan->entry, offset, bytes,
                                out);
}

static int move_window(walk *self, uint64_t offset)
{
    uint64_t farthest = (offset + WINDOW) / CKPT__CHUNK * CKPT__CHUNK;
    self->start = offset;
    self->end = self->stop < farthest ? self->stop : farthest;
    return fetch(self, offset, self->end - offset, self->window);
}

static inline void copy_sized(char *to, const unsigned char *from, loop row, size_t run)
{
    for (uint64_t i = 0; i < row.count; i++)
        memcpy(to + (ptrdiff_t)i * row.out_stride, from + i * row.stride, run);
}

static void copy_runs(char *to, const unsigned char *from, loop row, size_t run)
{
    if (run == 8)
        copy_sized(to, from, row, 8);
    else if (run == 4)
        copy_sized(to, from, row, 4);
    else
        copy_sized(to, from, row, run);
}

static int copy_row(walk *self, uint64_t offset, char *out)
{
    const uint64_t run = self->plan->run;
    loop row = self->plan->loops[0];
    for (uint64_t total = row.count, done = 0; done < total; done += row.count) {
        uint64_t at = offset + done * row.stride;
        int rc = at + run > self->end ? move_window(self, at) : CKPT_OK;
        if (rc < 0)
            return rc;
        row.count = steps_until(at, row.stride, total - done, self->end - run + 1);
        copy_runs(out + (ptrdiff_t)done * row.out_stride, self->window + (at - self->start), row,
                  run);
    }
    return CKPT_OK;
}

static int copy_loops(walk *self, size_t nloops, uint64_t offset, char *out)
{
    if (nloops == 0)
        return fetch(self, offset, self->plan->run, out);
    if (nloops == self->dense)
        self->stop = offset + self->span;
    if (nloops == 1 && self->dense)
        return copy_row(self, offset, out);
    const loop *outer = &self->plan->loops[nloops - 1];
    int rc = CKPT_OK;
    for (uint64_t i = 0; rc == CKPT_OK && i < outer->count; i++)
        rc = copy_loops(self, nloops - 1, offset + i * outer->stride,
                        out + (ptrdiff_t)i * outer->out_stride);
    return rc;
}

static int copy_nest(ckpt_snapshot *snapshot, const nest *plan, char *out)
{
    walk self = {.snapshot = snapshot, .plan = plan, .span = plan->run};
    while (plan->run < LONG_RUN && self.dense < plan->nloops && plan->loops[0].count > 1 &&
           plan->loops[self.dense].stride - self.span < CKPT__CHUNK)
        self.span = span_of(plan, ++self.dense);
    if (self.dense && !(self.window = malloc(self.span < WINDOW ? self.span : WINDOW)))
        return ckpt__no_memory();
    int rc = copy_loops(&self, plan->nloops, plan->offset, out + plan->out_offset);
    free(self.window);
    return rc;
}

static int find_gaps(const ckpt_view *view, const ckpt__selection *selection)
{
    ckpt__box wanted = {}, *boxes = reallocarray(nullptr, view->pieces, sizeof *boxes);
    const ckpt__box **list = reallocarray(nullptr, view->pieces, sizeof(const ckpt__box *));
    int rc = boxes && list ? CKPT_OK : ckpt__no_memory();
    size_t count = 0;
    nest plan;
    for (size_t i = 0; rc == CKPT_OK && i < view->pieces; i++)
        if (plan_nest(view, selection, i, &plan)) {
            boxes[count] = plan.box;
            list[count] = &boxes[count];
            count++;
        }
    for (size_t i = 0; i < view->naxes; i++)
        wanted.high[i] = selection->ranges[i].count;
    if (rc == CKPT_OK && !ckpt__covered(&wanted, view->naxes, list, count))
        rc = CKPT_GAPS;
    free(list);
    free(boxes);
    return rc;
}

int ckpt__selection_read(const ckpt_view *view, const ckpt__selection *selection, void *out)
{
    if (selection->count == 0 || view->form.width == 0)
        return CKPT_OK;
    int outcome = view->assembled ? find_gaps(view, selection) : CKPT_OK, rc = CKPT_OK;
    if (outcome < 0)
        return outcome;
    if (outcome == CKPT_GAPS)
        memset(out, 0, selection->count * view->form.width);
    nest plan;
    for (size_t i = view->pieces; rc == CKPT_OK && i-- > 0;) /* the lowest rank writes last */
        if (plan_nest(view, selection, i, &plan))
            rc = copy_nest(view->snapshot, &plan, out);
    return rc < 0 ? ckpt__view_about(rc, view) : outcome;
}
