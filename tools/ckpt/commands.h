/* The subcommands of ckpt, in the order of its help. Each is a `const cli_command NAME_command`. */
#ifndef TOOLS_CKPT_COMMANDS_H
#define TOOLS_CKPT_COMMANDS_H

#include "tools/common/cli.h"

/* clang-format off */
#define SUBCOMMANDS(X) \
    /* look */         \
    X(ls)              \
    X(show)            \
    X(cat)             \
    X(diff)            \
    X(verify)          \
    X(browse)          \
    /* carry */        \
    X(export)          \
    X(import)          \
    /* manage */       \
    X(pin)             \
    X(unpin)           \
    X(trust)           \
    X(rm)              \
    /* live jobs */    \
    X(status)          \
    X(watch)           \
    X(trigger)         \
    X(dump)
/* clang-format on */

#define DECLARE_SUBCOMMAND(name) extern const cli_command name##_command;
SUBCOMMANDS(DECLARE_SUBCOMMAND)
#undef DECLARE_SUBCOMMAND

#endif
