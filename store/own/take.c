/* Taking a job, holding it and giving it up. A claim is a folder that is filled under a name of its
 * own and then renamed to the epoch's, which fails if another claim has got there. */
#include "libckpt/data/buffer.h"
#include "store/own/work.h"
#include "store/read/record.h"

#include <errno.h>

#define CLAIM_PREFIX "claim-"
#define NEW_HOLDER_NAME "holder.new"

/* Over NFS a rename can succeed and still report a failure. */
static bool is_work_folder(const store_owner *owner, const char *name)
{
    struct stat status;
    return !store_disk_stat(owner->job->folder.fd, name, &status) &&
           status.st_ino == owner->claim.work_inode;
}

static int rename_claim(store_owner *owner, const char *claim)
{
    const store_folder *folder = &owner->job->folder;
    char name[STORE_FILE_NAME], *path;
    snprintf(name, sizeof name, STORE_EPOCH_NAME, owner->epoch);
    if (asprintf(&path, "%s/%s", folder->path, name) < 0)
        return ckpt__no_memory();
    free(owner->work.path);
    owner->work.path = path;
    int error = store_disk_rename(folder->fd, claim, folder->fd, name);
    if (!error || is_work_folder(owner, name))
        return CKPT_OK;
    return error == -ENOTEMPTY || error == -EEXIST ? store_superseded(owner->job)
                                                   : store_io_error(folder, name, "create", error);
}

static int make_claim(store_owner *owner)
{
    const store_job *job = owner->job;
    char name[STORE_FILE_NAME];
    uint64_t id;
    int rc = store_new_id(&id);
    if (rc < 0)
        return rc;
    snprintf(name, sizeof name, CLAIM_PREFIX "%" PRIu64 "-%016" PRIx64, owner->epoch, id);
    int error = store_disk_mkdir(job->folder.fd, name);
    if (error)
        return store_cannot_create(&job->folder, name, error);
    if ((rc = store_folder_open(&job->folder, name, &owner->work)) >= 0 &&
        (rc = store_claim_locate(&owner->claim, job, &owner->work)) >= 0 &&
        (rc = store_claim_write(&owner->claim, &owner->work, STORE_HOLDER_NAME)) >= 0 &&
        (rc = rename_claim(owner, name)) >= 0)
        return CKPT_OK;
    error = errno;
    store_folder_close(&owner->work);
    store_remove_folder(job, name);
    errno = error;
    return rc;
}

static int claim_epoch(store_owner *owner)
{
    int rc = make_claim(owner);
    if (store_spend_reserve(owner->job, rc))
        rc = make_claim(owner);
    /* The winner of a race removes the other claims under their makers' hands. */
    uint64_t latest;
    if (rc < 0 && store_latest_epoch(owner->job, &latest) >= 0 && latest >= owner->epoch)
        return store_superseded(owner->job);
    return rc;
}

static int fence_off(void *context, const char *name)
{
    const store_owner *owner = context;
    uint64_t epoch;
    if (store_parse_epoch_name(name, &epoch)) {
        if (epoch > owner->epoch)
            return store_superseded(owner->job);
        return epoch < owner->epoch ? store_remove_folder(owner->job, name) : CKPT_OK;
    }
    /* A claim that stays does no harm. */
    if (!strncmp(name, CLAIM_PREFIX, strlen(CLAIM_PREFIX)) &&
        strtoull(name + strlen(CLAIM_PREFIX), nullptr, 10) <= owner->epoch)
        store_remove_folder(owner->job, name);
    return CKPT_OK;
}

/* Not synced: a key that is lost is made anew by the next owner, before any host needs it. */
static int make_key(const store_owner *owner)
{
    uint8_t key[STORE_KEY_BYTES];
    ckpt_buffer content = {};
    int rc = store_random(key, sizeof key);
    if (rc >= 0 && (rc = ckpt_pack(&content, key, sizeof key, CKPT_BYTE)) >= 0 &&
        (rc = store_sealed_write(&owner->work, STORE_KEY_NAME, &content, false)) >= 0)
        rc = store_publish(owner, STORE_KEY_NAME, &owner->job->folder, STORE_KEY_NAME);
    ckpt__buffer_destroy(&content);
    return rc;
}

static int ensure_key(const store_owner *owner)
{
    uint8_t key[STORE_KEY_BYTES];
    int rc = store_job_key(owner->job, key);
    if (rc != CKPT_ENOENT && rc != CKPT_EDAMAGED)
        return rc;
    rc = make_key(owner);
    return store_spend_reserve(owner->job, rc) ? make_key(owner) : rc;
}

static int take(store_owner *owner, const store_holder *words)
{
    store_catalog *catalog = &owner->catalog;
    int rc = store_claim_set_words(&owner->claim, words ? words : &(store_holder){});
    if (rc < 0 || (rc = store_process_self(&owner->claim.process)) < 0 ||
        (rc = claim_epoch(owner)) < 0)
        return rc;
    if ((rc = store_folder_list(&owner->job->folder, fence_off, owner)) < 0 ||
        (rc = store_catalog_load(owner->job, true, catalog)) < 0 || (rc = ensure_key(owner)) < 0)
        return store_blame_successor(owner, rc);
    /* The last owner may have died between linking a snapshot and syncing its name. */
    if (catalog->recorded_next_seq != catalog->next_seq &&
        (rc = store_folder_sync(&owner->job->folder)) < 0)
        return rc;
    /* A record that cannot be mended now is mended at the next prune. */
    if ((catalog->problem && !catalog->emptied) || catalog->recorded_next_seq != catalog->next_seq)
        store_write_record(owner, nullptr);
    store_keep_reserve(owner->job);
    return CKPT_OK;
}

int store_owner_take(const store_job *job, uint64_t after, const store_holder *words,
                     store_owner **owner)
{
    if (!(*owner = calloc(1, sizeof **owner)))
        return ckpt__no_memory();
    (*owner)->job = job;
    (*owner)->epoch = after + 1;
    pthread_mutex_init(&(*owner)->claim_lock, nullptr);
    int rc = take(*owner, words);
    if (rc < 0) {
        store_owner_release(*owner);
        *owner = nullptr;
    }
    return rc;
}

static int write_beat(const store_owner *owner)
{
    int rc = store_claim_write(&owner->claim, &owner->work, NEW_HOLDER_NAME);
    return rc < 0 ? rc : store_publish(owner, NEW_HOLDER_NAME, &owner->work, STORE_HOLDER_NAME);
}

int store_owner_beat(store_owner *owner, const store_holder *words)
{
    pthread_mutex_lock(&owner->claim_lock);
    owner->claim.holder.beat++;
    int rc = words ? store_claim_set_words(&owner->claim, words) : CKPT_OK;
    if (rc >= 0 && store_spend_reserve(owner->job, rc = write_beat(owner)))
        rc = write_beat(owner);
    pthread_mutex_unlock(&owner->claim_lock);
    return store_blame_successor(owner, rc);
}

void store_owner_release(store_owner *owner)
{
    if (!owner)
        return;
    if (owner->sweep.owed)
        store_prune(owner, nullptr, 0);
    if (owner->record_is_behind)
        store_write_record(owner, nullptr);
    if (owner->work.path) {
        store_disk_rename(owner->work.fd, STORE_HOLDER_NAME, owner->work.fd, STORE_RELEASED_NAME);
        store_clear_work_folder(owner);
    }
    store_folder_close(&owner->work);
    store_catalog_clear(&owner->catalog);
    store_claim_clear(&owner->claim);
    free(owner);
}

uint64_t store_owner_epoch(const store_owner *owner)
{
    return owner->epoch;
}

const store_catalog *store_owner_catalog(const store_owner *owner)
{
    return &owner->catalog;
}
