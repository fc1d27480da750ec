/* What ckptd knows of running jobs, as JSON that the caller releases. These calls block, may start
 * ckptd, and may run in several threads at once. docs/monitoring.md lists the fields. */
#ifndef TOOLS_COMMON_LIVE_H
#define TOOLS_COMMON_LIVE_H

#include <jansson.h>

#include "libckpt/wire/message.h"

/* One object, from the job's owner on whichever host. CKPT_ENOENT if the job is not running, which
 * is usually known without a daemon. */
int live_status(const char *store, const char *job, json_t **status);

/* Puts a question to the job's owner or, with a nullptr job, to this host's ckptd. */
int live_ask(const char *store, const char *job, const ckpt__message *question, json_t **answer);

#endif
