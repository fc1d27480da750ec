#include "tools/common/rows.h"

#include <errno.h>

#include "reader/selection.h"

/* Text is slow to make, so a failed write or an interruption is noticed within a batch too. */
enum { PORTION = 1 << 16 };

static int visit_batch(const pick *found, FILE *out, rows_fn *visit, void *context,
                       const char *elements, size_t count, uint64_t position)
{
    int rc = CKPT_OK;
    for (size_t done = 0; rc == CKPT_OK && done < count; done += PORTION) {
        rc = visit(context, elements + done * found->info.element_size,
                   count - done < PORTION ? count - done : PORTION, position + done);
        if (rc == CKPT_OK && ferror(out))
            rc = ckpt__fail_errno(CKPT_EIO, errno, "cannot write the output");
    }
    return rc;
}

int rows_walk(const pick *found, FILE *out, rows_fn *visit, void *context)
{
    ckpt_cursor *cursor;
    const void *elements;
    size_t count;
    int outcome = CKPT_OK, rc = ckpt__cursor_open_rows(found->view, found->ranges, &cursor);
    for (uint64_t position = 0;
         rc >= 0 && (rc = ckpt_cursor_next(cursor, &elements, &count)) >= 0 && count;
         position += count) {
        outcome = rc ? rc : outcome;
        rc = visit_batch(found, out, visit, context, elements, count, position);
    }
    ckpt_cursor_close(cursor);
    return rc < 0 ? rc : outcome;
}

void rows_index(const pick *found, uint64_t position, uint64_t *index)
{
    for (size_t i = found->info.ndims; i-- > 0; position /= found->ranges[i].count) {
        const ckpt_range *range = &found->ranges[i];
        index[i] = range->start + position % range->count * (uint64_t)range->step;
    }
}
