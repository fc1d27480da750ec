#include "store/codec/stats.h"

enum { SMALL_STRUCT = 512 }; /* up to this size, arrays of structs are scanned a field at a time */

typedef struct {
    const unsigned char *data;
    uint64_t start, end; /* in the region */
} piece;

ckpt__form store_form_of(const ckpt__entry *entry)
{
    return ckpt__type_form(entry->kind == CKPT__ARRAY ? entry->type : CKPT_BYTE);
}

/* Of width 0 for what is no number. */
static store_scalar scalar_of(const ckpt__form *form)
{
    static const uint64_t infinities[] = {[2] = 0x7c00, [4] = 0x7f800000, [8] = 0x7ffULL << 52};
    switch (form->kind) {
    case CKPT__CLASS_BOOL:
    case CKPT__CLASS_UNSIGNED:
        return (store_scalar){form->width, false, 0};
    case CKPT__CLASS_SIGNED:
        return (store_scalar){form->width, true, 0};
    case CKPT__CLASS_FLOAT:
        return (store_scalar){form->width, true, infinities[form->width]};
    case CKPT__CLASS_BFLOAT:
        return (store_scalar){2, true, 0x7f80};
    case CKPT__CLASS_COMPLEX:
        return (store_scalar){form->width / 2, true, infinities[form->width / 2]};
    default:
        return (store_scalar){};
    }
}

store_elements store_elements_of(const ckpt__entry *entry)
{
    ckpt__form form = store_form_of(entry);
    store_scalar scalar = scalar_of(&form);
    store_range_kind range = scalar.infinity    ? STORE_REAL
                             : scalar.is_signed ? STORE_SIGNED
                                                : STORE_UNSIGNED;
    bool ordered = scalar.width && form.kind != CKPT__CLASS_COMPLEX;
    return (store_elements){form, scalar, ordered ? range : STORE_NO_RANGE, store_best_kernels()};
}

/* Of the scalars in [start, end) of the region. */
static store_tally tally_scalars(store_scalar scalar, uint64_t start, uint64_t end, const piece *in)
{
    if (start < in->start)
        start += roundup(in->start - start, scalar.width);
    end = MIN(end, in->end);
    if (end < start + scalar.width)
        return STORE_EMPTY_TALLY;
    size_t count = (end - start) / scalar.width;
    return store_best_kernels()->tally(in->data + (start - in->start), count, scalar);
}

typedef struct {
    const unsigned char *data;
    size_t count, stride;
    uint64_t nans;
} struct_scan;

static inline uint64_t strided_nans(const unsigned char *data, const struct_scan *scan,
                                    size_t width, uint64_t infinity)
{
    uint64_t nans = 0, magnitude = UINT64_MAX >> (65 - 8 * width);
    for (size_t i = 0; i < scan->count; i++) {
        uint64_t word = 0;
        memcpy(&word, data + i * scan->stride, width);
        nans += (word & magnitude) > infinity;
    }
    return nans;
}

static int scan_leaf(void *context, const ckpt__leaf *leaf)
{
    struct_scan *scan = context;
    store_scalar scalar = scalar_of(&leaf->form);
    for (uint64_t repeat = 0; scalar.infinity && repeat < leaf->repeats; repeat++) {
        const unsigned char *at = scan->data + ckpt__leaf_offset(leaf, repeat);
        const unsigned char *end = at + leaf->form.count * leaf->form.width;
        for (; at < end; at += scalar.width)
            scan->nans += scalar.width == 8   ? strided_nans(at, scan, 8, scalar.infinity)
                          : scalar.width == 4 ? strided_nans(at, scan, 4, scalar.infinity)
                                              : strided_nans(at, scan, 2, scalar.infinity);
    }
    return 0;
}

static uint64_t count_nans(const ckpt__form *form, uint64_t start, uint64_t end, const piece *in);

static uint64_t nans_in_struct(const ckpt_type *type, uint64_t start, const piece *in)
{
    uint64_t nans = 0;
    for (size_t i = 0, count = ckpt__type_members(type); i < count; i++) {
        ckpt__member member = ckpt__type_member(type, i);
        uint64_t at = start + member.offset;
        if (at >= in->end)
            break;
        nans += count_nans(&member.form, at, at + member.form.count * member.form.width, in);
    }
    return nans;
}

/* In the elements that fill [start, end) of the region. */
static uint64_t count_nans(const ckpt__form *form, uint64_t start, uint64_t end, const piece *in)
{
    store_scalar scalar = scalar_of(form);
    if (scalar.width && scalar.infinity)
        return tally_scalars(scalar, start, end, in).nans;
    if (form->kind != CKPT__CLASS_STRUCT || !form->width)
        return 0;
    if (start < in->start)
        start += (in->start - start) / form->width * form->width;
    end = MIN(end, in->end);
    uint64_t nans = 0;
    while (start < end) {
        size_t whole = start >= in->start ? (end - start) / form->width : 0;
        if (whole > 1 && form->width <= SMALL_STRUCT) {
            struct_scan scan = {in->data + (start - in->start), whole, form->width, 0};
            ckpt__type_leaves(form->element, scan_leaf, &scan);
            nans += scan.nans;
            start += whole * form->width;
        } else {
            nans += nans_in_struct(form->element, start, in);
            start += form->width;
        }
    }
    return nans;
}

store_tally store_tally_of(const ckpt__form *form, uint64_t offset, const unsigned char *data,
                           size_t bytes)
{
    piece in = {data, offset, offset + bytes};
    store_scalar scalar = scalar_of(form);
    if (scalar.width && form->kind != CKPT__CLASS_COMPLEX)
        return tally_scalars(scalar, 0, in.end, &in);
    store_tally tally = STORE_EMPTY_TALLY;
    tally.nans = count_nans(form, 0, in.end, &in);
    return tally;
}

store_tally store_tally_whole(const store_elements *elements, const unsigned char *data,
                              size_t bytes)
{
    if (elements->range == STORE_NO_RANGE)
        return store_tally_of(&elements->form, 0, data, bytes);
    size_t count = bytes >> __builtin_ctzll(elements->scalar.width);
    return elements->kernels->tally(data, count, elements->scalar);
}

void store_tally_add(store_tally *sum, const store_tally *more)
{
    sum->min = MIN(sum->min, more->min);
    sum->max = MAX(sum->max, more->max);
    sum->nans += more->nans;
}

uint64_t store_seam_nans(const ckpt__form *form, uint64_t offset, uint64_t end,
                         const store_seam *seam)
{
    size_t before = STORE_SEAM_SIDE, after = MIN(STORE_SEAM_SIDE, end - offset);
    return store_tally_of(form, offset - before, seam->bytes, before + after).nans -
           store_tally_of(form, offset - before, seam->bytes, before).nans -
           store_tally_of(form, offset, seam->bytes + before, after).nans;
}

store_number store_number_of(const store_elements *elements, int64_t key)
{
    const ckpt__form *form = &elements->form;
    uint64_t sign = (uint64_t)1 << (8 * form->width - 1);
    if (elements->range == STORE_SIGNED)
        return (store_number){.i = key};
    if (elements->range == STORE_UNSIGNED)
        return (store_number){.u = (uint64_t)key + sign};
    uint64_t bits = (uint64_t)key ^ ((uint64_t)(key >> 63) & (sign - 1));
    if (form->width == sizeof(double))
        return (store_number){.u = bits};
    return (store_number){.real = ckpt__scalar_to_double(form->kind, form->width, &bits)};
}
