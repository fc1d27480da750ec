#include "tools/common/daemon.h"

#include <poll.h>

#include "libckpt/data/clock.h"
#include "store/owner.h"
#include "tools/common/cli.h"

int daemon_attach(const char *store, const char *job, bool take, ckpt__link **link)
{
    *link = nullptr;
    int rc = ckpt__link_open(store, link);
    if (rc < 0)
        return rc;
    rc = ckpt__link_call(*link, CKPT__MESSAGE(ATTACH, .attach = {.job = job, .take = take}));
    if (rc < 0) {
        ckpt__link_close(*link);
        *link = nullptr;
    }
    return rc;
}

static bool is_held_for_tool(const store_job *job)
{
    store_holder holder = {};
    bool held = store_holder_read(job, &holder) == CKPT_OK && holder.held && holder.local &&
                !*holder.description && !*holder.launch;
    store_holder_clear(&holder);
    return held;
}

void daemon_detach(ckpt__link *link, const char *store, const char *job)
{
    constexpr double patience = 5; /* another tool may hold it too */
    char error[CKPT__ERROR_MAX];
    snprintf(error, sizeof error, "%s", ckpt_error());
    ckpt__link_close(link);
    store_job *folder;
    if (store_job_open(store, job, false, &folder) == CKPT_OK) {
        for (double end = ckpt__now() + patience; ckpt__now() < end && is_held_for_tool(folder);)
            cli_sleep(0.002);
        store_job_close(folder);
    }
    ckpt__set_error(0, "%s", error);
}

int daemon_manage(const char *store, const char *job, bool take, ckpt__manage order)
{
    ckpt__link *link;
    int rc = daemon_attach(store, job, take, &link);
    if (rc < 0)
        return rc;
    rc = ckpt__link_call(link, CKPT__MESSAGE(MANAGE, .manage = order));
    daemon_detach(link, store, job);
    return rc;
}

bool daemon_has_message(const ckpt__link *link, double seconds)
{
    struct pollfd wanted = {.fd = ckpt__link_descriptor(link), .events = POLLIN};
    return poll(&wanted, 1, (int)(seconds * 1000)) > 0;
}

int daemon_result(const ckpt__message *message)
{
    if (message->command != CKPT_CMD_RESULT)
        return ckpt__fail(CKPT_EDAEMON, "ckptd sent message %u in place of a result",
                          message->command);
    const ckpt__result *result = &message->result;
    return result->code < 0 ? ckpt__fail(result->code, "%s", result->text) : result->code;
}
