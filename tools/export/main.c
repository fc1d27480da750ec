/* ckpt export: picks the format and the regions. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "reader/snapshot.h"
#include "tools/export/export.h"

#ifdef CKPT_HDF5
#define HDF5_WRITER export_hdf5
#else
#define HDF5_WRITER nullptr
#endif

typedef struct {
    const char *suffixes[3];
    array_fn *write_one;
    int (*write_all)(exporting *export);
    bool streams, text;
} format;

static const format formats[] = {
    {{"npy"}, export_npy, .streams = true},
    {{"csv"}, export_csv, .streams = true, .text = true},
    {{"npz"}, .write_all = export_npz, .streams = true},
    {{"h5", "hdf5"}, .write_all = HDF5_WRITER},
    {{"sqlite", "sqlite3", "db"}, .write_all = export_sqlite},
};

static const format *find_format(const char *suffix)
{
    for (size_t i = 0; i < CKPT__COUNT(formats); i++)
        for (size_t j = 0; j < CKPT__COUNT(formats[i].suffixes); j++)
            if (formats[i].suffixes[j] &&
                strcasecmp(suffix + (*suffix == '.'), formats[i].suffixes[j]) == 0)
                return &formats[i];
    return nullptr;
}

static int choose_format(const cli *line, const char *path, const format **chosen)
{
    const char *suffix =
        cli_flag(line, "format") ? cli_value(line, "format") : strrchr(basename(path), '.');
    bool piped = strcmp(path, "-") == 0;
    if (!suffix || !(*chosen = find_format(suffix)))
        return ckpt__fail(CKPT_EINVAL, "the format is unknown; end the name in .npy, .npz, .h5, "
                                       ".csv or .sqlite, or give one of these as --format");
    if (!(*chosen)->write_one && !(*chosen)->write_all)
        return ckpt__fail(
            CKPT_EINVAL,
            "this ckpt was built without HDF5; use .npz, or build it where HDF5 is installed");
    if (piped && !(*chosen)->streams)
        return ckpt__fail(CKPT_EINVAL, "only npy, npz and csv can go to a pipe; name a file");
    if (piped && !(*chosen)->text && isatty(STDOUT_FILENO))
        return ckpt__fail(CKPT_EINVAL, "the format is binary; send it to a file or a pipe");
    return CKPT_OK;
}

/* With no region named, a file of one array takes the region of its own name, or the only one. */
static int write_one(exporting *export, const char *path, array_fn *write)
{
    export->one_array = true;
    if (export->region_count > 1)
        return ckpt__fail(CKPT_EINVAL, "this format holds one array; use .npz or .h5 for several");
    if (export->region_count)
        return export_arrays(export, write, export);
    const char *name = basename(path), *dot = strrchr(name, '.');
    size_t stem = dot ? (size_t)(dot - name) : strlen(name);
    char **names;
    int rc = ckpt_snapshot_regions(export->snapshot, export->rank, &names);
    for (size_t i = 0; rc == CKPT_OK && names[i]; i++)
        if (!names[1] || (strlen(names[i]) == stem && strncmp(names[i], name, stem) == 0)) {
            export->regions = (const char **)&names[i];
            export->region_count = 1;
        }
    if (rc == CKPT_OK)
        rc = export->region_count ? export_arrays(export, write, export)
                                  : ckpt__fail(CKPT_EINVAL,
                                               "this format holds one array, so name a region "
                                               "after the file; 'ckpt show %s' lists them",
                                               export->snapshot->title);
    ckpt_names_free(names);
    return rc;
}

static int write_file(exporting *export, const char *path, const format *chosen)
{
    int rc = output_open(path, &export->out);
    if (rc == CKPT_OK)
        rc = chosen->write_one ? write_one(export, path, chosen->write_one)
                               : chosen->write_all(export);
    if (rc == CKPT_OK)
        rc = output_commit(&export->out);
    progress_clear(&export->meter);
    output_close(&export->out);
    return rc;
}

static int run(const cli *line)
{
    const char *path = line->operands[1];
    const format *chosen;
    exporting export = {.line = line,
                        .regions = line->operands + 2,
                        .region_count = line->count - 2,
                        .meter = progress_start()};
    int rc;
    if ((rc = choose_format(line, path, &chosen)) == CKPT_OK &&
        (rc = pick_snapshot(line->store, line->operands[0], &export.snapshot)) == CKPT_OK &&
        (rc = pick_rank(line, export.snapshot, &export.rank)) == CKPT_OK)
        rc = write_file(&export, path, chosen);
    ckpt_snapshot_close(export.snapshot);
    return rc < 0 ? ckpt__context(rc, "%s", path) : rc;
}

static const cli_command command = {
    .name = "ckpt export",
    .operands = "JOB[@SEQ] FILE [REGION...]",
    .summary = "Write a snapshot, or some of its regions, in the format of FILE's suffix",
    .details =
        "  .npy, .csv   one region\n"
        "  .npz, .h5    the regions named, or all\n"
        "  .sqlite      the whole snapshot, for 'ckpt import' and sqlite3\n\n"
        "A region may have a field and a slice: 'atoms.x[:100]'. Blocks are put together into\n"
        "their global array. FILE appears whole or not at all; - is the standard output.",
    .least = 2,
    .most = CLI_ANY,
    .options = (const cli_option[]){{"rank", 'r', "N", "only this rank's own parts"},
                                    {"format", 'f', "NAME",
                                     "npy, npz, h5, csv or sqlite, whatever the suffix"},
                                    {}},
    .run = run,
};

int main(int argc, char **argv)
{
    return cli_main(&command, argc, argv);
}
