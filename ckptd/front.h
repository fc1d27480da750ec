/* Greets each new connection, and hands it to the part of ckptd that it asks for. */
#ifndef CKPTD_FRONT_H
#define CKPTD_FRONT_H

#include "ckptd/core/daemon.h"

void front_accept(ckptd *daemon, uv_stream_t *server);

#endif
