/* Any user of the host can reach a loopback port, and any site can make a browser try. So all but
 * the page's own files need the token. It travels in a header, or for a download in a form's body:
 * a URL would be remembered, and a cookie would go to every port of the host. */
#include "tools/browse/server.h"

#include <errno.h>
#include <netinet/in.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "tools/browse/assets.h"
#include "tools/browse/handlers.h"
#include "tools/common/text.h"

enum {
    CONNECTIONS = 64, /* a browser opens six, and each may hold a picture */
    STRANGER_SECONDS = 10,
};

static const struct {
    const char *path;
    handler *handle;
    bool changes;
} routes[] = {
    {"/api/store", handle_store},
    {"/api/jobs", handle_jobs},
    {"/api/status", handle_status},
    {"/api/events", handle_events},
    {"/api/snapshots", handle_snapshots},
    {"/api/snapshot", handle_snapshot},
    {"/api/diff", handle_diff},
    {"/api/view", handle_view},
    {"/api/nan", handle_nan},
    {"/api/nan-rank", handle_nan_rank},
    {"/api/cells", handle_cells},
    {"/api/text", handle_text},
    {"/api/picture", handle_picture},
    {"/api/download", handle_download},
    {"/api/checkpoint", handle_checkpoint, true},
    {"/api/pin", handle_pin, true},
    {"/api/unpin", handle_unpin, true},
};

static const char *const constant_headers[][2] = {
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
     "form-action 'self'; base-uri 'none'; frame-ancestors 'none'; "
     "require-trusted-types-for 'script'"},
    {"Referrer-Policy", "same-origin"}, /* with no-referrer, a form's Origin would be "null" */
    {"Cross-Origin-Opener-Policy", "same-origin"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"X-Content-Type-Options", "nosniff"},
    {"Cache-Control", "no-store"},
};

/* A request's body, of which only a token is ever wanted. */
typedef struct {
    char text[2 * TOKEN_LENGTH];
    size_t length;
} form;

static const char *header(const request *asked, const char *name)
{
    return MHD_lookup_connection_value(asked->connection, MHD_HEADER_KIND, name);
}

static const char *after(const char *text, const char *prefix)
{
    return text && strncasecmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : nullptr;
}

/* With any port, since a tunnel's end has its own. */
static bool names_loopback(const char *host)
{
    static const char *const names[] = {"127.0.0.1", "localhost", "[::1]"};
    for (size_t i = 0; i < CKPT__COUNT(names); i++) {
        const char *rest = after(host, names[i]);
        if (rest && (!*rest || (*rest == ':' && !rest[1 + strspn(rest + 1, "0123456789")])))
            return true;
    }
    return false;
}

static bool is_from_own_page(const request *asked)
{
    const char *host = header(asked, "Host"), *origin = header(asked, "Origin");
    const char *site = after(origin, "http://");
    return names_loopback(host) && (!origin || (site && strcasecmp(site, host) == 0));
}

static bool is_token(const server *self, const char *text)
{
    return text && strlen(text) == TOKEN_LENGTH && !sodium_memcmp(text, self->token, TOKEN_LENGTH);
}

static unsigned status_of(int rc)
{
    switch (rc) {
    case CKPT_ENOENT:
        return MHD_HTTP_NOT_FOUND;
    case CKPT_EINVAL:
    case CKPT_EMISMATCH:
    case CKPT_ELIMIT:
        return MHD_HTTP_BAD_REQUEST;
    default:
        return rc < 0 ? MHD_HTTP_INTERNAL_SERVER_ERROR : MHD_HTTP_OK;
    }
}

static unsigned call_handler(request *asked, const char *path, bool posted)
{
    /* A save, a comparison or a paused download may take any time. */
    MHD_set_connection_option(asked->connection, MHD_CONNECTION_OPTION_TIMEOUT, 0U);
    for (size_t i = 0; i < CKPT__COUNT(routes); i++) {
        if (strcmp(path, routes[i].path) != 0)
            continue;
        if (routes[i].changes && !posted)
            return ckpt__fail(MHD_HTTP_METHOD_NOT_ALLOWED, "a change needs POST");
        return status_of(routes[i].handle(asked));
    }
    return ckpt__fail(MHD_HTTP_NOT_FOUND, "there is no such page");
}

static const asset *find_asset(const char *path)
{
    const asset *file = assets;
    while (file->path && strcmp(file->path, strcmp(path, "/") ? path : "/index.html") != 0)
        file++;
    return file->path ? file : nullptr;
}

/* Returns an HTTP status. Unless that is 200, ckpt_error() says why. */
static unsigned answer(const server *self, request *asked, const char *method, const char *path,
                       const form *body)
{
    const asset *file = find_asset(path);
    bool posted = strcmp(method, "POST") == 0;
    if (!is_from_own_page(asked))
        return ckpt__fail(MHD_HTTP_FORBIDDEN, "only this server's own page may ask, under the name "
                                              "127.0.0.1 or localhost; from afar, use ssh -L");
    if (!posted && strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0)
        return ckpt__fail(MHD_HTTP_NOT_IMPLEMENTED, "only GET, HEAD and POST are served");
    if (file)
        return status_of(
            request_reply(asked, file->type,
                          MHD_create_response_from_buffer(file->size, (void *)file->bytes,
                                                          MHD_RESPMEM_PERSISTENT)));
    if (!is_token(self, after(header(asked, "Authorization"), "Bearer ")) &&
        !is_token(self, after(body->text, "token=")))
        return ckpt__fail(MHD_HTTP_UNAUTHORIZED, "this needs the token that ckpt browse printed");
    return call_handler(asked, path, posted);
}

static enum MHD_Result send_answer(request *asked, unsigned status)
{
    int rc = status == MHD_HTTP_OK
                 ? CKPT_OK
                 : request_reply_json(asked, json_pack("{so}", "error", text_json(ckpt_error())));
    if (rc == CKPT_OK && status == MHD_HTTP_UNAUTHORIZED)
        rc = request_add_header(asked, "WWW-Authenticate", "Bearer");
    if (rc == CKPT_OK && status == MHD_HTTP_METHOD_NOT_ALLOWED)
        rc = request_add_header(asked, "Allow", "POST");
    for (size_t i = 0; rc == CKPT_OK && i < CKPT__COUNT(constant_headers); i++)
        rc = request_add_header(asked, constant_headers[i][0], constant_headers[i][1]);
    enum MHD_Result result =
        rc < 0 ? MHD_NO : MHD_queue_response(asked->connection, status, asked->response);
    if (asked->response)
        MHD_destroy_response(asked->response);
    return result;
}

/* Called once for the headers, once for each part of the body, and once more at its end. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
                                  const char *path, const char *method, const char *,
                                  const char *part, size_t *size, void **state)
{
    const server *self = context;
    form *body = *state;
    if (!body)
        return (*state = calloc(1, sizeof *body)) ? MHD_YES : MHD_NO;
    if (*size == 0) {
        request asked = {self->store, connection};
        return send_answer(&asked, answer(self, &asked, method, path, body));
    }
    if (*size >= sizeof body->text - body->length)
        return MHD_NO;
    memcpy(body->text + body->length, part, *size);
    body->length += *size;
    *size = 0;
    return MHD_YES;
}

static void on_completed(void *, struct MHD_Connection *, void **state,
                         enum MHD_RequestTerminationCode)
{
    free(*state);
    *state = nullptr;
}

/* Returns the socket, or an error. */
static int listen_on_loopback(uint16_t *port)
{
    struct sockaddr_in address = {AF_INET, htons(*port), {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener >= 0 && !setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) &&
        !bind(listener, (struct sockaddr *)&address, size) && !listen(listener, CONNECTIONS) &&
        !getsockname(listener, (struct sockaddr *)&address, &size)) {
        *port = ntohs(address.sin_port);
        return listener;
    }
    ckpt__set_error(errno, "cannot listen on 127.0.0.1:%u (without --port, a free one is taken)",
                    *port);
    if (listener >= 0)
        close(listener);
    return CKPT_EIO;
}

int server_start(server *self)
{
    unsigned char secret[TOKEN_BYTES];
    if (sodium_init() < 0)
        return ckpt__fail(CKPT_EIO, "cannot start libsodium, which makes the token");
    randombytes_buf(secret, sizeof secret);
    sodium_bin2hex(self->token, sizeof self->token, secret, sizeof secret);
    json_object_seed(0); /* before there are threads */
    int listener = listen_on_loopback(&self->port);
    if (listener < 0)
        return listener;
    self->daemon = MHD_start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, nullptr,
        nullptr, on_request, self, MHD_OPTION_LISTEN_SOCKET, listener, MHD_OPTION_CONNECTION_LIMIT,
        (unsigned)CONNECTIONS, MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)STRANGER_SECONDS,
        MHD_OPTION_NOTIFY_COMPLETED, on_completed, nullptr, MHD_OPTION_END);
    return self->daemon ? CKPT_OK : ckpt__fail_errno(CKPT_EIO, errno, "cannot start the server");
}

void server_stop(server *self)
{
    MHD_stop_daemon(self->daemon);
}
