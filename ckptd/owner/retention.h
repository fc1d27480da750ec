/* Which snapshots a job lets go. No I/O. */
#ifndef CKPTD_OWNER_RETENTION_H
#define CKPTD_OWNER_RETENTION_H

#include "store/owner.h"

typedef struct retention retention;

/* `text` is CKPT_KEEP, or empty for the default. */
int retention_new(const char *text, retention **policy);
void retention_free(retention *policy);

/* Whether two or more of the newest are kept, which should then share no file. */
bool retention_keeps_two(const retention *policy);

/* The snapshots to remove after a commit, oldest first. The caller frees the array. */
int retention_choose(const retention *policy, const store_owner *owner, uint64_t **seqs,
                     size_t *count);

#endif
