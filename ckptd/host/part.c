/* A group's share of a save.
 *
 * The first rank to capture makes the part, and the owner hears of it. Slabs wait until the owner
 * says WRITE; then each rank is added to the writer, and its slabs are stored and handed back.
 * When every rank's capture is whole and stored, the part is synced and reported as WRITTEN.
 * A part fails if a write does, or if a rank passes it by or ends without it. It is freed after the
 * owner's SAVED, once no worker uses it. */
#include <inttypes.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "ckptd/host/group.h"
#include "libckpt/data/buffer.h"
#include "store/writer.h"

typedef struct capture {
    chore adding;
    STAILQ_ENTRY(capture) link;
    struct part *part;
    rank *rank;
    ckpt__layout *layout;
    chore_queue slabs; /* until it is added */
    bool added;
} capture;

typedef struct {
    chore chore;
    capture *capture;
    uint32_t index;
    uint64_t offset;
    const uint8_t *bytes;
} slab;

typedef struct part {
    TAILQ_ENTRY(part) link;
    group *group;
    ckpt__key key;
    int64_t step;
    STAILQ_HEAD(, capture) captures;
    size_t whole, chores;
    store_writer *writer;
    task ending; /* finishes the writer, and later frees it */
    ckpt_buffer description;
    ckpt__failure failure;
    _Atomic bool pointless; /* failed or decided: workers skip its slabs */
    bool opened, finished, reported, decided;
    uint64_t written;
    double stall;
    char *label;
    bool pinned;
} part;

static void hand_back(slab *s)
{
    rank *r = s->capture->rank;
    channel_send(r->channel, CKPT__MESSAGE(SLAB_FREE, .slab = {.index = s->index}));
    r->slabs_out--;
    free(s);
}

static void stop_storing(part *p)
{
    p->pointless = true;
    capture *c;
    STAILQ_FOREACH(c, &p->captures, link) {
        for (chore *s; (s = STAILQ_FIRST(&c->slabs)); hand_back((slab *)s))
            STAILQ_REMOVE_HEAD(&c->slabs, link);
        if (c->rank->filling == c)
            c->rank->filling = nullptr;
    }
}

static void fail(part *p, int rc)
{
    if (rc == CKPT_OK)
        return;
    ckpt__failure_set(&p->failure, rc, ckpt_error());
    stop_storing(p);
}

static void fail_without(part *p, const rank *r)
{
    if (r->gone || r->left)
        fail(p, ckpt__fail(CKPT_ERANK, "rank %u ended before it had saved", r->number));
    else
        fail(p, ckpt__fail(CKPT_ERANK,
                           "rank %u went on without saving; all ranks must make the same calls of "
                           "ckpt_step and ckpt_save",
                           r->number));
}

static void check_step(part *p, int64_t step)
{
    if (step != p->step)
        fail(p, ckpt__fail(CKPT_ERANK, "ranks are at different steps: %" PRId64 " and %" PRId64,
                           p->step, step));
}

static void start(part *p, chore *c)
{
    p->chores++;
    crew_add(p->group, c);
}

static int store_slab(chore *c)
{
    slab *s = (slab *)c;
    part *p = s->capture->part;
    if (p->pointless)
        return CKPT_OK;
    return store_writer_put(p->writer, s->capture->rank->number, s->offset, s->bytes);
}

static void on_slab_stored(chore *c, int rc)
{
    slab *s = (slab *)c;
    part *p = s->capture->part;
    p->chores--;
    p->written += CKPT__SLAB;
    fail(p, rc);
    hand_back(s);
}

static int add_rank(chore *adding)
{
    capture *c = (capture *)adding;
    int rc = store_writer_add_rank(c->part->writer, c->rank->number, c->layout);
    return rc == CKPT_OK ? store_writer_carry(c->part->writer, c->rank->number) : rc;
}

static void on_rank_added(chore *adding, int rc)
{
    capture *c = (capture *)adding;
    c->part->chores--;
    c->added = true;
    fail(c->part, rc);
    for (chore *s; (s = STAILQ_FIRST(&c->slabs)); start(c->part, s))
        STAILQ_REMOVE_HEAD(&c->slabs, link);
}

static part *find(const group *g, ckpt__key key)
{
    part *p = TAILQ_FIRST(&g->parts);
    while (p && (p->decided || ckpt__key_compare(p->key, key) != 0))
        p = TAILQ_NEXT(p, link);
    return p;
}

static part *create(group *g, ckpt__key key, int64_t step)
{
    part *p = calloc(1, sizeof *p);
    if (!p)
        return nullptr;
    p->group = g;
    p->key = key;
    p->step = step;
    STAILQ_INIT(&p->captures);
    TAILQ_INSERT_TAIL(&g->parts, p, link);
    g->part_count++;
    const rank *r;
    TAILQ_FOREACH(r, &g->ranks, link)
        if (r->gone || r->left || ckpt__key_compare(r->last, key) >= 0)
            fail_without(p, r);
    return p;
}

/* `until` nullptr: for good. */
static void pass_by(const rank *r, const ckpt__key *until)
{
    part *p;
    TAILQ_FOREACH(p, &r->group->parts, link)
        if (ckpt__key_compare(p->key, r->last) > 0 &&
            (!until || ckpt__key_compare(p->key, *until) < 0))
            fail_without(p, r);
}

void parts_rank_gone(rank *r)
{
    if (r->filling)
        fail_without(r->filling->part, r);
    pass_by(r, nullptr);
}

static void enter(part *p, capture *c, rank *r, const ckpt__capture *said)
{
    *c = (capture){.adding = {.run = add_rank, .done = on_rank_added}, .part = p, .rank = r};
    c->layout = r->layout ? ckpt__layout_retain(r->layout) : nullptr;
    STAILQ_INIT(&c->slabs);
    STAILQ_INSERT_TAIL(&p->captures, c, link);
    check_step(p, said->step);
    if (r->number == 0) {
        p->label = strndup(said->label, CKPT__LABEL_MAX);
        p->pinned = said->flags & CKPT__PINNED;
    }
    r->filling = p->pointless ? nullptr : c;
    if (r->filling && c->layout && p->writer)
        start(p, &c->adding);
}

int parts_on_capture(rank *r, const ckpt__message *message)
{
    const ckpt__capture *said = &message->capture;
    group *g = r->group;
    if (g->concluded)
        return ckpt__fail(CKPT_ERANK, "it saves after the other ranks have ended");
    if (r->capturing || ckpt__key_compare(said->key, r->last) <= 0)
        return ckpt__fail(CKPT_EINVAL, "its captures are out of order");
    if (g->part_count > 4 * CKPT__OPEN_CAPTURES_MAX)
        return ckpt__fail(CKPT_ELIMIT, "too many saves are open");
    part *p = find(g, said->key);
    if (!p && (p = create(g, said->key, said->step)))
        channel_send(g->owner, message);
    capture *c = p ? malloc(sizeof *c) : nullptr;
    if (!c)
        return ckpt__no_memory();
    pass_by(r, &said->key);
    r->last = said->key;
    r->capturing = true;
    enter(p, c, r, said);
    return CKPT_OK;
}

int parts_on_slab(rank *r, const ckpt__message *message)
{
    const ckpt__slab *said = &message->slab;
    if (!r->capturing || !r->layout)
        return ckpt__fail(CKPT_EINVAL, "it sent a slab outside a capture");
    capture *c = r->filling;
    if (!c) {
        channel_send(r->channel, CKPT__MESSAGE(SLAB_FREE, .slab = {.index = said->index}));
        return CKPT_OK;
    }
    uint8_t *bytes = nullptr;
    slab *s = malloc(sizeof *s);
    int rc = s ? rank_lend_slab(r, said->index, &bytes) : ckpt__no_memory();
    if (rc != CKPT_OK) {
        free(s);
        return rc;
    }
    *s = (slab){{.run = store_slab, .done = on_slab_stored}, c, said->index, said->offset, bytes};
    if (c->added)
        start(c->part, &s->chore);
    else
        STAILQ_INSERT_TAIL(&c->slabs, &s->chore, link);
    return CKPT_OK;
}

int parts_on_captured(rank *r, const ckpt__message *message)
{
    const ckpt__written *said = &message->written;
    capture *c = r->filling;
    if (!r->capturing || (c && !c->layout && said->code >= 0))
        return ckpt__fail(CKPT_EINVAL, "it ended a capture that it had not described");
    r->capturing = false;
    r->filling = nullptr;
    if (!c)
        return CKPT_OK;
    c->part->whole++;
    c->part->stall = fmax(c->part->stall, said->stall);
    if (said->code < 0)
        fail(c->part, ckpt__fail(said->code, "rank %u: %s", r->number, said->text));
    return CKPT_OK;
}

void parts_on_write(group *g, ckpt__message *message)
{
    const ckpt__write *order = &message->write;
    part *p = find(g, order->key);
    if (!p && !(p = create(g, order->key, order->step))) {
        group_fail(g, CKPT_ENOMEM, "ckptd is out of memory");
        return;
    }
    if (p->opened)
        return;
    p->opened = true;
    check_step(p, order->step);
    store_save save = {.epoch = order->epoch,
                       .embedded = order->embedded,
                       .base = order->base,
                       .newest = order->newest};
    if (!p->pointless)
        fail(p, store_writer_new(g->job, &save, &p->writer));
    capture *c;
    STAILQ_FOREACH(c, &p->captures, link)
        if (p->writer && c->layout)
            start(p, &c->adding);
}

void parts_on_saved(group *g, ckpt__message *message)
{
    part *p = find(g, message->saved.key);
    if (!p)
        return;
    p->decided = true;
    stop_storing(p);
    const capture *c;
    STAILQ_FOREACH(c, &p->captures, link) {
        if (message->saved.suspend && !c->rank->gone && c->rank->pid > 0)
            kill(c->rank->pid, SIGSTOP);
        channel_send(c->rank->channel, message);
    }
}

void parts_abandon(group *g)
{
    part *p;
    TAILQ_FOREACH(p, &g->parts, link) {
        p->decided = true;
        stop_storing(p);
    }
}

/* Statistics that cannot be had, as of a rank that has just ended, are left out. */
static int finish_writer(void *context)
{
    part *p = context;
    ckpt_buffer statistics = {};
    ckpt_node_stats node;
    ckpt_proc_stats process;
    int rc = ckpt_sample_node(&node);
    if (rc == CKPT_OK)
        rc = ckpt_pack(&statistics, &node, 1, CKPT_NODE_STATS);
    const capture *c;
    STAILQ_FOREACH(c, &p->captures, link)
        if (rc == CKPT_OK &&
            ckpt_sample_process(c->rank->pid, c->rank->number, &process) == CKPT_OK)
            rc = ckpt_pack(&statistics, &process, 1, CKPT_PROC_STATS);
    rc = store_writer_finish(p->writer, rc == CKPT_OK ? &statistics : nullptr, &p->description);
    ckpt__buffer_destroy(&statistics);
    return rc;
}

static void on_writer_finished(void *context, int rc)
{
    part *p = context;
    p->finished = true;
    fail(p, rc);
    group_advance(p->group);
}

static int free_writer(void *context)
{
    store_writer_free(((part *)context)->writer);
    return CKPT_OK;
}

static void on_writer_freed(void *context, int)
{
    part *p = context;
    p->writer = nullptr;
    group_advance(p->group);
}

static void destroy(part *p)
{
    for (capture *c; (c = STAILQ_FIRST(&p->captures)); free(c)) {
        STAILQ_REMOVE_HEAD(&p->captures, link);
        ckpt__layout_release(c->layout);
    }
    TAILQ_REMOVE(&p->group->parts, p, link);
    p->group->part_count--;
    ckpt__buffer_destroy(&p->description);
    free(p->label);
    free(p);
}

static void report(part *p)
{
    ckpt__written written = {p->key,   p->failure.code, p->failure.text, p->stall,
                             p->label, p->pinned,       &p->description};
    channel_send(p->group->owner, CKPT__MESSAGE(WRITTEN, .written = written));
    p->reported = true;
}

/* A failed part deletes its files before it is reported, so that a full disk has room again. */
static void advance(part *p)
{
    group *g = p->group;
    if (p->chores > 0 || p->ending.running)
        return;
    if (p->pointless && p->writer)
        task_start(g->daemon, &p->ending, free_writer, on_writer_freed, p);
    else if (p->decided)
        destroy(p);
    else if (p->opened && !p->reported && (p->pointless || p->finished))
        report(p);
    else if (p->writer && !p->finished && p->whole == g->rank_count)
        task_start(g->daemon, &p->ending, finish_writer, on_writer_finished, p);
}

void parts_advance(group *g)
{
    for (part *p = TAILQ_FIRST(&g->parts), *next; p; p = next) {
        next = TAILQ_NEXT(p, link);
        advance(p);
    }
}

uint64_t parts_written(const group *g)
{
    const part *p = TAILQ_FIRST(&g->parts);
    while (p && (p->decided || !p->opened))
        p = TAILQ_NEXT(p, link);
    return p ? p->written : 0;
}
