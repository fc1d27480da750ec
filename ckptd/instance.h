/* Being the one ckptd of a store on this host. */
#ifndef CKPTD_INSTANCE_H
#define CKPTD_INSTANCE_H

#include <sys/types.h>

#include "libckpt/wire/address.h"

typedef struct {
    struct sockaddr_un usual, spare; /* never changed, so other threads may read them */
    const char *path;                /* of one of these */
    int lock, socket;
    ino_t socket_inode;
} instance;

/* Takes the lock and listens. CKPT_EBUSY: another ckptd has it. */
int instance_claim(instance *self, const char *store);

/* If its files were deleted, as by a cleaner of /tmp, makes them anew: at the spare address if
 * another ckptd has taken the usual one since. Returns whether `socket` is a new one, and leaves
 * the old one open. */
bool instance_mend(instance *self);

/* Leaves nothing behind. Connections that were not accepted are reset, and their clients retry. */
void instance_release(const instance *self);

/* Sheds what came from the job that started us: descriptors, CPU binding, limits, umask. */
void instance_shed_inheritance(void);

/* Returns in a child, away from the terminal; the parent exits with status 0. */
int instance_detach(void);

#endif
