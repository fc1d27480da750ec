/* What a command is aimed at: JOB or JOB@SEQ in a store. Errors list what is there instead. */
#ifndef TOOLS_COMMON_TARGET_H
#define TOOLS_COMMON_TARGET_H

#include "store/reader.h"
#include "tools/common/onset.h"

typedef struct {
    const char *store; /* borrowed */
    char *name;
    uint64_t seq; /* 0: none was named */
    store_job *job;
    store_catalog catalog; /* empty until one of the calls below reads it */
    bool has_catalog;
} target;

/* Fills only the store, name and seq, with no I/O. Close the target, after an error too. */
int target_parse(const char *store, const char *text, target *aim);

/* Also opens the job. In a job array, JOB means this task's job if the store has one. */
int target_open(const char *store, const char *text, target *aim);
void target_close(target *aim);

/* Reads the catalog, anew if it had been read. */
int target_read_catalog(target *aim);
void target_forget_catalog(target *aim);

/* The snapshot that was named, or the newest, whose number then becomes aim->seq. */
int target_snapshot(target *aim, const store_snapshot **snapshot);

/* onset_find, for a snapshot of the target's catalog. */
onset target_onset(const target *aim, const store_snapshot *snapshot);

/* A job's folder would pass for an empty store, in which the job would start from nothing. */
int target_refuse_job_as_store(const char *store);

/* The jobs of a store, sorted and ending in nullptr, for words_free. */
int target_list_jobs(const char *store, char ***names);

#endif
