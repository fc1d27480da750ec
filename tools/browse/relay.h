/* Answers a request with the output of one of ckpt's commands, as it comes. The command is ended
 * when the browser stops listening. */
#ifndef TOOLS_BROWSE_RELAY_H
#define TOOLS_BROWSE_RELAY_H

#include "tools/browse/request.h"

/* `words` ends in nullptr, and starts with a program beside this one. A command that fails before
 * any output gives its message as the error. One whose exit status is later above `tolerated`
 * breaks the response off, so that no browser takes it for whole. */
int relay(request *asked, const char *const *words, const char *type, int tolerated);

#endif
