#include "libckpt/wire/message.h"

#include <stdlib.h>
#include <string.h>

#include "libckpt/data/buffer.h"
#include "libckpt/data/error.h"

typedef struct {
    const ckpt_type *type; /* nullptr ends a list */
    size_t offset;
} field;

/* clang-format off */
#define F(member)                                                                                 \
    {_Generic(((ckpt__message *)0)->member,                                                       \
              bool: CKPT_BOOL, int32_t: CKPT_INT32, uint32_t: CKPT_UINT32, int64_t: CKPT_INT64,   \
              uint64_t: CKPT_UINT64, double: CKPT_DOUBLE, const char *: CKPT_STRING,              \
              ckpt_buffer *: CKPT_BUFFER),                                                        \
     offsetof(ckpt__message, member)}
/* NOLINTNEXTLINE(bugprone-macro-parentheses): a member's name cannot stand in parentheses */
#define KEY(member) F(member.steps), F(member.saves)
#define FIELDS(name, ...) static const field name[] = {__VA_ARGS__, {nullptr, 0}}

static const field nothing[] = {{nullptr, 0}};
FIELDS(number, F(number));
FIELDS(text, F(text));
FIELDS(hello, F(hello.protocol), F(hello.store));
FIELDS(result, F(result.code), F(result.seq), F(result.text));
FIELDS(join, F(join.job), F(join.launch), F(join.host), F(join.listen), F(join.rank), F(join.size),
       F(join.pid), F(join.timeout), F(join.session), KEY(join.captured), F(join.durable),
       F(join.every), F(join.keep), F(join.triggers), F(join.from_once), F(join.folder), F(join.fresh), F(join.one_host),
       F(join.from_seq), F(join.wishes),
       F(join.command), F(join.launcher), F(join.variables));
FIELDS(joined, F(joined.rank), F(joined.session), F(joined.seq), KEY(joined.committed),
       F(joined.stop));
FIELDS(leave, F(leave.rank), F(leave.lost));
FIELDS(pulse, F(pulse.steps), F(pulse.step), F(pulse.bytes), F(pulse.written));
FIELDS(vote, F(vote.rank), F(vote.stage), F(vote.code), F(vote.text), F(vote.blocks),
       KEY(vote.key), F(vote.shared));
FIELDS(verdict, F(verdict.code), F(verdict.text), F(verdict.seq), F(verdict.step),
       F(verdict.ranks), F(verdict.command));
FIELDS(ask, F(ask.seq), F(ask.rank), F(ask.name));
FIELDS(answer, F(answer.code), F(answer.text), F(answer.data));
FIELDS(reading, F(read.seq), F(read.offset), F(read.rank), F(read.bytes), F(read.slab));
FIELDS(slab, F(slab.index), F(slab.offset), F(slab.code), F(slab.text));
FIELDS(publish, F(publish.target), F(publish.hold), F(publish.rules));
FIELDS(capture, KEY(capture.key), F(capture.step), F(capture.flags), F(capture.label));
FIELDS(writing, KEY(write.key), F(write.step), F(write.epoch), F(write.base),
       F(write.newest), F(write.embedded));
FIELDS(written, KEY(written.key), F(written.code), F(written.text), F(written.stall),
       F(written.label), F(written.pinned), F(written.part));
FIELDS(saved, KEY(saved.key), F(saved.code), F(saved.text), F(saved.seq), F(saved.cancelled),
       F(saved.stop), F(saved.suspend));
FIELDS(attach, F(attach.job), F(attach.take), F(attach.relayed));
FIELDS(request, F(request.stop), F(request.suspend), F(request.nowait), F(request.label),
       F(request.reason), F(request.signal));
FIELDS(progress, F(progress.stage), F(progress.done), F(progress.total));
FIELDS(manage, F(manage.action), F(manage.seq), F(manage.problem));
FIELDS(subscribe, F(subscribe.job), F(subscribe.name));
FIELDS(usage, F(usage.ranks), F(usage.cores), F(usage.cpu_seconds), F(usage.cpu), F(usage.load),
       F(usage.resident), F(usage.memory), F(usage.available));
FIELDS(by_name, F(dump.name));
FIELDS(from_id, F(dump.id));
FIELDS(by_name_or_id, F(dump.name), F(dump.id));

static const field *const bodies[CKPT__COMMAND_COUNT] = {
    [CKPT_CMD_HELLO] = hello,
    [CKPT_CMD_RESULT] = result,
    [CKPT_CMD_LOG] = result,
    [CKPT_CMD_PING] = nothing,
    [CKPT_CMD_JOIN] = join,
    [CKPT_CMD_JOINED] = joined,
    [CKPT_CMD_LEAVE] = leave,
    [CKPT_CMD_LEFT] = leave,
    [CKPT_CMD_FAILED] = result,
    [CKPT_CMD_NEED] = number,
    [CKPT_CMD_BUDGET] = number,
    [CKPT_CMD_PULSE] = pulse,
    [CKPT_CMD_KEEP_TRIGGERS] = text,
    [CKPT_CMD_KEEP_WISHES] = number,
    [CKPT_CMD_VOTE] = vote,
    [CKPT_CMD_VERDICT] = verdict,
    [CKPT_CMD_ASK_LAYOUT] = ask,
    [CKPT_CMD_ASK_HOLDERS] = ask,
    [CKPT_CMD_ANSWER] = answer,
    [CKPT_CMD_READ] = reading,
    [CKPT_CMD_READ_DONE] = slab,
    [CKPT_CMD_CLOSE_GATE] = nothing,
    [CKPT_CMD_COUNT] = number,
    [CKPT_CMD_PUBLISH] = publish,
    [CKPT_CMD_LAYOUT] = answer,
    [CKPT_CMD_CAPTURE] = capture,
    [CKPT_CMD_SLAB] = slab,
    [CKPT_CMD_SLAB_FREE] = slab,
    [CKPT_CMD_CAPTURED] = written,
    [CKPT_CMD_WRITE] = writing,
    [CKPT_CMD_WRITTEN] = written,
    [CKPT_CMD_SAVED] = saved,
    [CKPT_CMD_ATTACH] = attach,
    [CKPT_CMD_REQUEST] = request,
    [CKPT_CMD_PROGRESS] = progress,
    [CKPT_CMD_MANAGE] = manage,
    [CKPT_CMD_SUBSCRIBE] = subscribe,
    [CKPT_CMD_EVENT] = text,
    [CKPT_CMD_EVENT_DONE] = nothing,
    [CKPT_CMD_STATUS] = nothing,
    [CKPT_CMD_ASK_USAGE] = nothing,
    [CKPT_CMD_USAGE] = usage,
    [CKPT_CMD_ADD_TRIGGER] = text,
    [CKPT_CMD_REMOVE_TRIGGER] = text,
    [CKPT_CMD_DUMP_ALL] = nothing,
    [CKPT_CMD_DUMP_SEGMENTS] = by_name,
    [CKPT_CMD_DUMP_SEGMENT_SIZE] = by_name,
    [CKPT_CMD_DUMP_TRIGGERS] = from_id,
    [CKPT_CMD_DUMP_SUBSCRIPTIONS] = from_id,
    [CKPT_CMD_DUMP_TRIGGER] = by_name_or_id,
    [CKPT_CMD_DUMP_SUBSCRIPTION] = by_name_or_id,
    [CKPT_CMD_DUMP_CALLBACKS] = nothing,
};
/* clang-format on */

int ckpt__message_encode(const ckpt__message *message, ckpt_buffer *buffer)
{
    int rc = ckpt_pack(buffer, &message->command, 1, CKPT_CMD);
    for (const field *f = bodies[message->command]; rc == CKPT_OK && f->type; f++)
        rc = ckpt_pack(buffer, (const char *)message + f->offset, 1, f->type);
    return rc;
}

int ckpt__message_frame(const ckpt__message *message, ckpt_buffer *buffer,
                        uint8_t length[CKPT__FRAME_HEAD])
{
    ckpt_buffer_clear(buffer);
    int rc = ckpt__message_encode(message, buffer);
    size_t size = ckpt_buffer_unread(buffer);
    if (rc == CKPT_OK && size > CKPT__MESSAGE_MAX)
        return ckpt__fail(CKPT_ELIMIT, "a message of %zu bytes passes the limit of %d", size,
                          CKPT__MESSAGE_MAX);
    for (int i = 0; i < CKPT__FRAME_HEAD; i++)
        length[i] = (uint8_t)(size >> 8 * i);
    return rc;
}

uint32_t ckpt__frame_length(const uint8_t length[CKPT__FRAME_HEAD])
{
    uint32_t size = 0;
    for (int i = 0; i < CKPT__FRAME_HEAD; i++)
        size |= (uint32_t)length[i] << 8 * i;
    return size;
}

/* Handlers then need no test for nullptr. */
static int fill_in_null(void *value, const ckpt_type *type)
{
    void **pointer = value;
    if ((type != CKPT_STRING && type != CKPT_BUFFER) || *pointer)
        return CKPT_OK;
    *pointer = type == CKPT_STRING ? (void *)strdup("") : ckpt_buffer_new();
    return *pointer ? CKPT_OK : ckpt__no_memory();
}

int ckpt__message_decode(const void *bytes, size_t size, ckpt__message *message)
{
    memset(message, 0, sizeof *message);
    ckpt_buffer view = ckpt__buffer_view(bytes, size);
    uint32_t command = 0;
    int rc = ckpt_unpack_exact(&view, &command, 1, CKPT_CMD);
    if (rc != CKPT_OK)
        return ckpt__context(rc, "reading a message");
    if (command >= CKPT__COMMAND_COUNT)
        return ckpt__fail(CKPT_EDAMAGED, "a message has the unknown command %u", command);
    message->command = command;
    for (const field *f = bodies[command]; rc == CKPT_OK && f->type; f++) {
        void *value = (char *)message + f->offset;
        rc = ckpt_unpack_exact(&view, value, 1, f->type);
        if (rc == CKPT_OK)
            rc = fill_in_null(value, f->type);
    }
    if (rc == CKPT_OK)
        return CKPT_OK;
    ckpt__message_clear(message);
    return ckpt__context(rc, "reading a message with command %u", command);
}

int ckpt__message_copy(const ckpt__message *from, ckpt__message *to)
{
    memset(to, 0, sizeof *to);
    to->command = from->command;
    int rc = CKPT_OK;
    for (const field *f = bodies[from->command]; rc == CKPT_OK && f->type; f++)
        rc = ckpt_copy((char *)to + f->offset, (const char *)from + f->offset, 1, f->type);
    if (rc != CKPT_OK)
        ckpt__message_clear(to);
    return rc;
}

void ckpt__message_clear(ckpt__message *message)
{
    for (const field *f = bodies[message->command]; f->type; f++)
        ckpt_release((char *)message + f->offset, 1, f->type);
    memset(message, 0, sizeof *message);
}
