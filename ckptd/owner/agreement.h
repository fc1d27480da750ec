/* Compares the ranks' digests of their shared regions. Only rank 0 stores such a region, so a
 * resume would silently replace any value that differs from it. */
#ifndef CKPTD_OWNER_AGREEMENT_H
#define CKPTD_OWNER_AGREEMENT_H

#include <sys/queue.h>

#include "libckpt/wire/message.h"

/* One poll for each save that is not yet decided. All zeroes is empty. */
typedef struct {
    LIST_HEAD(, shared_poll) polls;
    size_t count;
} agreement;

/* Takes a vote at CKPT__STAGE_SAVE. */
int agreement_add(agreement *a, const ckpt__vote *vote);

/* CKPT_ERANK if two ranks differed in that save. */
int agreement_check(const agreement *a, ckpt__key key);

/* Forgets that save and the earlier ones. */
void agreement_forget(agreement *a, ckpt__key through);

#endif
