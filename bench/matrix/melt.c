/* usage: bench-matrix-melt CELLS. Heats a Lennard-Jones crystal of CELLS^3 cells in LAMMPS, and
 * writes frames of its atoms to stdout. A program of its own keeps MPI out of the benchmark. */
#include <lammps/library.h>
#include <stdlib.h>

#include "bench/common/bench.h"
#include "bench/matrix/atoms.h"

static void command(void *lammps, const char *lines)
{
    lammps_commands_string(lammps, lines);
    if (lammps_has_error(lammps))
        die("LAMMPS failed at: %s", lines);
}

static void write_frame(void *lammps)
{
    size_t atoms = (size_t)lammps_get_natoms(lammps);
    for (size_t i = 0; i < ATOM_ARRAYS; i++) {
        void *array = lammps_extract_atom(lammps, atom_arrays[i].name);
        size_t bytes = atom_arrays[i].width * ckpt_type_size(atom_arrays[i].type);
        const void *values = atom_arrays[i].width > 1 ? *(void **)array : array;
        check_system(fwrite(values, bytes, atoms, stdout) == atoms, "stdout");
    }
}

int main(int argc, char **argv)
{
    char *options[] = {"melt", "-screen", "none", "-log", "none"};
    if (argc != 2)
        die("usage: bench-matrix-melt CELLS");
    setenv("OMPI_MCA_ess_singleton_isolated", "1", 1);
    setenv("OMPI_MCA_btl", "self", 1);
    void *lammps = lammps_open_no_mpi(sizeof options / sizeof *options, options, nullptr);
    if (!lammps)
        die("cannot start LAMMPS");
    char *setup = format("units lj\nlattice fcc 0.8442\nregion all block 0 %s 0 %s 0 %s\n"
                         "create_box 1 all\ncreate_atoms 1 box\nmass 1 1\n"
                         "velocity all create 3 1\npair_style lj/cut 2.5\npair_coeff 1 1 1 1\n"
                         "neigh_modify every 10 check no\nfix motion all nve\nrun 30 post no\n",
                         argv[1], argv[1], argv[1]);
    command(lammps, setup);
    free(setup);
    for (int frame = 0; frame < FRAMES; frame++) {
        command(lammps, "run 3 post no");
        write_frame(lammps);
    }
    lammps_close(lammps);
    lammps_mpi_finalize();
    return 0;
}
