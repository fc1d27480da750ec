/* A job's snapshots, as headers. */
#include <stdlib.h>

#include "libckpt/data/sized.h"
#include "reader/snapshot.h"
#include "reader/words.h"

struct ckpt_history {
    store_catalog catalog;
    char ***commands; /* one for each snapshot */
};

static int read_history(const store_job *job, ckpt_history *history)
{
    const store_catalog *catalog = &history->catalog;
    int rc = store_catalog_read(job, &history->catalog);
    if (rc == CKPT_OK && !(history->commands = calloc(catalog->count + 1, sizeof(char **))))
        return ckpt__no_memory();
    for (size_t i = 0; rc == CKPT_OK && i < catalog->count; i++)
        rc = words_unpack(catalog->snapshots[i].info.command, &history->commands[i]);
    return rc;
}

int ckpt_history_open(const char *store, const char *job, ckpt_history **history)
{
    if (history)
        *history = nullptr;
    if (!job || !history)
        return ckpt__null_argument();
    store_job *folder = nullptr;
    int rc = ckpt__open_job(store, job, &folder);
    if (rc < 0)
        return rc;
    ckpt_history *made = calloc(1, sizeof *made);
    rc = made ? read_history(folder, made) : ckpt__no_memory();
    store_job_close(folder);
    if (rc < 0)
        ckpt_history_close(made);
    else
        *history = made;
    return rc;
}

size_t ckpt_history_count(const ckpt_history *history)
{
    return history ? history->catalog.count : 0;
}

int ckpt_history_at(const ckpt_history *history, size_t index, ckpt_header *header)
{
    if (index >= ckpt_history_count(history))
        return ckpt__fail(CKPT_ENOENT, "the history has %zu snapshots, so none has the index %zu",
                          ckpt_history_count(history), index);
    const store_snapshot *snapshot = &history->catalog.snapshots[index];
    ckpt_header filled = ckpt__header_of(&snapshot->info, history->commands[index]);
    filled.pinned = snapshot->marks & STORE_PINNED;
    filled.damaged = snapshot->marks & STORE_DAMAGED || snapshot->status == CKPT_EDAMAGED;
    filled.suspect = snapshot->marks & STORE_SUSPECT;
    filled.problem = snapshot->problem;
    return ckpt__hand_over(header, &filled, sizeof filled);
}

void ckpt_history_close(ckpt_history *history)
{
    if (!history)
        return;
    for (size_t i = 0; history->commands && i < history->catalog.count; i++)
        words_free(history->commands[i]);
    free(history->commands);
    store_catalog_clear(&history->catalog);
    free(history);
}
