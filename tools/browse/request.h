/* One HTTP request. Each connection has a thread of its own, so a handler may block. */
#ifndef TOOLS_BROWSE_REQUEST_H
#define TOOLS_BROWSE_REQUEST_H

#include <jansson.h>
#include <microhttpd.h>

#include "libckpt/data/error.h"

typedef struct {
    const char *store;
    struct MHD_Connection *connection;
    struct MHD_Response *response;
} request;

/* Makes a response, or returns an error, whose text the page then shows. */
typedef int handler(request *asked);

/* A parameter of the URL; nullptr if it is absent or empty. */
const char *request_value(const request *asked, const char *name);
int request_need(const request *asked, const char *name, const char **value);

/* Each takes over what it is given. nullptr is CKPT_ENOMEM. */
int request_reply(request *asked, const char *type, struct MHD_Response *response);
int request_reply_bytes(request *asked, const char *type, void *bytes, size_t size);
int request_reply_json(request *asked, json_t *value);

/* After a reply has been made. */
int request_add_header(request *asked, const char *name, const char *value);

#define JSON_TYPE "application/json"
#define BINARY_TYPE "application/octet-stream"

#endif
