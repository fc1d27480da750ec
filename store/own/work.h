/* An owner's insides, and its work folder.
 *
 * The folder is the fence. Everything that an owner changes in the job's folder is linked or
 * renamed out of the work folder, or renamed into it, through a descriptor that it keeps open. Its
 * successor removes the folder before reading anything, and from then on all of those calls fail.
 */
#ifndef STORE_OWN_WORK_H
#define STORE_OWN_WORK_H

#include "store/io/folder.h"
#include "store/own/process.h"
#include "store/owner.h"

#include <pthread.h>

#define STORE_KEY_NAME "key"
#define STORE_HOLDER_NAME "holder"
#define STORE_RELEASED_NAME "released"

/* What a holder's file says. */
typedef struct {
    store_holder holder;
    store_process process;
    uint64_t job_inode, work_inode, device; /* these differ in a copy */
} store_claim;

/* The next search for parts and packs that no snapshot needs. */
typedef struct {
    bool owed;
    size_t may_wait; /* for so many prunes */
    uint64_t bytes;  /* that it could free, at most */
} store_sweep;

struct store_owner {
    const store_job *job;
    uint64_t epoch;
    store_folder work;
    store_catalog catalog;
    bool record_is_behind;
    store_sweep sweep;

    pthread_mutex_t claim_lock;
    store_claim claim;
};

#define store_no_snapshot(owner, seq) \
    ckpt__fail(CKPT_ENOENT, "%s has no snapshot %" PRIu64, (owner)->job->folder.path, seq)

/* ---- work.c ---- */

/* 0 if there has been none. */
int store_latest_epoch(const store_job *job, uint64_t *epoch);

/* Passes `rc` through, unless it is an error and the job has a later owner: that is CKPT_EBUSY. */
int store_blame_successor(const store_owner *owner, int rc);

/* The error for a job's first write, with a way on if the store may not be written. */
int store_cannot_create(const store_folder *folder, const char *name, int error);

/* Removes a folder of files, even while another process adds to it. */
int store_remove_folder(const store_job *job, const char *name);

/* A file that only takes up room, so that a full disk has some to give. Spending it returns whether
 * `rc`, just returned, came from a full disk and there was a reserve. */
void store_keep_reserve(const store_job *job);
bool store_spend_reserve(const store_job *job, int rc);

/* Moves a file from the work folder to `to`. */
int store_publish(const store_owner *owner, const char *name, const store_folder *to,
                  const char *final_name);

/* Durably replaces both copies of the record, without the snapshots in `omitted`, which may be
 * nullptr. */
int store_write_record(store_owner *owner, const store_map *omitted);

/* ---- holder.c ---- */

int store_claim_set_words(store_claim *claim, const store_holder *words);
int store_claim_write(const store_claim *claim, const store_folder *folder, const char *name);
void store_claim_clear(store_claim *claim);

/* Fills in where the claim lies. */
int store_claim_locate(store_claim *claim, const store_job *job, const store_folder *work);

/* ---- prune.c ---- */

/* Deletes drafts and trash. */
void store_clear_work_folder(const store_owner *owner);

#endif
