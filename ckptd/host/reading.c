/* Answers ranks' questions about a snapshot. They share one reader, opened by the first worker
 * that needs it and closed once they have stopped asking. */
#include <stdlib.h>
#include <string.h>

#include "ckptd/host/group.h"
#include "store/reader.h"

typedef struct reading {
    uint64_t seq;
    uv_mutex_t opening;
    store_reader *reader;
    size_t users; /* the group, and each question */
    bool used;    /* since the last tick */
} reading;

typedef struct {
    chore chore;
    rank *rank;
    reading *reading;
    ckpt__message message;
    uint8_t *slab;
    ckpt_buffer *answer;
} question;

static void let_go(reading *shared)
{
    if (!shared || --shared->users > 0)
        return;
    store_reader_close(shared->reader);
    uv_mutex_destroy(&shared->opening);
    free(shared);
}

void reading_rest(group *g)
{
    if (g->reading && g->reading->used && !g->over) {
        g->reading->used = g->reading->users > 1;
        return;
    }
    let_go(g->reading);
    g->reading = nullptr;
}

static reading *share(group *g, uint64_t seq)
{
    if (!g->reading || g->reading->seq != seq) {
        let_go(g->reading);
        if (!(g->reading = malloc(sizeof *g->reading)))
            return nullptr;
        *g->reading = (reading){.seq = seq, .users = 1};
        uv_mutex_init(&g->reading->opening);
    }
    g->reading->users++;
    g->reading->used = true;
    return g->reading;
}

static int pack_layout(store_reader *reader, uint32_t number, ckpt_buffer *answer)
{
    ckpt__layout *layout = nullptr;
    int rc = store_reader_layout(reader, number, &layout);
    if (rc == CKPT_OK)
        rc = ckpt__layout_pack(layout, answer);
    ckpt__layout_release(layout);
    return rc;
}

static int pack_holders(store_reader *reader, const char *name, ckpt_buffer *answer)
{
    ckpt__holders holders = {};
    int rc = store_reader_holders(reader, name, &holders);
    if (rc == CKPT_OK)
        rc = ckpt__holders_pack(&holders, answer);
    ckpt__holders_clear(&holders);
    return rc;
}

static int find_answer(chore *c)
{
    question *q = (question *)c;
    reading *shared = q->reading;
    uv_mutex_lock(&shared->opening);
    int rc =
        shared->reader ? CKPT_OK : store_reader_open(c->group->job, shared->seq, &shared->reader);
    uv_mutex_unlock(&shared->opening);
    if (rc != CKPT_OK)
        return rc;
    const ckpt__read *read = &q->message.read;
    if (q->slab)
        return store_reader_read(shared->reader, read->rank, read->offset, read->bytes, q->slab);
    if (!(q->answer = ckpt_buffer_new()))
        return ckpt__no_memory();
    if (q->message.command == CKPT_CMD_ASK_LAYOUT)
        return pack_layout(shared->reader, q->message.ask.rank, q->answer);
    return pack_holders(shared->reader, q->message.ask.name, q->answer);
}

static void question_free(question *q)
{
    let_go(q->reading);
    ckpt_buffer_free(q->answer);
    ckpt__message_clear(&q->message);
    free(q);
}

static void on_answer_found(chore *c, int rc)
{
    question *q = (question *)c;
    const char *text = rc < 0 ? ckpt_error() : nullptr;
    if (q->slab)
        channel_send(q->rank->channel,
                     CKPT__MESSAGE(READ_DONE, .slab = {q->message.read.slab, 0, rc, text}));
    else
        channel_send(q->rank->channel, CKPT__MESSAGE(ANSWER, .answer = {rc, text, q->answer}));
    q->rank->slabs_out--;
    question_free(q);
}

int reading_on_question(rank *r, const ckpt__message *message)
{
    bool bytes = message->command == CKPT_CMD_READ;
    if (bytes && message->read.bytes > CKPT__SLAB)
        return ckpt__fail(CKPT_EINVAL, "it asks for more than a slab");
    question *q = malloc(sizeof *q);
    if (!q)
        return ckpt__no_memory();
    *q = (question){.chore = {.run = find_answer, .done = on_answer_found},
                    .rank = r,
                    .reading = share(r->group, bytes ? message->read.seq : message->ask.seq)};
    uint8_t *slab = nullptr;
    int rc = q->reading ? ckpt__message_copy(message, &q->message) : ckpt__no_memory();
    if (rc == CKPT_OK)
        rc = rank_lend_slab(r, bytes ? message->read.slab : 0, &slab);
    if (rc != CKPT_OK) {
        question_free(q);
        return rc;
    }
    q->slab = bytes ? slab : nullptr;
    crew_add(r->group, &q->chore);
    return CKPT_OK;
}
