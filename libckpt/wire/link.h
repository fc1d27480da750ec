/* A blocking connection to this host's ckptd, for ranks and tools.
 * One thread may send while another receives. */
#ifndef CKPT_WIRE_LINK_H
#define CKPT_WIRE_LINK_H

#include "libckpt/wire/message.h"

typedef struct ckpt__link ckpt__link;

/* Connects and greets, starting ckptd if none serves the store, which must exist. */
int ckpt__link_open(const char *store, ckpt__link **link);
void ckpt__link_close(ckpt__link *link);

/* CKPT_EDAEMON: ckptd is gone. */
int ckpt__link_send(ckpt__link *link, const ckpt__message *message);
int ckpt__link_send_with(ckpt__link *link, const ckpt__message *message, int descriptor);

/* Blocks, also through signals. The caller clears the message. */
int ckpt__link_receive(ckpt__link *link, ckpt__message *message);

/* Sends, and receives a RESULT, whose code and text become the call's own. */
int ckpt__link_call(ckpt__link *link, const ckpt__message *message);

/* For poll(): nothing is read ahead, so it is readable whenever a message waits. */
int ckpt__link_descriptor(const ckpt__link *link);

#endif
