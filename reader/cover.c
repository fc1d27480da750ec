#include "reader/cover.h"

static bool meet(const ckpt__box *a, const ckpt__box *b, size_t naxes)
{
    for (size_t i = 0; i < naxes; i++)
        if (a->low[i] >= b->high[i] || b->low[i] >= a->high[i])
            return false;
    return true;
}

/* Moves those that meet `wanted` to the front, and counts them. */
static size_t keep_meeting(const ckpt__box *wanted, size_t naxes, const ckpt__box **boxes,
                           size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        const ckpt__box *box = boxes[i];
        if (meet(wanted, box, naxes)) {
            boxes[i] = boxes[kept];
            boxes[kept++] = box;
        }
    }
    return kept;
}

static bool half_covered(ckpt__box *wanted, uint64_t *side, uint64_t cut, size_t naxes,
                         const ckpt__box **boxes, size_t count)
{
    uint64_t before = *side;
    *side = cut;
    bool covered = ckpt__covered(wanted, naxes, boxes, count);
    *side = before;
    return covered;
}

/* Cuts `wanted` along a face of some box, until one box holds each part. The box is picked by a
 * hash, so that, as in quicksort, no order of the ranks makes the work quadratic. */
bool ckpt__covered(ckpt__box *wanted, size_t naxes, const ckpt__box **boxes, size_t count)
{
    count = keep_meeting(wanted, naxes, boxes, count);
    if (count == 0)
        return false;
    const ckpt__box *pivot = boxes[(count * UINT64_C(0x9e3779b97f4a7c15) >> 32) % count];
    for (size_t i = 0; i < naxes; i++) {
        uint64_t cut = pivot->low[i] > wanted->low[i] ? pivot->low[i] : pivot->high[i];
        if (cut < wanted->high[i])
            return half_covered(wanted, &wanted->high[i], cut, naxes, boxes, count) &&
                   half_covered(wanted, &wanted->low[i], cut, naxes, boxes, count);
    }
    return true;
}
