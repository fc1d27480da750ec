#include "tests/proof/rogue.h"

#include <math.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tests/proof/proof.h"

enum { SLABS = 2, STATE_BYTES = 300000 };

static ckpt_buffer *pack_layout(void)
{
    ckpt__layout *layout = ckpt__layout_new();
    ckpt_buffer *packed = ckpt_buffer_new();
    ckpt__entry entry = {
        .name = "cells", .type = CKPT_DOUBLE, .count = STATE_BYTES / 8, .bytes = STATE_BYTES};
    assert_ckpt(ckpt__layout_add(layout, &entry), CKPT_OK);
    assert_ckpt(ckpt__layout_pack(layout, packed), CKPT_OK);
    ckpt__layout_release(layout);
    return packed;
}

rogue *rogue_new(const char *job)
{
    rogue *r = at_test_end(malloc(sizeof *r), free);
    *r = (rogue){.job = job, .size = 1, .layout = pack_layout()};
    assert_ckpt(ckpt__link_open(STORE, &r->link), CKPT_OK);
    assert_ckpt(ckpt__staging_create(&r->staging), CKPT_OK);
    assert_ckpt(ckpt__staging_grow(&r->staging, SLABS), CKPT_OK);
    return r;
}

void rogue_leave(rogue *r)
{
    ckpt__link_close(r->link);
    ckpt__staging_close(&r->staging);
    ckpt_buffer_free(r->layout);
}

void rogue_say(rogue *r, const ckpt__message *message)
{
    ckpt__link_send_with(r->link, message,
                         message->command == CKPT_CMD_JOIN ? r->staging.descriptor : -1);
}

void rogue_write(rogue *r, const void *bytes, size_t size)
{
    send(ckpt__link_descriptor(r->link), bytes, size, MSG_NOSIGNAL);
}

bool rogue_hear(rogue *r, uint32_t command, int milliseconds)
{
    struct pollfd socket = {ckpt__link_descriptor(r->link), POLLIN, 0};
    ckpt__message heard;
    while (poll(&socket, 1, milliseconds) > 0 && ckpt__link_receive(r->link, &heard) == CKPT_OK) {
        bool found = heard.command == command;
        if (heard.command == CKPT_CMD_JOINED)
            r->session = heard.joined.session;
        ckpt__message_clear(&heard);
        if (found)
            return true;
    }
    return false;
}

static ckpt__join joining(const rogue *r)
{
    return (ckpt__join){.job = r->job,
                        .listen = "127.0.0.1",
                        .rank = r->rank,
                        .size = r->size,
                        .timeout = 1,
                        .one_host = true,
                        .session = r->session};
}

void rogue_join(rogue *r)
{
    rogue_say(r, CKPT__MESSAGE(JOIN, .join = joining(r)));
}

bool rogue_vote(rogue *r, ckpt__stage stage, int milliseconds)
{
    rogue_say(r, CKPT__MESSAGE(VOTE, .vote = {r->rank, stage}));
    return rogue_hear(r, CKPT_CMD_VERDICT, milliseconds);
}

void rogue_begin_capture(rogue *r)
{
    r->key.saves++;
    rogue_say(r, CKPT__MESSAGE(LAYOUT, .answer = {.data = r->layout}));
    rogue_say(r, CKPT__MESSAGE(CAPTURE, .capture = {r->key, 1, CKPT__BY_CALL}));
    rogue_say(r, CKPT__MESSAGE(SLAB));
}

static uint64_t any(void)
{
    static const uint64_t extremes[] = {UINT64_MAX, UINT64_MAX - 1, INT64_MAX, 1ULL << 63,
                                        UINT32_MAX, CKPT__SLAB,     1ULL << 53};
    return random_below(4) ? random_below(3) : extremes[random_below(CKPT__COUNT(extremes))];
}

static double any_real(void)
{
    static const double reals[] = {0, 0.5, -1, 1e300, INFINITY, NAN};
    return reals[random_below(CKPT__COUNT(reals))];
}

static int32_t any_code(void)
{
    return random_below(2)   ? CKPT_OK
           : random_below(2) ? -(int32_t)random_below(20)
                             : (int32_t)any();
}

static const char *any_text(void)
{
    static const char *const texts[] = {"", "cells", "every 1 steps", "%n%s", "\xff\033[2J", "1"};
    return random_below(8) ? texts[random_below(CKPT__COUNT(texts))] : text("%05000d", 1);
}

static ckpt__key any_key(rogue *r)
{
    r->key.saves += random_below(3) == 0;
    r->key.steps += random_below(8) == 0;
    return random_below(8) ? r->key : (ckpt__key){any(), any()};
}

static ckpt__join any_join(const rogue *r)
{
    ckpt__join join = joining(r);
    join.rank = (uint32_t)any();
    join.size = (uint32_t)any();
    join.captured = (ckpt__key){any(), any()};
    join.host = any_text();
    join.from_seq = any();
    join.durable = any();
    join.command = join.variables = r->layout;
    return join;
}

#define SAY(name, ...) {.command = CKPT_CMD_##name, __VA_ARGS__}

/* No request suspends, since that would stop this test. */
void rogue_say_anything(rogue *r)
{
    ckpt__key key = any_key(r);
    ckpt_buffer *data = random_below(4) ? r->layout : nullptr;
    uint32_t small = (uint32_t)any();
    ckpt__written written = {key, any_code(), any_text(), any_real(), any_text(), any(), data};
    const ckpt__message messages[] = {
        {.command = (uint32_t)random_below(CKPT__COMMAND_COUNT), .join = {}},
        SAY(JOIN, .join = any_join(r)),
        SAY(LEAVE, .leave = {small, any()}),
        SAY(NEED, .number = any()),
        SAY(COUNT, .number = any()),
        SAY(PULSE, .pulse = {any(), (int64_t)any(), any(), any()}),
        SAY(VOTE, .vote = {small, (uint32_t)random_below(5), any_code(), any_text()}),
        SAY(ASK_LAYOUT, .ask = {any(), small}),
        SAY(ASK_HOLDERS, .ask = {any(), small, any_text()}),
        SAY(READ, .read = {any(), any(), small, (uint32_t)any(), (uint32_t)any()}),
        SAY(LAYOUT, .answer = {.data = data}),
        SAY(CAPTURE, .capture = {key, (int64_t)any(), (uint32_t)random_below(64), any_text()}),
        SAY(SLAB, .slab = {small, any()}),
        SAY(CAPTURED, .written = written),
        SAY(WRITTEN, .written = written),
        SAY(ATTACH, .attach = {r->job, any(), any()}),
        SAY(REQUEST, .request = {any(), false, any(), any_text(), any_text(), (int32_t)any()}),
        SAY(MANAGE, .manage = {(uint32_t)random_below(7), any()}),
        SAY(SUBSCRIBE, .subscribe = {any_text(), any_text()}),
        SAY(STATUS),
        SAY(USAGE, .usage = {small, small, any_real(), any_real(), any_real(), any()}),
        SAY(ADD_TRIGGER, .text = any_text()),
        SAY(REMOVE_TRIGGER, .text = any_text()),
        SAY(DUMP_ALL),
        SAY(DUMP_TRIGGER, .dump = {any_text(), any()}),
    };
    rogue_say(r, &messages[random_below(CKPT__COUNT(messages))]);
}

void rogue_scribble(rogue *r)
{
    uint64_t *page = (uint64_t *)r->staging.page, *slab = (uint64_t *)r->staging.slabs[0];
    for (size_t i = 0; i < sizeof(ckpt__page) / sizeof *page; i++)
        page[i] = any();
    for (size_t i = 0; i < STATE_BYTES / sizeof *slab; i += 1 + random_below(64))
        slab[i] = any();
    /* The seal must refuse this, or ckptd would fault on the missing pages. */
    assert_int_not_equal(ftruncate(r->staging.descriptor, 0), 0);
}
