#include "ckptd/net/port.h"

#include <stdlib.h>
#include <string.h>

#include "store/job.h"

/* Anyone can connect, so callers without the key must not use up the descriptors. */
enum { STRANGERS_MAX = 512, ADDRESS_TEXT = 64 };

typedef struct stranger {
    TAILQ_ENTRY(stranger) link;
    port *port;
    channel *channel;
} stranger;

struct port {
    uv_tcp_t server;
    ckptd *daemon;
    uint8_t key[STORE_KEY_BYTES];
    port_caller_fn *on_caller;
    void *context;
    TAILQ_HEAD(, stranger) strangers;
    size_t stranger_count;
    char addresses[1024];
};

static channel *forget(stranger *s)
{
    channel *c = s->channel;
    TAILQ_REMOVE(&s->port->strangers, s, link);
    s->port->stranger_count--;
    free(s);
    return c;
}

static void on_first_message(void *context, ckpt__message *message)
{
    port *p = ((stranger *)context)->port;
    p->on_caller(p->context, forget(context), message);
}

static void on_stranger_closed(void *context, const char *)
{
    channel_close(forget(context));
}

static void on_connection(uv_stream_t *server, int status)
{
    static const channel_handlers handlers = {on_first_message, on_stranger_closed};
    port *p = (port *)server;
    channel *c = status == 0 ? channel_accept_tcp(p->daemon, server, p->key) : nullptr;
    stranger *s = c ? malloc(sizeof *s) : nullptr;
    if (!s) {
        channel_close(c);
        return;
    }
    if (p->stranger_count == STRANGERS_MAX)
        channel_close(forget(TAILQ_FIRST(&p->strangers)));
    *s = (stranger){.port = p, .channel = c};
    TAILQ_INSERT_TAIL(&p->strangers, s, link);
    p->stranger_count++;
    channel_listen(c, &handlers, s);
}

static bool parse_address(const char *text, int number, struct sockaddr_storage *address)
{
    return uv_ip4_addr(text, number, (struct sockaddr_in *)address) == 0 ||
           uv_ip6_addr(text, number, (struct sockaddr_in6 *)address) == 0;
}

static bool is_wildcard(const char *text)
{
    return strcmp(text, "0.0.0.0") == 0 || strcmp(text, "::") == 0;
}

static void advertise(port *p, const char *address, int number)
{
    size_t length = strlen(p->addresses);
    if (length + ADDRESS_TEXT + sizeof " 65535 " < sizeof p->addresses)
        snprintf(p->addresses + length, sizeof p->addresses - length, "%s %d ", address, number);
}

static int bind_and_listen(port *p, const char *text, int *number)
{
    struct sockaddr_storage address;
    if (!parse_address(text, 0, &address))
        return ckpt__fail(CKPT_EINVAL,
                          "CKPT_LISTEN is \"%s\", which is neither an IP address nor the name of "
                          "an interface that has an IPv4 address",
                          text);
    int error = uv_tcp_bind(&p->server, (struct sockaddr *)&address, 0);
    if (!error)
        error = uv_listen((uv_stream_t *)p, SOMAXCONN, on_connection);
    if (!error)
        error = uv_tcp_getsockname(&p->server, (struct sockaddr *)&address, &(int){sizeof address});
    if (error)
        return ckpt__fail(CKPT_EINVAL, "cannot listen on %s (see CKPT_LISTEN): %s", text,
                          uv_strerror(error));
    *number = ntohs(((struct sockaddr_in *)&address)->sin_port); /* IPv6 has it in the same place */
    return CKPT_OK;
}

static int listen_on(port *p, const char *listen, const uv_interface_address_t *interfaces,
                     int count)
{
    char text[ADDRESS_TEXT];
    snprintf(text, sizeof text, "%s", *listen ? listen : "0.0.0.0");
    for (int i = count - 1; i >= 0; i--)
        if (!strcmp(interfaces[i].name, listen) &&
            interfaces[i].address.address4.sin_family == AF_INET)
            uv_ip4_name(&interfaces[i].address.address4, text, sizeof text);
    int number = 0, rc = bind_and_listen(p, text, &number);
    if (rc != CKPT_OK)
        return rc;
    if (!is_wildcard(text)) {
        advertise(p, text, number);
        return CKPT_OK;
    }
    bool six = strchr(text, ':') != nullptr;
    for (int i = 0; i < count; i++) {
        const struct sockaddr *address = (const struct sockaddr *)&interfaces[i].address;
        if (!interfaces[i].is_internal && (six || address->sa_family == AF_INET) &&
            uv_ip_name(address, text, sizeof text) == 0)
            advertise(p, text, number);
    }
    if (!*p->addresses)
        advertise(p, "127.0.0.1", number);
    return CKPT_OK;
}

int port_open(ckptd *daemon, const char *listen, const uint8_t *key, port_caller_fn *on_caller,
              void *context, port **opened)
{
    port *p = malloc(sizeof *p);
    if (!p)
        return ckpt__no_memory();
    *p = (port){.daemon = daemon, .on_caller = on_caller, .context = context};
    memcpy(p->key, key, sizeof p->key);
    TAILQ_INIT(&p->strangers);
    uv_tcp_init(daemon->loop, &p->server);
    uv_interface_address_t *interfaces = nullptr;
    int count = 0;
    uv_interface_addresses(&interfaces, &count);
    int rc = listen_on(p, listen, interfaces, count);
    uv_free_interface_addresses(interfaces, count);
    if (rc == CKPT_OK)
        *opened = p;
    else
        port_close(p);
    return rc;
}

static void on_server_closed(uv_handle_t *server)
{
    free(server);
}

void port_close(port *p)
{
    if (!p)
        return;
    for (stranger *s = TAILQ_FIRST(&p->strangers), *next; s; s = next) {
        next = TAILQ_NEXT(s, link);
        channel_close(forget(s));
    }
    uv_close((uv_handle_t *)p, on_server_closed);
}

const char *port_addresses(const port *p)
{
    return p->addresses;
}

bool port_next_address(const char **list, struct sockaddr_storage *address)
{
    char text[ADDRESS_TEXT], *end = nullptr;
    int used = 0;
    if (sscanf(*list, "%63s%n", text, &used) != 1)
        return false;
    unsigned long number = strtoul(*list + used, &end, 10);
    *list = end;
    return number <= UINT16_MAX && parse_address(text, (int)number, address);
}
