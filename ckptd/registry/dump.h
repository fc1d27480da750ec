/* The DUMP messages: views of all that this ckptd holds. */
#ifndef CKPTD_REGISTRY_DUMP_H
#define CKPTD_REGISTRY_DUMP_H

#include "ckptd/net/channel.h"

/* For a table of handlers: `[command] = handler` for each of them. */
#define ON_EACH_DUMP(...)                                                               \
    [CKPT_CMD_DUMP_ALL] = __VA_ARGS__, [CKPT_CMD_DUMP_SEGMENTS] = __VA_ARGS__,          \
    [CKPT_CMD_DUMP_SEGMENT_SIZE] = __VA_ARGS__, [CKPT_CMD_DUMP_TRIGGERS] = __VA_ARGS__, \
    [CKPT_CMD_DUMP_SUBSCRIPTIONS] = __VA_ARGS__, [CKPT_CMD_DUMP_TRIGGER] = __VA_ARGS__, \
    [CKPT_CMD_DUMP_SUBSCRIPTION] = __VA_ARGS__, [CKPT_CMD_DUMP_CALLBACKS] = __VA_ARGS__

/* With a `job`, it shows nothing of any other: a caller from another host has only that one's key.
 */
void dump_answer(ckptd *daemon, const char *job, const ckpt__message *question, channel *c);

#endif
