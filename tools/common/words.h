/* Lists of strings that end in NULL, such as command lines. The list owns its strings. */
#ifndef TOOLS_COMMON_WORDS_H
#define TOOLS_COMMON_WORDS_H

#include "store/job.h"

void words_free(char **words); /* takes NULL */

/* Takes over an allocated array of `count` strings, and frees it on an error. */
int words_terminate(char **strings, size_t count, char ***words);

/* From a buffer that holds one pack of CKPT_STRING, or nothing. */
int words_unpack(const ckpt_buffer *buffer, char ***words);

/* One line that a POSIX shell reads as these words; NULL for lack of memory. The caller frees it.
 */
char *words_quote(char *const *words);

/* The reverse. It knows blanks, single quotes and backslashes, and expands nothing. */
int words_split(const char *line, char ***words);

/* What ckpt-restart ran to make the snapshot; no words after a direct launch. */
int words_of_launcher(const store_info *info, char ***words);

#endif
