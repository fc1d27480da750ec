/* Messages over a Unix socket, or sealed over TCP.
 *
 * No call here calls back. Sending cannot fail: trouble shows later, as `closed`, after all that
 * arrived has been delivered. Whoever holds a channel closes it, once, also after `closed`; it
 * then sends what is queued and frees itself. */
#ifndef CKPTD_NET_CHANNEL_H
#define CKPTD_NET_CHANNEL_H

#include "ckptd/core/daemon.h"
#include "libckpt/wire/message.h"

typedef struct channel channel;

typedef struct {
    /* May take the message, leaving it zeroed. */
    void (*message)(void *context, ckpt__message *message);
    void (*closed)(void *context, const char *why);
} channel_handlers;

/* Each returns nullptr if it cannot even begin. A Unix peer must be this user; TCP needs the key.
 */
channel *channel_accept_unix(ckptd *daemon, uv_stream_t *server);
channel *channel_accept_tcp(ckptd *daemon, uv_stream_t *server, const uint8_t *key);
channel *channel_connect_unix(ckptd *daemon, const char *path);
channel *channel_connect_tcp(ckptd *daemon, const struct sockaddr *address, const uint8_t *key);
int channel_pair(ckptd *daemon, channel *ends[2]);

/* Call it before returning to the loop, and again to hand the channel on. */
void channel_listen(channel *c, const channel_handlers *handlers, void *context);

/* Both take nullptr. */
void channel_send(channel *c, const ckpt__message *message);
void channel_close(channel *c);

/* Sends a RESULT: `rc`, with ckpt_error() if it is an error. */
void channel_reply(channel *c, int rc, uint64_t seq);

/* Delivers what has arrived, then `closed`, although the other end may still be open. */
void channel_drain(channel *c);

/* Delivers nothing more, and stays open. */
void channel_mute(channel *c);

/* A TCP channel that hears nothing for so long is closed. Both ends send a PING each second. */
void channel_set_patience(channel *c, double seconds);

bool channel_is_tcp(const channel *c);
int channel_peer_pid(const channel *c);

/* The descriptor that came with a message, or -1. */
int channel_take_descriptor(channel *c);

#endif
