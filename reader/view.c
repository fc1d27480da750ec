/* Opening a region: which ranks' entries make it up, and as what array. */
#include "reader/view.h"

#include <stdatomic.h>
#include <stdckdint.h>
#include <stdlib.h>
#include <string.h>

#include "reader/directory.h"

/* Larger fixed parameters are not compared between ranks just to open them. */
enum { FIXED_COMPARED_MAX = 4096 };

static bool same_field_order(const ckpt_type *a, const ckpt_type *b)
{
    for (size_t i = 0; i < ckpt__type_members(a); i++) {
        ckpt__member x = ckpt__type_member(a, i), y = ckpt__type_member(b, i);
        if (strcmp(x.name, y.name) != 0 || !same_field_order(x.form.element, y.form.element))
            return false;
    }
    return true;
}

bool ckpt__same_packing(const ckpt_type *a, const ckpt_type *b)
{
    return a == b || (ckpt__type_adapt(a, b, nullptr) == CKPT_OK && same_field_order(a, b));
}

static bool same_array(const ckpt__entry *a, const ckpt__entry *b)
{
    return a->spread == CKPT__BLOCK && b->spread == CKPT__BLOCK && a->ndims == b->ndims &&
           a->order == b->order && !memcmp(a->global, b->global, a->ndims * sizeof *a->global) &&
           ckpt__same_packing(a->type, b->type) &&
           ckpt_type_size(a->type) == ckpt_type_size(b->type);
}

static bool forms_one_array(const ckpt_view *view)
{
    for (size_t i = 0; i < view->pieces; i++)
        if (!same_array(view->entries, &view->entries[i]))
            return false;
    return true;
}

static bool is_one_parameter(const ckpt_view *view)
{
    unsigned char first[FIXED_COMPARED_MAX], other[FIXED_COMPARED_MAX];
    for (size_t i = 0; i < view->pieces; i++) {
        const ckpt__entry *entry = &view->entries[i];
        if (entry->kind != CKPT__FIXED || entry->bytes != view->entries->bytes ||
            entry->bytes > sizeof first ||
            store_reader_read(view->snapshot->reader, view->ranks[i], entry->offset, entry->bytes,
                              i ? other : first) < 0 ||
            (i && memcmp(first, other, entry->bytes) != 0))
            return false;
    }
    return true;
}

static bool is_shared(const ckpt_view *view)
{
    for (size_t i = 0; i < view->pieces; i++)
        if (view->entries[i].spread != CKPT__SHARED)
            return false;
    return true;
}

static void choose_all_ranks(ckpt_view *view)
{
    view->assembled = forms_one_array(view);
    if (view->assembled || view->pieces == 1)
        return;
    if (is_shared(view) || is_one_parameter(view)) {
        view->pieces = 1;
        return;
    }
    view->per_rank = true;
    for (size_t i = 1; i < view->pieces; i++)
        view->mixed |= view->entries[i].kind != view->entries->kind ||
                       ckpt__type_adapt(view->entries->type, view->entries[i].type, nullptr) < 0;
}

static void keep_piece(ckpt_view *view, size_t piece)
{
    view->entries += piece;
    view->ranks += piece;
    view->pieces = 1;
    view->one_rank = true;
    view->assembled = view->per_rank = view->mixed = false;
}

static int choose_rank(ckpt_view *view, const char *name, uint32_t rank)
{
    size_t at = 0;
    while (at < view->pieces && view->ranks[at] != rank)
        at++;
    if (at == view->pieces)
        return ckpt__fail(CKPT_ENOENT, "rank %u of %s has no region \"%s\"; rank %u has", rank,
                          view->snapshot->title, name, *view->ranks);
    keep_piece(view, view->entries[at].spread == CKPT__SHARED ? 0 : at);
    return CKPT_OK;
}

static uint64_t elements_in(const ckpt__entry *entry)
{
    return entry->kind == CKPT__ARRAY ? entry->count * ckpt__type_form(entry->type).count
                                      : entry->bytes;
}

static uint64_t elements_held(const ckpt_view *view)
{
    uint64_t count = 0;
    for (size_t i = 0; i < view->pieces; i++)
        count += elements_in(&view->entries[i]);
    return count;
}

static bool has_shape(const ckpt_view *view)
{
    return view->entries->kind == CKPT__ARRAY && view->entries->ndims && !view->per_rank;
}

/* Steps into `form.count` elements that lie side by side. */
static int descend(ckpt_view *view, ckpt__form form)
{
    view->form = (ckpt__form){form.element, 1, form.kind, form.width};
    if (form.count == 1)
        return CKPT_OK;
    if (view->naxes == CKPT_AXES_MAX)
        return ckpt__fail(CKPT_ELIMIT, "it would have more than %d axes", CKPT_AXES_MAX);
    view->strides[view->naxes] = form.width;
    view->extents[view->naxes++] = form.count;
    return CKPT_OK;
}

static int count_elements(ckpt_view *view)
{
    bool overflow = false, empty = false;
    view->count = 1;
    for (size_t i = 0; i < view->naxes; i++) {
        overflow |=
            ckd_mul(&view->count, view->count, view->extents[i]) || view->extents[i] > INT64_MAX;
        empty |= view->extents[i] == 0;
    }
    if (!empty && (overflow || view->count > INT64_MAX / (view->form.width | 1)))
        return ckpt__fail(CKPT_ELIMIT, "the array takes 2^63 bytes or more; read it rank by rank");
    return CKPT_OK;
}

static int give_axes(ckpt_view *view)
{
    const ckpt__entry *entry = view->entries;
    ckpt__form cell = ckpt__type_form(entry->kind == CKPT__ARRAY ? entry->type : CKPT_BYTE);
    if (has_shape(view)) {
        const uint64_t *extents = view->assembled ? entry->global : entry->shape;
        view->order = entry->order;
        view->naxes = entry->ndims;
        for (uint32_t i = 0; i < entry->ndims; i++)
            view->extents[i] = extents[ckpt__axis(entry, i)];
    } else {
        view->naxes = cell.count = 1;
        view->extents[0] = elements_held(view);
    }
    view->cell_axes = view->naxes;
    view->cell_bytes = cell.count * cell.width;
    int rc = descend(view, cell);
    return rc < 0 ? rc : count_elements(view);
}

static int fill_view(ckpt_view *view, const char *name, int rank)
{
    int rc = ckpt__directory_holders(view->snapshot, name, &view->holders);
    if (rc == CKPT_ENOENT || (rc == CKPT_OK && !view->holders.count))
        return ckpt__fail(CKPT_ENOENT, "%s has no region \"%s\"", view->snapshot->title, name);
    if (rc < 0)
        return rc;
    view->entries = view->holders.entries;
    view->ranks = view->holders.ranks;
    view->pieces = view->holders.count;
    if (rank == CKPT_ALL_RANKS)
        choose_all_ranks(view);
    else if ((rc = choose_rank(view, name, (uint32_t)rank)) < 0)
        return rc;
    if (*view->ranks && view->entries->spread == CKPT__SHARED && !view->per_rank)
        return ckpt__fail(CKPT_ENOENT, "%s: \"%s\" is shared, but rank 0 did not store it",
                          view->snapshot->title, name);
    return ckpt__view_about(give_axes(view), view);
}

static int conclude_open(int rc, ckpt_view *made, ckpt_view **view)
{
    if (rc < 0)
        ckpt_view_close(made);
    else
        *view = made;
    return rc;
}

int ckpt_view_open(ckpt_snapshot *snapshot, const char *name, int rank, ckpt_view **view)
{
    if (view)
        *view = nullptr;
    if (!snapshot || !name || !view)
        return ckpt__null_argument();
    int rc = ckpt__check_rank(snapshot, rank);
    if (rc < 0)
        return rc;
    ckpt_view *made = calloc(1, sizeof *made);
    if (!made)
        return ckpt__no_memory();
    atomic_init(&made->references, 1);
    atomic_fetch_add(&snapshot->references, 1);
    made->snapshot = snapshot;
    return conclude_open(fill_view(made, name, rank), made, view);
}

static int explain_no_field(const ckpt_view *view, const char *field)
{
    char type[CKPT__TYPE_TEXT];
    return ckpt__fail(CKPT_ENOENT, "there is no field \"%s\" in %s", field,
                      ckpt__form_text(view->form, type));
}

/* A field's own name may hold dots, so the longest name that fits is taken. */
static int enter_field(ckpt_view *view, const char *field)
{
    ckpt__member best = {.name = ""};
    for (size_t i = 0; i < ckpt__type_members(view->form.element); i++) {
        ckpt__member member = ckpt__type_member(view->form.element, i);
        size_t length = strlen(member.name);
        if (length > strlen(best.name) && strncmp(field, member.name, length) == 0 &&
            (field[length] == '\0' || field[length] == '.'))
            best = member;
    }
    if (!*best.name)
        return explain_no_field(view, field);
    const char *rest = field + strlen(best.name);
    view->field_offset += best.offset;
    int rc = descend(view, best.form);
    return rc < 0 ? rc : *rest ? enter_field(view, rest + 1) : count_elements(view);
}

/* A copy that borrows the holders, or nullptr. */
static ckpt_view *derive(const ckpt_view *view)
{
    ckpt_view *made = malloc(sizeof *made);
    if (!made)
        return nullptr;
    size_t head = offsetof(ckpt_view, snapshot); /* other threads may be counting references */
    memcpy((char *)made + head, (const char *)view + head, sizeof *made - head);
    atomic_init(&made->references, 1);
    made->whole = ckpt__view_retain(view->whole ? view->whole : view);
    return made;
}

int ckpt__view_piece(const ckpt_view *view, size_t piece, ckpt_view **part)
{
    *part = nullptr;
    ckpt_view *made = derive(view);
    if (!made)
        return ckpt__no_memory();
    keep_piece(made, piece);
    return conclude_open(ckpt__view_about(give_axes(made), view), made, part);
}

int ckpt_view_field(const ckpt_view *view, const char *field, ckpt_view **part)
{
    if (part)
        *part = nullptr;
    if (!field || !part)
        return ckpt__null_argument();
    int rc = ckpt__view_readable(view);
    if (rc < 0)
        return rc;
    ckpt_view *made = derive(view);
    if (!made)
        return ckpt__no_memory();
    return conclude_open(ckpt__view_about(enter_field(made, field), view), made, part);
}

ckpt_view *ckpt__view_retain(const ckpt_view *view)
{
    ckpt_view *counted = (ckpt_view *)view;
    atomic_fetch_add(&counted->references, 1);
    return counted;
}

void ckpt_view_close(ckpt_view *view)
{
    if (!view || atomic_fetch_sub(&view->references, 1) > 1)
        return;
    if (view->whole) {
        ckpt_view_close(view->whole);
    } else {
        ckpt__holders_clear(&view->holders);
        ckpt_snapshot_close(view->snapshot);
    }
    free(view);
}

void ckpt__view_share(const ckpt_view *view, size_t piece, ckpt__share *share)
{
    const ckpt__entry *entry = &view->entries[piece];
    uint64_t stride = view->cell_bytes;
    share->rank = view->ranks[piece];
    share->offset = entry->offset + view->field_offset;
    for (size_t i = view->naxes; i-- > 0;) {
        bool placed = view->assembled && i < view->cell_axes;
        share->start[i] = placed ? entry->start[ckpt__axis(entry, (uint32_t)i)] : 0;
        share->extents[i] =
            placed ? entry->shape[ckpt__axis(entry, (uint32_t)i)] : view->extents[i];
        share->strides[i] = i < view->cell_axes ? stride : view->strides[i];
        stride *= i < view->cell_axes ? share->extents[i] : 1;
    }
}
