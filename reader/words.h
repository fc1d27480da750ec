/* Lists of strings that end in nullptr, such as command lines. The list owns its strings. */
#ifndef READER_WORDS_H
#define READER_WORDS_H

#include <ckpt.h>

void words_free(char **words); /* takes nullptr */

/* Takes over an allocated array of `count` strings, and frees it on an error. */
int words_terminate(char **strings, size_t count, char ***words);

/* From a buffer that holds one pack of CKPT_STRING, or nothing. */
int words_unpack(const ckpt_buffer *buffer, char ***words);

#endif
