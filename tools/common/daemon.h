/* Talking to a job's owner, through this host's ckptd. */
#ifndef TOOLS_COMMON_DAEMON_H
#define TOOLS_COMMON_DAEMON_H

#include "libckpt/wire/link.h"

/* Without `take`, CKPT_ENOENT if the job is not running. On an error *link is nullptr. */
int daemon_attach(const char *store, const char *job, bool take, ckpt__link **link);

/* Closes a link that took the job, and waits until ckptd has let go of it, unless the job runs.
 * ckpt_error() is left as it was. */
void daemon_detach(ckpt__link *link, const char *store, const char *job);

/* Has the job's owner carry out one order. With `take`, as for daemon_attach. */
int daemon_manage(const char *store, const char *job, bool take, ckpt__manage order);

/* Waits up to `seconds` for a message. False if none came, or a signal did. */
bool daemon_has_message(const ckpt__link *link, double seconds);

/* A RESULT's code, with its text as the error's. Any other message is an error. */
int daemon_result(const ckpt__message *message);

#endif
