/* LAMMPS melts a Lennard-Jones crystal. It writes its own restart file at each save, and ckpt
 * stores that file and puts it back. Energies go to melt.log. Kill it whenever you like; the same
 * command resumes it, under mpirun on any number of ranks.
 *
 *     melt [STEPS]
 */
#include <inttypes.h>
#include <stdlib.h>

#include <ckpt.h>
#include <lammps/library.h>

#define RESTART "melt.restart"
#define LOG "melt.log"
#define STRIDE "20" /* time steps between safe points */

static const char crystal[] = "units lj\n"
                              "atom_style atomic\n"
                              "lattice fcc 0.85\n"
                              "region cube block 0 6 0 6 0 6\n"
                              "create_box 1 cube\n"
                              "create_atoms 1 box\n"
                              "mass 1 1.0\n"
                              "velocity all create 2.5 4711 loop geom\n"
                              "pair_style lj/cut 2.5\n"
                              "pair_coeff 1 1 1.0 1.0\n";

/* What a restart file does not hold. */
static const char dynamics[] = "neigh_modify every 1 delay 0 check yes\n"
                               "fix motion all nve\n";

static int check(int rc)
{
    if (rc < 0) {
        fprintf(stderr, "melt: %s\n", ckpt_error());
        exit(1);
    }
    return rc;
}

static int command(void *lammps, const char *lines)
{
    char message[512];
    lammps_commands_string(lammps, lines);
    if (!lammps_has_error(lammps))
        return 0;
    lammps_get_last_error_message(lammps, message, sizeof message);
    fprintf(stderr, "melt: %s\n", message);
    return -1;
}

static void must(void *lammps, const char *lines)
{
    if (command(lammps, lines) < 0)
        exit(1);
}

/* All ranks save at the same step, so the hook may be collective. */
static int write_restart(void *lammps)
{
    return command(lammps, "write_restart " RESTART);
}

static int64_t current_step(void *lammps)
{
    return *(const int64_t *)lammps_extract_global(lammps, "ntimestep");
}

static void advance(void *lammps, bool first_rank)
{
    must(lammps, "run " STRIDE " post no");
    double potential = lammps_get_thermo(lammps, "pe"), kinetic = lammps_get_thermo(lammps, "ke");
    if (!first_rank)
        return;
    FILE *log = fopen(LOG, "a");
    if (log)
        fprintf(log, "%" PRId64 " %.17g %.17g\n", current_step(lammps), potential, kinetic);
    if (!log || fclose(log) != 0) {
        perror(LOG);
        exit(1);
    }
}

static ckpt_job *open_job(void *lammps)
{
    ckpt_job *job;
    check(ckpt_open("melt", NULL, &job));
    check(ckpt_fixed(job, "crystal", crystal, sizeof crystal, CKPT_CHAR));
    /* Shared, since LAMMPS writes one file for all ranks. */
    check(ckpt_protect_file(job, "restart", RESTART));
    check(ckpt_set_flags(job, "restart", CKPT_SHARED));
    check(ckpt_protect_log(job, "energies", LOG));
    check(ckpt_set_flags(job, "energies", CKPT_SHARED));
    check(ckpt_on_capture(job, write_restart, lammps));
    return job;
}

int main(int argc, char **argv)
{
    char *end = "", *options[] = {"melt", "-screen", "none", "-log", "none"};
    int64_t last = argc > 1 ? strtoll(argv[1], &end, 10) : 100000;
    if (argc > 2 || *end || last < 1) {
        fputs("usage: melt [STEPS]\n", stderr);
        return 2;
    }
    void *lammps = lammps_open_no_mpi(sizeof options / sizeof *options, options, NULL);
    if (!lammps)
        return 1;
    bool first_rank = lammps_extract_setting(lammps, "world_rank") == 0;

    ckpt_job *job = open_job(lammps);
    int rc = check(ckpt_resume(job));
    must(lammps, rc == CKPT_RESTORED ? "read_restart " RESTART : crystal);
    must(lammps, dynamics);
    if (first_rank)
        fprintf(stderr, "melt: %s at step %" PRId64 "\n",
                rc == CKPT_RESTORED ? "resumed" : "started", current_step(lammps));

    while (current_step(lammps) < last && rc != CKPT_STOP) {
        advance(lammps, first_rank);
        rc = check(ckpt_step(job, current_step(lammps)));
    }
    if (rc != CKPT_STOP)
        check(ckpt_finish(job));
    check(ckpt_close(job));
    lammps_close(lammps);
    lammps_mpi_finalize();
    return 0;
}
