/* A line or a plane of a region as little-endian doubles, or its difference from another snapshot.
 * A large one is sampled, so that a picture costs the same whatever the region's size. The header
 * Ckpt-Picture says which indices were taken. */
#include <endian.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tools/browse/handlers.h"
#include "tools/browse/subject.h"

typedef struct {
    uint64_t line, side; /* the most samples on one axis, and on each of two */
    uint64_t chunks;     /* to read */
} allowance;

static const allowance quick = {1 << 16, 512, (64 << 20) / CKPT__CHUNK};
static const allowance fine = {1 << 20, 1024, (1 << 30) / CKPT__CHUNK};

enum { FEWEST_SAMPLES = 16 };

/* About how many chunks the ranges touch. Blocks are taken for one array. */
static double chunks_touched(const subject *self)
{
    const ckpt_view *view = self->view;
    double chunks = 1, span = (double)view->form.width, stride = (double)view->cell_bytes;
    for (size_t axis = view->naxes; axis-- > 0;) {
        const ckpt_range *range = &self->ranges[ckpt__view_axis(view, axis)];
        bool of_cells = axis < view->cell_axes;
        double count = (double)range->count, step = fabs((double)range->step);
        span += (count - 1) * step * (of_cells ? stride : (double)view->strides[axis]);
        chunks = fmin(chunks * count, span / (double)CKPT__CHUNK + 1);
        stride *= of_cells ? (double)view->extents[axis] : 1;
    }
    return chunks;
}

static void thin(subject *self, const ckpt_range *wanted, uint64_t most)
{
    for (size_t i = 0; i < self->info.ndims; i++)
        if (wanted[i].count > most) {
            uint64_t every = (wanted[i].count - 1) / most + 1;
            self->ranges[i].count = (wanted[i].count - 1) / every + 1;
            self->ranges[i].step = wanted[i].step * (int64_t)every;
        }
}

static int choose_samples(subject *self, const allowance *limits)
{
    ckpt_range wanted[CKPT_AXES_MAX];
    size_t axes = 0;
    for (size_t i = 0; i < self->info.ndims; i++)
        axes += (wanted[i] = self->ranges[i]).count > 1;
    if (axes > 2)
        return ckpt__fail(CKPT_EINVAL, "a picture has one or two axes, but this slice has %zu",
                          axes);
    uint64_t most = axes == 2 ? limits->side : limits->line;
    do {
        thin(self, wanted, most);
        most -= most / FEWEST_SAMPLES;
    } while (most >= FEWEST_SAMPLES && chunks_touched(self) > (double)limits->chunks);
    return CKPT_OK;
}

/* 64-bit integers stay as they are, since a double would round them. */
typedef struct {
    ckpt_number *numbers;
    ckpt_number_kind kind;
    size_t count;
    bool gaps;
} samples;

static int read_samples(const subject *self, samples *out)
{
    ckpt__form form = self->view->form;
    out->kind = form.width != sizeof(uint64_t)      ? CKPT_NUMBER_REAL
                : form.kind == CKPT__CLASS_SIGNED   ? CKPT_NUMBER_SIGNED
                : form.kind == CKPT__CLASS_UNSIGNED ? CKPT_NUMBER_UNSIGNED
                                                    : CKPT_NUMBER_REAL;
    out->count = subject_count(self);
    if (!(out->numbers = calloc(out->count + 1, sizeof *out->numbers)))
        return ckpt__no_memory();
    int rc = out->kind == CKPT_NUMBER_REAL
                 ? ckpt_view_read_doubles(self->view, self->ranges, &out->numbers->real, out->count)
                 : ckpt_view_read(self->view, self->ranges, out->numbers,
                                  out->count * sizeof *out->numbers);
    out->gaps = rc == CKPT_GAPS;
    return rc < 0 ? rc : CKPT_OK;
}

/* Exact: on every 64-bit Linux, a long double has 64 bits of mantissa or more. */
static long double sample_at(const samples *from, size_t index)
{
    ckpt_number number = from->numbers[index];
    return from->kind == CKPT_NUMBER_SIGNED     ? (long double)number.i
           : from->kind == CKPT_NUMBER_UNSIGNED ? (long double)number.u
                                                : number.real;
}

static int read_base(const request *asked, const subject *self, samples *out)
{
    subject base;
    int rc = subject_open(asked, "base", &base);
    if (rc == CKPT_OK &&
        (base.info.ndims != self->info.ndims || base.info.order != self->info.order ||
         memcmp(base.info.shape, self->info.shape, self->info.ndims * sizeof(uint64_t)) != 0))
        rc = ckpt__fail(CKPT_EMISMATCH, "\"%s\" has another shape or order in %s", self->info.name,
                        base.view->snapshot->title);
    if (rc == CKPT_OK) {
        memcpy(base.ranges, self->ranges, sizeof base.ranges);
        rc = read_samples(&base, out);
    }
    subject_close(&base);
    return rc;
}

/* Integers that are all too large for a double are sent as distances from the least. */
static long double choose_offset(const samples *from)
{
    if (from->kind == CKPT_NUMBER_REAL || !from->count)
        return 0;
    long double least = sample_at(from, 0), most = least;
    for (size_t i = 1; i < from->count; i++) {
        least = fminl(least, sample_at(from, i));
        most = fmaxl(most, sample_at(from, i));
    }
    return most - least < 0x1p53L && fmaxl(most, -least) >= 0x1p53L ? least : 0;
}

static void encode(samples *own, const samples *base, long double offset)
{
    for (size_t i = 0; i < own->count; i++) {
        long double value = sample_at(own, i), less = base->numbers ? sample_at(base, i) : offset;
        /* Equal infinities have not changed. */
        ckpt_number sent = {.real = base->numbers && value == less ? 0 : (double)(value - less)};
        own->numbers[i].u = htole64(sent.u);
    }
}

static int send_samples(request *asked, const subject *self, samples *own, const samples *base)
{
    long double offset = base->numbers ? 0 : choose_offset(own);
    encode(own, base, offset);
    int rc = request_reply_bytes(asked, BINARY_TYPE, own->numbers, own->count * sizeof(double));
    own->numbers = nullptr;
    json_t *about = json_pack("{so so sb}", "ranges", subject_ranges_json(self), "offset",
                              json_sprintf("%.0Lf", offset), "gaps", own->gaps || base->gaps);
    char *text = json_dumps(about, JSON_COMPACT);
    if (rc == CKPT_OK)
        rc = request_add_header(asked, "Ckpt-Picture", text);
    free(text);
    json_decref(about);
    return rc;
}

static int reply_picture(request *asked, subject *self)
{
    samples own = {}, base = {};
    int rc = choose_samples(self, request_value(asked, "fine") ? &fine : &quick);
    if (rc == CKPT_OK && (rc = read_samples(self, &own)) == CKPT_OK && request_value(asked, "base"))
        rc = read_base(asked, self, &base);
    if (rc == CKPT_OK)
        rc = send_samples(asked, self, &own, &base);
    free(own.numbers);
    free(base.numbers);
    return rc;
}

int handle_picture(request *asked)
{
    return subject_serve(asked, reply_picture);
}
