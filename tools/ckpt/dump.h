#ifndef TOOLS_CKPT_DUMP_H
#define TOOLS_CKPT_DUMP_H

#include <jansson.h>

/* Prints the sections of an answer to a DUMP message as tables. */
int dump_print(const json_t *answer);

#endif
