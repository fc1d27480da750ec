/* The owner's half of ckptd. A job's one owner, on rank 0's host, gathers its ranks, picks the
 * snapshot to resume, runs the rounds, and alone commits and prunes. */
#ifndef CKPTD_OWNER_OWNER_H
#define CKPTD_OWNER_OWNER_H

#include "ckptd/net/channel.h"
#include "store/job.h"

#define ADVICE_ON_ABSENT_RANKS                                                              \
    "Every rank must open the job, in the same store. For a process that saves alone, set " \
    "CKPT_SIZE=1, or ckpt_options.size. CKPT_TIMEOUT changes the limit"

typedef struct owner owner;

owner *owner_find(ckptd *daemon, const char *job);

/* For the launch of this rank 0, whose host gets the channel. */
int owner_start(ckptd *daemon, const ckpt__join *join, channel **to_owner);

/* For tools, while no launch runs. It lasts until its last peer has gone: add one at once. */
int owner_start_idle(ckptd *daemon, const char *job, owner **started);

/* Whether it has the job, and is not giving it up. A caller that the job's folder has `directed`
 * here may come a moment before the owner knows that it has it. */
bool owner_takes_calls(const owner *o, bool directed);

/* Takes the channel, and handles its first message. */
void owner_add_peer(owner *o, channel *c, ckpt__message *first);

/* For a new launch that has waited so long: CKPT_OK if this owner is on its way out. */
int owner_worth_waiting_for(const owner *o, double waited, double timeout);

/* What the store says of a launch's last commit, if it has one. Returns whether that ended it. */
bool owner_recall(const store_catalog *catalog, uint64_t session, ckpt__joined *committed);

#endif
