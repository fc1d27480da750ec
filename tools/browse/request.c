#include "tools/browse/request.h"

#include <stdlib.h>
#include <string.h>

const char *request_value(const request *asked, const char *name)
{
    const char *value = MHD_lookup_connection_value(asked->connection, MHD_GET_ARGUMENT_KIND, name);
    return value && *value ? value : nullptr;
}

int request_need(const request *asked, const char *name, const char **value)
{
    *value = request_value(asked, name);
    return *value ? CKPT_OK : ckpt__fail(CKPT_EINVAL, "the parameter '%s' is missing", name);
}

int request_add_header(request *asked, const char *name, const char *value)
{
    return value && MHD_add_response_header(asked->response, name, value) == MHD_YES
               ? CKPT_OK
               : ckpt__no_memory();
}

int request_reply(request *asked, const char *type, struct MHD_Response *response)
{
    if (asked->response)
        MHD_destroy_response(asked->response);
    asked->response = response;
    return response ? request_add_header(asked, MHD_HTTP_HEADER_CONTENT_TYPE, type)
                    : ckpt__no_memory();
}

int request_reply_bytes(request *asked, const char *type, void *bytes, size_t size)
{
    struct MHD_Response *response =
        bytes ? MHD_create_response_from_buffer_with_free_callback(size, bytes, free) : nullptr;
    if (!response)
        free(bytes);
    return request_reply(asked, type, response);
}

int request_reply_json(request *asked, json_t *value)
{
    char *text = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY);
    json_decref(value);
    return request_reply_bytes(asked, JSON_TYPE, text, text ? strlen(text) : 0);
}
