#include "tools/common/live.h"

#include "libckpt/data/error.h"
#include "store/owner.h"
#include "tools/common/daemon.h"

enum { ANSWER_SECONDS = 30 }; /* ckptd answers from memory, so only a stuck one takes longer */

static int receive_json(ckpt__link *link, json_t **answer)
{
    ckpt__message reply;
    json_error_t error;
    if (!daemon_has_message(link, ANSWER_SECONDS))
        return ckpt__fail(CKPT_ETIMEOUT, "ckptd gave no answer in %d seconds", ANSWER_SECONDS);
    int rc = ckpt__link_receive(link, &reply);
    if (rc == CKPT_OK)
        rc = daemon_result(&reply);
    if (rc == CKPT_OK && !(*answer = json_loads(reply.result.text, 0, &error)))
        rc = ckpt__fail(CKPT_EDAEMON, "cannot read ckptd's answer: %s", error.text);
    ckpt__message_clear(&reply);
    return rc;
}

int live_ask(const char *store, const char *job, const ckpt__message *question, json_t **answer)
{
    ckpt__link *link;
    *answer = nullptr;
    int rc = job ? daemon_attach(store, job, false, &link) : ckpt__link_open(store, &link);
    if (rc == CKPT_OK)
        rc = ckpt__link_send(link, question);
    if (rc == CKPT_OK)
        rc = receive_json(link, answer);
    ckpt__link_close(link);
    return rc;
}

static int check_held(const char *store, const char *name)
{
    store_job *job = nullptr;
    store_holder holder = {};
    int rc = store_job_open(store, name, false, &job);
    if (rc == CKPT_OK)
        rc = store_holder_read(job, &holder);
    if (rc == CKPT_OK && !holder.held)
        rc = ckpt__fail(CKPT_ENOENT, "%s is not running", name);
    store_holder_clear(&holder);
    store_job_close(job);
    return rc;
}

int live_status(const char *store, const char *job, json_t **status)
{
    *status = nullptr;
    int rc = check_held(store, job);
    return rc < 0 ? rc : live_ask(store, job, CKPT__MESSAGE(STATUS), status);
}
