/* Being the one ckptd of a store on this host. */
#ifndef CKPTD_INSTANCE_H
#define CKPTD_INSTANCE_H

#include "libckpt/wire/address.h"

typedef struct {
    struct sockaddr_un address;
    char lock_path[sizeof(struct sockaddr_un) + sizeof ".lock"];
    int lock, socket;
} instance;

/* Takes the lock and listens. CKPT_EBUSY: another ckptd has it. */
int instance_claim(instance *self, const char *store);

/* Leaves nothing behind. Connections that were not accepted are reset, and their clients retry. */
void instance_release(const instance *self);

/* Sheds what came from the job that started us: descriptors, CPU binding, limits, umask. */
void instance_shed_inheritance(void);

/* Returns in a child, away from the terminal; the parent exits with status 0. */
int instance_detach(void);

#endif
