/* Owning a job: the only way to commit, mark or prune. Once another owner has taken over, each of
 * these fails with CKPT_EBUSY and changes nothing. One thread at a time, except where noted. */
#ifndef STORE_OWNER_H
#define STORE_OWNER_H

#include "store/job.h"

typedef struct {
    uint64_t epoch; /* 0: the job has never had an owner */
    bool held;      /* false once released, in a copied folder, or with its process provably gone */
    bool local;     /* its process is alive on this host */
    bool abandoned; /* its process has gone without releasing the job */
    uint64_t beat;
    char *host;
    int64_t pid;
    /* The owner's own words, kept after a release. Strings are never nullptr once read. */
    uint64_t session;
    bool broken; /* a parallel launch failed, as by losing a rank */
    char *launch, *description, *socket, *addresses;
} store_holder;

/* Never waits. Whether a holder on another host lives shows only in `beat` over time. */
int store_holder_read(const store_job *job, store_holder *holder);
void store_holder_clear(store_holder *holder);

typedef struct store_owner store_owner;

/* Takes epoch `after` + 1, whoever holds `after`: CKPT_EBUSY if another was quicker. Reads the
 * catalog. Of `words`, only the owner's own count. Works on a full disk. `job` must outlive it. */
int store_owner_take(const store_job *job, uint64_t after, const store_holder *words,
                     store_owner **owner);

/* Advances the heartbeat, with new words unless nullptr. May run beside the other calls. */
int store_owner_beat(store_owner *owner, const store_holder *words);

/* Gives the job up and frees the owner. Takes nullptr. */
void store_owner_release(store_owner *owner);

uint64_t store_owner_epoch(const store_owner *owner);

/* Kept current by the calls below, with no further reading. */
const store_catalog *store_owner_catalog(const store_owner *owner);

/* Durably starts a new run: from nothing, or from the snapshot `origin`. */
int store_begin_run(store_owner *owner, uint64_t origin, const char *once);

/* Durably changes marks. With STORE_DAMAGED, `problem` says why. */
int store_mark(store_owner *owner, uint64_t seq, unsigned set, unsigned clear, const char *problem);

/* Durably keeps later saves from building on any snapshot so far. */
int store_taint_all(store_owner *owner);

/* The snapshot that the next save may reference, or 0. With `independent`, one that shares no file
 * with the newest; else the newest. Never one that shares a file with a damaged one. No I/O. */
uint64_t store_choose_base(const store_owner *owner, bool independent);

/* Commits the parts that store_writer_finish described, of which exactly one is embedded, with
 * `marks`. Durable on return; sets *seq. Nothing may have been pruned since the base was chosen. */
int store_commit(store_owner *owner, const store_info *info, unsigned marks,
                 ckpt_buffer *const *parts, size_t count, uint64_t *seq);

/* Removes these snapshots (perhaps none), syncs, and discards every file that no other snapshot
 * needs, those of failed saves included. So no save may be open. A snapshot that cannot be read
 * stops the discarding for as long as it stays. Quick, since files only move to the work folder. */
int store_prune(store_owner *owner, const uint64_t *seqs, size_t count);

/* The same, for after a commit. Among many snapshots, up to 64 MiB of parts and packs may stay
 * until a later prune or the release, since finding them takes a listing of the folder. */
int store_prune_lazily(store_owner *owner, const uint64_t *seqs, size_t count);

/* Frees what store_prune discarded. May run beside the other calls. */
void store_empty_trash(store_owner *owner);

/* The bytes on disk of the files that these snapshots need, each counted once. No I/O. */
uint64_t store_footprint(const store_owner *owner, const uint64_t *seqs, size_t count);

#endif
