/* Finding jobs in a store, and opening their snapshots. */
#include "reader/snapshot.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "libckpt/data/job_name.h"
#include "libckpt/data/sized.h"
#include "libckpt/job/settings.h"
#include "reader/directory.h"
#include "reader/words.h"

/* The two libraries share the insides of types and buffers. */
static int check_version(void)
{
    if (strcmp(ckpt_version(), CKPT_VERSION) == 0)
        return CKPT_OK;
    return ckpt__fail(CKPT_EVERSION, "libckpt-reader %s found libckpt %s; install them together",
                      CKPT_VERSION, ckpt_version());
}

static int find_store(const char *store, char **path)
{
    int rc = check_version();
    return rc < 0 ? rc : ckpt__store_path(store ? store : ckpt__variable("CKPT_STORE"), path);
}

int ckpt__open_job(const char *store, const char *name, store_job **job)
{
    char *path = nullptr;
    int rc = ckpt__check_job_name(name);
    if (rc == CKPT_OK && (rc = find_store(store, &path)) == CKPT_OK)
        rc = store_job_open(path, name, false, job);
    free(path);
    return rc;
}

int ckpt_store_jobs(const char *store, char ***names)
{
    if (!names)
        return ckpt__null_argument();
    char *path = nullptr, **found = nullptr;
    size_t count = 0;
    *names = nullptr;
    int rc = find_store(store, &path);
    if (rc == CKPT_OK)
        rc = store_list_jobs(path, &found, &count);
    free(path);
    return rc < 0 ? rc : words_terminate(found, count, names);
}

void ckpt_names_free(char **names)
{
    words_free(names);
}

static const char *or_blank(const char *text)
{
    return text ? text : "";
}

ckpt_header ckpt__header_of(const store_info *info, char **command)
{
    return (ckpt_header){
        .seq = info->seq,
        .run = info->run,
        .step = info->step,
        .bytes = info->bytes,
        .stored_bytes = info->stored_bytes,
        .nans = info->nans,
        .time = info->time,
        .stall = info->stall,
        .duration = info->duration,
        .reason = or_blank(info->reason),
        .label = or_blank(info->label),
        .host = or_blank(info->host),
        .folder = or_blank(info->folder),
        .command = (const char *const *)command,
        .ranks = info->ranks,
        .final = info->final,
        .stop = info->stop,
    };
}

static int find_newest(const store_job *job, const char *name, uint64_t *seq)
{
    store_catalog catalog = {};
    int rc = store_catalog_read(job, &catalog);
    if (rc == CKPT_OK && catalog.count)
        *seq = catalog.snapshots[catalog.count - 1].info.seq;
    else if (rc == CKPT_OK)
        rc = ckpt__fail(CKPT_ENOENT, "%s has no snapshot yet", name);
    store_catalog_clear(&catalog);
    return rc;
}

static int open_in_job(ckpt_snapshot *self, const char *store, const char *job, uint64_t seq)
{
    int rc = ckpt__open_job(store, job, &self->job);
    if (rc < 0 || (seq == CKPT_NEWEST && (rc = find_newest(self->job, job, &seq)) < 0) ||
        (rc = store_reader_open(self->job, seq, &self->reader)) < 0)
        return rc;
    if (asprintf(&self->title, "%s@%" PRIu64, job, seq) >= 0)
        return CKPT_OK;
    self->title = nullptr;
    return ckpt__no_memory();
}

static int open_alone(ckpt_snapshot *self, const char *path)
{
    int rc = check_version();
    if (rc < 0 || (rc = store_reader_open_path(path, &self->reader)) < 0)
        return rc;
    return (self->title = strdup(path)) ? CKPT_OK : ckpt__no_memory();
}

static int conclude_open(int rc, ckpt_snapshot *made, ckpt_snapshot **snapshot)
{
    if (!made)
        return ckpt__no_memory();
    atomic_init(&made->references, 1);
    if (rc == CKPT_OK)
        rc = words_unpack(store_reader_info(made->reader)->command, &made->command);
    if (rc < 0)
        ckpt_snapshot_close(made);
    else
        *snapshot = made;
    return rc;
}

int ckpt_snapshot_open(const char *store, const char *job, uint64_t seq, ckpt_snapshot **snapshot)
{
    if (snapshot)
        *snapshot = nullptr;
    if (!job || !snapshot)
        return ckpt__null_argument();
    ckpt_snapshot *made = calloc(1, sizeof *made);
    return conclude_open(made ? open_in_job(made, store, job, seq) : CKPT_ENOMEM, made, snapshot);
}

int ckpt_snapshot_open_file(const char *path, ckpt_snapshot **snapshot)
{
    if (snapshot)
        *snapshot = nullptr;
    if (!path || !snapshot)
        return ckpt__null_argument();
    ckpt_snapshot *made = calloc(1, sizeof *made);
    return conclude_open(made ? open_alone(made, path) : CKPT_ENOMEM, made, snapshot);
}

void ckpt_snapshot_close(ckpt_snapshot *snapshot)
{
    if (!snapshot || atomic_fetch_sub(&snapshot->references, 1) > 1)
        return;
    ckpt__directory_free(snapshot->directory);
    if (snapshot->reader)
        store_reader_close(snapshot->reader);
    if (snapshot->job)
        store_job_close(snapshot->job);
    words_free(snapshot->command);
    free(snapshot->title);
    free(snapshot);
}

int ckpt_snapshot_header(const ckpt_snapshot *snapshot, ckpt_header *header)
{
    if (!snapshot)
        return ckpt__null_argument();
    ckpt_header filled = ckpt__header_of(store_reader_info(snapshot->reader), snapshot->command);
    return ckpt__hand_over(header, &filled, sizeof filled);
}

int ckpt__check_rank(const ckpt_snapshot *snapshot, int rank)
{
    uint32_t ranks = store_reader_info(snapshot->reader)->ranks;
    if (rank == CKPT_ALL_RANKS || (rank >= 0 && (uint32_t)rank < ranks))
        return CKPT_OK;
    return ckpt__fail(CKPT_EINVAL, "%s has no rank %d; its ranks run from 0 to %u", snapshot->title,
                      rank, ranks - 1);
}
