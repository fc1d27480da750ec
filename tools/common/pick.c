#include "tools/common/pick.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "reader/view.h"
#include "tools/common/target.h"

enum { MOST_LISTED = 12 };

bool pick_is_file(const char *store, const char *text)
{
    struct stat status;
    if (stat(text, &status) < 0 || !S_ISREG(status.st_mode))
        return strchr(text, '/');
    /* A job is often named as its program, which lies right here, so a file needs a suffix. */
    target aim = {};
    bool file = strchr(text, '/') || (strchr(text, '.') && target_open(store, text, &aim) < 0);
    target_close(&aim);
    return file;
}

int pick_snapshot(const char *store, const char *text, ckpt_snapshot **snapshot)
{
    *snapshot = nullptr;
    if (pick_is_file(store, text))
        return ckpt_snapshot_open_file(text, snapshot);
    target aim;
    const store_snapshot *listed;
    int rc = target_open(store, text, &aim);
    if (rc == CKPT_OK &&
        (rc = ckpt_snapshot_open(store, aim.name, aim.seq, snapshot)) == CKPT_ENOENT &&
        (rc = target_snapshot(&aim, &listed)) == CKPT_OK) /* which says what there is instead */
        rc = ckpt_snapshot_open(store, aim.name, aim.seq, snapshot);
    target_close(&aim);
    return rc;
}

int pick_rank(const cli *line, const ckpt_snapshot *snapshot, int *rank)
{
    uint32_t ranks = store_reader_info(snapshot->reader)->ranks;
    uint64_t number = 0;
    int rc = cli_count(line, "rank", &number);
    if (rc == CKPT_OK && (number >= ranks || number > INT_MAX))
        return ckpt__fail(CKPT_EINVAL, "--rank: the ranks of %s run from 0 to %u", snapshot->title,
                          ranks - 1);
    *rank = cli_flag(line, "rank") ? (int)number : CKPT_ALL_RANKS;
    return rc;
}

static int explain_missing(ckpt_snapshot *snapshot, const char *text, int rank)
{
    char **names;
    int rc = ckpt_snapshot_regions(snapshot, rank, &names);
    if (rc < 0)
        return rc;
    ckpt__set_error(0, "%s has no region \"%s\"%s; it has%s", snapshot->title, text,
                    rank == CKPT_ALL_RANKS ? "" : " on that rank", names[0] ? "" : " none");
    for (size_t i = 0; names[i] && i <= MOST_LISTED; i++)
        ckpt__set_error(0, "%s%s %s", ckpt_error(), i ? "," : "",
                        i < MOST_LISTED ? names[i] : "and more, which 'ckpt show' lists");
    ckpt_names_free(names);
    return CKPT_ENOENT;
}

/* Names may hold dots and brackets themselves, so the longest that exists is taken. */
static int open_region(ckpt_snapshot *snapshot, char *text, int rank, pick *found)
{
    int rc = CKPT_ENOENT;
    for (size_t end = strlen(text); end > 0 && rc == CKPT_ENOENT; end--) {
        char next = text[end];
        if (next && next != '.' && next != '[')
            continue;
        text[end] = '\0';
        rc = ckpt_view_open(snapshot, text, rank, &found->view);
        text[end] = next;
        found->name_length = end;
    }
    return rc == CKPT_ENOENT ? explain_missing(snapshot, text, rank) : rc;
}

static int describe(pick *found)
{
    found->info.struct_size = sizeof found->info;
    int rc = ckpt_view_describe(found->view, &found->info);
    return rc < 0 || found->info.per_rank ? rc
                                          : ckpt_view_slice(found->view, nullptr, found->ranges);
}

/* Keeps the slice that was made of the structs. */
static int take_field(pick *found, const char *field)
{
    pick outer = *found;
    int rc = ckpt_view_field(outer.view, field, &found->view);
    ckpt_view_close(outer.view);
    if (rc < 0 || (rc = describe(found)) < 0)
        return rc;
    size_t added = found->info.order == CKPT_ORDER_C ? 0 : found->info.ndims - outer.info.ndims;
    memcpy(found->ranges + added, outer.ranges, outer.info.ndims * sizeof *outer.ranges);
    return CKPT_OK;
}

static int take_slice(pick *found, const char *slice)
{
    if (found->sliced)
        return ckpt__fail(CKPT_EINVAL,
                          "give one slice, with commas between its axes, as in [2, 10:20]");
    found->sliced = true;
    return ckpt_view_slice(found->view, slice, found->ranges);
}

static int take_rest(pick *found, char *rest)
{
    int rc = CKPT_OK;
    while (rc == CKPT_OK && *rest) {
        char *end = strchrnul(rest + 1, *rest == '.' ? '[' : ']');
        end += *end == ']';
        char next = *end;
        *end = '\0';
        rc = *rest == '.' ? take_field(found, rest + 1) : take_slice(found, rest);
        *end = next;
        rest = end;
    }
    return rc;
}

static void measure(pick *found)
{
    found->count = 1;
    for (size_t i = 0; i < found->info.ndims; i++) {
        found->count *= found->ranges[i].count;
        if (!found->ranges[i].single)
            found->shape[found->ndims++] = found->ranges[i].count;
    }
}

static int open_parts(ckpt_snapshot *snapshot, char *text, const char *slice, int rank, pick *found)
{
    int rc = open_region(snapshot, text, rank, found);
    if (rc < 0 || (rc = describe(found)) < 0)
        return rc;
    char *rest = text + found->name_length;
    if (!*rest && !slice)
        return CKPT_OK;
    if ((rc = pick_check_readable(found)) < 0)
        return rc;
    if (found->info.buffer)
        return ckpt__view_about(
            ckpt__fail(CKPT_EINVAL, "it holds typed values, which take no slice or field"),
            found->view);
    return (rc = take_rest(found, rest)) == CKPT_OK && slice ? take_slice(found, slice) : rc;
}

int pick_open(ckpt_snapshot *snapshot, const char *text, const char *slice, int rank, pick *found)
{
    *found = (pick){};
    char *copy = strdup(text);
    int rc = copy ? open_parts(snapshot, copy, slice, rank, found) : ckpt__no_memory();
    free(copy);
    if (rc == CKPT_OK)
        measure(found);
    return rc;
}

void pick_close(pick *found)
{
    ckpt_view_close(found->view);
    found->view = nullptr;
}

int pick_check_readable(const pick *found)
{
    int rc = ckpt__view_readable(found->view);
    return rc < 0 ? ckpt__fail(rc, "%s, with --rank", ckpt_error()) : rc;
}

void pick_warn_of_gaps(const cli *line, const char *name)
{
    cli_say(line, "warning: no rank's block holds some cells of \"%s\"; zeroes stand for them",
            name);
}
