/* Where the ckptd of a store listens on this host. */
#ifndef CKPT_WIRE_ADDRESS_H
#define CKPT_WIRE_ADDRESS_H

#include <sys/un.h>

#include <ckpt.h>

enum { CKPT__HOST_MAX = 256 };

/* Returns `name`. */
char *ckpt__host_name(char name[CKPT__HOST_MAX]);

/* `store` is a real path. Also makes the address's folder. */
int ckpt__daemon_address(const char *store, struct sockaddr_un *address);

/* Refuses one that is there and is not private. */
int ckpt__make_runtime_folder(const struct sockaddr_un *address);

/* Whether the other end of a Unix socket belongs to this user. `pid` may be nullptr. */
bool ckpt__peer_is_me(int socket, int *pid);

#endif
