/* ADIOS2 at its fastest for one array: BP5, no statistics, and a deferred put, which copies
 * nothing. */
#include <adios2_c.h>

#include "bench/matrix/rows.h"

static void must(bool worked)
{
    if (!worked)
        die("ADIOS2 failed");
}

static void transfer(const char *path, const state *s, adios2_mode mode)
{
    bool writing = mode == adios2_mode_write;
    adios2_step_status status;
    adios2_adios *adios = adios2_init_serial();
    adios2_io *io = adios2_declare_io(adios, "bench");
    must(io && !adios2_set_engine(io, "BP5") && !adios2_set_parameter(io, "StatsLevel", "0"));
    adios2_engine *engine = adios2_open(io, path, mode);
    must(engine &&
         !adios2_begin_step(engine, writing ? adios2_step_mode_append : adios2_step_mode_read, -1,
                            &status));
    if (writing) {
        must(adios2_define_variable(io, "state", adios2_type_uint8_t, 1, &s->bytes, &(size_t){},
                                    &s->bytes, adios2_constant_dims_true));
        must(!adios2_put_by_name(engine, "state", s->data, adios2_mode_deferred));
    } else {
        must(!adios2_get_by_name(engine, "state", s->data, adios2_mode_deferred));
    }
    must(!adios2_end_step(engine) && !adios2_close(engine) && !adios2_finalize(adios));
}

static void write_adios2(const char *path, const series *s)
{
    transfer(path, s->state, adios2_mode_write);
}

static void read_adios2(const char *path, series *s)
{
    transfer(path, s->state, adios2_mode_read);
}

const side adios2_side = {"ADIOS2", write_adios2, read_adios2};
