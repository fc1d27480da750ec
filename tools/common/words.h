/* Command lines, as lists of words. */
#ifndef TOOLS_COMMON_WORDS_H
#define TOOLS_COMMON_WORDS_H

#include "reader/words.h"
#include "store/job.h"

/* One line that a POSIX shell reads as these words; nullptr for lack of memory. The caller frees
 * it.
 */
char *words_quote(char *const *words);

/* The reverse. It knows blanks, single quotes and backslashes, and expands nothing. */
int words_split(const char *line, char ***words);

/* What ckpt-restart ran to make the snapshot; no words after a direct launch. */
int words_of_launcher(const store_info *info, char ***words);

#endif
