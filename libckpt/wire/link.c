#include "libckpt/wire/link.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "libckpt/data/error.h"
#include "libckpt/wire/address.h"
#include "libckpt/wire/spawn.h"

enum {
    ATTEMPTS = 100, /* with a millisecond's more pause each time: five seconds */
    GREETING_MS = 30000,
};

struct ckpt__link {
    int socket;
    ckpt_buffer *outgoing;
};

static int lost(int error)
{
    return ckpt__fail_errno(CKPT_EDAEMON, error, "the connection to ckptd was lost");
}

static void advance(struct msghdr *header, size_t sent)
{
    for (; header->msg_iovlen > 0 && sent >= header->msg_iov->iov_len; header->msg_iovlen--)
        sent -= header->msg_iov++->iov_len;
    if (header->msg_iovlen > 0) {
        header->msg_iov->iov_base = (char *)header->msg_iov->iov_base + sent;
        header->msg_iov->iov_len -= sent;
    }
    header->msg_control = nullptr;
    header->msg_controllen = 0;
}

int ckpt__link_send_with(ckpt__link *link, const ckpt__message *message, int descriptor)
{
    uint8_t head[CKPT__FRAME_HEAD];
    int rc = ckpt__message_frame(message, link->outgoing, head);
    if (rc != CKPT_OK)
        return rc;
    struct iovec pieces[2] = {{head, sizeof head}};
    pieces[1].iov_base = (void *)ckpt_buffer_bytes(link->outgoing, &pieces[1].iov_len);
    struct msghdr header = {.msg_iov = pieces, .msg_iovlen = 2};
    alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof descriptor)] = {};
    if (descriptor >= 0) {
        header.msg_control = control;
        header.msg_controllen = sizeof control;
        struct cmsghdr *rights = CMSG_FIRSTHDR(&header);
        rights->cmsg_len = CMSG_LEN(sizeof descriptor);
        rights->cmsg_level = SOL_SOCKET;
        rights->cmsg_type = SCM_RIGHTS;
        memcpy(CMSG_DATA(rights), &descriptor, sizeof descriptor);
    }
    while (header.msg_iovlen > 0) {
        ssize_t sent = sendmsg(link->socket, &header, MSG_NOSIGNAL);
        if (sent >= 0)
            advance(&header, (size_t)sent);
        else if (errno != EINTR)
            return lost(errno);
    }
    return CKPT_OK;
}

int ckpt__link_send(ckpt__link *link, const ckpt__message *message)
{
    return ckpt__link_send_with(link, message, -1);
}

static int receive_all(ckpt__link *link, uint8_t *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t got = recv(link->socket, bytes + done, size - done, MSG_WAITALL);
        if (got > 0)
            done += (size_t)got;
        else if (got == 0 || errno != EINTR)
            return lost(got == 0 ? 0 : errno);
    }
    return CKPT_OK;
}

int ckpt__link_receive(ckpt__link *link, ckpt__message *message)
{
    memset(message, 0, sizeof *message);
    uint8_t head[CKPT__FRAME_HEAD];
    int rc = receive_all(link, head, sizeof head);
    if (rc != CKPT_OK)
        return rc;
    uint32_t size = ckpt__frame_length(head);
    if (size == 0 || size > CKPT__MESSAGE_MAX)
        return ckpt__fail(CKPT_EDAEMON, "ckptd sent a message of %u bytes", size);
    uint8_t *bytes = malloc(size);
    rc = bytes ? receive_all(link, bytes, size) : ckpt__no_memory();
    if (rc == CKPT_OK)
        rc = ckpt__message_decode(bytes, size, message);
    free(bytes);
    return rc;
}

static int receive_result(ckpt__link *link)
{
    ckpt__message reply;
    int rc = ckpt__link_receive(link, &reply);
    if (rc == CKPT_OK && reply.command != CKPT_CMD_RESULT)
        rc = ckpt__fail(CKPT_EDAEMON, "ckptd answered with command %u", reply.command);
    else if (rc == CKPT_OK && reply.result.code < 0)
        rc = ckpt__fail(reply.result.code, "%s", reply.result.text);
    ckpt__message_clear(&reply);
    return rc;
}

int ckpt__link_call(ckpt__link *link, const ckpt__message *message)
{
    int rc = ckpt__link_send(link, message);
    return rc == CKPT_OK ? receive_result(link) : rc;
}

static int greet(ckpt__link *link, const char *store, const char *path)
{
    int pid = 0;
    if (!ckpt__peer_is_me(link->socket, &pid))
        return ckpt__fail(CKPT_EINVAL, "another user listens at %s", path);
    int rc = ckpt__link_send(link, CKPT__MESSAGE(HELLO, .hello = {CKPT__PROTOCOL, store}));
    struct pollfd answer = {link->socket, POLLIN, 0};
    if (rc == CKPT_OK && poll(&answer, 1, GREETING_MS) == 0)
        return ckpt__fail(CKPT_ETIMEOUT, "ckptd (process %d) does not answer; is it suspended?",
                          pid);
    return rc == CKPT_OK ? receive_result(link) : rc;
}

/* CKPT_EDAEMON: nobody listens, or the daemon was just leaving. */
static int try_address(ckpt__link *link, const char *store, const struct sockaddr_un *address)
{
    if (link->socket >= 0)
        close(link->socket);
    link->socket = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (link->socket < 0)
        return ckpt__fail_errno(CKPT_ELIMIT, errno, "cannot open a socket to ckptd");
    if (connect(link->socket, (const struct sockaddr *)address, sizeof *address) != 0)
        return ckpt__fail_errno(CKPT_EDAEMON, errno, "cannot reach ckptd at %s", address->sun_path);
    return greet(link, store, address->sun_path);
}

static int reach(ckpt__link *link, const char *store)
{
    struct sockaddr_un address;
    int rc = ckpt__daemon_address(store, &address);
    if (rc != CKPT_OK)
        return rc;
    rc = try_address(link, store, &address);
    for (int attempt = 0; rc == CKPT_EDAEMON && attempt < ATTEMPTS; attempt++) {
        poll(nullptr, 0, attempt);
        rc = ckpt__spawn_daemon(store);
        if (rc != CKPT_OK)
            return rc;
        rc = try_address(link, store, &address);
    }
    return rc;
}

int ckpt__link_open(const char *store, ckpt__link **link)
{
    *link = nullptr;
    char real[PATH_MAX];
    if (!realpath(store, real))
        return ckpt__fail_errno(CKPT_EIO, errno, "cannot open the store %s", store);
    ckpt__link *made = malloc(sizeof *made);
    if (!made)
        return ckpt__no_memory();
    *made = (ckpt__link){.socket = -1, .outgoing = ckpt_buffer_new()};
    int rc = made->outgoing ? reach(made, real) : ckpt__no_memory();
    if (rc == CKPT_OK)
        *link = made;
    else
        ckpt__link_close(made);
    return rc;
}

void ckpt__link_close(ckpt__link *link)
{
    if (!link)
        return;
    if (link->socket >= 0)
        close(link->socket);
    ckpt_buffer_free(link->outgoing);
    free(link);
}

int ckpt__link_descriptor(const ckpt__link *link)
{
    return link->socket;
}
