/* Launchers nest (torchrun or mpirun under srun), and a process inherits the variables of them all.
 * The innermost is the one whose variables the fewest of this process's ancestors share. */
#include "libckpt/wire/launcher.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "libckpt/data/error.h"
#include "libckpt/data/proc.h"
#include "libckpt/data/units.h"

enum { ID_PARTS = 3, MOST_ANCESTORS = 64 };

typedef struct {
    const char *name, *rank, *size;
    const char *id[ID_PARTS]; /* the variables that together name one launch */
} family;

enum { TORCH, OPEN_MPI, HYDRA, SLURM };

/* In the usual order of nesting, innermost first, which settles ties. */
static const family families[] = {
    [TORCH] = {"torch",
               "RANK",
               "WORLD_SIZE",
               {"TORCHELASTIC_RUN_ID", "TORCHELASTIC_RESTART_COUNT", "MASTER_PORT"}},
    [OPEN_MPI] = {"ompi",
                  "OMPI_COMM_WORLD_RANK",
                  "OMPI_COMM_WORLD_SIZE",
                  {"OMPI_MCA_orte_precondition_transports", "PMIX_NAMESPACE"}},
    [HYDRA] = {"hydra", "PMI_RANK", "PMI_SIZE", {nullptr}},
    /* The batch shell has SLURM_PROCID too, but only a step has this size. */
    [SLURM] = {"slurm",
               "SLURM_PROCID",
               "SLURM_STEP_NUM_TASKS",
               {"SLURM_JOB_ID", "SLURM_STEP_ID", "SLURM_RESTART_COUNT"}},
};

static const struct {
    const char *sign; /* set by this scheduler alone */
    const char *job, *index;
    const char *no_index; /* the index's value outside an array */
} schedulers[] = {
    {"SLURM_JOB_ID", "SLURM_JOB_ID", "SLURM_ARRAY_TASK_ID", ""},
    {"PBS_JOBID", "PBS_JOBID", "PBS_ARRAY_INDEX", ""},
    {"PBS_JOBID", "PBS_JOBID", "PBS_ARRAYID", ""},
    {"LSB_JOBID", "LSB_JOBID", "LSB_JOBINDEX", "0"},
    {"SGE_TASK_ID", "JOB_ID", "SGE_TASK_ID", "undefined"},
};

const char *ckpt__variable(const char *name)
{
    const char *value = getenv(name);
    if (!value && strncmp(name, "CKPT_", 5) == 0 && getenv(families[OPEN_MPI].rank)) {
        char copy[64];
        snprintf(copy, sizeof copy, CKPT__FORWARDED "%s", name);
        value = getenv(copy);
    }
    return value && !ckpt__is_word(value, "") ? value : nullptr;
}

const char *ckpt__allocation(void)
{
    for (size_t i = 0; i < CKPT__COUNT(schedulers); i++) {
        const char *job = ckpt__variable(schedulers[i].job);
        if (job && ckpt__variable(schedulers[i].sign))
            return job;
    }
    return "";
}

const char *ckpt__array_index(void)
{
    for (size_t i = 0; i < CKPT__COUNT(schedulers); i++) {
        const char *index = ckpt__variable(schedulers[i].index);
        if (index && strcmp(index, schedulers[i].no_index) != 0)
            return index;
    }
    return nullptr;
}

/* A file of /proc/PID, read as strings that each end in NUL. One that cannot be read is empty. */
typedef struct {
    FILE *file;
    char *text;
    size_t room;
} proc_strings;

static proc_strings open_strings(pid_t pid, const char *name)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    return (proc_strings){.file = fopen(path, "re")};
}

static const char *next_string(proc_strings *strings)
{
    if (!strings->file || getdelim(&strings->text, &strings->room, '\0', strings->file) < 0)
        return nullptr; /* NOLINT(clang-analyzer-unix.Stream): close_strings closes the file */
    return strings->text;
}

static void close_strings(proc_strings *strings)
{
    if (strings->file)
        fclose(strings->file);
    free(strings->text);
}

static pid_t parent_of(pid_t pid)
{
    ckpt__proc process;
    return ckpt__proc_read(pid, &process) ? process.parent : 0;
}

static bool is_named(pid_t pid, const char *prefix)
{
    ckpt__proc process;
    return ckpt__proc_read(pid, &process) && strncmp(process.command, prefix, strlen(prefix)) == 0;
}

static bool shares_variable(pid_t pid, const char *name)
{
    const char *ours = name ? getenv(name) : nullptr;
    if (!ours)
        return true;
    proc_strings environment = open_strings(pid, "environ");
    size_t length = strlen(name);
    bool shared = false;
    for (const char *entry; !shared && (entry = next_string(&environment));)
        shared = strncmp(entry, name, length) == 0 && entry[length] == '=' &&
                 strcmp(entry + length + 1, ours) == 0;
    close_strings(&environment);
    return shared;
}

static bool shares_family(pid_t pid, const family *launcher)
{
    bool shared = shares_variable(pid, launcher->rank) && shares_variable(pid, launcher->size);
    for (size_t i = 0; shared && i < ID_PARTS; i++)
        shared = shares_variable(pid, launcher->id[i]);
    return shared;
}

/* Twice the number of ancestors that share the family's variables. Slurm's daemon hands on those of
 * every launcher around srun, so where it started the process, Slurm gets a point off and wins. */
static int distance(const family *launcher)
{
    int ancestors = 0;
    pid_t pid = getppid();
    for (; pid > 0 && ancestors < MOST_ANCESTORS && shares_family(pid, launcher); ancestors++)
        pid = parent_of(pid);
    return 2 * ancestors - (launcher == &families[SLURM] && is_named(pid, "slurmstepd"));
}

/* What is typed into the shell of `srun -n 4 --pty bash` is not one of four ranks. */
static bool in_slurm_shell(void)
{
    const char *task = ckpt__variable("SLURM_TASK_PID");
    return ckpt__variable("SLURM_PTY_PORT") && task && strtol(task, nullptr, 10) != getpid();
}

static const family *innermost_family(void)
{
    const family *best = nullptr;
    for (const family *each = families; each < families + CKPT__COUNT(families); each++)
        if (ckpt__variable(each->rank) && ckpt__variable(each->size) &&
            (!best || distance(each) < distance(best)))
            best = each;
    return best == &families[SLURM] && in_slurm_shell() ? nullptr : best;
}

static void add_to_id(ckpt__placement *placement, const family *launcher, const char *part)
{
    size_t length = strlen(placement->id);
    snprintf(placement->id + length, sizeof placement->id - length, "%s:%s",
             length ? "" : launcher->name, part);
}

/* Hydra sets no variable that names the launch, but starts every host's proxy with the address
 * that this mpiexec listens on. */
static void add_hydra_address(ckpt__placement *placement)
{
    pid_t pid = getppid();
    for (int i = 0; pid > 0 && i < MOST_ANCESTORS && !is_named(pid, "hydra_pmi_proxy"); i++)
        pid = parent_of(pid);
    proc_strings arguments = open_strings(pid, "cmdline");
    const char *argument = next_string(&arguments);
    while (argument && strcmp(argument, "--control-port") != 0)
        argument = next_string(&arguments);
    if (argument && (argument = next_string(&arguments)))
        add_to_id(placement, &families[HYDRA], argument);
    close_strings(&arguments);
}

static int read_number(const char *name, uint32_t *number)
{
    const char *text = ckpt__variable(name);
    uint64_t value = 0;
    if (text && ckpt__parse_count(text, &value) < 0)
        return ckpt__context(CKPT_EINVAL, "%s", name);
    if (value > INT_MAX)
        return ckpt__fail(CKPT_EINVAL, "%s=%s is more than a rank's 31 bits hold", name, text);
    *number = (uint32_t)value;
    return CKPT_OK;
}

int ckpt__read_rank(const char *rank_name, const char *size_name, ckpt__placement *placement)
{
    if (read_number(rank_name, &placement->rank) < 0 ||
        read_number(size_name, &placement->size) < 0)
        return CKPT_EINVAL;
    if (placement->size != 1 && !(ckpt__variable(rank_name) && ckpt__variable(size_name)))
        return ckpt__fail(CKPT_EINVAL, "only one of %s and %s is set; set both", rank_name,
                          size_name);
    if (placement->rank >= placement->size)
        return ckpt__fail(CKPT_EINVAL, "%s=%u is not below %s=%u; ranks count from 0", rank_name,
                          placement->rank, size_name, placement->size);
    return CKPT_OK;
}

int ckpt__find_placement(ckpt__placement *placement)
{
    *placement = (ckpt__placement){.size = 1};
    const family *launcher = innermost_family();
    if (!launcher)
        return CKPT_OK;
    for (size_t i = 0; i < ID_PARTS && launcher->id[i]; i++) {
        const char *part = ckpt__variable(launcher->id[i]);
        if (part)
            add_to_id(placement, launcher, part);
    }
    if (launcher == &families[HYDRA])
        add_hydra_address(placement);
    return ckpt__read_rank(launcher->rank, launcher->size, placement);
}

bool ckpt__all_ranks_local(uint32_t size)
{
    static const char *const names[] = {"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS",
                                        "LOCAL_WORLD_SIZE"};
    for (size_t i = 0; i < CKPT__COUNT(names); i++) {
        const char *value = ckpt__variable(names[i]);
        if (value && strtoull(value, nullptr, 10) == size)
            return true;
    }
    return false;
}
