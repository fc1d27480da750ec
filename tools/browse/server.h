/* The HTTP server: who may ask, and which handler answers. */
#ifndef TOOLS_BROWSE_SERVER_H
#define TOOLS_BROWSE_SERVER_H

#include <stdint.h>

enum { TOKEN_BYTES = 24, TOKEN_LENGTH = 2 * TOKEN_BYTES };

typedef struct {
    const char *store;
    uint16_t port; /* 0: any */
    char token[TOKEN_LENGTH + 1];
    struct MHD_Daemon *daemon;
} server;

/* Takes the store and the port, and fills in the rest. It serves on threads of its own. */
int server_start(server *self);
void server_stop(server *self);

#endif
