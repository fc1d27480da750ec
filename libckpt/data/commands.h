/* The values of CKPT_CMD, a uint32_t, which starts every message. A command's number is its place
 * in this list; wire/message.h says what each one carries. */
#ifndef CKPT_DATA_COMMANDS_H
#define CKPT_DATA_COMMANDS_H

/* clang-format off */
#define CKPT__COMMANDS(X)                                                                         \
    X(HELLO) X(RESULT) X(LOG) X(PING)                                                             \
    X(JOIN) X(JOINED) X(LEAVE) X(LEFT) X(FAILED) X(NEED) X(BUDGET) X(PULSE) X(KEEP_TRIGGERS)      \
    X(KEEP_WISHES) X(VOTE) X(VERDICT) X(ASK_LAYOUT) X(ASK_HOLDERS) X(ANSWER) X(READ) X(READ_DONE) \
    X(CLOSE_GATE) X(COUNT) X(PUBLISH)                                                             \
    X(LAYOUT) X(CAPTURE) X(SLAB) X(SLAB_FREE) X(CAPTURED) X(WRITE) X(WRITTEN) X(SAVED)            \
    X(ATTACH) X(REQUEST) X(PROGRESS) X(MANAGE)                                                    \
    X(SUBSCRIBE) X(EVENT) X(EVENT_DONE) X(STATUS) X(ASK_USAGE) X(USAGE)                           \
    X(ADD_TRIGGER) X(REMOVE_TRIGGER) X(DUMP_ALL) X(DUMP_SEGMENTS) X(DUMP_SEGMENT_SIZE)            \
    X(DUMP_TRIGGERS) X(DUMP_SUBSCRIPTIONS) X(DUMP_TRIGGER) X(DUMP_SUBSCRIPTION) X(DUMP_CALLBACKS)
/* clang-format on */

#define CKPT__COMMAND_VALUE(name) CKPT_CMD_##name,
typedef enum { CKPT__COMMANDS(CKPT__COMMAND_VALUE) CKPT__COMMAND_COUNT } ckpt__command;
#undef CKPT__COMMAND_VALUE

#endif
