/* The ranks of one launch on this host, and their one channel to the job's owner.
 *
 * A group opens the job's folder, seeks the owner, and then passes messages between it and the
 * ranks. If that channel is lost, so are the ranks' own: they join again, as after ckptd's death.
 * Whatever changes a group ends in group_advance, which frees it once all its work is done. */
#ifndef CKPTD_HOST_GROUP_H
#define CKPTD_HOST_GROUP_H

#include "ckptd/host/host.h"
#include "ckptd/net/dial.h"
#include "libckpt/wire/staging.h"
#include "store/job.h"

typedef struct group group;

/* Work for the crew. The chore lies in something larger, which `done` may free. */
typedef struct chore {
    task task;
    STAILQ_ENTRY(chore) link;
    group *group;
    int (*run)(struct chore *);
    void (*done)(struct chore *, int rc);
} chore;

typedef STAILQ_HEAD(chore_queue, chore) chore_queue;

typedef struct rank {
    TAILQ_ENTRY(rank) link;
    group *group;
    channel *channel; /* nullptr once closed */
    ckpt__message join;
    uint32_t number;
    int pid;
    ckpt__staging staging;
    task unmapping;
    size_t slabs_out; /* in a worker's hands or waiting for one; questions count too */
    uint64_t need, budget;
    ckpt__layout *layout;
    ckpt__key last;          /* of its latest capture */
    struct capture *filling; /* that capture, until it is whole or has failed */
    bool capturing;          /* between CAPTURE and CAPTURED */
    bool left, gone;
} rank;

struct group {
    TAILQ_ENTRY(group) link;
    host *host;
    ckptd *daemon;
    TAILQ_HEAD(, rank) ranks;
    size_t rank_count, ranks_gone;
    const char *name;       /* of the job */
    const ckpt__join *join; /* rank 0's if it is here */
    alarm_clock *alarm;

    task opening; /* the folder, and later its catalog */
    store_job *job;
    dial *dial;
    double started, seek_at;
    channel *owner;
    bool joined;    /* the owner has accepted a rank */
    bool closed;    /* to further ranks */
    bool concluded; /* the launch ended while these ranks were away, so they need no owner */
    ckpt__joined conclusion;
    bool over; /* there is no owner, and none is sought */

    TAILQ_HEAD(, part) parts;
    size_t part_count;
    struct reading *reading;
    chore_queue chores;
    size_t chores_out;
};

struct host {
    ckptd *daemon;
    TAILQ_HEAD(, group) groups; /* in the order in which the crew serves them */
    unsigned working;
    alarm_clock *budgeting;
};

/* ---- group.c ---- */

/* Finds or makes the group that this rank belongs to. */
int group_admit(host *h, rank *r);
void group_advance(group *g);

/* Tells every rank, who then closes. */
void group_fail(group *g, int code, const char *text);

/* The owner has answered on this channel. */
void group_link(group *g, channel *owner);

/* ---- seek.c ---- */

void group_seek(group *g);

/* ---- rank.c ---- */

/* Hears no more from it. Its connection closes once no worker uses its slabs. */
void rank_drop(rank *r);

/* Returns whether it holds nothing any more. */
bool rank_wind_down(rank *r);
void rank_free(rank *r);

/* Counts the slab as out; CKPT_EINVAL if the rank cannot have it to give. */
int rank_lend_slab(rank *r, uint32_t index, uint8_t **slab);

/* ---- part.c: the group's share of each save. A rank's calls fail if it breaks the protocol. ----
 */

int parts_on_capture(rank *r, const ckpt__message *message);
int parts_on_slab(rank *r, const ckpt__message *message);
int parts_on_captured(rank *r, const ckpt__message *message);
void parts_on_write(group *g, ckpt__message *message);
void parts_on_saved(group *g, ckpt__message *message);
void parts_rank_gone(rank *r);
void parts_abandon(group *g);
void parts_advance(group *g);
uint64_t parts_written(const group *g);

/* ---- reading.c ---- */

int reading_on_question(rank *r, const ckpt__message *message);

/* Closes the snapshot that was being read, unless it is in use. */
void reading_rest(group *g);

/* ---- crew.c ---- */

void crew_add(group *g, chore *c);

/* ---- usage.c ---- */

void usage_on_question(group *g, ckpt__message *message);

/* ---- budget.c ---- */

void budget_divide(void *context);

/* The memory that the rank's staging holds now. */
uint64_t budget_in_use(const rank *r);

#endif
