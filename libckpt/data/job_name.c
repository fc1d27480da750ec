#include "libckpt/data/job_name.h"

#include <string.h>

#include "libckpt/data/error.h"

static const char *name_fault(const char *name)
{
    for (const char *at = name; *at; at++)
        if ((unsigned char)*at < ' ' || *at == 0x7f)
            return "holds a control character";
    if (!*name)
        return "is empty";
    if (strchr(name, '/'))
        return "holds '/', but names one folder inside the store";
    if (*name == '.')
        return "starts with '.', but names a visible folder inside the store";
    if (strchr(name, '@'))
        return "holds '@', which marks a snapshot, as in heat@3";
    return strlen(name) > CKPT__JOB_NAME_MAX ? "is longer than a folder name's 255 bytes" : nullptr;
}

int ckpt__check_job_name(const char *name)
{
    const char *fault = name_fault(name ? name : "");
    if (!fault)
        return CKPT_OK;
    return ckpt__fail(CKPT_EINVAL,
                      "the job name '%.60s' %s; use a name such as heat-2, and choose the store's "
                      "folder with CKPT_STORE",
                      name ? name : "", fault);
}
