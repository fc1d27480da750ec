#include "reader/tally.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "reader/leaves.h"

/* Each field is a pass over the elements, so as many are taken at a time as the cache holds. */
static constexpr size_t CACHED = 1 << 17;

/* `count` places, `stride` bytes apart. */
typedef struct {
    const char *first;
    size_t stride, count;
} places;

static void add_real(ckpt_stats *stats, double value)
{
    if (isnan(value))
        stats->nans++;
    else
        ckpt__stats_widen(stats, CKPT_NUMBER_REAL, (ckpt_number){.real = value});
}

static void add_scalar(ckpt_stats *stats, const ckpt__form *form, const char *packed)
{
    if (form->kind >= CKPT__CLASS_FLOAT) {
        ckpt__point point = ckpt__scalar_point(form, packed);
        if (form->kind == CKPT__CLASS_COMPLEX)
            stats->nans += (isnan(point.real) ? 1U : 0U) + (isnan(point.imaginary) ? 1U : 0U);
        else
            add_real(stats, point.real);
        return;
    }
    ckpt_number number = {.u = ckpt__scalar_bits(packed, form->width)};
    uint64_t sign = form->kind == CKPT__CLASS_SIGNED ? UINT64_C(1) << (8 * form->width - 1) : 0;
    number.u = (number.u ^ sign) - sign;
    ckpt__stats_widen(stats, sign ? CKPT_NUMBER_SIGNED : CKPT_NUMBER_UNSIGNED, number);
}

/* Another rank may have declared the same fields in another order. */
static ckpt__member stored_member(const ckpt_type *stored, const char *name, size_t likely)
{
    size_t count = ckpt__type_members(stored);
    ckpt__member member = ckpt__type_member(stored, likely);
    for (size_t i = 0; i < count && strcmp(member.name, name) != 0; i++)
        member = ckpt__type_member(stored, i);
    return member;
}

static void add_values(ckpt__tally *tally, const ckpt_type *shown, ckpt__form stored, places at);

static void add_structs(ckpt__tally *tally, const ckpt_type *shown, const ckpt_type *stored,
                        places at)
{
    tally->stats.nans = 0;
    for (size_t i = 0; i < tally->count; i++) {
        ckpt__member wanted = ckpt__type_member(shown, i);
        ckpt__member found = stored_member(stored, wanted.name, i);
        add_values(&tally->fields[i], wanted.form.element, found.form,
                   (places){at.first + found.offset, at.stride, at.count});
        tally->stats.nans += tally->fields[i].stats.nans;
    }
}

static void add_values(ckpt__tally *tally, const ckpt_type *shown, ckpt__form stored, places at)
{
    if (stored.kind < CKPT__CLASS_BOOL || !stored.width)
        return;
    for (uint64_t i = 0; i < stored.count; i++, at.first += stored.width)
        if (stored.kind == CKPT__CLASS_STRUCT)
            add_structs(tally, shown, stored.element, at);
        else
            for (size_t k = 0; k < at.count; k++)
                add_scalar(&tally->stats, &stored, at.first + k * at.stride);
}

static int add_piece(ckpt__tally *tally, const ckpt_view *view, size_t piece)
{
    ckpt_view *part;
    ckpt_cursor *cursor = nullptr;
    const void *elements;
    size_t count, width = view->form.width, cached = CACHED / width + 1;
    int rc = ckpt__view_piece(view, piece, &part);
    if (rc == CKPT_OK)
        rc = ckpt_cursor_open(part, nullptr, &cursor);
    while (rc == CKPT_OK && (rc = ckpt_cursor_next(cursor, &elements, &count)) == CKPT_OK && count)
        for (size_t done = 0; done < count; done += cached)
            add_structs(
                tally, view->form.element, part->form.element,
                (places){(const char *)elements + done * width, width, MIN(cached, count - done)});
    ckpt_cursor_close(cursor);
    ckpt_view_close(part);
    return rc;
}

static int make_fields(ckpt__tally *tally, const ckpt_type *type)
{
    size_t count = ckpt__type_members(type);
    if (count && !(tally->fields = calloc(count, sizeof *tally->fields)))
        return ckpt__no_memory();
    tally->count = count;
    int rc = CKPT_OK;
    for (size_t i = 0; rc == CKPT_OK && i < count; i++)
        rc = make_fields(&tally->fields[i], ckpt__type_member(type, i).form.element);
    return rc;
}

int ckpt__view_tally(const ckpt_view *view, ckpt__tally *tally)
{
    *tally = (ckpt__tally){};
    int rc = make_fields(tally, view->form.element);
    for (size_t i = 0; rc == CKPT_OK && view->form.width && i < view->pieces; i++)
        rc = add_piece(tally, view, i);
    return rc;
}

void ckpt__tally_clear(ckpt__tally *tally)
{
    for (size_t i = 0; i < tally->count; i++)
        ckpt__tally_clear(&tally->fields[i]);
    free(tally->fields);
    *tally = (ckpt__tally){};
}
