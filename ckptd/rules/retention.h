/* Which snapshots a job lets go. No I/O. */
#ifndef CKPTD_RULES_RETENTION_H
#define CKPTD_RULES_RETENTION_H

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

/* The same for any catalog. `footprint` gives the bytes that some of its snapshots need. */
typedef uint64_t retention_footprint(const void *context, const uint64_t *seqs, size_t count);
int retention_select(const retention *policy, const store_catalog *catalog,
                     retention_footprint *footprint, const void *context, uint64_t **seqs,
                     size_t *count);

#endif
