/*
 * Saves known states, through the real library, as the job that CKPT_JOB names.
 *
 *     specimen zoo                    one region of each kind
 *     specimen block C|F BUMP BOX     a rank's block; BOX is x,y,z,nx,ny,nz. Adds BUMP to each cell
 *     specimen walk STEPS [forget]    a random walk, which with `forget` leaves out its generator
 *     specimen blowup                 a field that gets NaNs at step 50 of 100
 *     specimen swarm COUNT            a rank's own particles; odd ranks reorder the fields
 *     specimen crowd                  1000 small regions; a cell holds its rank, region and index
 *     specimen edits                  snapshots that differ in known places
 */
#include <complex.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <ckpt.h>

#include "tests/reader/specimen.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define PROTECT(name, array, type) check(ckpt_protect(job, name, array, COUNT(array), type))

static int check(int rc)
{
    if (rc < 0) {
        fprintf(stderr, "%s\n", ckpt_error());
        exit(1);
    }
    return rc;
}

typedef struct { /* NOLINT(clang-analyzer-optin.performance.Padding): exports must drop it */
    int16_t id;
    double position[3];
    char tag[6];
    ckpt_proc_name owner;
} particle;

static void protect_particles(ckpt_job *job, particle *particles, size_t count, bool reordered)
{
    ckpt_field fields[] = {{"id", offsetof(particle, id), 1, CKPT_INT16},
                           {"position", offsetof(particle, position), 3, CKPT_DOUBLE},
                           {"=t'ag\xc3\xa9", offsetof(particle, tag), 6, CKPT_CHAR},
                           {"owner", offsetof(particle, owner), 1, CKPT_PROC_NAME},
                           {"id", offsetof(particle, id), 1, CKPT_INT16}};
    ckpt_type *type;
    check(ckpt_type_struct(fields + reordered, COUNT(fields) - 1, sizeof(particle), &type));
    check(ckpt_protect(job, "particles", particles, count, type));
    ckpt_type_release(type);
}

static particle *make_particles(void)
{
    static particle particles[PARTICLES];
    for (uint32_t i = 0; i < PARTICLES; i++)
        particles[i] = (particle){(int16_t)i, {i, i + 0.5, -0.25}, "a,\"b", {7, i}};
    memcpy(particles[1].tag, "=1+\033[m", sizeof particles[1].tag);
    return particles;
}

static int save_list(void *, ckpt_buffer *buffer)
{
    check(ckpt_pack(buffer, (const char *[]){"red\033[31m"}, 1, CKPT_STRING));
    return ckpt_pack(buffer, (int32_t[]){4, 5}, 2, CKPT_INT32);
}

static int load_list(void *, ckpt_buffer *buffer)
{
    check(ckpt_skip(buffer));
    return ckpt_skip(buffer);
}

static void protect_scalars(ckpt_job *job)
{
    static double reals[] = {0.1, 1.0 / 3, -0.0, 5e-324, 1.7976931348623157e308, INFINITY, NAN};
    static float floats[] = {0.1F, 16777216};
    static uint64_t wide[] = {UINT64_MAX};
    static bool flags[] = {true, false};
    static uint16_t halves[] = {0x3e00}, brains[] = {0x3fc0}; /* both 1.5 */
    static double complex waves[] = {3 - 4 * I};
    static char title[12] = "@sum(1)";
    PROTECT("reals", reals, CKPT_DOUBLE);
    PROTECT("floats", floats, CKPT_FLOAT);
    PROTECT("wide", wide, CKPT_UINT64);
    PROTECT("flags", flags, CKPT_BOOL);
    PROTECT("halves", halves, CKPT_HALF);
    PROTECT("brains", brains, CKPT_BFLOAT16);
    PROTECT("waves", waves, CKPT_DOUBLE_COMPLEX);
    PROTECT("title", title, CKPT_CHAR);
    check(ckpt_protect(job, "empty", nullptr, 0, CKPT_INT32));
}

/* Powers of two, their neighbours, short decimals and random digits, at every everyday size. */
static void protect_spread(ckpt_job *job)
{
    static double spread[20000];
    unsigned short generator[3] = {2};
    for (size_t i = 0; i < COUNT(spread); i += 4) {
        double power = ldexp(1, (int)(i / 4 % 120) - 50);
        spread[i] = power;
        spread[i + 1] = nextafter(power, i % 7 ? 0 : INFINITY);
        spread[i + 2] = (double)i / pow(10, (double)(i % 19));
        spread[i + 3] = power * (1 + erand48(generator)) / 3;
    }
    PROTECT("spread", spread, CKPT_DOUBLE);
}

static void zoo(ckpt_job *job, char **)
{
    static int32_t six[] = {1, 2, 3, 4, 5, 600};
    static const char *const names[] = {"../up", "..", "a", "a.npy", "a%2Fb", "a/b", "gr\xc3\xbcn"};
    for (size_t i = 0; i < COUNT(names); i++)
        check(ckpt_protect(job, names[i], &six[i % 6], 1, CKPT_INT32));
    protect_scalars(job);
    protect_spread(job);
    protect_particles(job, make_particles(), PARTICLES, false);
    PROTECT("matrix", six, CKPT_INT32);
    check(ckpt_shape(job, "matrix", 2, (size_t[]){2, 3}, CKPT_ORDER_C));
    PROTECT("columns", six, CKPT_INT32);
    check(ckpt_shape(job, "columns", 2, (size_t[]){2, 3}, CKPT_ORDER_FORTRAN));
    check(ckpt_fixed(job, "mesh", (int32_t[]){8, 9}, 2, CKPT_INT32));
    check(ckpt_protect_callbacks(job, "list", save_list, load_list, nullptr));
    check(ckpt_protect_file(job, "notes", "notes.txt"));
    if (check(ckpt_resume(job)) == CKPT_RESTORED)
        puts("restored");
    else
        check(ckpt_save_as(job, 7, "zoo", 0));
}

static void block(ckpt_job *job, char **words)
{
    static double cells[NX * NY * NZ];
    static int32_t own[4], common = 42;
    size_t box[6], *start = box, *size = box + 3;
    for (size_t i = 0; i < COUNT(box); i++)
        box[i] = strtoul(strsep(&words[2], ","), nullptr, 10);
    bool c = *words[0] == 'C';
    double bump = strtod(words[1], nullptr);
    for (size_t x = 0; x < size[0]; x++)
        for (size_t y = 0; y < size[1]; y++)
            for (size_t z = 0; z < size[2]; z++)
                cells[c ? (x * size[1] + y) * size[2] + z : (z * size[1] + y) * size[0] + x] =
                    cell_value(start[0] + x, start[1] + y, start[2] + z) + bump;
    ckpt_status status = {.struct_size = sizeof status};
    check(ckpt_get_status(job, &status));
    own[0] = status.rank;
    check(ckpt_protect(job, "field", cells, size[0] * size[1] * size[2], CKPT_DOUBLE));
    check(ckpt_block(job, "field", 3, (size_t[]){NX, NY, NZ}, start, size, nullptr, nullptr,
                     c ? CKPT_ORDER_C : CKPT_ORDER_FORTRAN));
    check(ckpt_protect(job, "own", own, 1 + (size_t)status.rank % COUNT(own), CKPT_INT32));
    check(ckpt_protect(job, "common", &common, 1, CKPT_INT32));
    check(ckpt_set_flags(job, "common", CKPT_SHARED));
    check(ckpt_fixed(job, "mesh", &common, 1, CKPT_INT32));
    check(ckpt_resume(job));
    check(ckpt_save(job, 1));
}

static void walk(ckpt_job *job, char **words)
{
    static double places[100];
    static int64_t step, version = 1;
    static unsigned short generator[3];
    check(ckpt_fixed(job, "version", &version, 1, CKPT_INT64));
    check(ckpt_protect(job, "step", &step, 1, CKPT_INT64));
    PROTECT("places", places, CKPT_DOUBLE);
    if (!words[1])
        PROTECT("generator", generator, CKPT_UINT16);
    check(ckpt_resume(job));
    for (; step < strtol(words[0], nullptr, 10); step++)
        for (size_t i = 0; i < COUNT(places); i++)
            places[i] += erand48(generator);
    check(ckpt_save(job, step));
}

static void blowup(ckpt_job *job, char **)
{
    static float field[20][30];
    check(ckpt_protect(job, "field", field, sizeof field / sizeof **field, CKPT_FLOAT));
    check(ckpt_shape(job, "field", 2, (size_t[]){20, 30}, CKPT_ORDER_C));
    check(ckpt_resume(job));
    for (int step = 10; step <= 100; step += 10) {
        field[step / 10][7] = step < 50 ? 1 : NAN;
        check(ckpt_save_as(job, step, nullptr, step == 10 ? CKPT_PIN : 0));
        check(ckpt_wait(job));
    }
}

static void edits(ckpt_job *job, char **)
{
    static double grid[1000][2000];
    static int64_t counter[] = {INT64_MAX - 1};
    particle *particles = make_particles();
    unsigned short generator[3] = {1};
    for (size_t row = 0; row < COUNT(grid); row++)
        for (size_t column = 0; column < COUNT(*grid); column++)
            grid[row][column] = floor(erand48(generator) * 0x1p40);
    grid[0][0] = NAN;
    grid[500][3] = 100;
    check(ckpt_protect(job, "grid", grid, sizeof grid / sizeof **grid, CKPT_DOUBLE));
    check(ckpt_shape(job, "grid", 2, (size_t[]){1000, 2000}, CKPT_ORDER_C));
    PROTECT("counter", counter, CKPT_INT64);
    protect_particles(job, particles, PARTICLES, false);
    check(ckpt_resume(job));
    check(ckpt_save(job, 1));

    grid[500][3] += 0.25;
    grid[500][9] -= 2;
    counter[0]++;
    particles[12].position[1] = NAN;
    check(ckpt_save(job, 2));

    check(ckpt_unprotect(job, "particles"));
    protect_particles(job, particles, PARTICLES, true);
    check(ckpt_unprotect(job, "counter"));
    check(ckpt_shape(job, "grid", 2, (size_t[]){2000, 1000}, CKPT_ORDER_C));
    check(ckpt_save(job, 3));
}

static void swarm(ckpt_job *job, char **words)
{
    ckpt_status status = {.struct_size = sizeof status};
    check(ckpt_get_status(job, &status));
    particle *particles = make_particles();
    particles[2].id = (int16_t)(-10 - status.rank);
    particles[3].position[2] = NAN;
    protect_particles(job, particles, strtoul(words[0], nullptr, 10), status.rank % 2);
    check(ckpt_resume(job));
    check(ckpt_save(job, 1));
}

static void crowd(ckpt_job *job, char **)
{
    static int32_t cells[CROWD][CROWD_CELLS];
    ckpt_status status = {.struct_size = sizeof status};
    check(ckpt_get_status(job, &status));
    for (int region = 0; region < CROWD; region++) {
        char name[16];
        snprintf(name, sizeof name, "r%d", region);
        for (int i = 0; i < CROWD_CELLS; i++)
            cells[region][i] = crowd_cell(status.rank, region, i);
        PROTECT(name, cells[region], CKPT_INT32);
    }
    check(ckpt_resume(job));
    check(ckpt_save(job, 1));
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*save)(ckpt_job *job, char **words);
    } samples[] = {{"zoo", zoo},     {"block", block}, {"walk", walk},  {"blowup", blowup},
                   {"edits", edits}, {"swarm", swarm}, {"crowd", crowd}};
    for (size_t i = 0; argc > 1 && i < COUNT(samples); i++)
        if (strcmp(argv[1], samples[i].name) == 0) {
            ckpt_job *job;
            check(ckpt_open(samples[i].name, nullptr, &job));
            samples[i].save(job, argv + 2);
            return check(ckpt_close(job));
        }
    return 2;
}
