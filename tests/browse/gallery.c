/* Saves two snapshots of data that is awkward to draw, as the job "gallery". */
#include <float.h>
#include <math.h>
#include <stdlib.h>

#include <ckpt.h>

#define MARKUP "<img src=x onerror=alert(1)>&#\"'"

static constexpr int SIDE = 8;
static constexpr int CELLS = SIDE * SIDE;
enum { LONG = 200000, ROWS = 2100, COLUMNS = 4096 };

typedef struct {
    double constant[CELLS], nans[CELLS], extremes[CELLS], wave[LONG], ramp[ROWS][COLUMNS];
    int64_t wide[CELLS];
    uint64_t top[CELLS];
} gallery;

static void check(int rc)
{
    if (rc < 0) {
        fprintf(stderr, "%s\n", ckpt_error());
        exit(1);
    }
}

static void paint(gallery *state)
{
    static const double extremes[] = {INFINITY, -INFINITY, DBL_MAX, -DBL_MAX};
    for (int i = 0; i < CELLS; i++) {
        state->constant[i] = 2.5;
        state->nans[i] = NAN;
        state->extremes[i] = i < 4 ? extremes[i] : DBL_MAX / CELLS * i;
        state->wide[i] = (INT64_C(1) << 62) + i;
        state->top[i] = UINT64_MAX - (uint64_t)i;
    }
    for (int i = 0; i < LONG; i++)
        state->wave[i] = i == LONG / 2 ? NAN : sin(i * 2e-4) * exp(i * -1e-5);
    for (int row = 0; row < ROWS; row++)
        for (int column = 0; column < COLUMNS; column++)
            state->ramp[row][column] = row * 10000 + column;
}

static void protect_plane(ckpt_job *job, const char *name, void *cells, size_t rows, size_t columns,
                          const ckpt_type *type)
{
    check(ckpt_protect(job, name, cells, rows * columns, type));
    check(ckpt_shape(job, name, 2, (size_t[]){rows, columns}, CKPT_ORDER_C));
}

int main(void)
{
    static gallery state;
    static char text[] = MARKUP;
    ckpt_job *job;
    paint(&state);
    check(ckpt_open("gallery", nullptr, &job));
    protect_plane(job, "constant", state.constant, SIDE, SIDE, CKPT_DOUBLE);
    protect_plane(job, "nans", state.nans, SIDE, SIDE, CKPT_DOUBLE);
    protect_plane(job, "extremes", state.extremes, SIDE, SIDE, CKPT_DOUBLE);
    protect_plane(job, "wide", state.wide, SIDE, SIDE, CKPT_INT64);
    protect_plane(job, "ramp", state.ramp, ROWS, COLUMNS, CKPT_DOUBLE);
    check(ckpt_protect(job, "top", state.top, CELLS, CKPT_UINT64));
    check(ckpt_protect(job, "wave", state.wave, LONG, CKPT_DOUBLE));
    check(ckpt_protect(job, MARKUP, text, sizeof text, CKPT_CHAR));
    check(ckpt_resume(job));
    check(ckpt_save(job, 1));
    state.wide[CELLS / 2 + SIDE / 2] += 3;
    check(ckpt_save_as(job, INT64_MAX - 1, MARKUP, 0));
    check(ckpt_close(job));
    return 0;
}
