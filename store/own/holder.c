/* The file in a work folder that says who holds the job. It is never synced: after a power loss
 * nobody does. */
#include "libckpt/data/buffer.h"
#include "store/own/work.h"

enum { TRIES = 16 };

static const store_field fields[] = {
    {offsetof(store_claim, holder.beat), CKPT_UINT64},
    {offsetof(store_claim, holder.session), CKPT_UINT64},
    {offsetof(store_claim, holder.broken), CKPT_BOOL},
    {offsetof(store_claim, holder.launch), CKPT_STRING},
    {offsetof(store_claim, holder.description), CKPT_STRING},
    {offsetof(store_claim, holder.socket), CKPT_STRING},
    {offsetof(store_claim, holder.addresses), CKPT_STRING},
    {offsetof(store_claim, process.host), CKPT_STRING},
    {offsetof(store_claim, process.machine), CKPT_STRING},
    {offsetof(store_claim, process.boot), CKPT_STRING},
    {offsetof(store_claim, process.pid_space), CKPT_UINT64},
    {offsetof(store_claim, process.time_space), CKPT_UINT64},
    {offsetof(store_claim, process.pid), CKPT_INT64},
    {offsetof(store_claim, process.start), CKPT_UINT64},
    {offsetof(store_claim, job_inode), CKPT_UINT64},
    {offsetof(store_claim, work_inode), CKPT_UINT64},
    {offsetof(store_claim, device), CKPT_UINT64},
};

void store_holder_clear(store_holder *holder)
{
    free(holder->host);
    free(holder->launch);
    free(holder->description);
    free(holder->socket);
    free(holder->addresses);
    *holder = (store_holder){};
}

void store_claim_clear(store_claim *claim)
{
    store_holder_clear(&claim->holder);
    store_process_clear(&claim->process);
}

int store_claim_set_words(store_claim *claim, const store_holder *words)
{
    store_holder copy = {
        .beat = claim->holder.beat, .session = words->session, .broken = words->broken};
    if (store_copy_text(words->launch, &copy.launch) < 0 ||
        store_copy_text(words->description, &copy.description) < 0 ||
        store_copy_text(words->socket, &copy.socket) < 0 ||
        store_copy_text(words->addresses, &copy.addresses) < 0) {
        store_holder_clear(&copy);
        return CKPT_ENOMEM;
    }
    store_holder_clear(&claim->holder);
    claim->holder = copy;
    return CKPT_OK;
}

int store_claim_write(const store_claim *claim, const store_folder *folder, const char *name)
{
    ckpt_buffer content = {};
    int rc = store_pack_fields(&content, claim, fields, CKPT__COUNT(fields));
    if (rc >= 0)
        rc = store_sealed_write(folder, name, &content, false);
    ckpt__buffer_destroy(&content);
    return rc;
}

int store_claim_locate(store_claim *claim, const store_job *job, const store_folder *work)
{
    struct stat outer, inner;
    int error = store_disk_stat(job->folder.fd, "", &outer);
    if (error || (error = store_disk_stat(work->fd, "", &inner)))
        return store_io_error(work, "", "examine", error);
    claim->job_inode = outer.st_ino;
    claim->work_inode = inner.st_ino;
    claim->device = outer.st_dev;
    return CKPT_OK;
}

static int read_claim(const store_folder *work, const char *name, store_claim *claim)
{
    ckpt_buffer content = {};
    int rc = store_sealed_read(work, name, &content);
    if (rc >= 0 && (rc = store_unpack_fields(&content, claim, fields, CKPT__COUNT(fields))) < 0)
        store_claim_clear(claim);
    ckpt__buffer_destroy(&content);
    return rc;
}

static int judge(store_claim *claim, const store_job *job, const store_folder *work)
{
    store_claim here;
    int rc = store_claim_locate(&here, job, work);
    if (rc < 0 || (rc = store_process_self(&here.process)) < 0)
        return rc;
    /* Hosts agree on a shared file system's inodes, but each numbers its devices its own way. */
    bool same_kernel = !strcmp(claim->process.boot, here.process.boot);
    bool same_host = same_kernel && !strcmp(claim->process.host, here.process.host);
    bool copied = claim->job_inode != here.job_inode || claim->work_inode != here.work_inode ||
                  (same_host && claim->device != here.device);
    store_fate fate = store_process_fate(&claim->process, &here.process);
    claim->holder.held = !copied && fate != STORE_GONE;
    claim->holder.abandoned = !copied && fate == STORE_GONE;
    claim->holder.local = !copied && fate == STORE_ALIVE && same_host;
    store_process_clear(&here.process);
    return CKPT_OK;
}

/* CKPT_ENOENT or CKPT_EDAMAGED if the epoch's folder says nothing. */
static int read_epoch(const store_job *job, uint64_t epoch, store_claim *claim)
{
    char name[STORE_FILE_NAME];
    store_folder work;
    snprintf(name, sizeof name, STORE_EPOCH_NAME, epoch);
    int rc = store_folder_open(&job->folder, name, &work);
    if (rc >= 0 && (rc = read_claim(&work, STORE_HOLDER_NAME, claim)) >= 0)
        rc = judge(claim, job, &work);
    else if (rc == CKPT_ENOENT && work.path)
        rc = read_claim(&work, STORE_RELEASED_NAME, claim);
    store_folder_close(&work);
    return rc;
}

/* A work folder appears with its claim inside. One without has either been damaged, and nobody
 * holds the job, or is being removed by a later owner. */
static int read_latest(const store_job *job, uint64_t *epoch, store_claim *claim)
{
    *epoch = 0;
    for (int i = 0; i < TRIES; i++) {
        uint64_t latest;
        int rc = store_latest_epoch(job, &latest);
        if (rc < 0)
            return rc;
        if (latest == *epoch)
            break;
        *epoch = latest;
        if ((rc = read_epoch(job, latest, claim)) != CKPT_ENOENT && rc != CKPT_EDAMAGED)
            return rc;
    }
    return store_claim_set_words(claim, &(store_holder){});
}

int store_holder_read(const store_job *job, store_holder *holder)
{
    store_claim claim = {};
    uint64_t epoch;
    *holder = (store_holder){};
    int rc = read_latest(job, &epoch, &claim);
    if (rc >= 0 && (rc = store_copy_text(claim.process.host, &claim.holder.host)) >= 0) {
        *holder = claim.holder;
        holder->epoch = epoch;
        holder->pid = claim.process.pid;
        claim.holder = (store_holder){};
    }
    store_claim_clear(&claim);
    return rc;
}
