/* The variables that the command gets. They are set in this process, which it inherits. */
#ifndef TOOLS_RESTART_ENVIRONMENT_H
#define TOOLS_RESTART_ENVIRONMENT_H

#include "libckpt/data/error.h"

CKPT__PRINTF(2) int environment_set(const char *name, const char *format, ...);
void environment_unset(const char *name);

/* Makes the copies through which ranks on Open MPI's other hosts see the settings. */
int environment_forward(void);

/* The settings as NAME=VALUE, for words_free. */
int environment_list(char ***entries);

/* Fills `text` with random hexadecimal digits. */
enum { TOKEN_TEXT = 17 };
int random_token(char text[TOKEN_TEXT]);

#endif
