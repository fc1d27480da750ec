/* ckpt cat: prints a region's values. */
#include "tools/ckpt/cat.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "reader/view.h"
#include "tools/ckpt/commands.h"
#include "tools/common/text.h"

static int print_raw(const pick *found)
{
    ckpt_cursor *cursor;
    const void *elements;
    size_t count;
    int outcome = CKPT_OK, rc = ckpt_cursor_open(found->view, found->ranges, &cursor);
    while (rc >= 0 && (rc = ckpt_cursor_next(cursor, &elements, &count)) >= 0 && count) {
        outcome = rc ? rc : outcome;
        if (fwrite(elements, 1, count * found->info.element_size, stdout) <
            count * found->info.element_size)
            rc = ckpt__fail_errno(CKPT_EIO, errno, "cannot write the output");
    }
    ckpt_cursor_close(cursor);
    return rc < 0 ? rc : outcome;
}

/* A file on a terminal: its lines, with anything that could steer the terminal escaped. */
static int print_lines(void *, const char *bytes, size_t count, uint64_t)
{
    for (const char *end = bytes + count; bytes < end;) {
        char *line =
            strndup(bytes, (size_t)(end - bytes) < BUFSIZ ? (size_t)(end - bytes) : BUFSIZ);
        if (!line)
            return ckpt__no_memory();
        size_t length = strcspn(line, "\n\t");
        line[length] = '\0';
        text_print(stdout, line);
        free(line);
        bytes += length;
        if (bytes < end && strchr("\n\t", *bytes)) {
            fputs(*bytes == '\n' ? "\n" : *bytes ? "\t" : "\\x00", stdout);
            bytes++;
        }
    }
    return CKPT_OK;
}

static int print_buffer(printer *out, const cli *line, const pick *found)
{
    ckpt_buffer *buffer;
    int rc = ckpt_view_buffer(found->view, &buffer);
    if (rc < 0)
        return rc;
    rc = line->json ? cat_buffer_json(out, found->info.name, buffer)
                    : ckpt_buffer_print(stdout, nullptr, buffer);
    ckpt_buffer_free(buffer);
    return ckpt__view_about(rc, found->view);
}

static int print_pick(printer *out, const cli *line, const pick *found)
{
    bool terminal = isatty(STDOUT_FILENO);
    if (cli_flag(line, "raw"))
        return terminal ? ckpt__fail(CKPT_EINVAL,
                                     "--raw writes binary data; send it to a file or a pipe")
                        : print_raw(found);
    if (found->info.buffer)
        return print_buffer(out, line, found);
    if (line->json)
        return cat_array_json(out, found);
    if (found->info.kind == CKPT_REGION_FILE && !cli_flag(line, "index"))
        return terminal ? rows_walk(found, out, print_lines, nullptr) : print_raw(found);
    return cat_table(out, found, cli_flag(line, "index"));
}

/* Narrows the pick to its first NaN. */
static int find_nan(pick *found)
{
    uint64_t index[CKPT_AXES_MAX];
    if (found->sliced)
        return ckpt__fail(CKPT_EINVAL, "--first-nan searches the whole region, so give no slice");
    int rc = ckpt_view_find_nan(found->view, index);
    for (size_t i = 0; rc == CKPT_OK && i < found->info.ndims; i++)
        found->ranges[i] = (ckpt_range){index[i], 1, 1, true};
    found->ndims = 0;
    found->count = 1;
    return rc;
}

static int print_region(const cli *line, ckpt_snapshot *snapshot, int rank)
{
    pick found;
    printer out = {};
    bool nan = cli_flag(line, "first-nan");
    int rc = pick_open(snapshot, line->operands[1], line->count > 2 ? line->operands[2] : nullptr,
                       rank, &found);
    if (rc == CKPT_OK && (rc = pick_check_readable(&found)) == CKPT_OK && nan)
        rc = find_nan(&found);
    if (rc == CKPT_OK && (rc = printer_open(&out, stdout)) == CKPT_OK)
        rc = nan && !line->json ? cat_table(&out, &found, true) : print_pick(&out, line, &found);
    printer_close(&out);
    if (rc == CKPT_GAPS)
        pick_warn_of_gaps(line, found.info.name);
    pick_close(&found);
    return rc < 0 ? rc : CKPT_OK;
}

static int run(const cli *line)
{
    if (cli_flag(line, "raw") &&
        (line->json || cli_flag(line, "index") || cli_flag(line, "first-nan")))
        return cli_misuse(line, "--raw goes with none of --json, --index and --first-nan");
    ckpt_snapshot *snapshot;
    int rank, rc = pick_snapshot(line->store, line->operands[0], &snapshot);
    if (rc == CKPT_OK && (rc = pick_rank(line, snapshot, &rank)) == CKPT_OK)
        rc = print_region(line, snapshot, rank);
    ckpt_snapshot_close(snapshot);
    return rc;
}

const cli_command cat_command = {
    .name = "ckpt cat",
    .operands = "JOB[@SEQ] REGION[.FIELD] [SLICE]",
    .summary = "Print a region's values",
    .details =
        "A slice is written as in NumPy, apart or after the name: 'grid[-1, 10:20:2]'. Blocks\n"
        "are put together into their global array. Floats read back exactly.",
    .least = 2,
    .most = 3,
    .json = true,
    .options =
        (const cli_option[]){
            {"rank", 'r', "N", "this rank's own part"},
            {"index", 'i', nullptr, "start each line with its place in the array"},
            {"first-nan", 0, nullptr, "only the first element that holds a NaN, and its place"},
            {"raw", 0, nullptr, "the packed bytes, in the region's order"},
            {}},
    .run = run,
};
