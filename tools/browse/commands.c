/* The requests that a command answers, so that the page and the terminal cannot disagree. */
#include <string.h>

#include "tools/browse/handlers.h"
#include "tools/browse/relay.h"
#include "tools/common/target.h"

#define WORDS(...) ((const char *const[]){__VA_ARGS__, nullptr})

/* Some commands would take a file in place of JOB@SEQ. Only the store is served. */
static int need_target(const request *asked, const char *name, const char **text)
{
    target aim = {};
    int rc = request_need(asked, name, text);
    if (rc == CKPT_OK)
        rc = target_open(asked->store, *text, &aim);
    target_close(&aim);
    return rc;
}

static int run_on(request *asked, const char *parameter, const char *command, bool json)
{
    const char *text;
    int rc = need_target(asked, parameter, &text);
    if (rc < 0)
        return rc;
    return json
               ? relay(asked, WORDS("ckpt", command, "--json", "--store", asked->store, "--", text),
                       JSON_TYPE, 0)
               : relay(asked, WORDS("ckpt", command, "--store", asked->store, "--", text),
                       "text/plain; charset=utf-8", 0);
}

/* Status 1 comes with a whole list, in which some job is unreadable. */
int handle_jobs(request *asked)
{
    return relay(asked, WORDS("ckpt", "ls", "--json", "--store", asked->store), JSON_TYPE, 1);
}

int handle_snapshots(request *asked)
{
    return run_on(asked, "job", "ls", true);
}

int handle_snapshot(request *asked)
{
    return run_on(asked, "snapshot", "show", true);
}

int handle_pin(request *asked)
{
    return run_on(asked, "snapshot", "pin", false);
}

int handle_unpin(request *asked)
{
    return run_on(asked, "snapshot", "unpin", false);
}

int handle_checkpoint(request *asked)
{
    const char *job;
    int rc = need_target(asked, "job", &job);
    return rc < 0
               ? rc
               : relay(asked, WORDS("ckpt-request", "--json", "--store", asked->store, "--", job),
                       JSON_TYPE, 0);
}

/* Status 1 says that they differ. */
int handle_diff(request *asked)
{
    const char *base, *snapshot;
    int rc = need_target(asked, "base", &base);
    if (rc < 0 || (rc = need_target(asked, "snapshot", &snapshot)) < 0)
        return rc;
    return relay(asked,
                 WORDS("ckpt", "diff", "--json", "--store", asked->store, "--", base, snapshot),
                 JSON_TYPE, 1);
}

/* RFC 8187's form with every byte escaped, so that no name can break out of the header. */
static int name_download(request *asked, const char *snapshot, const char *region,
                         const char *format)
{
    enum { NAME = 200, PART = 90 }; /* file systems take 255 bytes */
    char name[NAME], value[3 * NAME + 64];
    size_t stem = region ? strcspn(region, "[") : 0;
    snprintf(name, sizeof name, "%.*s%s%.*s.%.8s", PART, snapshot, region ? "-" : "",
             stem < PART ? (int)stem : PART, region ? region : "", format);
    char *end = stpcpy(value, "attachment; filename*=UTF-8''");
    for (const char *at = name; *at; at++)
        end += sprintf(end, "%%%02X", (unsigned char)*at);
    return request_add_header(asked, "Content-Disposition", value);
}

int handle_download(request *asked)
{
    const char *snapshot, *format;
    const char *region = request_value(asked, "region"), *rank = request_value(asked, "rank");
    int rc = need_target(asked, "snapshot", &snapshot);
    if (rc < 0 || (rc = request_need(asked, "format", &format)) < 0)
        return rc;
    /* Without a rank, the store is named twice. Without a region, the words end early. */
    rc = relay(asked,
               WORDS("ckpt-export", "--store", asked->store, "--format", format,
                     rank ? "--rank" : "--store", rank ? rank : asked->store, "--", snapshot, "-",
                     region),
               BINARY_TYPE, 0);
    return rc < 0 ? rc : name_download(asked, snapshot, region, format);
}
