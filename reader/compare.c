/* Compares two views batch by batch, and reads only the batches whose chunks' hashes differ. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "libckpt/data/sized.h"
#include "reader/leaves.h"
#include "reader/selection.h"

enum { BATCH = 1 << 20, HASHES = 32 };

typedef struct {
    const ckpt_view *views[2];
    ckpt__leaf_list lists[2];
    char *elements[2];
    double absolute, relative;
    bool same_packing, same_pieces;
    uint64_t first, largest_at; /* positions */
    ckpt_difference found;
} comparison;

static int check_alike(const ckpt_view *a, const ckpt_view *b)
{
    char x[CKPT__SHAPE_TEXT], y[CKPT__SHAPE_TEXT];
    if (ckpt__type_adapt(a->form.element, b->form.element, nullptr) < 0)
        return ckpt__fail(CKPT_EMISMATCH, "the types differ: %s and %s",
                          ckpt__form_text(a->form, x), ckpt__form_text(b->form, y));
    if (strcmp(ckpt__view_shape_text(a, x), ckpt__view_shape_text(b, y)) != 0)
        return ckpt__fail(CKPT_EMISMATCH, "the shapes differ: %s and %s", x, y);
    if (a->naxes > 1 && a->order != b->order)
        return ckpt__fail(CKPT_EMISMATCH, "one is in C order, and one in Fortran order");
    return CKPT_OK;
}

/* ---- Hashes ---- */

/* Whether each element lies at the same place in the same chunk of the same piece. */
static bool lie_alike(const ckpt_view *a, const ckpt_view *b)
{
    size_t size = a->naxes * sizeof(uint64_t);
    for (size_t i = 0; a->pieces == b->pieces && i < a->pieces; i++) {
        ckpt__share x, y;
        ckpt__view_share(a, i, &x);
        ckpt__view_share(b, i, &y);
        if (x.offset % CKPT__CHUNK != y.offset % CKPT__CHUNK ||
            memcmp(x.start, y.start, size) != 0 || memcmp(x.extents, y.extents, size) != 0 ||
            memcmp(x.strides, y.strides, size) != 0)
            return false;
    }
    return a->pieces == b->pieces;
}

/* These three return 1 if all hashes are equal, 0 if not, or an error. */
static int some_hashes_match(const comparison *self, size_t piece, const uint64_t *firsts,
                             uint64_t done, size_t count)
{
    store_chunk_info chunks[2][HASHES];
    for (size_t side = 0; side < 2; side++) {
        const ckpt_view *view = self->views[side];
        int rc = store_reader_chunks(view->snapshot->reader, view->ranks[piece],
                                     firsts[side] + done, count, chunks[side]);
        if (rc < 0)
            return ckpt__view_about(rc, view);
    }
    for (size_t i = 0; i < count; i++)
        if (chunks[0][i].bytes != chunks[1][i].bytes ||
            memcmp(chunks[0][i].hash, chunks[1][i].hash, STORE_HASH_BYTES) != 0)
            return 0;
    return 1;
}

static int piece_hashes_match(const comparison *self, const ckpt__selection *batch, size_t piece)
{
    uint64_t offset, bytes, firsts[2];
    for (size_t side = 0; side < 2; side++) {
        if (!ckpt__selection_span(self->views[side], batch, piece, &offset, &bytes))
            return 1;
        firsts[side] = offset / CKPT__CHUNK;
    }
    uint64_t count = (offset % CKPT__CHUNK + bytes - 1) / CKPT__CHUNK + 1;
    int rc = 1;
    for (uint64_t done = 0; rc == 1 && done < count; done += HASHES)
        rc = some_hashes_match(self, piece, firsts, done,
                               count - done < HASHES ? count - done : HASHES);
    return rc;
}

static int hashes_match(const comparison *self, const ckpt__selection *batch)
{
    int rc = self->same_pieces;
    for (size_t i = 0; rc == 1 && i < self->views[0]->pieces; i++)
        rc = piece_hashes_match(self, batch, i);
    return rc;
}

/* ---- Values. A distance below 0 means equal. ---- */

/* Doubles would round 64-bit integers before they are subtracted. */
static double wide_distance(ckpt__class kind, const char *a, const char *b)
{
    uint64_t x, y;
    memcpy(&x, a, sizeof x);
    memcpy(&y, b, sizeof y);
    bool below = kind == CKPT__CLASS_SIGNED ? (int64_t)x < (int64_t)y : x < y;
    return (double)(below ? y - x : x - y);
}

static double part_distance(double a, double b)
{
    return a == b || (isnan(a) && isnan(b)) ? 0 : isnan(a) || isnan(b) ? INFINITY : fabs(a - b);
}

static double magnitude(double real, double imaginary)
{
    return imaginary == 0 ? fabs(real) : hypot(real, imaginary);
}

[[gnu::always_inline]] static inline double
scalar_distance(const comparison *self, const ckpt__form *form, const char *a, const char *b)
{
    if (form->width <= 8 ? ckpt__scalar_bits(a, form->width) == ckpt__scalar_bits(b, form->width)
                         : memcmp(a, b, form->width) == 0)
        return -1;
    ckpt__point x = ckpt__scalar_point(form, a), y = ckpt__scalar_point(form, b);
    double distance =
        form->width == 8 && form->kind < CKPT__CLASS_FLOAT
            ? wide_distance(form->kind, a, b)
            : magnitude(part_distance(x.real, y.real), part_distance(x.imaginary, y.imaginary));
    bool exact = form->kind < CKPT__CLASS_SIGNED || (self->absolute == 0 && self->relative == 0);
    if (exact || isinf(distance))
        return distance;
    double size = fmax(magnitude(x.real, x.imaginary), magnitude(y.real, y.imaginary));
    return distance <= self->absolute + (isfinite(size) ? self->relative * size : 0) ? -1
                                                                                     : distance;
}

static double leaf_distance(const comparison *self, size_t leaf, const char *a, const char *b)
{
    const ckpt__leaf *x = &self->lists[0].leaves[leaf], *y = &self->lists[1].leaves[leaf];
    double largest = -1;
    for (uint64_t repeat = 0; repeat < x->repeats; repeat++) {
        const char *p = a + ckpt__leaf_offset(x, repeat), *q = b + ckpt__leaf_offset(y, repeat);
        for (uint64_t at = 0; at < x->form.count * x->form.width; at += x->form.width) {
            double distance = scalar_distance(self, &x->form, p + at, q + at);
            largest = distance > largest ? distance : largest;
        }
    }
    return largest;
}

static double struct_distance(const comparison *self, const char *a, const char *b)
{
    double largest = -1;
    for (size_t leaf = 0; leaf < self->lists[0].count; leaf++) {
        double distance = leaf_distance(self, leaf, a, b);
        largest = distance > largest ? distance : largest;
    }
    return largest;
}

static inline void note_distance(comparison *self, uint64_t position, double distance)
{
    if (distance < 0)
        return;
    if (self->found.count++ == 0)
        self->first = self->largest_at = position;
    if (distance > self->found.largest) {
        self->found.largest = distance;
        self->largest_at = position;
    }
}

[[gnu::always_inline]] static inline void compare_elements(comparison *self, ckpt__form form,
                                                           uint64_t position, const char *a,
                                                           const char *b, size_t count)
{
    for (size_t i = 0; i < count; i++, a += form.width, b += form.width)
        note_distance(self, position + i,
                      form.kind == CKPT__CLASS_STRUCT ? struct_distance(self, a, b)
                                                      : scalar_distance(self, &form, a, b));
}

/* The commonest types get a loop of their own from the compiler. */
static void compare_group(comparison *self, uint64_t position, const char *a, const char *b,
                          size_t count)
{
    constexpr ckpt__form doubles = {.kind = CKPT__CLASS_FLOAT, .width = sizeof(double)};
    constexpr ckpt__form floats = {.kind = CKPT__CLASS_FLOAT, .width = sizeof(float)};
    ckpt__form form = self->views[0]->form;
    if (form.element == CKPT_DOUBLE)
        compare_elements(self, doubles, position, a, b, count);
    else if (form.element == CKPT_FLOAT)
        compare_elements(self, floats, position, a, b, count);
    else
        compare_elements(self, form, position, a, b, count);
}

static int compare_batch(comparison *self, const ckpt__selection *batch, uint64_t position)
{
    enum { GROUP = 256 }; /* elements that one memcmp may pass over */
    int rc = hashes_match(self, batch);
    if (rc != 0 || (rc = ckpt__selection_read(self->views[0], batch, self->elements[0])) < 0 ||
        (rc = ckpt__selection_read(self->views[1], batch, self->elements[1])) < 0)
        return rc;
    size_t width = self->views[0]->form.width;
    for (size_t done = 0; done < batch->count; done += GROUP) {
        size_t count = batch->count - done < GROUP ? batch->count - done : GROUP;
        const char *a = self->elements[0] + done * width, *b = self->elements[1] + done * width;
        if (!self->same_packing || memcmp(a, b, count * width) != 0)
            compare_group(self, position + done, a, b, count);
    }
    self->found.compared += batch->count;
    return CKPT_OK;
}

static int compare_all(comparison *self, const ckpt__selection *everything)
{
    size_t width = self->views[0]->form.width;
    ckpt__batches batches;
    ckpt__batches_plan(everything, width, BATCH, &batches);
    int rc = CKPT_OK;
    for (size_t side = 0; rc == CKPT_OK && side < 2; side++)
        rc = (self->elements[side] = malloc(batches.most * width + 1))
                 ? ckpt__leaves_list(self->views[side]->form.element, &self->lists[side])
                 : ckpt__no_memory();
    ckpt__selection batch;
    for (uint64_t i = 0, position = 0; rc >= 0 && width && i < batches.count;
         i++, position += batch.count) {
        ckpt__batch_at(&batches, i, &batch);
        rc = compare_batch(self, &batch, position);
    }
    for (size_t side = 0; side < 2; side++) {
        free(self->elements[side]);
        ckpt__leaves_clear(&self->lists[side]);
    }
    return rc;
}

int ckpt_view_compare(const ckpt_view *a, const ckpt_view *b, double absolute, double relative,
                      ckpt_difference *difference)
{
    if (!(absolute >= 0 && relative >= 0))
        return ckpt__fail(CKPT_EINVAL, "a tolerance must be a number that is not negative");
    ckpt__selection everything;
    int rc = ckpt__select(a, nullptr, &everything);
    if (rc < 0 || (rc = ckpt__view_readable(b)) < 0 || (rc = check_alike(a, b)) < 0)
        return rc;
    comparison self = {.views = {a, b}, .absolute = absolute, .relative = relative};
    self.same_packing = ckpt__same_packing(a->form.element, b->form.element);
    self.same_pieces = self.same_packing && lie_alike(a, b);
    if ((rc = compare_all(&self, &everything)) < 0)
        return rc;
    if (self.found.count) {
        ckpt__view_index(a, self.first, self.found.first);
        ckpt__view_index(a, self.largest_at, self.found.largest_at);
    }
    return ckpt__hand_over(difference, &self.found, sizeof self.found);
}
