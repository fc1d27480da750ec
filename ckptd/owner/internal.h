/* An owner's state, and the files that share it.
 *
 * Handlers only record what they hear. owner_advance follows each of them, does whatever has become
 * possible, and frees the owner in the end. The disk does one task at a time, and the catalog is
 * read only between tasks. */
#ifndef CKPTD_OWNER_INTERNAL_H
#define CKPTD_OWNER_INTERNAL_H

#include "ckptd/net/port.h"
#include "ckptd/owner/agreement.h"
#include "ckptd/owner/coverage.h"
#include "ckptd/owner/owner.h"
#include "ckptd/owner/round.h"
#include "ckptd/registry/events.h"
#include "ckptd/registry/record.h"
#include "ckptd/rules/retention.h"
#include "ckptd/rules/triggers.h"
#include "store/owner.h"

typedef enum { WAITS_FOR_NOTHING, WAITS_FOR_NEXT, WAITS_FOR_CURRENT } peer_wait;

/* A tool, or a host, which becomes a member with its first JOIN. */
typedef struct peer {
    TAILQ_ENTRY(peer) link;
    owner *owner;
    channel *channel;
    bool founder; /* the host that has rank 0, and started the owner */
    bool attach_owed;
    peer_wait waits;     /* for which round */
    ckpt__message order; /* a MANAGE that waits for the disk, or nothing */

    bool member, count_due, part_due;
    char host[CKPT__HOST_MAX];
    ckpt__pulse pulse;

    bool status_owed, usage_due;
    ckpt__usage usage;
} peer;

typedef enum { SEAT_ABSENT, SEAT_PRESENT, SEAT_LEAVING, SEAT_GONE, SEAT_STATES } seat_state;

typedef struct {
    peer *member;
    seat_state state;
    bool joined_owed, voted;
} seat;

typedef enum { CLAIMING, OWNING, RELEASING, RELEASED } tenure_state;

typedef struct {
    tenure_state state;
    store_job *job;
    store_owner *store;
    uint8_t key[STORE_KEY_BYTES];
    store_holder holder;      /* the one before us */
    double started, moved_at; /* when its heartbeat last did */
    double due;               /* the next look, or heartbeat */
    bool watching, moved, may_take;
    task beating;       /* also claims, and reads the key */
    store_holder words; /* while a task uses them */
    char description[CKPT__HOST_MAX + 64], addresses[1024];
    uint64_t said_session; /* by the last heartbeat */
    port *port;
} tenure;

typedef struct {
    uint32_t stage, votes;
    ckpt__failure worst;
    coverage coverage;
    uint64_t offer;    /* 0: a fresh start */
    uint64_t rejected; /* this one and all newer have been tried */
    uint64_t cleared;  /* marked damaged, and found sound just now */
    bool decided;      /* an offer has been made */
    bool named, new_run;
    int64_t step;
    ckpt__failure damage; /* of the newest that was passed over */
} resumption;

typedef struct save {
    TAILQ_ENTRY(save) link;
    ckpt__key key;
    int64_t step;
    uint32_t flags;
    double started, time, stall;
    bool opened, pinned, commits_round;
    char label[CKPT__LABEL_MAX + 1];
    ckpt_buffer **parts;
    size_t part_count, parts_due;
    store_info info;
    uint64_t seq;
} save;

typedef struct {
    TAILQ_HEAD(, save) queue; /* by key; only the first is ever open */
    ckpt__key latest;         /* to have been opened */
    ckpt__key lost_through;   /* captured before a host was lost */
    ckpt__key made_up_through;
    ckpt__failure failure;  /* of `latest` */
    ckpt__joined committed; /* this launch's newest snapshot */
    uint64_t carried_from;
    uint64_t distrusted; /* nothing should be carried from this one: it may be damaged */
    save *committing;
    agreement shared;
} saving;

typedef struct {
    bool prune_due, after_commit, trash_due, orders_wait;
    double prune_at;
    ckpt__failure carrying; /* damage that a save met in the snapshot that it carried from */
    uint64_t pruned_after, *pruned;
    size_t pruned_count;
    int prune_error; /* the last, which is logged once */
    task emptying;
    peer *asker; /* whose order is on the disk; nullptr if it has gone */
    ckpt__message order;
} upkeep;

struct owner {
    LIST_ENTRY(owner) link;
    ckptd *daemon;
    char *name;
    alarm_clock *alarm;
    TAILQ_HEAD(, peer) peers;
    bool attachments_owed;
    tenure tenure;
    task disk;
    upkeep upkeep;
    events *events;
    job_record record;

    /* The launch. An idle owner has none: its size is 0. */
    ckpt__message first_join;
    const ckpt__join *join;
    uint64_t session;
    seat *seats;
    size_t seated[SEAT_STATES];
    size_t member_count;
    bool joins_owed;
    bool host_gone;  /* with all its ranks, for good */
    double deadline; /* for absent ranks */
    char lost[CKPT__HOST_MAX + 128];
    bool loaded, resumed;
    bool ending;    /* no more rounds */
    bool concluded; /* by a snapshot that stops or finishes it */
    ckpt__failure failure;

    triggers *triggers;
    uint32_t kept_wishes; /* by rank 0 */
    ckpt__rules published_rules;
    char *kept_triggers; /* by rank 0 */
    retention *retention;
    resumption resumption;
    rounds rounds;
    saving saving;
};

/* ---- owner.c ---- */

void owner_advance(owner *o);
void owner_wake_at(owner *o, double time);
void owner_broadcast(owner *o, const ckpt__message *message);
void owner_drop_peer(peer *p, const char *why);
trigger_clock owner_clock(owner *o);
void owner_emit(owner *o, const char *kind, uint64_t seq, int64_t step, const char *text);

/* A line for the program's log, which rank 0 writes. */
CKPT__PRINTF(3) void owner_log(owner *o, ckpt_log_level level, const char *format, ...);

/* The launch cannot go on, for the reason in ckpt_error(). Whole saves may still commit. */
void owner_fail(owner *o, int rc);

/* ---- tenure.c: taking the job, keeping it, giving it up ---- */

void tenure_advance(owner *o);
void tenure_release(owner *o);
bool tenure_busy(const owner *o);
void tenure_clear(owner *o);

/* Whether a run is under way that a second one must not disturb. */
bool owner_is_live(const owner *o);

/* ---- members.c: which ranks are here ---- */

void members_on_join(peer *p, ckpt__message *message);
void members_on_leave(peer *p, ckpt__message *message);
void members_lost(peer *p, const char *why);
void members_advance(owner *o);
void members_say_farewell(owner *o);
bool members_complete(const owner *o);

/* The seat, if this peer holds it. */
seat *members_seat(const peer *p, uint32_t rank);

/* "rank 2" or "ranks 1-3, 7": those that are absent or, with `silent`, have not voted. */
enum { RANKS_TEXT = 200 };
char *members_missing(const owner *o, bool silent, char text[RANKS_TEXT]);

/* ---- resume.c ---- */

void resume_on_vote(peer *p, ckpt__message *message);
void resume_advance(owner *o);

/* Carries on with a launch whose last owner was lost. */
void resume_after_takeover(owner *o);

/* ---- requests.c: wishes, rounds, and those who wait for them ---- */

void requests_on_request(peer *p, ckpt__message *message);
void requests_on_count(peer *p, ckpt__message *message);
void requests_on_pulse(peer *p, ckpt__message *message);
ckpt__pulse requests_pulse(const owner *o); /* of all hosts together */
void requests_host_lost(peer *p);
void requests_advance(owner *o);
void requests_report_progress(owner *o);
void requests_publish(owner *o, uint64_t target);

/* The open round's save has been decided: `rc` and ckpt_error(), or `seq`. */
void requests_round_over(owner *o, int rc, uint64_t seq);

/* Leaves the triggers with rank 0, if they have changed, so that they outlive this ckptd. */
int requests_keep_triggers(owner *o);

/* Also has the ranks adopt the triggers as they now are, which takes a round. */
int requests_triggers_changed(owner *o);

/* Asks for a save that takes nothing from the newest snapshot. */
void requests_replace_newest(owner *o);

/* ---- saves.c ---- */

void saves_on_vote(peer *p, ckpt__message *message);
void saves_on_capture(peer *p, ckpt__message *message);
void saves_on_written(peer *p, ckpt__message *message);
void saves_host_lost(owner *o);
void saves_advance(owner *o);
bool saves_has_round(const owner *o);
bool saves_open(const owner *o);
bool saves_at_rest(const owner *o);
void saves_clear(owner *o);

/* ---- upkeep.c: pruning, and what tools ask of the store ---- */

void upkeep_on_manage(peer *p, ckpt__message *message);
void upkeep_advance(owner *o);
bool upkeep_at_rest(const owner *o);

/* ---- status.c and view.c: what tools ask about the launch ---- */

void status_on_question(peer *p, ckpt__message *message);
void status_on_usage(peer *p, ckpt__message *message);
void status_advance(owner *o);
bool status_is_suspended(const owner *o);
const char *status_word(const owner *o);
int64_t status_step(const owner *o);
void view_on_dump(peer *p, ckpt__message *message);
void view_on_trigger_change(peer *p, ckpt__message *message);

#endif
