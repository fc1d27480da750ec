/* The host's half of ckptd: its ranks, their staging, and the workers that empty and fill it. */
#ifndef CKPTD_HOST_HOST_H
#define CKPTD_HOST_HOST_H

#include "ckptd/net/channel.h"

typedef struct host host;

host *host_new(ckptd *daemon);

/* Takes the channel and the JOIN. */
void host_add_rank(host *h, channel *c, ckpt__message *join);

#endif
