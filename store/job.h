/* A job's folder in a store, and what it says without a daemon. Every call blocks on the disk.
 *
 * Throughout the store: CKPT_ENOENT is "never there, or pruned"; CKPT_EDAMAGED is a file that is
 * wrong, cut short or named but missing; CKPT_EIO is one that cannot be read or written now;
 * CKPT_EVERSION is a newer format. The error's text names the file. */
#ifndef STORE_JOB_H
#define STORE_JOB_H

#include <ckpt.h>

/* Threads may share it. It keeps buffers from one save to the next. */
typedef struct store_job store_job;

/* With `create`, makes the folder, private and durable, inside a store that exists. */
int store_job_open(const char *store, const char *name, bool create, store_job **job);
void store_job_close(store_job *job);

/* Sorted, and without folders that hold only other things. The caller frees each name and the
 * array. */
int store_list_jobs(const char *store, char ***names, size_t *count);

/* The secret that lets another host talk to the job's owner. The first claim creates it. */
enum { STORE_KEY_BYTES = 32 };
int store_job_key(const store_job *job, uint8_t key[STORE_KEY_BYTES]);

/* A snapshot's header. Strings are never nullptr once read. */
typedef struct {
    uint64_t seq, run; /* store_commit sets these two, and the three below */
    uint64_t bytes, stored_bytes, nans;
    int64_t step;
    uint32_t ranks;
    uint64_t session;                /* random, one for each launch */
    uint64_t step_calls, save_calls; /* the capture's key within its session */
    bool final;                      /* by ckpt_finish */
    bool stop;                       /* the job was told to stop after it */
    double time;                     /* Unix time of the capture */
    double stall;                    /* the longest that a rank was blocked, in seconds */
    double duration;                 /* from the capture's start to the commit's */
    char *reason, *label, *host, *folder;
    ckpt_buffer *command;   /* one pack of CKPT_STRING: the program's arguments */
    ckpt_buffer *launcher;  /* likewise: what ckpt-restart ran, or no strings */
    ckpt_buffer *variables; /* likewise: NAME=VALUE, from a short allow-list */
} store_info;

void store_info_clear(store_info *info);

enum { STORE_PINNED = 1, STORE_DAMAGED = 2, STORE_SUSPECT = 4 };

/* A file in the job's folder. Its name follows from its kind and number: a snapshot's is its SEQ,
 * and the others' are random. The kinds' numbers are stored. */
typedef enum { STORE_SNAPSHOT_FILE, STORE_PART_FILE, STORE_PACK_FILE } store_file_kind;

typedef struct {
    store_file_kind kind;
    uint64_t id, bytes;
} store_file;

enum { STORE_FILE_NAME = 48 };
char *store_file_name(const store_file *file, char name[STORE_FILE_NAME]); /* returns `name` */
bool store_parse_file_name(const char *name, store_file *file);

typedef struct {
    store_info info; /* only `seq` where `status` is an error */
    int status;
    char *problem; /* the error's text, or why it is marked damaged; else nullptr */
    unsigned marks;
    bool tainted;      /* it shared a file with a damaged snapshot, so nothing builds on it */
    store_file *files; /* in an owner's catalog: its own, then those that it needs, rising by id */
    size_t file_count;
} store_snapshot;

typedef struct {
    store_snapshot *snapshots; /* oldest first; one that should be there and is not is listed too */
    size_t count;
    /* The current run is every snapshot from `run_start` on. A rewind starts a run whose `origin`
     * is the snapshot that it continues; otherwise that is 0. */
    uint64_t run, run_start, origin;
    char *once;    /* the token that began this run; never nullptr */
    char *problem; /* damage to the job's own records that was worked around, or nullptr */
    uint64_t next_seq;
    bool emptied; /* it once had snapshots, and has lost them along with its record */
    uint64_t generation, recorded_next_seq; /* of the job's record on disk */
} store_catalog;

int store_catalog_read(const store_job *job, store_catalog *catalog);
void store_catalog_clear(store_catalog *catalog);
const store_snapshot *store_catalog_find(const store_catalog *catalog, uint64_t seq);

/* Walks what a resume may use, sound or not: the current run, newest first, then its origin. Start
 * with nullptr; nullptr ends it. No I/O. */
const store_snapshot *store_catalog_next(const store_catalog *catalog, const store_snapshot *after);

/* The newest readable snapshot that this launch made, or nullptr. */
const store_info *store_catalog_last_of(const store_catalog *catalog, uint64_t session);

/* Whether the current run's newest snapshot is a final one. */
bool store_catalog_finished(const store_catalog *catalog);

#endif
