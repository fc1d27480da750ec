#include "tools/common/print/rows.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

#include "libckpt/data/array.h"
#include "reader/ring.h"
#include "reader/selection.h"

/* The numbers that a thread takes at a time. Their text then stays in the cache, and a failed write
 * or an interruption is noticed soon. */
enum { PORTION = 1 << 14 };

/* Numbers that lie side by side in an element. */
typedef struct {
    uint64_t offset;
    ckpt__form form;
} run;

typedef struct {
    printer *out;
    rows_fn *visit;
    void *context;
    size_t element_size;
    run *runs;
    size_t run_count;
    uint64_t numbers; /* in an element. Those of one that has more than a portion are not listed */
    size_t portion;   /* in elements */
    numeral *numerals[CKPT__RING_SLOTS];
    const char *batch;
    size_t batch_count;
} walk;

static int list_runs(walk *self, ckpt__form form, uint64_t offset);

static int list_fields(walk *self, const ckpt_type *type, uint64_t offset)
{
    int rc = CKPT_OK;
    for (size_t i = 0; rc == CKPT_OK && i < ckpt__type_members(type); i++) {
        ckpt__member member = ckpt__type_member(type, i);
        rc = list_runs(self, member.form, offset + member.offset);
    }
    return rc;
}

static int list_runs(walk *self, ckpt__form form, uint64_t offset)
{
    int rc = CKPT_OK;
    if (form.kind == CKPT__CLASS_STRUCT && form.width)
        for (uint64_t i = 0; rc == CKPT_OK && i < form.count && self->numbers <= PORTION; i++)
            rc = list_fields(self, form.element, offset + i * form.width);
    if (form.kind == CKPT__CLASS_COMPLEX) {
        uint64_t parts = 2 * form.count;
        form = numeral_part(&form);
        form.count = parts;
    }
    if (!numeral_suits(&form))
        return rc;
    if (ckpt__grow(&self->runs, self->run_count, sizeof *self->runs) < 0)
        return CKPT_ENOMEM;
    self->runs[self->run_count++] = (run){offset, form};
    self->numbers += form.count;
    return CKPT_OK;
}

static int prepare(walk *self, const pick *found)
{
    int rc = found->count ? list_runs(self, ckpt__type_form(found->info.type), 0) : CKPT_OK;
    self->portion = MAX(1, PORTION / MAX(1, self->numbers));
    if (rc < 0 || self->numbers == 0 || self->numbers > PORTION)
        return rc;
    for (size_t i = 0; i < CKPT__RING_SLOTS; i++)
        if (!(self->numerals[i] = malloc(PORTION * sizeof(numeral))))
            return ckpt__no_memory();
    return CKPT_OK;
}

static size_t portion_count(const walk *self, uint64_t portion)
{
    return MIN(self->portion, self->batch_count - portion * self->portion);
}

static const char *portion_start(const walk *self, uint64_t portion)
{
    return self->batch + portion * self->portion * self->element_size;
}

static void make_numerals(void *context, uint64_t portion, size_t slot)
{
    const walk *self = context;
    const char *elements = portion_start(self, portion);
    numeral *column = self->numerals[slot];
    for (const run *each = self->runs; each < self->runs + self->run_count; each++)
        for (uint64_t i = 0; i < each->form.count; i++)
            numerals_make(column++, self->numbers, &each->form,
                          elements + each->offset + i * each->form.width, self->element_size,
                          portion_count(self, portion));
}

static int visit_batch(walk *self, uint64_t position)
{
    uint64_t portions = (self->batch_count - 1) / self->portion + 1;
    bool ahead = *self->numerals;
    ckpt__ring ring;
    ckpt__ring_start(&ring, ahead ? portions : 0, make_numerals, self);
    int rc = CKPT_OK;
    for (uint64_t i = 0; rc == CKPT_OK && i < portions; i++) {
        self->out->ready = ahead ? self->numerals[ckpt__ring_await(&ring, i)] : nullptr;
        rc = self->visit(self->context, portion_start(self, i), portion_count(self, i),
                         position + i * self->portion);
        if (rc == CKPT_OK && ferror(self->out->stream))
            rc = ckpt__fail_errno(CKPT_EIO, errno, "cannot write the output");
    }
    self->out->ready = nullptr;
    ckpt__ring_stop(&ring);
    return rc;
}

static int visit_batches(walk *self, const pick *found)
{
    ckpt_cursor *cursor;
    const void *elements;
    int outcome = CKPT_OK, rc = ckpt__cursor_open_rows(found->view, found->ranges, &cursor);
    for (uint64_t position = 0;
         rc >= 0 && (rc = ckpt_cursor_next(cursor, &elements, &self->batch_count)) >= 0 &&
         self->batch_count;
         position += self->batch_count) {
        outcome = rc ? rc : outcome;
        self->batch = elements;
        rc = visit_batch(self, position);
    }
    ckpt_cursor_close(cursor);
    return rc < 0 ? rc : outcome;
}

int rows_walk(const pick *found, printer *out, rows_fn *visit, void *context)
{
    walk self = {out, visit, context, found->info.element_size};
    int rc = prepare(&self, found);
    if (rc == CKPT_OK)
        rc = visit_batches(&self, found);
    for (size_t i = 0; i < CKPT__RING_SLOTS; i++)
        free(self.numerals[i]);
    free(self.runs);
    return rc;
}

void rows_index(const pick *found, uint64_t position, uint64_t *index)
{
    for (size_t i = found->info.ndims; i-- > 0; position /= found->ranges[i].count) {
        const ckpt_range *range = &found->ranges[i];
        index[i] = range->start + position % range->count * (uint64_t)range->step;
    }
}
