/* Cursors. Workers claim batches in order, and fill a ring of slots that the caller empties. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

#include "reader/selection.h"

enum { WORKERS = 2, SLOTS = WORKERS + 2, BATCH = 4 << 20 };

/* Each batch of a transposed selection passes over all of the data, so there are fewer. */
enum { TRANSPOSED_BATCH = 48 << 20 };

typedef struct {
    void *elements;
    size_t count;
    bool full;
    ckpt__failure outcome;
} slot;

struct ckpt_cursor {
    ckpt_view *view;
    ckpt__batches batches;
    slot slots[SLOTS];
    pthread_t workers[WORKERS];
    size_t started;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    uint64_t claimed, given, released; /* batches */
    bool closing;
};

static void fill(ckpt_cursor *self, uint64_t index)
{
    slot *place = &self->slots[index % SLOTS];
    ckpt__selection batch;
    ckpt__batch_at(&self->batches, index, &batch);
    if (!place->elements)
        place->elements = malloc(self->batches.most * self->view->form.width + 1);
    int rc = place->elements ? ckpt__selection_read(self->view, &batch, place->elements)
                             : ckpt__no_memory();
    place->count = batch.count;
    place->outcome.code = CKPT_OK;
    ckpt__failure_set(&place->outcome, rc, rc < 0 ? ckpt_error() : "");
}

static void *work(void *cursor)
{
    ckpt_cursor *self = cursor;
    pthread_mutex_lock(&self->lock);
    while (!self->closing && self->claimed < self->batches.count) {
        if (self->claimed == self->released + SLOTS) {
            pthread_cond_wait(&self->changed, &self->lock);
            continue;
        }
        uint64_t index = self->claimed++;
        pthread_mutex_unlock(&self->lock);
        fill(self, index);
        pthread_mutex_lock(&self->lock);
        self->slots[index % SLOTS].full = true;
        pthread_cond_broadcast(&self->changed);
    }
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

/* The workers take none of the program's signals. With no worker, the caller does the reading. */
static void start_workers(ckpt_cursor *self)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    while (self->started < WORKERS &&
           !pthread_create(&self->workers[self->started], NULL, work, self))
        self->started++;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static int open_cursor(const ckpt_view *view, const ckpt_range *ranges, bool rows,
                       ckpt_cursor **cursor)
{
    if (!cursor)
        return ckpt__null_argument();
    *cursor = NULL;
    ckpt__selection selection;
    int rc = ckpt__select(view, ranges, &selection);
    if (rc < 0)
        return rc;
    ckpt_cursor *self = *cursor = calloc(1, sizeof *self);
    if (!self)
        return ckpt__no_memory();
    selection.transposed = rows && view->order == CKPT_ORDER_FORTRAN && view->naxes > 1;
    ckpt__batches_plan(&selection, view->form.width,
                       selection.transposed ? TRANSPOSED_BATCH : BATCH, &self->batches);
    self->view = ckpt__view_retain(view);
    pthread_mutex_init(&self->lock, NULL);
    pthread_cond_init(&self->changed, NULL);
    if (self->batches.count > 1)
        start_workers(self);
    return CKPT_OK;
}

int ckpt_cursor_open(const ckpt_view *view, const ckpt_range *ranges, ckpt_cursor **cursor)
{
    return open_cursor(view, ranges, false, cursor);
}

int ckpt__cursor_open_rows(const ckpt_view *view, const ckpt_range *ranges, ckpt_cursor **cursor)
{
    return open_cursor(view, ranges, true, cursor);
}

static void await_next(ckpt_cursor *self)
{
    pthread_mutex_lock(&self->lock);
    if (self->released < self->given)
        self->slots[self->released++ % SLOTS].full = false;
    pthread_cond_broadcast(&self->changed);
    while (!self->slots[self->given % SLOTS].full)
        pthread_cond_wait(&self->changed, &self->lock);
    pthread_mutex_unlock(&self->lock);
}

int ckpt_cursor_next(ckpt_cursor *cursor, const void **elements, size_t *count)
{
    if (!cursor || !elements || !count)
        return ckpt__null_argument();
    *elements = NULL;
    *count = 0;
    if (cursor->given == cursor->batches.count)
        return CKPT_OK;
    if (cursor->started)
        await_next(cursor);
    else
        fill(cursor, cursor->given);
    const slot *place = &cursor->slots[cursor->given % SLOTS];
    if (place->outcome.code < 0) /* it stays on this batch, so that none is passed over */
        return ckpt__fail(place->outcome.code, "%s", place->outcome.text);
    cursor->given++;
    *elements = place->elements;
    *count = place->count;
    return place->outcome.code;
}

void ckpt_cursor_close(ckpt_cursor *cursor)
{
    if (!cursor)
        return;
    pthread_mutex_lock(&cursor->lock);
    cursor->closing = true;
    pthread_cond_broadcast(&cursor->changed);
    pthread_mutex_unlock(&cursor->lock);
    for (size_t i = 0; i < cursor->started; i++)
        pthread_join(cursor->workers[i], NULL);
    for (size_t i = 0; i < SLOTS; i++)
        free(cursor->slots[i].elements);
    pthread_cond_destroy(&cursor->changed);
    pthread_mutex_destroy(&cursor->lock);
    ckpt_view_close(cursor->view);
    free(cursor);
}
