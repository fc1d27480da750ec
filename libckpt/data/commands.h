/* The values of CKPT_CMD, a uint32_t, which starts every message. A command's number is its place
 * in this list; wire/message.h says what each one carries. */
#ifndef CKPT_DATA_COMMANDS_H
#define CKPT_DATA_COMMANDS_H

#define CKPT__COMMANDS(X) X(HELLO) X(RESULT)

typedef enum {
#define CKPT__COMMAND_VALUE(name) CKPT_CMD_##name,
    CKPT__COMMANDS(CKPT__COMMAND_VALUE)
#undef CKPT__COMMAND_VALUE
        CKPT__COMMAND_COUNT
} ckpt__command;

#endif
