#include "ckptd/net/channel.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "ckptd/net/cipher.h"
#include "libckpt/data/buffer.h"

enum {
    READ_ROOM = 16 << 10,
    STRANGER_FRAME_MAX = 4096, /* until a TCP peer has shown that it has the key */
    BACKLOG_MAX = 64 << 20,    /* a peer this far behind does not read */
    FIRST_PATIENCE = 10,       /* seconds; also how long a close waits for its last bytes */
};

typedef struct frame {
    uv_write_t write;
    STAILQ_ENTRY(frame) held;
    size_t size;
    uint8_t bytes[];
} frame;

struct channel {
    union {
        uv_handle_t handle;
        uv_stream_t stream;
        uv_pipe_t pipe;
        uv_tcp_t tcp;
    };
    ckptd *daemon;
    const channel_handlers *handlers;
    void *context;
    uv_connect_t connect;
    uv_shutdown_t shutdown;
    alarm_clock *alarm;
    ckpt_buffer incoming;
    const char *trouble; /* found while no callback was allowed */
    bool muted, closing;
    int pid;

    bool sealed, trusted;
    cipher cipher;
    STAILQ_HEAD(, frame) held; /* until the cipher is ready */
    double heard_at, patience;
};

static void on_handle_closed(uv_handle_t *handle)
{
    channel *c = (channel *)handle;
    for (frame *f; (f = STAILQ_FIRST(&c->held)); free(f))
        STAILQ_REMOVE_HEAD(&c->held, held);
    c->daemon->channels--;
    ckpt__buffer_destroy(&c->incoming);
    free(c);
}

static channel *discard(channel *c)
{
    if (!uv_is_closing(&c->handle)) {
        alarm_free(c->alarm);
        uv_close(&c->handle, on_handle_closed);
    }
    return nullptr;
}

void channel_mute(channel *c)
{
    c->muted = true;
    uv_read_stop(&c->stream);
}

static void report_closed(channel *c, const char *why)
{
    if (c->muted)
        return;
    channel_mute(c);
    c->handlers->closed(c->context, why);
}

static void on_written(uv_write_t *write, int status)
{
    (void)status; /* the reading side tells */
    free(write);
}

static void write_frame(channel *c, frame *f)
{
    uv_buf_t piece = uv_buf_init((char *)f->bytes, (unsigned)f->size);
    if (uv_write(&f->write, &c->stream, &piece, 1, on_written) != 0)
        free(f);
}

static void seal_and_write(channel *c, frame *f)
{
    if (c->sealed) {
        cipher_seal(&c->cipher, f->bytes + CKPT__FRAME_HEAD, f->size - CKPT__FRAME_HEAD);
        f->size += CIPHER_TAG;
    }
    write_frame(c, f);
}

static frame *make_frame(const ckpt__message *message)
{
    ckpt_buffer body = {};
    uint8_t head[CKPT__FRAME_HEAD];
    frame *f = nullptr;
    if (ckpt__message_frame(message, &body, head) == CKPT_OK)
        f = malloc(sizeof *f + sizeof head + body.size + CIPHER_TAG);
    if (f) {
        f->size = sizeof head + body.size;
        memcpy(f->bytes, head, sizeof head);
        memcpy(f->bytes + sizeof head, body.bytes, body.size);
    }
    ckpt__buffer_destroy(&body);
    return f;
}

void channel_send(channel *c, const ckpt__message *message)
{
    if (!c || c->trouble)
        return;
    frame *f =
        uv_stream_get_write_queue_size(&c->stream) < BACKLOG_MAX ? make_frame(message) : nullptr;
    if (!f) {
        c->trouble = "a message could not be queued";
        alarm_within(c->alarm, 0);
    } else if (c->sealed && !c->cipher.ready) {
        STAILQ_INSERT_TAIL(&c->held, f, held);
    } else {
        seal_and_write(c, f);
    }
}

void channel_reply(channel *c, int rc, uint64_t seq)
{
    channel_send(c, CKPT__MESSAGE(RESULT, .result = {rc, seq, rc < 0 ? ckpt_error() : nullptr}));
}

static size_t take_salt(channel *c, const uint8_t *bytes, size_t size)
{
    if (size < CIPHER_SALT)
        return 0;
    cipher_meet(&c->cipher, bytes);
    for (frame *f; (f = STAILQ_FIRST(&c->held)); seal_and_write(c, f))
        STAILQ_REMOVE_HEAD(&c->held, held);
    return CIPHER_SALT;
}

static void deliver(channel *c, uint8_t *bytes, size_t size)
{
    ckpt__message message;
    if (c->sealed && !cipher_open(&c->cipher, bytes, size)) {
        report_closed(c, "the peer does not have the job's key");
    } else if (ckpt__message_decode(bytes, size, &message) != CKPT_OK) {
        report_closed(c, "the peer sent something that is no message");
    } else {
        c->trusted = true;
        c->heard_at = ckptd_now(c->daemon);
        if (message.command != CKPT_CMD_PING)
            c->handlers->message(c->context, &message);
        ckpt__message_clear(&message);
    }
}

/* The bytes used; 0 until a whole frame is there. */
static size_t take_frame(channel *c, uint8_t *bytes, size_t size)
{
    if (c->sealed && !c->cipher.ready)
        return take_salt(c, bytes, size);
    if (size < CKPT__FRAME_HEAD)
        return 0;
    size_t length = ckpt__frame_length(bytes);
    size_t whole = CKPT__FRAME_HEAD + length + (c->sealed ? CIPHER_TAG : 0);
    if (length > (c->sealed && !c->trusted ? STRANGER_FRAME_MAX : CKPT__MESSAGE_MAX))
        report_closed(c, "the peer announced a message that is too long");
    if (c->muted || size < whole)
        return 0;
    deliver(c, bytes + CKPT__FRAME_HEAD, length);
    return whole;
}

static void on_room_needed(uv_handle_t *handle, size_t, uv_buf_t *room)
{
    ckpt_buffer *in = &((channel *)handle)->incoming;
    *room = uv_buf_init(nullptr, 0);
    if (ckpt__buffer_reserve(in, READ_ROOM) == CKPT_OK)
        *room = uv_buf_init((char *)in->bytes + in->size, (unsigned)(in->capacity - in->size));
}

static void on_read(uv_stream_t *stream, ssize_t got, const uv_buf_t *)
{
    channel *c = (channel *)stream;
    ckpt_buffer *in = &c->incoming;
    if (got < 0) {
        const char *why = got == UV_EOF ? "the connection was closed" : uv_strerror((int)got);
        report_closed(c, c->cipher.ready && !c->trusted ? "it did not accept the job's key" : why);
        return;
    }
    in->size += (size_t)got;
    size_t used = 0;
    for (size_t step = 1; step > 0 && !c->muted; used += step)
        step = take_frame(c, in->bytes + used, in->size - used);
    in->size -= used;
    if (in->size == 0)
        ckpt__buffer_destroy(in);
    else if (used > 0)
        memmove(in->bytes, in->bytes + used, in->size);
}

static void on_alarm(void *context)
{
    channel *c = context;
    if (c->closing) {
        discard(c);
    } else if (c->trouble) {
        report_closed(c, c->trouble);
    } else if (ckptd_now(c->daemon) - c->heard_at > c->patience) {
        report_closed(c, "it has fallen silent");
    } else {
        alarm_within(c->alarm, 1);
        if (c->trusted)
            channel_send(c, CKPT__MESSAGE(PING));
    }
}

static channel *create(ckptd *daemon, bool tcp)
{
    channel *c = calloc(1, sizeof *c);
    if (!c || !(c->alarm = alarm_new(daemon, on_alarm, c))) {
        free(c);
        return nullptr;
    }
    c->daemon = daemon;
    daemon->channels++;
    STAILQ_INIT(&c->held);
    if (tcp)
        uv_tcp_init(daemon->loop, &c->tcp);
    else
        uv_pipe_init(daemon->loop, &c->pipe, true);
    return c;
}

static bool start_unix(channel *c)
{
    int socket = -1;
    uv_fileno(&c->handle, &socket);
    return ckpt__peer_is_me(socket, &c->pid) &&
           uv_read_start(&c->stream, on_room_needed, on_read) == 0;
}

static bool start_tcp(channel *c)
{
    frame *salt = malloc(sizeof *salt + CIPHER_SALT);
    if (!salt)
        return false;
    salt->size = CIPHER_SALT;
    memcpy(salt->bytes, c->cipher.salt, CIPHER_SALT);
    uv_tcp_nodelay(&c->tcp, true);
    write_frame(c, salt);
    return uv_read_start(&c->stream, on_room_needed, on_read) == 0;
}

static bool seal(channel *c, const uint8_t *key, bool caller)
{
    c->sealed = true;
    c->heard_at = ckptd_now(c->daemon);
    c->patience = FIRST_PATIENCE;
    alarm_within(c->alarm, 1);
    return cipher_init(&c->cipher, key, caller) == CKPT_OK;
}

/* libuv takes no further caller until this one has a handle. A deaf daemon would hang its jobs,
 * while one that has ended is replaced. */
static channel *create_for_caller(ckptd *daemon, bool tcp)
{
    channel *c = create(daemon, tcp);
    if (!c)
        _exit(EXIT_FAILURE);
    return c;
}

channel *channel_accept_unix(ckptd *daemon, uv_stream_t *server)
{
    channel *c = create_for_caller(daemon, false);
    return uv_accept(server, &c->stream) == 0 && start_unix(c) ? c : discard(c);
}

channel *channel_accept_tcp(ckptd *daemon, uv_stream_t *server, const uint8_t *key)
{
    channel *c = create_for_caller(daemon, true);
    if (uv_accept(server, &c->stream) == 0 && seal(c, key, false) && start_tcp(c))
        return c;
    return discard(c);
}

static void on_connected(uv_connect_t *connect, int status)
{
    channel *c = (channel *)connect->handle;
    if (status != 0)
        report_closed(c, uv_strerror(status));
    else if (!c->muted && !(c->sealed ? start_tcp(c) : start_unix(c)))
        report_closed(c, "the peer cannot be trusted");
}

channel *channel_connect_unix(ckptd *daemon, const char *path)
{
    channel *c = create(daemon, false);
    if (c)
        uv_pipe_connect(&c->connect, &c->pipe, path, on_connected);
    return c;
}

channel *channel_connect_tcp(ckptd *daemon, const struct sockaddr *address, const uint8_t *key)
{
    channel *c = create(daemon, true);
    if (c && !(seal(c, key, true) && !uv_tcp_connect(&c->connect, &c->tcp, address, on_connected)))
        return discard(c);
    return c;
}

static channel *wrap(ckptd *daemon, int socket)
{
    channel *c = create(daemon, false);
    if (c && uv_pipe_open(&c->pipe, socket) == 0)
        return start_unix(c) ? c : discard(c);
    close(socket);
    return c ? discard(c) : nullptr;
}

int channel_pair(ckptd *daemon, channel *ends[2])
{
    int sockets[2];
    int error = uv_socketpair(SOCK_STREAM, 0, sockets, UV_NONBLOCK_PIPE, UV_NONBLOCK_PIPE);
    if (error)
        return ckpt__fail(CKPT_ELIMIT, "ckptd cannot open a socket: %s", uv_strerror(error));
    ends[0] = wrap(daemon, sockets[0]);
    ends[1] = wrap(daemon, sockets[1]);
    if (ends[0] && ends[1])
        return CKPT_OK;
    channel_close(ends[0]);
    channel_close(ends[1]);
    return ckpt__no_memory();
}

void channel_listen(channel *c, const channel_handlers *handlers, void *context)
{
    c->handlers = handlers;
    c->context = context;
}

static void on_shut_down(uv_shutdown_t *shutdown, int)
{
    discard((channel *)shutdown->handle);
}

void channel_close(channel *c)
{
    if (!c)
        return;
    channel_mute(c);
    c->closing = true;
    if (uv_stream_get_write_queue_size(&c->stream) > 0 &&
        uv_shutdown(&c->shutdown, &c->stream, on_shut_down) == 0)
        alarm_within(c->alarm, FIRST_PATIENCE);
    else
        discard(c);
}

void channel_drain(channel *c)
{
    int socket = -1;
    if (uv_fileno(&c->handle, &socket) == 0)
        shutdown(socket, SHUT_RD);
}

void channel_set_patience(channel *c, double seconds)
{
    c->patience = seconds;
}

bool channel_is_tcp(const channel *c)
{
    return c->sealed;
}

int channel_peer_pid(const channel *c)
{
    return c->pid;
}

int channel_take_descriptor(channel *c)
{
    /* libuv hands a received descriptor only to a handle, which will close it. */
    channel *carrier =
        !c->sealed && uv_pipe_pending_count(&c->pipe) ? create(c->daemon, false) : nullptr;
    if (!carrier)
        return -1;
    int descriptor = -1;
    if (uv_accept(&c->stream, &carrier->stream) == 0 && !uv_fileno(&carrier->handle, &descriptor))
        descriptor = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    discard(carrier);
    return descriptor;
}
