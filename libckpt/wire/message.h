/* Every message between ranks, hosts, owners and tools. On the wire each is a typed buffer: its
 * CKPT_CMD, then its fields in order. A decoded string or buffer is never nullptr.
 *
 * A connection to ckptd starts with HELLO, answered by RESULT. Then:
 *
 *   a rank    JOIN > JOINED                                               it enters its launch
 *             VOTE > VERDICT, once for each stage of a resume             all ranks together
 *             ASK_LAYOUT, ASK_HOLDERS > ANSWER;  READ > READ_DONE         served by its host
 *             [VOTE] [LAYOUT] CAPTURE SLAB... CAPTURED > SLAB_FREE... SAVED      a save
 *             LEAVE > LEFT
 *
 *   a host    passes on its ranks' JOIN, VOTE, REQUEST and LEAVE, and a save's first CAPTURE
 *   an owner  CLOSE_GATE > COUNT, then PUBLISH                            a round
 *             WRITE > WRITTEN, then SAVED                                 a save
 *             ASK_USAGE > USAGE                                           for a STATUS
 *
 *   a tool    ATTACH > RESULT, and now speaks to the job's owner, on whichever host
 *             REQUEST > PROGRESS... RESULT
 *             MANAGE > RESULT
 *             STATUS, ADD_TRIGGER, REMOVE_TRIGGER > RESULT, whose text is JSON
 *             DUMP_* > RESULT, likewise; without ATTACH, about all of this ckptd
 *
 *   a watcher SUBSCRIBE > RESULT; from then on ckptd sends EVENT > EVENT_DONE */
#ifndef CKPT_WIRE_MESSAGE_H
#define CKPT_WIRE_MESSAGE_H

#include "libckpt/data/commands.h"
#include <ckpt.h>

enum {
    CKPT__PROTOCOL = 1,
    CKPT__MESSAGE_MAX = 512 << 20, /* the layout of a million regions with the longest names */
    CKPT__RANKS_MAX = 1 << 24,
    CKPT__LABEL_MAX = 1024,
    CKPT__OPEN_CAPTURES_MAX = 64, /* of one rank, not yet durable */
};

/* A capture is known by how many steps its rank had called, and how many saves since the last. So
 * a rank that skips a save, as after an error, is in line again from its next step. */
typedef struct {
    uint64_t steps, saves;
} ckpt__key;

static inline int ckpt__key_compare(ckpt__key a, ckpt__key b)
{
    if (a.steps != b.steps)
        return a.steps < b.steps ? -1 : 1;
    return (a.saves > b.saves) - (a.saves < b.saves);
}

typedef struct {
    uint32_t protocol;
    const char *store;
} ckpt__hello;

/* RESULT, FAILED (the launch cannot go on) and LOG (`code` is the level). */
typedef struct {
    int32_t code;
    uint64_t seq;
    const char *text;
} ckpt__result;

/* What rank 0 keeps for its next owner, from KEEP_WISHES. */
enum { CKPT__WANT_SAVE = 1, CKPT__WANT_STOP = 2, CKPT__ENDING = 4 };

/* A rank's JOIN brings its staging's descriptor along. */
typedef struct {
    const char *job, *launch, *host, *listen;
    uint32_t rank, size;
    int64_t pid;
    double timeout;
    uint64_t session;   /* 0 until the rank has resumed: it then joins again after losing ckptd */
    ckpt__key captured; /* its latest whole capture */
    uint64_t durable;   /* the latest snapshot that it knows of having made */
    /* The rest counts only from rank 0. */
    const char *every, *keep, *triggers, *from_once, *folder;
    bool fresh;
    bool one_host; /* by the launcher's word */
    uint64_t from_seq, wishes;
    ckpt_buffer *command, *launcher, *variables;
} ckpt__join;

/* Tells a returning rank what became of its captures: those after `committed` were lost. */
typedef struct {
    uint32_t rank;
    uint64_t session, seq;
    ckpt__key committed;
    bool stop;
} ckpt__joined;

/* LEAVE and LEFT. */
typedef struct {
    uint32_t rank;
    bool lost; /* it ended without ckpt_close */
} ckpt__leave;

/* Each host says this a few times a second. */
typedef struct {
    uint64_t steps; /* the fewest step calls among its ranks */
    int64_t step;
    uint64_t bytes;   /* of state */
    uint64_t written; /* of the open save */
} ckpt__pulse;

typedef enum {
    CKPT__STAGE_OFFER,
    CKPT__STAGE_CHECK,
    CKPT__STAGE_LOAD,
    CKPT__STAGE_APPLY,
    CKPT__STAGE_SAVE, /* no part of a resume: its verdict is the save's SAVED */
} ckpt__stage;

typedef struct {
    uint32_t rank, stage;
    int32_t code;
    const char *text;
    ckpt_buffer *blocks; /* at CHECK: see ckpt__state_pack_blocks */
    ckpt__key key;       /* at SAVE, with the next */
    ckpt_buffer *shared; /* see ckpt__state_pack_shared */
} ckpt__vote;

/* CKPT_EDAMAGED after CHECK or LOAD means "ask for another offer". */
typedef struct {
    int32_t code;
    const char *text;
    uint64_t seq; /* on offer; 0: start fresh */
    int64_t step;
    uint32_t ranks;
    ckpt_buffer *command;
} ckpt__verdict;

/* ASK_LAYOUT and ASK_HOLDERS. */
typedef struct {
    uint64_t seq;
    uint32_t rank;
    const char *name;
} ckpt__ask;

/* ANSWER and LAYOUT. */
typedef struct {
    int32_t code;
    const char *text;
    ckpt_buffer *data;
} ckpt__answer;

typedef struct {
    uint64_t seq, offset;
    uint32_t rank, bytes, slab;
} ckpt__read;

/* SLAB, SLAB_FREE and READ_DONE. */
typedef struct {
    uint32_t index;
    uint64_t offset;
    int32_t code;
    const char *text;
} ckpt__slab;

/* To a rank it only says that the gate in its page has moved. */
typedef struct {
    uint64_t target;    /* 0 opens the gate */
    bool hold;          /* ranks wait for the commit, after which they may have to stop */
    ckpt_buffer *rules; /* a packed ckpt__rules */
} ckpt__publish;

/* Why a rank captured, and what it asks for. */
enum {
    CKPT__BY_CALL = 1,
    CKPT__BY_ROUND = 2,
    CKPT__BY_RULE = 4,
    CKPT__FINAL = 8,
    CKPT__THEN_STOP = 16,
    CKPT__PINNED = 32,
};

typedef struct {
    ckpt__key key;
    int64_t step;
    uint32_t flags;
    const char *label;
} ckpt__capture;

typedef struct {
    ckpt__key key;
    int64_t step;
    uint64_t epoch, base, newest;
    bool embedded;
} ckpt__write;

/* CAPTURED, and WRITTEN with the store's description of the part. */
typedef struct {
    ckpt__key key;
    int32_t code;
    const char *text;
    double stall;
    const char *label; /* rank 0's */
    bool pinned;
    ckpt_buffer *part;
} ckpt__written;

typedef struct {
    ckpt__key key;
    int32_t code;
    const char *text;
    uint64_t seq;
    bool cancelled; /* no fault of the save's: it is made again if it is still wanted */
    bool stop, suspend;
} ckpt__saved;

/* Without `take`, RESULT is CKPT_ENOENT if the job is not running. With it, ckptd then owns the job
 * for as long as the connection lasts. */
typedef struct {
    const char *job;
    bool take;
    bool relayed; /* from another ckptd, so it goes no further */
} ckpt__attach;

/* A request waits for a job that is still starting. RESULT has the seq once it is durable; with
 * `nowait` it comes as soon as the request is queued. */
typedef struct {
    bool stop, suspend, nowait;
    const char *label, *reason;
    int32_t signal; /* from a rank: the one that it got, or 0 */
} ckpt__request;

typedef struct {
    const char *stage;    /* "queued", "requested", "writing", "committing" or "suspended" */
    uint64_t done, total; /* bytes, while writing */
} ckpt__progress;

typedef enum {
    CKPT__MANAGE_PIN,
    CKPT__MANAGE_UNPIN,
    CKPT__MANAGE_SUSPECT, /* kept, and passed over by a resume that does not name it */
    CKPT__MANAGE_TRUST,   /* clears the marks "suspect" and "damaged" */
    CKPT__MANAGE_REMOVE,  /* refuses a pinned snapshot */
    CKPT__MANAGE_DAMAGED, /* no later save builds on its files, even if it has been pruned since */
} ckpt__manage_action;

typedef struct {
    uint32_t action;
    uint64_t seq;
    const char *problem; /* with DAMAGED */
} ckpt__manage;

typedef struct {
    const char *job, *name; /* either may be empty */
} ckpt__subscribe;

/* Of a launch's ranks on one host, and of that host. */
typedef struct {
    uint32_t ranks, cores;
    double cpu_seconds, cpu, load; /* `cpu` is in cores, over each rank's life */
    uint64_t resident, memory, available;
} ckpt__usage;

/* A DUMP message carries only what it selects by. */
typedef struct {
    const char *name;
    uint64_t id;
} ckpt__dump;

typedef struct {
    uint32_t command;
    union {
        uint64_t number;  /* NEED and BUDGET: bytes; COUNT: the most step calls; KEEP_WISHES */
        const char *text; /* EVENT, ADD_TRIGGER and REMOVE_TRIGGER; KEEP_TRIGGERS, which rank 0
                             brings to its next owner */
        ckpt__hello hello;
        ckpt__result result;
        ckpt__join join;
        ckpt__joined joined;
        ckpt__leave leave;
        ckpt__pulse pulse;
        ckpt__vote vote;
        ckpt__verdict verdict;
        ckpt__ask ask;
        ckpt__answer answer;
        ckpt__read read;
        ckpt__slab slab;
        ckpt__publish publish;
        ckpt__capture capture;
        ckpt__write write;
        ckpt__written written;
        ckpt__saved saved;
        ckpt__attach attach;
        ckpt__request request;
        ckpt__progress progress;
        ckpt__manage manage;
        ckpt__subscribe subscribe;
        ckpt__usage usage;
        ckpt__dump dump;
    };
} ckpt__message;

/* CKPT__MESSAGE(SLAB, .slab = {.index = 3}) is a pointer to that message. */
#define CKPT__MESSAGE(name, ...) (&(ckpt__message){.command = CKPT_CMD_##name, __VA_ARGS__})

/* Appends the message to the buffer. */
int ckpt__message_encode(const ckpt__message *message, ckpt_buffer *buffer);

/* A frame is a little-endian length, then a message. Replaces what the buffer held. */
enum { CKPT__FRAME_HEAD = 4 };
int ckpt__message_frame(const ckpt__message *message, ckpt_buffer *buffer,
                        uint8_t length[CKPT__FRAME_HEAD]);
uint32_t ckpt__frame_length(const uint8_t length[CKPT__FRAME_HEAD]);

/* Trusts nothing. The message owns its strings and buffers until it is cleared. */
int ckpt__message_decode(const void *bytes, size_t size, ckpt__message *message);
int ckpt__message_copy(const ckpt__message *from, ckpt__message *to);

/* Takes a zeroed or cleared message too. */
void ckpt__message_clear(ckpt__message *message);

#endif
