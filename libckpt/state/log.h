/* Growing files. A snapshot holds a log's mark, which is its length and its last bytes. */
#ifndef CKPT_STATE_LOG_H
#define CKPT_STATE_LOG_H

#include "libckpt/state/file.h"

/* Flushes all of the process's stdio streams. */
int ckpt__flush_stdio(void);

/* Makes the log durable as far as it was seen, and packs that mark. */
int ckpt__log_mark(ckpt__file *log, ckpt_buffer *mark);

/* Claims the log for this rank until ckpt__file_discard. CKPT_EMISMATCH: another rank has. */
int ckpt__log_claim(ckpt__file *log);

/* CKPT_EMISMATCH unless the log still reaches the mark, with the same last bytes. */
int ckpt__log_check(const ckpt__file *log, ckpt_buffer *mark);

/* Moves the bytes between `from` and `to`, or the end if that comes first, to a new file. The
 * caller frees that file's name, which is nullptr if there were none. */
int ckpt__log_cut(const ckpt__file *log, uint64_t from, uint64_t to, char **aside);

#endif
