/* Reaches a job's owner, wherever the job's folder says that it is: through its Unix socket on this
 * host, or else at all of its TCP addresses at once. The first to answer ATTACH wins. */
#ifndef CKPTD_NET_DIAL_H
#define CKPTD_NET_DIAL_H

#include "ckptd/net/channel.h"

typedef struct dial dial;

/* Gets the channel, or nullptr with `rc` and ckpt_error(): CKPT_ENOENT if the job has no owner, and
 * CKPT_EDAEMON if that does not answer. The dial is gone by then. */
typedef void dial_fn(void *context, channel *owner, int rc);

/* With a `launch`, only its owner will do. nullptr: out of memory. */
dial *dial_start(ckptd *daemon, const ckpt__attach *attach, const char *launch, dial_fn *done,
                 void *context);

/* It then never calls back. Takes nullptr. */
void dial_cancel(dial *d);

#endif
