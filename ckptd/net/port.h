/* An owner's TCP port, and the addresses under which it tells others of it. */
#ifndef CKPTD_NET_PORT_H
#define CKPTD_NET_PORT_H

#include "ckptd/net/channel.h"

typedef struct port port;

/* Gets a caller that has shown the key, with its first message. */
typedef void port_caller_fn(void *context, channel *caller, ckpt__message *message);

/* `listen` is CKPT_LISTEN: an address, an interface, or empty for every IPv4 address. */
int port_open(ckptd *daemon, const char *listen, const uint8_t *key, port_caller_fn *on_caller,
              void *context, port **opened);
void port_close(port *p); /* takes nullptr */

/* "ADDRESS PORT" pairs, separated by spaces. */
const char *port_addresses(const port *p);

/* Reads the next pair from such a list, and moves past it. */
bool port_next_address(const char **list, struct sockaddr_storage *address);

#endif
